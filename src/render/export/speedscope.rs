//! speedscope's JSON: one sampled profile for each thread, with the samples in order.

use crate::analysis::{Counts, raw::thread_label};
use crate::profile::{Profile, Unit};
use crate::select::Fate;
use serde::{Serialize, Serializer};
use std::io::{self, Write};

#[derive(Serialize)]
struct Document<'a> {
    #[serde(rename = "$schema")]
    schema: &'a str,
    exporter: &'a str,
    shared: Shared<'a>,
    profiles: Vec<Sampled<'a>>,
}

#[derive(Serialize)]
struct Shared<'a> {
    frames: Vec<Frame<'a>>,
}

#[derive(Serialize)]
struct Frame<'a> {
    name: &'a str,
    #[serde(skip_serializing_if = "str::is_empty")]
    file: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    line: Option<u32>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Sampled<'a> {
    r#type: &'a str,
    name: &'a str,
    unit: &'a str,
    start_value: f64,
    end_value: f64,
    samples: Stacks<'a>,
    weights: Vec<f64>,
}

/// The stacks of some rows, spelled out only as they are written.
struct Stacks<'a>(&'a Profile, Vec<usize>);

impl Serialize for Stacks<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Stacks(profile, rows) = self;
        serializer.collect_seq(rows.iter().map(|&row| {
            let mut frames: Vec<_> =
                profile.stacks.leaf_first(profile.samples.get(row).stack).map(|frame| frame.0).collect();
            frames.reverse();
            frames
        }))
    }
}

pub fn write(out: &mut dyn Write, counts: &Counts) -> io::Result<()> {
    let profile = counts.profile;
    let mut rows = vec![Vec::new(); profile.threads.len()];
    for (row, sample) in
        profile.samples.iter().enumerate().filter(|&(row, _)| counts.weights.fates[row] != Fate::Excluded)
    {
        rows[sample.thread.index()].push(row);
    }
    let unit = match &profile.capture.unit {
        Unit::Milliseconds => "milliseconds",
        Unit::Other(name) if name == "bytes" => "bytes",
        _ => "none",
    };
    let threads = profile.threads.iter().zip(rows).filter(|(_, rows)| !rows.is_empty());
    let profiles = threads.map(|(thread, rows)| {
        let weights: Vec<_> = rows.iter().map(|&row| profile.samples.get(row).weight).collect();
        let (name, end_value) = (thread_label(thread), weights.iter().sum());
        Sampled {
            r#type: "sampled",
            name,
            unit,
            start_value: 0.0,
            end_value,
            samples: Stacks(profile, rows),
            weights,
        }
    });
    let frames = profile.frames.ids().map(|frame| profile.frames.location(frame));
    let frames = frames.map(|location| Frame {
        name: location.name,
        file: location.file,
        line: Some(location.line).filter(|&line| line > 0),
    });
    let document = Document {
        schema: "https://www.speedscope.app/file-format-schema.json",
        exporter: concat!("stackfrac@", env!("CARGO_PKG_VERSION")),
        shared: Shared { frames: frames.collect() },
        profiles: profiles.collect(),
    };
    crate::render::json::write(io::BufWriter::new(out), &document)
}
