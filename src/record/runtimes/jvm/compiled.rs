//! The Java frames at an address in a compiled method (an `nmethod`). Its table of `PcDesc` leads
//! from the address to a scope, which names a method, a bytecode and the scope it was inlined into.

use super::methods::{Bytecode, JavaFrame, Methods};
use super::numbers::Encoding;
use super::vm_structs::{Lacks, VmStructs};
use crate::native::Memory;
use crate::record::runtimes::fields::{Fields, partition_point};
use std::ops::Range;

/// Far more than the compilers inline.
const MOST_SCOPES: usize = 256;

/// Where an `nmethod` keeps its parts. All numbers are the offsets of fields.
enum Parts {
    /// Up to JDK 22, everything is in the code cache.
    Together { code: u64, scopes: u64, pcs: u64, pcs_end: u64, metadata: u64, deopt_handlers: [u64; 2] },
    /// Since JDK 23, the tables are in a block of their own.
    Apart { code: u64, tables: u64, scopes: u64, pcs: u64, metadata: Metadata, deopt_handlers: Vec<u64> },
}

/// Where the list of methods is that scopes refer to.
enum Metadata {
    /// JDK 23 and 24.
    InData {
        data: u64,
        offset: u64,
    },
    AfterRelocations {
        block: u64,
        relocations_size: u64,
    },
}

/// The addresses of one `nmethod`'s parts.
struct Addresses {
    code: u64,
    pcs: Range<u64>,
    scopes: u64,
    metadata: u64,
}

pub struct Compiled {
    encoding: Encoding,
    parts: Parts,
    method: u64,
    compile_id: u64,
    original_pc_offset: u64,
    pc_desc_bytes: u64,
    pc_offset: u64,
    scope_offset: u64,
}

/// What a compiled method records about one address.
pub struct Scopes {
    /// Innermost first.
    pub frames: Vec<JavaFrame>,
    /// Whether a recorded instruction ends there, as every call to Java code does.
    pub is_exact: bool,
}

impl Compiled {
    pub fn new(structs: &VmStructs, encoding: Encoding) -> Result<Compiled, Lacks> {
        Ok(Compiled {
            encoding,
            parts: Parts::of(structs)?,
            method: structs.either("nmethod::_method", "CompiledMethod::_method")?,
            compile_id: structs.get("nmethod::_compile_id")?,
            original_pc_offset: structs.get("nmethod::_orig_pc_offset")?,
            pc_desc_bytes: structs.get("PcDesc")?,
            pc_offset: structs.get("PcDesc::_pc_offset")?,
            scope_offset: structs.get("PcDesc::_scope_decode_offset")?,
        })
    }

    /// Tells a method from an earlier one at the same address.
    pub fn id(&self, nmethod: u64, memory: &mut dyn Memory) -> Option<u64> {
        memory.int(nmethod, self.compile_id)
    }

    /// A frame that is to be deoptimised returns to a handler, and keeps its true return address at
    /// this offset from its stack pointer.
    pub fn original_pc_offset(&self, nmethod: u64, pc: u64, memory: &mut dyn Memory) -> Option<u64> {
        let is_handler = match &self.parts {
            Parts::Together { deopt_handlers, .. } => {
                deopt_handlers.iter().any(|&handler| memory.field(nmethod, handler) == Some(pc))
            }
            Parts::Apart { deopt_handlers, .. } => deopt_handlers
                .iter()
                .any(|&handler| memory.int(nmethod, handler) == Some(pc.wrapping_sub(nmethod))),
        };
        is_handler.then(|| memory.int(nmethod, self.original_pc_offset))?
    }

    /// The frames of the instruction that holds the byte at `address`.
    pub fn scopes(
        &self,
        nmethod: u64,
        address: u64,
        methods: &mut Methods,
        memory: &mut dyn Memory,
    ) -> Option<Scopes> {
        let parts = self.parts.locate(nmethod, memory)?;
        let offset = address.wrapping_sub(parts.code) as i64;
        let (end, mut scope) = self.pc_desc(&parts.pcs, offset, memory).unwrap_or_default();
        let mut frames = Vec::new();
        while scope != 0 && frames.len() < MOST_SCOPES {
            let mut bytes = memory.bytes(parts.scopes.wrapping_add(scope));
            let mut next = || self.encoding.unsigned(&mut bytes).map(u64::from);
            // Both indexes count from one. A bytecode of 0 is the method's entry.
            let (caller, method_index, bytecode) = (next()?, next()?, next()?);
            drop(bytes);
            let method = memory.pointer(parts.metadata, 8 * method_index.checked_sub(1)?)?;
            frames.push(methods.frame(method, Bytecode::Index(bytecode.saturating_sub(1)), memory)?);
            scope = caller;
        }
        // The wrapper of a native method has no scopes, so any address in it is as good as exact.
        let is_exact = parts.pcs.is_empty() || end == offset.wrapping_add(1);
        if frames.is_empty() {
            frames.push(methods.frame(memory.pointer(nmethod, self.method)?, Bytecode::Unknown, memory)?);
        }
        Some(Scopes { frames, is_exact })
    }

    /// The end and the scope of the first stretch of code that ends after `offset`.
    fn pc_desc(&self, table: &Range<u64>, offset: i64, memory: &mut dyn Memory) -> Option<(i64, u64)> {
        let count = table.end.checked_sub(table.start)?.checked_div(self.pc_desc_bytes)?;
        let entry = |index: u64| table.start + index * self.pc_desc_bytes;
        let passed =
            partition_point(count, |index| Some(memory.int(entry(index), self.pc_offset)? as i64 <= offset))?;
        let found = (passed < count).then(|| entry(passed))?;
        Some((memory.int(found, self.pc_offset)? as i64, memory.int(found, self.scope_offset)?))
    }
}

impl Parts {
    fn of(structs: &VmStructs) -> Result<Parts, Lacks> {
        let pcs = structs.get("nmethod::_scopes_pcs_offset")?;
        let Some(tables) = structs.find("nmethod::_immutable_data") else {
            return Ok(Parts::Together {
                code: structs.get("CodeBlob::_code_begin")?,
                scopes: structs.get("CompiledMethod::_scopes_data_begin")?,
                pcs,
                pcs_end: structs.get("nmethod::_dependencies_offset")?,
                metadata: structs.get("nmethod::_metadata_offset")?,
                deopt_handlers: [
                    structs.get("CompiledMethod::_deopt_handler_begin")?,
                    structs.get("CompiledMethod::_deopt_mh_handler_begin")?,
                ],
            });
        };
        let metadata = match structs.find("CodeBlob::_mutable_data") {
            Some(block) => Metadata::AfterRelocations {
                block,
                relocations_size: structs.get("CodeBlob::_relocation_size")?,
            },
            None => Metadata::InData {
                data: structs.get("CodeBlob::_data_offset")?,
                offset: structs.get("nmethod::_metadata_offset")?,
            },
        };
        let handlers = ["nmethod::_deopt_handler_offset", "nmethod::_deopt_mh_handler_offset"];
        let deopt_handlers = handlers.iter().filter_map(|name| structs.find(name)).collect();
        let (code, scopes) =
            (structs.get("CodeBlob::_code_offset")?, structs.get("nmethod::_scopes_data_offset")?);
        Ok(Parts::Apart { code, tables, scopes, pcs, metadata, deopt_handlers })
    }

    fn locate(&self, nmethod: u64, memory: &mut dyn Memory) -> Option<Addresses> {
        let within =
            |base: u64, field, memory: &mut dyn Memory| Some(base.wrapping_add(memory.int(nmethod, field)?));
        Some(match *self {
            Parts::Together { code, scopes, pcs, pcs_end, metadata, .. } => Addresses {
                code: memory.field(nmethod, code)?,
                pcs: within(nmethod, pcs, memory)?..within(nmethod, pcs_end, memory)?,
                scopes: memory.field(nmethod, scopes)?,
                metadata: within(nmethod, metadata, memory)?,
            },
            Parts::Apart { code, tables, scopes, pcs, ref metadata, .. } => {
                let tables = memory.field(nmethod, tables)?;
                let scopes = within(tables, scopes, memory)?;
                let metadata = match *metadata {
                    Metadata::InData { data, offset } => {
                        within(nmethod, data, memory)?.wrapping_add(memory.short(nmethod, offset)?)
                    }
                    Metadata::AfterRelocations { block, relocations_size } => {
                        within(memory.field(nmethod, block)?, relocations_size, memory)?
                    }
                };
                Addresses {
                    code: within(nmethod, code, memory)?,
                    pcs: within(tables, pcs, memory)?..scopes,
                    scopes,
                    metadata,
                }
            }
        })
    }
}
