//! The model that every reader fills and every analysis questions: raw samples, in order, over
//! interned frames and a prefix tree of stacks.

mod builder;
mod capture;
mod frames;
mod interning;
mod merge;
pub mod names;
mod samples;
mod stacks;
mod table;

pub use builder::Builder;
pub use capture::{Capture, Clock, Detail, Run, Unit};
pub(crate) use frames::id;
pub use frames::{Frame, FrameId, Frames, FunctionId, Location, TextId};
pub use samples::{Column, Sample, Samples, State, Thread, ThreadId};
pub use stacks::{StackId, Stacks};
pub use table::{Call, FunctionTotal, Table, Tally};

use std::collections::BTreeMap;

/// The name of a frame that has no symbol. It stands for many functions, so its repeats are not
/// recursion.
pub const UNKNOWN: &str = "[unknown]";
/// The outermost frame of a stack whose real outer end was lost.
pub const CUT_OFF: &str = "[cut off]";
/// The innermost frame of time spent in callees that the input does not list.
pub const UNREPORTED: &str = "[unreported callees]";

/// The stack samples of one run of a program.
#[derive(Debug, Default, Clone)]
pub struct Profile {
    pub(crate) capture: Capture,
    pub(crate) frames: Frames,
    pub(crate) stacks: Stacks,
    pub(crate) samples: Samples,
    pub(crate) threads: Vec<Thread>,
    pub(crate) table: Table,
    /// The text of source lines, by file and line, where the input carries it.
    pub(crate) source_lines: BTreeMap<(TextId, u32), String>,
}

impl Profile {
    /// What was skipped, cut off or doubtful in the input.
    pub fn warnings(&self) -> &[String] {
        &self.capture.warnings
    }

    /// The frames of a stack, outermost first.
    #[cfg(any(recorder, test))]
    pub(crate) fn locations(&self, stack: StackId) -> Vec<Location<'_>> {
        let frames = self.stacks.leaf_first(stack);
        let mut locations: Vec<_> = frames.map(|frame| self.frames.location(frame)).collect();
        locations.reverse();
        locations
    }

    /// One line of folded text for each sample, in order: the notation that tests compare with.
    #[cfg(test)]
    pub(crate) fn folded_lines(&self) -> Vec<String> {
        let line = |sample: Sample| {
            let frames = self.locations(sample.stack);
            let frames: Vec<_> = frames.iter().map(Location::to_string).collect();
            format!("{} {}", frames.join(";"), sample.weight)
        };
        self.samples.iter().map(line).collect()
    }
}
