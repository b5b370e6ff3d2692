//! Styled text that is being written to fit a width.

use super::columns::{Cell, Column, lay_out, write_styled};
use crate::render::labels::harmless;
use owo_colors::Style;
use unicode_width::UnicodeWidthStr;

pub const STRONG: Style = Style::new().bold();
pub const FAINT: Style = Style::new().dimmed();
pub const PLACE: Style = Style::new().cyan();
pub const GAIN: Style = Style::new().green();
pub const LOSS: Style = Style::new().red();
pub const CAUTION: Style = Style::new().yellow();
pub const PLAIN: Style = Style::new();

const NARROWEST: usize = 40;

pub struct Printout {
    pub text: String,
    pub width: usize,
}

impl Printout {
    pub fn new(width: usize) -> Self {
        Printout { text: String::new(), width: width.max(NARROWEST) }
    }

    /// Starts a new block, with one blank line above it.
    pub fn gap(&mut self) {
        if !self.text.is_empty() && !self.text.ends_with("\n\n") {
            self.text.push('\n');
        }
    }

    pub fn heading(&mut self, text: &str) {
        self.gap();
        self.prose(text, STRONG);
    }

    /// A sentence, wrapped.
    pub fn prose(&mut self, text: &str, style: Style) {
        let mut line = String::new();
        for word in harmless(text).split(' ') {
            if !line.is_empty() && line.width() + 1 + word.width() > self.width {
                self.line(&std::mem::take(&mut line), style);
            }
            line.extend([if line.is_empty() { "" } else { " " }, word]);
        }
        self.line(&line, style);
    }

    /// A line that is harmless already, and is not wrapped.
    pub fn line(&mut self, line: &str, style: Style) {
        write_styled(&mut self.text, line, style);
        self.text.push('\n');
    }

    /// Phrases on one line, going on to an indented one if they do not fit.
    pub fn phrases(&mut self, phrases: &[Cell], indent: usize) {
        let mut used = 0;
        for phrase in phrases.iter().filter(|phrase| phrase.width() > 0) {
            if used > indent && used + phrase.width() > self.width {
                self.end_line();
                self.text += &" ".repeat(indent);
                used = indent;
            }
            phrase.write(&mut self.text);
            used += phrase.width();
        }
        self.end_line();
    }

    fn end_line(&mut self) {
        self.text.truncate(self.text.trim_end_matches(' ').len());
        self.text.push('\n');
    }

    pub fn table(&mut self, columns: &[Column], rows: &[Vec<Cell>]) {
        lay_out(columns, rows, self.width).iter().for_each(|line| self.line(line, PLAIN));
    }
}
