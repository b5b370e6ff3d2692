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
///
/// Also tells whether a long write was cut short. That cannot be undone safely: finishing it means staying
/// attached, and if stackfrac were killed meanwhile, the program would get a wrong count.
pub fn take_over(thread: Pid, _signal: i32) -> nix::Result<(Registers, bool)> {
    let mut all = ptrace::getregs(thread)?;
    let (call, result) = (all.orig_rax as i64, all.rax as i64);
    // `close` has given up its descriptor by the time it fails.
    if call >= 0 && call != libc::SYS_close && result == -i64::from(libc::EINTR) {
        all.rax = -ERESTARTNOHAND as u64;
        ptrace::setregs(thread, all)?;
    }
    let is_short_write =
        [libc::SYS_write, libc::SYS_sendto].contains(&call) && (1..all.rdx as i64).contains(&result);
    let is_new = is_short_write && !(call == libc::SYS_sendto && all.r10 as i32 & libc::MSG_DONTWAIT != 0);
    Ok((
        Registers { pc: all.rip, sp: all.rsp, fp: Some(all.rbp), lr: None },
        is_new && blocks(thread, all.rdi),
    ))
}

/// Whether writes to a descriptor wait until all is written.
fn blocks(thread: Pid, descriptor: u64) -> bool {
    let facts = std::fs::read_to_string(format!("/proc/{thread}/fdinfo/{descriptor}")).unwrap_or_default();
    let flags =
        facts.lines().find_map(|line| i32::from_str_radix(line.strip_prefix("flags:")?.trim(), 8).ok());
    flags.is_some_and(|flags| flags & libc::O_NONBLOCK == 0)
}
