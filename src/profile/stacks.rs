//! Stacks as a prefix tree, so that a sample holds one integer.

use super::{FrameId, id};
use foldhash::HashMap;

id! {
    /// A stack: a frame and the stack of its callers. The default is the empty stack.
    StackId
}

impl StackId {
    pub const EMPTY: StackId = StackId(0);
}

/// Every distinct stack and prefix of one. A caller's id is lower than its callees'.
#[derive(Debug, Clone)]
pub struct Stacks {
    nodes: Vec<(StackId, FrameId)>,
    /// The callees that do not directly follow their caller in `nodes`. Most do, since a new stack
    /// is added in one go, so this map grows with the distinct stacks and not with their depth.
    branches: HashMap<(StackId, FrameId), StackId>,
}

impl Default for Stacks {
    fn default() -> Self {
        Stacks { nodes: vec![Default::default()], branches: HashMap::default() }
    }
}

impl Stacks {
    /// The stack in which `caller` has called `frame`.
    #[inline]
    pub fn push(&mut self, caller: StackId, frame: FrameId) -> StackId {
        let (node, new) = ((caller, frame), StackId(self.nodes.len() as u32));
        let id = match self.nodes.get(caller.index() + 1) {
            None => new,
            Some(&next) if next == node => StackId(caller.0 + 1),
            Some(_) => *self.branches.entry(node).or_insert(new),
        };
        if id == new {
            self.nodes.push(node);
        }
        id
    }

    /// The stack of these frames, outermost first.
    pub fn intern(&mut self, frames: impl IntoIterator<Item = FrameId>) -> StackId {
        frames.into_iter().fold(StackId::EMPTY, |stack, frame| self.push(stack, frame))
    }

    /// The stack without its innermost frame.
    pub fn caller(&self, stack: StackId) -> StackId {
        self.nodes[stack.index()].0
    }

    /// The innermost frame of a stack that is not empty.
    pub fn frame(&self, stack: StackId) -> FrameId {
        self.nodes[stack.index()].1
    }

    pub fn leaf_first(&self, stack: StackId) -> impl Iterator<Item = FrameId> + Clone {
        std::iter::successors(Some(stack), |&stack| Some(self.caller(stack)))
            .take_while(|&stack| stack != StackId::EMPTY)
            .map(|stack| self.frame(stack))
    }

    /// For every stack, whether any of its frames is wanted.
    pub fn holding(&self, is_wanted: impl Fn(FrameId) -> bool) -> Vec<bool> {
        self.fold(false, |held, frame| held || is_wanted(frame))
    }

    /// For every stack, the result of folding its frames, outermost first.
    pub fn fold<T: Copy>(&self, empty: T, mut step: impl FnMut(T, FrameId) -> T) -> Vec<T> {
        let mut results = Vec::with_capacity(self.nodes.len());
        results.push(empty);
        for &(caller, frame) in &self.nodes[1..] {
            results.push(step(results[caller.index()], frame));
        }
        results
    }

    /// Every stack but the empty one, callers before their callees.
    pub fn ids(&self) -> impl DoubleEndedIterator<Item = StackId> + use<> {
        (1..self.nodes.len() as u32).map(StackId)
    }

    /// The number of stacks, the empty one included.
    pub fn count(&self) -> usize {
        self.nodes.len()
    }
}
