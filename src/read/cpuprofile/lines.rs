//! The lines of leaf frames. V8 counts them for each node, apart from the list of samples.

use super::nodes::{Node, Nodes};
use crate::profile::{Builder, Frame, StackId};

/// Divides a node's samples among its lines, as stacks with their counts.
///
/// Ticks and samples are counted separately and can disagree, so a line gets only the samples that
/// it must have had. The others keep the stack without a line.
pub fn divide(
    nodes: &Nodes,
    node: &Node,
    stack: StackId,
    samples: u64,
    builder: &mut Builder,
) -> Vec<(StackId, u64)> {
    let (mut parts, mut rest) = (Vec::new(), samples);
    // The ticks of a built-in function are lines of whichever script called it.
    if samples > 0 && stack != StackId::EMPTY && !nodes.frame(node).url.is_empty() {
        let (caller, leaf) =
            (builder.stacks.caller(stack), builder.frames.frame(builder.stacks.frame(stack)));
        let first_line = builder.frames.function(leaf.function).first_line;
        let ticks = nodes.ticks(node).iter().fold(0_u64, |sum, line| sum.saturating_add(line.ticks));
        for position in nodes.ticks(node) {
            let certain = position.ticks.saturating_sub(ticks.saturating_sub(samples)).min(rest);
            if let Some(line) =
                u32::try_from(position.line).ok().filter(|&line| line >= first_line && certain > 0)
            {
                let frame = builder.frames.intern_frame(Frame { line, ..leaf });
                parts.push((builder.stacks.push(caller, frame), certain));
                rest -= certain;
            }
        }
    }
    parts.extend((rest > 0).then_some((stack, rest)));
    parts
}

/// A stack for each of the samples. Which one had which line is not recorded, so every part is
/// spread evenly, and any stretch of time gets its fair share.
pub fn spread(parts: &[(StackId, u64)]) -> Vec<StackId> {
    let places =
        |&(stack, count): &(StackId, u64)| (0..count).map(move |i| ((i as f64 + 0.5) / count as f64, stack));
    let mut placed: Vec<_> = parts.iter().flat_map(places).collect();
    placed.sort_by(|a, b| a.0.total_cmp(&b.0));
    placed.into_iter().map(|(_, stack)| stack).collect()
}
