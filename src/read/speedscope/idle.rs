//! Threads that only sleep, in the output of `py-spy --idle`. The file has no states, and calls such as
//! `time.sleep` have no frame, so a heartbeat would look like the program's busiest line.

use super::entries::Entries;
use crate::profile::{Builder, StackId, State, ThreadId};
use foldhash::HashMap;

/// A thread that is at one line in this share of its samples is not working through Python code.
const STEADY_SHARE: f64 = 0.95;
/// With fewer samples, that can be chance.
const LEAST_SAMPLES: usize = 20;

/// Calls a thread blocked if it stood at one line while the main thread worked.
pub fn mark_sleepers(tracks: &mut [Entries], builder: &mut Builder) {
    let (mut totals, mut counts) = (HashMap::<ThreadId, usize>::default(), HashMap::<_, usize>::default());
    for sample in tracks.iter().flat_map(Entries::samples).filter(|sample| sample.stack != StackId::EMPTY) {
        *totals.entry(sample.thread).or_default() += 1;
        *counts.entry((sample.thread, sample.stack)).or_default() += 1;
    }
    // Threads often come without names, but only the main one starts in a module's own code.
    let roots = builder.stacks.fold(None, |root, frame| root.or(Some(frame)));
    for &(thread, stack) in counts.keys() {
        let root = roots[stack.index()].map(|root| builder.frames.location(root).name);
        let is_main = root == Some("<module>");
        builder.thread_mut(thread).is_main |= is_main;
    }
    let mut of_main = [0, 0];
    for (&(thread, stack), count) in &counts {
        if builder.thread_mut(thread).is_main {
            of_main[usize::from(is_in_threading(stack, builder))] += count;
        }
    }
    // A thread that the main one waits for may be at one line because it is in a long native call.
    let [working, waiting] = of_main;
    counts.retain(|&(thread, stack), &mut count| {
        (LEAST_SAMPLES..=2 * working).contains(&count)
            && waiting < count / 2
            && count as f64 >= STEADY_SHARE * totals[&thread] as f64
            && builder.frames.frame(builder.stacks.frame(stack)).line > 0
            && !builder.thread_mut(thread).is_main
    });
    for Entries { thread, stacks, .. } in tracks {
        let sleeping = stacks.iter_mut().filter(|(stack, _)| counts.contains_key(&(*thread, *stack)));
        sleeping.for_each(|(_, state)| *state = State::Blocked);
    }
    if !counts.is_empty() {
        builder
            .capture
            .note("A thread that never left one line is taken to be blocked: py-spy does not say.");
    }
}

fn is_in_threading(stack: StackId, builder: &Builder) -> bool {
    let leaf = builder.stacks.leaf_first(stack).next();
    leaf.is_some_and(|leaf| builder.frames.location(leaf).file.ends_with("threading.py"))
}
