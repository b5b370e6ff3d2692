//! Go: native stacks, joined up where the runtime leaves a goroutine's stack for its thread's, and the
//! main goroutine also while no thread runs it.
//!
//! `go run` and most released programs have no debug information. Their frames are unwound and named by
//! the [`table`] that the runtime keeps for its own stack traces.

mod scheduler;
mod sections;
mod stripped;
mod table;

use super::symbols::loaded_symbols;
use crate::native::{AddressSpace, Cursor, Memory, Step};
use crate::profile::{StackId, State};
use crate::record::{
    GeneratedCode, Native, Process, RawStack, Recorder, Runtime, Source, ThreadNumber, Walk,
};
use anyhow::Result;
use nix::unistd::Pid;
use scheduler::{GOROUTINES, Scheduler, find_goroutines, known_name};
use sections::Sections;
use stripped::Stripped;
use table::Table;

pub const RUNTIME: Runtime = Runtime {
    name: "Go",
    prepare: |_| Ok(()),
    recognise: |process| Sections::of_go(&process.file("exe")).is_some(),
    attach,
};

struct Go {
    native: Native,
    code: GoCode,
}

struct GoCode {
    scheduler: Scheduler,
    main: ThreadNumber,
    /// None if there is debug information.
    stripped: Option<Stripped>,
}

fn attach(process: &mut Process, recorder: &mut Recorder) -> Result<Option<Box<dyn Source>>> {
    // The main goroutine starts the second thread.
    if process.threads()?.len() < 2 {
        return Ok(None);
    }
    let mut native = Native::new(process);
    let Some((scheduler, stripped)) = read_runtime(&mut native, process, recorder) else {
        return Ok(Some(Box::new(native)));
    };
    native.main_thread = None;
    let main = recorder.thread(process, format!("{}/main", process.pid), "main goroutine", true);
    Ok(Some(Box::new(Go { native, code: GoCode { scheduler, main, stripped } })))
}

/// None if neither symbols nor the table tell where the runtime's functions are.
fn read_runtime(
    native: &mut Native,
    process: &Process,
    recorder: &mut Recorder,
) -> Option<(Scheduler, Option<Stripped>)> {
    let (sections, executable) =
        (Sections::of_go(&process.file("exe"))?, process.file("exe").read_link().ok()?);
    let executable = executable.to_string_lossy();
    let path = executable.strip_suffix(" (deleted)").unwrap_or(&executable);
    let mut mappings = process.mappings.iter().zip(native.space(process, recorder).mappings());
    let (code, mapping) = mappings.find(|(code, _)| code.path.to_string_lossy() == path)?;
    let (binary, bias) = mapping.binary.as_ref().zip(mapping.bias())?;

    let memory = &mut process.memory();
    if !sections.has_lines
        && let Some(table) = Table::find(&sections, bias, memory)
    {
        let goroutines = find_goroutines(table.variables.clone(), memory);
        let scheduler = Scheduler::new(table.extents(known_name, memory), goroutines);
        let module = code.path.file_name()?.to_string_lossy().into_owned();
        return Some((scheduler, Some(Stripped::new(table, module, process.pid))));
    }
    let functions = loaded_symbols(binary, bias, |name| known_name(name).is_some());
    let functions: Vec<_> =
        functions.filter_map(|(name, extent)| Some((known_name(name)?, extent))).collect();
    let goroutines = loaded_symbols(binary, bias, |name| name == GOROUTINES).next();
    (!functions.is_empty()).then(|| (Scheduler::new(functions, goroutines.map(|it| it.1.start)), None))
}

impl Source for Go {
    /// The main goroutine is looked at first, because waiting for threads to stop gives it time to wake.
    fn sample(&mut self, process: &mut Process, recorder: &mut Recorder) -> Result<()> {
        let mut parked = self.parked_main(process, recorder);
        let sampled = self.native.sample_with(process, recorder, &mut self.code);
        if parked.is_none() && !recorder.has_sample(self.code.main) {
            parked = self.parked_main(process, recorder);
        }
        parked.into_iter().for_each(|(stack, state)| recorder.sample(self.code.main, stack, state));
        sampled
    }
}

impl Go {
    fn parked_main(&mut self, process: &Process, recorder: &mut Recorder) -> Option<(StackId, State)> {
        let Go { native, code } = self;
        let registers = code.scheduler.parked_main(&mut process.memory())?;
        let cursor = Cursor { registers, interrupted: false };
        let stack = native.unwind_from(cursor, code.main, process, recorder, code);
        let state = if code.scheduler.is_park(registers.pc) { State::Blocked } else { State::Running };
        // It may have woken while its stack was read.
        (code.scheduler.parked_main(&mut process.memory()) == Some(registers)).then_some((stack, state))
    }
}

impl GeneratedCode for GoCode {
    fn walk(
        &mut self,
        _: Pid,
        cursor: Cursor,
        space: &AddressSpace,
        memory: &mut dyn Memory,
    ) -> Option<Walk> {
        Some(self.stripped.as_mut()?.walk(cursor, space, memory, &mut self.scheduler))
    }

    fn step(&mut self, cursor: &Cursor, memory: &mut dyn Memory) -> Option<Step> {
        self.scheduler.step(cursor, memory)
    }

    fn name(&mut self, raw: &RawStack, recorder: &mut Recorder) -> (ThreadNumber, StackId) {
        let mut outermost = raw.frames.iter().take(2);
        let is_main = outermost.any(|frame| self.scheduler.is_main(frame.address & !super::TOKEN));
        let stack = match &mut self.stripped {
            Some(stripped) => stripped.stack(raw, recorder),
            None => raw.native_stack(recorder),
        };
        (if is_main { self.main } else { raw.thread }, stack)
    }
}
