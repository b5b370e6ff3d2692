//! The tree cut down to the large calls in own code, which is all that ranking needs. It has few
//! nodes, so that overlaps between calls are cheap to measure exactly.

use super::{LEAST_SHARE, NEARLY_ALL, calls};
use crate::analysis::{Counts, Region};
use crate::profile::Tally;
use crate::select::{NodeId, SiteId};
use foldhash::HashMap;

/// Bounds the work on profiles that are thousands of frames deep.
const MOST_CALLS: usize = 2000;

/// An index into `Outline::calls`.
pub type CallId = usize;

/// One or more sibling lines.
#[derive(Default)]
pub struct Call {
    /// Largest first.
    pub sites: Vec<SiteId>,
    pub tally: Tally,
    /// The weight in which it is the innermost own code: its own work, and its calls of libraries.
    pub own_work: f64,
    /// The weight in which a line of the function that it calls is the innermost own code.
    pub callee_work: f64,
    /// The weight that it gets from each own line that calls it, if any does.
    pub callers: HashMap<Option<SiteId>, f64>,
    /// The most of its samples that any one call below it holds.
    pub largest_part: Tally,
    /// The calls below it that hold a good part of its samples, largest first.
    pub parts: Vec<(CallId, f64)>,
    /// The calls above it in nearly all of its samples, with the weight that they share.
    pub above: Vec<(CallId, f64)>,
    nodes: Vec<usize>,
}

impl Call {
    /// Whether its time stays in the lines of the function that it calls, and their libraries.
    pub fn calls_a_leaf(&self) -> bool {
        self.callee_work > self.own_work && self.callee_work + self.own_work >= NEARLY_ALL * self.tally.weight
    }
}

pub struct Node {
    pub call: CallId,
    pub parent: Option<usize>,
    pub tally: Tally,
}

pub struct Outline {
    pub calls: Vec<Call>,
    /// Parents come first. A call is on a path only where it first occurs, so recursion counts once.
    pub nodes: Vec<Node>,
    /// The weight of the whole region.
    pub total: f64,
    call_of_site: Vec<Option<u16>>,
    site_totals: Vec<Tally>,
}

impl Outline {
    pub fn new(counts: &Counts, region: &Region) -> Self {
        let total = counts.union(region.iter().copied()).weight;
        let (calls, call_of_site) = large_calls(counts, region, total);
        let mut outline = Outline { calls, nodes: Vec::new(), total, call_of_site, site_totals: Vec::new() };
        outline.project(counts, region);
        outline.measure_overlaps();
        outline
    }

    #[inline]
    pub fn call_of(&self, site: SiteId) -> Option<CallId> {
        self.call_of_site[site.index()].map(usize::from)
    }

    /// The lines of a call, largest first. One that holds nearly all of it stands alone.
    pub fn lines(&self, call: CallId) -> Vec<(SiteId, Tally)> {
        let Call { sites, tally, .. } = &self.calls[call];
        let mut lines: Vec<_> = sites.iter().map(|&site| (site, self.site_totals[site.index()])).collect();
        lines.retain(|(_, tally)| tally.weight > 0.0);
        lines.sort_by(|a, b| b.1.weight.total_cmp(&a.1.weight));
        if lines[0].1.weight >= NEARLY_ALL * tally.weight {
            lines.truncate(1);
        }
        lines
    }

    fn project(&mut self, counts: &Counts, region: &Region) {
        /// An own line on the path to the current node.
        struct Open {
            end: NodeId,
            site: SiteId,
            outline_node: Option<usize>,
        }
        let tree = &*counts.tree;
        let (mut path, mut known) = (Vec::<Open>::new(), HashMap::default());
        let (mut call_open_until, mut site_open_until) =
            (vec![0; self.calls.len()], vec![0; tree.sites.len()]);
        self.site_totals = vec![Tally::default(); tree.sites.len()];
        for node in region.iter().flat_map(|&top| tree.below(top)) {
            while path.pop_if(|open| open.end <= node).is_some() {}
            if let Some(site) = counts.own_site(node) {
                let (end, mut outline_node) =
                    (tree.end(node), path.last().and_then(|open| open.outline_node));
                if let Some(call) = self.call_of(site) {
                    let tally = counts.tally(node);
                    if node >= site_open_until[site.index()] {
                        site_open_until[site.index()] = end;
                        self.site_totals[site.index()] += tally;
                    }
                    if node >= call_open_until[call] {
                        call_open_until[call] = end;
                        let index = *known
                            .entry((outline_node, call))
                            .or_insert_with(|| self.add_node(call, outline_node));
                        self.nodes[index].tally += tally;
                        *self.calls[call].callers.entry(path.last().map(|open| open.site)).or_default() +=
                            tally.weight;
                        outline_node = Some(index);
                    }
                }
                path.push(Open { end, site, outline_node });
            }
            if tree.frame(node).is_none() {
                let mut innermost = path.iter().rev().map(|open| self.call_of(open.site));
                let (last, caller, weight) =
                    (innermost.next().flatten(), innermost.next().flatten(), counts.tally(node).weight);
                last.into_iter().for_each(|call| self.calls[call].own_work += weight);
                caller
                    .filter(|_| caller != last)
                    .into_iter()
                    .for_each(|call| self.calls[call].callee_work += weight);
            }
        }
    }

    fn add_node(&mut self, call: CallId, parent: Option<usize>) -> usize {
        self.calls[call].nodes.push(self.nodes.len());
        self.nodes.push(Node { call, parent, tally: Tally::default() });
        self.nodes.len() - 1
    }

    fn measure_overlaps(&mut self) {
        let mut shared = vec![Tally::default(); self.calls.len()];
        let mut met = Vec::new();
        for call in 0..self.calls.len() {
            for &node in &self.calls[call].nodes {
                let ancestors =
                    std::iter::successors(self.nodes[node].parent, |&above| self.nodes[above].parent);
                for outer in ancestors.map(|above| self.nodes[above].call) {
                    met.extend((shared[outer] == Tally::default()).then_some(outer));
                    shared[outer] += self.nodes[node].tally;
                }
            }
            for outer in met.drain(..) {
                let shared = std::mem::take(&mut shared[outer]);
                if shared.weight > self.calls[outer].largest_part.weight {
                    self.calls[outer].largest_part = shared;
                }
                if shared.weight >= (1.0 - NEARLY_ALL) * self.calls[outer].tally.weight {
                    self.calls[outer].parts.push((call, shared.weight));
                }
                if shared.weight >= NEARLY_ALL * self.calls[call].tally.weight {
                    self.calls[call].above.push((outer, shared.weight));
                }
            }
        }
        self.calls.iter_mut().for_each(|call| call.parts.sort_by(|a, b| b.1.total_cmp(&a.1)));
    }
}

fn large_calls(counts: &Counts, region: &Region, total: f64) -> (Vec<Call>, Vec<Option<u16>>) {
    let tree = &*counts.tree;
    let representatives = calls::representatives(counts);
    let representative = |site: SiteId| representatives[site.index()].map(SiteId::index);
    let totals = counts.once_per_sample(region, tree.sites.len(), |node| representative(tree.site(node)?));
    let mut large: Vec<_> = (0..totals.len())
        .filter(|&index| totals[index].weight >= LEAST_SHARE * total && totals[index].weight > 0.0)
        .collect();
    // Among equals the later site is the deeper one, and it is the deep end of a chain that matters.
    large.sort_by(|&a, &b| totals[b].weight.total_cmp(&totals[a].weight).then(b.cmp(&a)));
    large.truncate(MOST_CALLS);
    large.sort_unstable();
    let mut calls: Vec<_> =
        large.iter().map(|&index| Call { tally: totals[index], ..Call::default() }).collect();
    let call_of = |site: SiteId| {
        let call = large.binary_search(&representative(site)?).ok()?;
        calls[call].sites.push(site);
        Some(call as u16)
    };
    let call_of_site = tree.site_ids().map(call_of).collect();
    (calls, call_of_site)
}
