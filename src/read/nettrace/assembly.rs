//! The names of an assembly's methods, from its metadata (ECMA-335, partition II, 22 and 24). No
//! event names a method that has only ever run inlined.

use super::cursor::Cursor;

const METADATA_SIGNATURE: &[u8] = b"BSJB\x01\0\x01\0";

const MODULE: usize = 0;
const TYPE_REF: usize = 1;
const TYPE_DEF: usize = 2;
const FIELD: usize = 4;
const METHOD_DEF: usize = 6;
const PARAM: usize = 8;
const MODULE_REF: usize = 0x1a;
const TYPE_SPEC: usize = 0x1b;
const ASSEMBLY_REF: usize = 0x23;

/// The `MethodDef` table's names, which point into the heap of strings.
pub struct MethodNames {
    offsets: Vec<u32>,
    strings: Vec<u8>,
}

impl MethodNames {
    pub fn read(assembly: &[u8]) -> Option<MethodNames> {
        let root = &assembly[memchr::memmem::find(assembly, METADATA_SIGNATURE)?..];
        Some(MethodNames {
            offsets: name_offsets(Cursor(stream(root, b"#~")?))?,
            strings: stream(root, b"#Strings")?.into(),
        })
    }

    pub fn get(&self, token: u32) -> Option<&str> {
        let offset = self.offsets.get((token as usize & 0xff_ffff).checked_sub(1)?)?;
        std::ffi::CStr::from_bytes_until_nul(self.strings.get(*offset as usize..)?).ok()?.to_str().ok()
    }
}

fn stream<'a>(root: &'a [u8], wanted: &[u8]) -> Option<&'a [u8]> {
    let mut header = Cursor(root);
    let (_signature, version_length) = (header.bytes(12)?, header.u32()?);
    let (_version, _flags, count) = (header.bytes(version_length)?, header.u16()?, header.u16()?);
    for _ in 0..count {
        let (offset, size) = (header.u32()?, header.u32()?);
        let length = memchr::memchr(0, header.0)?;
        if &header.bytes((length + 1).next_multiple_of(4))?[..length] == wanted {
            return Cursor(root.get(offset as usize..)?).bytes(size);
        }
    }
    None
}

/// Tables follow each other without gaps, and an index is as wide as what it points into needs.
fn name_offsets(mut tables: Cursor) -> Option<Vec<u32>> {
    let (_version, heap_sizes, _reserved) = (tables.bytes(6)?, tables.u8()?, tables.u8()?);
    let (present, _sorted) = (tables.u64()?, tables.u64()?);
    let mut rows = [0_u64; 64];
    for table in (0..64).filter(|table| present >> table & 1 != 0) {
        rows[table] = tables.u32()?.into();
    }
    let [string, guid, blob] = [1, 2, 4].map(|wide| if heap_sizes & wide == 0 { 2 } else { 4 });
    let index = |tag_bits: u32, targets: &[usize]| {
        if targets.iter().all(|&table| rows[table] < 1 << (16 - tag_bits)) { 2 } else { 4 }
    };
    let base_type = index(2, &[TYPE_DEF, TYPE_REF, TYPE_SPEC]);
    let earlier = [
        (MODULE, 2 + string + 3 * guid),
        (TYPE_REF, index(2, &[MODULE, MODULE_REF, ASSEMBLY_REF, TYPE_REF]) + 2 * string),
        (TYPE_DEF, 4 + 2 * string + base_type + index(0, &[FIELD]) + index(0, &[METHOD_DEF])),
        (FIELD, 2 + string + blob),
    ];
    tables.bytes(earlier.iter().map(|&(table, row_bytes)| rows[table] * row_bytes).sum::<u64>())?;
    let row_bytes = 8 + string + blob + index(0, &[PARAM]);
    let name = |_| {
        let mut row = Cursor(&tables.bytes(row_bytes)?[8..]);
        if string == 2 { row.u16().map(u32::from) } else { row.u32() }
    };
    (0..rows[METHOD_DEF]).map(name).collect()
}
