//! The Visual Studio profiler's tables: `vsperfreport` summaries as CSV or XML, the IDE's exports,
//! and rows copied from the CPU Usage tool.
//!
//! ```text
//! Level,Function Name,Inclusive Samples,Exclusive Samples,Module Name,
//! 0,"shop.exe","8,735",0,"",
//! 1,"main","8,735",35,"shop.exe",
//! ```

mod columns;
mod numbers;
pub(super) mod report_set;
mod rows;
mod syntax;
#[cfg(test)]
mod tests;
mod totals;
mod tree;

use super::*;
use crate::profile::{Sample, StackId};
use columns::Column;
use rows::View;

pub const FORMAT: Format = Format { label: "Visual Studio report", detect, read, advice: HOW_TO_EXPORT };

pub const HOW_TO_EXPORT: &str =
    "Run `vsperfreport REPORT.vsp /summary:all` and give the file that ends in _CallTreeSummary.csv.";

pub const HOW_TO_COPY: &str = "Open it in Visual Studio, choose Open details and the Call Tree view, expand \
    the tree, then copy all its rows into a text file and give that.";

fn detect(head: &Head) -> bool {
    match xml::root(head) {
        Some(root) => root == "PerformanceReport" || head.text.contains(" FunctionName="),
        None => syntax::find_header(head.text).is_some(),
    }
}

fn read(input: &mut Input) -> Result<Profile, Fault> {
    let mut view = match input.with_head(|head| xml::root(head).is_some()) {
        true => syntax::read_xml(input)?,
        false => syntax::read_text(input)?,
    };
    if view.columns.has(Column::Kind) {
        totals::fill_calls(&mut view)?;
    } else if view.columns.has(Column::Line) {
        totals::fill_lines(&mut view);
    } else if view.columns.has(Column::Level) || tree::is_copied_tree(&view) {
        tree::fill(&mut view);
    } else {
        totals::fill_functions(&mut view);
    }
    complete_the_run(&mut view);
    Ok(view.builder.finish())
}

/// The percentages tell the run's total, of which the rows may be only a part. The rest becomes an
/// empty stack, so that fractions and speedups are those of the run.
fn complete_the_run(view: &mut View) {
    /// How far a percentage may have been rounded, by a spreadsheet at worst.
    const SLACK: f64 = 0.5;
    let Some(largest) = view.rows.iter().max_by(|a, b| a.inclusive.total_cmp(&b.inclusive)) else { return };
    let listed: f64 = view.builder.samples.iter().map(|sample| sample.weight).sum();
    let run_at = |percent: f64| largest.inclusive * 100.0 / percent;
    let run = match largest.percent.filter(|&percent| percent > 0.0) {
        Some(percent) if listed < run_at(percent + SLACK) => run_at(percent).round(),
        Some(percent) if percent > SLACK && listed > 1.1 * run_at(percent - SLACK) => {
            let share = listed * 100.0 / run_at(percent);
            let warning = format!("the rows add up to {share:.0}% of the run, so some cost is in several");
            return view.builder.capture.warn(warning);
        }
        _ => largest.inclusive,
    };
    if run > listed {
        view.push(Sample::of(StackId::EMPTY), run - listed);
    }
    if run > 1.005 * listed {
        let share = 100.0 - listed * 100.0 / run;
        let note =
            format!("The total is the whole run, of which {share:.0}% is the self time of rows left out.");
        view.builder.capture.note(note);
    }
}
