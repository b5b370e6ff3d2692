//! One input as plain bytes: unpacked, and in UTF-8 if it began with a byte-order mark.

use super::{Fault, Position, limits};
use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::read::MultiGzDecoder;
use std::io::{self, BufRead, BufReader, Cursor, Read};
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
        let mut stream: Stream = Box::new(Cursor::new(magic).chain(rest));
        if is_gzip {
            stream = Box::new(Unpacked(MultiGzDecoder::new(stream).take(limits::UNPACKED_BYTES)));
        }
        let decoded = DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(stream);
        let (head, rest) = split_head(Box::new(decoded), HEAD_BYTES)?;
        Ok(Input { path, event, head: Cursor::new(head), rest })
    }

    pub fn with_head<T>(&self, look: impl FnOnce(&Head) -> T) -> T {
        let bytes = self.head.get_ref();
        look(&Head { bytes, text: &String::from_utf8_lossy(bytes) })
    }

    /// All of the input, for formats that cannot be streamed.
    pub fn read_whole(&mut self) -> Result<Vec<u8>, Fault> {
        let mut bytes = Vec::new();
        let outcome = self.take(limits::WHOLE_BYTES).read_to_end(&mut bytes);
        outcome.map_err(|error| Fault::from(error).at(Position::Byte(bytes.len() as u64)))?;
        if self.read(&mut [0])? > 0 {
            return Err(too_large(limits::WHOLE_BYTES).into());
        }
        Ok(bytes)
    }

    /// Gives `visit` each line, without its ending. A fault is placed at that line.
    pub fn for_each_line(&mut self, mut visit: impl FnMut(&str) -> Result<(), Fault>) -> Result<(), Fault> {
        let mut reader = BufReader::with_capacity(64 << 10, self);
        let mut line = Vec::new();
        for number in 1.. {
            let here = |fault: Fault| fault.at(Position::Line(number));
            line.clear();
            let read = (&mut reader).take(limits::LINE_BYTES as u64).read_until(b'\n', &mut line);
            match read.map_err(|error| here(error.into()))? {
                0 => break,
                limits::LINE_BYTES => return Err(here(line_too_long())),
                _ => visit(text(&line).trim_end_matches(['\r', '\n'])).map_err(here)?,
            }
        }
        Ok(())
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
    String::from_utf8_lossy(bytes)
}

pub fn line_too_long() -> Fault {
    Fault::new(format!("a line or record is longer than the limit of {} MiB", limits::LINE_BYTES >> 20))
        .next_step("No profiler writes such lines. Check that this is the file you meant.")
}

fn too_large(limit: u64) -> io::Error {
    let problem = format!("it is larger than the limit of {} GiB once unpacked", limit >> 30);
    io::Error::new(io::ErrorKind::FileTooLarge, problem)
}

fn split_head(mut stream: Stream<'_>, length: u64) -> io::Result<(Vec<u8>, Stream<'_>)> {
    let mut head = Vec::with_capacity(length as usize);
    (&mut stream).take(length).read_to_end(&mut head)?;
    Ok((head, stream))
}

/// A decompressor that fails at its limit, where `Take` alone would end as if the input were whole.
struct Unpacked<R>(io::Take<R>);

impl<R: Read> Read for Unpacked<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        match self.0.limit() {
            0 => Err(too_large(limits::UNPACKED_BYTES)),
            _ => self.0.read(buffer),
        }
    }
}
