//! The counting that every analysis shares: totals with recursion counted once, and their shares.

use super::callees::majority_callees;
use super::{Row, Share, Site, Subject};
use crate::profile::{FrameId, FunctionId, Location, Tally};
use crate::select::{NodeId, ROOT, Selection, SiteId};
use crate::stats::{clopper_pearson, speedup};
use foldhash::HashMap;
use std::cell::{OnceCell, RefCell};
use std::ops::{Deref, Range};

/// A selection, with the totals that have been asked of it so far.
pub struct Counts<'p> {
    selection: Selection<'p>,
    pub confidence: f64,
    functions: OnceCell<Vec<Tally>>,
    sites: OnceCell<Vec<Tally>>,
    callees: OnceCell<Vec<Option<FunctionId>>>,
    /// Long tables repeat the same few small amounts.
    intervals: RefCell<HashMap<u64, [f64; 2]>>,
}

impl<'p> Deref for Counts<'p> {
    type Target = Selection<'p>;
    fn deref(&self) -> &Selection<'p> {
        &self.selection
    }
}

/// Nodes none of which is below another: a set of samples, seen from some depth on.
pub type Region = [NodeId];
pub const EVERYTHING: &Region = &[ROOT];

impl<'p> Counts<'p> {
    pub fn new(selection: Selection<'p>, confidence: f64) -> Self {
        let (functions, sites, callees, intervals) = Default::default();
        Counts { selection, confidence, functions, sites, callees, intervals }
    }

    /// For each of `keys` keys, the samples in which a node below the region has it.
    pub fn once_per_sample(
        &self,
        region: &Region,
        keys: usize,
        key: impl Fn(NodeId) -> Option<usize>,
    ) -> Vec<Tally> {
        let mut totals = vec![Tally::default(); keys];
        // In pre-order, a node repeats a key exactly when it lies before the end of the last one counted.
        let mut counted_until = vec![0_u32; keys];
        for &top in region {
            for node in self.tree.below(top) {
                if let Some(key) = key(node).filter(|&key| node >= counted_until[key] as usize) {
                    counted_until[key] = self.tree.end(node) as u32;
                    totals[key] += self.tally(node);
                }
            }
        }
        totals
    }

    /// The samples below any of these nodes, which are in pre-order.
    pub fn union(&self, nodes: impl IntoIterator<Item = NodeId>) -> Tally {
        let mut counted_until = 0;
        let is_new = |&node: &NodeId| {
            let is_new = node >= counted_until;
            counted_until = counted_until.max(self.tree.end(node));
            is_new
        };
        nodes.into_iter().filter(is_new).map(|node| self.tally(node)).sum()
    }

    /// Calls `visit` with each leaf in a range of nodes, and the innermost node in that range above
    /// or at the leaf whose site is own code.
    pub fn for_each_leaf(&self, nodes: Range<NodeId>, mut visit: impl FnMut(NodeId, Option<NodeId>)) {
        let mut own_path: Vec<NodeId> = Vec::new();
        for node in nodes {
            while own_path.pop_if(|above| self.tree.end(*above) <= node).is_some() {}
            if self.own_site(node).is_some() {
                own_path.push(node);
            }
            if self.tree.frame(node).is_none() {
                visit(node, own_path.last().copied());
            }
        }
    }

    /// The samples that hold no own code.
    pub fn outside_own_code(&self) -> Tally {
        self.total
            - self.union(self.tree.outermost(self.tree.below(ROOT), |node| self.own_site(node).is_some()))
    }

    /// The inclusive total of each function. What the input states outright overrides its samples.
    pub fn function_totals(&self) -> &[Tally] {
        self.functions.get_or_init(|| {
            let count = self.profile.frames.function_ids().len();
            let mut totals = self
                .once_per_sample(EVERYTHING, count, |node| self.tree.function(node).map(FunctionId::index));
            self.profile.table.functions.iter().for_each(|row| totals[row.function.index()] = row.inclusive);
            totals
        })
    }

    pub fn site_totals(&self) -> &[Tally] {
        let site = |node| self.tree.site(node).map(SiteId::index);
        self.sites.get_or_init(|| self.once_per_sample(EVERYTHING, self.tree.sites.len(), site))
    }

    /// The function in which most of a site's time goes, if there is one.
    pub fn callee(&self, site: SiteId) -> Option<FunctionId> {
        self.callees.get_or_init(|| majority_callees(self))[site.index()]
    }

    pub fn share(&self, tally: Tally) -> Share {
        // A total that the input states is rounded, and may pass the sum of its parts.
        let fraction = self.fraction(tally).min(1.0);
        let interval = self.observations.map(|n| {
            *self
                .intervals
                .borrow_mut()
                .entry(fraction.to_bits())
                .or_insert_with(|| clopper_pearson(fraction, n, self.confidence))
        });
        self.share_with(tally, fraction, interval)
    }

    pub fn share_with(&self, tally: Tally, fraction: f64, interval: Option<[f64; 2]>) -> Share {
        let is_time = self.profile.capture.unit.measures_time();
        Share {
            amount: tally.weight,
            samples: self.samples(tally),
            fraction,
            interval,
            speedup: speedup(fraction).filter(|_| is_time),
            speedup_interval: interval.filter(|_| is_time).map(|ends| ends.map(speedup)),
        }
    }

    /// The number of stacks in a tally, if the input counts them.
    pub fn samples(&self, tally: Tally) -> Option<u64> {
        self.observations.map(|_| tally.count)
    }

    pub fn row(&self, subject: Subject, tally: Tally, self_amount: f64) -> Row {
        Row { site: self.describe(subject), share: self.share(tally), self_amount }
    }

    pub fn describe(&self, subject: Subject) -> Site {
        let frames = &self.profile.frames;
        let site = match subject {
            Subject::Function(function) => {
                Site { own: self.own.has_function(function), ..spell(frames.function_location(function)) }
            }
            Subject::Site(site) => Site {
                callee: self.callee(site).map(|callee| frames.name(callee).to_owned()),
                ..self.describe_frame(self.tree.sites[site.index()].frame)
            },
        };
        Site { subject: Some(subject), ..site }
    }

    pub fn describe_frame(&self, frame: FrameId) -> Site {
        Site { own: self.own.has(frame), ..spell(self.profile.frames.location(frame)) }
    }

    pub fn total_of(&self, subject: Subject) -> Tally {
        match subject {
            Subject::Function(function) => self.function_totals()[function.index()],
            Subject::Site(site) => self.site_totals()[site.index()],
        }
    }
}

fn spell(location: Location) -> Site {
    let known = |text: &str| (!text.is_empty()).then(|| text.to_owned());
    Site {
        function: location.name.to_owned(),
        module: known(location.module),
        file: known(location.file),
        line: (location.line > 0).then_some(location.line),
        ..Site::default()
    }
}
