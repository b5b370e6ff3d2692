//! What the totals of two sides mean, and which differences are beyond noise.

use super::{Mode, Verdict};
use crate::analysis::Counts;
use crate::profile::{Clock, Tally, Unit};
use crate::select::QueryError;
use crate::stats::change::{self, Seen};
use std::collections::BTreeSet;

/// Two runs of one program differ by this much through caches, clocks and neighbours alone.
const MARGIN: f64 = 1.25;
/// With runs to measure that noise, a margin is only needed for the drift between their batches.
const MARGIN_WITH_RUNS: f64 = 1.1;
const LEAST_RUNS: usize = 3;
/// Smaller sites are not tested, which keeps the correction mild.
const LEAST_SHARE: f64 = 0.02;
const LEAST_SAMPLES: f64 = 6.0;

/// A cost in each run of each side.
pub type Costs = [Vec<Tally>; 2];

pub struct Judge {
    pub mode: Mode,
    pub unit: String,
    pub notes: Vec<String>,
    sides: [Side; 2],
    confidence: f64,
}

struct Side {
    /// What a unit of weight is worth in each run.
    scales: Vec<f64>,
    /// The total of each run, in the comparison's unit.
    totals: Vec<f64>,
    observations: Option<f64>,
}

impl Side {
    fn amounts<'a>(&'a self, costs: &'a [Tally]) -> impl Iterator<Item = f64> + 'a {
        costs.iter().zip(&self.scales).map(|(cost, scale)| cost.weight * scale)
    }

    fn total(&self) -> f64 {
        self.totals.iter().sum::<f64>() / self.totals.len() as f64
    }

    /// An average cost as a count. `dispersion` runs' worth of samples count as one.
    fn seen(&self, amount: f64, dispersion: f64) -> Option<Seen> {
        let each = self.total() / self.observations? * dispersion;
        Some(Seen { count: amount / each, each })
    }

    fn dispersion(&self, costs: &[Tally]) -> f64 {
        let count = |amount| self.seen(amount, 1.0).map_or(0.0, |seen| seen.count / self.totals.len() as f64);
        change::dispersion(&self.amounts(costs).map(count).collect::<Vec<_>>())
    }
}

/// The milliseconds that a unit of weight stands for, if the input tells.
pub fn milliseconds_each(counts: &Counts) -> Option<f64> {
    let (capture, weights) = (&counts.profile.capture, &counts.weights);
    let is_everything = weights.fates.iter().all(|&fate| fate != crate::select::Fate::Excluded);
    // The length of a run is known exactly, while a rate is only met on average.
    let seconds = capture
        .run
        .seconds
        .filter(|_| capture.clock == Some(Clock::Wall) && weights.shares_pauses && is_everything);
    match capture.unit {
        Unit::Milliseconds => Some(1.0),
        Unit::Samples => seconds
            .map(|seconds| seconds / (counts.total.weight + weights.idle_weight))
            .or(capture.period)
            .map(|period| period * 1e3),
        Unit::Work(_) | Unit::Other(_) => None,
    }
}

impl Judge {
    pub fn new(runs: [&[&Counts]; 2], same_work: bool) -> Result<Self, QueryError> {
        let all = || runs.into_iter().flatten();
        let captures = || all().map(|run| &run.profile.capture);
        let first = &runs[0][0].profile.capture;
        let is_timed = all().all(|run| milliseconds_each(run).is_some());
        let is_whole =
            is_timed && captures().all(|capture| capture.whole_run || capture.unit == Unit::Milliseconds);
        let has_one_clock = !(captures().any(|capture| capture.clock == Some(Clock::Wall))
            && captures().any(|capture| capture.clock == Some(Clock::Cpu)));
        let statuses = BTreeSet::from_iter(captures().filter_map(|capture| capture.run.status));
        let mode = if same_work || is_whole && has_one_clock && statuses.len() < 2 {
            Mode::SameWork
        } else {
            Mode::SharesOnly
        };
        let mut notes = Vec::new();
        if let Some(failure) = statuses.last().filter(|_| statuses.len() > 1) {
            notes.push(format!(
                "Not all of the runs ended with status {failure}, so some may have stopped early."
            ));
        }
        if !has_one_clock {
            notes.push(
                "One side is wall-clock time and the other CPU time, so waiting shows as a change."
                    .to_owned(),
            );
        }
        if let Some(other) = captures()
            .find(|capture| capture.unit != first.unit)
            .filter(|_| mode == Mode::SameWork && !is_timed)
        {
            let (a, b) = (first.unit.name(), other.unit.name());
            return Err(QueryError::Unanswerable(format!(
                "one side is in {a} and the other in {b}, at a rate that it does not state. Leave out --same-work to compare shares."
            )));
        }
        if mode == Mode::SameWork && !is_timed && first.unit == Unit::Samples {
            notes.push("The inputs do not both state a rate, so it is taken to be the same.".to_owned());
        }
        if all().any(|run| run.observations.is_none()) {
            notes.push(format!(
                "Without counts of samples there is no test: what moved by {MARGIN}× is listed."
            ));
        }
        let side = |runs: &[&Counts]| {
            let weight = runs.iter().map(|run| run.total.weight).sum::<f64>() / runs.len() as f64;
            let scale = |run: &&Counts| match mode {
                Mode::SharesOnly => 1.0 / weight,
                Mode::SameWork => milliseconds_each(run).filter(|_| is_timed).unwrap_or(1.0),
            };
            let scales: Vec<_> = runs.iter().map(scale).collect();
            let totals = runs.iter().zip(&scales).map(|(run, scale)| run.total.weight * scale).collect();
            Side { scales, totals, observations: runs.iter().map(|run| run.observations).sum() }
        };
        let unit = match mode {
            Mode::SharesOnly => "fraction",
            Mode::SameWork if is_timed => "ms",
            Mode::SameWork => first.unit.name(),
        };
        Ok(Judge {
            mode,
            unit: unit.to_owned(),
            notes,
            sides: runs.map(side),
            confidence: runs[0][0].confidence,
        })
    }

    pub fn totals(&self) -> [f64; 2] {
        self.sides.each_ref().map(Side::total)
    }

    /// The average cost of a run, on each side.
    pub fn amounts(&self, costs: &Costs) -> [f64; 2] {
        [0, 1].map(|side| self.sides[side].amounts(&costs[side]).sum::<f64>() / costs[side].len() as f64)
    }

    fn has_runs(&self) -> bool {
        self.mode == Mode::SameWork && self.sides.iter().all(|side| side.totals.len() >= LEAST_RUNS)
    }

    fn margin(&self) -> f64 {
        if self.has_runs() { MARGIN_WITH_RUNS } else { MARGIN }
    }

    pub fn speedup_interval(&self) -> Option<[f64; 2]> {
        let [before, after] = &self.sides;
        match self.mode {
            Mode::SharesOnly => None,
            _ if self.has_runs() => {
                Some(change::run_ratio_interval(&before.totals, &after.totals, self.confidence))
            }
            _ => Some(change::rate_ratio_interval(
                before.seen(before.total(), 1.0)?,
                after.seen(after.total(), 1.0)?,
                self.confidence,
            )),
        }
    }

    /// The total changed if it clears the margin or, once some site has, if it moved at all.
    pub fn overall(&self, some_site_changed: bool) -> Verdict {
        let [before, after] = self.totals();
        let [low, high] = self.speedup_interval().unwrap_or([before / after; 2]);
        let margin = if some_site_changed { 1.0 } else { self.margin() };
        match self.mode {
            Mode::SameWork if low > margin => Verdict::Less,
            Mode::SameWork if high < 1.0 / margin => Verdict::More,
            _ => Verdict::Unclear,
        }
    }

    /// Whether a cost is large enough to be tested.
    pub fn is_large(&self, costs: &Costs) -> bool {
        let amounts = self.amounts(costs);
        let is_large = |side: usize| {
            let seen = self.sides[side].seen(amounts[side], 1.0);
            amounts[side] >= LEAST_SHARE * self.sides[side].total()
                && seen.is_none_or(|seen| seen.count > LEAST_SAMPLES - 1e-6)
        };
        is_large(0) || is_large(1)
    }

    /// Whether two amounts differ by the margin, whatever the evidence.
    pub fn moved(&self, [before, after]: [f64; 2]) -> bool {
        before.max(after) > self.margin() * before.min(after)
    }

    /// The verdicts on a family of costs, corrected for their number.
    pub fn verdicts(&self, family: &[&Costs]) -> Vec<Verdict> {
        let p_values: Vec<_> = family.iter().map(|costs| self.p_value(costs)).collect();
        // Fisher's test has no margin, so it must be held to a stricter level to stay as quiet.
        let alpha = (1.0 - self.confidence) / if self.mode == Mode::SharesOnly { 5.0 } else { 1.0 };
        let verdict = |(costs, changed): (&&Costs, bool)| match self.amounts(costs) {
            _ if !changed => Verdict::Unclear,
            [_, 0.0] => Verdict::Gone,
            [0.0, _] => Verdict::New,
            [before, after] if after < before => Verdict::Less,
            _ => Verdict::More,
        };
        family.iter().zip(change::holm(&p_values, alpha)).map(verdict).collect()
    }

    fn p_value(&self, costs: &Costs) -> f64 {
        let amounts = self.amounts(costs);
        let dispersion = |side: usize| self.sides[side].dispersion(&costs[side]);
        let dispersion = if self.has_runs() { dispersion(0).max(dispersion(1)) } else { 1.0 };
        let [Some(before), Some(after)] = [0, 1].map(|side| self.sides[side].seen(amounts[side], dispersion))
        else {
            return if self.moved(amounts) { 0.0 } else { 1.0 };
        };
        let table =
            |seen: Seen| [seen.count.min(1.0 / seen.each).round() as u64, (1.0 / seen.each).round() as u64];
        match self.mode {
            Mode::SameWork => change::rate_change(before, after, self.margin()),
            // Millions of samples make any drift significant, and that is still not a change.
            Mode::SharesOnly if !self.moved(amounts) => 1.0,
            Mode::SharesOnly => change::share_change(table(before), table(after)),
        }
    }
}
