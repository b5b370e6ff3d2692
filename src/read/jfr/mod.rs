//! Java Flight Recorder files, from the JDK and from async-profiler.
//!
//! A file is a series of chunks, each with its own types and constants, so one is held at a time.
//! There is no specification; the reference is the JDK's `jdk.jfr.internal.consumer` package.

mod chunk;
pub(crate) mod java;
mod kinds;
mod metadata;
mod pools;
#[cfg(test)]
mod tests;
mod ticks;
mod values;

use super::{Fault, Format, Input, choose_event};
use crate::profile::{Builder, CUT_OFF, Capture, Clock, Profile, Sample};
use chunk::Chunk;
use kinds::{Kind, Settings};
use pools::Pools;

pub const FORMAT: Format = Format {
    label: "JFR",
    detect: |head| head.bytes.starts_with(chunk::MAGIC),
    read,
    advice: "Record with `java -XX:StartFlightRecording=filename=app.jfr,settings=profile`, and let the JVM \
             end by itself.",
};

#[derive(Default)]
struct Reader {
    settings: Settings,
    /// The kinds of event in the chunks so far, the default first.
    kinds: Vec<Kind>,
    start_nanoseconds: Option<u64>,
    reading: Option<Reading>,
}

/// The samples of the chosen kind.
struct Reading {
    kind: Kind,
    profile: Builder,
    samples: Vec<Sample>,
    without_stack: usize,
}

fn read(input: &mut Input) -> Result<Profile, Fault> {
    let (mut reader, mut offset) = (Reader::default(), 0);
    while let Some(bytes) = chunk::load(input, offset)? {
        reader.read_chunk(&Chunk::parse(&bytes, offset)?, input.event)?;
        offset += bytes.len() as u64;
    }
    if reader.kinds.is_empty() {
        return Err(Fault::new("it holds no samples or other events with stacks"));
    }
    let mut capture = Capture::default();
    reader.choose(input.event, &mut capture)?.describe(&reader.settings, &mut capture);
    Ok(reader.reading.map(|reading| reading.finish(capture)).unwrap_or_default())
}

impl Reader {
    fn choose(&self, wanted: Option<&str>, capture: &mut Capture) -> Result<Kind, Fault> {
        let names: Vec<_> = self.kinds.iter().map(|kind| kind.name).collect();
        Ok(self.kinds[choose_event(&names, wanted, 0, capture)?])
    }

    fn read_chunk(&mut self, chunk: &Chunk, wanted: Option<&str>) -> Result<(), Fault> {
        self.settings.update(chunk)?;
        let is_present = |kind: &Kind| self.kinds.contains(kind) || kind.is_in(chunk, &self.settings);
        self.kinds = kinds::all().filter(is_present).collect();
        let start = *self.start_nanoseconds.get_or_insert(chunk.start_nanoseconds());
        let chunk_time = chunk.start_nanoseconds().wrapping_sub(start) as i64 as f64 / 1e9;
        if self.kinds.is_empty() {
            return Ok(());
        }
        // The wanted event may still come in a later chunk.
        let Ok(kind) = self.choose(wanted, &mut Capture::default()) else { return Ok(()) };
        // The choice changes only to a kind that no earlier chunk had, so starting again loses nothing.
        self.reading.take_if(|reading| reading.kind != kind);
        let start_reading =
            || Reading { kind, profile: Builder::default(), samples: Vec::new(), without_stack: 0 };
        self.reading.get_or_insert_with(start_reading).read_chunk(chunk, chunk_time, &self.settings)
    }
}

impl Reading {
    fn read_chunk(&mut self, chunk: &Chunk, chunk_time: f64, settings: &Settings) -> Result<(), Fault> {
        let mut pools = Pools::default();
        chunk.events(self.kind.event_name(), |event| {
            if !self.kind.takes(event, settings) {
                return Some(());
            }
            let Some(stack) = pools.stack(event, &mut self.profile).filter(|_| !event.is_set("failed"))
            else {
                self.without_stack += 1;
                return Some(());
            };
            let (weight, count) = self.kind.weigh(event, chunk)?;
            let time = Some(chunk_time + chunk.seconds_from_start(event.integer("startTime")?));
            let (thread, state) = (pools.thread(event, &mut self.profile), self.kind.state(event));
            self.samples.push(Sample { stack, weight, count, thread, time, state });
            Some(())
        })?;
        crate::read::limits::check_counts(self.samples.len(), self.profile.stacks.count())
    }

    fn finish(self, capture: Capture) -> Profile {
        let Reading { mut profile, mut samples, without_stack, .. } = self;
        profile.capture = capture;
        if without_stack > 0 {
            profile.capture.warn(format!("skipped {without_stack} events whose stack the recording lacks"));
        }
        if profile.frames.find_text(CUT_OFF).is_some() {
            profile.capture.note("For whole stacks, record with -XX:FlightRecorderOptions:stackdepth=2048.");
        }
        // Each thread's events are written in batches.
        samples.sort_by(|a, b| a.time.unwrap_or_default().total_cmp(&b.time.unwrap_or_default()));
        match profile.capture.clock {
            Some(Clock::Wall) => ticks::push_as_pauses(&samples, &mut profile),
            _ => samples.into_iter().for_each(|sample| profile.samples.push(sample)),
        }
        profile.finish()
    }
}
