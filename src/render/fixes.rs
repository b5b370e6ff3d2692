//! The fix list as text.

use super::columns::{Cell, Column, lay_out};
use super::figures::{self, counted, evidence, interval, percent, speedup_of};
use super::labels;
use super::text::{CAUTION, FAINT, GAIN, PLACE, PLAIN, Page, STRONG};
use crate::analysis::{Fix, FixLine, Gain, Role, Summary, WhatIf};

const INDENT: usize = 3;

/// `total` is the denominator of these fixes.
pub fn write(page: &mut Page, fixes: &[Fix], total: f64, summary: &Summary) {
    // All lines are laid out together, so that their columns line up from fix to fix.
    let rows: Vec<_> =
        fixes.iter().flat_map(|fix| fix.lines.iter().map(move |line| row(fix, line))).collect();
    let has_places = fixes.iter().flat_map(|fix| &fix.lines).any(|line| line.site.line.is_some());
    let columns =
        [if has_places { Column::Path } else { Column::Text }, Column::Text, Column::Text, Column::Number];
    let mut lines = lay_out(&columns, &rows, page.width - INDENT - 2).into_iter();
    for (index, fix) in fixes.iter().enumerate() {
        page.gap();
        page.phrases(&headline(fix, index, total, summary), INDENT);
        let last_sibling = fix.lines.iter().rposition(|line| line.role == Role::Sibling);
        for (position, (line, text)) in fix.lines.iter().zip(lines.by_ref()).enumerate() {
            page.text += &format!("{:INDENT$}{} {text}\n", "", marker(line.role));
            if Some(position) == last_sibling && fix.more_siblings > 0 {
                page.phrases(
                    &[Cell::new(
                        format!(
                            "{:INDENT$}+ {} with the same call",
                            "",
                            counted(fix.more_siblings as u64, "more line")
                        ),
                        FAINT,
                    )],
                    0,
                );
            }
        }
    }
}

pub fn marker(role: Role) -> char {
    match role {
        Role::Lead => '▸',
        Role::Sibling => '+',
        Role::Callee => '└',
        Role::Caller => '↑',
    }
}

fn headline(fix: &Fix, index: usize, total: f64, summary: &Summary) -> Vec<Cell> {
    let share = &fix.share;
    let mut phrases = vec![
        Cell::new(format!("{:<INDENT$}{}", index + 1, percent(share.fraction)), STRONG),
        Cell::new(format!(" {}", interval(share)).trim_end(), FAINT),
        Cell::plain(format!("   {}   ", evidence(share, total, &summary.unit))),
    ];
    if summary.gain != Gain::None && (share.speedup.is_some() || share.speedup_interval.is_some()) {
        phrases.push(Cell::new(speedup_of(share, summary), GAIN));
        phrases.push(Cell::plain(format!("{}   ", outcome(fix, index, summary))));
    }
    phrases.extend(fix.beneath.iter().map(|beneath| Cell::new(labels::fitted(beneath, 60, false), CAUTION)));
    phrases
}

/// The words after a fix's speedup.
pub fn outcome(fix: &Fix, index: usize, summary: &Summary) -> String {
    let above = if index == 1 { "1".to_owned() } else { format!("1–{index}") };
    match (index, fix.cumulative_speedup, fix.cumulative_fraction) {
        (0, ..) if summary.gain == Gain::RunTime => " if this time went away".to_owned(),
        (0, ..) => format!("{} if this went away", figures::gain(summary.gain)),
        (_, Some(together), _) => format!("; together with {above}: {}×", figures::ratio(together)),
        (_, None, Some(_)) => format!("; together with {above}: all the time"),
        (_, None, None) => String::new(),
    }
}

fn row(fix: &Fix, line: &FixLine) -> Vec<Cell> {
    let is_lead = matches!(line.role, Role::Lead | Role::Sibling);
    let differs = (line.fraction - fix.share.fraction).abs() > 0.05 * fix.share.fraction;
    let mut cells = site_cells(&line.site, is_lead);
    cells.push(Cell::new(if differs { percent(line.fraction) } else { String::new() }, FAINT));
    cells
}

/// A site as three cells: with a line, its place, function and text; without, the call and its file.
pub fn site_cells(site: &crate::analysis::Site, is_strong: bool) -> Vec<Cell> {
    let name = if is_strong {
        STRONG
    } else if site.own {
        PLAIN
    } else {
        FAINT
    };
    let source = Cell::plain(site.source.as_deref().unwrap_or_default());
    match site.line {
        Some(_) => vec![
            Cell::new(labels::place(site), if is_strong { PLACE.bold() } else { PLACE }),
            Cell::new(labels::call(site), name),
            source,
        ],
        None => vec![Cell::new(labels::call(site), name), Cell::new(labels::place(site), FAINT), source],
    }
}

pub fn what_if_title(what_if: &WhatIf) -> String {
    let clause = |(pattern, part): &(String, f64)| {
        if *part == 1.0 {
            format!("{pattern} went away")
        } else {
            format!("{pattern} took {} less", percent(*part))
        }
    };
    let clauses: Vec<_> = what_if.cuts.iter().map(clause).collect();
    format!("If {}", clauses.join(" and "))
}

pub fn what_if(page: &mut Page, what_if: &WhatIf, summary: &Summary) {
    let share = &what_if.share;
    page.heading(&what_if_title(what_if));
    let saved = format!("{} {}", percent(share.fraction), interval(share));
    let speedup = Cell::new(speedup_of(share, summary), GAIN);
    page.phrases(
        &[
            Cell::plain(format!("{} saved   ", saved.trim_end())),
            speedup,
            Cell::plain(figures::gain(summary.gain)),
        ],
        0,
    );
    if what_if.total > 0.0 {
        page.prose(
            &format!(
                "Below, shares are of the {} {} that would be left.",
                figures::amount(what_if.total),
                summary.unit
            ),
            FAINT,
        );
    }
}
