//! What a dialect tells of its lines, gathered into stacks.

use super::locations::{LocationId, Locations};
use super::pauses::{Listed, Pauses};
use super::{Dialect, Fault, limits};
use crate::profile::{Builder, CUT_OFF, Location, Sample, State, ThreadId};

/// The line that introduces a thread.
#[derive(Default, Clone, Copy)]
pub struct Header<'a> {
    pub id: &'a str,
    pub name: &'a str,
    pub is_main: bool,
    pub state: State,
}

/// A whole stack, for its dialect to review.
pub struct Stack<'a> {
    /// Innermost first.
    pub frames: Vec<Frame<'a>>,
    pub is_main: bool,
    pub state: State,
}

pub struct Frame<'a> {
    pub name: &'a str,
    pub file: &'a str,
    id: LocationId,
}

impl Stack<'_> {
    pub fn has(&self, names: &[&str]) -> bool {
        self.frames.iter().any(|frame| names.contains(&frame.name))
    }

    /// Drops the outermost frame that matches, and all that it called.
    pub fn drop_from(&mut self, is_machinery: impl Fn(&Frame) -> bool) {
        if let Some(last) = self.frames.iter().rposition(is_machinery) {
            self.frames.drain(..=last);
        }
    }
}

/// The stack being read.
#[derive(Default)]
struct Open {
    frames: Vec<LocationId>,
    id: String,
    name: String,
    is_main: bool,
    state: State,
    /// How many threads have this stack, where the tool groups them.
    group: Option<u64>,
    cut_off: bool,
    is_error: bool,
}

pub struct Dump<'a> {
    dialect: &'static Dialect,
    builder: &'a mut Builder,
    pub locations: Locations,
    pauses: Pauses,
    open: Open,
    /// Whether a stack of one frame only shows where a thread stands, as after `frame 0`.
    pub lone_frames_are_summaries: bool,
    unreadable_frames: usize,
    stacks_listed: usize,
}

impl<'a> Dump<'a> {
    pub fn new(dialect: &'static Dialect, builder: &'a mut Builder) -> Self {
        let (locations, pauses, open) = Default::default();
        Dump {
            dialect,
            builder,
            locations,
            pauses,
            open,
            lone_frames_are_summaries: false,
            unreadable_frames: 0,
            stacks_listed: 0,
        }
    }

    /// Ends the open stack, so that what follows can be said of the pauses.
    pub fn pauses(&mut self) -> &mut Pauses {
        self.end_stack();
        &mut self.pauses
    }

    pub fn thread(&mut self, header: Header) {
        self.end_stack();
        header.id.clone_into(&mut self.open.id);
        header.name.clone_into(&mut self.open.name);
        (self.open.is_main, self.open.state) = (header.is_main, header.state);
    }

    /// Starts a stack that `count` unnamed threads share.
    pub fn group(&mut self, count: u64) {
        self.thread(Header::default());
        self.open.group = Some(count);
    }

    pub fn state(&mut self, state: State) {
        self.open.state = state;
    }

    /// Adds the next frame of the open stack.
    pub fn push(&mut self, frame: LocationId) {
        self.open.frames.push(frame);
    }

    /// As `push`. An empty name is an unresolved one.
    pub fn frame(&mut self, location: Location) {
        self.open.frames.push(self.locations.of(location));
    }

    /// As `push`, for a text that always spells a frame, and that many stacks repeat.
    pub fn spelled_frame<'t>(&mut self, text: &'t str, parse: impl FnOnce(&'t str) -> Location<'t>) {
        self.open.frames.extend(self.locations.spelled(text, |text| Some(parse(text))));
    }

    /// Whether the frame with this number comes next. 0 starts a stack, and a number that goes back
    /// is a frame shown again.
    pub fn takes_frame(&mut self, number: usize) -> bool {
        if number == 0 {
            self.end_stack();
        }
        number == 0 || self.depth() > 0 && number >= self.depth()
    }

    /// Gives the last frame the file and line that stand on a line of their own.
    pub fn place(&mut self, place: Location) {
        if let Some(frame) = self.open.frames.last_mut() {
            *frame = self.locations.placed(*frame, place);
        }
    }

    /// Keeps the text of the last frame's line.
    pub fn source_line(&mut self, text: &str) {
        if let Some(&frame) = self.open.frames.last() {
            self.locations.source_line(frame, text, self.builder);
        }
    }

    pub fn depth(&self) -> usize {
        self.open.frames.len()
    }

    /// A frame of the open stack, in the order listed.
    pub fn listed(&self, index: usize) -> Option<Location<'_>> {
        self.open.frames.get(index).map(|&frame| self.locations.get(frame))
    }

    pub fn truncate(&mut self, depth: usize) {
        self.open.frames.truncate(depth);
    }

    /// Says that the open stack has lost its outer end.
    pub fn cut_off(&mut self) {
        self.open.cut_off |= self.depth() > 0;
    }

    /// Says that the open stack shows where an error was raised, and not where time went.
    pub fn error(&mut self) {
        self.open.is_error = true;
    }

    pub fn note(&mut self, note: &str) {
        self.builder.capture.note(note);
    }

    pub fn count_unreadable_frame(&mut self) {
        self.unreadable_frames += 1;
    }

    pub fn check_size(&self) -> Result<(), Fault> {
        limits::check_depth(self.depth())?;
        limits::check_counts(self.stacks_listed, self.builder.stacks.count())
    }

    /// A header without frames stays open, since chatter may stand between the two.
    pub fn end_stack(&mut self) {
        if self.lone_frames_are_summaries && self.depth() == 1 && !self.open.cut_off {
            self.open.frames.clear();
        }
        if self.depth() == 0 {
            return;
        }
        let open = std::mem::take(&mut self.open);
        self.add(&open);
        self.stacks_listed += 1;
        self.open.frames = open.frames;
        self.open.frames.clear();
    }

    fn add(&mut self, open: &Open) {
        let frame = |&id| {
            let Location { name, file, .. } = self.locations.get(id);
            Frame { name, file, id }
        };
        let frames = open.frames.iter().map(frame).collect();
        let mut stack = Stack { frames, is_main: open.is_main, state: open.state };
        (self.dialect.review)(&mut stack);
        let Stack { frames, is_main, state } = stack;
        let Some(root) = frames.last() else { return };
        // Grouped threads have no ids, so those that began in one function stand as one.
        let id = if open.group.is_some() { root.name } else { &open.id };
        let thread = describe_thread(id, &open.name, is_main, self.builder);
        let kept: Vec<_> = frames.iter().rev().map(|frame| frame.id).collect();
        let Builder { frames, stacks, .. } = self.builder;
        let cut = open.cut_off.then(|| frames.intern(Location::named(CUT_OFF)));
        let kept = kept.into_iter().map(|id| self.locations.frame(id, self.dialect.native, frames));
        let id = stacks.intern(cut.into_iter().chain(kept));
        self.pauses.add(Listed {
            sample: Sample { thread, state, ..Sample::repeated(id, open.group.unwrap_or(1)) },
            depth: open.frames.len(),
            cut_off: open.cut_off,
            is_group: open.group.is_some(),
            is_error: open.is_error,
        });
    }

    /// Adds the samples to the profile.
    pub fn finish(mut self) {
        self.end_stack();
        if self.unreadable_frames > 0 {
            let count = self.unreadable_frames;
            self.builder.capture.warn(format!(
                "frames that are cut short or broken over lines may lack their name or line: {count}"
            ));
        }
        self.pauses.finish(self.dialect.depth_limit, self.builder);
    }
}

fn describe_thread(id: &str, name: &str, is_main: bool, builder: &mut Builder) -> ThreadId {
    let id = builder.thread(id, |_| {});
    let thread = builder.thread_mut(id);
    thread.is_main |= is_main;
    if thread.name.is_empty() {
        thread.name.push_str(name);
    }
    id
}
