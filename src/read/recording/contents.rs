//! From a recording's records to a profile.

use super::format::{self, Entry, STATES};
use super::timeline::{Activity, Timeline};
use crate::profile::{Builder, CUT_OFF, Clock, FrameId, Location, Profile, Sample, StackId, State};
use crate::profile::{TextId, ThreadId, UNKNOWN};
use crate::read::by_id::ById;
use crate::read::{Fault, limits};
use foldhash::HashMap;

/// A parked thread takes no room in the file but a sample in every pause, so a long recording of many
/// threads is thinned to about this many samples.
const MAX_SAMPLES: u64 = 10_000_000;

pub struct Contents {
    builder: Builder,
    start: format::Start,
    end: Option<format::End>,
    texts: Vec<String>,
    places: ById<Place>,
    /// The frames of all places.
    frames: Vec<FrameId>,
    /// Each stack's caller and place.
    stacks: Vec<(u32, u32)>,
    threads: HashMap<u32, ThreadId>,
    period: f64,
    timeline: Timeline,
}

#[derive(Clone, Copy)]
struct Place {
    /// Its part of `Contents::frames`.
    start: u32,
    end: u32,
    cuts_off: bool,
}

impl Default for Contents {
    fn default() -> Self {
        let (builder, start, end, places, frames, threads, period, timeline) = Default::default();
        let (texts, stacks) = (vec![String::new()], vec![(0, 0)]);
        Contents { builder, start, end, texts, places, frames, stacks, threads, period, timeline }
    }
}

impl Contents {
    pub fn add(&mut self, entry: Entry) -> Result<(), Fault> {
        match entry {
            Entry::Start(start) => self.start = start,
            Entry::Text(text) => self.texts.push(text),
            Entry::Place(place) => self.add_place(place)?,
            Entry::Stacks(stacks) => {
                let mut caller = self.checked_stack(stacks.caller)?;
                for place in stacks.places {
                    self.stacks.push((caller, place));
                    caller = self.stacks.len() as u32 - 1;
                }
                limits::check_counts(0, self.stacks.len())?;
            }
            Entry::Thread(thread) => self.add_thread(thread),
            Entry::Pause(pause) => self.add_pause(pause)?,
            Entry::Period(period) if (0.0..=1e9).contains(&period) => self.period = period,
            Entry::Period(period) => return Err(Fault::new(format!("{period} is not a period"))),
            Entry::Span(span) => {
                let activity = self.activity([span.thread, span.stack, span.state])?;
                self.timeline.span(span.from..span.to, activity);
            }
            Entry::SourceLine(line) => {
                let file = self.file(line.file)?;
                self.builder.source_lines.insert((file, line.line), line.text);
            }
            Entry::Mark(mark) => self.builder.capture.run.marks.push((seconds(mark.time), mark.name)),
            Entry::Note(note) => self.builder.capture.notes.push(note),
            Entry::Warning(warning) => self.builder.capture.warnings.push(warning),
            Entry::End(end) => self.end = Some(end),
        }
        Ok(())
    }

    fn file(&mut self, id: u32) -> Result<TextId, Fault> {
        Ok(self.builder.frames.intern_text(text(&self.texts, id)?))
    }

    fn add_place(&mut self, place: format::Place) -> Result<(), Fault> {
        let start = self.frames.len();
        for frame in &place.frames {
            let [name, module, file] = [frame.name, frame.module, frame.file].map(|id| text(&self.texts, id));
            let (line, first_line) = (frame.line, frame.first_line);
            let location = Location { name: name?, module: module?, file: file?, line, first_line };
            let frames = &mut self.builder.frames;
            self.frames.push(if place.native {
                frames.intern_native(location)
            } else {
                frames.intern(location)
            });
        }
        self.name_place(place.id, start);
        Ok(())
    }

    /// Gives a place the frames from `start` on.
    fn name_place(&mut self, id: u32, start: usize) -> Place {
        let cuts_off =
            self.frames.get(start).is_some_and(|&frame| self.builder.frames.location(frame).name == CUT_OFF);
        let place = Place { start: start as u32, end: self.frames.len() as u32, cuts_off };
        self.places.insert(id.into(), place);
        place
    }

    fn add_thread(&mut self, described: format::Thread) {
        let id = self.builder.thread(&described.id, |_| {});
        self.threads.insert(described.number, id);
        let thread = self.builder.thread_mut(id);
        (thread.name, thread.process, thread.is_main) =
            (described.name, described.process, described.is_main);
    }

    fn add_pause(&mut self, pause: format::Pause) -> Result<(), Fault> {
        let (changes, []) = pause.changes.as_chunks() else {
            return Err(Fault::new("a pause's changes are not triples"));
        };
        self.timeline.pause(pause.after, self.period);
        for &change in changes {
            self.timeline.change(self.activity(change)?);
        }
        Ok(())
    }

    fn activity(&self, [thread, stack, state]: [u32; 3]) -> Result<Activity, Fault> {
        if !self.threads.contains_key(&thread) {
            return Err(undefined("thread", thread));
        }
        STATES.get(state as usize).ok_or_else(|| undefined("state", state))?;
        Ok(Activity { thread, stack: self.checked_stack(stack)?, state })
    }

    fn checked_stack(&self, stack: u32) -> Result<u32, Fault> {
        self.stacks.get(stack as usize).map(|_| stack).ok_or_else(|| undefined("stack", stack))
    }

    pub fn into_profile(mut self) -> Result<Profile, Fault> {
        let pauses = self.choose_pauses();
        limits::check_counts(self.timeline.samples_in(&pauses), 0)?;
        self.describe_run(pauses.len());
        let stacks = self.intern_stacks()?;
        let (samples, cpu_clock) = (&mut self.builder.samples, self.start.cpu_clock);
        let mut cut_off = 0;
        self.timeline.replay(&pauses, |time, activities| {
            let time = Some(seconds(time));
            if !cpu_clock {
                samples.begin_pause(time);
            }
            for Activity { thread, stack, state } in activities {
                let ((stack, is_cut_off), state) = (stacks[stack as usize], STATES[state as usize]);
                if stack != StackId::EMPTY && !(cpu_clock && matches!(state, State::Blocked | State::Waiting))
                {
                    samples.push(Sample { thread: self.threads[&thread], time, state, ..Sample::of(stack) });
                    cut_off += usize::from(is_cut_off);
                }
            }
        });
        if cut_off > 0 {
            let all = samples.len();
            self.builder.capture.warn(format!(
                "{cut_off} of {all} stacks could not be unwound to their outer end, and start with {CUT_OFF}."
            ));
        }
        Ok(self.builder.finish())
    }

    fn choose_pauses(&mut self) -> Vec<usize> {
        let (samples, all) = (self.timeline.close(), self.timeline.times.len());
        let wanted = self.start.keep.map_or(all, |keep| all.min(keep as usize));
        let fitting = (all as f64 * MAX_SAMPLES as f64 / samples.max(1) as f64).ceil() as usize;
        if fitting < wanted {
            self.builder.capture.note(format!("{fitting} of its {all} pauses were read, at even steps."));
        }
        self.timeline.spread(wanted.min(fitting))
    }

    fn describe_run(&mut self, pauses: usize) {
        let capture = &mut self.builder.capture;
        capture.clock = Some(if self.start.cpu_clock { Clock::Cpu } else { Clock::Wall });
        capture.ordered = true;
        capture.whole_run = self.end.as_ref().is_some_and(|end| end.whole_run);
        capture.run.status = self.end.as_ref().and_then(|end| end.status);
        capture.run.command = Some(std::mem::take(&mut self.start.command));
        capture.run.started = Some(self.start.started);
        capture.run.commit = self.start.commit.take();
        // The measured time is exact, where the number of random pauses in it varies.
        let collected = self.end.as_ref().map_or(self.timeline.seconds(), |end| seconds(end.collected));
        capture.run.seconds = (self.timeline.seconds() > 0.0 && collected > 0.0).then_some(collected);
        capture.period = capture.run.seconds.map(|seconds| seconds / pauses as f64);
        if self.end.is_none() {
            capture.warn(format!(
                "The recording breaks off after {:.1} s: it is still being written, stackfrac was killed, or \
                 the disk was full.",
                seconds(self.timeline.now())
            ));
        }
    }

    /// Each stack of the file in the profile, and whether it is cut off.
    fn intern_stacks(&mut self) -> Result<Vec<(StackId, bool)>, Fault> {
        let inlined = |&(_, id): &(u32, u32)| {
            self.places.get(id.into()).map_or(1, |place| place.end - place.start) as usize
        };
        limits::check_counts(0, self.stacks.iter().map(inlined).sum())?;
        let mut interned = vec![(StackId::EMPTY, false)];
        for &(caller, id) in &std::mem::take(&mut self.stacks)[1..] {
            let Place { start, end, cuts_off } = self.places.get(id.into()).unwrap_or_else(|| {
                self.frames.push(self.builder.frames.intern(Location::named(UNKNOWN)));
                self.name_place(id, self.frames.len() - 1)
            });
            let (caller, is_cut_off) = interned[caller as usize];
            let named = self.frames[start as usize..end as usize].iter();
            let stack = named.fold(caller, |stack, &frame| self.builder.stacks.push(stack, frame));
            interned.push((stack, is_cut_off || cuts_off));
        }
        Ok(interned)
    }
}

fn text(texts: &[String], id: u32) -> Result<&str, Fault> {
    texts.get(id as usize).map(String::as_str).ok_or_else(|| undefined("text", id))
}

fn undefined(kind: &str, id: u32) -> Fault {
    Fault::new(format!("a record refers to {kind} {id}, which is not defined before it"))
}

fn seconds(microseconds: u64) -> f64 {
    microseconds as f64 / 1e6
}
