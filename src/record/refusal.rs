//! Why the kernel does not let stackfrac read a process, and the cure.

use super::process::{Stat, status_field};
use anyhow::{Result, bail};
use nix::unistd::{Pid, Uid};
use std::fs::{self, File};
use std::os::unix::fs::MetadataExt;

/// Fails, with the reason, unless a process can be recorded. The process is not disturbed.
pub fn check(pid: Pid) -> Result<()> {
    if Stat::of(pid).map_or(true, |stat| stat.has_ended()) {
        bail!("there is no running process {pid}. Find the right one with `pgrep -a NAME`.");
    }
    match status_field(pid, "Tgid") {
        Some(group) if group != pid.to_string() => bail!("{pid} is a thread. Use --pid {group}."),
        _ if pid == Pid::this() => bail!("{pid} is stackfrac itself."),
        _ => {}
    }
    // Opening its memory takes the same rights as tracing it.
    let is_denied = File::open(format!("/proc/{pid}/mem"))
        .is_err_and(|error| error.kind() == std::io::ErrorKind::PermissionDenied);
    if is_denied || tracer_of(pid).is_some() {
        bail!("process {pid} cannot be recorded: {}", explain(pid));
    }
    Ok(())
}

fn tracer_of(thread: Pid) -> Option<Pid> {
    status_field(thread, "TracerPid")?.parse().ok().filter(|&tracer| tracer != 0).map(Pid::from_raw)
}

pub fn explain(thread: Pid) -> String {
    let me = Uid::effective();
    let users = status_field(thread, "Uid").unwrap_or_default();
    let other_user = users.split_whitespace().find(|user| *user != me.to_string());
    // The files of a process that may not be dumped belong to root.
    let is_private = fs::metadata(format!("/proc/{thread}/mem")).is_ok_and(|file| file.uid() != me.as_raw());
    let yama = fs::read_to_string("/proc/sys/kernel/yama/ptrace_scope").unwrap_or_default();
    if let Some(tracer) = tracer_of(thread) {
        let name = status_field(tracer, "Name").unwrap_or_default();
        return format!(
            "{name} ({tracer}) is tracing it, and a thread can have one tracer. Detach that first."
        );
    }
    match (other_user, yama.trim()) {
        (_, "3") => "kernel.yama.ptrace_scope is 3, which forbids all tracing. Lower it and restart the machine.".into(),
        _ if me.is_root() => CONTAINER.into(),
        (Some(user), _) => format!("it runs as user {user}. Run stackfrac as that user, or with sudo."),
        _ if is_private => "it is setuid or has made itself undumpable. Run stackfrac with sudo.".into(),
        (_, "1") => "kernel.yama.ptrace_scope is 1, which lets a program trace only what it started. Start it \
                     with `stackfrac record -- COMMAND`, use sudo, or run `sudo sysctl kernel.yama.ptrace_scope=0`."
            .into(),
        (_, "2") => "kernel.yama.ptrace_scope is 2, which lets only root trace. Run stackfrac with sudo.".into(),
        _ => CONTAINER.into(),
    }
}

const CONTAINER: &str =
    "a security policy forbids tracing it. In a container, add --cap-add=SYS_PTRACE to `docker run`.";
