//! From a `Method*` and a bytecode index to a name, a file and a line.

use super::numbers::Encoding;
use super::vm_structs::{Fields, Lacks, VmStructs};
use crate::native::Memory;
use crate::read::jfr::java::JavaMethod;
use foldhash::fast::RandomState;
use indexmap::IndexMap;

/// The bit of a `ConstMethod`'s flags that says that a line table follows its bytecodes.
const HAS_LINES: u64 = 1;

/// A method that has been read, at one of its lines.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct JavaFrame {
    method: u32,
    /// 0 is unknown.
    pub line: u16,
}

impl JavaFrame {
    /// A number that passes for a frame's address, and lies in no mapping.
    pub fn to_token(self) -> u64 {
        1 << 63 | u64::from(self.method) << 16 | u64::from(self.line)
    }

    pub fn from_token(token: u64) -> JavaFrame {
        JavaFrame { method: (token >> 16) as u32, line: token as u16 }
    }
}

pub struct Method {
    pub name: String,
    pub file: String,
    pub is_linkage: bool,
    /// The address and length of its bytecodes, of which a native method has none.
    bytecodes: u64,
    length: u64,
    lines: Vec<(u16, u16)>,
}

/// Where in a method a frame is.
#[derive(Clone, Copy)]
pub enum Bytecode {
    Index(u64),
    Address(u64),
    Unknown,
}

pub struct Methods {
    layout: Layout,
    /// By `Method*` and `ConstMethod*`, since a class that is unloaded frees both for others.
    known: IndexMap<(u64, u64), Method, RandomState>,
}

struct Layout {
    encoding: Encoding,
    const_method: u64,
    const_method_bytes: u64,
    constants: u64,
    flags: u64,
    code_size: u64,
    name_index: u64,
    pool_bytes: u64,
    holder: u64,
    file_name_index: u64,
    class_name: u64,
    symbol_length: u64,
    symbol_body: u64,
}

impl Methods {
    pub fn new(structs: &VmStructs, encoding: Encoding) -> Result<Methods, Lacks> {
        let layout = Layout {
            encoding,
            const_method: structs.get("Method::_constMethod")?,
            const_method_bytes: structs.get("ConstMethod")?,
            constants: structs.get("ConstMethod::_constants")?,
            flags: structs.either("ConstMethod::_flags._flags", "ConstMethod::_flags")?,
            code_size: structs.get("ConstMethod::_code_size")?,
            name_index: structs.get("ConstMethod::_name_index")?,
            pool_bytes: structs.get("ConstantPool")?,
            holder: structs.get("ConstantPool::_pool_holder")?,
            file_name_index: structs.get("ConstantPool::_source_file_name_index")?,
            class_name: structs.get("Klass::_name")?,
            symbol_length: structs.get("Symbol::_length")?,
            symbol_body: structs.get("Symbol::_body")?,
        };
        Ok(Methods { layout, known: IndexMap::default() })
    }

    /// `None` unless `pointer` is a method and the bytecode is one of its own.
    pub fn frame(&mut self, pointer: u64, at: Bytecode, memory: &mut dyn Memory) -> Option<JavaFrame> {
        let key = (pointer, memory.pointer(pointer, self.layout.const_method)?);
        let number = match self.known.get_index_of(&key) {
            Some(number) => number,
            None => self.known.insert_full(key, self.layout.read(key.1, memory)?).0,
        };
        let method = &self.known[number];
        let index = match at {
            Bytecode::Index(index) => Some(index),
            Bytecode::Address(address) if method.length > 0 => Some(address.wrapping_sub(method.bytecodes)),
            _ => None,
        };
        let line = match index {
            Some(index) if index > method.length => return None,
            Some(index) => method.line(index as u16),
            None => 0,
        };
        Some(JavaFrame { method: number as u32, line })
    }

    pub fn of(&self, frame: JavaFrame) -> &Method {
        &self.known[frame.method as usize]
    }
}

impl Method {
    fn line(&self, index: u16) -> u16 {
        let passed = self.lines.partition_point(|&(first, _)| first <= index);
        self.lines[..passed].last().map_or(0, |&(_, line)| line)
    }
}

impl Layout {
    fn read(&self, const_method: u64, memory: &mut dyn Memory) -> Option<Method> {
        let pool = memory.pointer(const_method, self.constants)?;
        let holder = memory.pointer(pool, self.holder)?;
        let class = self.symbol(memory.pointer(holder, self.class_name)?, memory)?;
        let name = self.pooled_symbol(pool, memory.short(const_method, self.name_index)?, memory)?;
        let file_name = self.pooled_symbol(pool, memory.short(pool, self.file_name_index)?, memory);
        let java = JavaMethod { class: &class, name: &name, file_name: &file_name.unwrap_or_default() };

        let bytecodes = const_method.wrapping_add(self.const_method_bytes);
        let length = memory.short(const_method, self.code_size)?;
        let lines = match memory.field(const_method, self.flags)? & HAS_LINES {
            0 => Vec::new(),
            _ => self.encoding.line_table(&mut memory.bytes(bytecodes.wrapping_add(length)))?,
        };
        Some(Method {
            name: java.full_name(),
            file: java.file(),
            is_linkage: java.is_linkage(),
            bytecodes,
            length,
            lines,
        })
    }

    /// The entries of a constant pool follow its fields. The first is not used.
    fn pooled_symbol(&self, pool: u64, index: u64, memory: &mut dyn Memory) -> Option<String> {
        let symbol = memory.pointer(pool, self.pool_bytes + 8 * index).filter(|_| index > 0)?;
        self.symbol(symbol, memory)
    }

    fn symbol(&self, symbol: u64, memory: &mut dyn Memory) -> Option<String> {
        let length = memory.short(symbol, self.symbol_length)? as usize;
        let body = memory.bytes(symbol.wrapping_add(self.symbol_body));
        // No name has a control character, but memory that is not a name soon does.
        let bytes: Vec<u8> = body.take(length).take_while(|byte| !byte.is_ascii_control()).collect();
        (length > 0 && bytes.len() == length).then(|| String::from_utf8_lossy(&bytes).into_owned())
    }
}
