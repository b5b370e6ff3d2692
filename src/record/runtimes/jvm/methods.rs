//! From a `Method*` and a bytecode index to a name, a file and a line.

use super::counters::counter;
use super::numbers::Encoding;
use super::vm_structs::{Lacks, VmStructs};
use crate::native::Memory;
use crate::read::jfr::java::JavaMethod;
use crate::record::runtimes::TOKEN;
use crate::record::runtimes::fields::Fields;
use foldhash::HashMap;
use foldhash::fast::RandomState;
use indexmap::IndexSet;
use std::collections::hash_map::Entry;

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
    pub fn to_token(self) -> u64 {
        TOKEN | u64::from(self.method) << 16 | u64::from(self.line)
    }

    pub fn from_token(token: u64) -> JavaFrame {
        JavaFrame { method: (token >> 16) as u32, line: token as u16 }
    }
}

#[derive(PartialEq, Eq, Hash)]
pub struct Method {
    pub name: String,
    pub file: String,
    pub is_linkage: bool,
}

/// What a `ConstMethod` holds.
struct Body {
    /// Its index among the methods.
    method: u32,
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
    methods: IndexSet<Method, RandomState>,
    /// By `ConstMethod*`. A class that is unloaded leaves its addresses to the next that is loaded.
    bodies: HashMap<u64, Body>,
    /// The address of the count of unloaded classes, and its value when `bodies` was begun.
    unloaded_counter: Option<u64>,
    unloaded: Option<u64>,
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
    pub fn new(structs: &VmStructs, encoding: Encoding, memory: &mut dyn Memory) -> Result<Methods, Lacks> {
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
        let (methods, bodies, unloaded) = Default::default();
        let unloaded_counter = counter("java.cls.unloadedClasses", structs, memory);
        Ok(Methods { layout, methods, bodies, unloaded_counter, unloaded })
    }

    /// Called before each walk.
    pub fn forget_unloaded(&mut self, memory: &mut dyn Memory) {
        let unloaded = self.unloaded_counter.and_then(|counter| memory.word(counter));
        if std::mem::replace(&mut self.unloaded, unloaded) != unloaded {
            self.bodies.clear();
        }
    }

    /// Called now and then, for a JVM that does not count the classes that it unloads.
    pub fn forget_uncounted(&mut self) {
        if self.unloaded_counter.is_none() {
            self.bodies.clear();
        }
    }

    /// `None` unless `pointer` is a method and the bytecode is one of its own.
    pub fn frame(&mut self, pointer: u64, at: Bytecode, memory: &mut dyn Memory) -> Option<JavaFrame> {
        let body = match self.bodies.entry(memory.pointer(pointer, self.layout.const_method)?) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(new) => {
                let method = self.methods.insert_full(self.layout.method(*new.key(), memory)?).0;
                let body = self.layout.body(*new.key(), method as u32, memory)?;
                new.insert(body)
            }
        };
        let index = match at {
            Bytecode::Index(index) => Some(index),
            Bytecode::Address(address) if body.length > 0 => Some(address.wrapping_sub(body.bytecodes)),
            _ => None,
        };
        let line = match index {
            Some(index) if index > body.length => return None,
            Some(index) => body.line(index as u16),
            None => 0,
        };
        Some(JavaFrame { method: body.method, line })
    }

    pub fn of(&self, frame: JavaFrame) -> &Method {
        &self.methods[frame.method as usize]
    }
}

impl Body {
    fn line(&self, index: u16) -> u16 {
        let passed = self.lines.partition_point(|&(first, _)| first <= index);
        self.lines[..passed].last().map_or(0, |&(_, line)| line)
    }
}

impl Layout {
    fn method(&self, const_method: u64, memory: &mut dyn Memory) -> Option<Method> {
        let pool = memory.pointer(const_method, self.constants)?;
        let holder = memory.pointer(pool, self.holder)?;
        let class = self.symbol(memory.pointer(holder, self.class_name)?, memory)?;
        let name = self.pooled_symbol(pool, memory.short(const_method, self.name_index)?, memory)?;
        let file_name = self.pooled_symbol(pool, memory.short(pool, self.file_name_index)?, memory);
        let java = JavaMethod { class: &class, name: &name, file_name: &file_name.unwrap_or_default() };
        Some(Method { name: java.full_name(), file: java.file(), is_linkage: java.is_linkage() })
    }

    fn body(&self, const_method: u64, method: u32, memory: &mut dyn Memory) -> Option<Body> {
        let bytecodes = const_method.wrapping_add(self.const_method_bytes);
        let length = memory.short(const_method, self.code_size)?;
        let lines = match memory.field(const_method, self.flags)? & HAS_LINES {
            0 => Vec::new(),
            _ => self.encoding.line_table(&mut memory.bytes(bytecodes.wrapping_add(length)))?,
        };
        Some(Body { method, bytecodes, length, lines })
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
