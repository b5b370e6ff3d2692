//! Finds the unwind information for an address in managed code, in the process's own memory. The
//! runtime's events tell of a method too late for that: the thread is stopped now.
//!
//! Every function, precompiled or not, has a `RUNTIME_FUNCTION` as on Windows: its start, its end and
//! its unwind information, as 32-bit offsets from a base address.

use crate::native::Memory;
use crate::record::runtimes::fields::{Fields, partition_point};
use std::ops::Range;

const END: u64 = 4;
const UNWIND_INFO: u64 = 8;
const ENTRY_BYTES: u64 = 12;
/// Precompiled assemblies are mapped at multiples of this.
const IMAGE_ALIGNMENT: u64 = 64 << 10;
/// How far below its code an assembly's header is looked for.
const HEADER_DISTANCE: u64 = 32 << 20;
/// From a PE signature to the directory entry for the table of functions.
const EXCEPTION_DIRECTORY: u64 = 160;
const METHOD_ALIGNMENT: u64 = 4;
/// How far below an address the start of its method is looked for.
const METHOD_BYTES: u64 = 256 << 10;
/// In the runtime's `RealCodeHeader`, the number of functions (the method and its exception
/// handlers), which their entries follow.
const HEADER_COUNT: u64 = 32;
const MOST_HANDLERS: u64 = 4096;
const UNWIND_VERSION: u64 = 1;
const PAGE_BYTES: u64 = 4096;

pub struct Function {
    pub start: u64,
    pub unwind_info: u64,
}

/// Entries in order of address.
pub struct Table {
    base: u64,
    first: u64,
    count: u64,
}

impl Table {
    /// The table of the ReadyToRun assembly whose code is mapped here.
    pub fn of_assembly(code: &Range<u64>, memory: &mut dyn Memory) -> Option<Table> {
        let steps = (0..HEADER_DISTANCE).step_by(IMAGE_ALIGNMENT as usize);
        let mut bases = steps.map_while(|step| (code.start & !(IMAGE_ALIGNMENT - 1)).checked_sub(step));
        bases.find_map(|base| Table::in_image(base, code, memory))
    }

    /// A section that shares a page of the file with the header shows a copy of it, at a wrong base.
    fn in_image(base: u64, code: &Range<u64>, memory: &mut dyn Memory) -> Option<Table> {
        memory.word(base).filter(|word| word.to_le_bytes().starts_with(b"MZ"))?;
        let directory = base + memory.unsigned(base, 0x3c)? + EXCEPTION_DIRECTORY;
        let first = base + memory.unsigned(directory, 0)?;
        let count = memory.unsigned(directory, 4)? / ENTRY_BYTES;
        let mut is_code = |index| {
            memory.unsigned(first, index * ENTRY_BYTES).is_some_and(|begin| code.contains(&(base + begin)))
        };
        (base < code.start && is_code(0) && is_code(count.checked_sub(1)?)).then_some(Table {
            base,
            first,
            count,
        })
    }

    /// The table of the compiled method that starts nearest below an address, in code that begins at
    /// `lowest`. The word before a method points to its header, whose first entry leads to unwind
    /// information behind the code.
    pub fn of_method(address: u64, lowest: u64, memory: &mut dyn Memory) -> Option<Table> {
        let highest = address & !(METHOD_ALIGNMENT - 1);
        let lowest = highest.saturating_sub(METHOD_BYTES).max(lowest.saturating_add(8));
        for start in (lowest..=highest).rev().step_by(METHOD_ALIGNMENT as usize) {
            // Memory is fetched from an address upwards, and this search goes down.
            if start == highest || start % PAGE_BYTES == 0 {
                memory.word(start.checked_sub(8)? & !(PAGE_BYTES - 1))?;
            }
            let header = memory.word(start.checked_sub(8)?)?;
            // Headers lie in the runtime's heaps, which it keeps near its code.
            if header % 8 == 0
                && header.abs_diff(start) < 1 << 40
                && let Some(table) = Table::in_header(header, start, memory)
            {
                return Some(table);
            }
        }
        None
    }

    fn in_header(header: u64, start: u64, memory: &mut dyn Memory) -> Option<Table> {
        let count =
            memory.unsigned(header, HEADER_COUNT).filter(|count| (1..=MOST_HANDLERS).contains(count))?;
        let first = header + HEADER_COUNT + 4;
        let (begin, end) = (memory.unsigned(first, 0)?, memory.unsigned(first, END)?);
        let base = start.checked_sub(begin).filter(|_| begin < end)?;
        let unwind_info =
            memory.unsigned(first, UNWIND_INFO).filter(|info| (end..end + METHOD_BYTES).contains(info))?;
        memory.word(base + unwind_info).filter(|word| word & 7 == UNWIND_VERSION)?;
        Some(Table { base, first, count })
    }

    pub fn function_at(&self, address: u64, memory: &mut dyn Memory) -> Option<Function> {
        let offset = address.checked_sub(self.base)?;
        let entry = |index: u64| self.first + index * ENTRY_BYTES;
        let begun = partition_point(self.count, |index| Some(memory.unsigned(entry(index), 0)? <= offset))?;
        let entry = entry(begun.checked_sub(1)?);
        memory.unsigned(entry, END).filter(|&end| offset < end)?;
        let (start, unwind_info) = (memory.unsigned(entry, 0)?, memory.unsigned(entry, UNWIND_INFO)?);
        Some(Function { start: self.base + start, unwind_info: self.base + unwind_info })
    }
}
