//! What to ask of a profile, and the one place that turns it into a report.

use super::*;
use crate::profile::{Detail, Profile};
use crate::select::{QueryError, Scope, Selection, pattern};

/// A question to put to a profile. The default asks for the fix list and the top of every table.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Query {
    /// Which samples count, and which code is own.
    pub scope: Scope,
    /// A function or `FILE:LINE` whose butterfly is wanted. Fixes and views then look inside it.
    pub focus: Option<String>,
    /// Give only the callers' half of the butterfly.
    pub callers_only: bool,
    /// The view to give beside the fix list.
    pub view: View,
    /// Functions or lines by which to split the time.
    pub operations: Vec<String>,
    /// Costs to suppose gone (`PATTERN`) or cut (`PATTERN=30%`).
    pub what_if: Vec<String>,
    /// A regular expression that rows must match. It never changes the total.
    pub filter: Option<String>,
    /// The most rows in each table, with 0 for all. `None` is what fits a screen.
    pub top: Option<usize>,
    /// The coverage of the intervals, between 0 and 1.
    pub confidence: f64,
    /// Whether to fill `functions`, `sites` and `self_time` when nothing else needs them.
    pub all_tables: bool,
    /// The folder below which source text may be read. `None` reads no file.
    pub source_root: Option<std::path::PathBuf>,
}

impl Default for Query {
    fn default() -> Self {
        Query {
            scope: Scope::default(),
            focus: None,
            callers_only: false,
            view: View::Fixes,
            operations: Vec::new(),
            what_if: Vec::new(),
            filter: None,
            top: None,
            confidence: 0.95,
            all_tables: true,
            source_root: None,
        }
    }
}

/// A way to look at a profile.
#[derive(Debug, Default, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
#[non_exhaustive]
pub enum View {
    /// The ranked costs, each with the line to edit
    #[default]
    Fixes,
    /// Statements by the share of samples that hold them
    Sites,
    /// Functions by the share of samples that hold them
    Functions,
    /// Statements by their own work and library calls
    #[value(name = "self")]
    SelfTime,
    /// The call tree
    Tree,
    /// The heaviest branch at each level of the tree
    HotPath,
    /// Libraries and programs
    Modules,
    /// What each thread did, and how much it counts
    Threads,
    /// The raw samples, in order
    Samples,
}

/// A query, ready to be put to one profile.
pub struct Question<'q> {
    pub query: &'q Query,
    filter: Option<regex::Regex>,
}

impl<'q> Question<'q> {
    pub fn new(query: &'q Query) -> Result<Self, QueryError> {
        if !(query.confidence > 0.0 && query.confidence < 1.0) {
            return Err(QueryError::Unanswerable(
                "the confidence must lie between 0 and 1, as 0.95 does.".into(),
            ));
        }
        Ok(Question { query, filter: query.filter.as_deref().map(pattern::regex).transpose()? })
    }

    pub fn counts<'p>(&self, profile: &'p Profile) -> Result<Counts<'p>, QueryError> {
        Ok(Counts::new(Selection::new(profile, &self.query.scope)?, self.query.confidence))
    }

    /// The rows of a table that has `usual` rows unless the user says otherwise.
    pub fn rows(&self, usual: usize) -> Rows<'_> {
        let most = self.query.top.map_or(usual, |top| if top == 0 { usize::MAX } else { top });
        Rows { most, filter: self.filter.as_ref(), own_only: false }
    }

    pub fn report(&self, counts: &Counts) -> Result<Report, QueryError> {
        let query = self.query;
        self.refuse_without_stacks(counts)?;
        let summary = summary(counts);
        let cuts =
            query.what_if.iter().map(|text| Cut::parse(counts, text)).collect::<Result<Vec<_>, _>>()?;
        let (what_if, left) = (!cuts.is_empty()).then(|| what_if(counts, &cuts)).unzip();
        // After a what-if, the fix list and the views describe what is left.
        let current = left.as_ref().map_or(Some(counts), Option::as_ref);
        let target = query.focus.as_ref().map(|text| Target::parse(counts, text)).transpose()?;
        let has_stacks = counts.profile.capture.detail == Detail::Stacks;
        let region = target
            .as_ref()
            .filter(|_| has_stacks)
            .map_or(EVERYTHING.to_vec(), |target| target.region(&counts.tree));

        let wants_fixes = (query.all_tables || query.view == View::Fixes && query.operations.is_empty())
            && !query.callers_only
            && (has_stacks || target.is_none());
        let fixes = current
            .filter(|_| wants_fixes)
            .map(|counts| self.fixes(counts, &region, summary.has_lines))
            .unwrap_or_default();
        let doubt = current
            .filter(|_| wants_fixes && target.is_none() && self.filter.is_none())
            .and_then(|counts| fixes::doubt(counts, fixes.first()));
        let wants_self_time = query.all_tables || wants_fixes && (!summary.has_lines || fixes.is_empty());
        let table = |wanted: bool, make: fn(&Counts, &Region, Rows) -> Vec<Row>| {
            if wanted { make(counts, EVERYTHING, self.rows(15)) } else { Vec::new() }
        };
        let focus = target.as_ref().map(|target| self.butterfly(counts, target));
        Ok(Report {
            summary,
            functions: table(query.all_tables || wants_fixes && !has_stacks, tables::functions_and_namesakes),
            sites: table(query.all_tables, tables::sites),
            self_time: table(wants_self_time, tables::self_time),
            operations: operations(counts, &query.operations, self.rows(5))?,
            view: current.and_then(|counts| self.view(counts, &region)),
            next_focus: next_focus(counts, &fixes, focus.as_ref()),
            fixes,
            doubt,
            focus,
            what_if,
            comparison: None,
        })
    }

    fn refuse_without_stacks(&self, counts: &Counts) -> Result<(), QueryError> {
        let query = self.query;
        let needs_stacks = match query.view {
            _ if !query.operations.is_empty() => "--op",
            _ if !query.what_if.is_empty() => "--what-if",
            View::Tree | View::HotPath | View::Modules | View::Samples => "this view",
            _ if query.callers_only && counts.profile.capture.detail == Detail::Flat => "--callers",
            _ => return Ok(()),
        };
        match counts.profile.capture.detail {
            Detail::Stacks => Ok(()),
            _ => Err(QueryError::Unanswerable(format!(
                "{needs_stacks} needs call stacks, and this input has only totals. {}",
                counts.profile.capture.notes.join(" ")
            ))),
        }
    }

    pub fn fixes(&self, counts: &Counts, region: &Region, has_lines: bool) -> Vec<Fix> {
        /// Beside larger fixes, smaller ones than this only fill the screen.
        const SMALL: f64 = 0.03;
        let rows = self.rows(if has_lines { 5 } else { 4 });
        let all: Box<dyn Iterator<Item = Fix>> = match counts.profile.capture.detail {
            Detail::Stacks => Box::new(fixes::fixes(counts, region)),
            _ => Box::new(stated::fixes(counts)),
        };
        let mut fixes: Vec<_> =
            all.filter(|fix| fix.lines.iter().any(|line| rows.admits(&line.site))).take(rows.most).collect();
        if self.query.top.is_none() && fixes.first().is_some_and(|first| first.share.fraction >= 3.0 * SMALL)
        {
            fixes.retain(|fix| fix.share.fraction >= SMALL);
        }
        fixes
    }

    fn butterfly(&self, counts: &Counts, target: &Target) -> Butterfly {
        let (first_level, deeper) = (
            self.rows(if self.query.callers_only { 15 } else { 8 }),
            self.rows(if self.query.callers_only { 15 } else { 6 }),
        );
        let mut butterfly = butterfly(counts, target, first_level.most, deeper.most);
        if self.query.callers_only {
            butterfly.callees.clear();
        }
        butterfly
    }

    fn view(&self, counts: &Counts, region: &Region) -> Option<ViewRows> {
        // Without stacks a library's time cannot be folded into its callers, so hiding it would lose it.
        let rows = Rows { own_only: counts.profile.capture.detail == Detail::Stacks, ..self.rows(15) };
        Some(match self.query.view {
            View::Fixes => return None,
            View::Sites => ViewRows::Sites(tables::sites(counts, region, rows)),
            View::Functions => ViewRows::Functions(tables::functions(counts, region, rows)),
            View::SelfTime => ViewRows::SelfTime(tables::self_time(counts, region, rows)),
            View::Modules => ViewRows::Modules(tables::modules(counts, region, rows)),
            View::Tree => ViewRows::Tree(call_tree::tree(counts, region, self.rows(30).most)),
            View::HotPath => ViewRows::HotPath(call_tree::hot_path(counts, region, self.rows(40).most)),
            View::Threads => ViewRows::Threads(raw::threads(counts, self.rows(30))),
            View::Samples => {
                let inside = if region == EVERYTHING {
                    (0..counts.profile.samples.len()).collect()
                } else {
                    raw::rows_in(counts, region)
                };
                let is_wanted = |sample: &SampleRow| {
                    rows.filter.is_none() || sample.frames.iter().any(|frame| self.rows(0).admits(frame))
                };
                ViewRows::Samples(raw::samples(counts, inside).filter(is_wanted).take(rows.most).collect())
            }
        })
    }
}

/// The first fix or, from a focus with nothing to fix inside, its main caller.
fn next_focus(counts: &Counts, fixes: &[Fix], focus: Option<&Butterfly>) -> Option<String> {
    let current = focus.map(|focus| {
        pattern_for(counts, focus.matches[0].site.subject.unwrap_or(Subject::Function(Default::default())))
    });
    let leads = fixes.iter().map(|fix| &fix.lines[0].site);
    let callers = focus.iter().flat_map(|focus| &focus.callers).map(|branch| &branch.site);
    let pattern = |site: &Site| {
        site.subject.map_or_else(
            || crate::profile::names::short(&site.function),
            |subject| pattern_for(counts, subject),
        )
    };
    leads.chain(callers).map(pattern).find(|pattern| Some(pattern) != current.as_ref())
}
