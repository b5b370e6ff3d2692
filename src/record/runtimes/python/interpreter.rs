//! The frames of a running interpreter, through py-spy.

use crate::native::Memory;
use crate::profile::{Location, StackId};
use crate::record::memory::LiveMemory;
use crate::record::{Process, Recorder};
use anyhow::{Result, ensure};
use foldhash::HashMap;
use nix::unistd::Pid;
use py_spy::config::{LineNo, LockingStrategy};
use py_spy::{Config, PythonSpy};
use std::path::{Path, PathBuf};

pub use py_spy::StackTrace as Trace;

#[derive(Clone, Copy, PartialEq)]
pub enum Scope {
    GilHolder,
    All,
    /// Thread names take a search of the loaded modules.
    AllWithNames,
}

pub struct Interpreter {
    spy: PythonSpy,
    folder: PathBuf,
    /// The whole path of each file that code names.
    paths: HashMap<String, String>,
}

impl Interpreter {
    /// Fails also while the interpreter starts up, since its addresses are not final until it runs code.
    pub fn find(process: &Process) -> Result<Interpreter> {
        let config = Config {
            blocking: LockingStrategy::NonBlocking,
            lineno: LineNo::LastInstruction,
            full_filenames: true,
            collect_thread_names: false,
            ..Config::default()
        };
        let mut spy = PythonSpy::new(process.pid.as_raw(), &config)?;
        ensure!(spy.get_stack_traces()?.iter().any(|trace| !trace.frames.is_empty()), "no Python code ran");
        let folder = process.file("cwd").read_link().unwrap_or_default();
        Ok(Interpreter { spy, folder, paths: HashMap::default() })
    }

    /// The stacks of the wanted threads that are in Python code, by the ids that they have in the process.
    pub fn read(&mut self, scope: Scope, is_wanted: impl Fn(u32) -> bool) -> Result<HashMap<u32, Trace>> {
        self.spy.config.gil_only = scope == Scope::GilHolder;
        self.spy.config.collect_thread_names = scope == Scope::AllWithNames;
        // A new thread may have the handle of one that has ended.
        self.spy.python_thread_names.clear();
        let traces = self.spy.get_stack_traces()?.into_iter().filter(|trace| !trace.frames.is_empty());
        Ok(traces.filter_map(|trace| Some((self.thread_of(&trace, &is_wanted)?, trace))).collect())
    }

    /// Python knows the system's id of a thread from 3.11 on, though not always after a fork. The C
    /// library keeps it near the start of the thread's handle, at a place that differs between libraries.
    fn thread_of(&self, trace: &Trace, is_wanted: impl Fn(u32) -> bool) -> Option<u32> {
        const HANDLE_WORDS: u64 = 96;
        let reported = trace.os_thread_id.map(|id| id as u32).filter(|&id| is_wanted(id));
        reported.or_else(|| {
            let mut memory = LiveMemory::of(Pid::from_raw(self.spy.pid));
            let words = (0..HANDLE_WORDS).map_while(|at| memory.word(trace.thread_id.checked_add(8 * at)?));
            words.map(|word| word as u32).find(|&id| is_wanted(id))
        })
    }

    /// The stack of a trace, with the function of the C library that it is blocked in.
    pub fn name(&mut self, trace: &Trace, call: Option<&str>, recorder: &mut Recorder) -> StackId {
        for file in trace.frames.iter().map(|frame| &frame.filename) {
            if !self.paths.contains_key(file) {
                self.paths.insert(file.clone(), whole_path(file, &self.folder));
            }
        }
        let frames = trace.frames.iter().rev().map(|frame| Location {
            file: &self.paths[&frame.filename],
            line: frame.line.try_into().unwrap_or(0),
            ..Location::named(&frame.name)
        });
        let call = call.map(|name| Location { module: "libc", ..Location::named(name) });
        recorder.named_stack(frames.chain(call))
    }
}

/// Names such as `<frozen os>` are no paths, and stay as they are.
fn whole_path(file: &str, folder: &Path) -> String {
    let path: PathBuf = folder.join(file).components().collect();
    if path.exists() { path.to_string_lossy().into_owned() } else { file.to_owned() }
}
