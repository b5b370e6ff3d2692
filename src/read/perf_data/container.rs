//! Both layouts of perf.data as one stream of whole records, in the layout of pipe mode.
//!
//! linux-perf-data sorts, unpacks and parses that stream. It is not given the file itself, because it
//! allocates whatever lengths the sections claim, and cannot read what a killed perf leaves behind.

use super::features::Features;
use crate::read::cursor::Cursor;
use crate::read::{Fault, Input, Position};
use std::fs::File;
use std::io::{self, BufReader, Read, Seek, SeekFrom};

const PIPE_HEADER: &[u8] = b"PERFILE2\x10\0\0\0\0\0\0\0";
const RECORD_HEADER_BYTES: usize = 8;
const BUFFER_BYTES: usize = 256 << 10;

// Types of record.
const ATTRIBUTES: u32 = 64;
const TRACING_DATA: u32 = 66;
const PROCESSOR_TRACE: u32 = 71;
const FEATURE: u32 = 80;

pub struct Container<'a> {
    pub features: Features,
    /// The name of the event for each record of attributes in the stream.
    pub event_names: Vec<String>,
    pub records: Records<'a>,
}

/// A `perf_event_attr`, and the ids by which samples refer to it.
struct Event {
    attributes: Vec<u8>,
    ids: Vec<u8>,
}

impl<'a> Container<'a> {
    pub fn open(input: &'a mut Input) -> Result<Self, Fault> {
        if input.with_head(|head| head.bytes.starts_with(b"2ELIFREP")) {
            return Err(Fault::new("it was recorded on a big-endian machine"));
        }
        if input.with_head(|head| head.bytes.starts_with(PIPE_HEADER)) {
            return Container::from_pipe(input);
        }
        // Build ids and names come last and are needed first. Only a plain file can be read out of order.
        let is_plain = |mut file: &File| section(&mut file, 0, 8).is_some_and(|magic| magic == b"PERFILE2");
        match input.path.filter(|path| path.is_file()).map(File::open).transpose()?.filter(is_plain) {
            Some(file) => Container::from_file(file),
            None => Container::from_file(io::Cursor::new(input.read_whole()?)),
        }
    }

    fn from_pipe(mut input: impl Read + 'a) -> Result<Self, Fault> {
        input.read_exact(&mut [0; PIPE_HEADER.len()])?;
        let mut records = Records::new(input, PIPE_HEADER.len() as u64);
        let (mut events, mut features) = (Vec::new(), Features::default());
        while let Some(kind @ (ATTRIBUTES | FEATURE)) = records.load()? {
            let mut body = Cursor(&records.current.get_ref()[RECORD_HEADER_BYTES..]);
            let first = Cursor(body.0).u64().unwrap_or_default();
            if kind == FEATURE && Features::is_needed(first) {
                features.0.insert(first, body.0[8..].to_vec());
            } else if kind == ATTRIBUTES {
                let attributes = body.bytes(first >> 32).ok_or_else(damaged)?.to_vec();
                events.push(Event { attributes, ids: body.0.to_vec() });
            }
        }
        Container::assemble(&events, features, records)
    }

    fn from_file(mut file: impl Read + Seek + 'a) -> Result<Self, Fault> {
        let header = Header::read(&mut file).ok_or_else(damaged)?;
        let events = header.events(&mut file).ok_or_else(damaged)?;
        // perf fills in the size of the data when it ends, and only then writes the features.
        let features = header.features(&mut file).filter(|_| header.data_size > 0);
        file.seek(SeekFrom::Start(header.data_offset))?;
        let size = if header.data_size > 0 { header.data_size } else { u64::MAX };
        let mut records = Records::new(file.take(size), header.data_offset);
        records.is_cut_short = features.is_none();
        Container::assemble(&events, features.unwrap_or_default(), records)
    }

    fn assemble(events: &[Event], features: Features, mut records: Records<'a>) -> Result<Self, Fault> {
        /// A record's size has 16 bits, so an event with more ids than this is given several times.
        const MOST_ID_BYTES: usize = 32 << 10;
        let names = features.event_names().unwrap_or_default();
        let (mut stream, mut event_names) = (PIPE_HEADER.to_vec(), Vec::new());
        for (index, event) in events.iter().enumerate() {
            for ids in event.ids.chunks(MOST_ID_BYTES).chain(event.ids.is_empty().then_some(&[][..])) {
                let size = u16::try_from(RECORD_HEADER_BYTES + event.attributes.len() + ids.len())
                    .map_err(|_| damaged())?;
                let header = u64::from(ATTRIBUTES) | u64::from(size) << 48;
                stream.extend([&header.to_le_bytes(), &*event.attributes, ids].concat());
                event_names.push(names.get(index).cloned().unwrap_or_else(|| event.plain_name()));
            }
        }
        stream.extend(records.current.get_ref());
        records.current = io::Cursor::new(stream);
        Ok(Container { features, event_names, records })
    }
}

impl Event {
    fn plain_name(&self) -> String {
        let mut fields = Cursor(&self.attributes);
        match (fields.u32().unwrap_or_default(), fields.u32(), fields.u64().unwrap_or_default()) {
            // The upper half names the type of core.
            (0, _, config) if config as u32 == 0 => "cycles".into(),
            (0, _, 1) => "instructions".into(),
            (1, _, 0) => "cpu-clock".into(),
            (1, _, 1) => "task-clock".into(),
            (kind, _, config) => format!("event-{kind}-{config:#x}"),
        }
    }
}

struct Header {
    entry_size: usize,
    events_offset: u64,
    events_size: u64,
    data_offset: u64,
    data_size: u64,
    /// A bit for each section present. None above the first 64 is needed.
    features: u64,
}

impl Header {
    fn read(file: &mut (impl Read + Seek)) -> Option<Header> {
        let bytes = section(file, 16, 64)?;
        let mut fields = Cursor(&bytes);
        let words: Vec<_> = std::iter::from_fn(|| fields.u64()).collect();
        let [entry_size, events_offset, events_size, data_offset, data_size, _, _, features] = words[..]
        else {
            return None;
        };
        Some(Header {
            entry_size: entry_size as usize,
            events_offset,
            events_size,
            data_offset,
            data_size,
            features,
        })
    }

    fn events(&self, file: &mut (impl Read + Seek)) -> Option<Vec<Event>> {
        let attribute_size = self.entry_size.checked_sub(16)?;
        let entries = section(file, self.events_offset, self.events_size)?;
        // The ids of all events lie side by side, so together they cannot be longer than the file.
        let mut room = file.seek(SeekFrom::End(0)).ok()?;
        let event = |entry| {
            let mut fields = Cursor(entry);
            let (attributes, offset, size) =
                (fields.bytes(attribute_size)?.to_vec(), fields.u64()?, fields.u64()?);
            room = room.checked_sub(size)?;
            Some(Event { attributes, ids: section(file, offset, size)? })
        };
        entries.chunks_exact(self.entry_size).map(event).collect()
    }

    fn features(&self, file: &mut (impl Read + Seek)) -> Option<Features> {
        let table_size = 16 * u64::from(self.features.count_ones());
        let table = section(file, self.data_offset.checked_add(self.data_size)?, table_size)?;
        let (mut table, mut features) = (Cursor(&table), Features::default());
        for number in (0..64).filter(|number| self.features >> number & 1 == 1) {
            let (offset, size) = (table.u64()?, table.u64()?);
            if Features::is_needed(number) {
                features.0.insert(number, section(file, offset, size)?);
            }
        }
        Some(features)
    }
}

/// The bytes at an offset, if the file has them all.
fn section(file: &mut (impl Read + Seek), offset: u64, size: u64) -> Option<Vec<u8>> {
    let mut bytes = Vec::new();
    let end = file.seek(SeekFrom::End(0)).ok()?;
    file.seek(SeekFrom::Start(offset)).ok().filter(|_| size <= end.saturating_sub(offset))?;
    file.take(size).read_to_end(&mut bytes).ok().map(|_| bytes)
}

fn damaged() -> Fault {
    Fault::new("its header is damaged or cut short")
        .at(Position::Byte(0))
        .next_step("Copy or record it again.")
}

/// Whole records, without those that trail data of a length of their own.
pub struct Records<'a> {
    source: BufReader<Box<dyn Read + 'a>>,
    current: io::Cursor<Vec<u8>>,
    /// How far the input has been read.
    pub offset: u64,
    pub is_cut_short: bool,
}

impl<'a> Records<'a> {
    fn new(source: impl Read + 'a, offset: u64) -> Self {
        let source = BufReader::with_capacity(BUFFER_BYTES, Box::new(source) as Box<dyn Read>);
        Records { source, current: io::Cursor::default(), offset, is_cut_short: false }
    }

    /// Makes the next record the current one, and gives its type.
    fn load(&mut self) -> io::Result<Option<u32>> {
        loop {
            self.current.set_position(0);
            self.current.get_mut().clear();
            let header =
                self.append(RECORD_HEADER_BYTES)?.then(|| Cursor(self.current.get_ref()).u64()).flatten();
            let Some(header) = header else { return Ok(None) };
            let body_size = ((header >> 48) as usize).checked_sub(RECORD_HEADER_BYTES);
            if !self
                .append(body_size.ok_or_else(|| io::Error::other("a record is shorter than its header"))?)?
            {
                return Ok(None);
            }
            let mut body = Cursor(&self.current.get_ref()[RECORD_HEADER_BYTES..]);
            let trailing = match header as u32 {
                TRACING_DATA => body.u32().map(u64::from),
                PROCESSOR_TRACE => body.u64(),
                kind => return Ok(Some(kind)),
            };
            self.offset += io::copy(&mut (&mut self.source).take(trailing.unwrap_or(0)), &mut io::sink())?;
        }
    }

    /// Reads more of the current record, or drops it if the input ends first.
    fn append(&mut self, length: usize) -> io::Result<bool> {
        let record = self.current.get_mut();
        let read = (&mut self.source).take(length as u64).read_to_end(record)?;
        self.offset += read as u64;
        if read < length {
            self.is_cut_short |= !record.is_empty();
            record.clear();
        }
        Ok(read == length)
    }
}

impl Read for Records<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        // Attributes and features that come late would reach the parser unchecked.
        if self.current.position() == self.current.get_ref().len() as u64 {
            while let Some(ATTRIBUTES | FEATURE) = self.load()? {}
        }
        self.current.read(buffer)
    }
}
