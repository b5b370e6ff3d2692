//! Where a frame lies. A function may keep its frame record anywhere in its frame, so unlike on x86-64
//! the record does not tell its caller's stack pointer, from which that caller's table counts.

use crate::native::unwind::{Call, MISSING, call_before, known};
use crate::native::{AddressSpace, Memory};
use framehop::FrameAddress;
use framehop::aarch64::UnwindRegsAarch64;

/// How far above a frame's record its end is looked for.
const LOCALS_BYTES: u64 = 8 << 10;

/// A frame of fixed size, in bytes above its stack pointer.
#[derive(Clone, Copy)]
pub struct Layout {
    pub size: u64,
    pub return_address: u64,
    /// Whether the caller's frame pointer is saved just below the return address.
    pub has_record: bool,
}

/// The frame of the function that a call returns to. framehop does not show its rules, so it is made
/// to unwind a stack on which every word holds its own address.
pub fn layout(space: &AddressSpace, return_address: u64) -> Option<Layout> {
    const SP: u64 = 1 << 32;
    let (binary, address) = space.locate(return_address.checked_sub(1)?)?;
    let mut registers = UnwindRegsAarch64::new(MISSING, SP, MISSING);
    let table = binary.call_frames().table(binary, address)?;
    let slot = table.step(FrameAddress::from_return_address(address + 1)?, &mut registers, known).ok()??;
    Some(Layout {
        size: registers.sp().checked_sub(SP)?,
        return_address: known(slot)?.checked_sub(SP)?,
        // Go always has one, which its tables leave out.
        has_record: registers.fp() == slot - 8 || binary.is_go(),
    })
}

/// The stack pointer, at `lowest` or above, of the function that a call returns to. Its own record tells,
/// and if it has none, the place of its return address.
pub fn stack_pointer(
    return_address: u64,
    fp: Option<u64>,
    lowest: u64,
    space: &AddressSpace,
    memory: &mut dyn Memory,
) -> u64 {
    // Go keeps the record just below the stack pointer, which is known even without a table.
    if let Some(fp) = fp.filter(|_| space.locate(return_address).is_some_and(|(binary, _)| binary.is_go())) {
        return fp.wrapping_add(8);
    }
    let Some(layout) = layout(space, return_address) else { return lowest };
    if let Some(fp) = fp.filter(|_| layout.has_record) {
        return fp.wrapping_add(8).wrapping_sub(layout.return_address).max(lowest);
    }
    let function = space.function_at(return_address - 1);
    let (aligned, mut doubtful) = (lowest.wrapping_add(15) & !15, None);
    for sp in (0..LOCALS_BYTES).step_by(16).map(|offset| aligned.wrapping_add(offset)) {
        let word = memory.word(sp.wrapping_add(layout.return_address));
        match word.and_then(|word| call_before(word, space, memory)) {
            Some(Call::To(target)) if Some(target) == function => return sp,
            Some(_) => doubtful = doubtful.or(Some(sp)),
            None => {}
        }
    }
    doubtful.unwrap_or(lowest)
}
