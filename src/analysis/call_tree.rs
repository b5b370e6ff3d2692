//! The call tree and its hot path, with each recursion group shown as one level.

use super::butterfly::{Bud, Callees, Place, Steps, Walk, branch, buds, grow, own_below};
use super::{Branch, Counts, Next, Region, Subject};
use crate::select::ROOT;
use petgraph::algo::kosaraju_scc;
use petgraph::graph::DiGraph;

pub fn tree(counts: &Counts, region: &Region, most: usize) -> Vec<Branch> {
    let start = region.iter().copied().map(Place::at).collect();
    grow(counts, &Folded::new(counts), start, most, most.saturating_sub(1))
}

/// The heaviest branch at each level, outermost first.
pub fn hot_path(counts: &Counts, region: &Region, most: usize) -> Vec<Branch> {
    let walk = Folded::new(counts);
    let heaviest = |from, places: &[Place]| buds(counts, walk.step(from, places)).into_iter().next();
    let first = heaviest(None, &region.iter().copied().map(Place::at).collect::<Vec<_>>());
    let path = std::iter::successors(first, |bud| heaviest(Some(bud.subject), &bud.places));
    path.take(most).map(|bud| branch(counts, &walk, &bud, Vec::new())).collect()
}

/// Walks inwards, and takes all the statements of a recursion group in one step.
struct Folded<'a> {
    callees: Callees<'a>,
    /// The group of each function that is recursive.
    groups: Vec<Option<usize>>,
}

impl<'a> Folded<'a> {
    fn new(counts: &'a Counts<'a>) -> Self {
        Folded { callees: Callees(counts, None), groups: recursion_groups(counts) }
    }

    /// A library function that only calls own code back, like `map`, would take a row at every closure.
    fn past_a_relay(&self, Bud { subject, tally, places }: Bud) -> Steps {
        const NEARLY_ALL: f64 = 0.95;
        let is_library = matches!(subject, Subject::Function(_));
        let beyond = if is_library { self.step(Some(subject), &places) } else { Steps::new() };
        let mut holders: Vec<_> = beyond.iter().map(|(_, place)| place.holder).collect();
        holders.sort_unstable();
        match is_library && self.callees.0.union(holders).weight >= NEARLY_ALL * tally.weight {
            true => beyond,
            false => places.into_iter().map(|place| (subject, place)).collect(),
        }
    }

    /// Adds the steps that go on from those that are `open`, where `is_kept` accepts the pair, and so on.
    fn deepen(
        &self,
        steps: &mut Steps,
        open: impl Fn(Subject) -> bool,
        is_kept: impl Fn(Subject, Subject) -> bool,
    ) {
        let mut next = 0;
        while let Some(&(outer, place)) = steps.get(next) {
            if open(outer) {
                let inner = self.callees.step(Some(outer), &[place]);
                steps.extend(inner.into_iter().filter(|&(inner, _)| is_kept(outer, inner)));
            }
            next += 1;
        }
    }

    fn group(&self, subject: Subject) -> Option<usize> {
        let Subject::Site(site) = subject else { return None };
        self.groups[self.callees.0.tree.home(site).index()]
    }
}

impl Walk for Folded<'_> {
    const NEXT: fn(Vec<Branch>) -> Next = Next::Callees;

    fn step(&self, from: Option<Subject>, places: &[Place]) -> Steps {
        let counts = self.callees.0;
        let mut steps = match places {
            [Place { cursor: ROOT, .. }] => own_below(counts, ROOT, |_| {}),
            _ => self.callees.step(from, places),
        };
        // A closure on the line that calls it would show that line again.
        let repeats = |subject| Some(subject) == from && matches!(subject, Subject::Site(_));
        self.deepen(&mut steps, |outer| repeats(outer) && self.group(outer).is_none(), |_, _| true);
        // What stays inside the group was shown beside `from`, not below it.
        let left = from.and_then(|from| self.group(from));
        steps.retain(|&(subject, _)| !repeats(subject) && (left.is_none() || self.group(subject) != left));
        let stays = |outer, inner| self.group(inner) == self.group(outer);
        self.deepen(&mut steps, |outer| self.group(outer).is_some(), stays);
        buds(counts, steps).into_iter().flat_map(|bud| self.past_a_relay(bud)).collect()
    }

    fn is_recursive(&self, bud: &Bud) -> bool {
        self.group(bud.subject).is_some()
    }
}

/// The strongly connected components of the calls between functions that recur in some sample.
/// A merged graph has cycles that no sample took, so functions that never recur are left out.
fn recursion_groups(counts: &Counts) -> Vec<Option<usize>> {
    let (tree, functions) = (&counts.tree, counts.profile.frames.function_ids().len());
    let (mut open_until, mut recurs) = (vec![0; functions], vec![false; functions]);
    let entered = || tree.below(ROOT).filter_map(|node| Some((node, tree.function(node)?)));
    for (node, function) in entered().filter(|&(_, function)| counts.own.has_function(function)) {
        recurs[function.index()] |= node < open_until[function.index()];
        open_until[function.index()] = tree.end(node).max(open_until[function.index()]);
    }
    let calls = entered().filter_map(|(node, callee)| Some((tree.caller(node)?.0, callee.0)));
    let mut calls: Vec<_> =
        calls.filter(|&(caller, callee)| recurs[caller as usize] && recurs[callee as usize]).collect();
    calls.sort_unstable();
    calls.dedup();
    let graph = DiGraph::<(), ()>::from_edges(&calls);
    let mut groups = vec![None; functions];
    for (number, component) in kosaraju_scc(&graph).iter().enumerate() {
        if component.len() > 1 || graph.contains_edge(component[0], component[0]) {
            component.iter().for_each(|function| groups[function.index()] = Some(number));
        }
    }
    groups
}
