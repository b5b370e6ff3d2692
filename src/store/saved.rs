//! Writes another tool's profile in the form that rounds keep.

use crate::profile::{Profile, Sample};
use crate::read::saved::{CLOCKS, DETAILS, STATES, Saved, VERSION};
use flate2::{Compression, write::GzEncoder};
use std::io::{self, BufWriter, Write};

pub fn write(out: impl Write, profile: &Profile) -> io::Result<()> {
    let mut packed = BufWriter::new(GzEncoder::new(out, Compression::fast()));
    serde_json::to_writer(&mut packed, &saved(profile))?;
    packed.into_inner()?.finish().map(drop)
}

fn saved(profile: &Profile) -> Saved {
    fn index<T: PartialEq>(table: &[T], value: T) -> usize {
        table.iter().position(|entry| *entry == value).expect("the table lists every value")
    }
    let Profile { frames, stacks, samples, threads, table, source_lines, .. } = profile;
    let (capture, text) = (profile.capture.clone(), |id| frames.text(id).to_owned());
    let functions = frames.function_ids().map(|id| frames.function(id));
    let sample = |Sample { stack, weight, count, thread, time, state }| {
        (stack.index(), weight, count, thread.index(), time, index(&STATES, state))
    };
    Saved {
        stackfrac_profile: VERSION,
        format: capture.format.to_owned(),
        unit: capture.unit.name().to_owned(),
        unit_is_time: capture.unit.measures_time(),
        clock: capture.clock.map(|clock| index(&CLOCKS, clock)),
        detail: index(&DETAILS, capture.detail),
        uncounted: capture.uncounted,
        ordered: capture.ordered,
        period: capture.period,
        whole_run: capture.whole_run,
        scope: capture.scope,
        event: capture.event,
        notes: [capture.notes, capture.warnings].concat(),
        command: capture.run.command,
        started: capture.run.started,
        seconds: capture.run.seconds,
        commit: capture.run.commit,
        marks: capture.run.marks,
        functions: functions
            .map(|function| {
                (text(function.name), text(function.module), text(function.file), function.first_line)
            })
            .collect(),
        frames: frames
            .ids()
            .map(|id| frames.frame(id))
            .map(|frame| (frame.function.index(), text(frame.file), frame.line))
            .collect(),
        stacks: stacks.ids().map(|id| (stacks.caller(id).index(), stacks.frame(id).index())).collect(),
        threads: threads
            .iter()
            .cloned()
            .map(|thread| (thread.id, thread.name, thread.process, thread.is_main))
            .collect(),
        pauses: samples
            .moments()
            .take_while(|_| samples.has_pauses())
            .map(|(time, rows)| (rows.start, time))
            .collect(),
        samples: samples.iter().map(sample).collect(),
        function_totals: table
            .functions
            .iter()
            .map(|row| (row.function.index(), row.inclusive.weight, row.inclusive.count, row.self_weight))
            .collect(),
        call_totals: table
            .calls
            .iter()
            .map(|row| (row.caller.index(), row.callee.index(), row.tally.weight, row.tally.count))
            .collect(),
        source_lines: source_lines
            .iter()
            .map(|(&(file, line), source)| (text(file), line, source.clone()))
            .collect(),
    }
}
