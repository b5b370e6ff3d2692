//! The flag that makes HotSpot's compilers record the line of every instruction, and not only of calls
//! and safe points. The code that they generate is the same.
//!
//! It is set in memory, because every JVM that gets options from `JAVA_TOOL_OPTIONS` or
//! `JDK_JAVA_OPTIONS` announces them on the program's standard error, and a launcher script hides the
//! command line. Each compilation reads the flag once, so it may change at any time.

use super::vm_structs::VmStructs;
use crate::native::Memory;
use crate::record::Process;
use crate::record::runtimes::fields::Fields;
use std::fs::OpenOptions;
use std::os::unix::fs::FileExt;

const NAME: &str = "DebugNonSafepoints";
pub const ADVICE: &str = "In compiled Java code, the innermost line is that of the next call or loop end. For \
                          exact lines, start the JVM with -XX:+UnlockDiagnosticVMOptions \
                          -XX:+DebugNonSafepoints, or let stackfrac start it.";

/// Turns it on in a JVM that stackfrac started, and tells whether it is on.
pub fn turn_on(structs: &VmStructs, process: &Process) -> bool {
    // Opened before the flag is looked up, so that no write reaches a program that is executed meanwhile.
    let writable = process.launched.then(|| OpenOptions::new().write(true).open(process.file("mem")).ok());
    match (find(structs, &mut process.memory()), writable.flatten()) {
        (Some((address, 0)), Some(memory)) => memory.write_all_at(&[1], address).is_ok(),
        (found, _) => matches!(found, Some((_, 1))),
    }
}

/// Its address and value.
fn find(structs: &VmStructs, memory: &mut dyn Memory) -> Option<(u64, u8)> {
    let first = memory.pointer(structs.find("JVMFlag::flags")?, 0)?;
    let count = memory.word(structs.find("JVMFlag::numFlags")?)?;
    let (flag_bytes, name_field) = (structs.find("JVMFlag")?, structs.find("JVMFlag::_name")?);
    let flags = (0..count).map(|index| first.wrapping_add(index * flag_bytes));
    let names: Vec<_> = flags.map_while(|flag| Some((flag, memory.pointer(flag, name_field)?))).collect();
    let (flag, _) = names.into_iter().find(|&(_, name)| memory.c_string(name).as_deref() == Some(NAME))?;
    let address = memory.pointer(flag, structs.find("JVMFlag::_addr")?)?;
    Some((address, memory.byte(address)?))
}
