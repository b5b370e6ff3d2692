//! V8's tables from an offset in code to a position in a script.

use std::ops::Range;

/// A position in a script, as V8 packs it: a flag, 30 bits of offset and 16 of inlining, each plus one.
#[derive(Debug, Default, Clone, Copy, PartialEq)]
pub struct Position(pub u64);

impl Position {
    /// In UTF-16 units from the start of the script.
    pub fn offset(self) -> Option<u32> {
        (self.0 as u32 >> 1 & 0x3fff_ffff).checked_sub(1)
    }

    /// The index of the inlined call that it lies in.
    pub fn inlining(self) -> Option<usize> {
        ((self.0 >> 31) as u16).checked_sub(1).map(usize::from)
    }
}

/// Numbers of seven bits a byte, the lowest first.
fn numbers(bytes: &[u8]) -> impl Iterator<Item = u64> {
    let number = |bytes: &[u8]| bytes.iter().rfold(0, |high: u64, byte| high << 7 | u64::from(byte & 0x7f));
    bytes.split_inclusive(|byte| byte & 0x80 == 0).map(number)
}

/// The position of the last entry at or before an offset in the code, or else of the first entry.
///
/// An entry is two steps from the one before: in the code, above `flag_bits` flags, and in the position,
/// with the sign in the lowest bit. The first entry starts from offset -1, the function's entry.
pub fn position_at(table: &[u8], wanted: i64, flag_bits: u32) -> Option<Position> {
    let (mut numbers, mut offset, mut position) = (numbers(table), -1_i64, None);
    while let Some((code_step, step)) = numbers.next().zip(numbers.next()) {
        offset = offset.saturating_add((code_step >> flag_bits) as i64);
        if offset > wanted && position.is_some() {
            break;
        }
        let step = step >> 1 ^ (step & 1).wrapping_neg();
        position = Some(position.unwrap_or(0_u64).wrapping_add(step));
    }
    position.map(Position)
}

/// The offset of the bytecode that baseline code was compiled from. The table holds the length of the
/// prologue and then of each bytecode's machine code.
pub fn bytecode_at(table: &[u8], wanted: u64, bytecode: &[u8], sizes: &[u8]) -> Option<i64> {
    /// These bytecodes, in this order, widen the operands of the next.
    const PREFIXES: usize = 2;
    let size = |scale: usize, code: &u8| sizes.get(scale * (sizes.len() / 3) + usize::from(*code));
    let mut lengths = numbers(table);
    let (mut end, mut offset) = (lengths.next()?, 0);
    if wanted < end {
        return Some(-1);
    }
    for length in lengths {
        end = end.saturating_add(length);
        if wanted < end {
            return Some(offset as i64);
        }
        offset += match bytecode.get(offset..)? {
            [prefix, code, ..] if usize::from(*prefix) < PREFIXES => {
                1 + usize::from(*size(usize::from(*prefix) + 1, code)?)
            }
            rest => usize::from(*size(0, rest.first()?)?),
        };
    }
    None
}

/// The exits at the end of optimised code, through which it is left for the interpreter.
pub struct Exits {
    /// The offset of the first.
    pub start: u64,
    /// The numbers of those that are taken when a call returns. They come last.
    pub after_calls: Range<u64>,
}

impl Exits {
    /// When V8 discards optimised code, each of its calls that is under way is made to return to an
    /// exit. This gives the offset that it would have returned to, from the bytes after that exit.
    ///
    /// Those hold the table of safe points, whose header differs between compilers and versions. A row
    /// starts with that offset, the exit's number plus one and its offset plus one, each column as
    /// narrow as it can be.
    pub fn original_return(&self, exit: u64, following: &[u8]) -> Option<u64> {
        let width = |number: u64| (number.max(1).ilog2() / 8 + 1) as usize;
        let value = |bytes: &[u8]| bytes.iter().rfold(0, |high, &byte| high << 8 | u64::from(byte));
        let number_width = width(self.after_calls.end);
        // A later exit may have needed a wider column.
        (width(exit + 1)..=4).find_map(|offset_width| {
            following.windows(2 * offset_width + number_width).find_map(|row| {
                let (original, rest) = row.split_at(offset_width);
                let (number, offset) = rest.split_at(number_width);
                let is_row =
                    value(offset) == exit + 1 && self.after_calls.contains(&value(number).checked_sub(1)?);
                Some(value(original)).filter(|original| is_row && (1..=self.start).contains(original))
            })
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_offset_has_the_position_of_the_last_entry_before_it() {
        // At the entry 99, at offset 4 an expression at 109, and at offset 7 a statement at 104.
        let table = [0, 0x90, 0x03, 11, 40, 6, 19];
        let at = |offset| position_at(&table, offset, 1).and_then(Position::offset);
        assert_eq!([at(-1), at(3), at(4), at(6), at(7), at(900)], [99, 99, 109, 109, 104, 104].map(Some));
        assert_eq!(position_at(&[], 0, 1), None);
        assert!(position_at(&[0xff; 64], i64::MAX, 1).is_none());
    }

    #[test]
    fn an_exit_leads_back_to_its_call() {
        let exits = Exits { start: 0x200, after_calls: 2..4 };
        let table = [2, 0, 0, 0, 0x40, 0x01, 3, 0x09, 0x02, 0x90, 0x01, 4, 0x0d, 0x02];
        let originals = [0x208, 0x20c, 0x204].map(|exit| exits.original_return(exit, &table));
        assert_eq!(originals, [Some(0x140), Some(0x190), None]);
    }

    #[test]
    fn baseline_code_leads_to_its_bytecode_past_a_wide_one() {
        let (bytecode, sizes) = ([2, 9, 0, 2, 9, 9, 2, 9], [1, 1, 2, 1, 1, 3, 1, 1, 5]);
        let at = |offset| bytecode_at(&[10, 4, 4, 4], offset, &bytecode, &sizes);
        assert_eq!([at(9), at(10), at(14), at(21), at(22)], [Some(-1), Some(0), Some(2), Some(6), None]);
        assert_eq!(bytecode_at(&[10, 4, 4], 15, &bytecode, &[]), None);
    }
}
