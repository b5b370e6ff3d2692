//! V8's objects, read from outside while the program runs. Any of them may have moved, so a read gives
//! None or nonsense at worst, and every length and chain has a bound.

use nix::sys::uio::{RemoteIoVec, process_vm_readv};
use nix::unistd::Pid;
use std::io::IoSliceMut;

/// More than any script or table.
const MAX_BYTES: u64 = 128 << 20;
/// More than any name or path.
const MAX_TEXT_UNITS: u32 = 4096;
/// Where the elements of an array start, and the characters of a string.
pub const ELEMENTS: u64 = 16;
/// Where a map holds the type of its objects.
pub const MAP_TYPE: u64 = 12;

/// A word of the heap: the address of an object plus one, or a small integer in the upper half.
#[derive(Debug, Default, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Value(pub u64);

impl Value {
    pub fn at(address: u64) -> Value {
        Value(address | 1)
    }

    pub fn is_object(self) -> bool {
        self.0 & 7 == 1 && self.0 >> 48 == 0 && self.0 >> 16 != 0
    }

    pub fn integer(self) -> Option<i32> {
        (self.0 as u32 == 0).then_some((self.0 >> 32) as i32)
    }

    /// The address of a field. The second bit marks a weak reference.
    pub fn offset(self, bytes: u64) -> u64 {
        (self.0 & !3).wrapping_add(bytes)
    }
}

#[derive(Clone, Copy)]
pub struct Heap(pub Pid);

impl Heap {
    /// Fills as much of the buffer as is mapped, and tells how much that is.
    pub fn fill(&self, address: u64, buffer: &mut [u8]) -> usize {
        let remote = RemoteIoVec { base: address as usize, len: buffer.len() };
        process_vm_readv(self.0, &mut [IoSliceMut::new(buffer)], &[remote]).unwrap_or(0)
    }

    pub fn array<const N: usize>(&self, address: u64) -> Option<[u8; N]> {
        let mut bytes = [0; N];
        (self.fill(address, &mut bytes) == N).then_some(bytes)
    }

    pub fn bytes(&self, address: u64, length: u64) -> Option<Vec<u8>> {
        let mut bytes = vec![0; (length <= MAX_BYTES).then_some(length)? as usize];
        (self.fill(address, &mut bytes) == bytes.len()).then_some(bytes)
    }

    pub fn field(&self, object: Value, offset: u64) -> Option<Value> {
        let word = (object.0 & 1 == 1).then(|| self.array(object.offset(offset)))??;
        Some(Value(u64::from_le_bytes(word)))
    }

    /// The word at each address. One system call reads many, for a thread that is stopped meanwhile.
    pub fn gather(&self, addresses: &[u64]) -> Vec<Option<Value>> {
        const AT_ONCE: usize = 512;
        let remote: Vec<_> = addresses.iter().map(|&at| RemoteIoVec { base: at as usize, len: 8 }).collect();
        let mut values = Vec::with_capacity(remote.len());
        while values.len() < remote.len() {
            let batch = &remote[values.len()..remote.len().min(values.len() + AT_ONCE)];
            let mut bytes = vec![0; 8 * batch.len()];
            let length = process_vm_readv(self.0, &mut [IoSliceMut::new(&mut bytes)], batch).unwrap_or(0);
            values.extend(words(&bytes[..length]).map(Some));
            // The call ends at the first address that is not mapped.
            values.extend((length < bytes.len()).then_some(None));
        }
        values
    }

    pub fn element(&self, array: Value, index: u64) -> Option<Value> {
        self.field(array, ELEMENTS + 8 * index)
    }

    pub fn type_of(&self, object: Value) -> Option<u16> {
        let mut map = self.field(object, 0)?;
        // The collector has copied the object, and left the new address in place of the map.
        if !map.is_object() {
            map = self.field(Value::at(map.0), 0)?;
        }
        self.type_in(map)
    }

    /// The type of the objects that have this map.
    pub fn type_in(&self, map: Value) -> Option<u16> {
        self.array(map.offset(MAP_TYPE)).map(u16::from_le_bytes)
    }

    pub fn is(&self, object: Value, wanted: u16) -> bool {
        self.type_of(object) == Some(wanted)
    }

    /// The bytes of a byte array, or of a bytecode array, whose header is longer.
    pub fn content(&self, array: Value, start: u64) -> Option<Vec<u8>> {
        let length = self.field(array, 8)?;
        // Newer versions keep a plain 32-bit length.
        let length = length.integer().map_or(length.0 as u32, |length| length as u32);
        self.bytes(array.offset(start), length.into())
    }

    /// The length of a string, in UTF-16 units. None for any other value.
    pub fn string_length(&self, string: Value) -> Option<u32> {
        const FIRST_OTHER_TYPE: u16 = 128;
        self.type_of(string).filter(|&kind| kind < FIRST_OTHER_TYPE)?;
        self.array(string.offset(12)).map(u32::from_le_bytes)
    }

    /// A name or a path in a field, which is empty if that holds no string. A very long one is cut.
    pub fn text(&self, owner: Value, offset: u64) -> Option<String> {
        Some(String::from_utf16_lossy(&self.string(owner, offset, MAX_TEXT_UNITS)?))
    }

    /// The start of the string in a field, in UTF-16, which is what positions in a script count.
    ///
    /// Reading takes several steps. Between them the collector may move the string and use its memory
    /// again, or V8 may turn it into a pointer to an equal one, so what has changed is read once more.
    pub fn string(&self, owner: Value, offset: u64, most: u32) -> Option<Vec<u16>> {
        const ATTEMPTS: usize = 3;
        let state = || self.field(owner, offset).map(|string| (string, self.field(string, 0)));
        (0..ATTEMPTS).find_map(|_| {
            let before = state()?;
            let length = self.string_length(before.0);
            let units = length.map_or(Some(Vec::new()), |length| self.units(before.0, length.min(most)));
            units.filter(|_| state() == Some(before))
        })
    }

    fn units(&self, string: Value, length: u32) -> Option<Vec<u16>> {
        const MAX_PIECES: usize = 100_000;
        const ONE_BYTE: u16 = 8;
        const UNCACHED: u16 = 16;
        let (mut units, mut pieces) = (Vec::new(), vec![(string, 0, length)]);
        for _ in 0..MAX_PIECES {
            let Some((piece, start, length)) = pieces.pop() else { return Some(units) };
            let (kind, first) = (self.type_of(piece)?, || self.field(piece, 16));
            let characters = match kind & 7 {
                0 => piece.offset(ELEMENTS),
                // Held outside the heap. Their owner has their address, and most strings a copy of it.
                2 if kind & UNCACHED != 0 => u64::from_le_bytes(self.array(first()?.0.checked_add(8)?)?),
                2 => self.field(piece, 24)?.0,
                // Two strings joined, of which the second may be empty.
                1 => {
                    let head = self.string_length(first()?)?.saturating_sub(start).min(length);
                    pieces.extend((head < length).then_some((self.field(piece, 24)?, 0, length - head)));
                    pieces.push((first()?, start, head));
                    continue;
                }
                // A slice of another string, or a mere pointer to one.
                3 | 5 => {
                    let skipped = if kind & 7 == 3 { self.field(piece, 24)?.integer()? } else { 0 };
                    pieces.push((first()?, start.checked_add_signed(skipped)?, length));
                    continue;
                }
                _ => return None,
            };
            let width = if kind & ONE_BYTE == 0 { 2 } else { 1 };
            let start = characters.checked_add(u64::from(start) * width)?;
            let bytes = self.bytes(start, u64::from(length) * width)?;
            match width {
                1 => units.extend(bytes.into_iter().map(u16::from)),
                _ => units.extend(bytes.as_chunks().0.iter().map(|&pair| u16::from_le_bytes(pair))),
            }
        }
        None
    }
}

pub fn words(bytes: &[u8]) -> impl DoubleEndedIterator<Item = Value> + ExactSizeIterator {
    bytes.as_chunks().0.iter().map(|&word| Value(u64::from_le_bytes(word)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_address_that_is_not_mapped_loses_only_its_own_word() {
        let numbers: Vec<u64> = (0..1200).collect();
        let mut addresses: Vec<_> = numbers.iter().map(|number| std::ptr::from_ref(number) as u64).collect();
        let mut expected: Vec<_> = numbers.iter().map(|&number| Some(Value(number))).collect();
        for index in [0, 1, 513, 1199] {
            (addresses[index], expected[index]) = (8, None);
        }
        assert_eq!(Heap(Pid::this()).gather(&addresses), expected);
    }
}
