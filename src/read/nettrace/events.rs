//! The events in the blocks of a trace, each joined with its type, thread and stack.

use super::blocks::{Block, Blocks};
use crate::read::cursor::Cursor;
use crate::read::{Fault, Position};
use foldhash::HashMap;
use std::io::Read;

/// The providers whose events are of use.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Provider {
    SampleProfiler,
    Runtime,
    RuntimePrivate,
    /// The runtime's list of all that is loaded, at the end of a session.
    Rundown,
    /// Kernel samples, from `dotnet-trace collect-linux`.
    UniversalEvents,
    /// The mappings and symbols that go with those.
    UniversalSystem,
    Other,
}

#[derive(Debug)]
pub struct EventType {
    pub provider: Provider,
    pub id: u32,
    /// Empty for the runtime's own events, which are known by id.
    pub name: String,
}

#[derive(Debug, Default, Clone, Copy, PartialEq, Eq, Hash)]
pub struct ThreadKey {
    pub process: u64,
    pub thread: u64,
}

pub struct Event<'a> {
    pub kind: &'a EventType,
    pub thread: ThreadKey,
    pub thread_name: &'a str,
    /// Seconds from the start of the trace.
    pub time: f64,
    /// Code addresses, innermost first.
    pub stack: &'a [u64],
    pub payload: Cursor<'a>,
}

/// Gives `visit` each event, in the order of the file: by time within a thread, but not across
/// threads. It returns `None` for a payload that is damaged.
pub fn read_events(input: impl Read, mut visit: impl FnMut(&Event) -> Option<()>) -> Result<(), Fault> {
    let mut blocks = Blocks::open(input)?;
    let mut tables = Tables { is_version_6: blocks.is_version_6, ..Tables::default() };
    loop {
        let start = Position::Byte(blocks.offset);
        let Some(block) = blocks.advance()? else { return Ok(()) };
        let content = blocks.content();
        let outcome = match block {
            Block::Trace => tables.read_trace(content),
            Block::Metadata => tables.read_types(content),
            Block::Threads => tables.read_threads(content),
            Block::Stacks => tables.read_stacks(content),
            Block::Events => {
                read_rows(content, tables.is_version_6, |row, data| visit(&tables.join(row, data)?))
            }
            Block::SequencePoint => {
                tables.stacks = HashMap::default();
                Some(())
            }
            Block::Other => Some(()),
        };
        outcome
            .ok_or_else(|| Fault::new(format!("a block of {block:?} is damaged").to_lowercase()).at(start))?;
    }
}

/// What events refer to.
#[derive(Default)]
struct Tables {
    is_version_6: bool,
    start_ticks: u64,
    ticks_per_second: u64,
    pointer_bytes: u32,
    process: u64,
    types: HashMap<u64, EventType>,
    /// Only version 6 has these. Earlier ones put the system's thread id in each event.
    threads: HashMap<u64, (ThreadKey, String)>,
    stacks: HashMap<u64, Vec<u64>>,
}

impl Tables {
    fn read_trace(&mut self, mut block: Cursor) -> Option<()> {
        let _calendar_time = block.bytes(16)?;
        self.start_ticks = block.u64()?;
        self.ticks_per_second = block.u64()?;
        self.pointer_bytes = block.u32()?;
        if !self.is_version_6 {
            self.process = block.u32()?.into();
            return Some(());
        }
        for _ in 0..block.u32()? {
            let (key, value) = (block.text()?, block.text()?);
            if key == "ProcessId" {
                self.process = value.parse().unwrap_or_default();
            }
        }
        Some(())
    }

    fn read_types(&mut self, mut block: Cursor) -> Option<()> {
        if !self.is_version_6 {
            return read_rows(block, false, |_, mut row| {
                let key = row.u32()?.into();
                self.types.insert(key, event_type(&row.wide_text()?, row.u32()?, row.wide_text()?));
                Some(())
            });
        }
        let _header = block.row()?;
        while !block.is_empty() {
            let mut row = block.row()?;
            let key = row.varint()?;
            self.types.insert(key, event_type(&row.text()?, row.varint()? as u32, row.text()?));
        }
        Some(())
    }

    fn read_threads(&mut self, mut block: Cursor) -> Option<()> {
        while !block.is_empty() {
            let mut row = block.row()?;
            let index = row.varint()?;
            let (mut key, mut name) = (ThreadKey { process: self.process, thread: index }, String::new());
            loop {
                match row.u8() {
                    Some(1) => name = row.text()?,
                    Some(2) => key.process = row.varint()?,
                    Some(3) => key.thread = row.varint()?,
                    Some(4) => drop((row.text()?, row.text()?)),
                    _ => break,
                }
            }
            self.threads.insert(index, (key, name));
        }
        Some(())
    }

    fn read_stacks(&mut self, mut block: Cursor) -> Option<()> {
        let (first, count) = (u64::from(block.u32()?), u64::from(block.u32()?));
        for id in first..first + count {
            let length = block.u32()?;
            let bytes = block.bytes(length)?;
            let stack = match self.pointer_bytes {
                4 => bytes.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word).into()).collect(),
                8 => bytes.as_chunks().0.iter().map(|&word| u64::from_le_bytes(word)).collect(),
                _ => return None,
            };
            self.stacks.insert(id, stack);
        }
        Some(())
    }

    fn join<'a>(&'a self, header: &Header, payload: Cursor<'a>) -> Option<Event<'a>> {
        let (thread, thread_name) = match self.threads.get(&header.thread) {
            Some((key, name)) => (*key, name.as_str()),
            None => (ThreadKey { process: self.process, thread: header.thread }, ""),
        };
        let stack = match self.stacks.get(&header.stack) {
            None if header.stack == 0 => &[][..],
            stack => stack?,
        };
        let ticks = header.ticks.wrapping_sub(self.start_ticks) as i64;
        let time = ticks as f64 / self.ticks_per_second.max(1) as f64;
        Some(Event { kind: self.types.get(&header.kind)?, thread, thread_name, time, stack, payload })
    }
}

fn event_type(provider: &str, id: u32, name: String) -> EventType {
    let provider = match provider {
        "Microsoft-DotNETCore-SampleProfiler" => Provider::SampleProfiler,
        "Microsoft-Windows-DotNETRuntime" => Provider::Runtime,
        "Microsoft-Windows-DotNETRuntimePrivate" => Provider::RuntimePrivate,
        "Microsoft-Windows-DotNETRuntimeRundown" => Provider::Rundown,
        "Universal.Events" => Provider::UniversalEvents,
        "Universal.System" => Provider::UniversalSystem,
        _ => Provider::Other,
    };
    EventType { provider, id, name }
}

fn read_rows<'a>(
    mut block: Cursor<'a>,
    is_version_6: bool,
    mut visit: impl FnMut(&Header, Cursor<'a>) -> Option<()>,
) -> Option<()> {
    let (header_bytes, flags) = (block.u16()?, block.u16()?);
    block.bytes(header_bytes.checked_sub(4)?)?;
    let is_compressed = flags & 1 != 0;
    let mut header = Header::default();
    while !block.is_empty() {
        match is_compressed {
            true => header.update(&mut block, is_version_6)?,
            false => header = Header::read(&mut block, is_version_6)?,
        }
        visit(&header, Cursor(block.bytes(header.payload_bytes)?))?;
        if !is_compressed && !is_version_6 {
            block.bytes(header.payload_bytes.wrapping_neg() % 4)?;
        }
    }
    Some(())
}

#[derive(Default)]
struct Header {
    kind: u64,
    thread: u64,
    stack: u64,
    ticks: u64,
    payload_bytes: u64,
}

impl Header {
    fn read(row: &mut Cursor, is_version_6: bool) -> Option<Header> {
        let (_size, kind_and_sorted_bit, _sequence) = (row.u32()?, row.u32()?, row.u32()?);
        let (thread, _capturing_thread, _processor) = (row.u64()?, row.u64()?, row.u32()?);
        let (stack, ticks) = (row.u32()?.into(), row.u64()?);
        let _labels_or_activities = row.bytes(if is_version_6 { 4 } else { 32 })?;
        let kind = (kind_and_sorted_bit & 0x7fff_ffff).into();
        Some(Header { kind, thread, stack, ticks, payload_bytes: row.u32()?.into() })
    }

    /// A compressed header holds only the fields that differ from the one before.
    fn update(&mut self, row: &mut Cursor, is_version_6: bool) -> Option<()> {
        let flags = row.u8()?;
        let has = |bit: u8| flags & bit != 0;
        if has(1) {
            self.kind = row.varint()?;
        }
        if has(2) {
            let (_sequence, _capturing_thread, _processor) = (row.varint()?, row.varint()?, row.varint()?);
        }
        if has(4) {
            self.thread = row.varint()?;
        }
        if has(8) {
            self.stack = row.varint()?;
        }
        self.ticks = self.ticks.wrapping_add(row.varint()?);
        if !is_version_6 {
            let _activities = row.bytes(16 * (u8::from(has(16)) + u8::from(has(32))))?;
        } else if has(16) {
            let _labels = row.varint()?;
        }
        if has(128) {
            self.payload_bytes = row.varint()?;
        }
        Some(())
    }
}
