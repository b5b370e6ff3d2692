//! A stack as addresses, and how a runtime gives names to those in code that it generated.

use super::Walk;
use crate::native::{AddressSpace, Cursor, Memory, Step};
use crate::profile::{Location, StackId, UNKNOWN};
use crate::record::{Place, Recorder, ThreadNumber};
use nix::unistd::Pid;

pub struct RawFrame {
    /// An address within the statement being executed: in a caller, the return address less one.
    pub address: u64,
    /// Its place, if it lies in an ELF file.
    pub place: Option<Place>,
}

pub struct RawStack {
    pub thread: ThreadNumber,
    /// Outermost first.
    pub frames: Vec<RawFrame>,
    /// Whether the outer end was reached.
    pub is_whole: bool,
}

impl RawStack {
    /// The stack with nothing known of generated code.
    pub fn native_stack(&self, recorder: &mut Recorder) -> StackId {
        let mut places = Vec::with_capacity(self.frames.len() + 1);
        places.extend((!self.is_whole).then(|| recorder.cut_off()));
        for frame in &self.frames {
            places.push(frame.place.unwrap_or_else(|| recorder.place(Location::named(UNKNOWN))));
        }
        recorder.stack(places)
    }
}

/// What a runtime adds to native stacks. `()` adds nothing.
pub trait GeneratedCode {
    /// Takes over the unwinding of a thread, while it is stopped or blocked. The addresses come back to
    /// `name`, so those outside all mappings can be tokens of the runtime's own.
    fn walk(
        &mut self,
        _thread: Pid,
        _cursor: Cursor,
        _space: &AddressSpace,
        _memory: &mut dyn Memory,
    ) -> Option<Walk> {
        None
    }

    /// Asked at each frame while the thread is stopped, so it must be quick. With `None`, the frame is
    /// unwound by its binary's tables, or else by its frame pointer.
    fn step(&mut self, _cursor: &Cursor, _memory: &mut dyn Memory) -> Option<Step> {
        None
    }

    /// Makes the sample, once the thread runs again. It is reused for as long as the thread stays
    /// blocked. An empty stack leaves the thread out.
    fn name(&mut self, raw: &RawStack, recorder: &mut Recorder) -> (ThreadNumber, StackId) {
        (raw.thread, raw.native_stack(recorder))
    }
}

impl GeneratedCode for () {}
