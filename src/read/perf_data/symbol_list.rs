//! Names of code that is in no binary: the kernel's, and what a JIT compiler lists for perf.

use crate::read::input::text;
use std::ops::Range;
use std::path::Path;

#[derive(Default)]
pub struct SymbolList {
    text: String,
    /// Addresses and the place of their name in `text`, sorted by the first address.
    symbols: Vec<(Range<u64>, Range<usize>)>,
}

impl SymbolList {
    /// From lines of `start size name`, as Node, the JVM, .NET and Python write when asked.
    pub fn of_process(pid: i32) -> Self {
        SymbolList::parse(read(map_path(pid).as_ref()), |start, size| {
            Some(start..start.checked_add(hexadecimal(size)?)?)
        })
    }

    /// From lines of `start type name`. Without the right to see them, all addresses are 0.
    pub fn of_kernel() -> Self {
        SymbolList::parse(read("/proc/kallsyms".as_ref()), |start, kind| {
            (start > 0 && matches!(kind, "t" | "T" | "w" | "W")).then_some(start..u64::MAX)
        })
    }

    pub(super) fn parse(text: String, extent: impl Fn(u64, &str) -> Option<Range<u64>>) -> Self {
        let symbol = |line: &str| {
            let (start, rest) = line.split_once(' ')?;
            let (second, name) = rest.split_once(' ')?;
            // A tab sets off the kernel module.
            let name = name.split('\t').next()?;
            let offset = name.as_ptr().addr() - text.as_ptr().addr();
            Some((extent(hexadecimal(start)?, second)?, offset..offset + name.len()))
        };
        let mut symbols: Vec<_> = text.lines().filter_map(symbol).collect();
        symbols.sort_by_key(|(addresses, _)| addresses.start);
        SymbolList { text, symbols }
    }

    /// Of several names for one address, the last listed.
    pub fn name_at(&self, address: u64) -> Option<&str> {
        let after = self.symbols.partition_point(|(addresses, _)| addresses.start <= address);
        let (addresses, name) = self.symbols[..after].last()?;
        addresses.contains(&address).then(|| &self.text[name.clone()])
    }

    pub fn address_of(&self, wanted: &str) -> Option<u64> {
        let found = self.symbols.iter().find(|(_, name)| &self.text[name.clone()] == wanted);
        found.map(|(addresses, _)| addresses.start)
    }
}

pub fn map_path(pid: i32) -> String {
    format!("/tmp/perf-{pid}.map")
}

fn read(path: &Path) -> String {
    let bytes = path.is_file().then(|| std::fs::read(path).ok()).flatten().unwrap_or_default();
    String::from_utf8(bytes).unwrap_or_else(|error| text(error.as_bytes()).into_owned())
}

fn hexadecimal(digits: &str) -> Option<u64> {
    u64::from_str_radix(digits.trim_start_matches("0x"), 16).ok()
}
