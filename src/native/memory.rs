//! Where unwinding gets the words on a stack and the instructions in code.

use super::AddressSpace;

/// The memory of a process, live or saved.
pub trait Memory {
    /// The eight bytes at an address, which need not be aligned.
    fn word(&mut self, address: u64) -> Option<u64>;
}

/// A copy of memory from `start` up, such as the stack that perf saves with a sample.
pub struct SavedStack<'a> {
    pub start: u64,
    pub bytes: &'a [u8],
}

impl Memory for SavedStack<'_> {
    fn word(&mut self, address: u64) -> Option<u64> {
        let rest = self.bytes.get(address.checked_sub(self.start)? as usize..)?;
        rest.first_chunk().copied().map(u64::from_le_bytes)
    }
}

/// Memory whose code is read from the binaries where possible. A saved stack has none, and from a live
/// process it is slower to get.
pub(super) struct WithCode<'a> {
    pub space: &'a AddressSpace,
    pub memory: &'a mut dyn Memory,
}

impl Memory for WithCode<'_> {
    fn word(&mut self, address: u64) -> Option<u64> {
        let code = self.space.locate(address).and_then(|(binary, own)| binary.bytes_at(own).first_chunk());
        code.copied().map(u64::from_le_bytes).or_else(|| self.memory.word(address))
    }
}
