//! The counted stacks as a tree of calls, laid out so that one pass answers most questions.
//!
//! A node is a call: the site that makes it and the frame that it enters. A stack ends in a node
//! that enters no frame, whose site is where the time was spent. Nodes are in pre-order, so a
//! node's descendants follow it without a gap, and the samples below it are a range of leaves.

use crate::profile::{Frame, FrameId, FunctionId, Profile, StackId, Tally, TextId, id};
use foldhash::HashMap;
use std::ops::Range;

id! {
    /// A statement or, without lines, a caller and callee pair or a function's own work.
    SiteId
}

pub type NodeId = usize;
pub const ROOT: NodeId = 0;
const NONE: u32 = u32::MAX;

#[derive(Debug, Clone, Copy)]
pub struct SiteInfo {
    /// A frame at this site. Generic instances and closures on one line give it several.
    pub frame: FrameId,
    /// The other half of a pair. `None` for a line, or for a function's own work.
    pub callee: Option<FunctionId>,
}

#[derive(Debug, Clone, Copy, Default)]
struct Node {
    site: u32,
    frame: u32,
    parent: u32,
    end: u32,
    leaves_before: u32,
}

#[derive(Debug)]
pub struct Tree {
    /// With one more at the end, so that every node has a node at its `end`.
    nodes: Vec<Node>,
    pub sites: Vec<SiteInfo>,
    /// The stack that each leaf ends.
    pub leaves: Vec<StackId>,
    functions: Vec<FunctionId>,
}

impl Tree {
    /// The tree of these stacks, and their tallies in the order of its leaves.
    pub fn new(profile: &Profile, counted: &[(StackId, Tally)]) -> (Tree, Vec<Tally>) {
        let stacks = &profile.stacks;
        // First the number of nodes below each stack; then, once it is placed, its place.
        let mut places = vec![0_u32; stacks.count()];
        counted.iter().for_each(|(stack, _)| places[stack.index()] += 1);
        for stack in stacks.ids().rev() {
            if places[stack.index()] > 0 {
                places[stacks.caller(stack).index()] += places[stack.index()] + 1;
            }
        }
        let size = std::mem::take(&mut places[0]) as usize + 1;
        let mut layout = Layout { nodes: vec![Node::default(); size + 1], sites: Sites::new(profile) };
        layout.nodes[ROOT] = Node { site: NONE, frame: NONE, parent: NONE, end: 1, leaves_before: 0 };
        for stack in stacks.ids() {
            let below = places[stack.index()];
            if below > 0 {
                places[stack.index()] =
                    layout.place(places[stacks.caller(stack).index()], Some(stacks.frame(stack)), below);
            }
        }
        let ends: Vec<_> =
            counted.iter().map(|(stack, _)| layout.place(places[stack.index()], None, 0)).collect();
        drop(places);

        let mut count = 0;
        for node in &mut layout.nodes[ROOT + 1..] {
            node.leaves_before = count;
            count += u32::from(node.frame == NONE);
        }
        let (mut leaves, mut tallies) =
            (vec![StackId::EMPTY; ends.len()], vec![Tally::default(); ends.len()]);
        for (end, &counted) in ends.into_iter().zip(counted) {
            let leaf = layout.nodes[end as usize].leaves_before as usize;
            (leaves[leaf], tallies[leaf]) = counted;
        }
        let Layout { nodes, sites: Sites { infos: sites, functions, .. } } = layout;
        (Tree { nodes, sites, leaves, functions }, tallies)
    }

    /// A node's descendants, in pre-order.
    #[inline]
    pub fn below(&self, node: NodeId) -> Range<NodeId> {
        node + 1..self.end(node)
    }

    /// The first node after this one that is not below it.
    #[inline]
    pub fn end(&self, node: NodeId) -> NodeId {
        self.nodes[node].end as usize
    }

    pub fn children(&self, node: NodeId) -> impl Iterator<Item = NodeId> {
        let inside = move |child: NodeId| (child < self.end(node)).then_some(child);
        std::iter::successors(inside(node + 1), move |&child| inside(self.end(child)))
    }

    /// The parent of a node other than the root.
    #[inline]
    pub fn parent(&self, node: NodeId) -> NodeId {
        self.nodes[node].parent as usize
    }

    /// `None` for a stack's outermost frame, which nothing calls.
    #[inline]
    pub fn site(&self, node: NodeId) -> Option<SiteId> {
        Some(self.nodes[node].site).filter(|&site| site != NONE).map(SiteId)
    }

    /// `None` for a leaf and for the root.
    #[inline]
    pub fn frame(&self, node: NodeId) -> Option<FrameId> {
        Some(self.nodes[node].frame).filter(|&frame| frame != NONE).map(FrameId)
    }

    /// The function that a node enters.
    #[inline]
    pub fn function(&self, node: NodeId) -> Option<FunctionId> {
        self.frame(node).map(|frame| self.functions[frame.index()])
    }

    /// The function that makes a node's call or, for a leaf, that does its work.
    #[inline]
    pub fn caller(&self, node: NodeId) -> Option<FunctionId> {
        self.site(node).and_then(|_| self.function(self.parent(node)))
    }

    /// The function that a site is shown in. Others can share its line, so counting needs `caller`.
    #[inline]
    pub fn home(&self, site: SiteId) -> FunctionId {
        self.functions[self.sites[site.index()].frame.index()]
    }

    /// The leaves at or below a node.
    #[inline]
    pub fn leaf_range(&self, node: NodeId) -> Range<usize> {
        self.nodes[node].leaves_before as usize..self.nodes[self.end(node)].leaves_before as usize
    }

    pub fn site_ids(&self) -> impl ExactSizeIterator<Item = SiteId> + use<> {
        (0..self.sites.len() as u32).map(SiteId)
    }

    /// The wanted nodes in a range that have no wanted node above them, so that no sample is below two.
    pub fn outermost(
        &self,
        range: Range<NodeId>,
        is_wanted: impl Fn(NodeId) -> bool,
    ) -> impl Iterator<Item = NodeId> {
        let mut next = range.start;
        std::iter::from_fn(move || {
            let found = (next..range.end).find(|&node| is_wanted(node))?;
            next = self.end(found);
            Some(found)
        })
    }
}

struct Layout<'p> {
    /// Until all are placed, a node's `end` is where its next child goes.
    nodes: Vec<Node>,
    sites: Sites<'p>,
}

impl Layout<'_> {
    #[inline]
    fn place(&mut self, parent: u32, frame: Option<FrameId>, nodes_below: u32) -> u32 {
        let above = &mut self.nodes[parent as usize];
        let place = above.end;
        above.end += nodes_below + 1;
        let site = if above.frame == NONE { NONE } else { self.sites.of(FrameId(above.frame), frame) };
        self.nodes[place as usize] = Node {
            site,
            frame: frame.map_or(NONE, |frame| frame.0),
            parent,
            end: place + 1,
            leaves_before: 0,
        };
        place
    }
}

/// Gives each distinct site a number.
struct Sites<'p> {
    profile: &'p Profile,
    infos: Vec<SiteInfo>,
    functions: Vec<FunctionId>,
    /// The site of each frame that has a line, once it is met.
    of_frame: Vec<u32>,
    /// A line without a file is known by its function.
    lines: HashMap<(TextId, Option<FunctionId>, u32), u32>,
    pairs: HashMap<(FunctionId, Option<FunctionId>), u32>,
}

impl<'p> Sites<'p> {
    fn new(profile: &'p Profile) -> Self {
        let functions: Vec<_> = profile.frames.ids().map(|id| profile.frames.frame(id).function).collect();
        let (infos, lines, pairs) = Default::default();
        Sites { profile, of_frame: vec![NONE; functions.len()], functions, infos, lines, pairs }
    }

    #[inline]
    fn of(&mut self, frame: FrameId, callee: Option<FrameId>) -> u32 {
        if self.of_frame[frame.index()] != NONE {
            return self.of_frame[frame.index()];
        }
        let Frame { function, file, line } = self.profile.frames.frame(frame);
        let callee = callee.filter(|_| line == 0).map(|callee| self.functions[callee.index()]);
        let add = || {
            self.infos.push(SiteInfo { frame, callee });
            self.infos.len() as u32 - 1
        };
        if line == 0 {
            return *self.pairs.entry((function, callee)).or_insert_with(add);
        }
        let owner = (file == TextId::default()).then_some(function);
        self.of_frame[frame.index()] = *self.lines.entry((file, owner, line)).or_insert_with(add);
        self.of_frame[frame.index()]
    }
}
