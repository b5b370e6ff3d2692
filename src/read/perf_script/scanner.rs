//! Cuts the text into samples, and each sample into the pieces that describe one address.

use super::frame;
use super::header::{self, Header};
use super::lines::{Lines, addresses, blocks, is_header, is_source_line, is_stack_line};
use super::log::{EventId, Hit, Log, MOST_FRAMES};
use crate::profile::{Builder, CUT_OFF, FrameId, StackId, ThreadId};
use crate::read::chunks::{ChunkFault, Scanner, Spellings, count_lines, whole_lines};
use crate::read::input::text;
use crate::read::stems::{Stems, Trail};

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
    stems: Stems<StackId>,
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
    trail: Trail,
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
        self.stems.begin_chunk();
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
        for Record { head, trail } in records.drain(..) {
            let stack = self.stack(&trail, &mut script.builder);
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
        let line = lines.current;
        // `|` starts the source text that `-F +srccode` adds.
        if matches!(line, [] | [b'#' | b'|', ..]) && !is_header(line) {
            return lines.advance();
        }
        if is_stack_line(line) {
            return self.push_record(None, lines.take_stack());
        }
        let decoded = text(line);
        let header = Header::parse(&decoded);
        lines.advance();
        let only_frame;
        let stack: &[u8] = if is_stack_line(lines.current) {
            lines.take_stack()
        } else if header.is_certain() && frame::is_frame(header.rest.as_bytes()) {
            let source = Some(lines.current).filter(|line| is_source_line(line)).inspect(|_| lines.advance());
            only_frame = [header.rest.as_bytes(), source.unwrap_or_default()].join(&b'\n');
            &only_frame
        } else if !header.is_certain() || lines.is_done() && !lines.text.ends_with(b"\n") {
            self.skipped_lines += usize::from(!line.starts_with(b"PERF_RECORD_"));
            return;
        } else {
            &[]
        };
        if !header.is_side_record() {
            let task = self.tasks.number(header.task.trim().as_bytes());
            let event = self.events.number(header.event.as_bytes());
            self.push_record(Some(Head { task, event, time: header.time, period: header.period }), stack);
        }
    }

    fn push_record(&mut self, head: Option<Head>, stack: &[u8]) {
        let is_cut_off = count_lines(stack) >= MOST_FRAMES as u64 && addresses(stack).count() == MOST_FRAMES;
        let marker = is_cut_off.then(|| format!("\t0 {CUT_OFF}"));
        let blocks = marker.iter().map(String::as_bytes).chain(blocks(stack));
        let trail = self.stems.scan(blocks, |block, numbers| {
            let first = numbers.len();
            numbers.extend(addresses(block).map(|address| self.addresses.number(address)));
            numbers[first..].reverse();
            Some(())
        });
        self.records.extend(trail.map(|trail| Record { head, trail }));
    }

    fn stack(&mut self, trail: &Trail, builder: &mut Builder) -> StackId {
        self.stems.follow(trail, |caller, address| {
            let calls = self.addresses.meaning(address, |lines| {
                let mut frames = frame::intern(&text(lines), &mut builder.frames);
                let function = frames.pop().expect("an address starts with a frame");
                let first_inlined = self.inlined.len() as u32;
                self.inlined.extend(frames.iter().rev());
                Calls { function, first_inlined, inlined_count: frames.len() as u32 }
            });
            let inlined = &self.inlined[calls.first_inlined as usize..][..calls.inlined_count as usize];
            let stack = builder.stacks.push(caller, calls.function);
            inlined.iter().fold(stack, |stack, &frame| builder.stacks.push(stack, frame))
        })
    }
}
