//! Goroutines and the threads that run them.

use crate::native::{Cursor, Memory, Outcome, Registers, Step};
use crate::record::budget::Budget;
use crate::record::runtimes::fields::Fields;
use foldhash::HashMap;
use std::ops::Range;

// Offsets in the runtime's `g`, a goroutine. Assembly code and linkers depend on them.
const STACK_LOW: u64 = 0;
const STACK_HIGH: u64 = 8;
const M: u64 = 48;
const SAVED_SP: u64 = 56;
const SAVED_PC: u64 = 64;
const SAVED_G: u64 = 72;
/// `curg` lies within this many words of the start of an `m`, a thread, whose first word is its `g0`.
const M_WORDS: u64 = 32;
const MAX_GOROUTINES: u64 = 20_000;

/// Functions that call on the thread's stack, having saved the goroutine's place in its `g`.
const SWITCHES: [&str; 3] = ["runtime.systemstack", GROW, "runtime.asmcgocall"];
const GROW: &str = "runtime.morestack";
/// Functions that call the vDSO on the thread's stack and keep their frame pointer.
const CLOCKS: [&str; 3] = ["runtime.nanotime1", "runtime.walltime", "time.now"];
/// Functions that nothing called.
const ROOTS: [&str; 4] = ["runtime.mcall", "runtime.mstart", "runtime.goexit", "runtime.rt0_go"];
const MAIN: &str = "runtime.main";
const PARK: &str = "runtime.gopark";
/// The slice of pointers to all goroutines, the main one first.
pub const GOROUTINES: &str = "runtime.allgs";

pub struct Scheduler {
    /// The extent of each function that [`known_name`] accepts.
    functions: Vec<(&'static str, Range<u64>)>,
    /// The address of [`GOROUTINES`].
    goroutines: Option<u64>,
    /// Each thread's `m`, by the extent of its own stack, which a later thread may get too.
    threads: HashMap<Range<u64>, u64>,
    search: Budget,
}

/// The name of a function of the runtime that matters here.
pub fn known_name(name: &str) -> Option<&'static str> {
    let mut names = SWITCHES.into_iter().chain(CLOCKS).chain(ROOTS).chain([MAIN, PARK]);
    names.find(|known| name.strip_suffix(".abi0").unwrap_or(name) == *known)
}

/// Without its symbol, [`GOROUTINES`] is known as the variable that is a slice and starts with a goroutine.
pub fn find_goroutines(variables: Range<u64>, memory: &mut dyn Memory) -> Option<u64> {
    let words: Vec<_> = variables.clone().step_by(8).map_while(|address| memory.word(address)).collect();
    let index = words.array_windows().position(|&[first, length, capacity]| {
        let is_slice = (1..=capacity).contains(&length) && capacity <= u32::MAX.into();
        is_slice && memory.pointer(first, 0).is_some_and(|g| was_scheduled(g, memory))
    })?;
    Some(variables.start + 8 * index as u64)
}

impl Scheduler {
    pub fn new(functions: Vec<(&'static str, Range<u64>)>, goroutines: Option<u64>) -> Scheduler {
        Scheduler { functions, goroutines, threads: HashMap::default(), search: Budget::default() }
    }

    fn function_at(&self, address: u64) -> Option<&'static str> {
        self.functions.iter().find(|(_, extent)| extent.contains(&address)).map(|(name, _)| *name)
    }

    pub fn is_main(&self, address: u64) -> bool {
        self.function_at(address) == Some(MAIN)
    }

    pub fn is_park(&self, address: u64) -> bool {
        self.function_at(address) == Some(PARK)
    }

    /// The addresses of the pointers to all goroutines.
    fn goroutines(&self, memory: &mut dyn Memory) -> Option<impl Iterator<Item = u64> + use<>> {
        let (first, count) = (memory.word(self.goroutines?)?, memory.field(self.goroutines?, 8)?);
        Some((0..count.min(MAX_GOROUTINES)).map(move |index| first.wrapping_add(8 * index)))
    }

    pub fn parked_main(&self, memory: &mut dyn Memory) -> Option<Registers> {
        let pointer = self.goroutines(memory)?.next()?;
        let main = memory.pointer(pointer, 0)?;
        (memory.field(main, M)? == 0).then(|| saved_place(main, memory))?
    }

    /// The goroutine of the thread whose own stack holds an address.
    fn goroutine_at(&mut self, sp: u64, memory: &mut dyn Memory) -> Option<u64> {
        let find = |threads: &HashMap<Range<u64>, u64>, memory: &mut dyn Memory| {
            threads.iter().filter(|(stack, _)| stack.contains(&sp)).find_map(|(_, &m)| running_on(m, memory))
        };
        find(&self.threads, memory).or_else(|| {
            let pointers = self.goroutines(memory)?;
            self.search
                .spend(|| self.threads.extend(pointers.filter_map(|pointer| thread_of(pointer, memory))))?;
            find(&self.threads, memory)
        })
    }

    /// What lies beyond a frame at which the runtime changed stacks or began one.
    pub fn step(&mut self, cursor: &Cursor, memory: &mut dyn Memory) -> Option<Step> {
        match self.function_at(cursor.address())? {
            name if ROOTS.contains(&name) => Some(Step::End(Outcome::Whole)),
            name if CLOCKS.contains(&name) && !cursor.interrupted => Some(Step::FramePointer),
            name if SWITCHES.contains(&name) => {
                let goroutine = self.goroutine_at(cursor.registers.sp, memory);
                // A goroutine that is preempted there leaves its thread behind in the scheduler.
                let left = (name == GROW && !cursor.interrupted).then_some(Step::End(Outcome::Whole));
                goroutine.and_then(|g| saved_place(g, memory)).map(Step::Caller).or(left)
            }
            _ => None,
        }
    }
}

fn was_scheduled(goroutine: u64, memory: &mut dyn Memory) -> bool {
    memory.field(goroutine, SAVED_G) == Some(goroutine)
}

/// The extent of the own stack of the thread that runs the goroutine behind a pointer, and its `m`.
fn thread_of(pointer: u64, memory: &mut dyn Memory) -> Option<(Range<u64>, u64)> {
    let goroutine = memory.pointer(pointer, 0)?;
    let m = memory.pointer(goroutine, M)?;
    let g0 = memory.pointer(m, 0)?;
    Some((memory.field(g0, STACK_LOW)?..memory.field(g0, STACK_HIGH)?, m))
}

/// A thread's goroutine. The field moves between versions, so it is known by pointing at a `g` that
/// belongs to this thread and has been scheduled, which the signal handler's has not.
fn running_on(m: u64, memory: &mut dyn Memory) -> Option<u64> {
    let g0 = memory.pointer(m, 0)?;
    let words: Vec<_> = (1..M_WORDS).filter_map(|word| memory.pointer(m, 8 * word)).collect();
    words.into_iter().find(|&g| g != g0 && memory.field(g, M) == Some(m) && was_scheduled(g, memory))
}

fn saved_place(goroutine: u64, memory: &mut dyn Memory) -> Option<Registers> {
    let (sp, pc) = (memory.pointer(goroutine, SAVED_SP)?, memory.field(goroutine, SAVED_PC)?);
    Some(Registers { pc, sp, fp: None, lr: None })
}
