//! The page of a profile or a comparison, put together from its parts.

use super::cells::{Label, Link, sentences, text};
use super::comparison::Changes;
use super::explorer::{Catalog, Explorer};
use super::fixes::FixList;
use super::timeline::Lanes;
use crate::analysis::timeline::timeline;
use crate::analysis::{
    Counts, EVERYTHING, Fix, Query, Question, Report, Row, Rows, Share, Summary, Target, View, WhatIf, tables,
};
use crate::profile::Detail;
use crate::render::figures::{self, Figures};
use crate::render::words::{self, header};
use crate::select::QueryError;
use crate::source::Sources;
use askama::Template;

const MOST_THREADS: usize = 24;
const TABLE_ROWS: usize = 10;
/// `--top 0` is for scripts; a page has its search.
const MOST_TABLE_ROWS: usize = 200;

#[derive(Template)]
#[template(path = "report.html", config = "src/render/html/askama.toml")]
pub struct Body {
    pub title: String,
    /// What the total is: of one profile, or before and after.
    totals: Vec<String>,
    caveats: Vec<String>,
    warnings: Vec<String>,
    changes: Option<Changes>,
    what_if: Option<(String, String)>,
    /// The focus and the operations.
    asked: Vec<Table>,
    fixes_title: &'static str,
    doubt: Option<String>,
    fixes: FixList,
    has_calls: bool,
    explorer: Explorer,
    timeline: Option<Lanes>,
    tables: Vec<Table>,
}

struct Table {
    title: String,
    rows: Vec<(Figures, Link)>,
}

impl Body {
    pub fn new(
        report: &Report,
        counts: &Counts,
        question: &Question,
        sources: &Sources,
    ) -> Result<Self, QueryError> {
        let (summary, query, detail) = (&report.summary, question.query, counts.profile.capture.detail);
        let fixes = fixes(report, counts, query, sources)?;
        // The focus of a comparison is the comparison's, and may be gone from the later profile.
        let focus = query.focus.as_ref().filter(|_| report.focus.is_some());
        let focus = focus.map(|text| Target::parse(counts, text)).transpose()?;
        let region = focus.map_or(EVERYTHING.to_vec(), |focus| focus.region(&counts.tree));

        // The first entry is the one that the page opens on: the focus, or else the first fix.
        let mut catalog = Catalog::new(counts, summary);
        let mut asked: Vec<_> = focus_table(report, &mut catalog).into_iter().collect();
        let fix_list = FixList::new(&fixes, &figures::left(summary, report.what_if.as_ref()), &mut catalog);
        asked.extend(operations_table(report, &mut catalog));
        let tables = totals_tables(counts, question, summary, sources, &mut catalog);
        Ok(Body {
            title: text(summary.command.as_deref().unwrap_or("Where the time goes"), 120),
            totals: sentences(header::totals(report)),
            caveats: sentences(header::caveats_of(report)),
            warnings: sentences(summary.warnings.clone()),
            changes: report.comparison.as_ref().map(Changes::new),
            what_if: report.what_if.as_ref().map(|what_if| supposition(what_if, summary)),
            asked,
            fixes_title: words::fixes::title(report),
            doubt: report.doubt.as_ref().map(words::fixes::doubt),
            fixes: fix_list,
            has_calls: detail != Detail::Flat,
            explorer: catalog.finish(sources),
            timeline: timeline(counts, &region, &fixes, MOST_THREADS)
                .map(|it| Lanes::new(&it, &fixes, counts)),
            tables,
        })
    }

    fn left_out(&self) -> Vec<&String> {
        self.explorer.left_out.iter().chain(self.timeline.iter().flat_map(|it| &it.left_out)).collect()
    }
}

/// The page always has the fix list, even where the terminal was asked for something else.
fn fixes(report: &Report, counts: &Counts, query: &Query, sources: &Sources) -> Result<Vec<Fix>, QueryError> {
    if query.view == View::Fixes && query.operations.is_empty() && !query.callers_only {
        return Ok(report.fixes.clone());
    }
    let focus = query.focus.clone().filter(|_| report.focus.is_some());
    let query =
        Query { view: View::Fixes, focus, operations: Vec::new(), callers_only: false, ..query.clone() };
    let mut report = Question::new(&query)?.report(counts)?;
    sources.attach(report.sites_mut());
    Ok(report.fixes)
}

fn supposition(what_if: &WhatIf, summary: &Summary) -> (String, String) {
    let (saved, speedup) = words::fixes::what_if_effect(what_if, summary);
    let effect = format!(
        "{saved}{}. The fixes are shares of {}; all else is the run as it was.",
        speedup.map(|speedup| format!(": {speedup}")).unwrap_or_default(),
        words::fixes::what_is_left(what_if, summary)
    );
    (text(&words::fixes::what_if_title(what_if), 300), text(&effect, 400))
}

fn site_row(row: &Row, summary: &Summary, catalog: &mut Catalog) -> (Figures, Link) {
    let link = Link { label: Label::new(&row.site), entry: catalog.link(&row.site) };
    (Figures::new(&row.share, summary), link)
}

fn named_row(name: &str, share: &Share, summary: &Summary) -> (Figures, Link) {
    (Figures::new(share, summary), Link { label: Label::named(name), entry: None })
}

fn focus_table(report: &Report, catalog: &mut Catalog) -> Option<Table> {
    let (focus, summary) = (report.focus.as_ref()?, &report.summary);
    let matches = focus.matches.iter().take(MOST_TABLE_ROWS);
    let mut rows: Vec<_> = matches.map(|row| site_row(row, summary, catalog)).collect();
    if focus.match_count > 1 && focus.is_union {
        rows.push(named_row(&format!("All {} together", focus.match_count), &focus.share, summary));
    }
    Some(Table { title: "Focus".into(), rows })
}

fn operations_table(report: &Report, catalog: &mut Catalog) -> Option<Table> {
    let mut rows = Vec::new();
    for operation in &report.operations {
        rows.push(named_row(words::tables::operation(operation), &operation.share, &report.summary));
        let hot_spots = operation.hot_spots.iter().take(MOST_TABLE_ROWS);
        rows.extend(hot_spots.map(|spot| site_row(spot, &report.summary, catalog)));
    }
    (!rows.is_empty()).then(|| Table { title: words::tables::OPERATIONS_TITLE.into(), rows })
}

fn totals_tables(
    counts: &Counts,
    question: &Question,
    summary: &Summary,
    sources: &Sources,
    catalog: &mut Catalog,
) -> Vec<Table> {
    let rows = question.rows(TABLE_ROWS);
    let rows = Rows { most: rows.most.min(MOST_TABLE_ROWS), own_only: summary.has_stacks, ..rows };
    let table = |(title, mut rows): (String, Vec<Row>)| {
        sources.attach(rows.iter_mut().map(|row| &mut row.site));
        Table { title, rows: rows.iter().map(|row| site_row(row, summary, catalog)).collect() }
    };
    let tables = [
        (words::tables::self_time_title(summary).into(), tables::self_time(counts, EVERYTHING, rows)),
        (words::tables::inclusive_title("Functions"), tables::functions(counts, EVERYTHING, rows)),
    ];
    tables.into_iter().filter(|(_, rows)| !rows.is_empty()).map(table).collect()
}
