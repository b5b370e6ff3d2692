//! What a blocked thread waits for. `time.sleep` and locks have no Python frame, so only its system
//! call tells.

use crate::profile::State;
use nix::libc;
use nix::unistd::Pid;

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Doing {
    pub state: State,
    /// The C function to show as the innermost frame, where it says more than the state.
    pub call: Option<&'static str>,
}

impl Doing {
    pub const RUNNING: Doing = Doing { state: State::Running, call: None };

    pub fn of_blocked(thread: Pid) -> Doing {
        let line = std::fs::read_to_string(format!("/proc/{thread}/task/{thread}/syscall"));
        Doing::parse(&line.unwrap_or_default())
    }

    /// `230 0x1 0x1 0x7ffd…`: the number of the call, then its arguments.
    fn parse(line: &str) -> Doing {
        let mut fields = line.split(' ');
        let call = match fields.next().and_then(|number| number.parse().ok()).unwrap_or(-1) {
            // The GIL, or a lock of the program's.
            libc::SYS_futex => return Doing { state: State::Waiting, call: None },
            libc::SYS_clock_nanosleep | libc::SYS_nanosleep => Some("sleep"),
            // Before 3.11, Python sleeps by selecting among no files.
            libc::SYS_pselect6 if fields.next() == Some("0x0") => Some("sleep"),
            libc::SYS_wait4 | libc::SYS_waitid => Some("waitpid"),
            libc::SYS_accept | libc::SYS_accept4 => Some("accept"),
            libc::SYS_rt_sigtimedwait | libc::SYS_rt_sigsuspend => Some("sigwait"),
            libc::SYS_epoll_pwait => Some("epoll_wait"),
            #[cfg(target_arch = "x86_64")]
            libc::SYS_epoll_wait => Some("epoll_wait"),
            // Not `poll`, which is how Python reads from a socket that has a timeout.
            _ => None,
        };
        Doing { state: State::Blocked, call }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_select_among_no_files_is_a_sleep_and_a_futex_is_a_wait_for_a_thread() {
        let doing = |call: libc::c_long, first| Doing::parse(&format!("{call} {first} 0x0 0x7ffd0 0x7f00\n"));
        assert_eq!(doing(libc::SYS_pselect6, "0x0").call, Some("sleep"));
        assert_eq!(doing(libc::SYS_pselect6, "0x4"), Doing { state: State::Blocked, call: None });
        assert_eq!(doing(libc::SYS_futex, "0x7f10").state, State::Waiting);
        assert_eq!(Doing::parse("running\n").state, State::Blocked);
    }
}
