//! Little-endian fields taken from the front of a slice. Each is `None` if the slice ends first.

#[derive(Debug, Clone, Copy)]
pub struct Cursor<'a>(pub &'a [u8]);

impl<'a> Cursor<'a> {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn bytes(&mut self, length: impl TryInto<usize>) -> Option<&'a [u8]> {
        self.0.split_off(..length.try_into().ok()?)
    }

    pub fn array<const N: usize>(&mut self) -> Option<[u8; N]> {
        self.bytes(N)?.try_into().ok()
    }

    pub fn u8(&mut self) -> Option<u8> {
        self.0.split_off_first().copied()
    }

    pub fn u16(&mut self) -> Option<u16> {
        self.array().map(u16::from_le_bytes)
    }

    pub fn u32(&mut self) -> Option<u32> {
        self.array().map(u32::from_le_bytes)
    }

    pub fn u64(&mut self) -> Option<u64> {
        self.array().map(u64::from_le_bytes)
    }

    /// Seven bits a byte, lowest first, while the top bit is set.
    pub fn varint(&mut self) -> Option<u64> {
        let mut value = 0;
        for shift in (0..64).step_by(7) {
            let byte = self.u8()?;
            value |= u64::from(byte & 0x7f) << shift;
            if byte < 0x80 {
                return Some(value);
            }
        }
        None
    }

    /// UTF-16 up to a zero.
    pub fn wide_text(&mut self) -> Option<String> {
        let units = self.0.as_chunks().0.iter().map(|&pair| u16::from_le_bytes(pair));
        let length = units.clone().position(|unit| unit == 0)?;
        self.bytes(2 * length + 2)?;
        Some(
            char::decode_utf16(units.take(length))
                .map(|c| c.unwrap_or(char::REPLACEMENT_CHARACTER))
                .collect(),
        )
    }

    /// UTF-8 after its length as a varint.
    pub fn text(&mut self) -> Option<String> {
        let length = self.varint()?;
        Some(String::from_utf8_lossy(self.bytes(length)?).into_owned())
    }

    /// The bytes that follow their own 16-bit length.
    pub fn row(&mut self) -> Option<Cursor<'a>> {
        let length = self.u16()?;
        self.bytes(length).map(Cursor)
    }
}
