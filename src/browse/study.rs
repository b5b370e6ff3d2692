//! A profile under one choice of threads and own code.

use crate::analysis::{Counts, Query, Question, Site, Subject, Summary, Target, margin, summary};
use crate::profile::{Detail, Location, Profile};
use crate::select::{QueryError, Scope, SiteId};
use std::rc::Rc;

/// Each study holds a whole tree, so only the latest few are kept.
const MOST_KEPT: usize = 4;

pub struct Study<'p> {
    pub query: Query,
    pub counts: Counts<'p>,
    pub summary: Summary,
}

impl<'p> Study<'p> {
    pub fn new(profile: &'p Profile, query: Query) -> Result<Self, QueryError> {
        let counts = Question::new(&query)?.counts(profile)?;
        Ok(Study { summary: summary(&counts), counts, query })
    }

    pub fn has_stacks(&self) -> bool {
        self.counts.profile.capture.detail == Detail::Stacks
    }

    /// Refuses what cannot be answered from totals.
    pub fn need_stacks(&self, what: &str) -> Result<(), QueryError> {
        let refusal = || format!("{what} need call stacks, and this input has only totals.");
        if self.has_stacks() { Ok(()) } else { Err(QueryError::Unanswerable(refusal())) }
    }

    pub fn sites_of(&self, target: &Target) -> Vec<Site> {
        target.subjects.iter().map(|&subject| self.counts.describe(subject)).collect()
    }

    pub fn target(&self, sites: &[Site]) -> Result<Target, QueryError> {
        match sites.iter().filter_map(|site| self.subject(site)).collect::<Vec<_>>() {
            subjects if subjects.is_empty() => {
                Err(QueryError::Unanswerable("None of the samples that count now holds that.".into()))
            }
            subjects => Ok(Target::new(&self.counts, subjects)),
        }
    }

    /// What a site is in this study. Sites are numbered anew for each choice of threads, and raw
    /// frames have no number at all, so it is recognised by its spelling.
    pub fn subject(&self, site: &Site) -> Option<Subject> {
        let (tree, frames) = (&self.counts.tree, &self.counts.profile.frames);
        let is_it = |&id: &SiteId| {
            tree.sites.get(id.index()).is_some_and(|info| {
                let found = frames.location(info.frame);
                match (&site.file, site.line) {
                    (Some(file), Some(line)) => found.line == line && found.file == file,
                    (None, Some(line)) => found.line == line && is_in(site, found),
                    (_, None) => {
                        found.line == 0
                            && is_in(site, found)
                            && info.callee.map(|callee| frames.name(callee)) == site.callee.as_deref()
                    }
                }
            })
        };
        match (site.subject, site.line) {
            (Some(Subject::Function(_)), _) => site.subject,
            (Some(Subject::Site(id)), _) if is_it(&id) => site.subject,
            (Some(_), _) | (None, Some(_)) => tree.site_ids().find(is_it).map(Subject::Site),
            (None, None) => frames
                .function_ids()
                .find(|&id| is_in(site, frames.function_location(id)))
                .map(Subject::Function),
        }
    }

    /// A site's function, or a function's heaviest site.
    pub fn other_grain(&self, site: &Site) -> Option<Site> {
        Some(self.counts.describe(match self.subject(site)? {
            Subject::Site(site) => Subject::Function(self.counts.tree.home(site)),
            Subject::Function(function) => Subject::Site(margin::heaviest_site(&self.counts, function)?),
        }))
    }

    /// The file and line at which to read or edit a site or function.
    pub fn file_and_line(&self, site: &Site) -> Option<(String, u32)> {
        let place = |site: &Site| site.file.clone().zip(site.line);
        place(site).or_else(|| place(&self.other_grain(site)?)).or_else(|| {
            let function = self.subject(site)?.function(&self.counts.tree);
            Some((site.file.clone()?, self.counts.profile.frames.function(function).first_line.max(1)))
        })
    }
}

/// Whether a site is in this function, as far as both are known.
fn is_in(site: &Site, function: Location) -> bool {
    let agrees =
        |own: &Option<String>, other: &str| other.is_empty() || own.as_ref().is_none_or(|own| own == other);
    site.function == function.name
        && agrees(&site.module, function.module)
        && agrees(&site.file, function.file)
}

/// The studies made so far, the latest last. Switching back to one costs nothing.
pub struct Studies<'p>(Vec<Rc<Study<'p>>>);

impl<'p> Studies<'p> {
    pub fn new(first: Rc<Study<'p>>) -> Self {
        Studies(vec![first])
    }

    pub fn with_scope(&mut self, scope: Scope) -> Result<Rc<Study<'p>>, QueryError> {
        let choices = |scope: &Scope| (scope.all_code, scope.all_threads, scope.threads.clone());
        let study = match self.0.iter().position(|study| choices(&study.query.scope) == choices(&scope)) {
            Some(index) => self.0.remove(index),
            None => {
                Rc::new(Study::new(self.0[0].counts.profile, Query { scope, ..self.0[0].query.clone() })?)
            }
        };
        self.0.drain(..self.0.len().saturating_sub(MOST_KEPT - 1));
        self.0.push(study.clone());
        Ok(study)
    }
}
