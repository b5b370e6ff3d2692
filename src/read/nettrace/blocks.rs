//! The two framings of a trace. Versions 4 and 5 wrap each block in a tagged object with a type
//! name; version 6 gives it a four-byte header.

use crate::read::cursor::Cursor;
use crate::read::{Fault, Position};
use std::io::Read;

pub const MAGIC: &[u8] = b"Nettrace";

const NULL_TAG: u8 = 1;
const BEGIN_OBJECT_TAG: u8 = 5;
/// The fields of the trace object, which unlike the blocks does not state its size.
const TRACE_OBJECT_BYTES: u32 = 48;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Block {
    Trace,
    Events,
    Metadata,
    SequencePoint,
    Stacks,
    Threads,
    Other,
}

pub struct Blocks<R> {
    input: R,
    /// The number of bytes read so far.
    pub offset: u64,
    pub is_version_6: bool,
    content: Vec<u8>,
}

impl<R: Read> Blocks<R> {
    pub fn open(input: R) -> Result<Self, Fault> {
        let mut blocks = Blocks { input, offset: 0, is_version_6: false, content: Vec::new() };
        blocks.load(MAGIC.len() as u32)?;
        match blocks.number()? {
            0 => {
                let (major, _minor) = (blocks.number()?, blocks.number()?);
                if major != 6 {
                    return Err(unknown_version(major));
                }
                blocks.is_version_6 = true;
            }
            serializer_name_length => blocks.load(serializer_name_length)?,
        }
        Ok(blocks)
    }

    /// Moves to the next block, unless the trace has come to its proper end.
    pub fn advance(&mut self) -> Result<Option<Block>, Fault> {
        if self.is_version_6 { self.next_block() } else { self.next_object() }
    }

    pub fn content(&self) -> Cursor<'_> {
        Cursor(&self.content)
    }

    fn next_block(&mut self) -> Result<Option<Block>, Fault> {
        let header = self.number()?;
        self.load(header & 0xff_ffff)?;
        Ok(Some(match header >> 24 {
            0 => return Ok(None),
            1 => Block::Trace,
            2 => Block::Events,
            3 => Block::Metadata,
            4 => Block::SequencePoint,
            5 => Block::Stacks,
            6 => Block::Threads,
            _ => Block::Other,
        }))
    }

    fn next_object(&mut self) -> Result<Option<Block>, Fault> {
        self.load(1)?;
        match self.content[0] {
            NULL_TAG => return Ok(None),
            BEGIN_OBJECT_TAG => self.load(2)?,
            _ => return Err(Fault::new("a block should start here").at(Position::Byte(self.offset - 1))),
        }
        let (_version, reader_version, name_length) = (self.number()?, self.number()?, self.number()?);
        self.load(name_length)?;
        let block = match &self.content[..] {
            b"Trace" if reader_version > 5 => return Err(unknown_version(reader_version)),
            b"Trace" => Block::Trace,
            b"EventBlock" => Block::Events,
            b"MetadataBlock" => Block::Metadata,
            b"SPBlock" => Block::SequencePoint,
            b"StackBlock" => Block::Stacks,
            _ => Block::Other,
        };
        self.load(1)?;
        let mut size = TRACE_OBJECT_BYTES;
        if block != Block::Trace {
            size = self.number()?;
            let padding = self.offset.wrapping_neg() % 4;
            self.load(padding as u32)?;
        }
        self.load(size.saturating_add(1))?;
        let _end_object_tag = self.content.pop();
        Ok(Some(block))
    }

    fn number(&mut self) -> Result<u32, Fault> {
        self.load(4)?;
        Ok(self.content().u32().unwrap_or_default())
    }

    fn load(&mut self, length: u32) -> Result<(), Fault> {
        self.content.clear();
        let outcome = (&mut self.input).take(length.into()).read_to_end(&mut self.content);
        self.offset += self.content.len() as u64;
        let here = Position::Byte(self.offset);
        if outcome.map_err(|error| Fault::from(error).at(here))? < length as usize {
            return Err(Fault::new("the trace is cut short, and method names come at its end")
                .at(here)
                .next_step(
                    "Copy it again, or capture it again and let the program or dotnet-trace end by itself.",
                ));
        }
        Ok(())
    }
}

fn unknown_version(version: u32) -> Fault {
    Fault::new(format!("it is of version {version}, and stackfrac reads versions 4 to 6"))
        .at(Position::Byte(MAGIC.len() as u64))
        .next_step("Convert it with `dotnet-trace convert --format speedscope`, and give that file.")
}
