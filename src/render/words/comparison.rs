//! The words of a comparison, and of the history of rounds.

use crate::analysis::Gain;
use crate::analysis::compare::{Comparison, History, Mode, RoundRow, Verdict};
use crate::render::figures::{self, amount_in, counted, duration, percent, times};
use crate::render::labels;

/// What was compared, and what had to be assumed.
pub fn caveats(comparison: &Comparison) -> Vec<String> {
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
    [vec![mode], comparison.notes.clone()].concat()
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

fn measured(comparison: &Comparison, inverted: bool) -> String {
    let turn = |value: f64| Some(if inverted { 1.0 / value } else { value });
    let interval = comparison
        .speedup_interval
        .map(|[low, high]| if inverted { [high, low] } else { [low, high] }.map(turn));
    figures::speedup(comparison.speedup.and_then(turn), interval)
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
        unit => amount_in(value, unit),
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

pub const HISTORY_TITLES: [&str; 8] =
    ["round", "date", "commit", "time", "change", "predicted", "measured", "in all"];

/// The cells of one round, under `HISTORY_TITLES`.
pub fn round_cells(round: &RoundRow) -> [String; 8] {
    let comparison = round.comparison.as_ref();
    let speedup = |comparison: &Comparison| match comparison.mode {
        Mode::SameWork => measured(comparison, false),
        Mode::SharesOnly => "shares only".to_owned(),
    };
    [
        Some(round.number.to_string()),
        round.started.map(figures::date),
        round.commit.clone(),
        round.seconds.map(duration).or(Some(amount_in(round.summary.total, &round.summary.unit))),
        comparison.map(main_change),
        comparison.and_then(|comparison| comparison.predicted?.speedup).map(times),
        comparison.map(speedup),
        round.compounded.map(times),
    ]
    .map(Option::unwrap_or_default)
}

fn main_change(comparison: &Comparison) -> String {
    let better = comparison.causes().find(|change| change.verdict.is_better());
    match better.or(comparison.causes().next()) {
        Some(change) if change.site.line.is_some() => {
            let (place, function) = (labels::place(&change.site), labels::function(&change.site));
            format!("{}: {place} {function}", verdict_word(change.verdict))
        }
        Some(change) => format!("{}: {}", verdict_word(change.verdict), labels::call(&change.site)),
        None if comparison.verdict == Verdict::Unclear => "none beyond noise".to_owned(),
        None => "in no one place".to_owned(),
    }
}

pub fn round_count(history: &History) -> String {
    counted(history.rounds.len() as u64, "round")
}
