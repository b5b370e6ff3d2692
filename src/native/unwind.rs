//! From one thread's registers and memory to the addresses on its stack.

use super::call_frames::Table;
use super::memory::WithCode;
use super::{AddressSpace, Binary, Memory, processor};
use framehop::FrameAddress;
use std::rc::Rc;

/// Stops a damaged stack that leads in a circle.
const MAX_FRAMES: usize = 100_000;
/// Stands in for a register that is not known. No address is near it, so a use of it shows.
pub(super) const MISSING: u64 = 0x7ead << 48;
/// How far above the stack pointer a frame is looked for.
pub(super) const SCAN_BYTES: u64 = 256 << 10;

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
        let mapping = space.mapping(cursor.address());
        // A missing address stands for a function that could not be named.
        if mapping.is_none() && cursor.registers.pc != MISSING {
            addresses.extend((depth == 0).then_some(cursor.address()));
            return Outcome::Unmapped;
        }
        addresses.push(cursor.address());
        let code = mapping.and_then(|mapping| mapping.locate(cursor.address()));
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
    code: Option<(&'a Rc<Binary>, u64)>,
    memory: &'a mut dyn Memory,
}

impl Frame<'_> {
    fn step(&mut self) -> Step {
        let Cursor { registers, interrupted } = self.cursor;
        let Some((binary, address)) = self.code else { return self.step_without_table() };
        if binary.bytes_at(address + u64::from(!interrupted)).starts_with(processor::SIGNAL_RETURN) {
            let saved = processor::signal_context(registers.sp, self.memory);
            return saved.map_or(Step::End(Outcome::CutOff), Step::Interrupted);
        }
        let step = match binary.call_frames().table(binary, address) {
            Some(table) => self.follow_table(table, address),
            None => self.step_without_table(),
        };
        match step {
            Step::End(_) | Step::FramePointer if binary.is_entry(address) => Step::End(Outcome::Whole),
            step => step,
        }
    }

    fn step_without_table(&mut self) -> Step {
        let Cursor { registers, interrupted } = self.cursor;
        let frameless = interrupted.then(|| processor::frameless_caller(registers, &mut self.with_code()));
        frameless.flatten().map_or(Step::FramePointer, |caller| self.step_to(caller))
    }

    fn follow_table(&mut self, table: &Table, address: u64) -> Step {
        let address = match self.cursor.interrupted {
            true => FrameAddress::InstructionPointer(address),
            false => FrameAddress::ReturnAddress(std::num::NonZeroU64::MIN.saturating_add(address)),
        };
        // framehop takes a frame pointer of zero for the end, and one that leads down for damage. But
        // code without frame pointers may have anything there, so framehop is shown neither.
        let before = self.cursor.registers;
        let mut registers =
            processor::to_framehop(Registers { fp: before.fp.filter(|&fp| fp != 0), ..before });
        let (mut lacked_register, mut hidden_fp) = (false, before.fp);
        let stepped = table.step(address, &mut registers, |address| {
            lacked_register |= known(address).is_none();
            let word = self.memory.word(known(address)?)?;
            if Some(address) == before.fp && word <= address && self.space.mapping(word).is_none() {
                hidden_fp = Some(word);
                return Some(MISSING);
            }
            Some(word)
        });
        match stepped {
            _ if lacked_register => Step::FramePointer,
            Ok(Some(pc)) => {
                let caller = processor::from_framehop(pc, &registers);
                self.step_to(Registers { fp: caller.fp.or(hidden_fp), ..caller })
            }
            Ok(None) => Step::End(Outcome::Whole),
            Err(_) => Step::End(Outcome::CutOff),
        }
    }

    /// The caller's `pc` is missing if it was to come from a link register that is not known.
    fn step_to(&mut self, caller: Registers) -> Step {
        let (pc, space) = (self.cursor.registers.pc, self.space);
        match known(caller.pc) {
            Some(_) => Step::Caller(caller),
            None => processor::unlinked_caller(pc, caller, space, &mut self.with_code()),
        }
    }

    /// A frame pointer points at the caller's frame pointer, which is followed by the return address.
    fn follow_frame_pointer(&mut self) -> Step {
        let Registers { sp, fp, .. } = self.cursor.registers;
        let is_go = self.code.is_some_and(|(binary, _)| binary.is_go());
        if fp == Some(0) && is_go {
            return Step::End(Outcome::Whole);
        }
        // Go changes stacks within a function.
        let record = fp.or_else(|| self.find_frame_pointer()).filter(|&fp| fp >= sp || is_go);
        let caller = record.and_then(|record| processor::caller_of_record(record, self.space, self.memory));
        caller.map_or(Step::End(Outcome::CutOff), Step::Caller)
    }

    /// Works out a frame pointer that no callee saved: it points just below the return address, which
    /// is the first above the function's locals. Those are skipped by their size in the prologue,
    /// because they may hold return addresses of earlier calls.
    fn find_frame_pointer(&mut self) -> Option<u64> {
        /// Room for saved registers between the locals and the frame pointer.
        const NEAR: u64 = 64;
        let function = self.space.function_at(self.cursor.address()).and_then(|start| {
            let (binary, own) = self.space.locate(start)?;
            let code = binary.bytes_at(own).get(..self.cursor.address().checked_sub(start)? as usize)?;
            Some((start, processor::locals_size(code)))
        });
        let lowest = self.cursor.registers.sp.checked_add(function.map_or(0, |(_, locals)| locals))?;
        let mut doubtful = None;
        for record in (lowest..lowest.saturating_add(SCAN_BYTES)).step_by(8) {
            let Some((saved, pc)) = self.memory.word(record).zip(self.memory.word(record + 8)) else { break };
            let Some(call) = call_before(pc, self.space, self.memory) else { continue };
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

    fn with_code(&mut self) -> WithCode<'_> {
        WithCode { space: self.space, memory: self.memory }
    }
}

/// A call instruction.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Call {
    To(u64),
    Indirect,
}

/// The call that returns to a word, if the word is a return address.
pub(super) fn call_before(word: u64, space: &AddressSpace, memory: &mut dyn Memory) -> Option<Call> {
    let pc = processor::code_address(word);
    let start = pc.checked_sub(8).filter(|&start| space.mapping(start).is_some())?;
    processor::call_ending_at(pc, WithCode { space, memory }.word(start)?.to_le_bytes())
}

/// A value, unless it was computed from [`MISSING`].
pub(super) fn known(value: u64) -> Option<u64> {
    (value.abs_diff(MISSING) > u32::MAX.into()).then_some(value)
}
