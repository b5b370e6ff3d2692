//! The samples of each of perf's events, and what they mean once one event is chosen. Both the
//! text and perf.data are read through this.

use crate::profile::{Builder, Capture, Clock, Column, Sample, Samples, StackId, State, ThreadId, Unit};
use crate::read::{Fault, choose_event};
use foldhash::HashSet;
use foldhash::fast::RandomState;
use indexmap::IndexMap;
use std::cmp::Reverse;

/// The depth at which perf stops walking a stack, unless told otherwise.
pub const MOST_FRAMES: usize = 127;

#[derive(Debug, Clone, Copy)]
pub struct EventId(usize);

/// One sample.
#[derive(Debug, Default, Clone, Copy)]
pub struct Hit {
    pub stack: StackId,
    pub thread: ThreadId,
    pub time: Option<f64>,
    /// How often the event occurred since the last sample. It is not a number of samples.
    pub period: Option<u64>,
}

/// A thread, as the kernel names it.
#[derive(Debug, PartialEq)]
pub struct Task<'a> {
    pub name: &'a str,
    pub pid: Option<i32>,
    pub tid: Option<i32>,
}

/// The samples of one event, each of weight 1 so far.
struct Hits {
    kind: Kind,
    samples: Samples,
    periods: Column<Option<u64>>,
}

#[derive(Default)]
pub struct Log {
    events: IndexMap<String, Hits, RandomState>,
    names: HashSet<(ThreadId, String)>,
    /// The kernel's stand-in for a CPU with nothing to run.
    idle: Option<ThreadId>,
}

impl Log {
    pub fn event(&mut self, name: &str) -> EventId {
        let entry = self.events.entry(name.to_owned());
        let id = EventId(entry.index());
        entry.or_insert_with(|| Hits {
            kind: Kind::of(name),
            samples: Samples::default(),
            periods: Column::default(),
        });
        id
    }

    /// The thread of a task. It goes by the last new name seen, as it starts with its parent's.
    pub fn thread(&mut self, task: Task, builder: &mut Builder) -> ThreadId {
        let id = task.tid.map_or(task.name.to_owned(), |tid| tid.to_string());
        let thread = builder.thread(&id, |thread| {
            thread.process = task.pid.map(|pid| pid.to_string()).unwrap_or_default();
            thread.is_main = task.pid == task.tid && task.pid.is_some_and(|pid| pid > 0);
        });
        if self.names.insert((thread, task.name.to_owned())) {
            builder.thread_mut(thread).name = task.name.to_owned();
        }
        if task.tid == Some(0) || task.tid.is_none() && task.name == "swapper" {
            self.idle = Some(thread);
        }
        thread
    }

    pub fn push(&mut self, event: EventId, Hit { stack, thread, time, period }: Hit) {
        let Hits { kind, samples, periods } = &mut self.events[event.0];
        let is_off_cpu = Some(thread) == self.idle || *kind == Kind::OffCpu;
        let state = if is_off_cpu { State::Blocked } else { State::Running };
        periods.set_last(samples.len(), period);
        samples.push(Sample { thread, time, state, ..Sample::of(stack) });
    }

    /// The samples of all events.
    pub fn samples(&self) -> usize {
        self.events.values().map(|hits| hits.samples.len()).sum()
    }

    pub fn is_empty(&self) -> bool {
        self.samples() == 0
    }

    /// Gives the builder the samples of the wanted event, or of the one nearest to time.
    pub fn finish(mut self, wanted: Option<&str>, builder: &mut Builder) -> Result<(), Fault> {
        self.events.retain(|_, hits| !hits.samples.is_empty());
        let names: Vec<_> = self.events.keys().map(String::as_str).collect();
        let Some(default) = self.default_event() else { return Ok(()) };
        let chosen = match names[..] {
            [""] => 0,
            _ => choose_event(&names, wanted, default, &mut builder.capture)?,
        };
        let name = names[chosen].to_owned();
        let Hits { samples, periods, .. } = &mut self.events[chosen];
        if let Some(scale) = describe(&name, periods, &mut builder.capture) {
            samples.reweigh(|row| periods.get(row).unwrap_or(1) as f64 * scale);
        }
        builder.samples = std::mem::take(samples);
        if builder.samples.iter().all(|sample| builder.stacks.caller(sample.stack) == StackId::EMPTY) {
            builder
                .capture
                .note("The samples have no callers. Record with `perf record --call-graph dwarf`.");
        }
        Ok(())
    }

    /// The first event of the best kind. A hybrid CPU has it once for each type of core, and of
    /// those the busiest is taken.
    fn default_event(&self) -> Option<usize> {
        let first = counter(self.events.keys().min_by_key(|name| Kind::of(name))?);
        let alike = self.events.iter().enumerate().filter(|(_, (name, _))| counter(name) == first);
        alike.min_by_key(|(_, (_, hits))| Reverse(hits.samples.len())).map(|(index, _)| index)
    }
}

/// What an event counts, best first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Kind {
    /// Nanoseconds on a CPU.
    Clock,
    /// Something that a CPU does all the time that it runs.
    Work,
    /// Nanoseconds off the CPU, which `perf record --off-cpu` sums for each stack.
    OffCpu,
    Other,
}

impl Kind {
    fn of(event: &str) -> Kind {
        match counter(event) {
            "cpu-clock" | "task-clock" => Kind::Clock,
            "" | "cycles" | "cpu-cycles" | "cpu_cycles" | "cycles-t" | "ref-cycles" | "bus-cycles" => {
                Kind::Work
            }
            "instructions" => Kind::Work,
            name if name.starts_with("cpu_clk_unhalted") => Kind::Work,
            "offcpu-time" => Kind::OffCpu,
            _ => Kind::Other,
        }
    }
}

/// An event's name without its PMU, terms and modifiers: `cycles` for `cpu_core/cycles,period=9/P`,
/// `cycles/freq=99/` and `cycles:uppp`.
fn counter(event: &str) -> &str {
    let mut parts = event.split(['/', ',']).take(2).filter(|part| !part.is_empty() && !part.contains('='));
    let first = parts.next().unwrap_or(event);
    let name = parts.next().unwrap_or(first);
    match name.rsplit_once(':') {
        Some((name, modifiers)) if modifiers.bytes().all(|byte| b"ukhIGHpPSDWe".contains(&byte)) => name,
        _ => name,
    }
}

/// Sets the unit, and gives the weight of a period of 1 unless every sample weighs the same.
fn describe(event: &str, periods: &Column<Option<u64>>, capture: &mut Capture) -> Option<f64> {
    let kind = Kind::of(event);
    let is_even = periods.is_even();
    capture.ordered = kind != Kind::OffCpu;
    capture.clock = matches!(kind, Kind::Clock | Kind::Work).then_some(Clock::Cpu);
    if kind == Kind::Clock && is_even {
        capture.period = periods.get(0).map(|nanoseconds| nanoseconds as f64 / 1e9);
    }
    if kind == Kind::OffCpu {
        capture.uncounted = Some("perf sums the time off the CPU, and does not sample it".into());
    }
    let name = Some(counter(event)).filter(|name| !name.is_empty()).unwrap_or("events").to_owned();
    let (unit, scale) = match kind {
        Kind::Clock | Kind::Work if is_even => (Unit::Samples, None),
        Kind::Clock | Kind::OffCpu => (Unit::Milliseconds, Some(1e-6)),
        Kind::Work => (Unit::Work(name), Some(1.0)),
        Kind::Other if periods.get(0).is_none() => (Unit::Other(format!("{name} samples")), None),
        Kind::Other => (Unit::Other(name), Some(1.0)),
    };
    capture.unit = unit;
    scale
}
