//! A stopped thread's registers on AArch64.

use super::transfers::Call;
use crate::native::{Memory, Registers};
use crate::record::memory::LiveMemory;
use crate::record::process::{is_signalled, signal_set};
use nix::libc;
use nix::sys::ptrace;
use nix::unistd::Pid;

const SVC: u32 = 0xd400_0001;
/// A signal's frame takes less of the stack than this.
const SIGNAL_FRAME_BYTES: u64 = 16 << 10;

/// Reads the registers, and undoes the stop's effect on a system call, as on x86-64. Here the kernel
/// decides on restarts before the stop, so the thread is moved back to the call.
///
/// Also gives the call that the thread is returning from, if that moved any bytes.
pub fn take_over(thread: Pid, signal: i32) -> nix::Result<(Registers, Option<Call>)> {
    let mut all = ptrace::getregs(thread)?;
    let [result, second, third, fourth, _, _, _, _, number, ..] = all.regs;
    let end = all.pc;
    let follows_call = || ptrace::read(thread, end.wrapping_sub(4) as _).is_ok_and(|code| code as u32 == SVC);
    if result as i64 == -i64::from(libc::EINTR)
        && follows_call()
        && !is_signalled(thread, signal)
        && !handler_has_run(thread, &all)
        && let Some(argument) = first_argument(thread)
        && fails_when_stopped(thread, number as i64, argument)
    {
        (all.regs[0], all.pc) = (argument, all.pc - 4);
        ptrace::setregs(thread, all)?;
        restore_signal_mask(thread);
    }
    let has_moved = result as i64 > 0 && follows_call() && !may_handle_signals(thread);
    let first = has_moved.then(|| first_argument(thread)).flatten();
    let call =
        first.map(|first| Call { number: number as i64, arguments: [first, second, third, fourth], result });
    Ok((Registers { pc: all.pc, sp: all.sp, fp: Some(all.regs[29]), lr: Some(all.regs[30]) }, call))
}

/// Takes back the mask of a call such as `epoll_pwait`. A signal that only this mask lets through must end
/// the restarted call, and not be handled before it.
fn restore_signal_mask(thread: Pid) {
    const GET_AND_SET: [u32; 2] = [0x420a, 0x420b];
    let mut mask = 0_u64;
    // SAFETY: each request uses the size given at `mask`. The first gives the mask from before the call.
    let succeeds =
        |request: u32| unsafe { libc::ptrace(request as _, thread.as_raw(), 8_usize, &raw mut mask) == 0 };
    GET_AND_SET.into_iter().all(succeeds);
}

pub fn set_result(thread: Pid, result: u64) -> nix::Result<()> {
    let mut all = ptrace::getregs(thread)?;
    all.regs[0] = result;
    ptrace::setregs(thread, all)
}

/// A handler's return replaces the kernel's copy of the first argument, and bytes must never go to a wrong
/// descriptor. Faults do not interrupt a call, and glibc keeps 32 and 33 for cancelling and `setuid`.
fn may_handle_signals(thread: Pid) -> bool {
    let harmless = [libc::SIGSEGV, libc::SIGBUS, libc::SIGILL, libc::SIGFPE, 32, 33];
    signal_set(thread, "SigCgt") & !harmless.map(|signal| 1 << (signal - 1)).iter().sum::<u64>() != 0
}

/// Whether the EINTR is the program's own, from a handler that has just returned. The registers look the
/// same then, but the signal's frame below the stack pointer still has a copy of them, and of the mask.
fn handler_has_run(thread: Pid, all: &libc::user_regs_struct) -> bool {
    /// How far the mask lies below the registers in a `ucontext_t`.
    const MASK_OFFSET: u64 = 144;
    let (mut memory, mask) = (LiveMemory::of(thread), signal_set(thread, "SigBlk"));
    (all.sp.saturating_sub(SIGNAL_FRAME_BYTES)..all.sp).step_by(8).any(|copy| {
        let registers = all.regs.into_iter().chain([all.sp, all.pc]);
        registers.zip(0..).all(|(value, index)| memory.word(copy + 8 * index) == Some(value))
            && memory.word(copy.wrapping_sub(MASK_OFFSET)) == Some(mask)
    })
}

/// Whether a stop gives this call EINTR, as signal(7) lists them; the kernel restarts the others itself.
///
/// A handler on an alternate stack leaves no frame to find, and its return replaces the kernel's copy of
/// the argument. So the descriptor must also be of the kind that the call waits on.
fn fails_when_stopped(thread: Pid, call: i64, argument: u64) -> bool {
    use libc::*;
    let is_descriptor_of = |kind| {
        let target = std::fs::read_link(format!("/proc/{thread}/fd/{}", argument as i32));
        target.is_ok_and(|target| target.to_string_lossy().starts_with(kind))
    };
    #[expect(non_upper_case_globals)]
    match call {
        SYS_epoll_pwait | SYS_epoll_pwait2 => is_descriptor_of("anon_inode:[eventpoll]"),
        SYS_io_uring_enter => is_descriptor_of("anon_inode:[io_uring]"),
        SYS_accept | SYS_accept4 | SYS_connect | SYS_read | SYS_readv | SYS_recvfrom | SYS_recvmsg
        | SYS_recvmmsg | SYS_write | SYS_writev | SYS_sendto | SYS_sendmsg | SYS_sendmmsg => {
            is_descriptor_of("socket:")
        }
        SYS_rt_sigtimedwait | SYS_io_getevents => LiveMemory::of(thread).word(argument).is_some(),
        SYS_semop | SYS_semtimedop => true,
        _ => false,
    }
}

/// The result has overwritten it, and the kernel shows its own copy only at some kinds of stop. So the
/// stop is labelled as seccomp's for a moment.
///
/// Putting the thread back in the call would make `/proc` show the copy, but newer kernels reset it then.
fn first_argument(thread: Pid) -> Option<u64> {
    let real = ptrace::getsiginfo(thread).ok()?;
    let mut relabelled = real;
    relabelled.si_code = libc::SIGTRAP | libc::PTRACE_EVENT_SECCOMP << 8;
    ptrace::setsiginfo(thread, &relabelled).ok()?;
    // The start of a `ptrace_syscall_info`: its kind, pc, sp, the call and the first argument.
    let mut facts = [0_u64; 5];
    // SAFETY: the kernel writes no more than the size given.
    let size = unsafe {
        libc::ptrace(libc::PTRACE_GET_SYSCALL_INFO, thread.as_raw(), size_of_val(&facts), &raw mut facts)
    };
    ptrace::setsiginfo(thread, &real).ok()?;
    (size >= size_of_val(&facts) as libc::c_long).then_some(facts[4])
}
