//! Fitting rows of phrases to a width.

use super::sheet::{Entry, Phrase};
use crate::render::labels::fitted;
use ratatui::text::Span;

const GAP: usize = 2;
/// Narrower than this, a cell says nothing.
const NARROWEST: usize = 14;
/// The last cell is mostly source text, which needs more.
const NARROWEST_LAST: usize = 20;
/// The width that the first two columns may take before the last gets any.
const ROOMY: usize = 70;

/// The widths of the three columns of some entries. The first includes each entry's lead.
pub struct Columns {
    widths: [usize; 3],
    total: usize,
}

impl Columns {
    pub fn new<'a>(entries: impl Iterator<Item = &'a Entry> + Clone, total: usize) -> Self {
        // An entry's last cell runs on to the edge, so one long name does not push the others apart.
        let natural = |column: usize| {
            let width = |entry: &Entry| {
                entry.cells[column].width() + if column == 0 { width_of(&entry.lead) } else { 0 }
            };
            let followed =
                entries.clone().filter(|entry| entry.cells[column + 1..].iter().any(|cell| cell.width() > 0));
            followed.map(width).max().or(entries.clone().map(width).max()).unwrap_or(0).min(total)
        };
        let lead = entries.clone().map(|entry| width_of(&entry.lead)).min().unwrap_or(0);
        let [mut first, mut second, third] = [0, 1, 2].map(natural);
        let spaced = |width: usize| if width > 0 { GAP + width } else { 0 };
        // The last column is promised a part of a wide window only.
        let promised = third.min(total.saturating_sub(ROOMY) / 2);
        while first + spaced(second) + spaced(promised) > total {
            if second > 0 && (second + lead >= first || first <= lead + NARROWEST) {
                second = if second > NARROWEST { second - 1 } else { 0 };
            } else {
                first -= 1;
            }
        }
        let rest = total.saturating_sub(first + spaced(second) + GAP);
        Columns { widths: [first, second, if rest >= NARROWEST_LAST.min(third) { rest } else { 0 }], total }
    }

    pub fn lay_out(&self, entry: &Entry) -> Vec<Phrase> {
        let mut phrases = entry.lead.clone();
        let is_shown = |column: usize| self.widths[column] > 0 && entry.cells[column].width() > 0;
        let mut start = 0;
        for (column, (cell, width)) in entry.cells.iter().zip(self.widths).enumerate() {
            if is_shown(column) {
                phrases.push(Span::raw(" ".repeat(usize::saturating_sub(start, width_of(&phrases)))));
                let end = if (column + 1..3).any(is_shown) { start + width } else { self.total };
                let room = end.saturating_sub(width_of(&phrases));
                let text = fitted(&cell.content, room, column == 0 && entry.starts_with_path);
                phrases.push(Span::styled(text.into_owned(), cell.style));
            }
            start += if width > 0 { width + GAP } else { 0 };
        }
        phrases
    }
}

pub fn width_of(phrases: &[Phrase]) -> usize {
    phrases.iter().map(Span::width).sum()
}

/// Phrases on one line, with an ellipsis where they stop fitting.
pub fn cut(phrases: impl IntoIterator<Item = Phrase>, mut width: usize) -> Vec<Phrase> {
    let fit = |phrase: Phrase| {
        let text = (width > 0).then(|| fitted(&phrase.content, width, false).into_owned())?;
        width = width.saturating_sub(phrase.width());
        Some(Span::styled(text, phrase.style))
    };
    phrases.into_iter().map_while(fit).collect()
}

/// Phrases on as many lines as they need. A break takes the place of what joined two phrases.
pub fn wrap(phrases: &[Phrase], indent: usize, width: usize) -> Vec<Vec<Phrase>> {
    let (mut lines, mut line) = (Vec::new(), Vec::new());
    for phrase in phrases {
        let used = width_of(&line);
        if used > indent && used + Span::raw(phrase.content.trim_end()).width() > width {
            let rest = Span::styled(
                format!("{:indent$}{}", "", phrase.content.trim_start_matches([' ', ';'])),
                phrase.style,
            );
            lines.push(std::mem::replace(&mut line, vec![rest]));
        } else {
            line.push(phrase.clone());
        }
    }
    lines.push(line);
    lines
}
