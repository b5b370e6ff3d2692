//! stackfrac's own recordings.

mod contents;
pub(crate) mod format;
mod timeline;

use super::*;
use contents::Contents;
use format::{Record, SIGNATURE, VERSION};
use prost::Message;
use std::io::{self, BufRead, BufReader, Read};

pub const FORMAT: Format = Format {
    label: "recording",
    detect: |head| head.bytes.starts_with(SIGNATURE.as_bytes()),
    read,
    advice: "Record it again. A program that ends within milliseconds needs more work or a higher --rate.",
};

fn read(input: &mut Input) -> Result<Profile, Fault> {
    let mut reader = BufReader::with_capacity(64 << 10, input);
    let mut position = read_version(&mut reader)?;
    let mut contents = Contents::default();
    let mut bytes = Vec::new();
    loop {
        let here = |fault: Fault| fault.at(Position::Byte(position));
        let Some(size) = read_record(&mut reader, &mut bytes).map_err(here)? else { break };
        let record = Record::decode(&bytes[..]).map_err(|_| here(Fault::new("a record is damaged")))?;
        record.entry.map_or(Ok(()), |entry| contents.add(entry)).map_err(here)?;
        position += size;
    }
    contents.into_profile()
}

/// Checks the first line and gives its length.
fn read_version(reader: &mut impl BufRead) -> Result<u64, Fault> {
    let mut line = Vec::new();
    reader.take(64).read_until(b'\n', &mut line)?;
    let version = input::text(&line[SIGNATURE.len()..]);
    match version.strip_suffix('\n').and_then(|version| version.parse::<u32>().ok()) {
        Some(VERSION) => Ok(line.len() as u64),
        Some(version) if version > VERSION => {
            Err(Fault::new(format!("it is of version {version}, and this stackfrac reads up to {VERSION}"))
                .next_step("Update stackfrac."))
        }
        _ => Err(Fault::new(format!("{} is not a version", excerpt(&version)))
            .at(Position::Line(1))
            .next_step("A recording is binary: copy it without converting line endings.")),
    }
}

/// Reads a record into `bytes` and gives its size in the file. A record that the file ends within
/// counts as the end, since that is how a killed recorder leaves it.
fn read_record(reader: &mut impl BufRead, bytes: &mut Vec<u8>) -> Result<Option<u64>, Fault> {
    let mut length = 0;
    for digits in 1..=5 {
        let Some(byte) = reader.bytes().next().transpose()? else { return Ok(None) };
        length |= u64::from(byte & 0x7f) << (7 * (digits - 1));
        if byte < 0x80 && length <= limits::LINE_BYTES as u64 {
            bytes.clear();
            let read = io::copy(&mut reader.take(length), bytes)?;
            return Ok((read == length).then_some(digits + length));
        }
    }
    Err(Fault::new("a record has an impossible length"))
}

#[cfg(test)]
mod tests;
