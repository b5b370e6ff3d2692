//! Tables of code that signs its return addresses, as `-mbranch-protection` makes it do.
//!
//! They mark where the signature is added and removed, and framehop gives up on a function at the first
//! such mark. Signatures are masked off anyway, so the marks are blanked.

use std::ops::Range;

const NOP: u8 = 0;
/// `DW_CFA_AARCH64_negate_ra_state_with_pc` and `DW_CFA_AARCH64_negate_ra_state`.
const MARKS: [u8; 2] = [0x2c, 0x2d];

/// A copy of `.eh_frame` or `.debug_frame` without the marks, if it has any.
pub fn mended_table(section: &[u8], is_eh_frame: bool) -> Option<Vec<u8>> {
    let mut mended = None;
    let mut reader = Reader { section, at: 0 };
    while let Some(Range { start, end }) = reader.entry(is_eh_frame) {
        reader.at = start;
        while reader.at < end {
            if section.get(reader.at).is_some_and(|code| MARKS.contains(code)) {
                mended.get_or_insert_with(|| section.to_vec())[reader.at] = NOP;
            }
            if reader.skip_instruction().is_none() {
                break;
            }
        }
        reader.at = end;
    }
    mended
}

struct Reader<'a> {
    section: &'a [u8],
    at: usize,
}

impl Reader<'_> {
    /// Where the next entry has a function's instructions. Those that functions share have no marks.
    fn entry(&mut self, is_eh_frame: bool) -> Option<Range<usize>> {
        let length = u32::from_le_bytes(self.take()?) as usize;
        let end = self.at + length;
        match (is_eh_frame, u32::from_le_bytes(self.take()?)) {
            (true, 0) | (false, u32::MAX) => self.at = end,
            // The function's start and length, and in `.eh_frame` data for exceptions.
            (true, _) => self.take::<8>().and_then(|_| self.skip_block())?,
            (false, _) => self.at += 16,
        }
        Some(self.at..end)
    }

    /// The operands are those of section 7.24 of DWARF 5.
    fn skip_instruction(&mut self) -> Option<()> {
        let (numbers, bytes, has_block) = match self.take()? {
            [0x00 | 0x0a | 0x0b | 0x2c | 0x2d | 0x40..=0x7f | 0xc0..] => (0, 0, false),
            [code @ 0x02..=0x04] => (0, 1 << (code - 2), false),
            [0x06..=0x08 | 0x0d | 0x0e | 0x13 | 0x2e | 0x80..=0xbf] => (1, 0, false),
            [0x05 | 0x09 | 0x0c | 0x11 | 0x12 | 0x14 | 0x15] => (2, 0, false),
            [0x0f] => (0, 0, true),
            [0x10 | 0x16] => (1, 0, true),
            _ => return None,
        };
        self.at += bytes;
        (0..numbers).try_for_each(|_| self.number().map(drop))?;
        if has_block { self.skip_block() } else { Some(()) }
    }

    fn skip_block(&mut self) -> Option<()> {
        let length = self.number()?;
        self.at = self.at.checked_add(length)?;
        Some(())
    }

    /// LEB128.
    fn number(&mut self) -> Option<usize> {
        let mut number = 0;
        for shift in (0..usize::BITS).step_by(7) {
            let [byte] = self.take()?;
            number |= usize::from(byte & 0x7f) << shift;
            if byte < 0x80 {
                return Some(number);
            }
        }
        None
    }

    fn take<const N: usize>(&mut self) -> Option<[u8; N]> {
        let bytes = *self.section.get(self.at..)?.first_chunk()?;
        self.at += N;
        Some(bytes)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn marks_are_blanked_but_not_operands_that_look_like_them() {
        let entry = |mark| {
            let header = [20, 0, 0, 0, 24, 0, 0, 0, 0x2d, 0, 0, 0, 0x2d, 0, 0, 0, 0];
            [&header[..], &[0x41, mark, 0x0e, 0x2d, 0x02, 0x2d, mark]].concat()
        };
        assert_eq!(mended_table(&entry(0x2d).repeat(2), true), Some(entry(NOP).repeat(2)));
        assert_eq!(mended_table(&entry(NOP), true), None);
    }
}
