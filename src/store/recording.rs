//! Writes a recording as it is taken. Each distinct text and stack is written once, and each pause as
//! its difference from the one before.

use crate::profile::{FrameId, Location, StackId, Stacks, State};
use crate::read::recording::format::{self, Entry, Record, SIGNATURE, STATES, VERSION};
use foldhash::fast::RandomState;
use indexmap::IndexSet;
use prost::Message;
use std::collections::BTreeMap;
use std::io::{self, Write};
use std::ops::Range;
use std::time::Duration;

/// A place in the code: a frame, or several where calls were inlined. It can be named after its use.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Place(u32);

/// A thread's number in a recording.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct ThreadNumber(u32);

/// What every thread was doing at one moment.
pub type Pause = BTreeMap<ThreadNumber, (StackId, State)>;

/// Records collect in memory until [`Writer::flush`].
pub struct Writer {
    out: Box<dyn Write + Send>,
    pending: Vec<u8>,
    texts: IndexSet<Box<str>, RandomState>,
    /// Its frames are places.
    stacks: Stacks,
    places: u32,
    threads: u32,
    last_pause: Pause,
    last_time: u64,
}

impl Writer {
    pub fn new(out: impl Write + Send + 'static, start: format::Start) -> Writer {
        let mut writer = Writer {
            out: Box::new(out),
            pending: format!("{SIGNATURE}{VERSION}\n").into_bytes(),
            texts: IndexSet::from_iter([Box::from("")]),
            stacks: Stacks::default(),
            places: 0,
            threads: 0,
            last_pause: Pause::new(),
            last_time: 0,
        };
        writer.write(Entry::Start(start));
        writer
    }

    pub fn write(&mut self, entry: Entry) {
        let record = Record { entry: Some(entry) };
        record.encode_length_delimited(&mut self.pending).expect("a vector has room");
    }

    /// After a failure the file may end within a record, so nothing more is added to it.
    pub fn flush(&mut self) -> io::Result<()> {
        let written = self.out.write_all(&self.pending);
        self.pending.clear();
        written.inspect_err(|_| self.out = Box::new(io::sink()))
    }

    fn text(&mut self, text: &str) -> u32 {
        let index = self.texts.get_index_of(text).unwrap_or_else(|| {
            self.write(Entry::Text(text.to_owned()));
            self.texts.insert_full(text.into()).0
        });
        index as u32
    }

    pub fn new_place(&mut self) -> Place {
        self.places += 1;
        Place(self.places)
    }

    /// Gives a place its frames, outermost first. `native` is as in `Frames::intern_native`.
    pub fn name(&mut self, place: Place, frames: &[Location], native: bool) {
        let frames = frames.iter().map(|frame| format::Frame {
            name: self.text(frame.name),
            module: self.text(frame.module),
            file: self.text(frame.file),
            line: frame.line,
            first_line: frame.first_line,
        });
        let frames = frames.collect();
        self.write(Entry::Place(format::Place { id: place.0, frames, native }));
    }

    pub fn source_line(&mut self, file: &str, line: u32, text: &str) {
        let file = self.text(file);
        self.write(Entry::SourceLine(format::SourceLine { file, line, text: text.to_owned() }));
    }

    /// The stack of these places, outermost first.
    pub fn stack(&mut self, places: impl IntoIterator<Item = Place>) -> StackId {
        let known = self.stacks.count();
        let stack = self.stacks.intern(places.into_iter().map(|place| FrameId(place.0)));
        if stack.index() >= known {
            let first = StackId(known as u32);
            let places = (first.0..=stack.0).map(|new| self.stacks.frame(StackId(new)).0).collect();
            self.write(Entry::Stacks(format::Stacks { caller: self.stacks.caller(first).0, places }));
        }
        stack
    }

    /// Describes a thread. One described again with the same id keeps its samples and takes the new name.
    pub fn thread(&mut self, thread: format::Thread) -> ThreadNumber {
        self.threads += 1;
        self.write(Entry::Thread(format::Thread { number: self.threads, ..thread }));
        ThreadNumber(self.threads)
    }

    pub fn pause(&mut self, time: Duration, pause: &Pause) {
        let gone = self.last_pause.keys().filter(|thread| !pause.contains_key(thread));
        let changed = pause.iter().filter(|(thread, now)| self.last_pause.get(thread) != Some(now));
        let changes: Vec<_> = (gone.map(|thread| [thread.0, 0, 0]))
            .chain(changed.map(|(thread, &(stack, state))| [thread.0, stack.0, code(state)]))
            .flatten()
            .collect();
        if !changes.is_empty() {
            self.last_pause.clone_from(pause);
        }
        let after = microseconds(time).saturating_sub(self.last_time);
        self.last_time += after;
        self.write(Entry::Pause(format::Pause { after, changes }));
    }

    /// Gives a thread this stack in the pauses within a stretch of time, also those already written.
    pub fn span(&mut self, time: Range<Duration>, thread: ThreadNumber, stack: StackId, state: State) {
        let (from, to) = (microseconds(time.start), microseconds(time.end));
        self.write(Entry::Span(format::Span {
            thread: thread.0,
            stack: stack.0,
            state: code(state),
            from,
            to,
        }));
    }
}

pub fn microseconds(time: Duration) -> u64 {
    time.as_micros() as u64
}

fn code(state: State) -> u32 {
    STATES.iter().position(|&known| known == state).unwrap_or(0) as u32
}
