//! HotSpot's performance counters, which `jstat` shows. Each entry is a header, a name and a value.

use super::vm_structs::VmStructs;
use crate::native::Memory;
use crate::record::runtimes::fields::Fields;

/// The address of a counter's value. `None` under `-XX:-UsePerfData`.
pub fn counter(name: &str, structs: &VmStructs, memory: &mut dyn Memory) -> Option<u64> {
    let start = memory.pointer(structs.find("PerfMemory::_start")?, 0)?;
    let end = memory.pointer(structs.find("PerfMemory::_top")?, 0)?;
    let after = |base: u64, field: &str, memory: &mut dyn Memory| {
        base.checked_add(memory.unsigned(base, structs.find(field)?).filter(|&offset| offset > 0)?)
    };
    let mut entry = after(start, "PerfDataPrologue::entry_offset", memory)?;
    while entry < end {
        let text = after(entry, "PerfDataEntry::name_offset", memory)?;
        if memory.c_string(text)? == name {
            return after(entry, "PerfDataEntry::data_offset", memory);
        }
        entry = after(entry, "PerfDataEntry::entry_length", memory)?;
    }
    None
}
