//! A comparison, and the history of rounds, as text.

use super::columns::Cell;
use super::columns::Column::{Fixed, Number, Text};
use super::fixes::{site_cells, site_columns};
use super::printout::{CAUTION, FAINT, GAIN, LOSS, PLAIN, Printout, STRONG};
use crate::analysis::Summary;
use crate::analysis::compare::{Change, Comparison, History, Verdict};
use crate::render::figures::counted;
use crate::render::words::comparison::*;

/// More causes than this do not fit a screen, and are rarely separate edits.
const MOST_CAUSES: usize = 8;

pub fn write(out: &mut Printout, comparison: &Comparison, after: &Summary) {
    out.gap();
    out.prose(&outcome(comparison), verdict_style(comparison.verdict).bold());
    prediction(comparison).iter().for_each(|prediction| out.prose(prediction, PLAIN));

    let row = |change: &Change, site: Vec<Cell>| {
        let verdict = Cell::new(verdict_word(change.verdict), verdict_style(change.verdict));
        let amounts = [
            Cell::plain(quantity(change.before, comparison)),
            Cell::new("→", FAINT),
            Cell::plain(quantity(change.after, comparison)),
        ];
        [vec![verdict], amounts.into(), site].concat()
    };
    let parts = comparison.parts.iter().map(|part| row(part, vec![Cell::new(&part.site.function, STRONG)]));
    let causes =
        comparison.causes().take(MOST_CAUSES).map(|change| row(change, site_cells(&change.site, false)));
    let rows: Vec<_> = parts.chain(causes).collect();
    if !rows.is_empty() {
        out.gap();
        out.table(&[&[Fixed, Number, Fixed, Number], &site_columns(after.has_lines)[..]].concat(), &rows);
    }
    let more = comparison.causes().count().saturating_sub(MOST_CAUSES);
    if more > 0 {
        out.prose(&format!("And {}; --json lists them.", counted(more as u64, "smaller change")), FAINT);
    }
}

fn verdict_style(verdict: Verdict) -> owo_colors::Style {
    match verdict {
        Verdict::Gone | Verdict::Less => GAIN,
        Verdict::New | Verdict::More => LOSS,
        Verdict::Unclear => CAUTION,
    }
}

pub fn history(history: &History, width: usize) -> String {
    let mut out = Printout::new(width);
    out.heading(&format!("{}: {}", history.name, round_count(history)));
    let styles = [STRONG, FAINT, FAINT, PLAIN, PLAIN, PLAIN, GAIN, GAIN.bold()];
    let mut rows = vec![HISTORY_TITLES.map(|title| Cell::new(title, FAINT)).to_vec()];
    rows.extend(history.rounds.iter().map(|round| {
        round_cells(round).iter().zip(styles).map(|(text, style)| Cell::new(text, style)).collect()
    }));
    out.table(&[Number, Fixed, Text, Number, Text, Number, Fixed, Number], &rows);
    out.text
}
