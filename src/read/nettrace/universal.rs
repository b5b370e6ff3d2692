//! The symbols that `dotnet-trace collect-linux` writes for managed and native code alike, as
//! `UniversalProviders.md` in microsoft/perfview describes them.

use super::events::{Event, Provider};
use super::pdb::file_name;
use crate::profile::{Location, UNKNOWN};
use crate::read::cursor::Cursor;
use crate::read::symbols;
use std::collections::BTreeMap;

/// The named address ranges of one process.
#[derive(Default)]
pub struct SymbolMap {
    files: Ranges,
    functions: Ranges,
}

/// The last address and the name of each range, by its first address.
#[derive(Default)]
struct Ranges(BTreeMap<u64, (u64, String)>);

impl Ranges {
    fn name_at(&self, address: u64) -> Option<&str> {
        let (_, (last, name)) = self.0.range(..=address).next_back()?;
        (address <= *last).then_some(name)
    }
}

impl SymbolMap {
    /// Learns from a mapping or symbol event and ignores any other. `None` if the event is damaged.
    pub fn absorb(&mut self, event: &Event) -> Option<()> {
        let mut payload = event.payload;
        match (event.kind.provider, event.kind.name.as_str()) {
            (Provider::UniversalSystem, "ProcessMapping") => {
                let [_id, first, last, _file_offset] = numbers(&mut payload)?;
                let path = String::from_utf8_lossy(payload.row()?.0);
                self.files.0.insert(first, (last, file_name(&path).to_owned()));
            }
            (Provider::UniversalSystem, "ProcessSymbol") => {
                let [_id, _mapping, first, last] = numbers(&mut payload)?;
                let name = String::from_utf8_lossy(payload.row()?.0);
                self.functions.0.insert(first, (last, symbols::readable(&name).into_owned()));
            }
            _ => {}
        }
        Some(())
    }

    pub fn locate(&self, address: u64) -> Location<'_> {
        let name = self.functions.name_at(address).unwrap_or(UNKNOWN);
        Location { module: self.files.name_at(address).unwrap_or_default(), ..Location::named(name) }
    }
}

fn numbers(payload: &mut Cursor) -> Option<[u64; 4]> {
    Some([payload.varint()?, payload.varint()?, payload.varint()?, payload.varint()?])
}
