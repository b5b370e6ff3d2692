//! Where one build of V8 keeps things.
//!
//! Node exports most offsets and type numbers as `v8dbg_` symbols, for debuggers. Those that it leaves out
//! follow from a neighbour or from the version, or are constants beside the code that uses them.

use super::heap::Heap;
use crate::native::Binary;
use crate::record::runtimes::symbols::loaded_symbols;
use anyhow::{Context, Result, ensure};
use std::collections::BTreeMap;
use std::ops::{Range, RangeInclusive};
use std::path::Path;

/// The major versions of V8 in Node 20 and Node 26.
pub const TESTED: RangeInclusive<u64> = 11..=14;
const VERSION: &str = "_ZN2v88internal7Version6major_E";
const BYTECODE_SIZES: &str = "_ZN2v88internal11interpreter9Bytecodes14kBytecodeSizesE";

/// The instance types of objects.
#[derive(Clone)]
pub struct Types {
    pub map: u16,
    pub functions: RangeInclusive<u16>,
    pub shared: u16,
    pub scope: u16,
    pub script: u16,
    pub bytecode: u16,
    pub code: u16,
    pub async_call: u16,
    pub promise: u16,
    pub reaction: u16,
    pub capability: u16,
}

/// Offsets in bytes from the start of an object, unless a comment says otherwise.
#[derive(Clone)]
pub struct Layout {
    pub version: u64,
    pub types: Types,
    pub function_shared: u64,
    pub function_context: u64,
    pub shared_name: u64,
    pub shared_script: u64,
    /// The index of the first variable among a scope's slots.
    pub scope_variables: u64,
    pub bytecode_start: u64,
    pub bytecode_positions: u64,
    /// The deoptimisation data of optimised code, or the bytecode of baseline code. Positions follow it.
    pub code_data: u64,
    pub instructions_start: u64,
    /// Indices in deoptimisation data.
    pub deopt_literals: u64,
    pub deopt_shared: u64,
    pub deopt_inlinings: u64,
    /// The offset of the first exit. The counts of its two kinds follow.
    pub deopt_exits: u64,
    /// The length of each bytecode: plain, wide and extra wide. Empty if the symbol was stripped.
    pub bytecode_sizes: Vec<u8>,
}

impl Layout {
    /// None if the binary, whose addresses the loader moved by `bias`, does not hold V8.
    pub fn of(path: &Path, bias: u64, heap: Heap) -> Option<Result<Layout>> {
        let binary = Binary::open(path).ok()?;
        let is_wanted = |name: &str| name.starts_with("v8dbg_") || name == VERSION || name == BYTECODE_SIZES;
        let symbols = Symbols { extents: loaded_symbols(&binary, bias, is_wanted).collect(), heap };
        symbols.extents.contains_key(VERSION).then(|| symbols.layout())
    }
}

struct Symbols<'a> {
    extents: BTreeMap<&'a str, Range<u64>>,
    heap: Heap,
}

impl Symbols<'_> {
    /// The number in the first symbol that starts so. A name ends in a C++ type, which versions respell.
    fn number(&self, start: &str) -> Result<u64> {
        let found = self.extents.range(start..).next().filter(|(name, _)| name.starts_with(start));
        let bytes = found.and_then(|(_, extent)| self.heap.array(extent.start));
        Ok(u32::from_le_bytes(bytes.with_context(|| format!("this build of V8 lacks {start}"))?).into())
    }

    fn layout(&self) -> Result<Layout> {
        let number = |name: &str| self.number(&format!("v8dbg_{name}"));
        let version = self.number(VERSION)?;
        ensure!(version >= *TESTED.start(), "it is older than Node 20");
        ensure!(number("TaggedSize")? == 8, "this build of V8 compresses pointers");
        let is_node_20 = version == 11;
        let shared_name = number("class_SharedFunctionInfo__name_or_scope_info__")?;
        let deopt_inlinings = number("DeoptimizationDataInliningPositionsIndex")?;
        let sizes = self.extents.get(BYTECODE_SIZES);
        let sizes = sizes.and_then(|extent| self.heap.bytes(extent.start, extent.end - extent.start));
        Ok(Layout {
            version,
            types: self.types()?,
            function_shared: number("class_JSFunction__shared__")?,
            function_context: number("class_JSFunction__context__")?,
            shared_name,
            shared_script: shared_name + 16,
            scope_variables: number("scopeinfo_idx_first_vars")?,
            bytecode_start: number("class_BytecodeArray__data__")?,
            bytecode_positions: if is_node_20 { 32 } else { 24 },
            code_data: if is_node_20 { 16 } else { 8 },
            instructions_start: number("class_InstructionStream__instruction_start__")?,
            deopt_literals: number("DeoptimizationDataLiteralArrayIndex")?,
            deopt_shared: deopt_inlinings.saturating_sub(1),
            deopt_inlinings,
            deopt_exits: deopt_inlinings + 1,
            bytecode_sizes: sizes.unwrap_or_default(),
        })
    }

    fn types(&self) -> Result<Types> {
        /// Class constructors and the built-in constructors have types of their own, which follow.
        const OTHER_FUNCTIONS: u16 = 15;
        let of = |class: &str| self.number(&format!("v8dbg_type_{class}__")).map(|number| number as u16);
        let function = of("JSFunction")?;
        Ok(Types {
            map: of("Map")?,
            functions: function..=function.saturating_add(OTHER_FUNCTIONS),
            shared: of("SharedFunctionInfo")?,
            scope: of("ScopeInfo")?,
            script: of("Script")?,
            bytecode: of("BytecodeArray")?,
            code: of("Code")?,
            async_call: of("JSAsyncFunctionObject")?,
            promise: of("JSPromise")?,
            reaction: of("PromiseReaction")?,
            capability: of("PromiseCapability")?,
        })
    }
}
