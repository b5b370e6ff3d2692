//! A stopped thread's registers on AArch64.

use crate::native::Registers;
use nix::errno::Errno;
use nix::libc;
use nix::sys::ptrace;
use nix::unistd::Pid;

const SVC: u32 = 0xd400_0001;
const NT_ARM_SYSTEM_CALL: usize = 0x404;

/// Reads the registers, and undoes the stop's effect on a system call, as on x86-64. Here the kernel
/// decides on restarts before the stop, so the thread is moved back to the call. Short writes are not detected.
pub fn take_over(thread: Pid, signal: i32) -> nix::Result<(Registers, bool)> {
    let mut all = ptrace::getregs(thread)?;
    let (call, result) = (all.regs[8] as i64, all.regs[0] as i64);
    let follows_call =
        || ptrace::read(thread, all.pc.wrapping_sub(4) as _).is_ok_and(|code| code as u32 == SVC);
    if result == -i64::from(libc::EINTR)
        && call != libc::SYS_close
        && follows_call()
        && !handler_will_run(thread, signal)
        && let Some(argument) = first_argument(thread, call as i32)
    {
        (all.regs[0], all.pc) = (argument, all.pc - 4);
        ptrace::setregs(thread, all)?;
    }
    Ok((Registers { pc: all.pc, sp: all.sp, fp: Some(all.regs[29]), lr: Some(all.regs[30]) }, false))
}

/// Whether the EINTR is the program's own.
fn handler_will_run(thread: Pid, signal: i32) -> bool {
    let set = |name| {
        let digits = crate::record::process::status_field(thread, name).unwrap_or_default();
        u64::from_str_radix(&digits, 16).unwrap_or(0)
    };
    let arriving = if signal > 0 { 1 << (signal - 1) } else { 0 };
    (arriving | (set("SigPnd") | set("ShdPnd")) & !set("SigBlk")) & set("SigCgt") != 0
}

/// The result has overwritten it. `/proc` shows the kernel's copy, but only within a call, so the
/// thread is put back in one for a moment.
fn first_argument(thread: Pid, call: i32) -> Option<u64> {
    set_call(thread, call).ok()?;
    let line = std::fs::read_to_string(format!("/proc/{thread}/syscall"));
    set_call(thread, -1).ok()?;
    u64::from_str_radix(line.ok()?.split(' ').nth(1)?.strip_prefix("0x")?, 16).ok()
}

fn set_call(thread: Pid, mut call: i32) -> nix::Result<libc::c_long> {
    let mut value = libc::iovec { iov_base: (&raw mut call).cast(), iov_len: size_of::<i32>() };
    // SAFETY: the kernel reads one `i32` through `value`, and both outlive the call.
    Errno::result(unsafe {
        libc::ptrace(libc::PTRACE_SETREGSET, thread.as_raw(), NT_ARM_SYSTEM_CALL, &raw mut value)
    })
}
