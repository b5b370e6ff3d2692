//! What PerfView's frames mean. Processes, threads and states are written as frames too.

use crate::profile::{
    Builder, CUT_OFF, Clock, FrameId, Location, Profile, Sample, StackId, State, TextId, ThreadId, UNKNOWN,
    Unit,
};
use crate::read::chunks::Spellings;
use crate::read::{Fault, symbols};

#[derive(Clone, Copy)]
pub enum Piece {
    Frame(FrameId),
    /// It names the type that was allocated, so the metric is bytes.
    Allocation(FrameId),
    Process(TextId),
    Thread(ThreadId),
    /// It ends a stack in the Thread Time views, whose metric is milliseconds.
    Marker(State),
    Nothing,
}

/// A stack with its pseudo-frames taken out.
#[derive(Default, Clone, Copy)]
pub struct Node {
    stack: StackId,
    process: TextId,
    thread: ThreadId,
    state: State,
}

#[derive(Default)]
pub struct Stacks {
    builder: Builder,
    spellings: Spellings<Piece>,
    last_time: Option<f64>,
    is_unordered: bool,
    has_metrics: bool,
    has_markers: bool,
    has_allocations: bool,
    has_threads: bool,
}

impl Stacks {
    pub fn piece(&mut self, text: &str) -> Piece {
        let text = text.trim();
        let number = self.spellings.number(text.as_bytes());
        self.spellings.meaning(number, |_| parse_piece(text, &mut self.builder))
    }

    /// The node of frames that are given innermost first.
    pub fn spelled_out<'a>(&mut self, frames: impl DoubleEndedIterator<Item = &'a str>) -> Node {
        frames.rev().fold(Node::default(), |node, text| {
            let piece = self.piece(text);
            self.extend(node, piece)
        })
    }

    pub fn extend(&mut self, mut node: Node, piece: Piece) -> Node {
        self.has_allocations |= matches!(piece, Piece::Allocation(_));
        match piece {
            Piece::Frame(frame) | Piece::Allocation(frame) => {
                node.stack = self.builder.stacks.push(node.stack, frame);
            }
            Piece::Process(name) => node.process = name,
            Piece::Thread(thread) => {
                self.builder.thread_mut(thread).process = self.builder.frames.text(node.process).to_owned();
                (node.thread, self.has_threads) = (thread, true);
            }
            Piece::Marker(state) => (node.state, self.has_markers) = (state, true),
            Piece::Nothing => {}
        }
        node
    }

    pub fn add_sample(&mut self, node: Node, time_ms: Option<f64>, metric: Option<f64>) -> Result<(), Fault> {
        let weight = metric.unwrap_or(1.0);
        if weight < 0.0 {
            return Err(Fault::new("a metric is negative, as in a difference of two views")
                .next_step("Save the two views themselves: stackfrac BEFORE --compare AFTER."));
        }
        if !weight.is_finite() {
            return Err(Fault::new(format!("a metric is {weight}")));
        }
        let time = time_ms.filter(|time| time.is_finite()).map(|time| time / 1000.0);
        self.is_unordered |= time.is_none() || time < self.last_time;
        self.last_time = time;
        self.has_metrics |= weight != 1.0;
        let Node { stack, thread, state, .. } = node;
        self.builder.samples.push(Sample { weight, thread, time, state, ..Sample::of(stack) });
        Ok(())
    }

    /// The file does not name its metric, so the pseudo-frames must tell.
    pub fn finish(mut self) -> Profile {
        let capture = &mut self.builder.capture;
        capture.ordered = !self.is_unordered;
        if self.has_markers {
            (capture.unit, capture.clock) = (Unit::Milliseconds, Some(Clock::Wall));
        } else if self.has_allocations {
            capture.unit = Unit::Other(if self.has_metrics { "bytes" } else { "objects" }.into());
        } else if self.has_metrics {
            capture.unit = Unit::Work("units".into());
            capture.note("PerfView does not save what its metric is. Speedups hold only if it is time.");
        } else if self.has_threads {
            capture.clock = Some(Clock::Cpu);
        }
        self.builder.finish()
    }
}

fn parse_piece(text: &str, builder: &mut Builder) -> Piece {
    let name = match text {
        "" | "ROOT" | "Threads" | "(Non-Activities)" => return Piece::Nothing,
        "CPU_TIME" => return Piece::Marker(State::Running),
        "BLOCKED_TIME" | "DISK_TIME" | "NETWORK_TIME" | "HARD_FAULT" | "AWAIT_TIME" => {
            return Piece::Marker(State::Blocked);
        }
        // Native code may be running or waiting.
        "UNMANAGED_CODE_TIME" => return Piece::Marker(State::Unknown),
        "BROKEN" => CUT_OFF,
        _ => text,
    };
    if let Some(process) = process_name(text) {
        return Piece::Process(builder.frames.intern_text(process));
    }
    if let Some((id, label)) = thread_label(text) {
        return Piece::Thread(builder.thread(id, |thread| {
            (thread.name, thread.is_main) = (label.to_owned(), label == "Startup Thread");
        }));
    }
    let (path, name) =
        name.split_once('!').filter(|(path, _)| !path.ends_with("operator")).unwrap_or(("", name));
    let module = path.rsplit(['\\', '/']).next().filter(|&module| module != "?").unwrap_or_default();
    let is_unresolved = name == "?" || name.starts_with("0x");
    let name = symbols::readable(if is_unresolved { UNKNOWN } else { name });
    let frame = builder.frames.intern(Location { module, ..Location::named(&name) });
    if path.is_empty() && name.starts_with("Type ") { Piece::Allocation(frame) } else { Piece::Frame(frame) }
}

/// The name in `Process64 shop (1604) Args: --key 1`.
fn process_name(text: &str) -> Option<&str> {
    let rest =
        ["Process64 ", "Process32 ", "Process "].iter().find_map(|prefix| text.strip_prefix(prefix))?;
    let rest = rest.split_once(" Args:").map_or(rest, |(before, _)| before);
    let (name, id) = rest.trim_end().strip_suffix(')')?.rsplit_once(" (")?;
    id.parse::<i64>().is_ok().then_some(name)
}

/// The id and label in `Thread (27340) CPU=5963ms (Startup Thread)`.
fn thread_label(text: &str) -> Option<(&str, &str)> {
    let (id, rest) = text.strip_prefix("Thread (")?.split_once(')')?;
    let label = rest.split_once('(').and_then(|(_, label)| label.strip_suffix(')'));
    Some((id, label.unwrap_or_default()))
}
