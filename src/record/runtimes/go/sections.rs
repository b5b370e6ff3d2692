//! What the sections of an executable tell of Go.

use blazesym::Mmap;
use object::read::elf::ElfFile64;
use object::{Object, ObjectSection};
use std::ops::Range;
use std::path::Path;

/// Addresses are those that the linker gave.
pub struct Sections {
    /// Of the runtime's table of functions.
    pub table: Option<u64>,
    /// The data that holds the runtime's description of the executable.
    pub module: Range<u64>,
    /// Whether there is DWARF.
    pub has_lines: bool,
}

impl Sections {
    /// None unless it is a Go program. Some remove their build information, and a C linker may merge the
    /// table into another section.
    pub fn of_go(path: &Path) -> Option<Sections> {
        let bytes = Mmap::builder().open(path).ok()?;
        let elf: ElfFile64 = ElfFile64::parse(&*bytes).ok()?;
        let first_of = |names: &[&str]| {
            let section = names.iter().find_map(|name| elf.section_by_name(name))?;
            Some(section.address()..section.address().saturating_add(section.size()))
        };
        let table = first_of(&[".gopclntab", ".data.rel.ro.gopclntab"]);
        table.clone().or(first_of(&[".go.buildinfo"]))?;
        Some(Sections {
            table: table.map(|table| table.start),
            module: first_of(&[".go.module", ".noptrdata"])?,
            has_lines: first_of(&[".debug_line", ".zdebug_line"]).is_some(),
        })
    }
}
