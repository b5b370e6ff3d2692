//! Borderless tables that fit a width.

use crate::render::labels::{fitted, harmless};
use owo_colors::Style;
use std::fmt::Write;
use unicode_width::UnicodeWidthStr;

/// Narrower than this, a name says nothing.
const NARROWEST: usize = 14;
const GAP: usize = 2;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Column {
    /// Aligned right, and never cut.
    Number,
    /// Aligned left, and never cut.
    Fixed,
    /// Cut at its end.
    Text,
    /// Cut at its start.
    Path,
}

/// A piece of text and its style. Making one is what makes text from a profile harmless.
#[derive(Debug, Clone, Default)]
pub struct Cell {
    text: String,
    style: Style,
}

impl Cell {
    pub fn new(text: impl AsRef<str>, style: Style) -> Self {
        Cell { text: harmless(text.as_ref()).into_owned(), style }
    }

    pub fn plain(text: impl AsRef<str>) -> Self {
        Cell::new(text, Style::new())
    }

    pub fn width(&self) -> usize {
        self.text.width()
    }

    pub fn write(&self, out: &mut String) {
        write_styled(out, &self.text, self.style);
    }
}

pub fn write_styled(out: &mut String, text: &str, style: Style) {
    if style.is_plain() || text.is_empty() {
        out.push_str(text)
    } else {
        write!(out, "{}", style.style(text)).expect("a string has room")
    }
}

/// Lays rows out in columns, cutting the widest text until they fit. Empty columns vanish.
pub fn lay_out(columns: &[Column], rows: &[Vec<Cell>], width: usize) -> Vec<String> {
    let natural = |index: usize| {
        rows.iter().filter_map(|row| row.get(index)).map(Cell::width).max().unwrap_or(0).min(width)
    };
    let mut widths: Vec<_> = (0..columns.len()).map(natural).collect();
    while widths.iter().filter(|&&width| width > 0).map(|width| width + GAP).sum::<usize>() > width + GAP {
        let can_shrink = |&index: &usize| {
            matches!(columns[index], Column::Text | Column::Path) && widths[index] > NARROWEST
        };
        let Some(widest) = (0..columns.len()).filter(can_shrink).max_by_key(|&index| widths[index]) else {
            break;
        };
        widths[widest] -= 1;
    }
    let line = |row: &Vec<Cell>| {
        let (mut line, mut owed) = (String::new(), 0);
        for ((cell, &column), &width) in row.iter().zip(columns).zip(&widths).filter(|&(_, &width)| width > 0)
        {
            let text = fitted(&cell.text, width, column == Column::Path);
            let padding = width.saturating_sub(text.width());
            let before = if column == Column::Number { padding } else { 0 };
            owed += before;
            if !text.is_empty() {
                line.extend(std::iter::repeat_n(' ', std::mem::take(&mut owed)));
                write_styled(&mut line, &text, cell.style);
            }
            owed += padding - before + GAP;
        }
        line
    };
    rows.iter().map(line).collect()
}
