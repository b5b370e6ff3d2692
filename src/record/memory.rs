//! The memory of a live process, fetched as it is asked for.

use crate::native::Memory;
use nix::sys::uio::{RemoteIoVec, process_vm_readv};
use nix::unistd::Pid;
use std::io::IoSliceMut;

/// Most stacks fit in one piece, and each page more costs a stopped thread time.
const PIECE_BYTES: usize = 8 << 10;
const PIECES: usize = 4;
/// A function may keep data this far below its stack pointer.
const RED_ZONE: u64 = 128;
const PAGE_BYTES: u64 = 4096;

pub struct LiveMemory {
    thread: Pid,
    /// Each piece's address and bytes, the newest last.
    pieces: Vec<(u64, Vec<u8>)>,
}

impl LiveMemory {
    pub fn of(thread: Pid) -> LiveMemory {
        LiveMemory { thread, pieces: Vec::new() }
    }

    fn kept(&self, address: u64) -> Option<u64> {
        self.pieces
            .iter()
            .rev()
            .find_map(|(start, bytes)| crate::native::SavedStack { start: *start, bytes }.word(address))
    }

    fn fetch(&mut self, address: u64) -> Option<()> {
        let start = address - (address % PAGE_BYTES).min(RED_ZONE);
        let mut bytes = vec![0; PIECE_BYTES];
        let remote = RemoteIoVec { base: start as usize, len: PIECE_BYTES };
        let length = process_vm_readv(self.thread, &mut [IoSliceMut::new(&mut bytes)], &[remote]).ok()?;
        bytes.truncate(length);
        if self.pieces.len() == PIECES {
            self.pieces.remove(0);
        }
        self.pieces.push((start, bytes));
        Some(())
    }
}

impl Memory for LiveMemory {
    fn word(&mut self, address: u64) -> Option<u64> {
        self.kept(address).or_else(|| self.fetch(address).and_then(|()| self.kept(address)))
    }
}
