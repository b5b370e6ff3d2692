//! A stopped thread's registers on x86-64.

use crate::native::Registers;
use nix::libc;
use nix::sys::ptrace;
use nix::unistd::Pid;

/// The kernel's own result for "start the call again, unless a signal handler runs: then EINTR".
const ERESTARTNOHAND: i64 = 514;

/// Reads the registers, and undoes the stop's effect on a system call.
///
/// Only running threads are stopped, but one may just be entering a call such as `epoll_wait`, which
/// fails with EINTR where most calls restart. It has used next to none of its timeout, so it starts again.
pub fn take_over(thread: Pid, _signal: i32) -> nix::Result<Registers> {
    let mut all = ptrace::getregs(thread)?;
    let (call, result) = (all.orig_rax as i64, all.rax as i64);
    // `close` has given up its descriptor by the time it fails.
    if call >= 0 && call != libc::SYS_close && result == -i64::from(libc::EINTR) {
        all.rax = -ERESTARTNOHAND as u64;
        ptrace::setregs(thread, all)?;
    }
    Ok(Registers { pc: all.rip, sp: all.rsp, fp: Some(all.rbp), lr: None })
}
