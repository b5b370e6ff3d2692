//! The first step of many butterflies at once, in one pass over the tree.

use super::{Counts, Subject};
use crate::profile::{Detail, Tally};
use crate::select::{NodeId, ROOT, SiteId};
use foldhash::HashMap;

/// What lies one step from a subject, largest first, with the samples that hold the step.
#[derive(Debug, Default, Clone)]
pub struct Neighbours {
    /// The nearest own statements above it or, where a library has none, its direct callers.
    pub callers: Vec<(Subject, Tally)>,
    /// The statements that it runs. An own statement that calls a library has the library's function
    /// here, and also the own statements that the library calls back.
    pub callees: Vec<(Subject, Tally)>,
}

/// The neighbours of each of these distinct subjects.
pub fn neighbours(counts: &Counts, subjects: &[Subject]) -> Vec<Neighbours> {
    let mut steps = Steps::new(counts, subjects);
    if counts.profile.capture.detail == Detail::Stacks {
        let mut own_path: Vec<(NodeId, SiteId)> = Vec::new();
        for node in counts.tree.below(ROOT) {
            while own_path.pop_if(|(above, _)| counts.tree.end(*above) <= node).is_some() {}
            let Some(site) = counts.tree.site(node) else { continue };
            steps.visit(node, site, own_path.last().map(|&(_, site)| site));
            own_path.extend(counts.is_own(site).then_some((node, site)));
        }
    }
    for call in &counts.profile.table.calls {
        let (caller, callee) = (Subject::Function(call.caller), Subject::Function(call.callee));
        for (from, side, to) in [(callee, Side::Caller, caller), (caller, Side::Callee, callee)] {
            steps.entry(from, side, to).into_iter().for_each(|step| step.tally = call.tally);
        }
    }
    steps.sorted(subjects.len())
}

/// The `most` subjects that the most samples hold, among some.
pub fn largest(counts: &Counts, subjects: impl Iterator<Item = Subject>, most: usize) -> Vec<Subject> {
    let weighed = subjects.map(|subject| (counts.total_of(subject).weight, subject));
    let mut weighed: Vec<_> = weighed.filter(|&(weight, _)| weight > 0.0).collect();
    let by_size = |a: &(f64, Subject), b: &(f64, Subject)| b.0.total_cmp(&a.0).then(a.1.cmp(&b.1));
    if most < weighed.len() {
        weighed.select_nth_unstable_by(most, by_size);
        weighed.truncate(most);
    }
    weighed.sort_unstable_by(by_size);
    weighed.into_iter().map(|(_, subject)| subject).collect()
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Side {
    Caller,
    Callee,
}

#[derive(Default)]
struct Step {
    tally: Tally,
    /// A node before this one lies below one that was counted, so its samples are in already.
    counted_until: NodeId,
}

struct Steps<'a> {
    counts: &'a Counts<'a>,
    /// The place of each site and function among the subjects.
    sites: Vec<Option<u32>>,
    functions: Vec<Option<u32>>,
    steps: HashMap<(u32, Side, Subject), Step>,
}

impl<'a> Steps<'a> {
    fn new(counts: &'a Counts<'a>, subjects: &[Subject]) -> Self {
        let mut sites = vec![None; counts.tree.sites.len()];
        let mut functions = vec![None; counts.profile.frames.function_ids().len()];
        for (place, subject) in (0..).zip(subjects) {
            match subject {
                Subject::Site(site) => sites[site.index()] = Some(place),
                Subject::Function(function) => functions[function.index()] = Some(place),
            }
        }
        Steps { counts, sites, functions, steps: HashMap::default() }
    }

    /// Counts a node's samples for every step that ends at it.
    fn visit(&mut self, node: NodeId, site: SiteId, own_above: Option<SiteId>) {
        let (counts, tree) = (self.counts, &*self.counts.tree);
        let mut count = |from: Option<Subject>, side, to: Option<Subject>| {
            let step = from.zip(to).and_then(|(from, to)| self.entry(from, side, to));
            if let Some(step) = step.filter(|step| node >= step.counted_until) {
                step.counted_until = tree.end(node);
                step.tally += counts.tally(node);
            }
        };
        let (here, own_above) = (Some(Subject::Site(site)), own_above.map(Subject::Site));
        let entered = tree.function(node).map(Subject::Function);
        let enters_own = tree.frame(node).is_some_and(|frame| counts.own.has(frame));
        let parent = tree.parent(node);
        let library_above = tree.site(parent).filter(|&site| !counts.is_own(site)).map(Subject::Site);
        if counts.is_own(site) {
            count(here, Side::Caller, own_above);
            count(own_above, Side::Callee, here);
            count(here, Side::Callee, entered.filter(|_| !enters_own));
            count(entered, Side::Caller, here);
        } else {
            count(here, Side::Caller, own_above.or(library_above));
            count(entered, Side::Caller, own_above.or(here));
        }
        count(library_above, Side::Callee, here);
        count(tree.function(parent).map(Subject::Function), Side::Callee, here);
    }

    #[inline]
    fn entry(&mut self, from: Subject, side: Side, to: Subject) -> Option<&mut Step> {
        let place = match from {
            Subject::Site(site) => self.sites[site.index()],
            Subject::Function(function) => self.functions[function.index()],
        }?;
        Some(self.steps.entry((place, side, to)).or_default())
    }

    fn sorted(self, subjects: usize) -> Vec<Neighbours> {
        let mut all = vec![Neighbours::default(); subjects];
        for ((place, side, to), step) in self.steps.into_iter().filter(|(_, step)| step.tally.weight > 0.0) {
            let Neighbours { callers, callees } = &mut all[place as usize];
            if side == Side::Caller { callers } else { callees }.push((to, step.tally));
        }
        for list in all.iter_mut().flat_map(|it| [&mut it.callers, &mut it.callees]) {
            list.sort_unstable_by(|a, b| b.1.weight.total_cmp(&a.1.weight).then(a.0.cmp(&b.0)));
        }
        all
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::analysis::{Branch, Query, Question, Target, butterfly};

    const SORT: &str = "sorted (/usr/lib/python3.11/heapq.py:9)";

    fn with_counts(folded: &str, check: impl FnOnce(&Counts, &[Subject])) {
        let profile = crate::read_bytes(folded.as_bytes()).unwrap();
        let counts = Question::new(&Query::default()).unwrap().counts(&profile).unwrap();
        let functions = profile.frames.function_ids().map(Subject::Function);
        let subjects = counts.tree.site_ids().map(Subject::Site).chain(functions);
        check(&counts, &largest(&counts, subjects, usize::MAX));
    }

    #[test]
    fn they_are_the_first_level_of_each_butterfly_in_random_recursive_stacks() {
        let mut random = fastrand::Rng::with_seed(1);
        let mut stack = |_| {
            let frames = (0..random.usize(1..9)).map(|_| {
                let function = random.u32(0..4);
                format!("f{function} (/home/dev/app/a.py:{})", 10 * function + random.u32(1..4))
            });
            let own = frames.collect::<Vec<_>>().join(";");
            format!("{own}{} 1\n", format!(";{SORT}").repeat(random.usize(0..3)))
        };
        with_counts(&(0..300).map(&mut stack).collect::<String>(), |counts, subjects| {
            assert_eq!(subjects.len(), 18);
            for (&subject, found) in subjects.iter().zip(neighbours(counts, subjects)) {
                let expected = butterfly(counts, &Target::new(counts, vec![subject]), usize::MAX, 0);
                // Below a library's function, a page lists its statements and the terminal does not.
                let is_folded = matches!(subject, Subject::Function(it) if !counts.own.has_function(it));
                let wings = [(found.callers, expected.callers), (found.callees, expected.callees)];
                for (found, expected) in wings.into_iter().take(if is_folded { 1 } else { 2 }) {
                    let step = |branch: &Branch| (branch.site.subject.unwrap(), branch.share.amount);
                    let found: Vec<_> = found.iter().map(|&(to, tally)| (to, tally.weight)).collect();
                    assert_eq!(found, expected.iter().map(step).collect::<Vec<_>>(), "{subject:?}");
                }
            }
        });
    }

    #[test]
    fn a_statement_that_a_library_calls_back_is_a_callee() {
        let folded = format!(
            "main (/home/dev/app/a.py:1);{SORT};key (/home/dev/app/a.py:5) 3\nmain (/home/dev/app/a.py:1);{SORT} 1\n"
        );
        with_counts(&folded, |counts, subjects| {
            let callees = neighbours(counts, &subjects[..1]).remove(0).callees;
            let named = |&(to, tally): &(Subject, Tally)| (counts.describe(to).function, tally.weight);
            let callees: Vec<_> = callees.iter().map(named).collect();
            assert_eq!(callees, [("sorted".to_owned(), 4.0), ("key".to_owned(), 3.0)]);
        });
    }
}
