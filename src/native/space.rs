//! Which binary a process has at which address.

use super::Binary;
use std::ops::Range;
use std::rc::Rc;

/// A stretch of executable memory.
#[derive(Clone)]
pub struct Mapping {
    pub range: Range<u64>,
    /// Where in the file it starts.
    pub file_offset: u64,
    /// None for generated code, and for a file that could not be read.
    pub binary: Option<Rc<Binary>>,
}

/// The executable mappings of one process.
#[derive(Clone, Default)]
pub struct AddressSpace {
    /// Sorted, and without overlaps.
    mappings: Vec<Mapping>,
}

impl AddressSpace {
    /// Adds a mapping in place of those that it overlaps.
    pub fn map(&mut self, mapping: Mapping) {
        let first = self.mappings.partition_point(|old| old.range.end <= mapping.range.start);
        let end = self.mappings.partition_point(|old| old.range.start < mapping.range.end);
        if !mapping.range.is_empty() {
            self.mappings.splice(first..end, [mapping]);
        }
    }

    pub fn mapping(&self, address: u64) -> Option<&Mapping> {
        let index = self.mappings.partition_point(|mapping| mapping.range.end <= address);
        self.mappings.get(index).filter(|mapping| mapping.range.contains(&address))
    }

    pub fn mappings(&self) -> &[Mapping] {
        &self.mappings
    }

    /// The binary at an address of the process, and that address as the binary knows it.
    pub fn locate(&self, address: u64) -> Option<(&Rc<Binary>, u64)> {
        self.mapping(address)?.locate(address)
    }

    /// The start of the function at an address, if its binary's tables have an index.
    pub(super) fn function_at(&self, address: u64) -> Option<u64> {
        let (binary, own) = self.locate(address)?;
        Some(address.wrapping_sub(own - binary.call_frames().function_at(binary, own)?))
    }
}

impl Mapping {
    pub fn locate(&self, address: u64) -> Option<(&Rc<Binary>, u64)> {
        let binary = self.binary.as_ref()?;
        let offset = self.file_offset.checked_add(address.checked_sub(self.range.start)?)?;
        Some((binary, binary.address_at(offset)?))
    }

    /// What the loader added to the binary's own addresses.
    pub fn bias(&self) -> Option<u64> {
        let first = self.binary.as_ref()?.code_after(self.file_offset)?;
        let loaded_at = self.range.start.wrapping_add(first.offset).wrapping_sub(self.file_offset);
        Some(loaded_at.wrapping_sub(first.address))
    }
}
