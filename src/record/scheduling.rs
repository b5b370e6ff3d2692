//! What stackfrac's own threads ask of the scheduler. None of it needs privileges, and a refusal only
//! costs precision.

use nix::libc;
use nix::sched::{CpuSet, sched_setaffinity};
use nix::unistd::Pid;

/// Makes this thread wake when it asks to. Otherwise the kernel would merge its timer with the
/// program's, and on a busy machine let it wait until the program blocks: both favour some stacks.
pub fn be_punctual() {
    /// Since Linux 6.12, a thread with a short slice goes ahead of those with longer ones.
    const SLICE_NANOSECONDS: u64 = 100_000;
    nix::sys::prctl::set_timerslack(1).ok();
    set_policy(libc::SCHED_OTHER, SLICE_NANOSECONDS);
}

/// Keeps this thread from taking a processor away from the program when it wakes.
pub fn yield_to_others() {
    set_policy(libc::SCHED_BATCH, 0);
}

/// Lets every other thread go first. False if that is refused.
pub fn run_only_when_idle() -> bool {
    // SAFETY: the parameter is plain numbers, and outlives the call that reads it.
    unsafe { libc::sched_setscheduler(0, libc::SCHED_IDLE, &std::mem::zeroed()) == 0 }
}

pub fn stay_on(processor: usize) {
    let mut only = CpuSet::new();
    only.set(processor).and_then(|()| sched_setaffinity(Pid::from_raw(0), &only)).ok();
}

fn set_policy(policy: libc::c_int, slice: u64) {
    // SAFETY: the attributes are plain numbers, and outlive the call that reads them.
    unsafe {
        // A policy that the user chose stays.
        if libc::sched_getscheduler(0) != libc::SCHED_OTHER {
            return;
        }
        let attributes = libc::sched_attr {
            size: size_of::<libc::sched_attr>() as u32,
            sched_policy: policy as u32,
            sched_nice: libc::getpriority(libc::PRIO_PROCESS, 0),
            sched_runtime: slice,
            ..std::mem::zeroed()
        };
        libc::syscall(libc::SYS_sched_setattr, 0, &raw const attributes, 0);
    }
}
