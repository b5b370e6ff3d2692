//! The frames of a running interpreter, through py-spy.

use crate::native::Memory;
use crate::profile::{Location, StackId};
use crate::record::memory::LiveMemory;
use crate::record::runtimes::fields::Fields;
use crate::record::{Process, Recorder};
use anyhow::{Result, ensure};
use foldhash::HashMap;
use nix::unistd::Pid;
use py_spy::config::{LineNo, LockingStrategy};
use py_spy::{Config, PythonSpy};
use std::path::{Component, Path, PathBuf};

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

    /// Python knows the system's id of a thread from 3.11 on, though not always after a fork.
    fn thread_of(&self, trace: &Trace, is_wanted: impl Fn(u32) -> bool) -> Option<u32> {
        let reported = trace.os_thread_id.map(|id| id as u32).filter(|&id| is_wanted(id));
        let memory = &mut LiveMemory::of(Pid::from_raw(self.spy.pid));
        reported.or_else(|| id_in_handle(trace.thread_id, memory, is_wanted))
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

/// Where glibc and musl keep the system's id in a `pthread_t`. Searching for it would not do: in a
/// container ids are as small as the flags beside them.
fn id_in_handle(handle: u64, memory: &mut dyn Memory, is_wanted: impl Fn(u32) -> bool) -> Option<u32> {
    const OFFSETS: [u64; 2] = if cfg!(target_arch = "x86_64") { [720, 48] } else { [208, 32] };
    let ids = OFFSETS.into_iter().filter_map(|offset| memory.field(handle, offset));
    ids.map(|word| word as u32).find(|&id| is_wanted(id))
}

/// Names such as `<frozen os>` are no paths, and stay as they are.
fn whole_path(file: &str, folder: &Path) -> String {
    let path: PathBuf = folder.join(file).components().collect();
    // Links are kept as the program spells them, unless a step upwards depends on them.
    let found = match path.components().any(|part| part == Component::ParentDir) {
        true => path.canonicalize().ok(),
        false => path.exists().then_some(path),
    };
    found.map_or_else(|| file.to_owned(), |path| path.to_string_lossy().into_owned())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::native::SavedStack;

    #[test]
    fn a_flag_in_a_handle_is_not_taken_for_the_first_id_of_a_container() {
        let mut bytes = [0; 1024];
        (bytes[24], bytes[if cfg!(target_arch = "x86_64") { 720 } else { 208 }]) = (1, 7);
        let memory = &mut SavedStack { start: 4096, bytes: &bytes };
        assert_eq!(id_in_handle(4096, memory, |id| id == 1 || id == 7), Some(7));
        assert_eq!(id_in_handle(4096, memory, |id| id == 1), None);
    }

    #[test]
    fn a_file_has_one_path_from_whichever_folder_it_was_run() {
        let root = Path::new(env!("CARGO_MANIFEST_DIR")).canonicalize().unwrap();
        assert_eq!(whole_path("../Cargo.toml", &root.join("src")), whole_path("./Cargo.toml", &root));
        assert_eq!(whole_path("<frozen os>", &root), "<frozen os>");
    }
}
