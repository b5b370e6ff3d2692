//! From one thread's registers and memory to the addresses on its stack.

use super::call_frames::Table;
use super::{AddressSpace, Binary, processor};
use framehop::FrameAddress;

/// Stops a damaged stack that leads in a circle.
const MAX_FRAMES: usize = 100_000;
/// Stands in for a register that is not known. No address is near it, so a use of it shows.
pub(super) const MISSING: u64 = 0x7ead << 48;
/// How far above the stack pointer a frame is looked for.
const SCAN_BYTES: u64 = 256 << 10;

/// The memory of a process, live or saved.
pub trait Memory {
    /// The eight bytes at an address, which need not be aligned.
    fn word(&mut self, address: u64) -> Option<u64>;
}

/// A copy of memory from `start` up, such as the stack that perf saves with a sample.
pub struct SavedStack<'a> {
    pub start: u64,
    pub bytes: &'a [u8],
}

impl Memory for SavedStack<'_> {
    fn word(&mut self, address: u64) -> Option<u64> {
        let rest = self.bytes.get(address.checked_sub(self.start)? as usize..)?;
        rest.first_chunk().copied().map(u64::from_le_bytes)
    }
}

/// What unwinding needs of a thread. The kernel tells only `pc` and `sp` of a blocked one.
#[derive(Debug, Default, Clone, Copy, PartialEq, Eq)]
pub struct Registers {
    pub pc: u64,
    pub sp: u64,
    /// rbp or x29.
    pub fp: Option<u64>,
    /// x30.
    pub lr: Option<u64>,
}

/// One frame of a stack being unwound.
#[derive(Debug, Clone, Copy)]
pub struct Cursor {
    pub registers: Registers,
    /// Whether `pc` is the next instruction of an interrupted function, not a return address.
    pub interrupted: bool,
}

impl Cursor {
    /// An address within the statement being executed. A return address may belong to the next line,
    /// or the next function, so for a caller this is the last byte of the call.
    pub fn address(&self) -> u64 {
        self.registers.pc.wrapping_sub(u64::from(!self.interrupted))
    }
}

/// What lies beyond a frame.
pub enum Step {
    Caller(Registers),
    /// A function that a signal interrupted.
    Interrupted(Registers),
    /// Whatever the frame pointer leads to, in spite of the tables.
    FramePointer,
    End(Outcome),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Outcome {
    Whole,
    /// The outer end could not be reached.
    CutOff,
    /// Cut off at an address in no mapping: the stack is damaged, or the mappings are out of date.
    Unmapped,
}

/// Appends the [`Cursor::address`] of each frame, innermost first. Code without tables is unwound by
/// its frame pointers.
pub fn unwind(
    space: &AddressSpace,
    registers: Registers,
    memory: &mut dyn Memory,
    addresses: &mut Vec<u64>,
) -> Outcome {
    unwind_with(space, Cursor { registers, interrupted: true }, memory, addresses, &mut |_, _| None)
}

/// As [`unwind`], but `guide` is asked first at each frame, for code that it knows better.
pub fn unwind_with(
    space: &AddressSpace,
    mut cursor: Cursor,
    memory: &mut dyn Memory,
    addresses: &mut Vec<u64>,
    guide: &mut dyn FnMut(&Cursor, &mut dyn Memory) -> Option<Step>,
) -> Outcome {
    for depth in 0..MAX_FRAMES {
        let Some(mapping) = space.mapping(cursor.address()) else {
            addresses.extend((depth == 0).then_some(cursor.address()));
            return Outcome::Unmapped;
        };
        addresses.push(cursor.address());
        let code = mapping.locate(cursor.address()).map(|(binary, address)| (&**binary, address));
        let mut frame = Frame { space, cursor, code, memory };
        let step = match guide(&cursor, frame.memory).unwrap_or_else(|| frame.step()) {
            Step::FramePointer => frame.follow_frame_pointer(),
            step => step,
        };
        cursor = match step {
            Step::Caller(registers) => Cursor { registers, interrupted: false },
            Step::Interrupted(registers) => Cursor { registers, interrupted: true },
            Step::End(outcome) => return outcome,
            Step::FramePointer => break,
        };
    }
    Outcome::CutOff
}

struct Frame<'a> {
    space: &'a AddressSpace,
    cursor: Cursor,
    /// The binary, and the cursor's address in it.
    code: Option<(&'a Binary, u64)>,
    memory: &'a mut dyn Memory,
}

impl Frame<'_> {
    fn step(&mut self) -> Step {
        let Cursor { registers, interrupted } = self.cursor;
        if let Some((binary, address)) = self.code {
            if binary.bytes_at(address + u64::from(!interrupted)).starts_with(processor::SIGNAL_RETURN) {
                let saved = processor::signal_context(registers.sp, self.memory);
                return saved.map_or(Step::End(Outcome::CutOff), Step::Interrupted);
            }
            if let Some(table) = binary.call_frames().table(binary, address) {
                return match self.follow_table(table, address) {
                    Step::End(_) if binary.is_entry(address) => Step::End(Outcome::Whole),
                    Step::FramePointer if binary.is_entry(address) => Step::End(Outcome::Whole),
                    step => step,
                };
            }
        }
        let frameless = interrupted.then(|| processor::frameless_caller(registers, self.memory));
        frameless.flatten().map_or(Step::FramePointer, Step::Caller)
    }

    fn follow_table(&mut self, table: &Table, address: u64) -> Step {
        let address = match self.cursor.interrupted {
            true => FrameAddress::InstructionPointer(address),
            false => FrameAddress::ReturnAddress(std::num::NonZeroU64::MIN.saturating_add(address)),
        };
        // framehop takes a frame pointer of zero for the end, also in code that merely has no rule.
        let before = self.cursor.registers;
        let mut registers =
            processor::to_framehop(Registers { fp: before.fp.filter(|&fp| fp != 0), ..before });
        let mut lacked_register = false;
        let stepped = table.step(address, &mut registers, |address| match known(address) {
            Some(address) => self.memory.word(address),
            None => {
                lacked_register = true;
                None
            }
        });
        match stepped {
            _ if lacked_register => Step::FramePointer,
            Ok(Some(pc)) if known(pc).is_none() => Step::FramePointer,
            Ok(Some(pc)) => {
                let caller = processor::from_framehop(pc, &registers);
                Step::Caller(Registers { fp: caller.fp.or(before.fp), ..caller })
            }
            Ok(None) => Step::End(Outcome::Whole),
            Err(_) => Step::End(Outcome::CutOff),
        }
    }

    /// A frame pointer points at the caller's frame pointer, which is followed by the return address.
    fn follow_frame_pointer(&mut self) -> Step {
        let Registers { sp, fp, .. } = self.cursor.registers;
        if fp == Some(0) && self.code.is_some_and(|(binary, _)| binary.is_go()) {
            return Step::End(Outcome::Whole);
        }
        let record = fp.or_else(|| self.find_frame_pointer()).filter(|&fp| fp >= sp);
        let caller = record.and_then(|record| {
            let (fp, pc) = (self.memory.word(record)?, self.memory.word(record.checked_add(8)?)?);
            Some(processor::caller_of_record(record, fp, pc))
        });
        caller.map_or(Step::End(Outcome::CutOff), Step::Caller)
    }

    /// Works out a frame pointer that no callee saved: it points just below the return address, which
    /// is the first above the function's locals. Those are skipped by their size in the prologue,
    /// because they may hold return addresses of earlier calls.
    fn find_frame_pointer(&mut self) -> Option<u64> {
        /// Room for saved registers between the locals and the frame pointer.
        const NEAR: u64 = 64;
        let function = self.code.and_then(|(binary, address)| {
            let start = binary.call_frames().function_at(binary, address)?;
            let code = binary.bytes_at(start).get(..(address - start) as usize)?;
            Some((self.cursor.address() - (address - start), processor::locals_size(code)))
        });
        let lowest = self.cursor.registers.sp.checked_add(function.map_or(0, |(_, locals)| locals))?;
        let mut doubtful = None;
        for record in (lowest..lowest.saturating_add(SCAN_BYTES)).step_by(8) {
            let Some((saved, pc)) = self.memory.word(record).zip(self.memory.word(record + 8)) else { break };
            let Some(call) = self.call_before(pc) else { continue };
            let is_chained = saved > record && saved - record < SCAN_BYTES;
            let calls_here = function.is_some_and(|(start, _)| call == Call::To(start));
            let may_call_here = function.is_none() || call == Call::Indirect || record - lowest < NEAR;
            if calls_here || (is_chained && may_call_here) {
                return Some(record);
            }
            if record - lowest < NEAR && function.is_some() {
                doubtful.get_or_insert(record);
            }
            if doubtful.is_some() && record - lowest >= NEAR {
                break;
            }
        }
        doubtful
    }

    fn call_before(&mut self, word: u64) -> Option<Call> {
        let pc = processor::code_address(word);
        let start = pc.checked_sub(8)?;
        let before = match self.space.mapping(start)?.locate(start) {
            Some((binary, address)) => *binary.bytes_at(address).first_chunk()?,
            None => self.memory.word(start)?.to_le_bytes(),
        };
        processor::call_ending_at(pc, before)
    }
}

/// A call instruction.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Call {
    To(u64),
    Indirect,
}

/// A value, unless it was computed from [`MISSING`].
pub(super) fn known(value: u64) -> Option<u64> {
    (value.abs_diff(MISSING) > u32::MAX.into()).then_some(value)
}
