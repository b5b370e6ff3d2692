//! Where sources put what they find.

use super::binaries::Binaries;
use super::naming::{Job, Namer};
use super::native::{Stop, Tracer, Transfers, Vigil};
use super::{Options, Process};
use crate::profile::{CUT_OFF, Frames, Location, StackId, State};
use crate::read::recording::format::{self, Entry};
use crate::store::recording::{Pause, Place, ThreadNumber, Writer};
use std::fmt::Display;
use std::ops::Range;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::{Duration, Instant};

const CUT_SHORT: &str = "A pause made a large read or write of the program return early, as a signal would.";

/// The writer, which the thread that names addresses uses too.
#[derive(Clone)]
pub struct SharedWriter(Arc<Mutex<Writer>>);

impl SharedWriter {
    pub fn lock(&self) -> MutexGuard<'_, Writer> {
        self.0.lock().unwrap_or_else(|poisoned| poisoned.into_inner())
    }
}

/// A recording being taken. Its times count from its start.
pub struct Recorder {
    pub options: Options,
    /// The folder of [`super::Launch::scratch`]. There is one also when attaching.
    pub scratch: PathBuf,
    pub(super) writer: SharedWriter,
    pub(super) namer: Namer,
    pub(super) binaries: Binaries,
    pub(super) tracer: Tracer,
    pub(super) transfers: Transfers,
    pub(super) vigil: Vigil,
    /// Whether a runtime's own binaries are among those sampled.
    pub(super) has_runtime: bool,
    pub(super) has_samples: bool,
    /// The seconds that the pauses written so far stand for.
    pub(super) covered: f64,
    /// How often collection has been turned on or off, or held up.
    pub(super) stretch: u32,
    pub(super) warnings: Vec<String>,
    notes: Vec<String>,
    start: Instant,
    frames: Frames,
    /// The place of each of `frames`.
    places: Vec<Place>,
    moment: Duration,
    pause: Pause,
}

impl Recorder {
    pub(super) fn new(writer: Writer, options: Options, scratch: PathBuf, tracer: Tracer) -> Recorder {
        let writer = SharedWriter(Arc::new(Mutex::new(writer)));
        Recorder {
            namer: Namer::start(writer.clone(), options.source_root.clone()),
            options,
            scratch,
            writer,
            binaries: Binaries::default(),
            tracer,
            transfers: Transfers::default(),
            vigil: Vigil::default(),
            has_runtime: false,
            covered: 0.0,
            stretch: 0,
            has_samples: false,
            warnings: Vec::new(),
            notes: Vec::new(),
            start: Instant::now(),
            frames: Frames::default(),
            places: Vec::new(),
            moment: Duration::ZERO,
            pause: Pause::new(),
        }
    }

    pub fn now(&self) -> Duration {
        self.start.elapsed()
    }

    /// The time of the pause being taken. A late pause also stands in for those that fell due meanwhile,
    /// so a span for this pause alone runs from here to the next pause's `moment`.
    pub fn moment(&self) -> Duration {
        self.moment
    }

    /// Announces a thread; keep the result. `id` must be unique over all processes, as the system's are.
    pub fn thread(&mut self, process: &Process, id: impl Display, name: &str, is_main: bool) -> ThreadNumber {
        let (id, name, process) = (id.to_string(), name.to_owned(), process.pid.to_string());
        self.writer.lock().thread(format::Thread { number: 0, id, name, process, is_main })
    }

    /// The place of one frame. Equal frames have one place.
    pub fn place(&mut self, frame: Location) -> Place {
        let index = self.frames.intern(frame).index();
        if index == self.places.len() {
            let place = self.unnamed_place();
            self.name(place, &[frame]);
            self.places.push(place);
        }
        self.places[index]
    }

    /// The outermost place of a stack that lost its outer end.
    pub fn cut_off(&mut self) -> Place {
        self.place(Location::named(CUT_OFF))
    }

    /// A new place, which reads as unknown until it is named.
    pub fn unnamed_place(&mut self) -> Place {
        self.writer.lock().new_place()
    }

    /// Names a place, for the first time or again: a function and the calls inlined there, outermost
    /// first. With no frames, stacks leave the place out.
    pub fn name(&mut self, place: Place, frames: &[Location]) {
        self.writer.lock().name(place, frames, false);
        for frame in frames.iter().filter(|frame| frame.line != 0) {
            self.namer.send(Job::Quote { file: frame.file.to_owned(), line: frame.line });
        }
    }

    /// The stack of these places, outermost first. It stays valid for the whole recording.
    pub fn stack(&mut self, places: impl IntoIterator<Item = Place>) -> StackId {
        self.writer.lock().stack(places)
    }

    /// The stack of these frames, outermost first.
    pub fn named_stack<'a>(&mut self, frames: impl IntoIterator<Item = Location<'a>>) -> StackId {
        let places: Vec<_> = frames.into_iter().map(|frame| self.place(frame)).collect();
        self.stack(places)
    }

    /// Adds a thread to the pause being taken. On the CPU clock, blocked ones are dropped.
    pub fn sample(&mut self, thread: ThreadNumber, stack: StackId, state: State) {
        if stack != StackId::EMPTY
            && !(self.options.cpu_clock && matches!(state, State::Blocked | State::Waiting))
        {
            self.pause.insert(thread, (stack, state));
        }
    }

    pub fn has_sample(&self, thread: ThreadNumber) -> bool {
        self.pause.contains_key(&thread)
    }

    /// Adds a thread to every pause within a stretch of time, past or future. A thread's spans should
    /// not overlap each other or its samples.
    pub fn span(&mut self, time: Range<Duration>, thread: ThreadNumber, stack: StackId, state: State) {
        self.has_samples = true;
        self.writer.lock().span(time, thread, stack, state);
    }

    /// Tells the user of a limit of this recording, and how to get more. Repeats are dropped.
    pub fn note(&mut self, note: impl Into<String>) {
        say_once(&mut self.notes, note.into(), |note| self.writer.lock().write(Entry::Note(note)));
    }

    /// Tells the user what went wrong or was skipped. Repeats are dropped.
    pub fn warn(&mut self, warning: impl Into<String>) {
        say_once(&mut self.warnings, warning.into(), |text| self.writer.lock().write(Entry::Warning(text)));
    }

    pub(super) fn warn_of(&mut self, outcome: anyhow::Result<()>) {
        if let Err(error) = outcome {
            self.warn(format!("{error:#}"));
        }
    }

    pub(super) fn let_go(&mut self, stop: Stop) {
        if let Err(error) = self.transfers.let_go(stop) {
            self.warn(format!("{CUT_SHORT} stackfrac could not finish it: {error}."));
        }
    }

    /// Lets go the threads that stopped after their pause gave up on them, or whose calls are finished.
    pub(super) fn release_stragglers(&mut self) {
        while let Some(stop) = self.tracer.next_stop() {
            self.let_go(stop);
        }
        self.transfers.advance();
    }

    pub(super) fn release_all(&mut self) {
        self.release_stragglers();
        if !self.transfers.finish() {
            self.warn(format!("{CUT_SHORT} Sampling stopped before its other end had caught up."));
        }
    }

    pub(super) fn begin_pause(&mut self, moment: Duration) {
        self.moment = moment;
        self.pause.clear();
    }

    /// Writes the samples since `begin_pause` as a pause at this time.
    pub(super) fn write_pause(&mut self, time: Duration) {
        self.has_samples |= !self.pause.is_empty();
        self.writer.lock().pause(time, &self.pause);
    }

    pub(super) fn threads_in_pause(&self) -> usize {
        self.pause.len()
    }
}

fn say_once(said: &mut Vec<String>, text: String, say: impl FnOnce(String)) {
    /// More than anyone reads.
    const MOST: usize = 50;
    if said.len() < MOST && !said.contains(&text) {
        said.push(text.clone());
        say(text);
    }
}
