//! The `.syms.json` file in which samply saves the names of a profile's addresses.

use super::document::Library;
use crate::profile::Location;
use crate::read::{Fault, json};
use serde::Deserialize;
use std::path::{Path, PathBuf};

#[derive(Deserialize, Default)]
pub struct Sidecar {
    string_table: Vec<String>,
    data: Vec<LibrarySymbols>,
}

#[derive(Deserialize)]
struct LibrarySymbols {
    debug_name: String,
    code_id: String,
    symbol_table: Vec<Symbol>,
    /// Each address, with its position in `symbol_table`.
    known_addresses: Vec<(u64, usize)>,
}

#[derive(Deserialize)]
struct Symbol {
    symbol: usize,
    /// Innermost first. samply saves them for the first address that it met in the symbol only.
    #[serde(default)]
    frames: Vec<SourceFrame>,
    #[serde(skip)]
    address_count: usize,
}

#[derive(Deserialize)]
struct SourceFrame {
    function: Option<usize>,
    file: Option<usize>,
    line: Option<u32>,
}

impl Sidecar {
    /// Where the sidecar of `profile.json` or `profile.json.gz` is, if it has one.
    pub fn beside(profile: &Path) -> Option<PathBuf> {
        let path = profile.with_extension("syms.json");
        let of_unpacked = profile.with_extension("").with_extension("syms.json");
        [path, of_unpacked].into_iter().find(|path| path.is_file())
    }

    pub fn read(path: &Path) -> Result<Sidecar, Fault> {
        let mut sidecar: Sidecar = json::parse(&std::fs::read_to_string(path)?)?;
        for LibrarySymbols { symbol_table, known_addresses, .. } in &mut sidecar.data {
            known_addresses.sort_unstable();
            for &(_, index) in known_addresses.iter() {
                json::entry(symbol_table, index, "symbol")?;
                symbol_table[index].address_count += 1;
            }
        }
        Ok(sidecar)
    }

    /// The frames at an address, outermost first.
    pub fn at(&self, library: &Library, address: u64) -> Option<Vec<Location<'_>>> {
        let symbols = self.data.iter().find(|symbols| {
            Some(&symbols.debug_name) == library.debug_name.as_ref()
                && symbols.code_id.eq_ignore_ascii_case(library.code_id.as_deref().unwrap_or_default())
        })?;
        let known = symbols.known_addresses.binary_search_by_key(&address, |&(address, _)| address).ok()?;
        let symbol = &symbols.symbol_table[symbols.known_addresses[known].1];
        let string = |index: Option<usize>| self.string_table.get(index?).map(String::as_str);
        let name = string(Some(symbol.symbol))?;
        let mut frames = symbol.frames.iter().rev().map(|frame| Location {
            file: string(frame.file).unwrap_or_default(),
            line: frame.line.unwrap_or(0),
            ..Location::named(string(frame.function).unwrap_or(name))
        });
        let outermost = Location { name, ..frames.next().unwrap_or_default() };
        Some(match symbol.address_count {
            1 => [outermost].into_iter().chain(frames).collect(),
            _ => vec![Location { line: 0, ..outermost }],
        })
    }
}
