//! The names of an assembly's methods and the calls in them, from its metadata (ECMA-335, partition
//! II, 22 to 25). No event names a method that has only ever run inlined, or says where it was called.

use crate::read::cursor::Cursor;
use std::ffi::CStr;
use std::ops::Range;

const METADATA_SIGNATURE: &[u8] = b"BSJB\x01\0\x01\0";

const MODULE: usize = 0;
const TYPE_REF: usize = 1;
const TYPE_DEF: usize = 2;
const FIELD: usize = 4;
const METHOD_DEF: usize = 6;
const PARAM: usize = 8;
const INTERFACE_IMPL: usize = 9;
const MEMBER_REF: usize = 0xa;
const MODULE_REF: usize = 0x1a;
const TYPE_SPEC: usize = 0x1b;
const ASSEMBLY_REF: usize = 0x23;

/// `call`, `callvirt` and `newobj`, each followed by a token.
const CALLS: [u8; 3] = [0x28, 0x6f, 0x73];
/// The JIT inlines no method that is larger, unless it is told to.
const INLINED_BYTES: u32 = 16 << 10;

pub struct Assembly {
    file: Vec<u8>,
    strings: Range<usize>,
    /// Each `MethodDef`'s name, as an offset in `strings`, and the address of its IL.
    methods: Vec<(u32, u32)>,
    /// The name of each `MemberRef`, by which methods of other assemblies and of generic types are called.
    references: Vec<u32>,
}

impl Assembly {
    pub fn read(file: Vec<u8>) -> Option<Assembly> {
        let root = memchr::memmem::find(&file, METADATA_SIGNATURE)?;
        let (tables, strings) = (stream(&file, root, b"#~")?, stream(&file, root, b"#Strings")?);
        let mut tables = Tables::open(Cursor(file.get(tables)?))?;
        let (methods, references) = (tables.methods()?, tables.references()?);
        Some(Assembly { file, strings, methods, references })
    }

    /// The name, without its type's, of the method with this token.
    pub fn name(&self, token: u32) -> Option<&str> {
        let offset = match (token >> 24) as usize {
            METHOD_DEF => self.methods.get(row(token)?)?.0,
            MEMBER_REF => *self.references.get(row(token)?)?,
            _ => return None,
        };
        let strings = self.file.get(self.strings.clone())?;
        CStr::from_bytes_until_nul(strings.get(offset as usize..)?).ok()?.to_str().ok()
    }

    /// The IL offsets at which a method calls any method of this name. Other bytes hardly ever spell
    /// such a call, so the instructions are not decoded.
    pub fn calls(&self, caller: u32, callee: &str) -> Vec<u32> {
        let is_call = |bytes: &[u8]| {
            CALLS.contains(&bytes[0])
                && Cursor(&bytes[1..]).u32().and_then(|token| self.name(token)) == Some(callee)
        };
        let windows = (0..).zip(self.instructions(caller).unwrap_or_default().windows(5));
        windows.filter(|(_, bytes)| is_call(bytes)).map(|(offset, _)| offset).collect()
    }

    /// A small method's header is one byte with its size, and that of any other is twelve.
    fn instructions(&self, token: u32) -> Option<&[u8]> {
        let mut body = self.at_address(self.methods.get(row(token)?)?.1)?;
        let first = body.u8()?;
        if first & 3 == 2 {
            return body.bytes(first >> 2);
        }
        let (_flags_and_stack, size, _locals) = (body.bytes(3)?, body.u32()?, body.u32()?);
        body.bytes(size).filter(|_| size <= INLINED_BYTES)
    }

    /// The file from what is loaded at an address on, by the PE file's table of sections.
    fn at_address(&self, address: u32) -> Option<Cursor<'_>> {
        let from = |offset: u32| self.file.get(offset as usize..).map(Cursor);
        let mut header = from(from(0x3c)?.u32()?)?;
        let (_machine, sections, _symbols) = (header.bytes(6)?, header.u16()?, header.bytes(12)?);
        let (optional_bytes, _flags) = (header.u16()?, header.u16()?);
        header.bytes(optional_bytes)?;
        (0..sections).find_map(|_| {
            let mut section = Cursor(&header.bytes(40)?[12..]);
            let (start, size, offset) = (section.u32()?, section.u32()?, section.u32()?);
            from(offset.checked_add(address.checked_sub(start).filter(|&within| within < size)?)?)
        })
    }
}

fn row(token: u32) -> Option<usize> {
    (token as usize & 0xff_ffff).checked_sub(1)
}

fn stream(file: &[u8], root: usize, wanted: &[u8]) -> Option<Range<usize>> {
    let mut header = Cursor(&file[root..]);
    let (_signature, version_length) = (header.bytes(12)?, header.u32()?);
    let (_version, _flags, count) = (header.bytes(version_length)?, header.u16()?, header.u16()?);
    for _ in 0..count {
        let (start, size) = (root + header.u32()? as usize, header.u32()? as usize);
        let length = memchr::memchr(0, header.0)?;
        if &header.bytes((length + 1).next_multiple_of(4))?[..length] == wanted {
            return Some(start..start + size);
        }
    }
    None
}

/// Tables follow each other without gaps, and an index is as wide as what it points into needs.
struct Tables<'a> {
    rest: Cursor<'a>,
    rows: [u64; 64],
    string: u64,
    guid: u64,
    blob: u64,
}

impl<'a> Tables<'a> {
    fn open(mut rest: Cursor<'a>) -> Option<Self> {
        let (_version, heap_sizes, _reserved) = (rest.bytes(6)?, rest.u8()?, rest.u8()?);
        let (present, _sorted) = (rest.u64()?, rest.u64()?);
        let mut rows = [0; 64];
        for table in (0..64).filter(|table| present >> table & 1 != 0) {
            rows[table] = rest.u32()?.into();
        }
        let [string, guid, blob] = [1, 2, 4].map(|wide| if heap_sizes & wide == 0 { 2 } else { 4 });
        Some(Tables { rest, rows, string, guid, blob })
    }

    fn methods(&mut self) -> Option<Vec<(u32, u32)>> {
        let Tables { string, guid, blob, .. } = *self;
        let members = self.index(0, &[FIELD]) + self.index(0, &[METHOD_DEF]);
        self.skip(MODULE, 2 + string + 3 * guid)?;
        self.skip(TYPE_REF, self.index(2, &[MODULE, MODULE_REF, ASSEMBLY_REF, TYPE_REF]) + 2 * string)?;
        self.skip(TYPE_DEF, 4 + 2 * string + self.any_type() + members)?;
        self.skip(FIELD, 2 + string + blob)?;
        let after_name = blob + self.index(0, &[PARAM]);
        let count = self.rows[METHOD_DEF];
        let method = |_| {
            let address = self.rest.u32()?;
            Some((self.name_between(4, after_name)?, address))
        };
        (0..count).map(method).collect()
    }

    /// Follows `methods`.
    fn references(&mut self) -> Option<Vec<u32>> {
        self.skip(PARAM, 4 + self.string)?;
        self.skip(INTERFACE_IMPL, self.index(0, &[TYPE_DEF]) + self.any_type())?;
        let owner = self.index(3, &[TYPE_DEF, TYPE_REF, MODULE_REF, METHOD_DEF, TYPE_SPEC]);
        (0..self.rows[MEMBER_REF]).map(|_| self.name_between(owner, self.blob)).collect()
    }

    fn index(&self, tag_bits: u32, targets: &[usize]) -> u64 {
        if targets.iter().all(|&table| self.rows[table] < 1 << (16 - tag_bits)) { 2 } else { 4 }
    }

    fn any_type(&self) -> u64 {
        self.index(2, &[TYPE_DEF, TYPE_REF, TYPE_SPEC])
    }

    fn skip(&mut self, table: usize, row_bytes: u64) -> Option<()> {
        self.rest.bytes(self.rows[table] * row_bytes).map(drop)
    }

    fn name_between(&mut self, before: u64, after: u64) -> Option<u32> {
        let mut name = Cursor(&self.rest.bytes(before + self.string + after)?[before as usize..]);
        if self.string == 2 { name.u16().map(u32::from) } else { name.u32() }
    }
}
