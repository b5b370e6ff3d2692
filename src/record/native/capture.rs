//! Takes the stacks of the threads that have run since the last pause.

use super::task::{Look, Progress};
use super::{GeneratedCode, Native};
use crate::native::{AddressSpace, Cursor, Memory, Outcome, Registers, Step, unwind_with};
use crate::profile::State;
use crate::record::memory::LiveMemory;
use crate::record::{Process, Recorder};
use nix::errno::Errno;
use nix::unistd::Pid;
use std::collections::BTreeMap;
use std::io::ErrorKind;
use std::time::{Duration, Instant};

/// A thread on another processor stops within this time, which is less than sleeping and waking take.
const SPIN: Duration = Duration::from_micros(60);
/// How often threads that do not stop are checked for having blocked or died.
const CHECK: Duration = Duration::from_millis(2);
/// How long a pause waits for a thread that keeps running in the kernel or gets no processor.
const PATIENCE: Duration = Duration::from_secs(2);
/// How often a thread is read again because it woke while it was read.
const ATTEMPTS: usize = 4;
const REHEARSED_FRAMES: usize = 16;

/// The addresses on a stack, innermost first.
pub struct Walk {
    pub addresses: Vec<u64>,
    pub outcome: Outcome,
}

impl Walk {
    pub fn from(cursor: Cursor, thread: Pid, space: &AddressSpace, code: &mut dyn GeneratedCode) -> Walk {
        let memory = &mut LiveMemory::of(thread);
        if let Some(walk) = code.walk(thread, cursor, space, memory) {
            return walk;
        }
        let mut addresses = Vec::with_capacity(64);
        let outcome =
            unwind_with(space, cursor, memory, &mut addresses, &mut |at, memory| code.step(at, memory));
        Walk { addresses, outcome }
    }

    /// Stands for a stack that could not be had, so that its time still counts.
    fn lost() -> Walk {
        Walk { addresses: Vec::new(), outcome: Outcome::CutOff }
    }
}

/// When a thread was looked at, and its progress then.
type Seen = Option<(Duration, Progress)>;

/// A thread that must be stopped to be read.
struct Running(Seen);

impl Running {
    fn with(self, id: Pid, walk: Walk) -> Taken {
        Taken { id, walk, state: State::Running, seen: self.0 }
    }
}

pub struct Taken {
    pub id: Pid,
    pub walk: Walk,
    pub state: State,
    pub seen: Seen,
}

#[derive(Default)]
pub struct Captured {
    pub taken: Vec<Taken>,
    /// A thread that stackfrac was not allowed to read.
    pub refused: Option<Pid>,
}

pub struct Capture<'a> {
    native: &'a mut Native,
    process: &'a mut Process,
    recorder: &'a mut Recorder,
    code: &'a mut dyn GeneratedCode,
    /// Interrupted, and not yet stopped.
    awaited: BTreeMap<Pid, Running>,
    has_fresh_mappings: bool,
    result: Captured,
}

impl Capture<'_> {
    pub fn take(
        native: &mut Native,
        threads: Vec<Pid>,
        process: &mut Process,
        recorder: &mut Recorder,
        code: &mut dyn GeneratedCode,
    ) -> Captured {
        let (awaited, has_fresh_mappings, result) = Default::default();
        let mut capture = Capture { native, process, recorder, code, awaited, has_fresh_mappings, result };
        let were_running =
            threads.iter().map(|id| &capture.native.tasks[id]).filter(|task| task.stopped_at.is_some());
        // Several running threads leave few processors idle, and one vigil could not follow them.
        if let [task] = were_running.collect::<Vec<_>>()[..] {
            capture.recorder.vigil.begin(task.id);
        }
        for thread in threads {
            capture.rehearse(thread);
            if let Some(running) = capture.observe(thread) {
                capture.interrupt(thread, running);
            }
            if !capture.awaited.is_empty() {
                capture.collect_stops();
            }
        }
        capture.await_stops();
        capture.recorder.vigil.end();
        capture.result
    }

    /// Caches go cold between pauses, which makes a first read and unwinding several times as slow. So
    /// they are done once for nothing while the thread still runs.
    fn rehearse(&mut self, thread: Pid) {
        let Some(registers) = self.native.tasks.get_mut(&thread).and_then(|task| task.stopped_at.take())
        else {
            return;
        };
        let (cursor, memory) = (Cursor { registers, interrupted: true }, &mut LiveMemory::of(thread));
        let mut frames = 0..REHEARSED_FRAMES;
        let mut limit =
            |_: &Cursor, _: &mut dyn Memory| frames.next().is_none().then_some(Step::End(Outcome::CutOff));
        unwind_with(&self.native.space, cursor, memory, &mut Vec::new(), &mut limit);
    }

    /// Takes a blocked thread's stack, or tells that the thread is running.
    fn observe(&mut self, thread: Pid) -> Option<Running> {
        for _ in 0..ATTEMPTS {
            let task = &self.native.tasks[&thread];
            let (before, look) = (task.progress(), task.look());
            let seen = before.map(|progress| (self.recorder.now(), progress));
            match look {
                Ok(Look::Running) => return Some(Running(seen)),
                Ok(Look::Blocked(registers)) => {
                    let is_wanted = !self.recorder.options.cpu_clock;
                    let walk = if is_wanted { self.walk(thread, registers) } else { Walk::lost() };
                    if !self.stayed_blocked(thread, before, registers) {
                        continue;
                    }
                    self.result.taken.push(Taken { id: thread, walk, state: State::Blocked, seen });
                }
                Ok(Look::Leaving) => {}
                Err(error) if error.kind() == ErrorKind::PermissionDenied => self.refuse(thread),
                Err(_) => self.native.lost_a_task = true,
            }
            return None;
        }
        Some(Running(None))
    }

    fn stayed_blocked(&self, thread: Pid, before: Option<Progress>, registers: Registers) -> bool {
        let task = &self.native.tasks[&thread];
        match before {
            Some(_) => task.progress() == before,
            None => matches!(task.look(), Ok(Look::Blocked(now)) if now == registers),
        }
    }

    /// A thread that is leaving refuses too, but by then it has no memory.
    fn refuse(&mut self, thread: Pid) {
        if crate::record::process::status_field(thread, "VmSize").is_some() {
            self.result.refused = Some(thread);
        }
    }

    fn interrupt(&mut self, thread: Pid, running: Running) {
        match self.recorder.tracer.interrupt(thread) {
            Ok(()) => drop(self.awaited.insert(thread, running)),
            Err(Errno::ESRCH) => self.native.lost_a_task = true,
            Err(_) => self.refuse(thread),
        }
        if self.result.refused == Some(thread) {
            self.result.taken.push(Running(None).with(thread, Walk::lost()));
        }
        let start = Instant::now();
        while self.awaited.contains_key(&thread) && start.elapsed() < SPIN {
            self.collect_stops();
        }
    }

    fn collect_stops(&mut self) {
        while let Some(stop) = self.recorder.tracer.next_stop() {
            if let Some(registers) = stop.registers
                && let Some(running) = self.awaited.remove(&stop.thread)
            {
                let walk = self.walk(stop.thread, registers);
                self.result.taken.push(running.with(stop.thread, walk));
                self.native.tasks.entry(stop.thread).and_modify(|task| task.stopped_at = Some(registers));
            }
            self.recorder.let_go(stop);
        }
    }

    /// An interrupted thread's stack cannot change, so the wait makes the pause late but not wrong.
    fn await_stops(&mut self) {
        let start = Instant::now();
        let mut checked = start;
        while !self.awaited.is_empty() && start.elapsed() < PATIENCE {
            self.recorder.tracer.wait(CHECK);
            self.collect_stops();
            if checked.elapsed() >= CHECK {
                self.give_up_on_blocked();
                checked = Instant::now();
            }
        }
        let lost = std::mem::take(&mut self.awaited)
            .into_iter()
            .map(|(thread, running)| running.with(thread, Walk::lost()));
        self.result.taken.extend(lost);
    }

    /// One that blocked beyond the reach of signals, in disk I/O or `vfork`, may not stop for long.
    fn give_up_on_blocked(&mut self) {
        for thread in Vec::from_iter(self.awaited.keys().copied()) {
            let is_running = matches!(self.native.tasks[&thread].look(), Ok(Look::Running));
            self.collect_stops();
            if !self.awaited.contains_key(&thread) {
                continue;
            }
            if !self.recorder.tracer.holds(thread) || (!is_running && self.observe(thread).is_none()) {
                self.awaited.remove(&thread);
            }
        }
    }

    fn walk(&mut self, thread: Pid, registers: Registers) -> Walk {
        let cursor = Cursor { registers, interrupted: true };
        let walk = Walk::from(cursor, thread, &self.native.space, self.code);
        if walk.outcome != Outcome::Unmapped || std::mem::replace(&mut self.has_fresh_mappings, true) {
            return walk;
        }
        self.process.tend_mappings_urgently();
        Walk::from(cursor, thread, self.native.space(self.process, self.recorder), self.code)
    }
}
