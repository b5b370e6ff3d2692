//! speedscope's JSON, sampled or evented, as py-spy, rbspy, dotnet-trace and others write it.
//!
//! ```text
//! {"shared": {"frames": [{"name": "main", "file": "app.py", "line": 9}, {"name": "load"}]},
//!  "profiles": [{"type": "sampled", "unit": "seconds", "samples": [[0, 1]], "weights": [0.01]}]}
//! ```

mod document;
mod entries;
mod events;
mod frames;
mod idle;
mod stacks;
#[cfg(test)]
mod tests;

use super::*;
use crate::profile::{Builder, Capture, Sample, ThreadId, Unit};
use document::{Document, Track};
use entries::Entries;
use stacks::Outline;

pub const FORMAT: Format = Format {
    label: "speedscope",
    detect,
    read,
    advice: "Export it again, or give the profile that it was made from.",
};

fn detect(head: &Head) -> bool {
    let mentions = |strings: &[&str]| json::mentions(head, strings);
    mentions(&["https://www.speedscope.app/file-format-schema.json"])
        || !mentions(&["meta"])
            && (mentions(&["shared", "frames"])
                || mentions(&["profiles", "samples"])
                || mentions(&["profiles", "events"]))
}

fn read(input: &mut Input) -> Result<Profile, Fault> {
    let mut builder = Builder::default();
    let (outline, mut lists) = Outline::read(input)?;
    let document: Document = outline.parse()?;
    let meanings = frames::interpret(&document, &mut builder);
    let is_from_py_spy = document.exporter.as_ref().is_some_and(|exporter| exporter.starts_with("py-spy"));
    let mut tracks = document.profiles;
    drop(document.shared);
    drop(outline);

    let quantity = choose_quantity(&mut tracks, input.event, &mut builder.capture)?;
    let is_evented = tracks.iter().any(|track| !track.events.is_empty());
    builder.capture.ordered = tracks.len() == 1 || tracks.iter().all(|track| track.weights.is_empty());
    let entries = |(index, track): (usize, Track)| {
        let thread = thread(index, track.name.as_deref().unwrap_or_default(), &mut builder);
        Entries::of(track, thread, &mut lists).map_err(|fault| in_profile(index, fault))
    };
    let mut tracks = tracks.into_iter().enumerate().map(entries).collect::<Result<Vec<_>, _>>()?;
    entries::name_stacks(&mut tracks, lists.stacks, &meanings, &mut builder.stacks)?;
    if is_from_py_spy && tracks.len() > 1 {
        idle::mark_sleepers(&mut tracks, &mut builder);
    }
    let samples = tracks.iter().flat_map(Entries::samples);
    if is_evented {
        builder.capture.unit = quantity.unit();
        builder.capture.uncounted = Some("an evented speedscope profile keeps only durations".into());
        let mut samples: Vec<_> = samples.collect();
        samples.sort_by(|a, b| a.time.unwrap_or(0.0).total_cmp(&b.time.unwrap_or(0.0)));
        samples.into_iter().for_each(|sample| builder.samples.push(sample));
    } else {
        let weights = tracks.iter().flat_map(|track| track.weights.iter().copied());
        let counted = explain_weights(weights, quantity, &mut builder.capture);
        samples.for_each(|sample| builder.samples.push(counted(sample)));
    }
    Ok(builder.finish())
}

fn in_profile(index: usize, fault: Fault) -> Fault {
    Fault::new(format!("in profile {}, {}", index + 1, fault.problem))
}

/// What a track measures, nearest to time first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Quantity {
    Time,
    Unnamed,
    Bytes,
}

impl Quantity {
    /// With the factor that gives milliseconds, if it is time.
    fn of(track: &Track) -> (Quantity, f64) {
        match track.unit.as_deref() {
            Some("nanoseconds") => (Quantity::Time, 1e-6),
            Some("microseconds") => (Quantity::Time, 1e-3),
            Some("milliseconds") => (Quantity::Time, 1.0),
            Some("seconds") => (Quantity::Time, 1e3),
            Some("bytes") => (Quantity::Bytes, 1.0),
            _ => (Quantity::Unnamed, 1.0),
        }
    }

    fn name(self) -> &'static str {
        match self {
            Quantity::Time => "time",
            Quantity::Unnamed => "units",
            Quantity::Bytes => "bytes",
        }
    }

    fn unit(self) -> Unit {
        match self {
            Quantity::Time => Unit::Milliseconds,
            Quantity::Unnamed => Unit::Work(self.name().into()),
            Quantity::Bytes => Unit::Other(self.name().into()),
        }
    }
}

/// Keeps the tracks that measure one thing.
fn choose_quantity(
    tracks: &mut Vec<Track>,
    wanted: Option<&str>,
    capture: &mut Capture,
) -> Result<Quantity, Fault> {
    let mut present: Vec<_> = tracks.iter().map(|track| Quantity::of(track).0).collect();
    present.sort();
    present.dedup();
    let names: Vec<_> = present.iter().map(|quantity| quantity.name()).collect();
    let chosen = if present.len() > 1 { choose_event(&names, wanted, 0, capture)? } else { 0 };
    let quantity = present.get(chosen).copied().unwrap_or(Quantity::Unnamed);
    tracks.retain(|track| Quantity::of(track).0 == quantity);
    Ok(quantity)
}

/// The thread of a track named like py-spy's `Process 7 Thread 8 "MainThread"`, or in any other way.
fn thread(index: usize, label: &str, builder: &mut Builder) -> ThreadId {
    let quoted = label.strip_suffix('"').and_then(|label| label.split_once(" \""));
    let (ids, name) = quoted.filter(|(ids, _)| ids.contains("Thread ")).unwrap_or(("", label));
    let process = ids.strip_prefix("Process ").and_then(|ids| ids.split(' ').next());
    builder.thread(&(index + 1).to_string(), |thread| {
        thread.name = name.to_owned();
        thread.process = process.unwrap_or_default().to_owned();
        thread.is_main = name == "MainThread";
    })
}

/// The file does not say whether an entry is one sample. Equal times show it, and so do plain counts.
/// Gives what turns an entry into a sample.
fn explain_weights(
    weights: impl Iterator<Item = f64> + Clone,
    quantity: Quantity,
    capture: &mut Capture,
) -> fn(Sample) -> Sample {
    /// No sampler is slower than this.
    const LONGEST_PERIOD_MS: f64 = 1000.0;
    let first = weights.clone().next();
    let period = first.filter(|&first| first > 0.0 && weights.clone().all(|weight| weight == first));
    match (quantity, period) {
        (Quantity::Time, Some(period)) if period <= LONGEST_PERIOD_MS && weights.clone().nth(1).is_some() => {
            capture.period = Some(period / 1e3);
            |entry| Sample { weight: 1.0, ..entry }
        }
        (Quantity::Unnamed, _) if are_counts(weights) => {
            capture.ordered &= period.is_some();
            |entry| Sample { count: entry.weight as u64, ..entry }
        }
        _ => {
            capture.unit = quantity.unit();
            capture.ordered = false;
            capture.uncounted = Some("the weights do not say how many samples they stand for".into());
            |entry| entry
        }
    }
}

/// Counts are whole, and some stack is rare. Periods can start at 1 too, but grow far larger.
fn are_counts(weights: impl Iterator<Item = f64> + Clone) -> bool {
    const LEAST_MEAN_PERIOD: f64 = 1000.0;
    weights.clone().all(|weight| weight.fract() == 0.0)
        && weights.clone().any(|weight| weight == 1.0)
        && weights.clone().sum::<f64>() < LEAST_MEAN_PERIOD * weights.count() as f64
}
