//! Which calls are costs, and in what order.

use super::outline::{Call, CallId, Node, Outline};
use super::{NEARLY_ALL, beneath, nodes_of};
use crate::analysis::{Counts, Region};
use crate::profile::Tally;

/// A call below that takes this much of a call's time is a cost in its own right.
const SEPARATE_PART: f64 = 1.0 / 3.0;
/// A call that takes this much of the run, and spreads it thin, is just the program.
const WHOLE_PROGRAM: f64 = 0.8;

/// Gives the innermost call of each cost, by the time that earlier ones have not explained.
pub struct Ranking {
    candidates: Vec<CallId>,
    is_explained: Vec<bool>,
}

impl Ranking {
    pub fn new(counts: &Counts, outline: &Outline, region: &Region) -> Self {
        let is_avoidable =
            |call: CallId| beneath::is_named(counts, &nodes_of(counts, region, &outline.calls[call].sites));
        let is_candidate =
            |&call: &CallId| is_cost(counts, &outline.calls[call], outline.total, is_avoidable);
        Ranking {
            candidates: (0..outline.calls.len()).filter(is_candidate).collect(),
            is_explained: vec![false; outline.node_count()],
        }
    }

    pub fn next(&mut self, outline: &Outline) -> Option<CallId> {
        let mut explained_below = vec![0.0; outline.node_count()];
        let mut unexplained = vec![0.0; outline.calls.len()];
        for Node { index, call, parent, tally } in outline.nodes().rev() {
            let explained = if self.is_explained[index] { tally.weight } else { explained_below[index] };
            unexplained[call] += tally.weight - explained;
            explained_below[parent] += explained;
        }
        // A call that is mostly explained is an earlier cost seen from another line.
        self.candidates.retain(|&call| unexplained[call] > outline.calls[call].tally.weight / 2.0);
        self.candidates
            .iter()
            .copied()
            .max_by(|&a, &b| f64::total_cmp(&unexplained[a], &unexplained[b]).then(b.cmp(&a)))
    }

    /// Marks the samples of these calls as explained.
    pub fn explain(&mut self, outline: &Outline, calls: &[CallId]) {
        for Node { index, call, parent, .. } in outline.nodes() {
            self.is_explained[index] |= calls.contains(&call) || self.is_explained[parent];
        }
    }
}

fn is_cost(counts: &Counts, call: &Call, total: f64, is_avoidable: impl Fn(CallId) -> bool) -> bool {
    let (weight, part) = (call.tally.weight, call.largest_part.weight);
    // The same cost goes on further down, and is judged there.
    if !is_seen_twice(counts, call.tally) || part >= NEARLY_ALL * weight {
        return false;
    }
    let spread = weight - part - call.own_work;
    if call.own_work >= part.max(spread) || spread <= (1.0 - NEARLY_ALL) * weight {
        return true;
    }
    // A function that calls no other own code does one job, however many lines that takes, unless its
    // main line does work of a kind that can be avoided by itself.
    let is_one_job =
        || call.calls_a_leaf() && call.parts.first().is_some_and(|&(main, _)| !is_avoidable(main));
    weight < WHOLE_PROGRAM * total && (!is_surely_separate(counts, call) || is_one_job())
}

/// Two stacks of one pause are one sighting.
fn is_seen_twice(counts: &Counts, tally: Tally) -> bool {
    counts.observations.is_none_or(|n| {
        tally.count >= 2 && (counts.fraction(tally) * n > 1.0 + 1e-9 || !counts.profile.samples.has_pauses())
    })
}

/// In a few samples the largest of many small parts looks large by chance, so it must clear the
/// mark by one standard error.
fn is_surely_separate(counts: &Counts, call: &Call) -> bool {
    let seen = counts.observations.map_or(f64::INFINITY, |n| n * counts.fraction(call.tally));
    let error = (SEPARATE_PART * (1.0 - SEPARATE_PART) / seen).sqrt();
    call.largest_part.weight >= (SEPARATE_PART + error) * call.tally.weight
        && is_seen_twice(counts, call.largest_part)
}
