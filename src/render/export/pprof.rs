//! pprof's `profile.proto`, gzipped.

use super::{stacks, tidy};
use crate::analysis::Counts;
use crate::profile::{Clock, Frames, TextId, Unit};
use crate::read::pprof::proto;
use flate2::{Compression, write::GzEncoder};
use foldhash::fast::RandomState;
use indexmap::IndexSet;
use prost::Message;
use std::io::{self, Write};

pub fn write(out: &mut dyn Write, counts: &Counts) -> io::Result<()> {
    let (profile, capture) = (counts.profile, &counts.profile.capture);
    let clock = if capture.clock == Some(Clock::Cpu) { "cpu" } else { "wall" };
    // pprof's values are whole numbers.
    let is_whole = stacks(counts).all(|(_, tally)| tidy(tally.weight).fract() == 0.0);
    let millionths = format!("millionths of {}", capture.unit.name());
    let (kind, unit, scale) = match &capture.unit {
        Unit::Milliseconds => (clock, "nanoseconds", 1e6),
        unit if !is_whole => (unit.name(), millionths.as_str(), 1e6),
        Unit::Samples => ("samples", "count", 1.0),
        Unit::Work(name) | Unit::Other(name) => (name.as_str(), name.as_str(), 1.0),
    };
    let mut message = tables(&profile.frames);
    let next = message.string_table.len() as i64;
    message.string_table.extend([kind, unit].map(str::to_owned));
    message.sample_type = vec![proto::ValueType { r#type: next, unit: next + 1 }];

    // Protobuf messages concatenate, so the samples are written one by one and never held.
    let mut packed = io::BufWriter::new(GzEncoder::new(out, Compression::fast()));
    packed.write_all(
        &proto::Profile { sample_type: std::mem::take(&mut message.sample_type), ..Default::default() }
            .encode_to_vec(),
    )?;
    for (stack, tally) in stacks(counts) {
        let location_id = profile.stacks.leaf_first(stack).map(|frame| u64::from(frame.0) + 1).collect();
        let sample = proto::Sample {
            location_id,
            value: vec![(tally.weight * scale).round() as i64],
            label: Vec::new(),
        };
        packed.write_all(&proto::Profile { sample: vec![sample], ..Default::default() }.encode_to_vec())?;
    }
    packed.write_all(&message.encode_to_vec())?;
    packed.into_inner()?.finish().map(drop)
}

/// The strings, mappings, functions and locations. A frame's location has its id plus one.
fn tables(frames: &Frames) -> proto::Profile {
    let string = |text: TextId| i64::from(text.0);
    // pprof keeps the file with the function, so a function with lines in two files becomes two.
    let (mut functions, mut modules) =
        (IndexSet::<_, RandomState>::default(), IndexSet::<_, RandomState>::default());
    let location = frames.ids().map(|id| {
        let frame = frames.frame(id);
        let function_id = functions.insert_full((frame.function, frame.file)).0 as u64 + 1;
        let mapping_id = modules.insert_full(frames.function(frame.function).module).0 as u64 + 1;
        proto::Location {
            id: u64::from(id.0) + 1,
            mapping_id,
            address: 0,
            line: vec![proto::Line { function_id, line: frame.line.into() }],
        }
    });
    let location = location.collect();
    let function = functions.iter().zip(1..).map(|(&(function, file), id)| {
        let function = frames.function(function);
        proto::Function {
            id,
            name: string(function.name),
            system_name: 0,
            filename: string(file),
            start_line: function.first_line.into(),
        }
    });
    let mapping = modules.iter().zip(1..).map(|(&module, id)| proto::Mapping {
        id,
        filename: string(module),
        has_functions: true,
        has_filenames: true,
        has_line_numbers: true,
        has_inline_frames: true,
    });
    proto::Profile {
        location,
        function: function.collect(),
        mapping: mapping.collect(),
        string_table: (0..frames.text_count() as u32)
            .map(|index| frames.text(TextId(index)).to_owned())
            .collect(),
        ..Default::default()
    }
}
