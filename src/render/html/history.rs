//! The page of `history`: the rounds, and their compounded speedup.

use super::cells::{length, text};
use super::comparison::Changes;
use crate::analysis::compare::{History, RoundRow};
use crate::render::figures::times;
use crate::render::words::comparison::{HISTORY_TITLES, round_cells, round_count};
use askama::Template;

#[derive(Template)]
#[template(path = "history.html", config = "src/render/html/askama.toml")]
pub struct Body {
    pub title: String,
    facts: String,
    rounds: Vec<Round>,
    has_bars: bool,
}

struct Round {
    number: u32,
    cells: [String; HISTORY_TITLES.len()],
    /// The compounded speedup, and the length of its bar.
    bar: Option<(String, String)>,
    changes: Option<Changes>,
}

impl Body {
    pub fn new(history: &History) -> Self {
        let compounded = || history.rounds.iter().filter_map(|round| round.compounded);
        let best = compounded().fold(1.0, f64::max);
        // The round that the next one is measured from stands at 1.
        let start = |index: usize| history.rounds.get(index + 1)?.compounded.map(|_| 1.0);
        let round = |(index, round): (usize, &RoundRow)| Round {
            number: round.number,
            cells: round_cells(round).map(|cell| text(&cell, 120)),
            bar: round.compounded.or(start(index)).map(|speedup| (times(speedup), length(speedup / best))),
            changes: round.comparison.as_ref().map(Changes::new),
        };
        Body {
            title: text(&history.name, 120),
            facts: round_count(history),
            rounds: history.rounds.iter().enumerate().map(round).collect(),
            has_bars: compounded().any(|speedup| speedup != 1.0),
        }
    }
}
