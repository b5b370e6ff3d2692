//! Cuts the text into samples, and each sample into the pieces that describe one address.

use super::frame::{self, INLINED};
use super::header::{self, Header};
use super::log::{EventId, Hit, Log, MOST_FRAMES};
use crate::profile::{Builder, CUT_OFF, FrameId, Location, StackId, ThreadId};
use crate::read::chunks::{ChunkFault, Scanner, Spellings, whole_lines};
use crate::read::input::text;
use std::ops::Range;

/// What the chunks add up to.
#[derive(Default)]
pub struct Script {
    pub builder: Builder,
    pub log: Log,
    /// The stacks that had no header, which is all of them after `-F ip,sym`.
    headless: Vec<StackId>,
    skipped_lines: usize,
}

impl Script {
    pub fn account_for_irregular_lines(&mut self) {
        let capture = &mut self.builder.capture;
        if self.skipped_lines > 0 {
            capture.warn(format!("skipped lines that are no part of a sample: {}", self.skipped_lines));
        }
        if self.log.is_empty() {
            let event = self.log.event("");
            for &stack in &self.headless {
                self.log.push(event, Hit { stack, ..Hit::default() });
            }
        } else if !self.headless.is_empty() {
            capture.warn(format!("skipped stacks whose header is missing: {}", self.headless.len()));
        }
    }
}

#[derive(Default)]
pub struct PerfScanner {
    addresses: Spellings<Calls>,
    tasks: Spellings<ThreadId>,
    events: Spellings<EventId>,
    /// The inlined frames of all addresses, which `Calls` points into.
    inlined: Vec<FrameId>,
    /// The numbers of the chunk's addresses, which `Record` points into.
    pieces: Vec<u32>,
    records: Vec<Record>,
    skipped_lines: usize,
    is_cut_short: bool,
}

/// The frames at one address.
#[derive(Clone, Copy)]
struct Calls {
    function: FrameId,
    first_inlined: u32,
    inlined_count: u32,
}

struct Record {
    head: Option<Head>,
    pieces: Range<usize>,
}

/// A header, with its texts numbered.
struct Head {
    task: u32,
    event: u32,
    time: Option<f64>,
    period: Option<u64>,
}

impl Scanner for PerfScanner {
    type Result = Script;

    fn whole_records(bytes: &[u8]) -> usize {
        let mut end = whole_lines(bytes);
        while end > 0 {
            let start = whole_lines(&bytes[..end - 1]);
            match bytes[start..end].trim_ascii_end() {
                [] => return end,
                line if is_header(line) && start > 0 => return start,
                _ => end = start,
            }
        }
        0
    }

    fn scan(&mut self, chunk: &[u8]) -> Result<(), ChunkFault> {
        self.pieces.clear();
        self.records.clear();
        self.skipped_lines = 0;
        let mut lines = Lines::new(chunk);
        while !lines.is_done() {
            self.scan_record(&mut lines);
        }
        let last_line = &chunk[whole_lines(chunk)..];
        self.is_cut_short =
            !last_line.is_empty() && !last_line.ends_with(b")") && !frame::is_source_line(last_line);
        if self.is_cut_short && !is_header(last_line) {
            self.records.pop();
        }
        Ok(())
    }

    fn commit(&mut self, _: &[u8], script: &mut Script) -> Result<(), ChunkFault> {
        let mut records = std::mem::take(&mut self.records);
        for Record { head, pieces } in records.drain(..) {
            let stack = self.stack(pieces, &mut script.builder);
            let Some(Head { task, event, time, period }) = head else {
                script.headless.push(stack);
                continue;
            };
            let Script { builder, log, .. } = script;
            let thread = self.tasks.meaning(task, |task| log.thread(header::task(&text(task)), builder));
            let event = self.events.meaning(event, |name| log.event(&text(name)));
            log.push(event, Hit { stack, thread, time, period });
        }
        self.records = records;
        script.skipped_lines += self.skipped_lines;
        if self.is_cut_short {
            script.builder.capture.warn("the file is cut short in its last sample");
        }
        let samples = script.log.samples() + script.headless.len();
        crate::read::limits::check_counts(samples, script.builder.stacks.count()).map_err(|fault| (0, fault))
    }
}

impl PerfScanner {
    fn scan_record(&mut self, lines: &mut Lines) {
        let (line, first) = (lines.current, self.pieces.len());
        // `|` starts the source text that `-F +srccode` adds.
        if matches!(line, [] | [b'#' | b'|', ..]) && !is_header(line) {
            return lines.advance();
        }
        if is_stack_line(line) {
            self.scan_stack(lines);
            return self.records.push(Record { head: None, pieces: first..self.pieces.len() });
        }
        let decoded = text(line);
        let header = Header::parse(&decoded);
        let is_flat = header.is_certain() && frame::is_frame(header.rest.as_bytes());
        lines.advance();
        if is_stack_line(lines.current) {
            self.scan_stack(lines);
        } else if is_flat {
            self.scan_only_frame(header.rest, lines);
        } else if !header.is_certain() || lines.is_done() && !lines.chunk.ends_with(b"\n") {
            self.skipped_lines += usize::from(!line.starts_with(b"PERF_RECORD_"));
            return;
        }
        if !header.is_side_record() {
            let task = self.tasks.number(header.task.trim().as_bytes());
            let event = self.events.number(header.event.as_bytes());
            let head = Some(Head { task, event, time: header.time, period: header.period });
            self.records.push(Record { head, pieces: first..self.pieces.len() });
        }
    }

    fn scan_only_frame(&mut self, frame: &str, lines: &mut Lines) {
        let piece = if is_source_line(lines.current) {
            let both = [frame.as_bytes(), lines.current].join(&b'\n');
            lines.advance();
            self.addresses.number(&both)
        } else {
            self.addresses.number(frame.as_bytes())
        };
        self.pieces.push(piece);
    }

    fn scan_stack(&mut self, lines: &mut Lines) {
        while is_stack_line(lines.current) {
            self.pieces.push(self.addresses.number(lines.take_address()));
        }
    }

    fn stack(&mut self, pieces: Range<usize>, builder: &mut Builder) -> StackId {
        let mut stack = StackId::EMPTY;
        if pieces.len() == MOST_FRAMES {
            stack = builder.stacks.push(stack, builder.frames.intern(Location::named(CUT_OFF)));
        }
        for &piece in self.pieces[pieces].iter().rev() {
            let calls = self.addresses.meaning(piece, |lines| {
                let mut frames = frame::intern(&text(lines), &mut builder.frames);
                let function = frames.pop().expect("a piece starts with a frame");
                let first_inlined = self.inlined.len() as u32;
                self.inlined.extend(frames.iter().rev());
                Calls { function, first_inlined, inlined_count: frames.len() as u32 }
            });
            stack = builder.stacks.push(stack, calls.function);
            for index in calls.first_inlined..calls.first_inlined + calls.inlined_count {
                stack = builder.stacks.push(stack, self.inlined[index as usize]);
            }
        }
        stack
    }
}

fn is_header(line: &[u8]) -> bool {
    !line.starts_with(b"\t") && Header::parse(&text(line)).is_certain()
}

/// Indentation alone does not tell, as the headers of samples without call graphs are padded too.
#[inline]
fn is_stack_line(line: &[u8]) -> bool {
    line.starts_with(b"\t") || frame::is_frame(line) && !is_header(line)
}

#[inline]
fn is_source_line(line: &[u8]) -> bool {
    frame::is_source_line(line) && !is_header(line)
}

/// A position among the lines of a chunk.
struct Lines<'a> {
    chunk: &'a [u8],
    ends: memchr::Memchr<'a>,
    /// Without white space at its end, and empty past the last line.
    current: &'a [u8],
    start: usize,
    next_start: usize,
}

impl<'a> Lines<'a> {
    fn new(chunk: &'a [u8]) -> Self {
        let ends = memchr::memchr_iter(b'\n', chunk);
        let mut lines = Lines { chunk, ends, current: &[], start: 0, next_start: 0 };
        lines.advance();
        lines
    }

    fn is_done(&self) -> bool {
        self.start == self.chunk.len()
    }

    #[inline]
    fn advance(&mut self) {
        self.start = self.next_start;
        self.next_start = self.ends.next().map_or(self.chunk.len(), |end| end + 1);
        self.current = self.chunk[self.start..self.next_start].trim_ascii_end();
    }

    /// The current frame, with its source line and the frames that it was inlined into.
    #[inline]
    fn take_address(&mut self) -> &'a [u8] {
        let (start, first) = (self.start, self.current);
        loop {
            let mut end = self.start + self.current.len();
            self.advance();
            if is_source_line(self.current) {
                end = self.start + self.current.len();
                self.advance();
            }
            let piece = &self.chunk[start..end];
            if !piece.ends_with(INLINED.as_bytes()) || frame::address(self.current) != frame::address(first) {
                return piece;
            }
        }
    }
}
