//! Typed reads of a runtime's structures. It runs on meanwhile, so any address may be wrong and any
//! read may fail.

use crate::native::Memory;

/// Far more than any name has.
const MAX_STRING_BYTES: usize = 1 << 16;

pub trait Fields: Memory {
    fn field(&mut self, object: u64, offset: u64) -> Option<u64> {
        self.word(object.wrapping_add(offset))
    }

    /// A pointer that is not null.
    fn pointer(&mut self, object: u64, offset: u64) -> Option<u64> {
        self.field(object, offset).filter(|&pointer| pointer != 0)
    }

    /// An `int`, extended so that it can be added to an address with wrapping.
    fn int(&mut self, object: u64, offset: u64) -> Option<u64> {
        Some(self.field(object, offset)? as i32 as u64)
    }

    fn unsigned(&mut self, object: u64, offset: u64) -> Option<u64> {
        Some(self.field(object, offset)? & 0xffff_ffff)
    }

    fn short(&mut self, object: u64, offset: u64) -> Option<u64> {
        Some(self.field(object, offset)? & 0xffff)
    }

    /// Reads aligned words, so that none reaches into a page that is not mapped.
    fn byte(&mut self, address: u64) -> Option<u8> {
        Some(self.word(address & !7)?.to_le_bytes()[address as usize & 7])
    }

    fn bytes(&mut self, start: u64) -> impl Iterator<Item = u8> {
        (0..).map_while(move |index| self.byte(start.wrapping_add(index)))
    }

    fn c_string(&mut self, start: u64) -> Option<String> {
        String::from_utf8(self.bytes(start).take(MAX_STRING_BYTES).take_while(|&byte| byte != 0).collect())
            .ok()
    }
}

impl Fields for dyn Memory + '_ {}

/// As [`slice::partition_point`], for a table whose rows must be fetched.
pub fn partition_point(rows: u64, mut is_before: impl FnMut(u64) -> Option<bool>) -> Option<u64> {
    let (mut low, mut high) = (0, rows);
    while low < high {
        let middle = low.midpoint(high);
        if is_before(middle)? { low = middle + 1 } else { high = middle }
    }
    Some(low)
}
