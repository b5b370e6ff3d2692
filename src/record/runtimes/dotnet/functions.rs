//! Finds the unwind information for an address in managed code, in the process's own memory. The
//! runtime's events tell of a method too late for that: the thread is stopped now.
//!
//! Every function, precompiled or not, has a `RUNTIME_FUNCTION` as on Windows: its start, its end and
//! its unwind information, as 32-bit offsets from a base address.

use crate::native::Memory;
use std::ops::Range;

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
        let directory = base + number(base + 0x3c, memory)? + EXCEPTION_DIRECTORY;
        let first = base + number(directory, memory)?;
        let count = number(directory + 4, memory)? / ENTRY_BYTES;
        let mut is_code = |index| {
            number(first + index * ENTRY_BYTES, memory).is_some_and(|begin| code.contains(&(base + begin)))
        };
        (base < code.start && is_code(0) && is_code(count.checked_sub(1)?)).then_some(Table {
            base,
            first,
            count,
        })
    }

    /// The table of the compiled method that starts nearest below an address. The word before a
    /// method points to its header, whose first entry leads to unwind information behind the code.
    pub fn of_method(address: u64, memory: &mut dyn Memory) -> Option<Table> {
        let highest = address & !(METHOD_ALIGNMENT - 1);
        for start in (highest.saturating_sub(METHOD_BYTES)..=highest).rev().step_by(METHOD_ALIGNMENT as usize)
        {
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
            number(header + HEADER_COUNT, memory).filter(|count| (1..=MOST_HANDLERS).contains(count))?;
        let first = header + HEADER_COUNT + 4;
        let (begin, end) = (number(first, memory)?, number(first + 4, memory)?);
        let base = start.checked_sub(begin).filter(|_| begin < end)?;
        let unwind_info =
            number(first + 8, memory).filter(|info| (end..end + METHOD_BYTES).contains(info))?;
        memory.word(base + unwind_info).filter(|word| word & 7 == UNWIND_VERSION)?;
        Some(Table { base, first, count })
    }

    pub fn function_at(&self, address: u64, memory: &mut dyn Memory) -> Option<Function> {
        let offset = address.checked_sub(self.base)?;
        let (mut low, mut high) = (0, self.count);
        while low < high {
            let middle = low.midpoint(high);
            let entry = self.first + middle * ENTRY_BYTES;
            let begin = number(entry, memory)?;
            if offset < begin {
                high = middle;
            } else if offset >= number(entry + 4, memory)? {
                low = middle + 1;
            } else {
                return Some(Function {
                    start: self.base + begin,
                    unwind_info: self.base + number(entry + 8, memory)?,
                });
            }
        }
        None
    }
}

fn number(address: u64, memory: &mut dyn Memory) -> Option<u64> {
    Some(memory.word(address)? & 0xffff_ffff)
}
