//! The stacks of a Go program without debug information.

use super::scheduler::Scheduler;
use super::table::{Call, Shape, Table};
use crate::native::{AddressSpace, Cursor, Memory, Outcome, Registers, Step, unwind_with};
use crate::profile::{Location, StackId};
use crate::record::memory::LiveMemory;
use crate::record::runtimes::TOKEN;
use crate::record::{Place, RawFrame, RawStack, Recorder, Walk};
use foldhash::HashMap;
use nix::unistd::Pid;

pub struct Stripped {
    table: Table,
    /// The executable's name.
    module: String,
    /// The table never changes, so one reader serves.
    memory: LiveMemory,
    shapes: HashMap<u64, Option<Shape>>,
    places: HashMap<u64, Place>,
}

impl Stripped {
    pub fn new(table: Table, module: String, process: Pid) -> Stripped {
        let (shapes, places) = Default::default();
        Stripped { table, module, memory: LiveMemory::of(process), shapes, places }
    }

    /// Addresses in Go code become tokens, so that no symbols are sought for them.
    pub fn walk(
        &mut self,
        cursor: Cursor,
        space: &AddressSpace,
        memory: &mut dyn Memory,
        scheduler: &mut Scheduler,
    ) -> Walk {
        let mut addresses = Vec::with_capacity(64);
        let outcome = unwind_with(space, cursor, memory, &mut addresses, &mut |cursor, memory| {
            scheduler.step(cursor, memory).or_else(|| self.step(cursor, memory))
        });
        addresses.iter_mut().filter(|address| self.table.contains(**address)).for_each(|it| *it |= TOKEN);
        Walk { addresses, outcome }
    }

    fn step(&mut self, cursor: &Cursor, memory: &mut dyn Memory) -> Option<Step> {
        // Not the address before: a goroutine that a signal preempted "returns" to any instruction.
        let pc = cursor.registers.pc;
        match (*self.shapes.entry(pc).or_insert_with(|| self.table.shape(pc, &mut self.memory)))? {
            Shape::Root => Some(Step::End(Outcome::Whole)),
            Shape::Bytes(bytes) => caller(cursor.registers, bytes, memory).map(Step::Caller),
        }
    }

    pub fn stack(&mut self, raw: &RawStack, recorder: &mut Recorder) -> StackId {
        let frames = raw.frames.iter().map(|&RawFrame { address, place }| RawFrame {
            address,
            place: place.or_else(|| self.place(address & !TOKEN, recorder)),
        });
        RawStack { frames: frames.collect(), ..*raw }.native_stack(recorder)
    }

    fn place(&mut self, address: u64, recorder: &mut Recorder) -> Option<Place> {
        if let Some(&place) = self.places.get(&address) {
            return Some(place);
        }
        let calls = self.table.calls(address, &mut self.memory)?;
        let frames = calls.iter().map(|Call { name, file, line }| Location {
            module: &self.module,
            file,
            line: *line,
            ..Location::named(name)
        });
        let place = recorder.unnamed_place();
        recorder.name(place, &frames.collect::<Vec<_>>());
        self.places.insert(address, place);
        Some(place)
    }
}

/// On x86-64 a frame ends with the caller's frame pointer, and the return address follows. On AArch64 it
/// starts with the return address, and the frame pointer lies below. Without a frame, both are as they came.
fn caller(callee: Registers, frame_bytes: u64, memory: &mut dyn Memory) -> Option<Registers> {
    let end = callee.sp.checked_add(frame_bytes)?;
    let is_x86 = cfg!(target_arch = "x86_64");
    let edge = if is_x86 { end } else { callee.sp };
    let fp = if frame_bytes > 0 { memory.word(edge.wrapping_sub(8)) } else { callee.fp };
    let pc = if is_x86 || frame_bytes > 0 { memory.word(edge) } else { callee.lr };
    Some(Registers { pc: pc?, sp: end.wrapping_add(if is_x86 { 8 } else { 0 }), fp, lr: None })
}
