//! The text of `perf script` and of simpleperf: a header for each sample, then its frames, leaf first.
//!
//! ```text
//! io pool 2  4100/4103 [001]  500.003000:    1000000 cpu-clock:
//!             14b7 hash_byte+0x1c
//!   add.c:9 (inlined)
//!             14b7 add_key+0x1c (/opt/shop/bin/shop)
//!   add.c:21
//! ```

mod frame;
mod header;
mod lines;
pub(super) mod log;
pub(super) mod names;
mod scanner;
#[cfg(test)]
mod tests;

use super::chunks::read_chunks;
use super::*;
use header::Header;
use scanner::{PerfScanner, Script};

pub const FORMAT: Format = Format {
    label: "perf script",
    detect,
    read,
    advice: "Record with `perf record -g`, then give perf.data or the output of `perf script -F +srcline`.",
};

/// A title, or perf's own messages, may stand above the samples.
const LINES_TO_SEARCH: usize = 50;

fn detect(head: &Head) -> bool {
    let lines = || head.text.lines().filter(|line| !line.starts_with('#')).take(LINES_TO_SEARCH);
    lines().zip(lines().skip(1).chain([""])).any(|(line, next)| {
        let header = Header::parse(line);
        let has_frame = frame::is_frame(header.rest.as_bytes()) || frame::is_frame(next.as_bytes());
        frame::has_perf_layout(line) || header.is_certain() && has_frame || header.is_side_record()
    })
}

fn read(input: &mut Input) -> Result<Profile, Fault> {
    let wanted = input.event;
    let mut script = read_chunks::<PerfScanner>(input, Script::default())?;
    script.account_for_irregular_lines();
    let Script { mut builder, log, .. } = script;
    log.finish(wanted, &mut builder)?;
    let has_lines = builder.frames.ids().any(|frame| builder.frames.frame(frame).line > 0);
    builder.capture.note(match has_lines {
        true => "In frame-pointer stacks, perf can give a caller the line after its call. perf.data itself gives the true line.",
        false => "For source lines, give perf.data itself, or run `perf script -F +srcline --full-source-path`.",
    });
    Ok(builder.finish())
}
