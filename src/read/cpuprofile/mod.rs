//! V8's `.cpuprofile`, from Node, Chrome, Deno and Bun: a tree of nodes, and the leaf of each sample.
//!
//! ```text
//! {"nodes": [{"id": 1, "callFrame": {"functionName": "(root)"}, "children": [2]},
//!            {"id": 2, "callFrame": {"functionName": "load", "url": "file:///app.js", "lineNumber": 3},
//!             "positionTicks": [{"line": 5, "ticks": 2}]}],
//!  "samples": [2, 2], "timeDeltas": [1000, 1000]}
//! ```

mod document;
mod lines;
mod nodes;
#[cfg(test)]
mod tests;
mod tree;

use super::*;
use crate::profile::{Builder, Clock, Sample, StackId, State, ThreadId};
use document::{CallFrame, Document};
use nodes::Nodes;
use tree::Positions;

pub const FORMAT: Format = Format {
    label: "V8 .cpuprofile",
    detect,
    read,
    advice: "Make one with `node --cpu-prof`, or save it from the JavaScript profiler of the DevTools.",
};

fn detect(head: &Head) -> bool {
    let layouts: [&[&str]; 3] =
        [&["nodes", "callFrame"], &["head", "functionName"], &["timeDeltas", "endTime"]];
    layouts.iter().any(|keys| json::mentions(head, keys))
}

fn read(input: &mut Input) -> Result<Profile, Fault> {
    if input.with_head(|head| json::mentions(head, &["selfSize"])) {
        return Err(Fault::new("it is a heap profile, which holds no time"));
    }
    let mut document: Document = json::parse(&json::read_text(input)?)?;
    if let Some(head) = document.head.take() {
        document.nodes = document::unnest(&head)?;
    }
    if document.nodes.list.is_empty() {
        return Err(Fault::new(
            "it has no `nodes` at its top level, so it may be a trace and not a .cpuprofile",
        ));
    }
    let mut builder = Builder::default();
    let positions = Positions::of(&document.nodes)?;
    let stacks = tree::stacks(&document.nodes, &positions, &mut builder)?;
    let thread = builder.thread("main", |thread| (thread.name, thread.is_main) = ("main".into(), true));
    match document.samples.is_empty() {
        true => add_hit_counts(&document.nodes, &stacks, thread, &mut builder),
        false => add_samples(&document, &positions, &stacks, thread, &mut builder)?,
    }
    builder.capture.clock = Some(Clock::Wall);
    builder
        .capture
        .note("V8 records no lines of calls. It totals the lines of leaf frames over the whole run.");
    Ok(builder.finish())
}

fn add_hit_counts(nodes: &Nodes, stacks: &[StackId], thread: ThreadId, builder: &mut Builder) {
    for (node, &stack) in nodes.list.iter().zip(stacks) {
        for (stack, count) in lines::divide(nodes, node, stack, node.hit_count, builder) {
            builder.samples.push(Sample {
                thread,
                state: state(nodes.frame(node)),
                ..Sample::repeated(stack, count)
            });
        }
    }
}

fn add_samples(
    document: &Document,
    positions: &Positions,
    stacks: &[StackId],
    thread: ThreadId,
    builder: &mut Builder,
) -> Result<(), Fault> {
    let nodes = &document.nodes;
    let leaves: Vec<_> = document.samples.iter().map(|&id| positions.get(id)).collect::<Result<_, _>>()?;
    let mut counts = vec![0; nodes.list.len()];
    leaves.iter().for_each(|&leaf| counts[leaf] += 1);
    let with_lines = |node: usize| {
        lines::spread(&lines::divide(nodes, &nodes.list[node], stacks[node], counts[node], builder))
    };
    let mut remaining: Vec<_> = (0..nodes.list.len()).map(with_lines).collect();
    let times = times(document);
    for (row, &leaf) in leaves.iter().enumerate() {
        let (stack, time) = (remaining[leaf].pop().unwrap_or(stacks[leaf]), times.get(row).copied());
        builder.samples.begin_pause(time);
        builder.samples.push(Sample {
            thread,
            time,
            state: state(nodes.frame(&nodes.list[leaf])),
            ..Sample::of(stack)
        });
    }
    let span = times.first().zip(times.last()).map(|(first, last)| last - first).filter(|&span| span > 0.0);
    builder.capture.period = span.map(|span| span / (times.len() - 1) as f64);
    builder.capture.run.seconds = span;
    builder.capture.ordered = true;
    Ok(())
}

/// The second of each sample, if all have one. Time stands still where a gap is negative.
fn times(document: &Document) -> Vec<f64> {
    let add = |sum: &mut f64, gap: &f64| {
        *sum += gap;
        Some(*sum)
    };
    let mut times: Vec<_> =
        document.time_deltas.iter().scan(0.0, add).chain(document.timestamps.clone()).collect();
    times.truncate(if times.len() < document.samples.len() { 0 } else { document.samples.len() });
    let mut latest = f64::MIN;
    for time in &mut times {
        latest = latest.max(*time);
        *time = latest / 1e6;
    }
    times
}

/// Any other leaf may be running or in a blocking call: V8 samples both.
fn state(leaf: &CallFrame) -> State {
    if leaf.function_name == "(idle)" { State::Blocked } else { State::Unknown }
}
