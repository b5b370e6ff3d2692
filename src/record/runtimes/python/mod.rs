//! Python: py-spy reads the interpreter's frames, while the native sampler stops the thread that runs.
//!
//! py-spy can stop a process by itself, but it stops blocked threads too, which breaks their system
//! calls. Without any stop, it reads frames that are being overwritten.

mod interpreter;
mod system_call;

use super::LEFT_OUT;
use crate::native::{AddressSpace, Cursor, Memory};
use crate::profile::{CUT_OFF, Location, StackId, State};
use crate::record::process::inner_id;
use crate::record::{GeneratedCode, Native, Process, Recorder, Runtime, Source, ThreadNumber, Walk};
use anyhow::{Result, bail};
use foldhash::{HashMap, HashSet};
use interpreter::{Interpreter, Scope, Trace};
use nix::unistd::Pid;
use std::time::{Duration, Instant};
use system_call::Doing;

pub const RUNTIME: Runtime = Runtime {
    name: "Python",
    prepare: |_| Ok(()),
    recognise: |process| process.has_loaded(is_interpreter),
    attach: |process, _| {
        let search = Search { began: Instant::now(), next: Duration::ZERO, failure: None };
        Ok(Some(Box::new(Python { native: Native::new(process), search, threads: None })))
    },
};

/// py-spy reads one thread or all. With more threads than this, reading all takes too long for a stop.
const FEW_THREADS: usize = 4;
/// A read fails when a thread that was not stopped changes its stack meanwhile.
const ATTEMPTS: usize = 4;

/// `python3.12`, `libpython3.12.so.1.0`
fn is_interpreter(file: &str) -> bool {
    let version = file.strip_prefix("lib").unwrap_or(file).strip_prefix("python");
    version.is_some_and(|version| version.is_empty() || version.starts_with(['2', '3']))
}

struct Python {
    native: Native,
    search: Search,
    /// None until the interpreter runs Python code. Until then stacks are native.
    threads: Option<Threads>,
}

/// The search for an interpreter that has started up. A program that embeds one may never start it.
struct Search {
    began: Instant,
    next: Duration,
    failure: Option<anyhow::Error>,
}

impl Search {
    /// Looks ever more rarely.
    fn look(&mut self, process: &Process) -> Option<Interpreter> {
        if self.began.elapsed() < self.next {
            return None;
        }
        let found = Interpreter::find(process);
        self.next = self.began.elapsed().mul_f64(1.25);
        found.map_err(|error| self.failure = Some(error)).ok()
    }
}

impl Source for Python {
    fn sample(&mut self, process: &mut Process, recorder: &mut Recorder) -> Result<()> {
        if self.threads.is_none()
            && let Some(interpreter) = self.search.look(process)
        {
            // The old one remembers native stacks of the blocked threads.
            self.native = Native::new(process);
            self.threads = Some(Threads { interpreter, main: process.pid, known: HashMap::default() });
        }
        let Some(threads) = &mut self.threads else { return self.native.sample(process, recorder) };
        let walked = self.native.sample_with(process, recorder, threads);
        walked.and(threads.sample(process, recorder))
    }

    fn finish(&mut self, _: &mut Process, _: &mut Recorder) -> Result<()> {
        /// A process that was tried for less may have ended before it ran any Python code.
        const START_UP: Duration = Duration::from_millis(500);
        match &self.search.failure {
            Some(failure) if self.threads.is_none() && self.search.next > START_UP => bail!(
                "Only native stacks were taken of Python: {failure}. Use CPython 3.15 or earlier, in a \
                 build that has the GIL."
            ),
            _ => Ok(()),
        }
    }
}

struct Threads {
    interpreter: Interpreter,
    main: Pid,
    known: HashMap<Pid, Thread>,
}

struct Thread {
    /// Its id as the process knows it, which differs in a container.
    own_id: u32,
    number: Option<ThreadNumber>,
    doing: Doing,
    stack: Stack,
}

enum Stack {
    /// The thread has run since its stack was read.
    Unread,
    Read(Trace),
    Named(StackId),
    /// It is in no Python code.
    Absent,
}

impl GeneratedCode for Threads {
    fn walk(&mut self, id: Pid, cursor: Cursor, _: &AddressSpace, _: &mut dyn Memory) -> Option<Walk> {
        let is_stopped = cursor.registers.fp.is_some();
        let are_few = self.known.len() <= FEW_THREADS;
        let thread = self.known.entry(id).or_insert_with(|| Thread::new(id));
        thread.doing = if is_stopped { Doing::RUNNING } else { Doing::of_blocked(id) };
        let was_absent = matches!(std::mem::replace(&mut thread.stack, Stack::Unread), Stack::Absent);
        // The threads of a numerical library are not held up for a search that will find nothing.
        if !was_absent || id == self.main {
            for (scope, is_apt) in [(Scope::GilHolder, is_stopped), (Scope::All, are_few)] {
                if is_apt && matches!(thread.stack, Stack::Unread) {
                    let traces = self.interpreter.read(scope, |own_id| own_id == thread.own_id);
                    match traces.map(|mut traces| traces.remove(&thread.own_id)) {
                        Ok(Some(trace)) => thread.stack = Stack::Read(trace),
                        Ok(None) if scope == Scope::All => thread.stack = Stack::Absent,
                        _ => {}
                    }
                }
            }
        }
        let has_gil = matches!(&thread.stack, Stack::Read(trace) if trace.owns_gil);
        // Those that want the GIL wake every few milliseconds, and on a busy machine stay runnable for long.
        if is_stopped && !has_gil && Doing::of_blocked(id).state == State::Waiting {
            thread.doing.state = State::Waiting;
        }
        // Outside Python code, as in shutting down, the main thread gives its native stack.
        let is_native = id == self.main && matches!(thread.stack, Stack::Absent);
        (!is_native).then_some(LEFT_OUT)
    }
}

impl Threads {
    /// Samples the threads that are in Python code, once the native sampler has visited those that ran.
    fn sample(&mut self, process: &Process, recorder: &mut Recorder) -> Result<()> {
        let alive: HashSet<_> = process.threads()?.into_iter().collect();
        self.known.retain(|id, _| alive.contains(id));
        let outcome = self.read_the_rest();
        for (&id, thread) in &mut self.known {
            let (stack, name) = match &thread.stack {
                Stack::Absent => continue,
                Stack::Named(stack) => (*stack, None),
                // Its time still counts.
                Stack::Unread => (recorder.named_stack([Location::named(CUT_OFF)]), None),
                Stack::Read(trace) => {
                    (self.interpreter.name(trace, thread.doing.call, recorder), trace.thread_name.as_deref())
                }
            };
            let is_main = id == self.main;
            let name = if is_main { "MainThread" } else { name.unwrap_or(&process.name) };
            let number = *thread.number.get_or_insert_with(|| recorder.thread(process, id, name, is_main));
            recorder.sample(number, stack, thread.doing.state);
            if !matches!(thread.stack, Stack::Unread) {
                thread.stack = Stack::Named(stack);
            }
            // On the CPU clock, nobody tells that a thread has blocked.
            if recorder.options.cpu_clock {
                thread.doing.state = State::Blocked;
            }
        }
        outcome
    }

    /// Reads the stacks that are missing, and the names of new threads. Nothing is stopped for this: a
    /// thread's frames change only while it holds the GIL, and the holder was read during its stop.
    fn read_the_rest(&mut self) -> Result<()> {
        let main = self.main;
        let is_new = |id: Pid, thread: &Thread| {
            thread.number.is_none() && id != main && !matches!(thread.stack, Stack::Absent)
        };
        let has_new = self.known.iter().any(|(&id, thread)| is_new(id, thread));
        if !has_new && !self.known.values().any(|thread| matches!(thread.stack, Stack::Unread)) {
            return Ok(());
        }
        let own_ids: HashSet<_> = self.known.values().map(|thread| thread.own_id).collect();
        let scope = if has_new { Scope::AllWithNames } else { Scope::All };
        let mut read = || self.interpreter.read(scope, |own_id| own_ids.contains(&own_id));
        let mut traces = (1..ATTEMPTS).fold(read(), |traces, _| traces.or_else(|_| read()))?;
        for thread in self.known.values_mut() {
            match (&mut thread.stack, traces.remove(&thread.own_id)) {
                (Stack::Unread, trace) => thread.stack = trace.map_or(Stack::Absent, Stack::Read),
                (Stack::Read(read), Some(later)) => read.thread_name = later.thread_name,
                _ => {}
            }
        }
        Ok(())
    }
}

impl Thread {
    fn new(id: Pid) -> Thread {
        let own_id = inner_id(id).as_raw() as u32;
        Thread { own_id, number: None, doing: Doing::RUNNING, stack: Stack::Unread }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_interpreter_is_known_by_its_file() {
        assert!(["python", "python3.12", "libpython3.9.so.1.0"].into_iter().all(is_interpreter));
        assert!(!["pythonic", "libboost_python311.so", "libc.so.6"].into_iter().any(is_interpreter));
    }
}
