//! Butterflies, operations and the views, as text.

use super::columns::Column::{Fixed, Number, Path, Text};
use super::columns::{Cell, Column};
use super::figures::{self, amount, counted, evidence, interval, percent, speedup_of};
use super::fixes::site_cells;
use super::labels;
use super::text::{FAINT, GAIN, PLACE, PLAIN, Page, STRONG};
use crate::analysis::{
    Branch, Butterfly, Operation, Row, SampleRow, Share, Site, Summary, ThreadRow, ViewRows,
};

/// Deeper branches are not indented further, so that their names stay readable.
const DEEPEST_INDENT: usize = 12;

fn share_cells(share: &Share, summary: &Summary) -> Vec<Cell> {
    vec![
        Cell::new(percent(share.fraction), STRONG),
        Cell::new(interval(share), FAINT),
        Cell::plain(evidence(share, summary.total, &summary.unit)),
    ]
}

fn speedup_cell(share: &Share, summary: &Summary) -> Cell {
    let is_bounded = share.speedup.is_some() || share.speedup_interval.is_some();
    Cell::new(if is_bounded { speedup_of(share, summary) } else { String::new() }, GAIN)
}

fn site_columns(summary: &Summary) -> [Column; 3] {
    [if summary.has_lines { Path } else { Text }, Text, Text]
}

fn titles(titles: &[&str]) -> Vec<Cell> {
    titles.iter().map(|title| Cell::new(title, FAINT)).collect()
}

pub fn view(page: &mut Page, view: &ViewRows, summary: &Summary) {
    match view {
        ViewRows::Sites(rows) => inclusive(page, "Sites", rows, summary),
        ViewRows::Functions(rows) => inclusive(page, "Functions", rows, summary),
        ViewRows::Modules(rows) => inclusive(page, "Modules", rows, summary),
        ViewRows::SelfTime(rows) => self_time(page, rows, summary),
        ViewRows::Tree(branches) => tree(page, "Call tree", branches, summary),
        ViewRows::HotPath(branches) => tree(page, "Hot path, outermost first", branches, summary),
        ViewRows::Threads(rows) => threads(page, rows),
        ViewRows::Samples(rows) => rows.iter().for_each(|row| sample(page, row, summary)),
    }
}

pub fn inclusive(page: &mut Page, title: &str, rows: &[Row], summary: &Summary) {
    page.heading(&format!("{title}, by the share of the total that holds them"));
    let row = |row: &Row| {
        let own_work = Cell::plain(percent(row.self_amount / summary.total));
        let is_module = row.site.module.as_ref() == Some(&row.site.function);
        let site =
            if is_module { vec![Cell::plain(&row.site.function)] } else { site_cells(&row.site, false) };
        [share_cells(&row.share, summary), vec![speedup_cell(&row.share, summary), own_work], site].concat()
    };
    let has_speedup = rows.iter().any(|row| speedup_cell(&row.share, summary).width() > 0);
    let head = titles(&["total", "", "", if has_speedup { "speedup" } else { "" }, "self"]);
    let first = if title == "Functions" { Text } else { site_columns(summary)[0] };
    write_rows(
        page,
        &[Number, Fixed, Number, Fixed, Number, first, Text, Text],
        Some(head),
        rows.iter().map(row),
    );
}

pub fn self_time(page: &mut Page, rows: &[Row], summary: &Summary) {
    page.heading(if summary.has_stacks {
        "Self time, with library calls charged to their caller"
    } else {
        "Self time"
    });
    let row = |row: &Row| {
        [
            share_cells(&row.share, summary),
            vec![speedup_cell(&row.share, summary)],
            site_cells(&row.site, false),
        ]
        .concat()
    };
    write_rows(
        page,
        &[&[Number, Fixed, Number, Fixed], &site_columns(summary)[..]].concat(),
        None,
        rows.iter().map(row),
    );
}

fn write_rows(
    page: &mut Page,
    columns: &[Column],
    head: Option<Vec<Cell>>,
    rows: impl Iterator<Item = Vec<Cell>>,
) {
    let rows: Vec<_> = rows.collect();
    match rows.is_empty() {
        true => page.prose("No rows. --all-code shows libraries too.", FAINT),
        false => page.table(columns, &head.into_iter().chain(rows).collect::<Vec<_>>()),
    }
}

/// One row of a tree: the figures, then the site, indented, then its text.
fn branch_row(
    site: &Site,
    share: &Share,
    prefix: &str,
    style: owo_colors::Style,
    summary: &Summary,
) -> Vec<Cell> {
    let place = if site.line.is_some() { labels::place(site) + " " } else { String::new() };
    let label =
        Cell::new(format!("{prefix}{place}{}", labels::call(site)), if site.own { style } else { FAINT });
    [share_cells(share, summary), vec![label, Cell::plain(site.source.as_deref().unwrap_or_default())]]
        .concat()
}

fn push_branches(
    rows: &mut Vec<Vec<Cell>>,
    branches: &[Branch],
    depth: usize,
    joint: &str,
    summary: &Summary,
) {
    for branch in branches {
        let lead_in = if depth == 0 {
            String::new()
        } else {
            format!("{}{joint} ", " ".repeat((depth - 1).min(DEEPEST_INDENT)))
        };
        let prefix = lead_in + if branch.recursive { "↻ " } else { "" };
        rows.push(branch_row(
            &branch.site,
            &branch.share,
            &prefix,
            if depth == 0 { PLACE } else { PLAIN },
            summary,
        ));
        push_branches(rows, branch.next.branches(), depth + 1, joint, summary);
    }
}

const BRANCH_COLUMNS: [Column; 5] = [Number, Fixed, Number, Text, Text];

fn tree(page: &mut Page, title: &str, branches: &[Branch], summary: &Summary) {
    let mut rows = Vec::new();
    push_branches(&mut rows, branches, 0, "└", summary);
    page.heading(title);
    write_rows(page, &BRANCH_COLUMNS, None, rows.into_iter());
    fn recurs(branches: &[Branch]) -> bool {
        branches.iter().any(|branch| branch.recursive || recurs(branch.next.branches()))
    }
    if recurs(branches) {
        page.prose("↻ marks recursion: all its depths are shown as one level, so these rows overlap.", FAINT);
    }
}

pub fn butterfly(page: &mut Page, focus: &Butterfly, summary: &Summary) {
    let (mut callers, mut callees) = (Vec::new(), Vec::new());
    push_branches(&mut callers, &focus.callers, 0, "↑", summary);
    push_branches(&mut callees, &focus.callees, 0, "└", summary);
    let matches = focus.matches.iter().map(|row| {
        // Matches often differ only in what a short name leaves out.
        let whole = Site {
            source: Some(row.site.source.clone().unwrap_or(row.site.function.clone())),
            ..row.site.clone()
        };
        branch_row(if focus.match_count > 1 { &whole } else { &row.site }, &row.share, "", STRONG, summary)
    });
    let matches: Vec<_> = matches.collect();
    let mut lines =
        super::columns::lay_out(&BRANCH_COLUMNS, &[&callers[..], &matches, &callees].concat(), page.width)
            .into_iter();
    let mut section = |page: &mut Page, title: &str, rows: usize| {
        if rows > 0 {
            page.heading(title);
            lines.by_ref().take(rows).for_each(|line| page.text.extend([&line, "\n"]));
        }
    };
    section(page, "Callers", callers.len());
    section(
        page,
        &if focus.match_count > 1 { format!("Focus: {} matches", focus.match_count) } else { "Focus".into() },
        matches.len(),
    );
    let mut phrases = Vec::new();
    if focus.match_count > 1 {
        let figures = [
            percent(focus.share.fraction),
            interval(&focus.share),
            evidence(&focus.share, summary.total, &summary.unit),
        ];
        let label = if focus.is_union { "Together" } else { "The largest" };
        phrases.push(Cell::new(format!("{label}: {}   ", figures.join(" ").replace("  ", " ")), STRONG));
    }
    let speedup = speedup_cell(&focus.share, summary);
    if speedup.width() > 0 {
        phrases.extend([speedup, Cell::plain(format!("{} if this went away", figures::gain(summary.gain)))]);
    }
    if !phrases.is_empty() {
        page.phrases(&phrases, 0);
    }
    section(page, "Callees", callees.len());
}

pub fn operations(page: &mut Page, operations: &[Operation], summary: &Summary) {
    if operations.is_empty() {
        return;
    }
    let mut rows = Vec::new();
    for operation in operations {
        let name = Cell::new(operation.pattern.as_deref().unwrap_or("everything else"), STRONG);
        rows.push(
            [share_cells(&operation.share, summary), vec![name, speedup_cell(&operation.share, summary)]]
                .concat(),
        );
        rows.extend(
            operation.hot_spots.iter().map(|spot| branch_row(&spot.site, &spot.share, "  ", PLAIN, summary)),
        );
    }
    page.heading("Operations, each with its largest self times");
    page.table(&BRANCH_COLUMNS, &rows);
    if operations.iter().map(|operation| operation.share.fraction).sum::<f64>() > 1.0 + 1e-9 {
        page.prose("Some operations call others, so their shares overlap.", FAINT);
    }
}

fn threads(page: &mut Page, threads: &[ThreadRow]) {
    page.heading("Threads, by their share of the total");
    let row = |thread: &ThreadRow| {
        let activities: Vec<_> = thread
            .activities
            .iter()
            .take(2)
            .map(|(activity, part)| format!("{} {}", percent(*part), activity.label()))
            .collect();
        let at = thread
            .usually_at
            .as_ref()
            .map(|site| format!("{} {}", labels::function(site), labels::place(site)));
        let name = if thread.id.is_empty() { "(the input names no threads)" } else { &thread.name };
        let id = if thread.id == thread.name { "" } else { &thread.id };
        let texts = [
            figures::grouped(thread.stacks),
            id.to_owned(),
            name.to_owned(),
            activities.join(", "),
            at.unwrap_or_default(),
        ];
        [
            vec![
                Cell::new(percent(thread.share.fraction), STRONG),
                Cell::new(interval(&thread.share), FAINT),
            ],
            texts.iter().map(Cell::plain).collect(),
        ]
        .concat()
    };
    let head = titles(&["share", "", "stacks", "id", "name", "its own time", "usually at"]);
    write_rows(page, &[Number, Fixed, Number, Text, Text, Text, Text], Some(head), threads.iter().map(row));
}

fn sample(page: &mut Page, sample: &SampleRow, summary: &Summary) {
    let weight = if summary.unit == "samples" {
        counted(sample.weight as u64, "time")
    } else {
        format!("{} {}", amount(sample.weight), summary.unit)
    };
    let facts = [
        Some(format!("Sample {}", sample.number)),
        sample.time.map(|time| format!("at {time:.3} s")),
        sample.thread.clone(),
        Some(sample.activity.label().to_owned()),
        (sample.weight != 1.0).then_some(weight),
        (!sample.counted).then(|| "set aside".to_owned()),
    ];
    page.heading(&facts.into_iter().flatten().collect::<Vec<_>>().join(", "));
    page.table(
        &site_columns(summary),
        &sample.frames.iter().map(|frame| site_cells(frame, false)).collect::<Vec<_>>(),
    );
}
