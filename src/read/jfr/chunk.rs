//! One chunk of a recording: a header, then events. Two kinds of event hold the chunk's types and
//! its constant pools, and both may come after the events that use them.

use super::metadata::{Type, Types, read_types};
use super::values::{Value, integer, read_record};
use crate::read::cursor::Cursor;
use crate::read::{Fault, Position, limits};
use foldhash::HashMap;
use std::borrow::Cow;
use std::io::Read;

pub const MAGIC: &[u8] = b"FLR\0";

const HEADER_BYTES: usize = 68;
/// The places of the header's 64-bit fields.
const SIZE: usize = 8;
const METADATA_OFFSET: usize = 24;
const START_NANOSECONDS: usize = 32;
const START_TICKS: usize = 48;
const TICKS_PER_SECOND: usize = 56;

const CHECKPOINT_EVENT: u64 = 1;

/// The bytes of the chunk at `offset`, or `None` at the end of the input.
pub fn load(input: &mut impl Read, offset: u64) -> Result<Option<Vec<u8>>, Fault> {
    let fault = |problem: &str| Err(Fault::new(problem).at(Position::Byte(offset)));
    let mut bytes = Vec::new();
    if input.take(HEADER_BYTES as u64).read_to_end(&mut bytes)? == 0 {
        return Ok(None);
    }
    let size = match bytes.split_first_chunk::<6>() {
        Some((start, _)) if !start.starts_with(MAGIC) => return fault("a chunk should start here"),
        Some(([.., 0, 1 | 2], _)) | None => header_field(&bytes, SIZE),
        Some(_) => return fault("its version is not one that JDK 8u262 or later is known to write"),
    };
    if size > limits::WHOLE_BYTES {
        return fault("a chunk has no valid size, as when the JVM was killed while recording");
    }
    input.take(size.saturating_sub(HEADER_BYTES as u64)).read_to_end(&mut bytes)?;
    if bytes.len() < HEADER_BYTES.max(size as usize) {
        let fault = Fault::new("the recording is cut short").at(Position::Byte(offset + bytes.len() as u64));
        return Err(fault.next_step("Copy it again, or write it again with `jcmd PID JFR.dump`."));
    }
    Ok(Some(bytes))
}

fn header_field(chunk: &[u8], place: usize) -> u64 {
    chunk.get(place..).and_then(<[u8]>::first_chunk).map_or(0, |&field| u64::from_be_bytes(field))
}

pub struct Chunk<'a> {
    bytes: &'a [u8],
    offset: u64,
    pub types: Types,
    string_type: u64,
    /// The number of events of each type.
    pub counts: HashMap<u64, usize>,
    /// Where each constant's fields start in `values`, by type and key.
    constants: HashMap<(u64, u64), usize>,
    values: Vec<Value<'a>>,
}

impl<'a> Chunk<'a> {
    pub fn parse(bytes: &'a [u8], offset: u64) -> Result<Self, Fault> {
        let metadata_offset = header_field(bytes, METADATA_OFFSET);
        let metadata = bytes.get(metadata_offset as usize..).and_then(|rest| split_event(&mut Cursor(rest)));
        let types = metadata.and_then(|(_, event)| read_types(event)).ok_or_else(|| {
            Fault::new(
                "the chunk's metadata is missing or damaged, as when the JVM was killed while recording",
            )
            .at(Position::Byte(offset))
        })?;
        let string_type =
            types.iter().find(|(_, kind)| kind.name == "java.lang.String").map_or(0, |(&id, _)| id);
        let (counts, constants, values) = Default::default();
        let mut chunk = Chunk { bytes, offset, types, string_type, counts, constants, values };
        for_each_event(bytes, offset, |type_id, event| {
            *chunk.counts.entry(type_id).or_default() += 1;
            if type_id == CHECKPOINT_EVENT { chunk.read_pools(event) } else { Some(()) }
        })?;
        Ok(chunk)
    }

    fn read_pools(&mut self, mut event: Cursor<'a>) -> Option<()> {
        let event = &mut event;
        let (_start, _duration, _previous, _kind) =
            (integer(event)?, integer(event)?, integer(event)?, event.u8()?);
        for _ in 0..integer(event)? {
            let type_id = integer(event)?;
            for _ in 0..integer(event)? {
                self.constants.insert((type_id, integer(event)?), self.values.len());
                read_record(&self.types, self.types.get(&type_id)?, event, &mut self.values)?;
            }
        }
        Some(())
    }

    /// The id of the type with this name, if the chunk has events of it.
    pub fn event_type(&self, name: &str) -> Option<u64> {
        let is_named = |id: &u64| self.types.get(id).is_some_and(|kind| kind.name == name);
        self.counts.keys().copied().filter(is_named).min()
    }

    /// Gives `visit` each event of one type. It returns `None` for an event that is damaged.
    pub fn events(&self, name: &str, mut visit: impl FnMut(Record) -> Option<()>) -> Result<(), Fault> {
        let Some(wanted) = self.event_type(name) else { return Ok(()) };
        let (kind, mut values) = (&self.types[&wanted], Vec::new());
        for_each_event(self.bytes, self.offset, |type_id, mut event| {
            if type_id != wanted {
                return Some(());
            }
            values.clear();
            read_record(&self.types, kind, &mut event, &mut values)?;
            visit(Record { chunk: self, kind, values: &values })
        })
    }

    pub fn start_nanoseconds(&self) -> u64 {
        header_field(self.bytes, START_NANOSECONDS)
    }

    pub fn seconds(&self, ticks: u64) -> f64 {
        ticks as i64 as f64 / header_field(self.bytes, TICKS_PER_SECOND).max(1) as f64
    }

    pub fn seconds_from_start(&self, ticks: u64) -> f64 {
        self.seconds(ticks.wrapping_sub(header_field(self.bytes, START_TICKS)))
    }

    fn constant(&self, type_id: u64, key: u64) -> Option<Record<'_>> {
        let start = *self.constants.get(&(type_id, key))?;
        Some(Record { chunk: self, kind: self.types.get(&type_id)?, values: &self.values[start..] })
    }
}

fn for_each_event<'a>(
    chunk: &'a [u8],
    offset: u64,
    mut visit: impl FnMut(u64, Cursor<'a>) -> Option<()>,
) -> Result<(), Fault> {
    let mut rest = Cursor(&chunk[HEADER_BYTES..]);
    while !rest.is_empty() {
        let here = Position::Byte(offset + (chunk.len() - rest.0.len()) as u64);
        let outcome = split_event(&mut rest).and_then(|(type_id, event)| visit(type_id, event));
        outcome.ok_or_else(|| Fault::new("an event is damaged").at(here))?;
    }
    Ok(())
}

/// The type and the fields of the next event. Its size, which comes first, counts itself.
fn split_event<'a>(rest: &mut Cursor<'a>) -> Option<(u64, Cursor<'a>)> {
    let size = integer(&mut { *rest })?;
    let mut event = Cursor(rest.bytes(size)?);
    let (_size, type_id) = (integer(&mut event)?, integer(&mut event)?);
    Some((type_id, event))
}

/// An event or a constant, whose fields are found by name. Writers differ in which they declare.
#[derive(Clone, Copy)]
pub struct Record<'a> {
    chunk: &'a Chunk<'a>,
    kind: &'a Type,
    values: &'a [Value<'a>],
}

impl<'a> Record<'a> {
    /// Bounds the cost of a look-up. The types that are read here have about ten fields.
    const SEARCHED_FIELDS: usize = 64;

    fn field(&self, name: &str) -> Option<Value<'a>> {
        let index =
            self.kind.fields.iter().take(Record::SEARCHED_FIELDS).position(|field| field.name == name)?;
        self.values.get(index).copied()
    }

    /// A number, a flag, or the key of a constant.
    pub fn integer(&self, name: &str) -> Option<u64> {
        match self.field(name)? {
            Value::Integer(number) | Value::Pooled { key: number, .. } => Some(number),
            _ => None,
        }
    }

    pub fn is_set(&self, name: &str) -> bool {
        self.integer(name).is_some_and(|flag| flag != 0)
    }

    /// The constant that a field refers to.
    pub fn follow(&self, name: &str) -> Option<Record<'a>> {
        let Value::Pooled { type_id, key } = self.field(name)? else { return None };
        self.chunk.constant(type_id, key)
    }

    /// A string, also where it is pooled or wrapped in a constant such as a symbol. Empty if absent.
    pub fn text(&self, name: &str) -> Cow<'a, str> {
        let inside = |value: &Value<'a>| match *value {
            Value::Pooled { type_id, key } => self.chunk.constant(type_id, key)?.values.first().copied(),
            Value::PooledText(key) => {
                self.chunk.constant(self.chunk.string_type, key)?.values.first().copied()
            }
            _ => None,
        };
        match std::iter::successors(self.field(name), inside).take(3).last() {
            Some(Value::Text(text)) => text.decode(),
            _ => Cow::Borrowed(""),
        }
    }

    /// Gives `visit` each structure in an array.
    pub fn elements(&self, name: &str, mut visit: impl FnMut(Record)) -> Option<()> {
        let Value::Elements { type_id, bytes } = self.field(name)? else { return None };
        let kind = self.chunk.types.get(&type_id).filter(|kind| !kind.fields.is_empty())?;
        let (mut bytes, mut values) = (Cursor(bytes), Vec::new());
        while !bytes.is_empty() {
            values.clear();
            read_record(&self.chunk.types, kind, &mut bytes, &mut values)?;
            visit(Record { chunk: self.chunk, kind, values: &values });
        }
        Some(())
    }
}
