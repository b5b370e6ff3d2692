//! stackfrac's own way to the pipe, socket or device of a thread's call. It never blocks.

use super::transfers::Call;
use crate::record::process::status_field;
use nix::errno::Errno;
use nix::libc;
use nix::poll::{PollFd, PollFlags};
use nix::sys::socket::{MsgFlags, SockType, getsockopt, recv, send, sockopt};
use nix::sys::stat::major;
use nix::sys::time::TimeVal;
use nix::unistd::Pid;
use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::os::fd::{AsFd, AsRawFd, FromRawFd};
use std::os::unix::fs::{FileTypeExt, MetadataExt, OpenOptionsExt};

/// The major numbers of `/dev/zero` and `/dev/urandom`, and of terminals.
const MEMORY_DEVICES: u64 = 1;
const TERMINALS: std::ops::RangeInclusive<u64> = 136..=143;

pub struct Channel {
    file: File,
    is_socket: bool,
    pub is_incoming: bool,
}

impl Channel {
    /// `None` unless the call would have waited until all its bytes were moved.
    pub fn of(thread: Pid, call: &Call) -> io::Result<Option<Channel>> {
        let [descriptor, _, third, fourth] = call.arguments.map(|argument| argument as i32);
        let is_plain = |flags: i32| flags & !(libc::MSG_NOSIGNAL | libc::MSG_MORE) == 0;
        let is_incoming = match call.number {
            libc::SYS_getrandom => return Channel::open("/dev/urandom", true),
            libc::SYS_read => true,
            libc::SYS_recvfrom if fourth == libc::MSG_WAITALL => true,
            libc::SYS_write | libc::SYS_writev => false,
            libc::SYS_sendto if is_plain(fourth) => false,
            libc::SYS_sendmsg if is_plain(third) => false,
            _ => return Ok(None),
        };
        let path = format!("/proc/{thread}/fd/{descriptor}");
        let Ok(target) = fs::metadata(&path) else { return Ok(None) };
        let (kind, major) = (target.file_type(), major(target.rdev()));
        let waits_for_all = match call.number {
            libc::SYS_read => kind.is_char_device() && major == MEMORY_DEVICES,
            _ => kind.is_socket() || kind.is_fifo() || kind.is_char_device() && TERMINALS.contains(&major),
        };
        match waits_for_all && blocks(thread, descriptor) {
            true if kind.is_socket() => Channel::socket(copy_descriptor(thread, descriptor)?, is_incoming),
            true => Channel::open(&path, is_incoming),
            false => Ok(None),
        }
    }

    /// Opened anew, it has flags of its own.
    fn open(path: &str, is_incoming: bool) -> io::Result<Option<Channel>> {
        let flags = libc::O_NONBLOCK | libc::O_NOCTTY;
        match File::options().read(is_incoming).write(!is_incoming).custom_flags(flags).open(path) {
            // Nobody reads from the pipe any more.
            Err(error) if error.raw_os_error() == Some(libc::ENXIO) => Ok(None),
            opened => Ok(Some(Channel { file: opened?, is_socket: false, is_incoming })),
        }
    }

    /// A call with a timeout can be short anyway, and finishing it would stretch the timeout.
    fn socket(file: File, is_incoming: bool) -> io::Result<Option<Channel>> {
        let timeout = match is_incoming {
            true => getsockopt(&file, sockopt::ReceiveTimeout)?,
            false => getsockopt(&file, sockopt::SendTimeout)?,
        };
        let waits_for_all =
            timeout == TimeVal::new(0, 0) && getsockopt(&file, sockopt::SockType) == Ok(SockType::Stream);
        Ok(waits_for_all.then_some(Channel { file, is_socket: true, is_incoming }))
    }

    pub fn watched(&self) -> PollFd<'_> {
        PollFd::new(self.file.as_fd(), if self.is_incoming { PollFlags::POLLIN } else { PollFlags::POLLOUT })
    }

    pub fn read(&self, bytes: &mut [u8]) -> io::Result<usize> {
        match self.is_socket {
            true => Ok(recv(self.file.as_raw_fd(), bytes, MsgFlags::MSG_DONTWAIT)?),
            false => (&self.file).read(bytes),
        }
    }

    pub fn write(&self, bytes: &[u8]) -> io::Result<usize> {
        match self.is_socket {
            true => Ok(send(self.file.as_raw_fd(), bytes, MsgFlags::MSG_DONTWAIT | MsgFlags::MSG_NOSIGNAL)?),
            false => (&self.file).write(bytes),
        }
    }
}

fn blocks(thread: Pid, descriptor: i32) -> bool {
    let facts = fs::read_to_string(format!("/proc/{thread}/fdinfo/{descriptor}")).unwrap_or_default();
    let flags =
        facts.lines().find_map(|line| i32::from_str_radix(line.strip_prefix("flags:")?.trim(), 8).ok());
    flags.is_some_and(|flags| flags & libc::O_NONBLOCK == 0)
}

/// A socket cannot be opened through `/proc`.
fn copy_descriptor(thread: Pid, descriptor: i32) -> io::Result<File> {
    let process: i32 = status_field(thread, "Tgid").and_then(|id| id.parse().ok()).ok_or(Errno::ESRCH)?;
    // SAFETY: the calls take no pointers, and each gives a new descriptor, which nothing else owns.
    unsafe {
        let own = |result: libc::c_long| Errno::result(result).map(|new| File::from_raw_fd(new as i32));
        let process = own(libc::syscall(libc::SYS_pidfd_open, process, 0))?;
        Ok(own(libc::syscall(libc::SYS_pidfd_getfd, process.as_raw_fd(), descriptor, 0))?)
    }
}
