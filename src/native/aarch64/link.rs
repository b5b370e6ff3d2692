//! The caller of a function whose return address is in the link register, when that is not known. The
//! kernel does not show it for a blocked thread, and many system calls are made without a frame.
//!
//! The caller has saved its own return address, and the call before that address names the caller.
//! Among the caller's calls is one that leads to where the thread is.

use super::instruction::{self, BYTES};
use super::layout::{layout, stack_pointer};
use super::{code_address, flow};
use crate::native::unwind::{Call, MISSING, SCAN_BYTES, call_before};
use crate::native::{AddressSpace, Memory, Outcome, Registers, Step};

/// How many return addresses are tried. Earlier calls leave stale ones among a function's locals.
const CANDIDATES: usize = 16;

/// `caller` has what is known without the link register, and `pc` is where its callee stands.
pub fn unlinked_caller(pc: u64, caller: Registers, space: &AddressSpace, memory: &mut dyn Memory) -> Step {
    let mut search = Search { pc, caller, space, memory };
    let (mut tried, mut likeliest) = (0, None);
    for slot in (caller.sp..caller.sp.saturating_add(SCAN_BYTES)).step_by(8) {
        let Some(word) = search.memory.word(slot).filter(|_| tried < CANDIDATES) else { break };
        let Some(call) = call_before(word, space, search.memory) else { continue };
        if let Call::To(function) = call
            && let Some(step) = search.caller_in(function, slot)
        {
            return step;
        }
        tried += 1;
        let fp = search.memory.word(slot.wrapping_sub(8)).filter(|&fp| fp > slot && fp - slot < SCAN_BYTES);
        if likeliest.is_none() && (fp.is_some() || call == Call::Indirect) {
            likeliest = Some((slot, fp, code_address(word)));
        }
    }
    // Where a pointer was called, the function cannot be named, but its return address leads on.
    likeliest.map_or(Step::End(Outcome::CutOff), |(slot, fp, back)| {
        let sp = stack_pointer(back, fp, slot.wrapping_add(8), space, memory);
        Step::Interrupted(Registers { pc: MISSING, sp, fp, lr: Some(back) })
    })
}

struct Search<'a> {
    pc: u64,
    caller: Registers,
    space: &'a AddressSpace,
    memory: &'a mut dyn Memory,
}

impl Search<'_> {
    /// The caller, if it is `function` and keeps its return address at `slot`.
    fn caller_in(&mut self, function: u64, slot: u64) -> Option<Step> {
        let Search { pc, caller, space, .. } = *self;
        let mut calls =
            flow::calls_from(function, space, self.memory).into_iter().filter_map(|(back, target)| {
                let layout =
                    layout(space, back).filter(|layout| layout.return_address == slot - caller.sp)?;
                flow::leads_to(target, pc, self.memory).then_some((back, layout))
            });
        let (back, layout) = calls.next()?;
        if calls.next().is_none() {
            return Some(Step::Caller(Registers { pc: back, ..caller }));
        }
        // Any one of the calls might be the wrong line, so it is shown as it stood on entry.
        Some(Step::Interrupted(Registers {
            pc: self.entry(function),
            sp: caller.sp.checked_add(layout.size)?,
            fp: layout.has_record.then(|| self.memory.word(slot.wrapping_sub(8))).flatten(),
            lr: self.memory.word(slot),
        }))
    }

    /// The function that a call enters, past the stub if it is in a library.
    fn entry(&mut self, target: u64) -> u64 {
        // A stub may start with a landing pad.
        let mut starts = [target, target.wrapping_add(BYTES)].into_iter();
        starts.find_map(|start| instruction::stub_target(start, self.memory)).unwrap_or(target)
    }
}
