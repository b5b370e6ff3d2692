//! .NET's `.nettrace`, versions 4 to 6, as `NetTraceFormat.md` and `NetTraceFormat_v5.md` in
//! microsoft/perfview describe it.
//!
//! Samples hold code addresses. The events that name them come at the end, so stacks are named last.

mod assembly;
mod blocks;
pub(crate) mod code;
pub(crate) mod events;
mod inlining;
pub(crate) mod modules;
pub(crate) mod pdb;
#[cfg(test)]
mod tests;
mod universal;

use super::{Fault, Format, Input, choose_event, limits};
use crate::profile::*;
use code::CodeMap;
use events::{Event, Provider, ThreadKey, read_events};
use foldhash::HashMap;
use foldhash::fast::RandomState;
use indexmap::IndexSet;
use modules::list_pdbs;
use pdb::Search;
use std::io::BufReader;
use std::path::Path;
use universal::SymbolMap;

pub const FORMAT: Format = Format {
    label: "nettrace",
    detect: |head| head.bytes.starts_with(blocks::MAGIC),
    read,
    advice: "Capture samples with `dotnet-trace collect --providers Microsoft-DotNETCore-SampleProfiler -- \
             COMMAND`, or on Linux with `stackfrac record -- COMMAND`.",
};

/// The runtime keeps this many frames of a stack, from its inner end.
const RUNTIME_DEPTH: usize = 100;
/// The runtime's sampler writes all threads at once and then sleeps for a millisecond or more.
const SECONDS_BETWEEN_TICKS: f64 = 0.0005;

/// What took the samples. The kernel comes first, since it stops a thread anywhere.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Sampler {
    Kernel,
    Runtime,
}

impl Sampler {
    fn event_name(self) -> &'static str {
        match self {
            Sampler::Kernel => "cpu",
            Sampler::Runtime => "SampleProfiler",
        }
    }
}

/// A sample whose stack is an index into the address lists of its process.
struct Row {
    time: f64,
    thread: ThreadId,
    process: u64,
    addresses: u32,
    state: State,
}

#[derive(Default)]
struct Process {
    code: CodeMap,
    symbols: SymbolMap,
    address_lists: IndexSet<Box<[u64]>, RandomState>,
    frames: HashMap<u64, Vec<FrameId>>,
    stacks: HashMap<u32, StackId>,
}

#[derive(Default)]
struct Reader {
    profile: Builder,
    search: Search,
    processes: HashMap<u64, Process>,
    threads: HashMap<ThreadKey, ThreadId>,
    /// By sampler.
    rows: [Vec<Row>; 2],
}

fn read(input: &mut Input) -> Result<Profile, Fault> {
    let (wanted, folder) = (input.event, input.path.and_then(Path::parent).map(Path::to_owned));
    let mut reader = Reader { search: Search { folder, root: None }, ..Reader::default() };
    read_events(BufReader::with_capacity(64 << 10, input), |event| reader.absorb(event))?;

    let mut samplers = vec![Sampler::Kernel, Sampler::Runtime];
    samplers.retain(|&sampler| !reader.rows[sampler as usize].is_empty());
    if samplers.is_empty() {
        return Err(Fault::new("it holds events, but no stack samples"));
    }
    let names: Vec<_> = samplers.iter().map(|sampler| sampler.event_name()).collect();
    let sampler = samplers[choose_event(&names, wanted, 0, &mut reader.profile.capture)?];
    reader.push_samples(sampler)?;
    reader.describe(sampler);
    Ok(reader.profile.finish())
}

impl Reader {
    fn absorb(&mut self, event: &Event) -> Option<()> {
        let new_process = || Process { code: CodeMap::new(self.search.clone()), ..Process::default() };
        let process = self.processes.entry(event.thread.process).or_insert_with(new_process);
        let (sampler, state) = match event.kind.provider {
            Provider::UniversalEvents if event.kind.name == "cpu" => (Sampler::Kernel, State::Running),
            // Outside managed code, a thread may be waiting or running native code.
            Provider::SampleProfiler => match { event.payload }.u32() {
                Some(2) => (Sampler::Runtime, State::Running),
                _ => (Sampler::Runtime, State::Unknown),
            },
            _ => return process.code.absorb(event).and(process.symbols.absorb(event)),
        };
        let known = process.address_lists.get_index_of(event.stack);
        let addresses =
            known.unwrap_or_else(|| process.address_lists.insert_full(event.stack.into()).0) as u32;
        let thread = self.thread(event);
        let row = Row { time: event.time, thread, process: event.thread.process, addresses, state };
        self.rows[sampler as usize].push(row);
        Some(())
    }

    fn thread(&mut self, event: &Event) -> ThreadId {
        *self.threads.entry(event.thread).or_insert_with(|| {
            self.profile.thread(&event.thread.thread.to_string(), |thread| {
                thread.name = event.thread_name.to_owned();
                thread.process = event.thread.process.to_string();
                thread.is_main = event.thread.thread == event.thread.process;
            })
        })
    }

    fn push_samples(&mut self, sampler: Sampler) -> Result<(), Fault> {
        let mut rows = std::mem::take(&mut self.rows[sampler as usize]);
        rows.sort_by(|a, b| a.time.total_cmp(&b.time));
        let (mut ticks, mut tick_time, mut last_time) = (0_u32, 0.0, f64::NEG_INFINITY);
        let mut last_tick_of = HashMap::default();
        for row in &rows {
            let is_in_tick = last_tick_of.get(&row.thread) == Some(&ticks);
            if sampler == Sampler::Runtime && (is_in_tick || row.time - last_time > SECONDS_BETWEEN_TICKS) {
                (ticks, tick_time) = (ticks + 1, row.time);
                self.profile.samples.begin_pause(Some(tick_time));
            }
            last_tick_of.insert(row.thread, ticks);
            last_time = row.time;
            let process = self.processes.entry(row.process).or_default();
            let stack = process.stack(row.addresses, sampler, &mut self.profile);
            let time = Some(if ticks > 0 { tick_time } else { row.time });
            self.profile.samples.push(Sample {
                thread: row.thread,
                time,
                state: row.state,
                ..Sample::of(stack)
            });
            limits::check_size(&self.profile)?;
        }
        // The nominal interval is a millisecond, and the real one is longer.
        let seconds = last_time - rows[0].time;
        self.profile.capture.period = (ticks > 1 && seconds > 0.0).then(|| seconds / f64::from(ticks - 1));
        Ok(())
    }

    fn describe(&mut self, sampler: Sampler) {
        let capture = &mut self.profile.capture;
        capture.ordered = true;
        capture.clock = Some(if sampler == Sampler::Kernel { Clock::Cpu } else { Clock::Wall });
        if sampler == Sampler::Runtime {
            capture.note(
                ".NET's sampler stops threads only at safe points, so a cost can land on a later line. On \
                 Linux, `stackfrac record` stops them anywhere.",
            );
        }
        let missing = self.processes.values().flat_map(|process| process.code.modules.missing_pdbs());
        if let Some(names) = list_pdbs(missing) {
            capture.note(format!(
                "For lines, put the portable PDBs of the same build beside the trace: {names}"
            ));
        }
        if self.profile.frames.function_ids().all(|function| self.profile.frames.name(function) == UNKNOWN) {
            capture.warn("the trace names no methods: capture it again with rundown on, as it is by default");
        }
    }
}

impl Process {
    fn stack(&mut self, index: u32, sampler: Sampler, profile: &mut Builder) -> StackId {
        *self.stacks.entry(index).or_insert_with(|| {
            let addresses = &self.address_lists[index as usize];
            let mut stack = StackId::EMPTY;
            if sampler == Sampler::Runtime && addresses.len() == RUNTIME_DEPTH {
                stack = profile.stacks.push(stack, profile.frames.intern(Location::named(CUT_OFF)));
            }
            for (depth, &address) in addresses.iter().enumerate().rev() {
                // The runtime's innermost address is a return address too: it stops threads at calls.
                let is_return = depth > 0 || sampler == Sampler::Runtime;
                let instruction = address.saturating_sub(is_return.into());
                let frames = self.frames.entry(instruction).or_insert_with(|| {
                    let mut managed =
                        [instruction, address].map(|address| self.code.locate(address)).into_iter();
                    let found = managed.find(|frames| !frames.is_empty());
                    let locations = found.unwrap_or_else(|| vec![self.symbols.locate(instruction)]);
                    locations.into_iter().map(|location| profile.frames.intern(location)).collect()
                });
                stack = frames.iter().fold(stack, |stack, &frame| profile.stacks.push(stack, frame));
            }
            stack
        })
    }
}
