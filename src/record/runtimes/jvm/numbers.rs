//! HotSpot's variable-length numbers (UNSIGNED5), in which it stores scopes and line tables.

use super::vm_structs::{Lacks, VmStructs};
use crate::native::Memory;
use crate::record::runtimes::fields::Fields;

#[derive(Clone, Copy)]
pub struct Encoding {
    /// What is added to every byte: one since JDK 20, so that no byte is zero.
    excess: u32,
}

impl Encoding {
    pub fn of(structs: &VmStructs, memory: &mut dyn Memory) -> Result<Encoding, Lacks> {
        let version = memory.int(structs.get("Abstract_VM_Version::_vm_major_version")?, 0);
        Ok(Encoding { excess: u32::from(version >= Some(20)) })
    }

    /// Up to five bytes, each worth 64 times the one before. One below 192 is the last.
    pub fn unsigned(self, bytes: &mut impl Iterator<Item = u8>) -> Option<u32> {
        let mut sum = 0_u32;
        for shift in [0, 6, 12, 18, 24] {
            let byte = u32::from(bytes.next()?);
            sum = sum.wrapping_add(byte.checked_sub(self.excess)? << shift);
            if byte < 192 {
                break;
            }
        }
        Some(sum)
    }

    fn signed(self, bytes: &mut impl Iterator<Item = u8>) -> Option<i32> {
        self.unsigned(bytes).map(|number| (number >> 1) as i32 ^ -((number & 1) as i32))
    }

    /// Each line's first bytecode index and its number, in order of index. A step from one pair to
    /// the next is packed in a byte, or follows a byte of 255.
    pub fn line_table(self, bytes: &mut impl Iterator<Item = u8>) -> Option<Vec<(u16, u16)>> {
        let (mut table, mut index, mut line) = (Vec::new(), 0_u16, 0_u16);
        for _ in 0..=u16::MAX {
            let (index_step, line_step) = match bytes.next()? {
                0 => break,
                255 => (self.signed(bytes)?, self.signed(bytes)?),
                packed => (i32::from(packed >> 3), i32::from(packed & 7)),
            };
            (index, line) = (index.wrapping_add(index_step as u16), line.wrapping_add(line_step as u16));
            table.push((index, line));
        }
        table.sort_by_key(|&(index, _)| index);
        Some(table)
    }
}

#[cfg(test)]
mod tests {
    use super::Encoding;

    #[test]
    fn numbers_are_read_with_and_without_the_excess() {
        let read = |excess, bytes: &[u8]| Encoding { excess }.unsigned(&mut bytes.iter().copied());
        assert_eq!(read(0, &[191]), Some(191));
        assert_eq!(read(0, &[232, 12]), Some(1000));
        assert_eq!(read(1, &[191]), Some(190));
        assert_eq!(read(1, &[233, 13]), Some(1000));
        assert_eq!(read(1, &[0]), None);
        assert_eq!(read(0, &[232]), None);
    }

    #[test]
    fn a_line_table_has_packed_and_signed_steps() {
        let bytes = [255, 0, 40, 4 << 3 | 1, 255, 12, 3, 0];
        let table = Encoding { excess: 0 }.line_table(&mut bytes.into_iter());
        assert_eq!(table.unwrap(), [(0, 20), (4, 21), (10, 19)]);
    }
}
