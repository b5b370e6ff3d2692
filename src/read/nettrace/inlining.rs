//! Which inlined method each stretch of a compiled method came from. The JIT records it with
//! `DOTNET_RichDebugInfo=1`, and the event `JittedMethodRichDebugInfo` carries it.

use crate::read::cursor::Cursor;

/// The JIT inlines 20 deep at most, and a few thousand calls in all.
const DEPTH: usize = 64;
const NODES: u32 = 1 << 13;

#[derive(Default)]
pub struct Inlining {
    /// Each method and the index of the one that it was inlined into. The first is the compiled one.
    nodes: Vec<(u64, usize)>,
    /// The native offset from which on the code is that of a node and an IL offset, in order.
    stretches: Vec<(u32, usize, u32)>,
}

impl Inlining {
    pub fn read(mut data: Cursor) -> Option<Inlining> {
        let (node_count, stretch_count) = (data.u32().filter(|&count| count <= NODES)?, data.u32()?);
        let mut links = Vec::new();
        for _ in 0..node_count {
            // The runtime leaves the offset of the call uninitialised.
            let (method, _call_offset, child, sibling) = (data.u64()?, data.u32()?, data.u32()?, data.u32()?);
            links.push((method, child as usize, sibling as usize));
        }
        // The children of a node are chained from the last to the first, and all come after it.
        let mut nodes: Vec<_> = links.iter().map(|&(method, ..)| (method, 0)).collect();
        let mut is_placed = vec![false; nodes.len()];
        for (parent, &(_, mut child, _)) in links.iter().enumerate() {
            while child > parent && !std::mem::replace(is_placed.get_mut(child)?, true) {
                nodes[child].1 = parent;
                child = links[child].2;
            }
        }
        let mut stretches = Vec::new();
        for _ in 0..stretch_count {
            let (il, node, native, _source) = (data.u32()?, data.u32()? as usize, data.u32()?, data.u8()?);
            stretches.push((native, nodes.get(node).map(|_| node)?, il));
        }
        stretches.sort_by_key(|&(native, ..)| native);
        Some(Inlining { nodes, stretches })
    }

    /// The methods inlined at a native offset, innermost first, each with its IL offset. For those
    /// further out that comes from `call_offset`, as `Modules::call_offset` gives it.
    pub fn at(
        &self,
        native: u32,
        call_offset: impl Fn(u64, &[u64], usize) -> Option<u32>,
    ) -> impl Iterator<Item = (u64, Option<u32>)> {
        let passed = self.stretches.partition_point(|&(start, ..)| start <= native);
        let innermost = self.stretches[..passed].last().map(|&(_, node, il)| (node, Some(il)));
        let caller = move |&(callee, _): &(usize, Option<u32>)| {
            let parent = Some(self.nodes[callee].1).filter(|&parent| parent != 0)?;
            let children = |nodes: &[(u64, usize)]| -> Vec<u64> {
                nodes.iter().filter(|node| node.1 == parent).map(|node| node.0).collect()
            };
            let position = children(&self.nodes[..callee]).len();
            Some((parent, call_offset(self.nodes[parent].0, &children(&self.nodes), position)))
        };
        let chain = std::iter::successors(innermost.filter(|&(node, _)| node != 0), caller);
        chain.take(DEPTH).map(|(node, il)| (self.nodes[node].0, il))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn inlining(nodes: &[[u32; 3]], stretches: &[[u32; 3]]) -> Option<Inlining> {
        let counts = [nodes.len() as u32, stretches.len() as u32].map(u32::to_le_bytes).concat();
        let node = |&[method, child, sibling]: &[u32; 3]| {
            [method, 0, !0, child, sibling].map(u32::to_le_bytes).concat()
        };
        let stretch = |fields: &[u32; 3]| [fields.map(u32::to_le_bytes).concat(), vec![2]].concat();
        let rest = nodes.iter().flat_map(node).chain(stretches.iter().flat_map(stretch));
        Inlining::read(Cursor(&[counts, rest.collect()].concat()))
    }

    #[test]
    fn an_offset_leads_to_its_chain_of_inlined_methods() {
        let nodes = [[100, 3, 0], [101, 2, 0], [102, 0, 0], [103, 0, 1]];
        let tree = inlining(&nodes, &[[0, 0, 4], [7, 2, 10], [9, 3, 20]]).unwrap();
        let call_offset =
            |caller, inlined: &[u64], callee| ((caller, inlined, callee) == (101, &[102], 0)).then_some(5);
        let at = |native| tree.at(native, call_offset).collect::<Vec<_>>();
        assert_eq!([at(0), at(9)], [[], []]);
        assert_eq!(at(19), [(102, Some(7)), (101, Some(5))]);
        assert_eq!(at(20), [(103, Some(9))]);
    }

    #[test]
    fn links_in_a_circle_end_and_links_to_nowhere_are_refused() {
        let circle = inlining(&[[100, 1, 0], [101, 1, 2], [102, 1, 1]], &[[0, 2, 0]]).unwrap();
        assert_eq!(circle.at(0, |_, _, _| None).count(), 1);
        assert!(inlining(&[[100, 5, 0]], &[]).is_none());
        assert!(inlining(&[[100, 0, 0]], &[[0, 5, 0]]).is_none());
    }
}
