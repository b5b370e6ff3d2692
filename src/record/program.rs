//! The first process of the program: starting it, passing signals to it, and seeing it end.

use super::native::peek;
use super::process::Stat;
use anyhow::{Context, Result};
use nix::libc;
use nix::sys::resource::{Resource, getrlimit, setrlimit};
use nix::sys::signal::{SigHandler, SigSet, Signal, kill, raise, signal};
use nix::unistd::Pid;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Child, Command, ExitStatus};
use std::sync::LazyLock;

/// The soft and hard limits on open files that stackfrac was started with.
static OPEN_FILES: LazyLock<(u64, u64)> =
    LazyLock::new(|| getrlimit(Resource::RLIMIT_NOFILE).unwrap_or_default());

/// Makes room for a descriptor for each thread of the program.
pub fn raise_open_file_limit() {
    setrlimit(Resource::RLIMIT_NOFILE, OPEN_FILES.1, OPEN_FILES.1).ok();
}

pub struct Program {
    pub pid: Pid,
    /// None for a process that was running already.
    child: Option<Child>,
    status: Option<ExitStatus>,
}

impl Program {
    pub fn attach(pid: Pid) -> Program {
        Program { pid, child: None, status: None }
    }

    /// Starts a command with the signal mask and limits that it would have had without stackfrac.
    pub fn launch(mut command: Command, mask: SigSet) -> Result<Program> {
        let (soft, hard) = *OPEN_FILES;
        // SAFETY: no handler is installed, and the closure makes only async-signal-safe calls.
        unsafe {
            // While SIGCHLD is ignored, the kernel tells of neither stops nor exits.
            let on_child = signal(Signal::SIGCHLD, SigHandler::SigDfl)?;
            command.pre_exec(move || {
                signal(Signal::SIGCHLD, on_child)?;
                setrlimit(Resource::RLIMIT_NOFILE, soft, hard)?;
                Ok(mask.thread_set_mask()?)
            });
        }
        let name = command.get_program().display().to_string();
        let hint = if name.contains('/') { "" } else { " (one in this folder needs ./ before it)" };
        let child =
            command.spawn().with_context(|| format!("the command {name}{hint} could not be started"))?;
        Ok(Program { pid: Pid::from_raw(child.id() as i32), child: Some(child), status: None })
    }

    pub fn is_launched(&self) -> bool {
        self.child.is_some()
    }

    pub fn has_ended(&mut self) -> bool {
        let Some(child) = &mut self.child else {
            return Stat::of(self.pid).map_or(true, |stat| stat.has_ended());
        };
        // Waiting without this look could use up a traced thread's stop.
        if self.status.is_none()
            && peek(Some(self.pid), libc::WEXITED).is_some_and(|it| it.code != libc::CLD_TRAPPED)
        {
            self.status = child.wait().ok();
        }
        self.status.is_some()
    }

    /// Whether it was launched and ended by itself, and not by a signal or a crash.
    pub fn has_exited(&self) -> bool {
        self.status.is_some_and(|status| status.code().is_some())
    }

    pub fn status(&self) -> Option<u8> {
        self.status.map(as_in_a_shell)
    }

    /// Signals a launched program. An attached one is not stackfrac's to signal.
    pub fn signal(&self, signal: Signal) {
        if self.is_launched() && self.status.is_none() {
            kill(self.pid, signal).ok();
        }
    }

    /// Whether it has suspended itself as Ctrl-Z would, as editors do.
    pub fn has_suspended_itself(&self) -> bool {
        let event = peek(Some(self.pid), libc::WSTOPPED).filter(|_| self.is_launched());
        event.is_some_and(|event| event.code == libc::CLD_STOPPED && event.status == libc::SIGTSTP)
    }

    /// Waits for a launched program, and gives its status as a shell would.
    pub fn wait(self) -> Result<u8> {
        let Some(mut child) = self.child else { return Ok(0) };
        Ok(as_in_a_shell(child.wait()?))
    }
}

fn as_in_a_shell(status: ExitStatus) -> u8 {
    status.code().or(status.signal().map(|signal| 128 + signal)).unwrap_or(1) as u8
}

/// Suspends stackfrac as Ctrl-Z would have, and returns when the job is continued.
pub fn suspend_self() {
    let suspend = SigSet::from(Signal::SIGTSTP);
    raise(Signal::SIGTSTP).and_then(|()| suspend.thread_unblock()).and_then(|()| suspend.thread_block()).ok();
}
