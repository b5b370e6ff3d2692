//! Go: native stacks, joined up where the runtime leaves a goroutine's stack for its thread's, and the
//! main goroutine also while no thread runs it.

use super::symbols::loaded_symbols;
use crate::native::{Binary, Cursor, Memory, Outcome, Registers, Step};
use crate::profile::{StackId, State};
use crate::record::budget::Budget;
use crate::record::{GeneratedCode, Native, Process, RawStack, Recorder, Runtime, Source, ThreadNumber};
use anyhow::Result;
use foldhash::HashMap;
use std::ops::Range;

pub const RUNTIME: Runtime = Runtime {
    name: "Go",
    prepare: |_| Ok(()),
    recognise: |process| Binary::open(&process.file("exe")).is_ok_and(|binary| binary.is_go()),
    attach,
};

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
const GOROUTINES: &str = "runtime.allgs";

struct Go {
    native: Native,
    scheduler: Scheduler,
}

/// What is known of the Go runtime in one process.
struct Scheduler {
    symbols: Vec<(&'static str, Range<u64>)>,
    /// Each thread's `m`, with the extent of its own stack.
    threads: HashMap<u64, Range<u64>>,
    search: Budget,
    main: ThreadNumber,
}

fn attach(process: &mut Process, recorder: &mut Recorder) -> Result<Option<Box<dyn Source>>> {
    let mut native = Native::new(process);
    let mappings = native.space(process, recorder).mappings();
    let mut found = mappings.iter().filter_map(|mapping| mapping.binary.as_ref().zip(mapping.bias()));
    let Some((binary, bias)) = found.find(|(binary, _)| binary.is_go()) else { return Ok(None) };
    let known = |name: &str| {
        let mut names = SWITCHES.into_iter().chain(CLOCKS).chain(ROOTS).chain([MAIN, PARK, GOROUTINES]);
        names.find(|known| name.strip_suffix(".abi0").unwrap_or(name) == *known)
    };
    let symbols = loaded_symbols(binary, bias, |name| known(name).is_some());
    let symbols: Vec<_> = symbols.filter_map(|(name, extent)| Some((known(name)?, extent))).collect();
    if symbols.is_empty() {
        return Ok(Some(Box::new(native)));
    }
    native.main_thread = None;
    let main = recorder.thread(process, format!("{}/main", process.pid), "main goroutine", true);
    let scheduler = Scheduler { symbols, threads: HashMap::default(), search: Budget::default(), main };
    Ok(Some(Box::new(Go { native, scheduler })))
}

impl Source for Go {
    /// The main goroutine is looked at first, because waiting for threads to stop gives it time to wake.
    fn sample(&mut self, process: &mut Process, recorder: &mut Recorder) -> Result<()> {
        let mut parked = self.parked_main(process, recorder);
        let sampled = self.native.sample_with(process, recorder, &mut self.scheduler);
        if parked.is_none() && !recorder.has_sample(self.scheduler.main) {
            parked = self.parked_main(process, recorder);
        }
        parked.into_iter().for_each(|(stack, state)| recorder.sample(self.scheduler.main, stack, state));
        sampled
    }
}

impl Go {
    fn parked_main(&mut self, process: &Process, recorder: &mut Recorder) -> Option<(StackId, State)> {
        let Go { native, scheduler } = self;
        let registers = scheduler.parked_main(&mut process.memory())?;
        let cursor = Cursor { registers, interrupted: false };
        let stack = native.unwind_from(cursor, scheduler.main, process, recorder, scheduler);
        let is_blocked = scheduler.function_at(registers.pc) == Some(PARK);
        // It may have woken while its stack was read.
        let has_stayed = scheduler.parked_main(&mut process.memory()) == Some(registers);
        has_stayed.then_some((stack, if is_blocked { State::Blocked } else { State::Running }))
    }
}

impl Scheduler {
    fn function_at(&self, address: u64) -> Option<&'static str> {
        self.symbols.iter().find(|(_, extent)| extent.contains(&address)).map(|(name, _)| *name)
    }

    /// The addresses of the pointers to all goroutines, the main one first.
    fn goroutines(&self, memory: &mut dyn Memory) -> Option<impl Iterator<Item = u64> + use<>> {
        let slice = self.symbols.iter().find(|(name, _)| *name == GOROUTINES)?.1.start;
        let (first, count) = (memory.word(slice)?, memory.word(slice + 8)?);
        Some((0..count.min(MAX_GOROUTINES)).map(move |index| first.wrapping_add(8 * index)))
    }

    fn parked_main(&self, memory: &mut dyn Memory) -> Option<Registers> {
        let pointer = self.goroutines(memory)?.next()?;
        let main = memory.word(pointer)?;
        (field(memory, main, M)? == 0).then(|| saved_place(main, memory))?
    }

    /// The `m` whose own stack holds an address. Only those that run a goroutine are found.
    fn thread_at(&mut self, sp: u64, memory: &mut dyn Memory) -> Option<u64> {
        let find = |threads: &HashMap<u64, Range<u64>>| {
            threads.iter().find(|(_, stack)| stack.contains(&sp)).map(|(&m, _)| m)
        };
        find(&self.threads).or_else(|| {
            let pointers = self.goroutines(memory)?;
            self.search
                .spend(|| self.threads.extend(pointers.filter_map(|pointer| thread_of(pointer, memory))));
            find(&self.threads)
        })
    }
}

impl GeneratedCode for Scheduler {
    fn step(&mut self, cursor: &Cursor, memory: &mut dyn Memory) -> Option<Step> {
        match self.function_at(cursor.address())? {
            name if ROOTS.contains(&name) => Some(Step::End(Outcome::Whole)),
            name if CLOCKS.contains(&name) && !cursor.interrupted => Some(Step::FramePointer),
            name if SWITCHES.contains(&name) => {
                let thread = self.thread_at(cursor.registers.sp, memory);
                let goroutine = thread.and_then(|m| saved_place(running_on(m, memory)?, memory));
                // A goroutine that is preempted there leaves its thread behind in the scheduler.
                let left = (name == GROW && !cursor.interrupted).then_some(Step::End(Outcome::Whole));
                goroutine.map(Step::Caller).or(left)
            }
            _ => None,
        }
    }

    fn name(&mut self, raw: &RawStack, recorder: &mut Recorder) -> (ThreadNumber, StackId) {
        let mut outermost = raw.frames.iter().take(2);
        let is_main = outermost.any(|frame| self.function_at(frame.address) == Some(MAIN));
        (if is_main { self.main } else { raw.thread }, raw.native_stack(recorder))
    }
}

fn field(memory: &mut dyn Memory, structure: u64, offset: u64) -> Option<u64> {
    memory.word(structure.checked_add(offset).filter(|_| structure != 0)?)
}

/// The `m` of the goroutine behind a pointer, and the extent of that thread's own stack.
fn thread_of(pointer: u64, memory: &mut dyn Memory) -> Option<(u64, Range<u64>)> {
    let goroutine = memory.word(pointer)?;
    let m = field(memory, goroutine, M)?;
    let g0 = field(memory, m, 0)?;
    Some((m, field(memory, g0, STACK_LOW)?..field(memory, g0, STACK_HIGH)?))
}

/// A thread's goroutine. The field moves between versions, so it is known by pointing at a `g` that
/// belongs to this thread and has been scheduled, which the signal handler's has not.
fn running_on(m: u64, memory: &mut dyn Memory) -> Option<u64> {
    let g0 = field(memory, m, 0)?;
    let words: Vec<_> = (1..M_WORDS).filter_map(|word| field(memory, m, 8 * word)).collect();
    words
        .into_iter()
        .find(|&g| g != g0 && field(memory, g, M) == Some(m) && field(memory, g, SAVED_G) == Some(g))
}

fn saved_place(goroutine: u64, memory: &mut dyn Memory) -> Option<Registers> {
    let (sp, pc) = (field(memory, goroutine, SAVED_SP)?, field(memory, goroutine, SAVED_PC)?);
    (sp != 0).then_some(Registers { pc, sp, fp: None, lr: None })
}
