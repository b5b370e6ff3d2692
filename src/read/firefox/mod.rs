//! The Firefox Profiler's processed JSON, which samply and Vernier write too.
//!
//! ```text
//! {"meta": {"preprocessedProfileVersion": 55, "interval": 1},
//!  "threads": [{"samples": {"stack": [1], "weight": [3]}, "stackTable": {"frame": [0, 1], "prefix": [null, 0]},
//!               "frameTable": {"func": [0, 1]}, "funcTable": {"name": [0, 1]}, "stringArray": ["main", "load"]}]}
//! ```

mod addresses;
mod document;
mod sidecar;
mod tables;
#[cfg(test)]
mod tests;

use super::*;
use crate::profile::{Builder, Capture, Clock, Sample, State, ThreadId, Unit};
use addresses::Addresses;
use document::{Document, SampleTable, Thread};
use tables::{Known, Row, Tables};

pub const FORMAT: Format = Format {
    label: "Firefox Profiler",
    detect,
    read,
    advice: "Load it at profiler.firefox.com and download it from there, or record it again.",
};

const NEWEST_VERSION: u32 = 70;
const VERSION_KEY: &str = "preprocessedProfileVersion";

fn detect(head: &Head) -> bool {
    let layouts: [&[&str]; 4] = [&[VERSION_KEY], &["stackTable"], &["frameTable"], &["meta", "markerSchema"]];
    layouts.iter().any(|keys| json::mentions(head, keys))
}

fn read(input: &mut Input) -> Result<Profile, Fault> {
    let document = parse(&json::read_text(input)?)?;
    let mut builder = Builder::default();
    let addresses = Addresses::for_profile(input.path, &mut builder.capture);
    let mut known = Known { addresses, frames: Default::default() };
    let mut intern = |tables: Option<Tables>, builder: &mut Builder| {
        tables.map(|tables| tables.intern(&mut known, builder)).transpose()
    };
    let shared = intern(Tables::shared(&document), &mut builder)?.unwrap_or_default();
    let mut samples = Vec::new();
    for (index, thread) in choose_threads(&document, input.event, &mut builder.capture)? {
        let own = intern(Tables::of_thread(&document, thread), &mut builder)?;
        let id = describe_thread(index, thread, &mut builder);
        add_samples(&thread.samples, own.as_ref().unwrap_or(&shared), id, &mut samples)?;
    }
    known.addresses.report(&mut builder.capture);
    samples.sort_by(|a, b| a.time.unwrap_or(0.0).total_cmp(&b.time.unwrap_or(0.0)));
    builder.capture.ordered = samples.iter().all(|sample| sample.time.is_some());
    // The same format holds imports that saw only running threads.
    builder.capture.clock =
        samples.iter().any(|sample| sample.state == State::Blocked).then_some(Clock::Wall);
    for sample in samples {
        let count = if builder.capture.unit == Unit::Samples { sample.weight as u64 } else { 1 };
        builder.samples.push(Sample { count, ..sample });
    }
    Ok(builder.finish())
}

/// The version is checked first, as another version's layout would only give a puzzling fault.
fn parse(text: &str) -> Result<Document, Fault> {
    let Some((_, after)) = text.split_once(&format!("\"{VERSION_KEY}\"")) else {
        return Err(Fault::new("it is in Firefox's raw Gecko format, not the processed one"));
    };
    let digits = after
        .trim_start_matches(|c: char| c == ':' || c.is_whitespace())
        .split(|c: char| !c.is_ascii_digit());
    if let Some(version) =
        digits.take(1).flat_map(str::parse::<u32>).find(|&version| version > NEWEST_VERSION)
    {
        let problem = format!(
            "its format has version {version}, and the newest that stackfrac knows is {NEWEST_VERSION}"
        );
        return Err(Fault::new(problem)
            .next_step("Update stackfrac, or give the profile as samply or perf saved it."));
    }
    json::parse(text)
}

/// The threads that have samples of one type of weight, with their positions.
fn choose_threads<'a>(
    document: &'a Document,
    wanted: Option<&str>,
    capture: &mut Capture,
) -> Result<Vec<(usize, &'a Thread)>, Fault> {
    let weight_type = |thread: &'a Thread| thread.samples.weight_type.as_deref().unwrap_or("samples");
    let mut threads: Vec<_> =
        document.threads.iter().enumerate().filter(|(_, t)| t.samples.stack.len() > 0).collect();
    let mut names: Vec<_> = threads.iter().map(|(_, thread)| weight_type(thread)).collect();
    names.sort_by_key(|&name| (name != "samples", name != "tracing-ms", name));
    names.dedup();
    let chosen = if names.len() > 1 { choose_event(&names, wanted, 0, capture)? } else { 0 };
    let name = names.get(chosen).copied().unwrap_or("samples");
    threads.retain(|(_, thread)| weight_type(thread) == name);
    let mut weights = threads.iter().flat_map(|(_, thread)| thread.samples.weight.iter().flatten());
    capture.unit = match name {
        "samples" if weights.all(|weight| weight.fract() == 0.0) => Unit::Samples,
        "samples" => Unit::Work("units".into()),
        "tracing-ms" => Unit::Milliseconds,
        "bytes" => Unit::Other(name.into()),
        other => return Err(Fault::new(format!("the weightType {} is unknown", excerpt(other)))),
    };
    match capture.unit {
        Unit::Samples => capture.period = document.meta.interval.filter(|&ms| ms > 0.0).map(|ms| ms / 1e3),
        _ => capture.uncounted = Some("the weights are not counts of samples".into()),
    }
    Ok(threads)
}

fn describe_thread(index: usize, thread: &Thread, builder: &mut Builder) -> ThreadId {
    let text =
        |id: &serde_json::Value| (!id.is_null()).then(|| id.as_str().map_or(id.to_string(), str::to_owned));
    let (pid, tid) = (text(&thread.pid), text(&thread.tid));
    let is_main = thread.is_main_thread.unwrap_or(thread.name == "GeckoMain" || pid.is_some() && pid == tid);
    builder.thread(&tid.unwrap_or_else(|| (index + 1).to_string()), |new| {
        (new.name, new.process, new.is_main) = (thread.name.clone(), pid.unwrap_or_default(), is_main);
    })
}

fn add_samples(
    table: &SampleTable,
    rows: &[Row],
    thread: ThreadId,
    samples: &mut Vec<Sample>,
) -> Result<(), Fault> {
    // Where the CPU time was not measured, the column is all zeros.
    let cpu_deltas =
        table.cpu_delta.as_ref().filter(|deltas| deltas.iter().flatten().any(|&delta| delta > 0.0));
    let mut elapsed = 0.0;
    for index in 0..table.stack.len() {
        let row = table.stack.get(index).map(|stack| json::entry(rows, stack, "stack")).transpose()?;
        let Row { stack, is_idle } = row.copied().unwrap_or_default();
        let weight =
            table.weight.as_ref().map_or(Ok(&1.0), |weights| json::entry(weights, index, "weight"))?;
        let summed = table.time_deltas.get(index).map(|delta| {
            elapsed += delta;
            elapsed
        });
        let time = summed.or(table.time.get(index).copied()).map(|milliseconds| milliseconds / 1e3);
        // The first sample has none before it to differ from.
        let state = match cpu_deltas.and_then(|deltas| *deltas.get(index)?).filter(|_| index > 0) {
            _ if is_idle => State::Blocked,
            Some(0.0) => State::Blocked,
            Some(_) => State::Running,
            None => State::Unknown,
        };
        samples.push(Sample { weight: *weight, thread, time, state, ..Sample::of(stack) });
    }
    Ok(())
}
