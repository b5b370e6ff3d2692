//! How a profile was captured, which decides what its numbers mean.

use serde::Serialize;

/// Everything known about a profile apart from its samples.
#[derive(Debug, Default, Clone)]
pub struct Capture {
    /// The label of the format that it was read from.
    pub format: &'static str,
    pub unit: Unit,
    pub clock: Option<Clock>,
    pub detail: Detail,
    /// Why the samples' counts are not observations, as a clause: "a tracing report counts calls".
    /// With this set, no interval is given.
    pub uncounted: Option<String>,
    /// Whether the samples are in the order in which they were taken.
    pub ordered: bool,
    /// The seconds that one sample (or one pause) stands for, where the unit is samples and the
    /// rate is known.
    pub period: Option<f64>,
    /// Whether it covers a command from its start to its own end, as against a stretch of its life.
    pub whole_run: bool,
    /// What the total covers, if less than the run: "time with a listed function on the stack".
    pub scope: Option<String>,
    /// The event or sample type that was read, where the format names one.
    pub event: Option<String>,
    /// The other events in the input, which `--event` can choose.
    pub other_events: Vec<String>,
    pub run: Run,
    /// Limits of this kind of input and how to capture more, shown with the results.
    pub notes: Vec<String>,
    /// What was skipped, cut off or inconsistent in this input.
    pub warnings: Vec<String>,
}

impl Capture {
    /// Adds a warning, unless it was given before.
    pub fn warn(&mut self, warning: impl Into<String>) {
        push_new(&mut self.warnings, warning.into());
    }

    /// Adds a note, unless it was given before.
    pub fn note(&mut self, note: impl Into<String>) {
        push_new(&mut self.notes, note.into());
    }
}

fn push_new(list: &mut Vec<String>, text: String) {
    if !list.contains(&text) {
        list.push(text);
    }
}

/// What a sample's weight measures.
#[derive(Debug, Default, Clone, PartialEq, Eq)]
pub enum Unit {
    #[default]
    Samples,
    /// Readers convert every unit of time to this one.
    Milliseconds,
    /// Something that grows with run time (cycles, unnamed periods), so a speedup follows from it.
    Work(String),
    /// Something that does not (bytes, cache misses), so no speedup is given.
    Other(String),
}

impl Unit {
    /// The inverse of `name` and `measures_time`.
    pub fn named(name: &str, measures_time: bool) -> Self {
        match name {
            "samples" => Unit::Samples,
            "ms" => Unit::Milliseconds,
            _ if measures_time => Unit::Work(name.to_owned()),
            _ => Unit::Other(name.to_owned()),
        }
    }

    pub fn name(&self) -> &str {
        match self {
            Unit::Samples => "samples",
            Unit::Milliseconds => "ms",
            Unit::Work(name) | Unit::Other(name) => name,
        }
    }

    pub fn measures_time(&self) -> bool {
        !matches!(self, Unit::Other(_))
    }
}

/// The clock that drove the sampling.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Clock {
    /// Threads were sampled whether they ran or waited.
    Wall,
    /// Only running threads were sampled.
    Cpu,
}

/// How much of the call structure the input holds, least first.
#[derive(Debug, Default, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Detail {
    /// Totals for each function. Each sample is one frame deep and holds self time.
    Flat,
    /// As `Flat`, with totals for each caller and callee pair.
    Calls,
    /// Whole stacks, or a call tree.
    #[default]
    Stacks,
}

/// The run behind a recording.
#[derive(Debug, Default, Clone)]
pub struct Run {
    pub command: Option<String>,
    /// When it started, in seconds since 1970.
    pub started: Option<u64>,
    /// The wall-clock seconds that the samples cover.
    pub seconds: Option<f64>,
    pub commit: Option<String>,
    /// The exit status of a whole run, where that is known.
    pub status: Option<u32>,
    /// The moments that the program named, in seconds from the start.
    pub marks: Vec<(f64, String)>,
}
