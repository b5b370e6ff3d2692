//! Which of the changed sites were edited, and which only follow from those.
//!
//! One edit changes every call above it and below it. The cause is the site whose change is the
//! most complete and the largest. With its samples taken out of both sides, what still differs
//! must have another cause.

use super::keys::{Key, Keyed, Keys};
use super::{Tested, Verdict};
use crate::analysis::{Counts, EVERYTHING, fixes};
use crate::profile::Detail;
use crate::select::ROOT;

/// More causes than this in one direction are not separate edits.
const MOST_CAUSES: usize = 12;
/// Lines that score this near the best hold the same samples.
const AS_GOOD: f64 = 0.85;
/// A line that led a fix needs only this, since it is the likeliest to have been edited.
const GOOD_FOR_A_LEAD: f64 = 0.6;
/// The fixes whose first lines are preferred among equals.
const FIXES_CONSULTED: usize = 10;

/// Clears `follows` on the causes. `totals` are the two sides' totals in the comparison's unit.
pub fn mark(tested: &mut [Tested], sides: [&Keyed; 2], keys: &Keys, totals: [f64; 2]) {
    for is_better in [true, false] {
        let changed = |&index: &usize| {
            tested[index].verdict != Verdict::Unclear && tested[index].verdict.is_better() == is_better
        };
        let mut candidates: Vec<_> = (0..tested.len()).filter(changed).collect();
        if candidates.is_empty() {
            continue;
        }
        let causes = if sides.iter().all(|side| side.counts.profile.capture.detail == Detail::Stacks) {
            explain(tested, candidates, sides, keys, totals, &leading_keys(sides[usize::from(!is_better)]))
        } else {
            // Own work never overlaps. Whole functions do, in ways that a table does not tell.
            let is_whole = |index: &mut usize| matches!(keys.keys[tested[*index].key], Key::Function(_));
            let wholes: Vec<_> = candidates.extract_if(.., is_whole).collect();
            candidates.extend(
                wholes
                    .into_iter()
                    .max_by(|&a, &b| score(tested[a].amounts).total_cmp(&score(tested[b].amounts))),
            );
            candidates
        };
        causes.into_iter().for_each(|index| tested[index].follows = false);
    }
}

/// The Poisson deviance of two amounts: large for a large change, and larger if it is complete.
pub fn score([before, after]: [f64; 2]) -> f64 {
    let term = |amount: f64| if amount > 0.0 { amount * (amount / before.midpoint(after)).ln() } else { 0.0 };
    term(before) + term(after)
}

fn explain(
    tested: &[Tested],
    mut candidates: Vec<usize>,
    sides: [&Keyed; 2],
    keys: &Keys,
    totals: [f64; 2],
    leads: &[usize],
) -> Vec<usize> {
    let mut left: Vec<_> = tested.iter().map(|site| site.amounts).collect();
    let mut factors = sides.map(|side| vec![1.0; side.counts.tree.leaves.len()]);
    let mut causes = Vec::new();
    while causes.len() < MOST_CAUSES {
        let best = candidates.iter().map(|&index| score(left[index])).fold(0.0, f64::max);
        let enough =
            |index: usize| if leads.contains(&tested[index].key) { GOOD_FOR_A_LEAD } else { AS_GOOD };
        let equals = candidates.iter().copied().filter(|&index| score(left[index]) >= enough(index) * best);
        let rank = |&index: &usize| {
            (
                leads.contains(&tested[index].key),
                score(left[index]).to_bits(),
                std::cmp::Reverse(tested[index].key),
            )
        };
        let Some(cause) = equals.max_by_key(rank) else { break };
        causes.push(cause);
        for (side, keyed) in sides.into_iter().enumerate() {
            let tree = &keyed.counts.tree;
            let nodes =
                tree.outermost(tree.below(ROOT), |node| keyed.key_of(node) == Some(tested[cause].key));
            nodes.for_each(|node| factors[side][tree.leaf_range(node)].fill(0.0));
            let rest = Counts::new(keyed.counts.scaled(&factors[side]), keyed.counts.confidence);
            let tallies = rest.once_per_sample(EVERYTHING, keys.keys.len(), |node| keyed.key_of(node));
            let scale = totals[side] / keyed.counts.total.weight;
            candidates.iter().for_each(|&index| {
                left[index][side] =
                    (tallies[tested[index].key].weight * scale).min(tested[index].amounts[side])
            });
        }
        let difference = |[before, after]: [f64; 2]| after - before;
        candidates.retain(|&index| difference(left[index]) / difference(tested[index].amounts) > 0.5);
    }
    causes
}

/// The keys of the lines that lead a side's fixes.
fn leading_keys(side: &Keyed) -> Vec<usize> {
    let tree = &side.counts.tree;
    let mut is_lead = vec![false; tree.sites.len()];
    let leads = fixes::fixes(side.counts, EVERYTHING).take(FIXES_CONSULTED).flat_map(|fix| fix.counted_sites);
    leads.for_each(|site| is_lead[site.index()] = true);
    let nodes = tree.below(ROOT).filter(|&node| tree.site(node).is_some_and(|site| is_lead[site.index()]));
    let mut keys: Vec<_> = nodes.filter_map(|node| side.key_of(node)).collect();
    keys.sort_unstable();
    keys.dedup();
    keys
}
