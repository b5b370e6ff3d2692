//! Finishes the reads and writes that a stop cut short.
//!
//! A blocking write to a pipe returns early when its thread is stopped, and many programs ignore the count.
//! So the thread stays stopped while stackfrac moves the rest, and its result is raised as the bytes go.
//! The call cannot simply be made again for the rest: if stackfrac were killed meanwhile, the program
//! would get the count of that part alone.

use super::channel::Channel;
use super::processor;
use super::tracer::Stop;
use crate::native::Memory;
use crate::record::memory::LiveMemory;
use crate::record::process::is_signalled;
use nix::libc;
use nix::poll::{PollFd, PollTimeout, poll};
use nix::sys::uio::{RemoteIoVec, process_vm_readv, process_vm_writev};
use nix::unistd::Pid;
use std::io::{self, IoSlice, IoSliceMut};
use std::time::{Duration, Instant};

/// What a pipe holds.
const PIECE_BYTES: usize = 64 << 10;
/// How long one transfer may keep the next pause waiting, and how often it looks for signals.
const TURN: Duration = Duration::from_millis(1);
/// How long the end of a recording waits for transfers.
const GRACE: Duration = Duration::from_secs(1);

/// A system call from which a stopped thread is about to return.
pub struct Call {
    pub number: i64,
    pub arguments: [u64; 4],
    pub result: u64,
}

#[derive(Default)]
pub struct Transfers(Vec<Transfer>);

struct Transfer {
    stop: Stop,
    channel: Channel,
    /// What is left of the thread's buffers, the next one last.
    rest: Vec<RemoteIoVec>,
    done: u64,
    checked: Instant,
}

impl Transfers {
    /// Lets a thread go, unless its call is to be finished first. Fails if that cannot be done.
    pub fn let_go(&mut self, stop: Stop) -> io::Result<()> {
        let Some(call) = &stop.call else { return Ok(()) };
        let rest = unfinished(stop.thread, call).unwrap_or_default();
        if !rest.is_empty()
            && let Some(channel) = Channel::of(stop.thread, call)?
            && !is_signalled(stop.thread, stop.signal)
        {
            let done = call.result;
            stop.hold();
            self.0.push(Transfer { stop, channel, rest, done, checked: Instant::now() });
        }
        Ok(())
    }

    /// What the transfers are waiting for.
    pub fn watched(&self) -> Vec<PollFd<'_>> {
        self.0.iter().map(|transfer| transfer.channel.watched()).collect()
    }

    /// Moves what can be moved without waiting, and lets go the threads that are done.
    pub fn advance(&mut self) {
        self.0.retain_mut(|transfer| {
            transfer.advance().is_err_and(|error| error.kind() == io::ErrorKind::WouldBlock)
        });
    }

    /// Lets all threads go, and tells whether all their calls were finished.
    pub fn finish(&mut self) -> bool {
        let start = Instant::now();
        while !self.0.is_empty() && start.elapsed() < GRACE {
            poll(&mut self.watched(), PollTimeout::from(20_u8)).ok();
            self.advance();
        }
        std::mem::take(&mut self.0).is_empty()
    }
}

impl Transfer {
    /// Any outcome but `WouldBlock` would have ended the call itself too.
    fn advance(&mut self) -> io::Result<()> {
        let start = Instant::now();
        if start > self.checked + TURN {
            self.checked = start;
            // This fails if the thread has been killed.
            processor::set_result(self.stop.thread, self.done)?;
            if is_signalled(self.stop.thread, 0) {
                return Ok(());
            }
        }
        let mut piece = vec![0; PIECE_BYTES];
        while let Some(&buffer) = self.rest.last() {
            let moved = self.move_piece(buffer, &mut piece[..buffer.len.min(PIECE_BYTES)])?;
            self.done += moved as u64;
            processor::set_result(self.stop.thread, self.done)?;
            skip(&mut self.rest, moved);
            match moved {
                0 => break,
                _ if start.elapsed() > TURN && !self.rest.is_empty() => {
                    return Err(io::ErrorKind::WouldBlock.into());
                }
                _ => {}
            }
        }
        Ok(())
    }

    fn move_piece(&self, buffer: RemoteIoVec, piece: &mut [u8]) -> io::Result<usize> {
        let thread = self.stop.thread;
        if self.channel.is_incoming {
            let length = self.channel.read(piece)?;
            Ok(process_vm_writev(thread, &[IoSlice::new(&piece[..length])], &[buffer])?)
        } else {
            let length = process_vm_readv(thread, &mut [IoSliceMut::new(piece)], &[buffer])?;
            self.channel.write(&piece[..length])
        }
    }
}

/// The parts of a call's buffers that it did not get to, the first one last.
fn unfinished(thread: Pid, call: &Call) -> Option<Vec<RemoteIoVec>> {
    let mut memory = LiveMemory::of(thread);
    let buffer = |base: u64, len: u64| RemoteIoVec { base: base as usize, len: len as usize };
    let list = |memory: &mut LiveMemory, start: u64, count: u64| {
        let entries = (0..count.min(libc::UIO_MAXIOV as u64)).map(|index| start.wrapping_add(16 * index));
        entries
            .rev()
            .map(|entry| Some(buffer(memory.word(entry)?, memory.word(entry + 8)?)))
            .collect::<Option<_>>()
    };
    let mut rest = match (call.number, call.arguments) {
        (libc::SYS_read | libc::SYS_write | libc::SYS_recvfrom | libc::SYS_sendto, [_, base, len, _])
        | (libc::SYS_getrandom, [base, len, ..]) => vec![buffer(base, len)],
        (libc::SYS_writev, [_, start, count, _]) => list(&mut memory, start, count)?,
        (libc::SYS_sendmsg, [_, message, ..]) => {
            let (start, count) =
                (memory.word(message.wrapping_add(16))?, memory.word(message.wrapping_add(24))?);
            list(&mut memory, start, count)?
        }
        _ => return None,
    };
    skip(&mut rest, call.result as usize);
    Some(rest)
}

/// Takes bytes off buffers that are in reverse order, and then drops the empty ones that come next.
fn skip(buffers: &mut Vec<RemoteIoVec>, mut bytes: usize) {
    while let Some(passed) = buffers.pop_if(|next| next.len <= bytes) {
        bytes -= passed.len;
    }
    if let Some(next) = buffers.last_mut() {
        *next = RemoteIoVec { base: next.base.wrapping_add(bytes), len: next.len - bytes };
    }
}
