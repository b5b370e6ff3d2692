//! What a dialect tells of its lines, gathered into stacks.

use super::pauses::{Listed, Pauses};
use super::{Dialect, Fault, limits, symbols};
use crate::profile::{Builder, CUT_OFF, FrameId, Location, Sample, State, ThreadId, UNKNOWN};
use std::ops::Range;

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
    pub frames: Vec<Location<'a>>,
    pub is_main: bool,
    pub state: State,
}

impl Stack<'_> {
    pub fn has(&self, names: &[&str]) -> bool {
        self.frames.iter().any(|frame| names.contains(&frame.name))
    }

    /// Drops the outermost frame that matches, and all that it called.
    pub fn drop_from(&mut self, is_machinery: impl Fn(&Location) -> bool) {
        if let Some(last) = self.frames.iter().rposition(is_machinery) {
            self.frames.drain(..=last);
        }
    }
}

/// The stack being read. Its frames are interned only once they are known to be the program's.
#[derive(Default)]
struct Open {
    text: String,
    frames: Vec<OpenFrame>,
    id: Range<usize>,
    name: Range<usize>,
    is_main: bool,
    state: State,
    /// How many threads have this stack, where the tool groups them.
    group: Option<u64>,
    cut_off: bool,
    is_error: bool,
}

struct OpenFrame {
    name: Range<usize>,
    module: Range<usize>,
    file: Range<usize>,
    line: u32,
}

impl Open {
    fn keep(&mut self, text: &str) -> Range<usize> {
        self.text.push_str(text);
        self.text.len() - text.len()..self.text.len()
    }

    fn location(&self, frame: &OpenFrame) -> Location<'_> {
        let [name, module, file] = [&frame.name, &frame.module, &frame.file].map(|at| &self.text[at.clone()]);
        Location { name, module, file, line: frame.line, first_line: 0 }
    }
}

pub struct Dump<'a> {
    dialect: &'static Dialect,
    builder: &'a mut Builder,
    pauses: Pauses,
    open: Open,
    /// Whether a stack of one frame only shows where a thread stands, as after `frame 0`.
    pub lone_frames_are_summaries: bool,
    unreadable_frames: usize,
    stacks_listed: usize,
}

impl<'a> Dump<'a> {
    pub fn new(dialect: &'static Dialect, builder: &'a mut Builder) -> Self {
        let (pauses, open) = Default::default();
        Dump {
            dialect,
            builder,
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
        self.open.id = self.open.keep(header.id);
        self.open.name = self.open.keep(header.name);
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

    /// Adds the next frame of the open stack. An empty name is an unresolved one.
    pub fn frame(&mut self, location: Location) {
        let name = if location.name.is_empty() { UNKNOWN } else { location.name };
        let [name, module, file] = [name, location.module, location.file].map(|text| self.open.keep(text));
        self.open.frames.push(OpenFrame { name, module, file, line: location.line });
    }

    /// As `frame`, where 0 starts a stack. A number that goes back is a frame shown again.
    pub fn numbered_frame(&mut self, number: usize, location: Location) {
        if number == 0 {
            self.end_stack();
        }
        if number == 0 || self.depth() > 0 && number >= self.depth() {
            self.frame(location);
        }
    }

    /// Gives the last frame the file and line that stand on a line of their own.
    pub fn place(&mut self, place: Location) {
        let file = self.open.keep(place.file);
        if let Some(frame) = self.open.frames.last_mut().filter(|frame| frame.file.is_empty()) {
            (frame.file, frame.line) = (file, place.line);
        }
    }

    /// Keeps the text of the last frame's line.
    pub fn source_line(&mut self, text: &str) {
        let Some(frame) = self.open.frames.last().map(|frame| self.open.location(frame)) else { return };
        let file = self.builder.frames.intern_text(frame.file);
        self.builder.source_lines.entry((file, frame.line)).or_insert_with(|| text.to_owned());
    }

    pub fn depth(&self) -> usize {
        self.open.frames.len()
    }

    /// A frame of the open stack, in the order listed.
    pub fn listed(&self, index: usize) -> Option<Location<'_>> {
        self.open.frames.get(index).map(|frame| self.open.location(frame))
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
        let Open { mut text, mut frames, .. } = open;
        text.clear();
        frames.clear();
        self.open = Open { text, frames, ..Open::default() };
    }

    fn add(&mut self, open: &Open) {
        let frames = open.frames.iter().map(|frame| open.location(frame)).collect();
        let mut stack = Stack { frames, is_main: open.is_main, state: open.state };
        (self.dialect.review)(&mut stack);
        let Some(root) = stack.frames.last() else { return };
        // Grouped threads have no ids, so those that began in one function stand as one.
        let id = if open.group.is_some() { root.name } else { &open.text[open.id.clone()] };
        let thread = self.describe_thread(id, &open.text[open.name.clone()], stack.is_main);
        let cut = open.cut_off.then(|| self.builder.frames.intern(Location::named(CUT_OFF)));
        let frames: Vec<_> = stack.frames.iter().rev().map(|&location| self.intern(location)).collect();
        let id = self.builder.stacks.intern(cut.into_iter().chain(frames));
        self.pauses.add(Listed {
            sample: Sample { thread, state: stack.state, ..Sample::repeated(id, open.group.unwrap_or(1)) },
            depth: open.frames.len(),
            cut_off: open.cut_off,
            is_group: open.group.is_some(),
            is_error: open.is_error,
        });
    }

    fn describe_thread(&mut self, id: &str, name: &str, is_main: bool) -> ThreadId {
        let id = self.builder.thread(id, |_| {});
        let thread = self.builder.thread_mut(id);
        thread.is_main |= is_main;
        if thread.name.is_empty() {
            thread.name.push_str(name);
        }
        id
    }

    fn intern(&mut self, location: Location) -> FrameId {
        if !self.dialect.native {
            return self.builder.frames.intern(location);
        }
        let name = symbols::readable(symbols::without_version(location.name));
        self.builder.frames.intern_native(Location { name: symbols::without_return_type(&name), ..location })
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
