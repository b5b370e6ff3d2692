//! A stopped thread's registers on x86-64.

use super::transfers::Call;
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
/// Also gives the call that the thread is returning from, if that moved any bytes.
pub fn take_over(thread: Pid, _signal: i32) -> nix::Result<(Registers, Option<Call>)> {
    let all = ptrace::getregs(thread)?;
    let (number, result) = (all.orig_rax as i64, all.rax as i64);
    // `close` has given up its descriptor by the time it fails.
    if number >= 0 && number != libc::SYS_close && result == -i64::from(libc::EINTR) {
        set_result(thread, -ERESTARTNOHAND as u64)?;
    }
    let call = Call { number, arguments: [all.rdi, all.rsi, all.rdx, all.r10], result: all.rax };
    let registers = Registers { pc: all.rip, sp: all.rsp, fp: Some(all.rbp), lr: None };

    Ok((registers, Some(call).filter(|_| number >= 0 && result > 0)))
}

pub fn set_result(thread: Pid, result: u64) -> nix::Result<()> {
    ptrace::write_user(thread, std::mem::offset_of!(libc::user_regs_struct, rax) as _, result as _)
}
