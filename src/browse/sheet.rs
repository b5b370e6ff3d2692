//! What a screen has to show, before it is fitted to a window.

use crate::analysis::{Share, Site, Summary};
use crate::render::figures::{Figures, percent};
use crate::render::labels::{self, harmless};
use crate::render::words::fixes::if_gone;
use crate::select::Scope;
use ratatui::style::Style;
use ratatui::text::Span;

pub const PLAIN: Style = Style::new();
pub const STRONG: Style = Style::new().bold();
pub const FAINT: Style = Style::new().dim();
pub const PLACE: Style = Style::new().cyan();
pub const GAIN: Style = Style::new().green();
pub const CAUTION: Style = Style::new().yellow();

pub type Phrase = Span<'static>;

/// Making a phrase is what makes text from a profile or a source file harmless.
pub fn phrase(text: impl AsRef<str>, style: Style) -> Phrase {
    Span::styled(harmless(text.as_ref()).into_owned(), style)
}

#[derive(Default)]
pub struct Sheet {
    pub title: String,
    pub rows: Vec<Row>,
    /// The row on which the cursor starts.
    pub start: usize,
    /// Whether there are more entries, to be fetched when the cursor reaches the last.
    pub is_cut_short: bool,
}

pub enum Row {
    /// Phrases that go on to the next line where they do not fit, indented by so much.
    Text(Vec<Phrase>, usize),
    Entry(Box<Entry>),
}

/// A row that can be selected.
#[derive(Default)]
pub struct Entry {
    /// Figures and indentation, which are never cut.
    pub lead: Vec<Phrase>,
    /// Columns that line up from row to row. The last is the first to lose room.
    pub cells: [Phrase; 3],
    /// Whether the first cell is a path, whose end matters most.
    pub starts_with_path: bool,
    /// The site or function, followed by any that are marked along with it.
    pub sites: Vec<Site>,
    /// What is said below the list while it is selected.
    pub detail: Vec<Phrase>,
    pub choice: Option<Choice>,
}

/// A choice of threads.
pub struct Choice {
    /// The scope with this choice alone.
    pub alone: Scope,
    /// The scope with this choice added or taken away.
    pub toggled: Scope,
    pub is_chosen: bool,
}

impl Sheet {
    pub fn new(title: impl Into<String>) -> Self {
        Sheet { title: title.into(), ..Sheet::default() }
    }

    pub fn prose(&mut self, text: &str, style: Style) {
        self.rows.push(Row::Text(text.split_inclusive(' ').map(|word| phrase(word, style)).collect(), 0));
    }

    /// One blank line above what follows, unless that comes first.
    pub fn gap(&mut self) {
        if !self.rows.is_empty() {
            self.prose("", PLAIN);
        }
    }

    pub fn heading(&mut self, text: &str) {
        self.gap();
        self.prose(text, STRONG);
    }

    pub fn push(&mut self, entry: Entry) {
        self.rows.push(Row::Entry(Box::new(entry)));
    }

    /// Puts the cursor on the next entry to be pushed.
    pub fn start_here(&mut self) {
        self.start = self.rows.len();
    }

    pub fn entry(&self, row: usize) -> Option<&Entry> {
        match self.rows.get(row)? {
            Row::Entry(entry) => Some(entry),
            Row::Text(..) => None,
        }
    }

    /// The row that is so many entries on from the first entry at or after `row`, as far as they go.
    pub fn step(&self, row: usize, entries: isize) -> usize {
        let rows: Vec<_> = (0..self.rows.len()).filter(|&row| self.entry(row).is_some()).collect();
        let index = rows.partition_point(|&other| other < row).saturating_add_signed(entries);
        rows.get(index).or(rows.last()).copied().unwrap_or(0)
    }
}

impl Entry {
    /// With a line, a site is its place, function and text; without, the call and its file.
    pub fn of_site(lead: Vec<Phrase>, site: Site, style: Style) -> Self {
        let style = if site.own { style } else { style.patch(FAINT) };
        let (place, call) = (labels::place(&site), phrase(labels::call(&site), style));
        let cells = match site.line {
            Some(_) => {
                [phrase(place, style.patch(PLACE)), call, phrase(site.source.as_deref().unwrap_or(""), PLAIN)]
            }
            None => [call, phrase(if site.own { &place } else { "" }, FAINT), Phrase::default()],
        };
        let callee = site.callee.as_ref().map(|callee| format!(" → {callee}")).unwrap_or_default();
        let detail = vec![phrase(format!("{}{callee}", site.function), FAINT)];
        Entry { lead, cells, starts_with_path: site.line.is_some(), sites: vec![site], detail, choice: None }
    }

    /// Adds the full figures of a share to the detail.
    pub fn with_share(mut self, share: &Share, summary: &Summary) -> Self {
        let figures = share_phrases(share, summary, &if_gone(summary));
        self.detail.splice(..0, figures);
        self
    }
}

/// `45% (41–50%)   215/477   1.8× (1.7–2.0×)`, and `outcome` if there is a speedup.
pub fn share_phrases(share: &Share, summary: &Summary, outcome: &str) -> Vec<Phrase> {
    let Figures { percent, interval, evidence, speedup, .. } = Figures::new(share, summary);
    let mut phrases = vec![
        phrase(percent, STRONG),
        phrase(format!(" {interval}").trim_end(), FAINT),
        phrase(format!("   {evidence}   "), PLAIN),
    ];
    if !speedup.is_empty() {
        phrases.extend([phrase(speedup, GAIN), phrase(format!("{outcome}   "), PLAIN)]);
    }
    phrases
}

/// A fraction as a number and a small bar, always `GAUGE_WIDTH` wide.
pub fn gauge(fraction: f64) -> Vec<Phrase> {
    const CELLS: usize = 5;
    // A line, unlike a block, reads the same when the row is reversed.
    let halves = (fraction.min(1.0) * (2 * CELLS) as f64).round() as usize;
    let bar = "━".repeat(halves / 2) + &"╸".repeat(halves % 2);
    vec![phrase(format!("{:>5} ", percent(fraction)), STRONG), phrase(format!("{bar:CELLS$} "), CAUTION)]
}

pub const GAUGE_WIDTH: usize = 12;
