//! Unwinds managed frames on x86-64 by their unwind codes, as Microsoft's "x64 exception handling"
//! describes them. Frame pointers would not do: a small method has none, and a method that was
//! replaced while it ran has one that skips its caller.

use super::functions::{Function, Table};
use crate::native::{Cursor, Memory, Registers, Step};
use crate::record::Process;
use crate::record::runtimes::fields::Fields;
use crate::record::runtimes::recent::Recent;
use std::ops::Range;

const RBP: u8 = 5;

/// Where a frame keeps its caller's registers.
#[derive(Debug, Default, Clone, Copy, PartialEq, Eq)]
struct Rule {
    /// In a method that allocates on the stack, the offsets count from this far below rbp, and not
    /// from rsp.
    below_fp: Option<u64>,
    return_address: u64,
    saved_fp: Option<u64>,
}

#[derive(Default)]
pub struct Unwinder {
    /// Of the mappings below.
    generation: u64,
    /// In order, with neighbours joined.
    all_code: Vec<Range<u64>>,
    libraries: Vec<Range<u64>>,
    assemblies: Vec<(Range<u64>, Table)>,
    /// By pc, and whether it was interrupted there. `None` for a stub. The code of dynamic methods and
    /// unloaded assemblies is freed for others.
    rules: Recent<(u64, bool), Option<Rule>>,
}

impl Unwinder {
    pub fn update(&mut self, process: &Process) {
        self.rules.forget_old();
        if std::mem::replace(&mut self.generation, process.generation) == process.generation {
            return;
        }
        let (mut known, memory) = (std::mem::take(&mut self.assemblies), &mut process.memory());
        let runs = process.mappings.chunk_by(|lower, upper| lower.range.end == upper.range.start);
        self.all_code = runs.map(|run| run[0].range.start..run[run.len() - 1].range.end).collect();
        self.libraries.clear();
        for mapping in &process.mappings {
            let range = mapping.range.clone();
            if mapping.path.extension().is_some_and(|extension| extension == "dll") {
                let kept = known.extract_if(.., |(code, _)| *code == range).next();
                self.assemblies
                    .extend(kept.or_else(|| Some((range.clone(), Table::of_assembly(&range, memory)?))));
            } else if !mapping.path.as_os_str().is_empty() && !mapping.path.starts_with("/memfd:doublemapper")
            {
                self.libraries.push(range);
            }
        }
        self.rules.known.retain(|_, rule| rule.is_some());
    }

    pub fn is_precompiled(&self, address: u64) -> bool {
        self.assembly_at(address).is_some()
    }

    fn assembly_at(&self, address: u64) -> Option<&Table> {
        self.assemblies.iter().find(|(code, _)| code.contains(&address)).map(|(_, table)| table)
    }

    /// Whether a thread was interrupted at this address in generated code that belongs to no method.
    pub fn is_stub(&self, address: u64) -> bool {
        self.rules.known.get(&(address, true)) == Some(&None)
    }

    /// `None` for native code, and on other processors, where every method keeps a frame pointer.
    pub fn step(&mut self, cursor: &Cursor, memory: &mut dyn Memory) -> Option<Step> {
        let address = cursor.address();
        if cfg!(not(target_arch = "x86_64")) || self.libraries.iter().any(|code| code.contains(&address)) {
            return None;
        }
        let key = (cursor.registers.pc, cursor.interrupted);
        let rule = self.rules.known.get(&key).copied().unwrap_or_else(|| {
            let rule = self.function_at(address, memory).and_then(|function| rule(cursor, &function, memory));
            *self.rules.known.entry(key).or_insert(rule)
        });
        let rule =
            rule.or_else(|| cursor.interrupted.then(|| self.stub_rule(cursor.registers.sp, memory)))?;
        rule.apply(cursor.registers, memory).map(Step::Caller)
    }

    fn function_at(&self, address: u64, memory: &mut dyn Memory) -> Option<Function> {
        if let Some(table) = self.assembly_at(address) {
            return table.function_at(address, memory);
        }
        // Code that was mapped during this pause is not listed yet.
        let lowest = self.all_code.iter().find(|code| code.contains(&address)).map_or(0, |code| code.start);
        Table::of_method(address, lowest, memory)?.function_at(address, memory)
    }

    /// A stub has no frame, but the one that dispatches interface calls pushes a register.
    fn stub_rule(&self, sp: u64, memory: &mut dyn Memory) -> Rule {
        let holds_code = |&offset: &u64| {
            memory.field(sp, offset).is_some_and(|word| self.all_code.iter().any(|code| code.contains(&word)))
        };
        Rule { return_address: [0, 8].into_iter().find(holds_code).unwrap_or(0), ..Rule::default() }
    }
}

fn rule(cursor: &Cursor, function: &Function, memory: &mut dyn Memory) -> Option<Rule> {
    let mut bytes = |start: u64, count: usize| -> Vec<u8> { memory.bytes(start).take(count).collect() };
    let pc = cursor.registers.pc;
    let in_epilog = cursor.interrupted.then(|| Rule::of_epilog(&bytes(pc, 24))).flatten();
    in_epilog.or_else(|| Rule::of_codes(&bytes(function.unwind_info, 128), pc - function.start))
}

impl Rule {
    /// Each code undoes one instruction of the prolog, last first, if execution is past it.
    fn of_codes(info: &[u8], executed: u64) -> Option<Rule> {
        let &[_version, _prolog_bytes, count, frame_register] = info.first_chunk()?;
        let mut slots = info[4..].as_chunks::<2>().0.get(..count.into())?.iter().copied();
        let mut rule = Rule::default();
        while let Some([end, operation]) = slots.next() {
            let (operation, argument) = (operation & 0xf, operation >> 4);
            let mut next = || slots.next().map(|slot| u64::from(u16::from_le_bytes(slot)));
            let mut after = rule;
            match (operation, argument) {
                (0, register) => after.pop(register),
                (1, 0) => after.return_address += 8 * next()?,
                (1, _) => after.return_address += next()? | next()? << 16,
                (2, words) => after.return_address += 8 + 8 * u64::from(words),
                (3, _) => {
                    after = Rule { below_fp: Some(16 * u64::from(frame_register >> 4)), ..Rule::default() }
                }
                // The same with a larger offset, which the runtime added for Unix.
                (11, _) => after = Rule { below_fp: Some(16 * (next()? | next()? << 16)), ..Rule::default() },
                (4, RBP) => after.saved_fp = Some(8 * next()?),
                (4 | 8, _) => drop(next()),
                (5 | 9, _) => drop((next(), next())),
                _ => return None,
            }
            if executed >= end.into() {
                rule = after;
            }
        }
        Some(rule)
    }

    /// The JIT pops registers only on its way out.
    fn of_epilog(mut code: &[u8]) -> Option<Rule> {
        let mut rule = Rule::default();
        loop {
            code = match code {
                [pop @ 0x58..=0x5f, rest @ ..] => (rule.pop(pop - 0x58), rest).1,
                [0x41, pop @ 0x58..=0x5f, rest @ ..] => (rule.pop(pop - 0x50), rest).1,
                // A return, or a tail call through memory or a register.
                [0xc3, ..]
                | [0xff, 0x25, ..]
                | [0x48 | 0x49, 0xff, 0x20..=0x27 | 0x60..=0x67 | 0xe0..=0xe7, ..] => return Some(rule),
                _ => return (rule.return_address > 0).then_some(rule),
            };
        }
    }

    fn pop(&mut self, register: u8) {
        if register == RBP {
            self.saved_fp = Some(self.return_address);
        }
        self.return_address += 8;
    }

    fn apply(self, callee: Registers, memory: &mut dyn Memory) -> Option<Registers> {
        let base = match self.below_fp {
            Some(distance) => callee.fp?.checked_sub(distance).filter(|&base| base >= callee.sp)?,
            None => callee.sp,
        };
        let slot = base.checked_add(self.return_address)?;
        let fp = self.saved_fp.map_or(callee.fp, |offset| memory.word(base.wrapping_add(offset)));
        Some(Registers { pc: memory.word(slot)?, sp: slot.wrapping_add(8), fp, lr: None })
    }
}

#[cfg(test)]
mod tests {
    use super::Rule;

    fn rule(return_address: u64, saved_fp: Option<u64>) -> Option<Rule> {
        Some(Rule { below_fp: None, return_address, saved_fp })
    }

    #[test]
    fn only_the_part_of_a_prolog_that_has_run_is_undone() {
        // push rbp; push rbx; sub rsp, 0x128
        let info = [1, 9, 4, 0, 9, 0x01, 0x25, 0, 2, 0x30, 1, 0x50];
        assert_eq!(Rule::of_codes(&info, 0), rule(0, None));
        assert_eq!(Rule::of_codes(&info, 2), rule(16, Some(8)));
        assert_eq!(Rule::of_codes(&info, 40), rule(0x138, Some(0x130)));
        assert_eq!(Rule::of_codes(&info[..8], 40), None);
    }

    #[test]
    fn a_method_that_allocates_on_the_stack_is_unwound_from_its_frame_pointer() {
        // push rbp; sub rsp, 32; lea rbp, [rsp + 32]
        let info = [1, 10, 3, 0x25, 10, 0x03, 5, 0x32, 1, 0x50];
        assert_eq!(
            Rule::of_codes(&info, 40),
            Some(Rule { below_fp: Some(32), return_address: 40, saved_fp: Some(32) })
        );
    }

    #[test]
    fn an_epilog_is_read_from_its_instructions() {
        assert_eq!(Rule::of_epilog(&[0x5b, 0x41, 0x5d, 0x5d, 0xc3]), rule(24, Some(16)));
        assert_eq!(Rule::of_epilog(&[0xc3]), rule(0, None));
        assert_eq!(Rule::of_epilog(&[0x48, 0x83, 0xc4, 0x08, 0xc3]), None);
    }
}
