//! A comparison, and the history of rounds, as text.

use super::columns::Cell;
use super::columns::Column::{Fixed, Number, Path, Text};
use super::figures::{self, amount, counted, duration, percent, ratio};
use super::fixes::site_cells;
use super::text::{CAUTION, FAINT, GAIN, LOSS, PLAIN, Page, STRONG};
use super::{header, labels};
use crate::analysis::compare::{Change, Comparison, History, Mode, RoundRow, Verdict};
use crate::analysis::{Gain, Summary};

/// More causes than this do not fit a screen, and are rarely separate edits.
const MOST_CAUSES: usize = 8;

pub fn write(page: &mut Page, comparison: &Comparison, after: &Summary) {
    for (side, summary) in [("Before:", &comparison.baseline), ("After: ", after)] {
        page.prose(&format!("{side} {}", header::total(summary)), PLAIN);
    }
    caveats(comparison, after).iter().for_each(|caveat| page.prose(caveat, FAINT));
    page.gap();
    page.prose(&outcome(comparison), verdict_style(comparison.verdict).bold());
    prediction(comparison).iter().for_each(|prediction| page.prose(prediction, PLAIN));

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
        page.gap();
        page.table(
            &[Fixed, Number, Fixed, Number, if after.has_lines { Path } else { Text }, Text, Text],
            &rows,
        );
    }
    let more = comparison.causes().count().saturating_sub(MOST_CAUSES);
    if more > 0 {
        page.prose(&format!("And {}; --json lists them.", counted(more as u64, "smaller change")), FAINT);
    }
}

/// The mode, then what limits either side.
pub fn caveats(comparison: &Comparison, after: &Summary) -> Vec<String> {
    let [before_runs, after_runs] = comparison.runs;
    let mode = match comparison.mode {
        Mode::SharesOnly => {
            "Compared by share only, since these need not cover the same work. If they do, add --same-work."
                .to_owned()
        }
        Mode::SameWork if before_runs.min(after_runs) >= 3 => format!(
            "Compared by time, as the same work, with noise from {before_runs} and {after_runs} runs."
        ),
        Mode::SameWork => "Compared by time, as the same work.".to_owned(),
    };
    [vec![mode], comparison.notes.clone(), header::caveats(after)].concat()
}

/// The result in one sentence.
pub fn outcome(comparison: &Comparison) -> String {
    let has_changes =
        comparison.changes.iter().chain(&comparison.parts).any(|change| change.verdict != Verdict::Unclear);
    let totals =
        format!("{} → {}", quantity(comparison.before, comparison), quantity(comparison.after, comparison));
    let (better, worse) = match comparison.gain {
        Gain::RunTime | Gain::None => (" faster".to_owned(), " slower".to_owned()),
        gain => (figures::gain(gain).to_owned(), figures::gain(gain).replace("less", "more")),
    };
    match (comparison.verdict, comparison.mode, has_changes) {
        (_, Mode::SharesOnly, true) => {
            "Shares changed. When one cost shrinks, the share of every other grows.".to_owned()
        }
        (_, Mode::SharesOnly, false) => "Nothing changed beyond noise.".to_owned(),
        _ if comparison.speedup.is_none() => totals,
        (Verdict::Less, ..) => format!("{}{better}: {totals}", measured(comparison, false)),
        (Verdict::More, ..) => format!("{}{worse}: {totals}", measured(comparison, true)),
        (.., true) => {
            format!("The total did not change beyond noise: {totals}, {}", measured(comparison, false))
        }
        (.., false) => format!("Nothing changed beyond noise: {totals}, {}", measured(comparison, false)),
    }
}

pub fn measured(comparison: &Comparison, inverted: bool) -> String {
    let turn = |value: f64| Some(if inverted { 1.0 / value } else { value });
    let interval = comparison
        .speedup_interval
        .map(|[low, high]| if inverted { [high, low] } else { [low, high] }.map(turn));
    comparison.speedup.map(|speedup| figures::speedup(turn(speedup), interval)).unwrap_or_default()
}

pub fn prediction(comparison: &Comparison) -> Option<String> {
    let share = comparison.predicted.filter(|share| share.speedup.is_some())?;
    let speedup = figures::speedup(share.speedup, share.speedup_interval);
    let are_gone = comparison.causes().all(|change| change.verdict != Verdict::Less);
    Some(format!(
        "Predicted: {speedup}, {}.",
        if are_gone { "for the costs that went away" } else { "had these costs gone altogether" }
    ))
}

/// An amount in a comparison's unit.
pub fn quantity(value: f64, comparison: &Comparison) -> String {
    match comparison.unit.as_str() {
        "fraction" => percent(value),
        _ if value == 0.0 => "0".to_owned(),
        "ms" => duration(value / 1e3),
        "samples" if value == 1.0 => "1 sample".to_owned(),
        unit => format!("{} {unit}", amount(value)),
    }
}

pub fn verdict_word(verdict: Verdict) -> &'static str {
    match verdict {
        Verdict::Gone => "gone",
        Verdict::New => "new",
        Verdict::Less => "less",
        Verdict::More => "more",
        Verdict::Unclear => "unclear",
    }
}

fn verdict_style(verdict: Verdict) -> owo_colors::Style {
    match verdict {
        Verdict::Gone | Verdict::Less => GAIN,
        Verdict::New | Verdict::More => LOSS,
        Verdict::Unclear => CAUTION,
    }
}

pub const HISTORY_TITLES: [&str; 8] =
    ["round", "date", "commit", "time", "change", "predicted", "measured", "in all"];

/// The cells of one round, under `HISTORY_TITLES`.
pub fn round_cells(round: &RoundRow) -> [String; 8] {
    let comparison = round.comparison.as_ref();
    let change = |comparison: &Comparison| match comparison
        .causes()
        .find(|change| change.verdict.is_better())
        .or(comparison.causes().next())
    {
        Some(change) => {
            let site = if change.site.line.is_some() {
                format!("{} {}", labels::place(&change.site), labels::function(&change.site))
            } else {
                labels::call(&change.site)
            };
            format!("{}: {site}", verdict_word(change.verdict))
        }
        None if comparison.verdict == Verdict::Unclear => "none beyond noise".to_owned(),
        None => "in no one place".to_owned(),
    };
    let times = |value: f64| ratio(value) + "×";
    [
        Some(round.number.to_string()),
        round.started.map(figures::date),
        round.commit.clone(),
        round.seconds.map(duration).or(Some(format!(
            "{} {}",
            amount(round.summary.total),
            round.summary.unit
        ))),
        comparison.map(change),
        comparison.and_then(|comparison| comparison.predicted?.speedup).map(times),
        comparison.map(|comparison| {
            if comparison.mode == Mode::SameWork {
                measured(comparison, false)
            } else {
                "shares only".to_owned()
            }
        }),
        round.compounded.map(times),
    ]
    .map(Option::unwrap_or_default)
}

pub fn history(page: &mut Page, history: &History) {
    page.heading(&format!("{}: {}", history.name, counted(history.rounds.len() as u64, "round")));
    let styles = [STRONG, FAINT, FAINT, PLAIN, PLAIN, PLAIN, GAIN, GAIN.bold()];
    let mut rows = vec![HISTORY_TITLES.map(|title| Cell::new(title, FAINT)).to_vec()];
    rows.extend(history.rounds.iter().map(|round| {
        round_cells(round).iter().zip(styles).map(|(text, style)| Cell::new(text, style)).collect()
    }));
    page.table(&[Number, Fixed, Text, Number, Text, Number, Fixed, Number], &rows);
}
