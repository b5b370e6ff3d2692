//! The few kinds of instruction that tell where a function goes and where it keeps its return address.

use crate::native::Memory;

pub const BYTES: u64 = 4;
const LR: u32 = 30;
/// `br x17`, with which stubs leave.
const TAIL_CALL: u32 = 0xd61f_0220;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Instruction {
    Call(u64),
    IndirectCall,
    Jump(u64),
    /// A jump that may not be taken.
    Branch(u64),
    IndirectJump,
    /// Leaves the function, with the return address in the link register.
    Return,
    SaveLink,
    RestoreLink,
    /// Adds to the stack pointer.
    MoveStack(i64),
    Other,
}

impl Instruction {
    /// A stub through which a library is called counts as one jump, to where it leads now.
    pub fn read(address: u64, memory: &mut dyn Memory) -> Option<Instruction> {
        let bits = memory.word(address)? as u32;
        Some(
            stub_target(address, memory)
                .map_or_else(|| Instruction::decode(address, bits), Instruction::Jump),
        )
    }

    pub fn decode(address: u64, bits: u32) -> Instruction {
        let is = |mask: u32, pattern: u32| bits & mask == pattern;
        let target = |low, width| address.wrapping_add_signed(4 * signed(bits, low, width));
        let (first, second) = (bits & 31, bits >> 10 & 31);
        let is_pair = is(0xfe00_0000, 0xa800_0000);
        let is_single = is(0xfe80_0000, 0xf800_0000);
        let is_load = bits >> 22 & 1 == 1;
        if is(0xfc00_0000, 0x9400_0000) {
            Instruction::Call(target(0, 26))
        } else if is(0xfc00_0000, 0x1400_0000) {
            Instruction::Jump(target(0, 26))
        } else if is(0xff00_0000, 0x5400_0000) || is(0x7e00_0000, 0x3400_0000) {
            Instruction::Branch(target(5, 19))
        } else if is(0x7e00_0000, 0x3600_0000) {
            Instruction::Branch(target(5, 14))
        } else if is(0xfeff_f000, 0xd63f_0000) {
            Instruction::IndirectCall
        } else if is(0xffff_f000, 0xd65f_0000) || bits == TAIL_CALL {
            Instruction::Return
        } else if is(0xfeff_f000, 0xd61f_0000) {
            Instruction::IndirectJump
        } else if (is_pair || is_single) && first == LR || is_pair && second == LR {
            if is_load { Instruction::RestoreLink } else { Instruction::SaveLink }
        } else {
            stack_move(bits).map_or(Instruction::Other, Instruction::MoveStack)
        }
    }
}

/// `add sp, sp, #n` or `sub`, and loads and stores of general registers that update `sp`.
fn stack_move(bits: u32) -> Option<i64> {
    let amount = i64::from(bits >> 10 & 0xfff) << (12 * (bits >> 22 & 1));
    match (bits & 0xff80_03ff, bits & 0xfe80_03e0, bits & 0xffa0_07e0) {
        (0x9100_03ff, _, _) => Some(amount),
        (0xd100_03ff, _, _) => Some(-amount),
        (_, 0xa880_03e0, _) => Some(8 * signed(bits, 15, 7)),
        (_, _, 0xf800_07e0) => Some(signed(bits, 12, 9)),
        _ => None,
    }
}

/// What `adrp x16, page; ldr x17, [x16, #offset]` loads, which is how a stub starts.
pub fn stub_target(address: u64, memory: &mut dyn Memory) -> Option<u64> {
    let two = memory.word(address).filter(|two| two & 0xffc0_03ff_9f00_001f == 0xf940_0211_9000_0010)?;
    let pages = signed(two as u32, 5, 19) << 2 | (two >> 29 & 3) as i64;
    let offset = 8 * (two >> 42 & 0xfff) as i64;
    memory.word((address & !0xfff).wrapping_add_signed((pages << 12) + offset))
}

fn signed(bits: u32, low: u32, width: u32) -> i64 {
    i64::from((bits << (32 - low - width)) as i32 >> (32 - width))
}

#[cfg(test)]
mod tests {
    use super::Instruction::*;
    use super::*;

    /// As the GNU assembler encodes them.
    #[test]
    fn instructions_are_told_apart() {
        let cases = [
            ("bl .-16", 0x97ff_fffc, Call(0xff0)),
            ("blr x3", 0xd63f_0060, IndirectCall),
            ("blraaz x3", 0xd63f_087f, IndirectCall),
            ("b .+32", 0x1400_0008, Jump(0x1020)),
            ("b.ne .-8", 0x54ff_ffc1, Branch(0xff8)),
            ("cbz w1, .+8", 0x3400_0041, Branch(0x1008)),
            ("tbnz x1, #40, .-4", 0xb747_ffe1, Branch(0xffc)),
            ("br x1", 0xd61f_0020, IndirectJump),
            ("br x17", 0xd61f_0220, Return),
            ("ret", 0xd65f_03c0, Return),
            ("retaa", 0xd65f_0bff, Return),
            ("stp x29, x30, [sp, #-48]!", 0xa9bd_7bfd, SaveLink),
            ("str x30, [sp, #16]", 0xf900_0bfe, SaveLink),
            ("ldp x30, x19, [sp], #16", 0xa8c1_4ffe, RestoreLink),
            ("ldr x30, [sp], #16", 0xf841_07fe, RestoreLink),
            ("sub sp, sp, #0x2000", 0xd140_0bff, MoveStack(-0x2000)),
            ("add sp, sp, #32", 0x9100_83ff, MoveStack(32)),
            ("stp x19, x20, [sp, #-32]!", 0xa9be_53f3, MoveStack(-32)),
            ("ldr x19, [sp], #16", 0xf841_07f3, MoveStack(16)),
            ("stp x19, x20, [sp, #16]", 0xa901_53f3, Other),
            ("mov x29, sp", 0x9100_03fd, Other),
        ];
        for (text, bits, expected) in cases {
            assert_eq!(Instruction::decode(0x1000, bits), expected, "{text}");
        }
    }
}
