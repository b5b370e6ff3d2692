//! What unwinding must know about AArch64.

use super::unwind::{Call, MISSING, Memory, Registers, known};
use framehop::aarch64::UnwindRegsAarch64;

/// `mov x8, #139; svc #0`, to which a signal handler returns.
pub const SIGNAL_RETURN: &[u8] = &[0x68, 0x11, 0x80, 0xd2, 0x01, 0x00, 0x00, 0xd4];

pub fn to_framehop(registers: Registers) -> UnwindRegsAarch64 {
    UnwindRegsAarch64::new(registers.lr.unwrap_or(MISSING), registers.sp, registers.fp.unwrap_or(MISSING))
}

pub fn from_framehop(pc: u64, registers: &UnwindRegsAarch64) -> Registers {
    Registers { pc: code_address(pc), sp: registers.sp(), fp: known(registers.fp()), lr: Some(pc) }
}

/// A return address without its pointer authentication code.
pub fn code_address(word: u64) -> u64 {
    word & ((1 << 48) - 1)
}

/// The record does not tell where its frame ends. gcc puts the caller's record at the bottom of the
/// caller's frame, so that stands in for the stack pointer.
pub fn caller_of_record(record: u64, fp: u64, pc: u64) -> Registers {
    Registers { pc: code_address(pc), sp: fp.max(record.wrapping_add(16)), fp: Some(fp), lr: Some(pc) }
}

/// The registers in the `ucontext_t` that the kernel put after the `siginfo_t` at `sp`.
pub fn signal_context(sp: u64, memory: &mut dyn Memory) -> Option<Registers> {
    let mut register = |index: u64| memory.word(sp.checked_add(128 + 184 + 8 * index)?);
    Some(Registers { fp: Some(register(29)?), lr: Some(register(30)?), sp: register(31)?, pc: register(32)? })
}

/// The caller of a function that is about to return.
pub fn frameless_caller(registers: Registers, memory: &mut dyn Memory) -> Option<Registers> {
    const RET: u32 = 0xd65f_03c0;
    let pc = code_address(registers.lr?);
    (memory.word(registers.pc)? as u32 == RET).then_some(Registers { pc, ..registers })
}

/// Where the frame record lies among the locals differs by compiler, so nothing can be skipped.
pub fn locals_size(_code: &[u8]) -> u64 {
    0
}

/// The call, if any, whose last bytes are these.
pub fn call_ending_at(end: u64, bytes: [u8; 8]) -> Option<Call> {
    let instruction = (u64::from_le_bytes(bytes) >> 32) as u32;
    let is_bl = instruction >> 26 == 0b100101;
    let is_blr = instruction & 0xffff_fc1f == 0xd63f_0000;
    let distance = i64::from((instruction << 6) as i32 >> 4);
    is_bl.then(|| Call::To(end.wrapping_add_signed(distance - 4))).or(is_blr.then_some(Call::Indirect))
}
