//! One input as plain bytes: unpacked, in UTF-8 if it began with a byte-order mark, and with `\n` at
//! the end of its lines.

use super::unpacked::gunzip;
use super::{Fault, Position, limits};
use encoding_rs_io::DecodeReaderBytesBuilder;
use std::io::{self, Cursor, Read};
use std::path::Path;

/// Enough to see past the chatter with which a debugger starts.
const HEAD_BYTES: u64 = 256 << 10;

pub type Stream<'a> = Box<dyn Read + Send + 'a>;

/// The first bytes of an input, from which its format is told.
pub struct Head<'a> {
    pub bytes: &'a [u8],
    /// The same bytes as text. The last line may be cut.
    pub text: &'a str,
}

impl Head<'_> {
    /// Whether the input ends within these bytes.
    pub fn is_whole(&self) -> bool {
        (self.bytes.len() as u64) < HEAD_BYTES
    }
}

/// An input to be read once, from its start.
pub struct Input<'a> {
    /// Where it came from, for finding the files that belong beside it.
    pub path: Option<&'a Path>,
    /// The event or sample type that the user asked for.
    pub event: Option<&'a str>,
    head: Cursor<Vec<u8>>,
    rest: Stream<'a>,
}

impl<'a> Input<'a> {
    pub fn open(stream: Stream<'a>, path: Option<&'a Path>, event: Option<&'a str>) -> io::Result<Self> {
        let (magic, rest) = split_head(stream, 2)?;
        let is_gzip = magic == [0x1f, 0x8b];
        let stream = Cursor::new(magic).chain(rest);
        Input::decode(if is_gzip { Box::new(gunzip(stream)) } else { Box::new(stream) }, path, event)
    }

    /// As `open`, for what was unpacked already.
    pub fn decode(stream: Stream<'a>, path: Option<&'a Path>, event: Option<&'a str>) -> io::Result<Self> {
        let decoded = DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(stream);
        let (mut head, mut rest) = split_head(Box::new(decoded), HEAD_BYTES)?;
        if ends_lines_with_returns(&head) {
            returns_to_newlines(&mut head);
            rest = Box::new(Newlines(rest));
        }
        Ok(Input { path, event, head: Cursor::new(head), rest })
    }

    pub fn with_head<T>(&self, look: impl FnOnce(&Head) -> T) -> T {
        let bytes = self.head.get_ref();
        look(&Head { bytes, text: &text(bytes) })
    }

    /// All of the input, for formats that cannot be streamed.
    pub fn read_whole(&mut self) -> Result<Vec<u8>, Fault> {
        let mut bytes = Vec::new();
        let mut whole = self.take(limits::WHOLE_BYTES);
        let outcome = loop {
            match (&mut whole).take(1 << 20).read_to_end(&mut bytes) {
                Ok(1..) => {}
                other => break other,
            }
        };
        outcome.map_err(|error| Fault::from(error).at(Position::Byte(bytes.len() as u64)))?;
        if self.read(&mut [0])? > 0 {
            return Err(too_large());
        }
        Ok(bytes)
    }
}

impl Read for Input<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        match self.head.read(buffer)? {
            0 => self.rest.read(buffer),
            length => Ok(length),
        }
    }
}

/// Bytes as text, with U+FFFD for what is not UTF-8.
pub fn text(bytes: &[u8]) -> std::borrow::Cow<'_, str> {
    encoding_rs::UTF_8.decode_without_bom_handling(bytes).0
}

pub fn line_too_long() -> Fault {
    Fault::new(format!("a line or record is longer than the limit of {} MiB", limits::LINE_BYTES >> 20))
        .next_step("No profiler writes such lines. Check that this is the file you meant.")
}

pub fn too_large() -> Fault {
    Fault::new(format!("it is larger than the limit of {} GiB", limits::WHOLE_BYTES >> 30))
        .next_step("Capture a shorter run, or at a lower rate.")
}

fn split_head(mut stream: Stream<'_>, length: u64) -> io::Result<(Vec<u8>, Stream<'_>)> {
    let mut head = Vec::with_capacity(length as usize);
    (&mut stream).take(length).read_to_end(&mut head)?;
    Ok((head, stream))
}

/// Whether this is text whose lines end in a lone `\r`, as spreadsheets on macOS can save it.
fn ends_lines_with_returns(head: &[u8]) -> bool {
    let text = head.trim_ascii_end();
    memchr::memchr2(b'\n', 0, text).is_none() && memchr::memchr(b'\r', text).is_some()
}

fn returns_to_newlines(bytes: &mut [u8]) {
    bytes.iter_mut().filter(|byte| **byte == b'\r').for_each(|byte| *byte = b'\n');
}

struct Newlines<R>(R);

impl<R: Read> Read for Newlines<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.read(buffer).inspect(|&length| returns_to_newlines(&mut buffer[..length]))
    }
}

#[cfg(test)]
mod tests {
    use crate::read::read_bytes;

    #[test]
    fn lines_may_end_in_a_lone_return() {
        let profile = read_bytes("main;work 2\r".repeat(30_000).as_bytes()).unwrap();
        assert_eq!(profile.folded_lines(), vec!["main;work 2"; 30_000]);
    }
}
