//! pprof's protobuf, which Go and many profilers for other languages write, usually gzipped.

mod document;
mod locations;
mod measure;
pub(crate) mod proto;
#[cfg(test)]
mod tests;

use super::*;
use crate::profile::{Builder, Sample, StackId, ThreadId};
use document::{Document, Field, SAMPLE, fields};
use locations::Locations;
use measure::Measure;

pub(super) const FORMAT: Format = Format {
    label: "pprof",
    detect,
    read,
    advice: "Check that the profiler finished writing it, as Go does in `pprof.StopCPUProfile`.",
};

/// There is no signature, but little else starts with several fields of the right numbers and types.
fn detect(head: &Head) -> bool {
    let fits = |field: &Field| match field.number {
        1..=6 | 11 => !field.is_varint,
        7..=10 | 12 | 14 | 15 => field.is_varint,
        number => number == 13,
    };
    let first = || fields(head.bytes).take(8).flatten();
    let is_binary = || head.bytes.iter().take(256).any(|&byte| byte < b'\t');
    first().all(|field| fits(&field))
        && is_binary()
        && (first().count() >= 3 || starts_with_sample_type(head.bytes))
}

/// For a profile whose first sample is longer than the head.
fn starts_with_sample_type(bytes: &[u8]) -> bool {
    matches!(bytes, [0x0a, 4, 0x08, _, 0x10, _, ..])
}

fn read(input: &mut Input) -> Result<Profile, Fault> {
    let bytes = input.read_whole()?;
    let document = Document::parse(&bytes)?;
    let mut builder = Builder::default();
    let measure = Measure::choose(&document, input.event, &mut builder.capture)?;
    let mut locations = Locations::read(&document, &mut builder)?;
    if measure.is_snapshot {
        builder.samples.begin_pause(None);
    }
    document.for_each(SAMPLE, |record: &proto::Sample| {
        let Some(sample) = measure.sample(StackId::EMPTY, &record.value)? else { return Ok(()) };
        let stack = locations.stack(&record.location_id, &mut builder.stacks)?;
        let thread = match measure.is_snapshot {
            true => {
                builder.thread(&builder.samples.len().to_string(), |group| group.name = "goroutines".into())
            }
            false => labelled_thread(&record.label, &document, &mut builder)?,
        };
        builder.samples.push(Sample { stack, thread, ..sample });
        Ok(())
    })?;
    let run = &mut builder.capture.run;
    run.seconds = Some(document.tables.duration_nanos as f64 / 1e9).filter(|&seconds| seconds > 0.0);
    run.started = u64::try_from(document.tables.time_nanos / 1_000_000_000).ok().filter(|&time| time > 0);
    Ok(builder.finish())
}

/// Threads are not part of the format, but profilers agree on a few labels for them.
fn labelled_thread(
    labels: &[proto::Label],
    document: &Document,
    builder: &mut Builder,
) -> Result<ThreadId, Fault> {
    let (mut id, mut name) = (None, "");
    for label in labels {
        match document.string(label.key)? {
            "thread id" | "thread_id" | "tid" if label.str == 0 => id = Some(label.num.to_string().into()),
            "thread id" | "thread_id" | "tid" => {
                id = Some(std::borrow::Cow::from(document.string(label.str)?))
            }
            "thread" | "thread name" | "thread_name" => name = document.string(label.str)?,
            _ => {}
        }
    }
    Ok(builder.thread(id.as_deref().unwrap_or(name), |thread| thread.name = name.to_owned()))
}
