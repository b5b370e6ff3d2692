//! The HotSpot JVM, 17 and later. Threads are stopped wherever they are, as native ones are, and
//! their Java frames are read from outside, by the tables that HotSpot exports for debuggers.
//!
//! The JVM's own means mislead: a thread dump waits for a safe point, so it never shows a call that
//! was inlined into a loop, and JFR samples no thread that waits or runs a native method.

mod code_cache;
mod compiled;
mod counters;
mod lines_flag;
mod methods;
mod numbers;
mod threads;
mod vm_structs;
mod walk;

use super::LEFT_OUT;
use super::symbols::loaded_symbols;
use crate::native::{AddressSpace, Cursor, Memory, Outcome, Step, unwind_with};
use crate::profile::{Location, StackId, State};
use crate::record::process::{inner_id, threads_named};
use crate::record::{
    GeneratedCode, Native, Place, Process, RawStack, Recorder, Runtime, Source, ThreadNumber, Walk,
};
use anyhow::{Context, Result, anyhow};
use foldhash::HashMap;
use methods::JavaFrame;
use nix::unistd::Pid;
use vm_structs::{Lacks, VmStructs};
use walk::Walker;

pub const RUNTIME: Runtime = Runtime {
    name: "the JVM",
    prepare: |_| Ok(()),
    recognise: |process| process.has_loaded(|name| name == LIBRARY),
    attach,
};

const LIBRARY: &str = "libjvm.so";
/// Stands innermost among the tokens of a thread that waits to enter a `synchronized` block.
const AWAITS_MONITOR: u64 = u64::MAX;

struct Jvm {
    native: Native,
    stacks: JavaStacks,
}

struct JavaStacks {
    walker: Walker,
    places: HashMap<JavaFrame, Place>,
    awaiting_monitors: HashMap<ThreadNumber, StackId>,
    is_contained: bool,
    /// Each thread's id as a JVM in a container knows it.
    inner_ids: HashMap<Pid, Pid>,
}

fn attach(process: &mut Process, recorder: &mut Recorder) -> Result<Option<Box<dyn Source>>> {
    let mut native = Native::new(process);
    let Some(exports) = exports(process, native.space(process, recorder)) else { return Ok(None) };
    if exports.is_empty() {
        return Err(anyhow!(
            "it is not HotSpot. Record it with JFR or thread dumps, and give stackfrac those"
        ));
    }
    // Until that thread is there, the loader may still be filling in the tables.
    if threads_named(process, "VM Thread").is_empty() {
        return Ok(None);
    }
    let memory = &mut process.memory();
    let structs = VmStructs::read(&exports, memory).context("its tables for debuggers cannot be read")?;
    let unsupported =
        |Lacks(name)| anyhow!("this version does not describe {name}. JDK 17 to 25 do; or use JFR");
    let Some(walker) = Walker::new(&structs, memory).map_err(unsupported)? else { return Ok(None) };
    let Some(&(oldest, _)) = walker.threads.list(memory).unwrap_or_default().first() else { return Ok(None) };
    if !lines_flag::turn_on(&structs, process) {
        recorder.note(lines_flag::ADVICE);
    }
    let is_contained = inner_id(process.pid) != process.pid;
    let (places, awaiting_monitors, inner_ids) = Default::default();
    let mut stacks = JavaStacks { walker, places, awaiting_monitors, is_contained, inner_ids };
    // The launcher's first thread only waits for the one in which it starts the JVM. Once `main` has
    // returned, the oldest is one of the JVM's own, which have names of their own.
    let unnamed = threads_named(process, &process.name);
    native.main_thread = unnamed.into_iter().find(|&id| stacks.inner_id(id) == oldest);
    Ok(Some(Box::new(Jvm { native, stacks })))
}

/// The address of each `gHotSpotVM` symbol.
fn exports(process: &Process, space: &AddressSpace) -> Option<HashMap<String, u64>> {
    let library = process.mappings.iter().find(|mapping| mapping.path.ends_with(LIBRARY))?;
    let mapping = space.mapping(library.range.start)?;
    let (binary, bias) = mapping.binary.as_ref().zip(mapping.bias())?;
    let symbols = loaded_symbols(binary, bias, |name| name.starts_with("gHotSpotVM"));
    Some(symbols.map(|(name, extent)| (name.to_owned(), extent.start)).collect())
}

impl Source for Jvm {
    fn sample(&mut self, process: &mut Process, recorder: &mut Recorder) -> Result<()> {
        self.native.sample_with(process, recorder, &mut self.stacks)?;
        self.stacks.awaiting_monitors.retain(|&thread, _| recorder.has_sample(thread));
        for (&thread, &stack) in &self.stacks.awaiting_monitors {
            recorder.sample(thread, stack, State::Waiting);
        }
        Ok(())
    }

    fn tend(&mut self, _: &mut Process, _: &mut Recorder) -> Result<()> {
        // Threads come and go, and their ids are given out again.
        self.stacks.inner_ids.clear();
        self.stacks.walker.methods.forget_uncounted();
        Ok(())
    }
}

impl JavaStacks {
    fn inner_id(&mut self, id: Pid) -> Pid {
        if self.is_contained { *self.inner_ids.entry(id).or_insert_with(|| inner_id(id)) } else { id }
    }

    /// `None` for a thread without Java frames.
    fn java_walk(
        &mut self,
        id: Pid,
        cursor: Cursor,
        space: &AddressSpace,
        memory: &mut dyn Memory,
    ) -> Option<Walk> {
        let id = self.inner_id(id);
        let Walker { threads, code, .. } = &mut self.walker;
        let thread = threads.java_thread(id, memory)?;
        let mut addresses = Vec::from_iter(threads.awaits_monitor(thread, memory).then_some(AWAITS_MONITOR));
        let mut top =
            threads.last_java_frame(thread, memory).map(|registers| Cursor { registers, interrupted: false });
        if top.is_none() {
            threads.is_in_java(thread, memory).then_some(())?;
            // Generated code calls short native functions, such as the clock's, without an anchor.
            unwind_with(space, cursor, memory, &mut Vec::new(), &mut |at, _| {
                top = code.contains(at.address()).then_some(*at);
                top.map(|_| Step::End(Outcome::Whole))
            });
        }
        let (frames, outcome) =
            top.map_or((Vec::new(), Outcome::CutOff), |top| self.walker.walk(top, memory));
        let shown = frames.into_iter().filter(|&frame| !self.walker.methods.of(frame).is_linkage);
        addresses.extend(shown.map(JavaFrame::to_token));
        Some(Walk { addresses, outcome })
    }

    fn place(&mut self, frame: JavaFrame, recorder: &mut Recorder) -> Place {
        let method = self.walker.methods.of(frame);
        let location =
            Location { file: &method.file, line: frame.line.into(), ..Location::named(&method.name) };
        *self.places.entry(frame).or_insert_with(|| recorder.place(location))
    }
}

impl GeneratedCode for JavaStacks {
    fn walk(
        &mut self,
        thread: Pid,
        cursor: Cursor,
        space: &AddressSpace,
        memory: &mut dyn Memory,
    ) -> Option<Walk> {
        Some(self.java_walk(thread, cursor, space, memory).unwrap_or(LEFT_OUT))
    }

    fn name(&mut self, raw: &RawStack, recorder: &mut Recorder) -> (ThreadNumber, StackId) {
        let mut places = Vec::from_iter((!raw.is_whole).then(|| recorder.cut_off()));
        let mut tokens: Vec<_> = raw.frames.iter().map(|frame| frame.address).collect();
        let awaits_monitor = tokens.pop_if(|token| *token == AWAITS_MONITOR).is_some();
        places.extend(tokens.into_iter().map(|token| self.place(JavaFrame::from_token(token), recorder)));
        let stack = recorder.stack(places);
        match awaits_monitor {
            true => self.awaiting_monitors.insert(raw.thread, stack),
            false => self.awaiting_monitors.remove(&raw.thread),
        };
        (raw.thread, stack)
    }
}
