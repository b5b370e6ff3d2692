//! The nodes as stacks.

use super::document::CallFrame;
use super::nodes::Nodes;
use crate::profile::{Builder, FrameId, Frames, Location, StackId};
use crate::read::Fault;
use crate::read::by_id::ById;
use crate::read::json::url_as_path;
use foldhash::HashMap;

/// The position of each node, by its id.
pub struct Positions(ById<u32>);

impl Positions {
    pub fn of(nodes: &Nodes) -> Result<Self, Fault> {
        let mut positions = ById::default();
        for (node, position) in nodes.list.iter().zip(0..) {
            if positions.get(node.id).is_some() {
                return Err(Fault::new(format!("two nodes have the id {}", node.id)));
            }
            positions.insert(node.id, position);
        }
        Ok(Positions(positions))
    }

    pub fn get(&self, id: u64) -> Result<usize, Fault> {
        let missing = || Fault::new(format!("it refers to node {id}, which is missing"));
        self.0.get(id).map(|position| position as usize).ok_or_else(missing)
    }
}

/// The stack of each node.
pub fn stacks(nodes: &Nodes, positions: &Positions, builder: &mut Builder) -> Result<Vec<StackId>, Fault> {
    let parents = parents(nodes, positions)?;
    let names = Names::of(nodes);
    let intern = |frame: &CallFrame| {
        (frame.function_name != "(root)").then(|| names.intern(frame, &mut builder.frames))
    };
    let (frames, nodes): (Vec<_>, _) = (nodes.frames.iter().map(intern).collect(), &nodes.list);
    let mut stacks = vec![None; nodes.len()];
    let mut unplaced = Vec::new();
    for start in 0..nodes.len() {
        let mut next = Some(start);
        while let Some(node) = next.filter(|&node| stacks[node].is_none()) {
            if unplaced.len() == nodes.len() {
                return Err(Fault::new(format!("node {} is its own ancestor", nodes[node].id)));
            }
            unplaced.push(node);
            next = parents[node];
        }
        let mut stack = next.and_then(|placed| stacks[placed]).unwrap_or(StackId::EMPTY);
        while let Some(node) = unplaced.pop() {
            if let Some(frame) = frames[nodes[node].frame as usize] {
                stack = builder.stacks.push(stack, frame);
            }
            stacks[node] = Some(stack);
        }
    }
    Ok(stacks.into_iter().flatten().collect())
}

fn parents(nodes: &Nodes, positions: &Positions) -> Result<Vec<Option<usize>>, Fault> {
    let mut parents = vec![None; nodes.list.len()];
    for &(parent, child) in &nodes.calls {
        let parent = positions.get(parent)?;
        if *parents[positions.get(child)?].get_or_insert(parent) != parent {
            return Err(Fault::new(format!("node {child} has two parents")));
        }
    }
    Ok(parents)
}

/// Knows the lines on which several anonymous functions start, as all do in minified code.
struct Names<'a> {
    is_crowded: HashMap<(&'a str, Option<i32>), bool>,
}

impl<'a> Names<'a> {
    fn of(nodes: &'a Nodes) -> Self {
        let (mut columns, mut is_crowded) = (HashMap::default(), HashMap::default());
        for frame in nodes.frames.iter().filter(|frame| frame.function_name.is_empty()) {
            let line = (&*frame.url, frame.line_number);
            *is_crowded.entry(line).or_default() |=
                *columns.entry(line).or_insert(frame.column_number) != frame.column_number;
        }
        Names { is_crowded }
    }

    fn intern(&self, frame: &CallFrame, frames: &mut Frames) -> FrameId {
        let from_one =
            |number: Option<i32>| number.and_then(|number| u32::try_from(number).ok()).map_or(0, |n| n + 1);
        let name = match &*frame.function_name {
            "" if self.is_crowded[&(&*frame.url, frame.line_number)] => {
                &format!("(anonymous at column {})", from_one(frame.column_number))
            }
            "" => "(anonymous)",
            name => name,
        };
        // Bun gives built-in functions a line, though they have no file.
        let first_line = if frame.url.is_empty() && !frame.function_name.is_empty() {
            0
        } else {
            from_one(frame.line_number)
        };
        frames.intern(Location { file: &url_as_path(&frame.url), first_line, ..Location::named(name) })
    }
}
