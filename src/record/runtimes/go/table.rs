//! The table from which Go 1.20 and later print their own stack traces (`pclntab`). For each address it
//! has the function, the size of its frame, the calls inlined there and their lines. The structures are
//! those of the runtime's `symtab.go`.

use super::sections::Sections;
use crate::native::Memory;
use crate::record::runtimes::fields::Fields;
use std::ops::Range;

const MAGIC: u64 = 0xffff_fff1;
/// Far more than the compiler inlines.
const MAX_INLINED: usize = 256;
const NONE: u64 = 0xffff_ffff;

// In the table's header.
const INSTRUCTION_BYTES: u64 = 6;
const NAMES_OFFSET: u64 = 32;

// In `moduledata`, whose first word points to that header.
const NAMES: u64 = 8;
const UNITS: u64 = 32;
const FILES: u64 = 56;
const STEPS: u64 = 80;
const FUNCTIONS: u64 = 104;
const INDEX: u64 = 128;
const TEXT: u64 = 176;
const VARIABLES: u64 = 224;
const FUNCTION_DATA: u64 = 320;

// In `_func`. Two lists of 32-bit offsets follow it: of more steps, and of data.
const NAME: u64 = 4;
const FRAME_STEPS: u64 = 16;
const FILE_STEPS: u64 = 20;
const LINE_STEPS: u64 = 24;
const STEPS_COUNT: u64 = 28;
const UNIT: u64 = 32;
const FLAGS: u64 = 41;
const DATA_COUNT: u64 = 43;
const LISTS: u64 = 44;
/// The index of the steps that choose an inlined call, and of the data that lists those calls.
const INLINING_STEPS: u64 = 2;
const INLINING_DATA: u64 = 3;
/// The flags of a function that nothing called, and of one that changes stacks.
const IS_ROOT: u8 = 1;
const SETS_SP: u8 = 2;

// In `inlinedCall`.
const CALL_BYTES: u64 = 16;
const CALL_NAME: u64 = 4;
const CALL_OFFSET: u64 = 8;

pub struct Table {
    instruction_bytes: u64,
    names: u64,
    units: u64,
    files: u64,
    steps: u64,
    function_data: u64,
    /// In order. The last only marks the end of the code.
    functions: Vec<Function>,
    /// The variables that hold pointers and start out as zero.
    pub variables: Range<u64>,
}

#[derive(Clone, Copy)]
struct Function {
    start: u64,
    /// The address of its `_func`.
    record: u64,
}

/// How to get from a frame to its caller.
#[derive(Clone, Copy)]
pub enum Shape {
    /// Without the return address, where a call pushes one.
    Bytes(u64),
    Root,
}

pub struct Call {
    pub name: String,
    pub file: String,
    pub line: u32,
}

impl Table {
    pub fn find(sections: &Sections, bias: u64, memory: &mut dyn Memory) -> Option<Table> {
        let header = sections.table?.wrapping_add(bias);
        memory.unsigned(header, 0).filter(|&magic| magic == MAGIC)?;
        let names = header.wrapping_add(memory.field(header, NAMES_OFFSET)?);
        let instruction_bytes = memory.byte(header.wrapping_add(INSTRUCTION_BYTES))?.into();
        let data = sections.module.clone().step_by(8).map(|address| address.wrapping_add(bias));
        let mut leads = data.map_while(|at| Some((at, memory.word(at)?, memory.field(at, NAMES)?)));
        let (module, ..) = leads.find(|&(_, first, second)| (first, second) == (header, names))?;

        let mut field = |offset| memory.field(module, offset);
        let (units, files, steps) = (field(UNITS)?, field(FILES)?, field(STEPS)?);
        let (function_data, variables) = (field(FUNCTION_DATA)?, field(VARIABLES)?..field(VARIABLES + 8)?);
        let (text, records, index, count) =
            (field(TEXT)?, field(FUNCTIONS)?, field(INDEX)?, field(INDEX + 8)?);
        let functions = (0..count).map_while(|row| memory.field(index, 8 * row)).map(|offsets| Function {
            start: text.wrapping_add(offsets & 0xffff_ffff),
            record: records.wrapping_add(offsets >> 32),
        });
        let functions = functions.collect();
        Some(Table { instruction_bytes, names, units, files, steps, function_data, functions, variables })
    }

    /// The extents of the runtime's functions that `known` gives a name for.
    pub fn extents(
        &self,
        known: fn(&str) -> Option<&'static str>,
        memory: &mut dyn Memory,
    ) -> Vec<(&'static str, Range<u64>)> {
        let extent = |&[function, next]: &[Function; 2]| {
            let name = self.names.wrapping_add(memory.unsigned(function.record, NAME)?);
            // Reading every name in full would hold up a pause.
            matches!(&memory.word(name)?.to_le_bytes(), b"runtime." | b"time.now").then_some(())?;
            Some((known(&memory.c_string(name)?)?, function.start..next.start))
        };
        self.functions.array_windows().filter_map(extent).collect()
    }

    pub fn contains(&self, address: u64) -> bool {
        self.function_at(address).is_some()
    }

    fn function_at(&self, address: u64) -> Option<Function> {
        let begun = self.functions.partition_point(|function| function.start <= address);
        self.functions.get(begun.checked_sub(1)?).copied().filter(|_| begun < self.functions.len())
    }

    /// None where the stack pointer tells nothing.
    pub fn shape(&self, address: u64, memory: &mut dyn Memory) -> Option<Shape> {
        let function = self.function_at(address)?;
        match memory.byte(function.record.wrapping_add(FLAGS))? {
            flags if flags & IS_ROOT != 0 => Some(Shape::Root),
            flags if flags & SETS_SP != 0 => None,
            _ => self.value(function, FRAME_STEPS, address, memory).map(Shape::Bytes),
        }
    }

    /// The function at an address and the calls inlined there, outermost first.
    pub fn calls(&self, mut address: u64, memory: &mut dyn Memory) -> Option<Vec<Call>> {
        let (function, mut calls) = (self.function_at(address)?, Vec::new());
        while let Some(inlined) =
            self.inlined(function, address, memory).filter(|_| calls.len() < MAX_INLINED)
        {
            calls.push(self.call(function, memory.unsigned(inlined, CALL_NAME)?, address, memory)?);
            address = function.start.wrapping_add(memory.unsigned(inlined, CALL_OFFSET)?);
        }
        calls.push(self.call(function, memory.unsigned(function.record, NAME)?, address, memory)?);
        calls.reverse();
        Some(calls)
    }

    /// The `inlinedCall` that the instruction at an address belongs to.
    fn inlined(&self, function: Function, address: u64, memory: &mut dyn Memory) -> Option<u64> {
        let record = function.record;
        let steps_count = memory.unsigned(record, STEPS_COUNT).filter(|&count| count > INLINING_STEPS)?;
        memory.byte(record.wrapping_add(DATA_COUNT)).filter(|&count| u64::from(count) > INLINING_DATA)?;
        let list =
            memory.unsigned(record, LISTS + 4 * (steps_count + INLINING_DATA)).filter(|&at| at != NONE)?;
        let index = self.value(function, LISTS + 4 * INLINING_STEPS, address, memory)?;
        Some(self.function_data.wrapping_add(list + index * CALL_BYTES))
    }

    fn call(&self, function: Function, name: u64, address: u64, memory: &mut dyn Memory) -> Option<Call> {
        Some(Call {
            name: memory.c_string(self.names.wrapping_add(name))?,
            file: self.file(function, address, memory).unwrap_or_default(),
            line: self.value(function, LINE_STEPS, address, memory).unwrap_or(0) as u32,
        })
    }

    fn file(&self, function: Function, address: u64, memory: &mut dyn Memory) -> Option<String> {
        let number =
            memory.unsigned(function.record, UNIT)? + self.value(function, FILE_STEPS, address, memory)?;
        let offset = memory.unsigned(self.units, 4 * number).filter(|&offset| offset != NONE)?;
        memory.c_string(self.files.wrapping_add(offset))
    }

    /// What the steps named in a field of the function give for an address.
    fn value(&self, function: Function, field: u64, address: u64, memory: &mut dyn Memory) -> Option<u64> {
        let steps = memory.unsigned(function.record, field).filter(|&offset| offset != 0)?;
        let instruction = address.checked_sub(function.start)?.checked_div(self.instruction_bytes)?;
        value_at(instruction, memory.bytes(self.steps.wrapping_add(steps)))
    }
}

/// A step is a change of the value, which starts at -1, and the number of instructions that it then holds
/// for. The first has its sign in the lowest bit. None where the value is negative.
fn value_at(instruction: u64, mut bytes: impl Iterator<Item = u8>) -> Option<u64> {
    let (mut value, mut end) = (-1_i32, 0);
    while end <= instruction {
        let change = number(&mut bytes).filter(|&change| change != 0 || end == 0)?;
        value = value.wrapping_add((change >> 1) as i32 ^ -((change & 1) as i32));
        end += u64::from(number(&mut bytes).filter(|&length| length != 0)?);
    }
    value.try_into().ok()
}

/// Seven bits a byte, the lowest first.
fn number(bytes: &mut impl Iterator<Item = u8>) -> Option<u32> {
    let mut sum = 0;
    for (shift, byte) in (0..32).step_by(7).zip(bytes) {
        sum |= u32::from(byte & 0x7f) << shift;
        if byte < 0x80 {
            return Some(sum);
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use super::value_at;

    #[test]
    fn steps_give_each_instruction_its_value_until_they_end() {
        // 0 for 4 instructions, 200 for 130, and -1 for 2.
        let steps = [2, 4, 0x90, 0x03, 0x82, 0x01, 0x91, 0x03, 2, 0];
        let values = [0, 3, 4, 133, 134, 136].map(|at| value_at(at, steps.into_iter()));
        assert_eq!(values, [Some(0), Some(0), Some(200), Some(200), None, None]);
        assert_eq!(value_at(9, std::iter::repeat(0)), None);
        assert_eq!(value_at(9, std::iter::repeat(0xff)), None);
    }
}
