//! Stops a running thread for a moment.
//!
//! A thread is traced only from its interruption until its stack is read. Tracing it for longer would
//! let ignored signals break its system calls, keep debuggers out and take away the rights of setuid
//! programs. If stackfrac dies meanwhile, the kernel lets the thread go.

use super::processor;
use super::transfers::Call;
use crate::native::Registers;
use nix::libc;
use nix::sys::ptrace;
use nix::sys::signal::{SigSet, Signal};
use nix::sys::time::TimeSpec;
use nix::unistd::Pid;
use std::time::Duration;

/// Must stay on the thread that first used it, with SIGCHLD blocked in all threads.
#[derive(Clone, Copy)]
pub struct Tracer {
    /// stackfrac's own child, whose exit status is for others to collect.
    child: Option<Pid>,
}

/// A stopped thread. It goes on when this is dropped.
pub struct Stop {
    pub thread: Pid,
    pub registers: Option<Registers>,
    /// The call that it is returning from, which the stop may have cut short.
    pub call: Option<Call>,
    /// A signal that it was about to receive, or 0.
    pub signal: i32,
}

impl Tracer {
    pub fn sparing(child: Option<Pid>) -> Tracer {
        Tracer { child }
    }

    /// Asks a thread to stop. From now on it runs no instruction of the program until it is let go.
    pub fn interrupt(&self, thread: Pid) -> nix::Result<()> {
        let seized = ptrace::seize(thread, ptrace::Options::empty());
        // It may be ours already, from a pause in which it did not stop.
        ptrace::interrupt(thread).or_else(|error| seized.and(Err(error)))
    }

    /// A thread that has stopped, if there is one.
    pub fn next_stop(&self) -> Option<Stop> {
        let event = self.next_event(libc::__WNOTHREAD)?;
        let signal = if event.status >> 8 == 0 { event.status } else { 0 };
        let (registers, call) = processor::take_over(event.pid, signal).ok().unzip();
        Some(Stop { thread: event.pid, registers, call: call.flatten(), signal })
    }

    /// Whether an interrupted thread can still stop: an exec may have given its id to another.
    pub fn holds(&self, thread: Pid) -> bool {
        ptrace::interrupt(thread).is_ok()
    }

    /// May be called from any thread, and must be now and then: an exec waits until the threads that it
    /// killed are buried, and meanwhile keeps the tracing thread from getting past `interrupt`.
    pub fn bury_the_dead(&self) {
        self.next_event(0);
    }

    /// The next stop. Threads that died while traced are buried, since their parents wait for that.
    fn next_event(&self, whose: i32) -> Option<Event> {
        loop {
            // With __WCLONE, ordinary children are passed over unless they are traced.
            let event = peek(None, libc::WEXITED | libc::WSTOPPED | libc::__WCLONE | whose)?;
            match event.code {
                libc::CLD_TRAPPED => return Some(event),
                _ if Some(event.pid) == self.child => return None,
                _ => use_up_event(event.pid),
            }
        }
    }

    /// Sleeps until a thread may have stopped. False if the time ran out.
    pub fn wait(&self, limit: Duration) -> bool {
        let (signals, limit) = (SigSet::from(Signal::SIGCHLD), TimeSpec::from(limit));
        // SAFETY: both arguments outlive the call, and no details are asked for.
        unsafe { libc::sigtimedwait(signals.as_ref(), std::ptr::null_mut(), limit.as_ref()) > 0 }
    }
}

impl Stop {
    /// Keeps a stop that is to last from being reported again.
    pub fn hold(&self) {
        use_up_event(self.thread);
    }
}

fn use_up_event(thread: Pid) {
    // SAFETY: no status is asked for.
    unsafe { libc::waitpid(thread.as_raw(), std::ptr::null_mut(), libc::__WALL | libc::WNOHANG) };
}

impl Drop for Stop {
    fn drop(&mut self) {
        // SAFETY: the request takes no pointers. nix cannot pass on real-time signals.
        unsafe { libc::ptrace(libc::PTRACE_DETACH, self.thread.as_raw(), 0_usize, self.signal as usize) };
    }
}

/// What happened to a child or a traced thread.
pub struct Event {
    pub pid: Pid,
    /// One of the `CLD_` constants.
    pub code: i32,
    pub status: i32,
}

/// Looks at an event without using it up, so that a signal is not lost if stackfrac dies now.
pub fn peek(pid: Option<Pid>, kinds: i32) -> Option<Event> {
    let (scope, id) = pid.map_or((libc::P_ALL, 0), |pid| (libc::P_PID, pid.as_raw() as libc::id_t));
    // SAFETY: the record is plain data, and is read as the kind that waitid writes.
    unsafe {
        let mut record: libc::siginfo_t = std::mem::zeroed();
        libc::waitid(scope, id, &mut record, kinds | libc::WNOHANG | libc::WNOWAIT);
        let pid = Pid::from_raw(record.si_pid());
        (pid.as_raw() != 0).then(|| Event { pid, code: record.si_code, status: record.si_status() })
    }
}
