//! The fix list: one entry for each cost, led by the likeliest line to edit.
//!
//! `calls` joins sibling lines, `outline` measures how the large calls overlap, `rank` picks the
//! costs, `chain` picks each one's lines, and `beneath` says what its time goes into.

mod beneath;
mod calls;
mod chain;
mod outline;
mod rank;

use super::{Counts, Doubt, Fix, FixLine, Region, Role, Subject};
use crate::profile::Tally;
use crate::select::{Activity, NodeId, SiteId};
use crate::stats::{clopper_pearson, speedup};
use outline::Outline;

/// Lines that share this much of their samples are one cost.
const NEARLY_ALL: f64 = 0.85;
/// Smaller costs are not listed.
pub const LEAST_SHARE: f64 = 0.01;
/// The least cost that is usually worth a fix.
const WORTH_FIXING: f64 = 0.1;
const MOST_SIBLINGS_SHOWN: usize = 3;

/// The fixes below a region, best first.
pub fn fixes<'a>(counts: &'a Counts, region: &'a Region) -> impl Iterator<Item = Fix> + 'a {
    let outline = Outline::new(counts, region);
    let mut ranking = rank::Ranking::new(counts, &outline, region);
    let mut fixed: Vec<NodeId> = Vec::new();
    std::iter::from_fn(move || {
        let (chain, lines, sites, nodes) = loop {
            let anchor = ranking.next(&outline)?;
            let chain = chain::chain(counts, &outline, anchor);
            ranking.explain(&outline, &[anchor, chain.lead]);
            let lines = outline.lines(chain.lead);
            let sites: Vec<_> = lines.iter().map(|&(site, _)| site).collect();
            let nodes = nodes_of(counts, region, &sites);
            if !(counts.counts_idle_waits()
                && beneath::main_wait(counts, &nodes).is_some_and(Activity::is_waiting))
            {
                break (chain, lines, sites, nodes);
            }
        };
        let share = counts.share(counts.union(nodes.iter().copied()));
        fixed.extend(&nodes);
        fixed.sort_unstable();
        let together = counts.fraction(counts.union(fixed.iter().copied()));

        let line = |(site, tally): (SiteId, Tally), role| FixLine {
            site: counts.describe(Subject::Site(site)),
            role,
            fraction: counts.fraction(tally),
        };
        let roles = std::iter::once(Role::Lead).chain(std::iter::repeat(Role::Sibling));
        let mut shown: Vec<_> =
            lines.iter().zip(roles).take(MOST_SIBLINGS_SHOWN).map(|(&site, role)| line(site, role)).collect();
        let room = 3_usize.saturating_sub(shown.len()).max(1);
        shown.extend(
            chain.others.into_iter().take(room).map(|(call, role)| line(outline.lines(call)[0], role)),
        );
        Some(Fix {
            lines: shown,
            counted_sites: sites,
            more_siblings: lines.len().saturating_sub(MOST_SIBLINGS_SHOWN),
            share,
            cumulative_speedup: speedup(together).filter(|_| counts.profile.capture.unit.measures_time()),
            cumulative_fraction: Some(together),
            beneath: beneath::describe(counts, &nodes),
        })
    })
}

/// The outermost calls that these sites make below a region.
fn nodes_of(counts: &Counts, region: &Region, sites: &[SiteId]) -> Vec<NodeId> {
    let tree = &*counts.tree;
    let mut is_wanted = vec![false; tree.sites.len()];
    sites.iter().for_each(|site| is_wanted[site.index()] = true);
    let holds = |node| tree.site(node).is_some_and(|site| is_wanted[site.index()]);
    region.iter().flat_map(|&top| tree.outermost(tree.below(top), holds)).collect()
}

/// What can still be said if even the first fix is small or unsure.
pub fn doubt(counts: &Counts, first: Option<&Fix>) -> Option<Doubt> {
    let share = first.map(|fix| fix.share);
    if share.is_some_and(|share| {
        share.fraction >= WORTH_FIXING && share.interval.is_none_or(|[low, _]| low >= 2.0 * LEAST_SHARE)
    }) {
        return None;
    }
    // Nothing can be said of the time that was not ranked.
    let is_covered = counts.fraction(counts.outside_own_code()) < WORTH_FIXING;
    let Some(n) = counts.observations.filter(|&n| is_covered || n < 1.0 / WORTH_FIXING) else {
        return Some(Doubt { could_have_missed: None, samples_to_settle: None });
    };
    // Without a fix, the largest cost was seen once, or is too small to be listed.
    let largest = share.map_or((1.0 / n).clamp(LEAST_SHARE, 1.0), |share| share.fraction);
    let could_have_missed = clopper_pearson(largest, n, counts.confidence)[1];
    let to_see = crate::stats::samples_to_see_twice(WORTH_FIXING, counts.confidence);
    // Four times the samples halve an interval.
    let enough = (n.ceil() as u64).saturating_mul(4).max(to_see);
    Some(Doubt {
        could_have_missed: Some(could_have_missed),
        samples_to_settle: (could_have_missed > WORTH_FIXING).then_some(enough),
    })
}
