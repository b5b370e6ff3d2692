//! What unwinding must know about AArch64.

mod flow;
mod instruction;
mod layout;
mod link;
mod signing;

pub use link::unlinked_caller;
pub use signing::mended_table;

use super::unwind::{Call, MISSING, known};
use super::{AddressSpace, Memory, Registers};
use framehop::aarch64::UnwindRegsAarch64;
use instruction::Instruction;

pub const ARCHITECTURE: object::Architecture = object::Architecture::Aarch64;
/// `mov x8, #139; svc #0`, to which a signal handler returns.
pub const SIGNAL_RETURN: &[u8] = &[0x68, 0x11, 0x80, 0xd2, 0x01, 0x00, 0x00, 0xd4];
/// Where a table has no rule, framehop would trust a stale link register and misplace the stack pointer.
pub const FRAMEHOP_MAY_GUESS: bool = false;

pub fn to_framehop(registers: Registers) -> UnwindRegsAarch64 {
    UnwindRegsAarch64::new(registers.lr.unwrap_or(MISSING), registers.sp, registers.fp.unwrap_or(MISSING))
}

pub fn from_framehop(pc: u64, registers: &UnwindRegsAarch64) -> Registers {
    let pc = known(pc).map_or(MISSING, code_address);
    Registers { pc, sp: registers.sp(), fp: known(registers.fp()), lr: None }
}

/// A return address without its pointer authentication code.
pub fn code_address(word: u64) -> u64 {
    word & ((1 << 48) - 1)
}

pub fn caller_of_record(record: u64, space: &AddressSpace, memory: &mut dyn Memory) -> Option<Registers> {
    let (fp, pc) = (Some(memory.word(record)?), code_address(memory.word(record.checked_add(8)?)?));
    let sp = layout::stack_pointer(pc, fp, record.checked_add(16)?, space, memory);
    Some(Registers { pc, sp, fp, lr: None })
}

/// The registers in the `ucontext_t` that the kernel put after the `siginfo_t` at `sp`.
pub fn signal_context(sp: u64, memory: &mut dyn Memory) -> Option<Registers> {
    let mut register = |index: u64| memory.word(sp.checked_add(128 + 184 + 8 * index)?);
    Some(Registers { fp: Some(register(29)?), lr: Some(register(30)?), sp: register(31)?, pc: register(32)? })
}

/// The caller of a function that has not saved its return address, or has restored it.
pub fn frameless_caller(registers: Registers, memory: &mut dyn Memory) -> Option<Registers> {
    // A function that could not be named is given as it stood on entry.
    let size = known(registers.pc).map_or(Some(0), |pc| flow::frameless_size(pc, memory))?;
    let sp = registers.sp.checked_add(size)?;
    Some(Registers { pc: registers.lr.map_or(MISSING, code_address), sp, fp: registers.fp, lr: None })
}

/// Where the frame record lies among the locals differs by compiler, so nothing can be skipped.
pub fn locals_size(_code: &[u8]) -> u64 {
    0
}

/// The call, if any, whose last bytes are these.
pub fn call_ending_at(end: u64, bytes: [u8; 8]) -> Option<Call> {
    let bits = (u64::from_le_bytes(bytes) >> 32) as u32;
    match Instruction::decode(end.wrapping_sub(instruction::BYTES), bits) {
        Instruction::Call(target) => Some(Call::To(target)),
        Instruction::IndirectCall => Some(Call::Indirect),
        _ => None,
    }
}
