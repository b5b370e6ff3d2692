//! The optional sections in which perf describes the machine and the recording.

use crate::read::cursor::Cursor;
use crate::read::input::text;
use foldhash::HashMap;

const BUILD_IDS: u64 = 2;
const KERNEL_RELEASE: u64 = 4;
const ARCHITECTURE: u64 = 6;
const EVENTS: u64 = 12;

/// The sections by number. Those with host names and command lines are never kept.
#[derive(Default)]
pub struct Features(pub HashMap<u64, Vec<u8>>);

impl Features {
    pub fn is_needed(number: u64) -> bool {
        [BUILD_IDS, KERNEL_RELEASE, ARCHITECTURE, EVENTS].contains(&number)
    }

    fn section(&self, number: u64) -> Cursor<'_> {
        Cursor(self.0.get(&number).map_or(&[], Vec::as_slice))
    }

    pub fn kernel_release(&self) -> Option<String> {
        string(&mut self.section(KERNEL_RELEASE))
    }

    pub fn architecture(&self) -> Option<String> {
        string(&mut self.section(ARCHITECTURE))
    }

    /// In the order of the events' attributes.
    pub fn event_names(&self) -> Option<Vec<String>> {
        let mut fields = self.section(EVENTS);
        let (count, attribute_size) = (fields.u32()?, fields.u32()?);
        let name = |_| {
            fields.bytes(attribute_size)?;
            let (ids, name) = (fields.u32()?, string(&mut fields)?);
            fields.bytes(ids as usize * 8).map(|_| name)
        };
        (0..count).map(name).collect()
    }

    /// The build id of each binary that has samples, by its path.
    pub fn build_ids(&self) -> HashMap<String, Vec<u8>> {
        let mut fields = self.section(BUILD_IDS);
        let entry = || {
            let size = (fields.u64()? >> 48) as usize;
            let mut entry = Cursor(fields.bytes(size.checked_sub(8)?)?);
            let (_pid, id, _length) = (entry.u32()?, entry.bytes(20)?, entry.u32()?);
            Some((until_nul(entry.0), id.to_vec()))
        };
        std::iter::from_fn(entry).collect()
    }
}

fn string(fields: &mut Cursor) -> Option<String> {
    let length = fields.u32()?;
    fields.bytes(length).map(until_nul)
}

fn until_nul(bytes: &[u8]) -> String {
    text(bytes.split(|&byte| byte == 0).next().unwrap_or_default()).into_owned()
}
