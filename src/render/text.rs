//! A report as text for a terminal. It is always styled; the writer strips that for pipes.

use super::columns::{Cell, Column, lay_out, write_styled};
use super::figures::{counted, percent};
use super::labels::{harmless, shell_word};
use super::{fixes, header, tables};
use crate::analysis::{Doubt, Report};
use owo_colors::Style;
use unicode_width::UnicodeWidthStr;

pub const STRONG: Style = Style::new().bold();
pub const FAINT: Style = Style::new().dimmed();
pub const PLACE: Style = Style::new().cyan();
pub const GAIN: Style = Style::new().green();
pub const LOSS: Style = Style::new().red();
pub const CAUTION: Style = Style::new().yellow();
pub const PLAIN: Style = Style::new();

/// The rows of a table that only adds to the fix list.
const SHORT_TABLE: usize = 5;

/// Text being written to fit a width.
pub struct Page {
    pub text: String,
    pub width: usize,
    /// The command that names this profile, ready for a shell, to which hints add an option.
    pub command: Option<String>,
}

impl Page {
    pub fn new(width: usize, command: Option<String>) -> Self {
        Page { text: String::new(), width: width.max(40), command }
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
                self.styled_line(&std::mem::take(&mut line), style);
            }
            line.extend([if line.is_empty() { "" } else { " " }, word]);
        }
        self.styled_line(&line, style);
    }

    fn styled_line(&mut self, line: &str, style: Style) {
        write_styled(&mut self.text, line, style);
        self.text.push('\n');
    }

    /// Phrases on one line, going on to an indented one if they do not fit.
    pub fn phrases(&mut self, phrases: &[Cell], indent: usize) {
        let mut used = 0;
        for phrase in phrases.iter().filter(|phrase| phrase.width() > 0) {
            if used > indent && used + phrase.width() > self.width {
                self.text.truncate(self.text.trim_end_matches(' ').len());
                self.text.push_str(&format!("\n{:indent$}", ""));
                used = indent;
            }
            phrase.write(&mut self.text);
            used += phrase.width();
        }
        self.text.truncate(self.text.trim_end_matches(' ').len());
        self.text.push('\n');
    }

    pub fn table(&mut self, columns: &[Column], rows: &[Vec<Cell>]) {
        lay_out(columns, rows, self.width).iter().for_each(|line| self.styled_line(line, PLAIN));
    }

    /// The next command to try. It is never wrapped, so that it can be copied.
    pub fn next(&mut self, option: &str, value: &str) {
        if let Some(command) = self.command.clone() {
            self.gap();
            let joint = if value.starts_with('-') { '=' } else { ' ' };
            self.styled_line(
                &harmless(&format!("Next: {command} {option}{joint}{}", shell_word(value))),
                FAINT,
            );
        }
    }
}

/// The text of the command, 100 columns wide and without colour.
impl std::fmt::Display for Report {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let mut page = Page::new(100, None);
        report(&mut page, self);
        write!(out, "{}", anstream::adapter::strip_str(&page.text))
    }
}

pub fn report(page: &mut Page, report: &Report) {
    let summary = &report.summary;
    match &report.comparison {
        Some(comparison) => super::comparison::write(page, comparison, summary),
        None => header::write(page, summary),
    }
    report.what_if.iter().for_each(|what_if| fixes::what_if(page, what_if, summary));
    report.focus.iter().for_each(|focus| tables::butterfly(page, focus, summary));
    tables::operations(page, &report.operations, summary);
    if let Some(view) = &report.view {
        return tables::view(page, view, summary);
    }
    if !report.operations.is_empty() {
        return;
    }
    if let Some(unsure) = &report.doubt {
        page.gap();
        page.prose(&doubt(unsure), CAUTION);
    } else if report.comparison.is_some() {
        page.heading("What to fix next");
    }
    if report.focus.is_some() && !report.fixes.is_empty() {
        page.heading("Fixes inside it");
    }
    let total = report.what_if.as_ref().map_or(summary.total, |what_if| what_if.total);
    fixes::write(page, &report.fixes, total, summary);
    if (!summary.has_lines || report.fixes.is_empty())
        && report.focus.is_none()
        && report.what_if.is_none()
        && report.comparison.is_none()
    {
        tables::self_time(page, &report.self_time[..report.self_time.len().min(SHORT_TABLE)], summary);
        if !summary.has_stacks {
            tables::inclusive(
                page,
                "Functions",
                &report.functions[..report.functions.len().min(SHORT_TABLE)],
                summary,
            );
        }
    }
    match &report.next_focus {
        Some(pattern) => page.next("--focus", pattern),
        None if report.focus.is_none() => page.next("--view", "functions"),
        None => {}
    }
}

pub fn doubt(doubt: &Doubt) -> String {
    let mut text = String::from("Nothing stands out.");
    match (doubt.could_have_missed, doubt.samples_to_settle) {
        (Some(missed), Some(samples)) => {
            text += &format!(
                " A cost as large as {} could have been missed; {} would settle it.",
                percent(missed),
                counted(samples, "sample")
            );
        }
        (Some(missed), None) => {
            text += &format!(" No single cost is likely to take more than {}.", percent(missed))
        }
        (None, _) => {}
    }
    text
}
