//! Compressed input, which may only unpack to a size in proportion to its own.

use super::limits;
use flate2::read::MultiGzDecoder;
use std::io::{self, Read, Take};

/// A decompressor that fails at its limit, where `Take` would end as if the input were whole.
pub struct Unpacked<R, F> {
    decompressor: R,
    /// Tells how many compressed bytes it has taken.
    packed: F,
    unpacked: u64,
}

impl<R: Read, F: Fn(&R) -> u64> Unpacked<R, F> {
    pub fn new(decompressor: R, packed: F) -> Self {
        Unpacked { decompressor, packed, unpacked: 0 }
    }
}

pub fn gunzip<R: Read>(stream: R) -> impl Read {
    let taken = |decoder: &MultiGzDecoder<Take<R>>| u64::MAX - decoder.get_ref().limit();
    Unpacked::new(MultiGzDecoder::new(stream.take(u64::MAX)), taken)
}

impl<R: Read, F: Fn(&R) -> u64> Read for Unpacked<R, F> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.decompressor.read(buffer)?;
        self.unpacked += length as u64;
        check((self.packed)(&self.decompressor), self.unpacked).map(|()| length)
    }
}

pub fn check(packed: u64, unpacked: u64) -> io::Result<()> {
    if unpacked <= limits::UNPACKED_BYTES + packed * limits::UNPACKED_PER_BYTE {
        return Ok(());
    }
    let problem =
        format!("it unpacks to more than the limit of {} times its size", limits::UNPACKED_PER_BYTE);
    Err(io::Error::new(io::ErrorKind::QuotaExceeded, problem))
}

#[cfg(test)]
mod tests {
    use crate::read::read_bytes;
    use flate2::{Compression, write::GzEncoder};
    use std::io::Write;

    #[test]
    fn a_small_file_may_not_unpack_to_gigabytes() {
        let mut encoder = GzEncoder::new(Vec::new(), Compression::default());
        encoder.write_all(format!("main;work 1\n#{}\n", "-".repeat(1 << 20)).as_bytes()).unwrap();
        let megabyte = encoder.finish().unwrap();
        assert_eq!(read_bytes(&megabyte.repeat(20)).unwrap().samples.len(), 20);
        let message = read_bytes(&megabyte.repeat(4000)).unwrap_err().to_string();
        assert!(message.contains("200 times its size\nIf it really is"), "{message}");
    }
}
