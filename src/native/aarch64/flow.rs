//! What can be learnt about a function by following its jumps.

use super::instruction::{BYTES, Instruction};
use crate::native::{AddressSpace, Memory};
use foldhash::HashSet;
use std::collections::VecDeque;

/// How many instructions one search visits at most.
const REACH: usize = 4096;

/// Addresses to visit once each, the nearest first, with what is known on the way there.
struct Paths<T> {
    queue: VecDeque<(u64, T)>,
    seen: HashSet<u64>,
}

impl<T: Copy> Paths<T> {
    fn from(start: u64, known: T) -> Paths<T> {
        Paths { queue: VecDeque::from([(start, known)]), seen: HashSet::default() }
    }

    fn next(&mut self, memory: &mut dyn Memory) -> Option<(u64, Instruction, T)> {
        while self.seen.len() < REACH {
            let (address, known) = self.queue.pop_front()?;
            if self.seen.insert(address)
                && let Some(instruction) = Instruction::read(address, memory)
            {
                return Some((address, instruction, known));
            }
        }
        None
    }

    /// Goes on to what may run next, but not into or past a call.
    fn follow(&mut self, address: u64, instruction: Instruction, known: T) {
        use Instruction::*;
        if let Jump(target) | Branch(target) = instruction {
            self.queue.push_back((target, known));
        }
        if !matches!(instruction, Call(_) | IndirectCall | Jump(_) | IndirectJump | Return) {
            self.queue.push_back((address.wrapping_add(BYTES), known));
        }
    }
}

/// If the return address of the function at `pc` is in the link register, the bytes that the function
/// has on the stack. The first thing that it goes on to do with that register tells.
pub fn frameless_size(pc: u64, memory: &mut dyn Memory) -> Option<u64> {
    let mut paths = Paths::from(pc, 0_i64);
    while let Some((address, instruction, freed)) = paths.next(memory) {
        match instruction {
            Instruction::Return | Instruction::SaveLink => return Some(freed.max(0) as u64),
            Instruction::RestoreLink | Instruction::Call(_) | Instruction::IndirectCall => return None,
            Instruction::MoveStack(bytes) => paths.follow(address, instruction, freed + bytes),
            _ => paths.follow(address, instruction, freed),
        }
    }
    None
}

/// Whether a call of `start` can get to `goal` with its return address still in the link register.
pub fn leads_to(start: u64, goal: u64, memory: &mut dyn Memory) -> bool {
    let mut paths = Paths::from(start, ());
    while let Some((address, instruction, ())) = paths.next(memory) {
        if address == goal {
            return true;
        }
        paths.follow(address, instruction, ());
    }
    false
}

/// The return address and the target of each direct call by a function, or by one that it jumps to.
pub fn calls_from(start: u64, space: &AddressSpace, memory: &mut dyn Memory) -> Vec<(u64, u64)> {
    let (mut paths, mut calls) = (Paths::from(start, ()), Vec::new());
    while let Some((address, instruction, ())) = paths.next(memory) {
        let next = address.wrapping_add(BYTES);
        let function = || space.function_at(address);
        let goes_on = match instruction {
            // Unless it never returns, and ends the function.
            Instruction::Call(_) | Instruction::IndirectCall => function() == space.function_at(next),
            // The cases of a `switch` are reached by no jump that could be followed.
            Instruction::Jump(_) | Instruction::IndirectJump | Instruction::Return => {
                function().is_some_and(|function| Some(function) == space.function_at(next))
            }
            _ => false,
        };
        paths.queue.extend(goes_on.then_some((next, ())));
        paths.follow(address, instruction, ());
        if let Instruction::Call(target) = instruction {
            calls.push((next, target));
        }
    }
    calls
}
