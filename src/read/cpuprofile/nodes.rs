//! The nodes, packed while they are parsed. The file repeats a function's name and URL in each.

use super::document::{CallFrame, Ticks, WrittenNode};
use foldhash::fast::RandomState;
use indexmap::IndexSet;
use serde::de::{Deserialize, Deserializer, SeqAccess, Visitor};
use std::fmt;
use std::ops::Range;

/// Positions have 32 bits, which is enough for a file that can be read whole.
#[derive(Default)]
pub struct Nodes {
    pub list: Vec<Node>,
    pub frames: IndexSet<CallFrame<'static>, RandomState>,
    /// The ids of parent and child, from whichever of the two names the other.
    pub calls: Vec<(u64, u64)>,
    ticks: Vec<Ticks>,
}

pub struct Node {
    pub id: u64,
    pub hit_count: u64,
    /// Its position in `frames`.
    pub frame: u32,
    ticks: Range<u32>,
}

impl Nodes {
    pub fn push(&mut self, node: WrittenNode) {
        let WrittenNode { id, call_frame, hit_count, children, parent, position_ticks } = node;
        self.calls.extend(parent.map(|parent| (parent, id)));
        self.calls.extend(children.into_iter().map(|child| (id, child)));
        let first_tick = self.ticks.len() as u32;
        self.ticks.extend(position_ticks);
        let frame = self.number(call_frame) as u32;
        self.list.push(Node { id, hit_count, frame, ticks: first_tick..self.ticks.len() as u32 });
    }

    fn number(&mut self, frame: CallFrame) -> usize {
        self.frames.get_index_of(&frame).unwrap_or_else(|| {
            let CallFrame { function_name, url, line_number, column_number } = frame;
            let [function_name, url] = [function_name, url].map(|text| text.into_owned().into());
            self.frames.insert_full(CallFrame { function_name, url, line_number, column_number }).0
        })
    }

    pub fn frame(&self, node: &Node) -> &CallFrame<'static> {
        &self.frames[node.frame as usize]
    }

    pub fn ticks(&self, node: &Node) -> &[Ticks] {
        &self.ticks[node.ticks.start as usize..node.ticks.end as usize]
    }
}

impl<'de> Deserialize<'de> for Nodes {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_seq(Nodes::default())
    }
}

impl<'de> Visitor<'de> for Nodes {
    type Value = Nodes;

    fn expecting(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str("a list of nodes")
    }

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut written: A) -> Result<Nodes, A::Error> {
        while let Some(node) = written.next_element()? {
            self.push(node);
        }
        Ok(self)
    }
}
