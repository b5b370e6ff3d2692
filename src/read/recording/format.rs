//! The records of a recording. `docs/recording-format.md` describes them for other tools.
//!
//! A file is the line `stackfrac recording 1` and then [`Record`]s as protocol buffers, each after its
//! length. Times are microseconds from the start.

use crate::profile::State;
use prost::{Message, Oneof};

pub const SIGNATURE: &str = "stackfrac recording ";
/// It changes only when an older reader would go wrong. That skips records and fields it does not know.
pub const VERSION: u32 = 1;

#[derive(Clone, PartialEq, Message)]
pub struct Record {
    #[prost(oneof = "Entry", tags = "1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13")]
    pub entry: Option<Entry>,
}

#[derive(Clone, PartialEq, Oneof)]
pub enum Entry {
    #[prost(message, tag = "1")]
    Start(Start),
    /// The next text. They are numbered from 1; 0 is the empty text.
    #[prost(string, tag = "2")]
    Text(String),
    #[prost(message, tag = "3")]
    Place(Place),
    #[prost(message, tag = "4")]
    Stacks(Stacks),
    #[prost(message, tag = "5")]
    Thread(Thread),
    #[prost(message, tag = "6")]
    Pause(Pause),
    /// The mean seconds between the pauses that follow; 0 for pauses taken by hand.
    #[prost(double, tag = "7")]
    Period(f64),
    #[prost(message, tag = "8")]
    Span(Span),
    #[prost(message, tag = "9")]
    SourceLine(SourceLine),
    #[prost(message, tag = "10")]
    Mark(Mark),
    #[prost(string, tag = "11")]
    Note(String),
    #[prost(string, tag = "12")]
    Warning(String),
    #[prost(message, tag = "13")]
    End(End),
}

#[derive(Clone, PartialEq, Message)]
pub struct Start {
    #[prost(string, tag = "1")]
    pub command: String,
    /// In seconds since 1970.
    #[prost(uint64, tag = "2")]
    pub started: u64,
    #[prost(string, optional, tag = "3")]
    pub commit: Option<String>,
    /// Whether only running threads were sampled.
    #[prost(bool, tag = "4")]
    pub cpu_clock: bool,
    /// The number of pauses to use, spread evenly over the time collected.
    #[prost(uint32, optional, tag = "5")]
    pub keep: Option<u32>,
}

/// Names a place in the code. Stacks may use its id earlier, and the last naming holds.
#[derive(Clone, PartialEq, Message)]
pub struct Place {
    #[prost(uint32, tag = "1")]
    pub id: u32,
    /// A function and the calls inlined into it, outermost first. With none, stacks skip the place.
    #[prost(message, repeated, tag = "2")]
    pub frames: Vec<Frame>,
    /// Whether the files are those of the lines, which need not be those of the functions.
    #[prost(bool, tag = "3")]
    pub native: bool,
}

/// The first three fields are texts.
#[derive(Clone, PartialEq, Message)]
pub struct Frame {
    #[prost(uint32, tag = "1")]
    pub name: u32,
    #[prost(uint32, tag = "2")]
    pub module: u32,
    #[prost(uint32, tag = "3")]
    pub file: u32,
    #[prost(uint32, tag = "4")]
    pub line: u32,
    #[prost(uint32, tag = "5")]
    pub first_line: u32,
}

/// The next stacks, one for each place, each called by the one before. They are numbered from 1;
/// 0 is the empty stack.
#[derive(Clone, PartialEq, Message)]
pub struct Stacks {
    #[prost(uint32, tag = "1")]
    pub caller: u32,
    #[prost(uint32, repeated, tag = "2")]
    pub places: Vec<u32>,
}

/// Describes a thread, before its first sample and again when it is renamed.
#[derive(Clone, PartialEq, Message)]
pub struct Thread {
    #[prost(uint32, tag = "1")]
    pub number: u32,
    #[prost(string, tag = "2")]
    pub id: String,
    #[prost(string, tag = "3")]
    pub name: String,
    #[prost(string, tag = "4")]
    pub process: String,
    #[prost(bool, tag = "5")]
    pub is_main: bool,
}

/// A pause, as its difference from the one before.
#[derive(Clone, PartialEq, Message)]
pub struct Pause {
    #[prost(uint64, tag = "1")]
    pub after: u64,
    /// Triples of thread number, stack and state. Stack 0 takes the thread out.
    #[prost(uint32, repeated, tag = "2")]
    pub changes: Vec<u32>,
}

/// A stack that became known late. It is the thread's in the pauses from `from` up to but without `to`.
#[derive(Clone, PartialEq, Message)]
pub struct Span {
    #[prost(uint32, tag = "1")]
    pub thread: u32,
    #[prost(uint32, tag = "2")]
    pub stack: u32,
    #[prost(uint32, tag = "3")]
    pub state: u32,
    #[prost(uint64, tag = "4")]
    pub from: u64,
    #[prost(uint64, tag = "5")]
    pub to: u64,
}

#[derive(Clone, PartialEq, Message)]
pub struct SourceLine {
    /// A text.
    #[prost(uint32, tag = "1")]
    pub file: u32,
    #[prost(uint32, tag = "2")]
    pub line: u32,
    #[prost(string, tag = "3")]
    pub text: String,
}

#[derive(Clone, PartialEq, Message)]
pub struct Mark {
    #[prost(uint64, tag = "1")]
    pub time: u64,
    #[prost(string, tag = "2")]
    pub name: String,
}

#[derive(Clone, PartialEq, Message)]
pub struct End {
    /// For how long collection was on.
    #[prost(uint64, tag = "1")]
    pub collected: u64,
    #[prost(bool, tag = "2")]
    pub whole_run: bool,
    /// The exit status of a whole run.
    #[prost(uint32, optional, tag = "3")]
    pub status: Option<u32>,
}

/// Each state at its code.
pub const STATES: [State; 5] =
    [State::Unknown, State::Running, State::Blocked, State::Observer, State::Waiting];
