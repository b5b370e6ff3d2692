//! What PerfView's frames mean. Processes, threads and states are written as frames too.

use crate::profile::{
    Builder, Clock, FrameId, Location, Profile, Sample, StackId, State, TextId, ThreadId, Unit,
};
use crate::read::memo::Memo;
use crate::read::trace_event::{self, Spelled};
use crate::read::{Fault, limits, symbols};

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
    pieces: Memo<Piece>,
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
        self.pieces.get(text, || parse_piece(text, &mut self.builder))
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
        limits::check_size(&self.builder)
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
    match trace_event::parse(text) {
        Spelled::Heading => Piece::Nothing,
        Spelled::Marker(state) => Piece::Marker(state),
        Spelled::Process(name) => Piece::Process(builder.frames.intern_text(name)),
        Spelled::Thread { id, label } => Piece::Thread(builder.thread(id, |thread| {
            (thread.name, thread.is_main) = (label.to_owned(), label == "Startup Thread");
        })),
        Spelled::Frame(location) => {
            let frame =
                builder.frames.intern(Location { name: &symbols::readable(location.name), ..location });
            if text.starts_with("Type ") { Piece::Allocation(frame) } else { Piece::Frame(frame) }
        }
    }
}
