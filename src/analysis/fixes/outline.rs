//! The tree cut down to the large calls in own code, which is all that ranking needs. It has few
//! nodes, so that overlaps between calls are cheap to measure exactly.

use super::{LEAST_SHARE, NEARLY_ALL, calls};
use crate::analysis::{Counts, Region};
use crate::profile::{FrameId, StackId, Stacks, Tally};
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
    /// Up to two calls below it that hold a good part of its samples, largest first.
    pub parts: Vec<(CallId, f64)>,
    /// How many calls are above it in nearly all of its samples.
    pub depth: usize,
    /// Those of them that hold hardly any other samples.
    pub same_above: Vec<u16>,
    nodes: Vec<StackId>,
}

impl Call {
    /// Whether its time stays in the lines of the function that it calls, and their libraries.
    pub fn calls_a_leaf(&self) -> bool {
        self.callee_work > self.own_work && self.callee_work + self.own_work >= NEARLY_ALL * self.tally.weight
    }
}

pub struct Node {
    pub index: usize,
    pub call: CallId,
    /// 0 for an outermost call.
    pub parent: usize,
    pub tally: Tally,
}

pub struct Outline {
    pub calls: Vec<Call>,
    /// Stacks with calls for frames. A call is in one only where it first occurs, so recursion counts once.
    paths: Stacks,
    /// The samples that start with each path.
    tallies: Vec<Tally>,
    /// The weight of the whole region.
    pub total: f64,
    call_of_site: Vec<Option<u16>>,
    site_totals: Vec<Tally>,
}

impl Outline {
    pub fn new(counts: &Counts, region: &Region) -> Self {
        let total = counts.union(region.iter().copied()).weight;
        let (calls, call_of_site) = large_calls(counts, region, total);
        let (paths, site_totals) = Default::default();
        let mut outline =
            Outline { calls, paths, tallies: vec![Tally::default()], total, call_of_site, site_totals };
        outline.project(counts, region);
        outline.measure_overlaps();
        outline
    }

    #[inline]
    pub fn call_of(&self, site: SiteId) -> Option<CallId> {
        self.call_of_site[site.index()].map(usize::from)
    }

    /// Parents come first. Indices run from 1.
    pub fn nodes(&self) -> impl DoubleEndedIterator<Item = Node> {
        self.paths.ids().map(|path| Node {
            index: path.index(),
            call: self.paths.frame(path).index(),
            parent: self.paths.caller(path).index(),
            tally: self.tallies[path.index()],
        })
    }

    /// One more than the last index.
    pub fn node_count(&self) -> usize {
        self.paths.count()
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
        /// An own line above the current node.
        #[derive(Clone, Copy)]
        struct Open {
            end: u32,
            site: SiteId,
            path: StackId,
        }
        let tree = &*counts.tree;
        let mut above = Vec::<Open>::new();
        let (mut call_open_until, mut site_open_until) =
            (vec![0; self.calls.len()], vec![0; tree.sites.len()]);
        self.site_totals = vec![Tally::default(); tree.sites.len()];
        for &top in region {
            for node in tree.below(top) {
                if let Some(site) = counts.own_site(node) {
                    let (end, caller) = (tree.end(node), above.last().copied());
                    let mut path = caller.map_or(StackId::EMPTY, |caller| caller.path);
                    if let Some(call) = self.call_of(site) {
                        if node >= site_open_until[site.index()] {
                            site_open_until[site.index()] = end;
                            self.site_totals[site.index()] += counts.tally(node);
                        }
                        if node >= call_open_until[call] {
                            call_open_until[call] = end;
                            path =
                                self.enter(path, call, caller.map(|caller| caller.site), counts.tally(node));
                        }
                    }
                    above.push(Open { end: end as u32, site, path });
                }
                // Only a leaf ends any node's range.
                if tree.frame(node).is_none() {
                    self.add_work(above.iter().rev().map(|open| open.site), counts.tally(node).weight);
                    above.truncate(
                        above
                            .iter()
                            .rposition(|open| open.end as NodeId > node + 1)
                            .map_or(0, |last| last + 1),
                    );
                }
            }
        }
    }

    /// Adds samples in which `caller` makes a call after a path, and gives the longer path.
    fn enter(&mut self, path: StackId, call: CallId, caller: Option<SiteId>, tally: Tally) -> StackId {
        let path = self.paths.push(path, FrameId(call as u32));
        if path.index() == self.tallies.len() {
            self.tallies.push(Tally::default());
            self.calls[call].nodes.push(path);
        }
        self.tallies[path.index()] += tally;
        *self.calls[call].callers.entry(caller).or_default() += tally.weight;
        path
    }

    fn add_work(&mut self, mut innermost_first: impl Iterator<Item = SiteId>, weight: f64) {
        let [last, caller] = [(); 2].map(|()| innermost_first.next().and_then(|site| self.call_of(site)));
        last.into_iter().for_each(|call| self.calls[call].own_work += weight);
        caller.filter(|_| caller != last).into_iter().for_each(|call| self.calls[call].callee_work += weight);
    }

    fn measure_overlaps(&mut self) {
        let mut shared = vec![Tally::default(); self.calls.len()];
        let mut met = Vec::new();
        for call in 0..self.calls.len() {
            for &path in &self.calls[call].nodes {
                let tally = self.tallies[path.index()];
                for outer in self.paths.leaf_first(path).skip(1).map(FrameId::index) {
                    met.extend((shared[outer] == Tally::default()).then_some(outer));
                    shared[outer] += tally;
                }
            }
            for outer in met.drain(..) {
                self.add_overlap(outer, call, std::mem::take(&mut shared[outer]));
            }
        }
    }

    fn add_overlap(&mut self, outer: CallId, inner: CallId, shared: Tally) {
        let call = &mut self.calls[outer];
        let holds_outer = shared.weight >= NEARLY_ALL * call.tally.weight;
        if shared.weight > call.largest_part.weight {
            call.largest_part = shared;
        }
        if shared.weight >= (1.0 - NEARLY_ALL) * call.tally.weight {
            let place = call.parts.partition_point(|&(_, weight)| weight >= shared.weight);
            call.parts.insert(place, (inner, shared.weight));
            call.parts.truncate(2);
        }
        let call = &mut self.calls[inner];
        if shared.weight >= NEARLY_ALL * call.tally.weight {
            call.depth += 1;
            call.same_above.extend(holds_outer.then_some(outer as u16));
        }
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
