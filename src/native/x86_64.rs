//! What unwinding must know about x86-64.

use super::unwind::{Call, MISSING, known};
use super::{AddressSpace, Memory, Registers, Step};
use framehop::x86_64::UnwindRegsX86_64;

pub const ARCHITECTURE: object::Architecture = object::Architecture::X86_64;
/// `mov $15, %rax; syscall`, to which a signal handler returns.
pub const SIGNAL_RETURN: &[u8] = &[0x48, 0xc7, 0xc0, 0x0f, 0, 0, 0, 0x0f, 0x05];
/// Where a table has no rule, framehop takes an interrupted function to have no frame, as suits stubs.
pub const FRAMEHOP_MAY_GUESS: bool = true;

/// framehop reads this processor's tables as they are.
pub fn mended_table(_section: &[u8], _is_eh_frame: bool) -> Option<Vec<u8>> {
    None
}

/// There is no link register, so a return address that is not known needs the frame pointer.
pub fn unlinked_caller(_pc: u64, _caller: Registers, _: &AddressSpace, _: &mut dyn Memory) -> Step {
    Step::FramePointer
}

pub fn to_framehop(registers: Registers) -> UnwindRegsX86_64 {
    UnwindRegsX86_64::new(registers.pc, registers.sp, registers.fp.unwrap_or(MISSING))
}

pub fn from_framehop(pc: u64, registers: &UnwindRegsX86_64) -> Registers {
    Registers { pc, sp: registers.sp(), fp: known(registers.bp()), lr: None }
}

pub fn code_address(word: u64) -> u64 {
    word
}

pub fn caller_of_record(record: u64, _: &AddressSpace, memory: &mut dyn Memory) -> Option<Registers> {
    let (fp, pc) = (memory.word(record)?, memory.word(record.checked_add(8)?)?);
    Some(Registers { pc, sp: record.wrapping_add(16), fp: Some(fp), lr: None })
}

/// The registers in the `ucontext_t` that the kernel put at `sp` for a signal handler.
pub fn signal_context(sp: u64, memory: &mut dyn Memory) -> Option<Registers> {
    let mut register = |index: u64| memory.word(sp.checked_add(40 + 8 * index)?);
    Some(Registers { fp: Some(register(10)?), sp: register(15)?, pc: register(16)?, lr: None })
}

/// The caller of a function that is just setting up its frame pointer, or has just given it up.
pub fn frameless_caller(registers: Registers, memory: &mut dyn Memory) -> Option<Registers> {
    const PUSH_RBP: u8 = 0x55;
    const RET: u8 = 0xc3;
    let pushed = match memory.word(registers.pc.checked_sub(1)?)?.to_le_bytes() {
        [_, PUSH_RBP | RET, ..] => 0,
        [PUSH_RBP, 0x48, 0x89, 0xe5, ..] | [PUSH_RBP, 0x48, 0x8b, 0xec, ..] => 8,
        _ => return None,
    };
    let slot = registers.sp.checked_add(pushed)?;
    Some(Registers { pc: memory.word(slot)?, sp: slot + 8, ..registers })
}

/// The bytes that a function's prologue reserves once it has set its frame pointer.
pub fn locals_size(code: &[u8]) -> u64 {
    const MOV_RSP_RBP: &[u8] = &[0x48, 0x89, 0xe5];
    let Some(start) = memchr::memmem::find(code, MOV_RSP_RBP) else { return 0 };
    let reserved = (start..code.len().min(start + 64)).find_map(|at| match code[at..] {
        [0x48, 0x83, 0xec, size, ..] => Some(size.into()),
        [0x48, 0x81, 0xec, a, b, c, d, ..] => Some(u32::from_le_bytes([a, b, c, d]).into()),
        // `add $-128, %rsp`
        [0x48, 0x83, 0xc4, 0x80, ..] => Some(128),
        _ => None,
    });
    reserved.unwrap_or(0)
}

/// The call, if any, whose last bytes are these.
pub fn call_ending_at(end: u64, bytes: [u8; 8]) -> Option<Call> {
    if let [.., 0xe8, a, b, c, d] = bytes {
        return Some(Call::To(end.wrapping_add_signed(i32::from_le_bytes([a, b, c, d]).into())));
    }
    // Opcode ff with 2 in the middle of the next byte, and then up to five bytes of operand.
    let is_call = |length: usize| bytes[8 - length] == 0xff && bytes[9 - length] & 0x38 == 0x10;
    [2, 3, 4, 6, 7].into_iter().any(is_call).then_some(Call::Indirect)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_size_of_locals_is_read_from_the_prologue() {
        assert_eq!(locals_size(&[0x55, 0x48, 0x89, 0xe5, 0x53, 0x48, 0x83, 0xec, 0x28]), 0x28);
        assert_eq!(locals_size(&[0x55, 0x48, 0x89, 0xe5, 0x48, 0x81, 0xec, 0x10, 0x20, 0, 0]), 0x2010);
        assert_eq!(locals_size(&[0x48, 0x83, 0xec, 0x28]), 0);
    }

    #[test]
    fn calls_are_told_from_other_instructions() {
        assert_eq!(call_ending_at(0x1000, [0, 0, 0, 0xe8, 0xf0, 0xff, 0xff, 0xff]), Some(Call::To(0xff0)));
        assert_eq!(call_ending_at(0x1000, [0, 0, 0, 0, 0, 0, 0xff, 0xd0]), Some(Call::Indirect));
        assert_eq!(call_ending_at(0x1000, [0, 0, 0, 0, 0, 0, 0xff, 0xe0]), None);
    }
}
