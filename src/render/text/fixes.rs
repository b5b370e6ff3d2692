//! The fix list as text.

use super::columns::{Cell, Column, lay_out};
use super::printout::{CAUTION, FAINT, GAIN, PLACE, PLAIN, Printout, STRONG};
use crate::analysis::{Fix, FixLine, Site, Summary, WhatIf};
use crate::render::figures::{Figures, percent};
use crate::render::labels;
use crate::render::words::fixes as words;

const INDENT: usize = 3;
/// A line's own share is shown if it differs from its fix's by this part.
const NOTABLE_DIFFERENCE: f64 = 0.05;

pub fn write(out: &mut Printout, fixes: &[Fix], summary: &Summary) {
    // All lines are laid out together, so that their columns line up from fix to fix.
    let rows: Vec<_> =
        fixes.iter().flat_map(|fix| fix.lines.iter().map(move |line| row(fix, line))).collect();
    let has_places = fixes.iter().flat_map(|fix| &fix.lines).any(|line| line.site.line.is_some());
    let columns = [&site_columns(has_places)[..], &[Column::Number]].concat();
    let mut lines = lay_out(&columns, &rows, out.width - INDENT - 2).into_iter();
    for (index, fix) in fixes.iter().enumerate() {
        out.gap();
        out.phrases(&headline(fix, index, summary), INDENT);
        let more = words::more_siblings(fix);
        for (position, (line, text)) in fix.lines.iter().zip(lines.by_ref()).enumerate() {
            out.line(&format!("{:INDENT$}{} {text}", "", words::marker(line.role)), PLAIN);
            if let Some((_, more)) = more.as_ref().filter(|(after, _)| *after == position) {
                out.line(&format!("{:INDENT$}{more}", ""), FAINT);
            }
        }
    }
}

fn headline(fix: &Fix, index: usize, summary: &Summary) -> Vec<Cell> {
    let Figures { percent, interval, evidence, speedup, .. } = Figures::new(&fix.share, summary);
    let mut phrases = vec![
        Cell::new(format!("{:<INDENT$}{percent}", format!("{} ", index + 1)), STRONG),
        Cell::new(format!(" {interval}").trim_end(), FAINT),
        Cell::plain(format!("   {evidence}   ")),
    ];
    if !speedup.is_empty() {
        phrases.extend([Cell::new(speedup, GAIN), Cell::plain(words::outcome(fix, index, summary) + "   ")]);
    }
    phrases.extend(words::beneath(fix).map(|beneath| Cell::new(beneath, CAUTION)));
    phrases
}

fn row(fix: &Fix, line: &FixLine) -> Vec<Cell> {
    let differs = (line.fraction - fix.share.fraction).abs() > NOTABLE_DIFFERENCE * fix.share.fraction;
    let mut cells = site_cells(&line.site, words::leads(line.role));
    cells.push(Cell::new(if differs { percent(line.fraction) } else { String::new() }, FAINT));
    cells
}

/// The columns of `site_cells`.
pub fn site_columns(has_lines: bool) -> [Column; 3] {
    [if has_lines { Column::Path } else { Column::Text }, Column::Text, Column::Text]
}

/// A site as three cells: with a line, its place, function and text; without, the call and its file.
pub fn site_cells(site: &Site, is_strong: bool) -> Vec<Cell> {
    let (place, name) = match (is_strong, site.own) {
        (true, _) => (PLACE.bold(), STRONG),
        (false, true) => (PLACE, PLAIN),
        (false, false) => (PLACE, FAINT),
    };
    let call = Cell::new(labels::call(site), name);
    let source = Cell::plain(site.source.as_deref().unwrap_or_default());
    match site.line {
        Some(_) => vec![Cell::new(labels::place(site), place), call, source],
        None => vec![call, Cell::new(labels::place(site), FAINT), source],
    }
}

pub fn what_if(out: &mut Printout, what_if: &WhatIf, summary: &Summary, has_more: bool) {
    let (saved, speedup) = words::what_if_effect(what_if, summary);
    out.heading(&words::what_if_title(what_if));
    out.phrases(&[Cell::plain(saved + "   "), Cell::new(speedup.unwrap_or_default(), GAIN)], 0);
    if has_more {
        out.prose(&format!("Below, shares are of {}.", words::what_is_left(what_if, summary)), FAINT);
    }
}
