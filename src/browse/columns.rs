//! Fitting rows of phrases to a width.

use super::sheet::{Entry, Phrase};
use crate::render::labels::fitted;
use ratatui::text::Span;

const GAP: usize = 2;
/// Narrower than this, a cell says nothing.
const NARROWEST: usize = 10;

/// The widths of the three columns of some entries. The first includes each entry's lead.
pub struct Columns([usize; 3]);

impl Columns {
    pub fn new<'a>(entries: impl Iterator<Item = &'a Entry>, width: usize) -> Self {
        let (mut natural, mut lead) = ([0; 3], width);
        for entry in entries {
            let [first, second, third] = entry.cells.each_ref().map(Span::width);
            let widths = [width_of(&entry.lead) + first, second, third];
            natural = std::array::from_fn(|column| natural[column].max(widths[column].min(width)));
            lead = lead.min(width_of(&entry.lead));
        }
        let [mut first, mut second, third] = natural;
        let gap = |column: usize| if column > 0 { GAP } else { 0 };
        // The last column is promised a part of a wide window only.
        let promised = third.min(width.saturating_sub(60) / 2);
        while first + gap(second) + second + gap(promised) + promised > width {
            if second > 0 && (second + lead >= first || first <= lead + 2 * NARROWEST) {
                second = if second > NARROWEST { second - 1 } else { 0 };
            } else {
                first -= 1;
            }
        }
        let rest = width.saturating_sub(first + gap(second) + second + GAP);
        Columns([first, second, if rest >= NARROWEST.min(third) { rest } else { 0 }])
    }

    pub fn lay_out(&self, entry: &Entry) -> Vec<Phrase> {
        let mut phrases = entry.lead.clone();
        let widths = [self.0[0].saturating_sub(width_of(&entry.lead)), self.0[1], self.0[2]];
        for (column, (cell, width)) in
            entry.cells.iter().zip(widths).enumerate().filter(|(_, (_, width))| *width > 0)
        {
            let text = fitted(&cell.content, width, column == 0 && entry.starts_with_path);
            let cell = Span::styled(text.into_owned(), cell.style);
            let padding = (width + GAP).saturating_sub(cell.width());
            phrases.extend([cell, Span::raw(" ".repeat(padding))]);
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

/// Phrases on as many lines as they need.
pub fn wrap(phrases: &[Phrase], indent: usize, width: usize) -> Vec<Vec<Phrase>> {
    let (mut lines, mut line) = (Vec::new(), Vec::new());
    for phrase in phrases {
        let used = width_of(&line);
        if used > indent && used + Span::raw(phrase.content.trim_end()).width() > width {
            lines.push(std::mem::replace(&mut line, vec![Span::raw(" ".repeat(indent))]));
        }
        line.push(phrase.clone());
    }
    lines.push(line);
    lines
}
