//! What a language runtime provides so that its programs can be recorded.

use super::{Process, Recorder};
use anyhow::Result;
use std::ffi::{OsStr, OsString};
use std::path::Path;
use std::process::Command;

/// A source of stacks for one process, from when it is chosen until the process ends or execs.
///
/// All calls come from one thread. An error from `sample` loses that process's part of one pause; such
/// losses are counted in a warning. Errors from the other calls become warnings.
pub trait Source {
    /// Takes a pause: calls [`Recorder::sample`] for every thread. A source whose stacks arrive late
    /// calls [`Recorder::span`] when they do.
    fn sample(&mut self, process: &mut Process, recorder: &mut Recorder) -> Result<()>;

    /// Called about ten times a second, also while collection is off, before the file is flushed.
    /// Pauses wait for it, so it should take a few milliseconds at most.
    fn tend(&mut self, _process: &mut Process, _recorder: &mut Recorder) -> Result<()> {
        Ok(())
    }

    /// Called once, last. The process may have gone, or may run on and must be left as it was found.
    fn finish(&mut self, _process: &mut Process, _recorder: &mut Recorder) -> Result<()> {
        Ok(())
    }
}

/// A kind of program that needs more than native stacks.
pub struct Runtime {
    /// What users call it.
    pub name: &'static str,
    /// Called before every launch, since any command may start this runtime.
    pub prepare: fn(&mut Launch) -> Result<()>,
    /// Whether the process is of this kind. Asked again whenever it has loaded more code.
    pub recognise: fn(&Process) -> bool,
    pub attach: Attach,
}

/// Makes the source for a process. With `None` the runtime is not ready, and is asked again shortly;
/// meanwhile native stacks are taken. An error becomes a warning, and native stacks are taken for good.
pub type Attach = fn(&mut Process, &mut Recorder) -> Result<Option<Box<dyn Source>>>;

/// A command about to be started.
pub struct Launch<'a> {
    pub command: &'a mut Command,
    /// A folder that only this user can read, and that is removed when the recording ends.
    pub scratch: &'a Path,
    pub options: &'a super::Options,
}

impl Launch<'_> {
    /// The value that a variable will have in the command.
    pub fn variable(&self, name: &str) -> Option<OsString> {
        let set = self.command.get_envs().find(|(key, _)| *key == name);
        set.map_or_else(|| std::env::var_os(name), |(_, value)| value.map(OsStr::to_owned))
    }
}
