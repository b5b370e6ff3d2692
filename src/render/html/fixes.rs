//! The fix list, as the page shows it.

use super::cells::{Label, Link, length, text};
use super::explorer::Catalog;
use super::plot::{Axis, Curve};
use crate::analysis::{Fix, FixLine, Role, Summary};
use crate::render::figures::{Figures, percent};
use crate::render::words::fixes::{leads, marker, more_siblings, outcome};

/// The colours that the style sheet has for fixes.
const COLOURS: usize = 5;

pub struct FixList {
    pub cards: Vec<Card>,
    /// The place and label of each tick under a curve.
    pub ticks: Vec<(String, String)>,
}

pub struct Card {
    pub colour: usize,
    pub figures: Figures,
    /// Where the interval starts and ends on the bar.
    pub whisker: Option<(String, String)>,
    pub outcome: String,
    pub beneath: Option<String>,
    pub lines: Vec<Line>,
    pub more: Option<String>,
    pub curve: Option<Curve>,
}

pub struct Line {
    pub marker: char,
    pub role: &'static str,
    pub link: Link,
    pub percent: String,
}

pub fn colour(fix: usize) -> usize {
    fix % COLOURS + 1
}

impl FixList {
    pub fn new(fixes: &[Fix], summary: &Summary, catalog: &mut Catalog) -> Self {
        let axis = Axis::new(fixes.iter().map(|fix| &fix.share));
        let card = |(index, fix): (usize, &Fix)| Card {
            colour: colour(index),
            figures: Figures::new(&fix.share, summary),
            whisker: fix.share.interval.map(|[low, high]| (length(low), length(high))),
            outcome: outcome(fix, index, summary),
            beneath: fix.beneath.as_ref().map(|beneath| text(beneath, 90)),
            lines: fix.lines.iter().map(|it| line(it, colour(index), catalog)).collect(),
            more: more_siblings(fix).map(|(_, more)| more),
            curve: summary.n.and_then(|n| axis.curve(&fix.share, n)),
        };
        FixList { cards: fixes.iter().enumerate().map(card).collect(), ticks: axis.ticks() }
    }

    pub fn has_curves(&self) -> bool {
        self.cards.iter().any(|card| card.curve.is_some())
    }
}

fn line(line: &FixLine, colour: usize, catalog: &mut Catalog) -> Line {
    let entry = catalog.link(&line.site);
    if leads(line.role) {
        catalog.colours.extend(entry.map(|entry| (entry, colour)));
    }
    Line {
        marker: marker(line.role),
        role: match line.role {
            Role::Lead => "The likeliest place to edit",
            Role::Sibling => "Makes the same call",
            Role::Callee => "Called by the first line",
            Role::Caller => "Leads to the first line",
        },
        link: Link { label: Label::new(&line.site), entry },
        percent: percent(line.fraction),
    }
}
