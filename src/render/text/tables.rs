//! Butterflies, operations and the views, as text.

use super::columns::Column::{Fixed, Number, Text};
use super::columns::{Cell, Column, lay_out};
use super::fixes::{site_cells, site_columns};
use super::printout::{FAINT, GAIN, PLACE, PLAIN, Printout, STRONG};
use crate::analysis::{
    Branch, Butterfly, Operation, Row, SampleRow, Share, Site, Summary, ThreadRow, ViewRows,
};
use crate::render::figures::{Figures, grouped, percent_of};
use crate::render::labels;
use crate::render::words::{fixes::if_gone, tables as words};
use owo_colors::Style;

/// Deeper branches are not indented further, so that their names stay readable.
const DEEPEST_INDENT: usize = 12;
/// The columns of `share_cells`, and then the speedup.
const FIGURE_COLUMNS: [Column; 4] = [Number, Fixed, Number, Fixed];
const BRANCH_COLUMNS: [Column; 5] = [Number, Fixed, Number, Text, Text];

/// The percentage, interval and evidence, and apart from them the speedup.
fn share_cells(share: &Share, summary: &Summary) -> (Vec<Cell>, Cell) {
    let Figures { percent, interval, evidence, speedup, .. } = Figures::new(share, summary);
    (
        vec![Cell::new(percent, STRONG), Cell::new(interval, FAINT), Cell::plain(evidence)],
        Cell::new(speedup, GAIN),
    )
}

fn figure_cells(share: &Share, summary: &Summary) -> Vec<Cell> {
    let (mut cells, speedup) = share_cells(share, summary);
    cells.push(speedup);
    cells
}

pub fn view(out: &mut Printout, view: &ViewRows, summary: &Summary) {
    match view {
        ViewRows::Sites(rows) => inclusive(out, "Sites", summary.has_lines, rows, summary),
        ViewRows::Functions(rows) => functions(out, rows, summary),
        ViewRows::Modules(rows) => inclusive(out, "Modules", true, rows, summary),
        ViewRows::SelfTime(rows) => self_time(out, rows, summary),
        ViewRows::Tree(branches) => tree(out, "Call tree", branches, summary),
        ViewRows::HotPath(branches) => tree(out, "Hot path, outermost first", branches, summary),
        ViewRows::Threads(rows) => threads(out, rows, summary),
        ViewRows::Samples(rows) if rows.is_empty() => no_rows(out),
        ViewRows::Samples(rows) => rows.iter().for_each(|row| sample(out, row, summary)),
    }
}

pub fn functions(out: &mut Printout, rows: &[Row], summary: &Summary) {
    inclusive(out, "Functions", false, rows, summary);
}

fn inclusive(out: &mut Printout, name: &str, are_paths: bool, rows: &[Row], summary: &Summary) {
    let row = |row: &Row| {
        let is_module = row.site.module.as_ref() == Some(&row.site.function);
        let mut cells = figure_cells(&row.share, summary);
        cells.push(Cell::plain(percent_of(row.self_amount, summary)));
        cells.extend(if is_module {
            vec![Cell::plain(&row.site.function)]
        } else {
            site_cells(&row.site, false)
        });
        cells
    };
    let has_speedup = rows.iter().any(|row| !Figures::new(&row.share, summary).speedup.is_empty());
    let titles = ["total", "", "", if has_speedup { "speedup" } else { "" }, "self"];
    let columns = [&FIGURE_COLUMNS[..], &[Number], &site_columns(are_paths)].concat();
    out.heading(&words::inclusive_title(name));
    table(out, &columns, &titles, rows.iter().map(row).collect());
}

pub fn self_time(out: &mut Printout, rows: &[Row], summary: &Summary) {
    let row = |row: &Row| [figure_cells(&row.share, summary), site_cells(&row.site, false)].concat();
    let columns = [&FIGURE_COLUMNS[..], &site_columns(summary.has_lines)].concat();
    out.heading(words::self_time_title(summary));
    table(out, &columns, &[], rows.iter().map(row).collect());
}

fn table(out: &mut Printout, columns: &[Column], titles: &[&str], mut rows: Vec<Vec<Cell>>) {
    if rows.is_empty() {
        return no_rows(out);
    }
    if !titles.is_empty() {
        rows.insert(0, titles.iter().map(|title| Cell::new(title, FAINT)).collect());
    }
    out.table(columns, &rows);
}

fn no_rows(out: &mut Printout) {
    out.prose("No rows. --filter and --focus hide some, and --all-code shows libraries too.", FAINT);
}

/// One row of a tree: the figures, then the site, indented, then its text.
fn branch_row(site: &Site, share: &Share, prefix: &str, style: Style, summary: &Summary) -> Vec<Cell> {
    let place = if site.line.is_some() { labels::place(site) + " " } else { String::new() };
    let (mut cells, _) = share_cells(share, summary);
    cells.push(Cell::new(
        format!("{prefix}{place}{}", labels::call(site)),
        if site.own { style } else { FAINT },
    ));
    cells.push(Cell::plain(site.source.as_deref().unwrap_or_default()));
    cells
}

fn branch_rows(branches: &[Branch], joint: char, summary: &Summary) -> Vec<Vec<Cell>> {
    let row = |(depth, branch): (usize, &Branch)| {
        let (indent, style) = match depth {
            0 => (String::new(), PLACE),
            _ => (format!("{}{joint} ", " ".repeat((depth - 1).min(DEEPEST_INDENT))), PLAIN),
        };
        let prefix = indent + if branch.recursive { "↻ " } else { "" };
        branch_row(&branch.site, &branch.share, &prefix, style, summary)
    };
    words::in_order(branches).map(row).collect()
}

fn tree(out: &mut Printout, title: &str, branches: &[Branch], summary: &Summary) {
    out.heading(title);
    table(out, &BRANCH_COLUMNS, &[], branch_rows(branches, '└', summary));
    if words::in_order(branches).any(|(_, branch)| branch.recursive) {
        out.prose("↻ marks recursion: all its depths are shown as one level, so these rows overlap.", FAINT);
    }
}

pub fn butterfly(out: &mut Printout, focus: &Butterfly, summary: &Summary) {
    let are_several = focus.match_count > 1;
    let matched = |row: &Row| {
        // Matches often differ only in what a short name leaves out.
        let source = row.site.source.clone().or(are_several.then(|| row.site.function.clone()));
        branch_row(&Site { source, ..row.site.clone() }, &row.share, "", STRONG, summary)
    };
    let parts = [
        branch_rows(&focus.callers, '↑', summary),
        focus.matches.iter().map(matched).collect(),
        branch_rows(&focus.callees, '└', summary),
    ];
    let mut lines = lay_out(&BRANCH_COLUMNS, &parts.concat(), out.width).into_iter();
    let mut section = |out: &mut Printout, title: &str, rows: usize| {
        if rows > 0 {
            out.heading(title);
            lines.by_ref().take(rows).for_each(|line| out.line(&line, PLAIN));
        }
    };
    let title = if are_several { format!("Focus: {} matches", focus.match_count) } else { "Focus".into() };
    section(out, "Callers", parts[0].len());
    section(out, &title, parts[1].len());
    focus_figures(out, focus, summary);
    section(out, "Callees", parts[2].len());
}

fn focus_figures(out: &mut Printout, focus: &Butterfly, summary: &Summary) {
    let (figures, mut phrases) = (Figures::new(&focus.share, summary), Vec::new());
    if focus.match_count > 1 {
        let label = if focus.is_union { "Together" } else { "The largest" };
        phrases.push(Cell::new(format!("{label}: {} {}   ", figures.share(), figures.evidence), STRONG));
    }
    if !figures.speedup.is_empty() {
        phrases.extend([Cell::new(figures.speedup, GAIN), Cell::plain(if_gone(summary))]);
    }
    if !phrases.is_empty() {
        out.phrases(&phrases, 0);
    }
}

pub fn operations(out: &mut Printout, operations: &[Operation], summary: &Summary) {
    if operations.is_empty() {
        return;
    }
    let mut rows = Vec::new();
    for operation in operations {
        let (cells, speedup) = share_cells(&operation.share, summary);
        let hot_spot = |spot: &Row| branch_row(&spot.site, &spot.share, "  ", PLAIN, summary);
        rows.push([cells, vec![Cell::new(words::operation(operation), STRONG), speedup]].concat());
        rows.extend(operation.hot_spots.iter().map(hot_spot));
    }
    out.heading(words::OPERATIONS_TITLE);
    out.table(&BRANCH_COLUMNS, &rows);
    if operations.iter().map(|operation| operation.share.fraction).sum::<f64>() > 1.0 + 1e-9 {
        out.prose("Some operations call others, so their shares overlap.", FAINT);
    }
}

fn threads(out: &mut Printout, threads: &[ThreadRow], summary: &Summary) {
    let row = |thread: &ThreadRow| {
        let Figures { percent, interval, .. } = Figures::new(&thread.share, summary);
        vec![
            Cell::new(percent, STRONG),
            Cell::new(interval, FAINT),
            Cell::plain(grouped(thread.stacks)),
            Cell::plain(if thread.id == thread.name { "" } else { &thread.id }),
            Cell::plain(if thread.id.is_empty() { "(the input names no threads)" } else { &thread.name }),
            Cell::plain(words::activities(thread).take(2).collect::<Vec<_>>().join(", ")),
            Cell::plain(thread.usually_at.as_ref().map(labels::function_and_place).unwrap_or_default()),
        ]
    };
    let titles = ["share", "", "stacks", "id", "name", "its own time", "usually at"];
    out.heading("Threads, by their share of the total");
    table(out, &[Number, Fixed, Number, Text, Text, Text, Text], &titles, threads.iter().map(row).collect());
}

fn sample(out: &mut Printout, sample: &SampleRow, summary: &Summary) {
    let frames: Vec<_> = sample.frames.iter().map(|frame| site_cells(frame, false)).collect();
    out.heading(&words::sample(sample, summary));
    out.table(&site_columns(summary.has_lines), &frames);
}
