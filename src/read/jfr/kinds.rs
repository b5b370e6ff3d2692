//! The events that carry stacks, and what each measures.

use super::chunk::{Chunk, Record};
use crate::profile::{Capture, Clock, State, Unit};
use crate::read::Fault;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Measure {
    /// Every thread, running or not.
    Wall,
    Cpu,
    /// `jdk.ExecutionSample`, which means what the tool that wrote it was told to sample.
    Execution,
    /// Threads that are in a native method, whether they run or wait there.
    Native,
    /// The length of every wait above a threshold.
    Duration,
    /// The bytes in this field.
    Bytes(&'static str),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Kind {
    pub name: &'static str,
    pub measure: Measure,
}

const EXECUTION_SAMPLE: &str = "jdk.ExecutionSample";
/// async-profiler 3 with `-e cpu --wall` writes both clocks as one event, told apart by state.
const WALL_AMONG_CPU: &str = "wall";

/// The default is the first of these that a recording has.
const KINDS: &[(&str, Measure)] = &[
    ("profiler.WallClockSample", Measure::Wall),
    (WALL_AMONG_CPU, Measure::Wall),
    ("jdk.CPUTimeSample", Measure::Cpu),
    (EXECUTION_SAMPLE, Measure::Execution),
    ("datadog.ExecutionSample", Measure::Cpu),
    ("jdk.NativeMethodSample", Measure::Native),
    ("jdk.JavaMonitorEnter", Measure::Duration),
    ("jdk.JavaMonitorWait", Measure::Duration),
    ("jdk.ThreadPark", Measure::Duration),
    ("jdk.ThreadSleep", Measure::Duration),
    ("jdk.SocketRead", Measure::Duration),
    ("jdk.SocketWrite", Measure::Duration),
    ("jdk.FileRead", Measure::Duration),
    ("jdk.FileWrite", Measure::Duration),
    ("jdk.ObjectAllocationSample", Measure::Bytes("weight")),
    ("jdk.ObjectAllocationInNewTLAB", Measure::Bytes("tlabSize")),
    ("jdk.ObjectAllocationOutsideTLAB", Measure::Bytes("allocationSize")),
    ("profiler.LiveObject", Measure::Bytes("allocationSize")),
    ("profiler.Malloc", Measure::Bytes("size")),
];

pub fn all() -> impl Iterator<Item = Kind> {
    KINDS.iter().map(|&(name, measure)| Kind { name, measure })
}

/// The `jdk.ActiveSetting` events that bear on what the samples mean.
#[derive(Debug, Default)]
pub struct Settings {
    /// What async-profiler sampled: `cpu`, `wall`, `cycles`. The JDK writes no such setting.
    event: Option<String>,
    has_wall_among_cpu: bool,
    /// The seconds between execution samples.
    period: Option<f64>,
}

impl Settings {
    pub fn update(&mut self, chunk: &Chunk) -> Result<(), Fault> {
        let mut has_wall_option = false;
        let execution_sample = chunk.event_type(EXECUTION_SAMPLE);
        chunk.events("jdk.ActiveSetting", |setting| {
            let value = setting.text("value");
            match &*setting.text("name") {
                "event" if !value.is_empty() => self.event = Some(value.into_owned()),
                "wall" => has_wall_option = true,
                "period" | "interval" if setting.integer("id") == execution_sample => {
                    self.period = seconds(&value)
                }
                _ => {}
            }
            Some(())
        })?;
        let has_own_event = chunk.types.values().any(|kind| kind.name == "profiler.WallClockSample");
        let has_other_event = self.event.as_ref().is_some_and(|event| event != "wall");
        self.has_wall_among_cpu |= has_wall_option && has_other_event && !has_own_event;
        if has_wall_option {
            self.event.get_or_insert_with(|| "wall".into());
        }
        Ok(())
    }
}

/// `20 ms` from the JDK, or plain nanoseconds from async-profiler, where 0 is its default.
fn seconds(setting: &str) -> Option<f64> {
    let (number, unit) =
        setting.split_at(setting.find(|c: char| !c.is_ascii_digit()).unwrap_or(setting.len()));
    let units = [("", 1e9), ("ns", 1e9), ("us", 1e6), ("ms", 1e3), ("s", 1.0)];
    let (_, per_second) = units.iter().find(|&&(name, _)| name == unit.trim())?;
    number.parse::<u64>().ok().filter(|&number| number > 0).map(|number| number as f64 / per_second)
}

impl Kind {
    pub fn event_name(self) -> &'static str {
        if self.name == WALL_AMONG_CPU { EXECUTION_SAMPLE } else { self.name }
    }

    pub fn is_in(self, chunk: &Chunk, settings: &Settings) -> bool {
        chunk.event_type(self.event_name()).is_some()
            && (self.name != WALL_AMONG_CPU || settings.has_wall_among_cpu)
    }

    pub fn takes(self, event: Record, settings: &Settings) -> bool {
        let is_shared = settings.has_wall_among_cpu && self.event_name() == EXECUTION_SAMPLE;
        !is_shared || (event.text("state") == "STATE_DEFAULT") == (self.name == EXECUTION_SAMPLE)
    }

    /// An event's weight and the number of observations that it stands for.
    pub fn weigh(self, event: Record, chunk: &Chunk) -> Option<(f64, u64)> {
        Some(match self.measure {
            Measure::Duration => (1000.0 * chunk.seconds(event.integer("duration")?), 1),
            Measure::Bytes(field) => (event.integer(field)? as i64 as f64, 1),
            _ => {
                let count = u32::try_from(event.integer("samples").unwrap_or(1)).ok()?;
                (count.into(), count.into())
            }
        })
    }

    pub fn state(self, event: Record) -> State {
        match (self.measure, &*event.text("state")) {
            (Measure::Duration, _) => State::Blocked,
            // The JDK calls a thread runnable even while it waits in a native method.
            (Measure::Native | Measure::Bytes(_), _) => State::Unknown,
            (_, "" | "STATE_DEFAULT" | "STATE_RUNNABLE" | "RUNNABLE") => State::Running,
            _ => State::Blocked,
        }
    }

    pub fn describe(self, settings: &Settings, capture: &mut Capture) {
        capture.ordered = true;
        match self.measure {
            Measure::Wall => capture.clock = Some(Clock::Wall),
            Measure::Cpu => capture.clock = Some(Clock::Cpu),
            Measure::Execution => describe_execution(settings, capture),
            Measure::Native => capture.scope = Some("time in native methods, running or waiting".into()),
            Measure::Duration => {
                capture.unit = Unit::Milliseconds;
                capture.scope =
                    Some(format!("time in the {} events above the recording's threshold", self.name));
                capture.uncounted = Some("these events are timed, not sampled".into());
            }
            Measure::Bytes(_) => capture.unit = Unit::Other("bytes".into()),
        }
    }
}

fn describe_execution(settings: &Settings, capture: &mut Capture) {
    match settings.event.as_deref() {
        None => {
            (capture.clock, capture.period) = (Some(Clock::Cpu), settings.period);
            capture.scope = Some("time spent running Java code".into());
            capture.note(
                "The JDK samples no thread that waits or is in native code. To include those, use `stackfrac \
                 record`, or async-profiler with `-e wall`.",
            );
        }
        Some("wall") => capture.clock = Some(Clock::Wall),
        Some("cpu" | "itimer" | "ctimer" | "cpu-clock") => {
            (capture.clock, capture.period) = (Some(Clock::Cpu), settings.period);
        }
        Some("cycles") => capture.clock = Some(Clock::Cpu),
        Some(other) => capture.unit = Unit::Other(format!("{other} samples")),
    }
}
