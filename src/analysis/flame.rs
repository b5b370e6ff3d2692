//! The boxes of a flame graph of call sites: one for each path of sites from the outermost frame.

use super::Counts;
use crate::profile::Tally;
use crate::select::{NodeId, ROOT, SiteId};
use std::cmp::Reverse;
use std::collections::BinaryHeap;

/// Runaway recursion would otherwise use up every box.
pub const DEEPEST: usize = 200;

#[derive(Debug, Default)]
pub struct Flame {
    /// Parents come before their children, and siblings go from left to right, largest first.
    pub boxes: Vec<FlameBox>,
    /// The fraction of the largest box for which there was no room.
    pub largest_left_out: Option<f64>,
    /// Whether some stacks go on below `DEEPEST`.
    pub is_cut_short: bool,
}

#[derive(Debug, Clone, Copy)]
pub struct FlameBox {
    pub site: SiteId,
    pub parent: Option<usize>,
    /// From 0.
    pub depth: usize,
    /// The fraction of the total that lies to its left.
    pub start: f64,
    pub tally: Tally,
}

/// The `most` largest boxes. Only the part of the tree that they cover is visited.
pub fn flame(counts: &Counts, most: usize) -> Flame {
    let mut flame = Flame::default();
    let outermost: Vec<_> = counts.tree.children(ROOT).collect();
    let mut candidates = boxes_below(counts, &outermost, None);
    let (mut waiting, mut queued) = (BinaryHeap::new(), 0);
    loop {
        // The bits of a number that is not negative sort as it does.
        let size = |index: usize| (candidates[index].0.tally.weight.to_bits(), Reverse(index));
        waiting.extend((queued..candidates.len()).map(size));
        queued = candidates.len();
        let Some((_, Reverse(largest))) = waiting.pop() else { return flame };
        let (next, nodes) = (candidates[largest].0, std::mem::take(&mut candidates[largest].1));
        if next.depth == DEEPEST {
            flame.is_cut_short = true;
        } else if flame.boxes.len() == most {
            return Flame { largest_left_out: Some(counts.fraction(next.tally)), ..flame };
        } else {
            candidates.extend(boxes_below(counts, &nodes, Some((flame.boxes.len(), next))));
            flame.boxes.push(next);
        }
    }
}

/// The children of some nodes, joined by site, each box with the nodes that it stands for.
fn boxes_below(
    counts: &Counts,
    nodes: &[NodeId],
    parent: Option<(usize, FlameBox)>,
) -> Vec<(FlameBox, Vec<NodeId>)> {
    let tree = &*counts.tree;
    let children = nodes.iter().flat_map(|&node| tree.children(node));
    let mut children: Vec<_> = children.filter_map(|child| Some((tree.site(child)?, child))).collect();
    children.sort_unstable();
    let (depth, mut start) = parent.map_or((0, 0.0), |(_, parent)| (parent.depth + 1, parent.start));
    let join = |group: &[(SiteId, NodeId)]| {
        let nodes: Vec<_> = group.iter().map(|&(_, node)| node).collect();
        let tally = nodes.iter().map(|&node| counts.tally(node)).sum();
        (FlameBox { site: group[0].0, parent: parent.map(|(index, _)| index), depth, start, tally }, nodes)
    };
    let mut boxes: Vec<_> = children.chunk_by(|a, b| a.0 == b.0).map(join).collect();
    boxes.retain(|(joined, _)| joined.tally.weight > 0.0);
    boxes.sort_by(|(a, _), (b, _)| b.tally.weight.total_cmp(&a.tally.weight));
    for (joined, _) in &mut boxes {
        joined.start = start;
        start += counts.fraction(joined.tally);
    }
    boxes
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::analysis::{Query, Question, Subject};

    /// Each box as its depth, line, start and weight.
    fn draw(folded: &str, most: usize) -> (Vec<(usize, u32, f64, f64)>, Flame) {
        let profile = crate::read_bytes(folded.as_bytes()).unwrap();
        let counts = Question::new(&Query::default()).unwrap().counts(&profile).unwrap();
        let flame = flame(&counts, most);
        let line = |site| counts.describe(Subject::Site(site)).line.unwrap();
        (flame.boxes.iter().map(|it| (it.depth, line(it.site), it.start, it.tally.weight)).collect(), flame)
    }

    const STACKS: &str = "main (a.c:1);f (a.c:5) 1\nmain (a.c:1);g (a.c:7) 4\nmain (a.c:2);f (a.c:5) 3\n";

    #[test]
    fn a_line_is_one_box_whatever_it_calls_and_children_lie_inside_it() {
        let (boxes, flame) = draw(STACKS, 100);
        assert_eq!(
            boxes,
            [(0, 1, 0.0, 5.0), (1, 7, 0.0, 4.0), (0, 2, 0.625, 3.0), (1, 5, 0.625, 3.0), (1, 5, 0.5, 1.0)]
        );
        assert_eq!((flame.largest_left_out, flame.is_cut_short), (None, false));
    }

    #[test]
    fn what_does_not_fit_is_reported() {
        let (boxes, flame) = draw(STACKS, 4);
        assert_eq!((boxes.len(), flame.largest_left_out), (4, Some(0.125)));
        let (boxes, flame) = draw(&format!("main (a.c:1){} 2\n", ";f (a.c:5)".repeat(500)), 1000);
        assert_eq!((boxes.len(), flame.is_cut_short), (DEEPEST, true));
    }
}
