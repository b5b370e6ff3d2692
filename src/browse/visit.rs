//! One stop on the user's way, kept so that going back finds it as it was left.

use super::screens::Screen;
use super::sheet::{Choice, Entry, Sheet};
use crate::analysis::Site;

/// A screen, and the user's position on it.
pub struct Visit {
    pub screen: Screen,
    pub sheet: Sheet,
    /// The selected row.
    pub cursor: usize,
    /// The first line in the window.
    pub top: usize,
    /// The lines by which the source was scrolled away from the selected one.
    pub source_shift: isize,
    /// Whether the sheet must be made again before it is shown.
    pub is_stale: bool,
}

impl Visit {
    pub fn new(screen: Screen) -> Self {
        Visit { screen, sheet: Sheet::default(), cursor: 0, top: 0, source_shift: 0, is_stale: true }
    }

    pub fn entry(&self) -> Option<&Entry> {
        self.sheet.entry(self.cursor)
    }

    pub fn site(&self) -> Option<&Site> {
        self.entry()?.sites.first()
    }

    pub fn choice(&self) -> Option<&Choice> {
        self.entry()?.choice.as_ref()
    }

    /// Keeps the cursor on the same site if the new sheet has it, and else near where it was.
    pub fn show(&mut self, sheet: Sheet) {
        let spelling = |entry: &Entry| entry.sites.first().map(|site| (site.function.clone(), site.line));
        let selected = self.entry().and_then(spelling);
        let same = (0..sheet.rows.len())
            .filter(|&row| selected.is_some() && sheet.entry(row).and_then(spelling) == selected);
        let fallback = if self.sheet.rows.is_empty() || sheet.start > 0 { sheet.start } else { self.cursor };
        self.cursor = sheet.step(same.min_by_key(|row| row.abs_diff(fallback)).unwrap_or(fallback), 0);
        (self.sheet, self.is_stale) = (sheet, false);
    }
}
