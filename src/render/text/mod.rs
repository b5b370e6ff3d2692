//! A report as text for a terminal. It is always styled; the writer strips that for pipes.

mod columns;
mod comparison;
mod fixes;
mod printout;
mod tables;

pub use comparison::history;

use super::{figures, shell, words};
use crate::analysis::{Report, Row};
use printout::{CAUTION, FAINT, PLAIN, Printout};

/// The rows of a table that only adds to the fix list.
const SHORT_TABLE: usize = 5;
/// The width of text that goes into other text.
const EMBEDDED_WIDTH: usize = 100;

/// `command` names the profile, ready for a shell. The hint at the end adds an option to it.
pub fn report(report: &Report, width: usize, command: Option<&str>) -> String {
    let (mut out, summary) = (Printout::new(width), &report.summary);
    words::header::totals(report).iter().for_each(|total| out.prose(total, PLAIN));
    words::header::caveats_of(report).iter().for_each(|caveat| out.prose(caveat, FAINT));
    report.comparison.iter().for_each(|comparison| comparison::write(&mut out, comparison, summary));
    // The focus and the operations are of the run as it was, and all after a what-if is of what it leaves.
    focus_and_operations(&mut out, report);
    let lists_fixes = report.view.is_none() && report.operations.is_empty();
    if let Some(what_if) = &report.what_if {
        let has_more = report.view.is_some() || lists_fixes && !report.fixes.is_empty();
        fixes::what_if(&mut out, what_if, summary, has_more);
    }
    view(&mut out, report);
    if lists_fixes {
        fix_list(&mut out, report);
        short_tables(&mut out, report);
        command.iter().for_each(|command| next_command(&mut out, report, command));
    }
    out.text
}

/// Some parts of a report, without styles.
pub(super) fn excerpt(report: &Report, write: fn(&mut Printout, &Report)) -> String {
    let mut out = Printout::new(EMBEDDED_WIDTH);
    write(&mut out, report);
    anstream::adapter::strip_str(&out.text).to_string()
}

/// The text of the command, 100 columns wide and without colour.
impl std::fmt::Display for Report {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(out, "{}", anstream::adapter::strip_str(&report(self, EMBEDDED_WIDTH, None)))
    }
}

pub(super) fn focus_and_operations(out: &mut Printout, report: &Report) {
    report.focus.iter().for_each(|focus| tables::butterfly(out, focus, &report.summary));
    tables::operations(out, &report.operations, &report.summary);
}

pub(super) fn view(out: &mut Printout, report: &Report) {
    let left = figures::left(&report.summary, report.what_if.as_ref());
    report.view.iter().for_each(|view| tables::view(out, view, &left));
}

fn fix_list(out: &mut Printout, report: &Report) {
    if let Some(doubt) = &report.doubt {
        out.gap();
        out.prose(&words::fixes::doubt(doubt), CAUTION);
    } else if !report.fixes.is_empty() && (report.focus.is_some() || report.comparison.is_some()) {
        out.heading(words::fixes::title(report));
    }
    fixes::write(out, &report.fixes, &figures::left(&report.summary, report.what_if.as_ref()));
}

/// What there is to say where the fix list says little.
fn short_tables(out: &mut Printout, report: &Report) {
    fn top(rows: &[Row]) -> &[Row] {
        &rows[..rows.len().min(SHORT_TABLE)]
    }
    let summary = &report.summary;
    let is_plain = report.focus.is_none() && report.what_if.is_none() && report.comparison.is_none();
    if is_plain && (!summary.has_lines || report.fixes.is_empty()) {
        tables::self_time(out, top(&report.self_time), summary);
        if !summary.has_stacks {
            tables::functions(out, top(&report.functions), summary);
        }
    }
}

/// It is never wrapped, so that it can be copied.
fn next_command(out: &mut Printout, report: &Report, command: &str) {
    let focus = report.next_focus.as_ref().and_then(|pattern| shell::option("--focus", pattern));
    if let Some(option) = focus.as_deref().or(report.focus.is_none().then_some("--view functions")) {
        out.gap();
        out.line(&format!("Next: {command} {option}"), FAINT);
    }
}
