//! Where one pause ends and the next begins, and which stacks were only shown twice.

use crate::profile::{Builder, CUT_OFF, Location, Sample, StackId, State, ThreadId};
use foldhash::{HashMap, HashSet};

/// A stack as the tool listed it.
#[derive(Clone, Copy)]
pub struct Listed {
    pub sample: Sample,
    /// With the frames of the dumping machinery.
    pub depth: usize,
    pub cut_off: bool,
    /// Whether it stands for several threads, so that its thread may come again within a pause.
    pub is_group: bool,
    pub is_error: bool,
}

impl Listed {
    fn has_thread(&self) -> bool {
        self.sample.thread != ThreadId::default()
    }
}

#[derive(Default)]
struct Pause {
    time: Option<f64>,
    stacks: Vec<Listed>,
}

#[derive(Default)]
pub struct Pauses {
    ended: Vec<Pause>,
    open: Pause,
    /// Where each thread stands in the open pause.
    rows: HashMap<ThreadId, usize>,
    /// The stacks of the open pause that came under a thread's header.
    with_thread: HashSet<StackId>,
    /// Whether the text says when the program runs and stops, as a whole transcript does.
    shows_stops: bool,
    /// Whether the program is known not to have run since the open pause began.
    held: bool,
    errors: Vec<Listed>,
}

impl Pauses {
    /// Starts a pause.
    pub fn begin(&mut self) {
        self.held = false;
        if self.open.stacks.is_empty() {
            return;
        }
        let mut pause = std::mem::take(&mut self.open);
        // Fresh maps, since clearing takes as long as the largest pause so far.
        let (rows, with_thread) = (std::mem::take(&mut self.rows), std::mem::take(&mut self.with_thread));
        // `bt` before `thread apply all bt` shows one thread twice. Otherwise the program had only
        // one thread at an earlier pause.
        if let Some(&row) = rows.get(&ThreadId::default()).filter(|_| !with_thread.is_empty()) {
            let lone = pause.stacks.remove(row);
            if !with_thread.contains(&lone.sample.stack) && !lone.cut_off {
                self.ended.push(Pause { time: None, stacks: vec![lone] });
            }
        }
        self.ended.push(pause);
    }

    pub fn begin_at(&mut self, time: f64) {
        self.begin();
        self.open.time = Some(time);
    }

    /// The debugger says that the program has run, or has stopped.
    pub fn stop(&mut self) {
        self.begin();
        self.shows_stops = true;
    }

    /// The user typed a command that does not run the program.
    pub fn prompt(&mut self) {
        self.held = self.shows_stops;
        self.restart_listing();
    }

    /// The program has not run since the last stack.
    pub fn hold(&mut self) {
        self.held = true;
    }

    pub fn release(&mut self) {
        self.held = false;
    }

    /// The list of threads starts over, which is a new pause unless the program was held.
    pub fn restart_listing(&mut self) {
        if !self.held {
            self.begin();
        }
    }

    pub fn add(&mut self, listed: Listed) {
        let Sample { thread, stack, .. } = listed.sample;
        if listed.is_error {
            return self.errors.push(listed);
        }
        match self.rows.get(&thread) {
            _ if listed.is_group => {}
            _ if !listed.has_thread() && self.with_thread.contains(&stack) => return,
            Some(&row) if self.held => {
                let earlier = &mut self.open.stacks[row];
                if listed.depth > earlier.depth {
                    *earlier = listed;
                }
                return;
            }
            Some(_) => self.begin(),
            None if !listed.has_thread() => self.restart_listing(),
            None => {}
        }
        if listed.has_thread() {
            self.with_thread.insert(stack);
        }
        self.rows.insert(thread, self.open.stacks.len());
        self.open.stacks.push(listed);
    }

    pub fn finish(mut self, depth_limit: Option<(usize, &str)>, builder: &mut Builder) {
        self.begin();
        self.settle_errors(builder);
        if let Some((limit, advice)) = depth_limit {
            self.mark_cut_at(limit, advice, builder);
        }
        for Pause { time, stacks } in self.ended {
            builder.samples.begin_pause(time);
            // A thread that prints only its own stack is the program at work.
            let alone = stacks.len() == 1;
            for Listed { sample, .. } in stacks {
                let state =
                    if alone && sample.state == State::Observer { State::Unknown } else { sample.state };
                builder.samples.push(Sample { time, state, ..sample });
            }
        }
    }

    /// The stacks of errors count only where there are no others: a timer may have raised them.
    fn settle_errors(&mut self, builder: &mut Builder) {
        if self.errors.is_empty() {
            return;
        }
        if self.ended.is_empty() {
            let alone = |error| Pause { time: None, stacks: vec![error] };
            self.ended.extend(self.errors.drain(..).map(alone));
            builder.capture.warn("these stacks end in errors: they show time only if a timer raised them");
        } else {
            let count = self.errors.len();
            builder.capture.warn(format!("skipped stacks that end in an error and not in a pause: {count}"));
        }
    }

    /// One deeper stack shows that the limit was raised.
    fn mark_cut_at(&mut self, limit: usize, advice: &str, builder: &mut Builder) {
        let mut stacks: Vec<_> = self.ended.iter_mut().flat_map(|pause| &mut pause.stacks).collect();
        if stacks.iter().map(|listed| listed.depth).max() != Some(limit) {
            return;
        }
        let cut = builder.frames.intern(Location::named(CUT_OFF));
        for listed in stacks.iter_mut().filter(|listed| listed.depth == limit && !listed.cut_off) {
            let frames: Vec<_> = builder.stacks.leaf_first(listed.sample.stack).chain([cut]).collect();
            listed.sample.stack = builder.stacks.intern(frames.into_iter().rev());
        }
        builder.capture.warn(format!("stacks stop at the tool's limit of {limit} frames: {advice}"));
    }
}
