//! Callers and callees, statement by statement, counted from the samples.
//!
//! A branch is a set of places in the tree. It grows by moving each place one visible step and
//! grouping the places by where they land, so every figure counts samples that hold the whole path.

use super::{Branch, Butterfly, Counts, Next, Row, Subject, Target, stated};
use crate::profile::{Detail, Tally};
use crate::select::{NodeId, ROOT};
use foldhash::{HashMap, HashSet};
use std::collections::BinaryHeap;

/// Keeps the nesting of the JSON within what parsers accept.
const DEEPEST: usize = 40;
/// The most branches in one tree, however many were asked for.
const MOST_BRANCHES: usize = 20_000;

/// One occurrence of the focus, followed some steps away from it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Place {
    /// The node whose samples hold the path so far.
    pub holder: NodeId,
    /// The node from which the next step is taken.
    pub cursor: NodeId,
}

impl Place {
    pub fn at(node: NodeId) -> Self {
        Place { holder: node, cursor: node }
    }
}

/// The places one step on, each with what it shows.
pub type Steps = Vec<(Subject, Place)>;

/// A direction in which to grow a tree of branches.
pub trait Walk {
    const NEXT: fn(Vec<Branch>) -> Next;

    /// `from` is the branch that `places` belong to, or `None` at the focus.
    fn step(&self, from: Option<Subject>, places: &[Place]) -> Steps;

    fn is_recursive(&self, _: &Bud) -> bool {
        false
    }
}

/// `most` limits the first level of each half, and `most_deeper` the rest of it.
pub fn butterfly(counts: &Counts, target: &Target, most: usize, most_deeper: usize) -> Butterfly {
    let (tree, profile) = (&*counts.tree, counts.profile);
    let occurrences: Vec<_> = tree.below(ROOT).filter(|&node| target.holds(tree, node)).collect();
    if profile.capture.detail != Detail::Stacks
        || occurrences.is_empty() && !profile.table.functions.is_empty()
    {
        return stated::butterfly(counts, target, most);
    }
    // A function's caller is the site of its own node; a line's is the site of the node above.
    let outwards = |&node: &NodeId| Place {
        holder: node,
        cursor: if target.is_site_of(tree, node) { tree.parent(node) } else { node },
    };
    Butterfly {
        matches: matches(counts, target, most),
        is_union: true,
        match_count: target.subjects.len(),
        share: counts.share(counts.union(occurrences.iter().copied())),
        callers: grow(
            counts,
            &UntilFocus(Callers(counts), counts, target),
            occurrences.iter().map(outwards).collect(),
            most,
            most_deeper,
        ),
        callees: grow(
            counts,
            &UntilFocus(Callees(counts, Some(target)), counts, target),
            occurrences.into_iter().map(Place::at).collect(),
            most,
            most_deeper,
        ),
    }
}

/// The subjects of a target, largest first.
pub fn matches(counts: &Counts, target: &Target, most: usize) -> Vec<Row> {
    let mut subjects = target.subjects.clone();
    subjects.sort_by(|&a, &b| counts.total_of(b).weight.total_cmp(&counts.total_of(a).weight));
    subjects.truncate(most);
    let (tree, mut own_work) = (&counts.tree, HashMap::<Subject, f64>::default());
    for leaf in tree.below(ROOT).filter(|&node| tree.frame(node).is_none()) {
        let Some((site, function)) = tree.site(leaf).zip(tree.caller(leaf)) else { continue };
        if target.holds(tree, tree.parent(leaf)) {
            *own_work.entry(Subject::Function(function)).or_default() += counts.tally(leaf).weight;
        }
        if target.is_site_of(tree, leaf) {
            *own_work.entry(Subject::Site(site)).or_default() += counts.tally(leaf).weight;
        }
    }
    let row = |subject| {
        counts.row(subject, counts.total_of(subject), own_work.get(&subject).copied().unwrap_or(0.0))
    };
    subjects.into_iter().map(row).collect()
}

pub struct Bud {
    pub subject: Subject,
    pub tally: Tally,
    pub places: Vec<Place>,
}

/// The steps grouped by what they show, largest first.
pub fn buds(counts: &Counts, mut steps: Steps) -> Vec<Bud> {
    steps.sort_unstable();
    steps.dedup();
    let bud = |group: &[(Subject, Place)]| {
        let places: Vec<_> = group.iter().map(|&(_, place)| place).collect();
        Bud { subject: group[0].0, tally: counts.union(places.iter().map(|place| place.holder)), places }
    };
    let mut buds: Vec<_> =
        steps.chunk_by(|a, b| a.0 == b.0).map(bud).filter(|bud| bud.tally != Tally::default()).collect();
    buds.sort_by(|a, b| b.tally.weight.total_cmp(&a.tally.weight));
    buds
}

/// The first `most` branches, then the `most_deeper` heaviest beyond them, wherever they are.
pub fn grow<W: Walk>(
    counts: &Counts,
    walk: &W,
    start: Vec<Place>,
    most: usize,
    most_deeper: usize,
) -> Vec<Branch> {
    struct Sprout {
        bud: Bud,
        parent: Option<usize>,
        depth: usize,
    }
    let sprout = |bud, parent, depth| Sprout { bud, parent, depth };
    let first = buds(counts, walk.step(None, &start)).into_iter().take(most);
    let mut sprouts: Vec<_> = first.map(|bud| sprout(bud, None, 1)).collect();
    let mut shown: Vec<_> = (0..sprouts.len()).collect();
    let limit = shown.len() + most_deeper.min(MOST_BRANCHES);
    let (mut waiting, mut opened) = (BinaryHeap::new(), 0);
    while shown.len() < limit {
        for &index in &shown[opened..] {
            let (places, depth) = (std::mem::take(&mut sprouts[index].bud.places), sprouts[index].depth);
            let steps = if depth < DEEPEST {
                walk.step(Some(sprouts[index].bud.subject), &places)
            } else {
                Vec::new()
            };
            for bud in buds(counts, steps) {
                // The bits of a number that is not negative sort as it does.
                waiting.push((bud.tally.weight.to_bits(), std::cmp::Reverse(sprouts.len())));
                sprouts.push(sprout(bud, Some(index), depth + 1));
            }
        }
        opened = shown.len();
        let Some((_, std::cmp::Reverse(heaviest))) = waiting.pop() else { break };
        shown.push(heaviest);
    }
    // Children come after their parents, so going backwards each is complete when it is needed.
    shown.sort_unstable();
    let mut children = HashMap::<Option<usize>, Vec<Branch>>::default();
    let take = |children: &mut HashMap<_, Vec<Branch>>, parent| {
        children.remove(&parent).unwrap_or_default().into_iter().rev().collect()
    };
    for index in shown.into_iter().rev() {
        let Sprout { bud, parent, .. } = &sprouts[index];
        let next = take(&mut children, Some(index));
        children.entry(*parent).or_default().push(branch(counts, walk, bud, next));
    }
    take(&mut children, None)
}

pub fn branch<W: Walk>(counts: &Counts, walk: &W, bud: &Bud, next: Vec<Branch>) -> Branch {
    Branch {
        site: counts.describe(bud.subject),
        share: counts.share(bud.tally),
        recursive: walk.is_recursive(bud),
        next: W::NEXT(next),
    }
}

/// A walk that ends where it comes back to the focus. What lies beyond is on the first level already.
struct UntilFocus<'a, W>(W, &'a Counts<'a>, &'a Target);

impl<W: Walk> Walk for UntilFocus<'_, W> {
    const NEXT: fn(Vec<Branch>) -> Next = W::NEXT;

    fn step(&self, from: Option<Subject>, places: &[Place]) -> Steps {
        let UntilFocus(walk, counts, target) = self;
        let goes_on = |place: &&Place| {
            from.is_none_or(|from| !target.has(from) && !target.enters(&counts.tree, place.cursor))
        };
        walk.step(from, &places.iter().filter(goes_on).copied().collect::<Vec<_>>())
    }

    fn is_recursive(&self, bud: &Bud) -> bool {
        let UntilFocus(_, counts, target) = self;
        target.has(bud.subject) || bud.places.iter().any(|place| target.enters(&counts.tree, place.cursor))
    }
}

/// Outwards, to the next own statement.
struct Callers<'a>(&'a Counts<'a>);

impl Walk for Callers<'_> {
    const NEXT: fn(Vec<Branch>) -> Next = Next::Callers;

    fn step(&self, from: Option<Subject>, places: &[Place]) -> Steps {
        let (counts, tree) = (self.0, &self.0.tree);
        // Deep library recursion would otherwise be climbed once for each of its frames.
        let mut own_above = HashMap::<NodeId, Option<NodeId>>::default();
        let step = |place: &Place| {
            let mut climb = std::iter::successors(Some(place.cursor), |&node| Some(tree.parent(node)))
                .take_while(|&node| node != ROOT);
            let own = climb
                .find_map(|node| {
                    counts.own_site(node).map(|_| Some(node)).or_else(|| own_above.get(&node).copied())
                })
                .flatten();
            if own != Some(place.cursor) {
                own_above.insert(place.cursor, own);
            }
            // With no own code above the focus, its direct caller is better than nothing.
            let is_library = |subject| matches!(subject, Subject::Site(site) if !counts.is_own(site));
            let in_library = from.map_or(
                counts.own_site(place.holder).is_none()
                    && !tree.frame(place.holder).is_some_and(|frame| counts.own.has(frame)),
                is_library,
            );
            let caller = own.or(in_library.then_some(place.cursor))?;
            Some((Subject::Site(tree.site(caller)?), Place { cursor: tree.parent(caller), ..*place }))
        };
        places.iter().filter_map(step).collect()
    }
}

/// Inwards, to the next own statements, keeping one level of a library to say what was called.
/// A library function in focus is opened like an own one.
pub struct Callees<'a>(pub &'a Counts<'a>, pub Option<&'a Target>);

impl Walk for Callees<'_> {
    const NEXT: fn(Vec<Branch>) -> Next = Next::Callees;

    fn step(&self, from: Option<Subject>, places: &[Place]) -> Steps {
        let (counts, tree) = (self.0, &self.0.tree);
        let (mut steps, mut searched) = (Steps::new(), HashSet::default());
        for &Place { cursor, .. } in places {
            let Some(frame) = tree.frame(cursor) else { continue };
            let function = Subject::Function(counts.profile.frames.frame(frame).function);
            let has_line = |site: crate::select::SiteId| tree.sites[site.index()].callee.is_none();
            let is_focus =
                counts.own_site(cursor).is_none() || self.1.is_some_and(|focus| focus.enters(tree, cursor));
            if counts.own.has(frame) || from.is_none() && is_focus {
                let child = |node| Some((Subject::Site(tree.site(node)?), Place::at(node)));
                steps.extend(tree.children(cursor).filter_map(child));
            } else if from != Some(function)
                && counts.own_site(cursor).is_some_and(|site| has_line(site) || from.is_none())
            {
                steps.push((function, Place::at(cursor)));
            } else if !searched.contains(&cursor) {
                steps.extend(own_below(counts, cursor, |node| _ = searched.insert(node)));
            }
        }
        steps
    }
}

/// The first own statements on each path below a node. `pass` is told of the nodes in between.
pub fn own_below(counts: &Counts, top: NodeId, mut pass: impl FnMut(NodeId)) -> Steps {
    let (tree, mut steps) = (&counts.tree, Steps::new());
    let mut node = top + 1;
    while node < tree.end(top) {
        node = match counts.own_site(node) {
            Some(site) => {
                steps.push((Subject::Site(site), Place::at(node)));
                tree.end(node)
            }
            None => {
                pass(node);
                node + 1
            }
        };
    }
    steps
}
