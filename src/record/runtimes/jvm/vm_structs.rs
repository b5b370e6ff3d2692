//! The tables in which HotSpot describes its own structures to debuggers: `gHotSpotVMStructs` for
//! fields, `gHotSpotVMTypes` for sizes and `gHotSpotVMIntConstants` for constants.

use crate::native::Memory;
use foldhash::HashMap;

/// Far more than any table has rows or any name has bytes.
const LIMIT: u64 = 1 << 16;

/// By name: `Type::field` is its offset, or its address if it is static, and `Type` is its size.
pub struct VmStructs(HashMap<String, u64>);

impl VmStructs {
    /// `exports` has the address of each `gHotSpotVM` symbol.
    pub fn read(exports: &HashMap<String, u64>, memory: &mut dyn Memory) -> Option<VmStructs> {
        let mut table = |table: &str, columns: &[&str]| {
            let mut export = |name: String| memory.word(*exports.get(&name)?);
            let first = export(format!("gHotSpotVM{table}s"))?;
            let stride = export(format!("gHotSpotVM{table}EntryArrayStride"))?;
            let offset = |column: &&str| export(format!("gHotSpotVM{table}Entry{column}Offset"));
            let offsets: Vec<u64> = columns.iter().map(offset).collect::<Option<_>>()?;
            let row = |index: u64| -> Option<Vec<u64>> {
                let row = first.wrapping_add(index.wrapping_mul(stride));
                offsets.iter().map(|&offset| memory.field(row, offset)).collect()
            };
            Some((0..LIMIT).map_while(row).take_while(|row| row[0] != 0).collect::<Vec<_>>())
        };
        let fields = table("Struct", &["TypeName", "FieldName", "IsStatic", "Offset", "Address"])?;
        let sizes = table("Type", &["TypeName", "Size"])?;
        let constants = table("IntConstant", &["Name", "Value"])?;

        let mut values = HashMap::default();
        for row in fields {
            let name = format!("{}::{}", memory.c_string(row[0])?, memory.c_string(row[1])?);
            values.insert(name, if row[2] as u32 != 0 { row[4] } else { row[3] });
        }
        for row in sizes {
            values.insert(memory.c_string(row[0])?, row[1]);
        }
        for row in constants {
            values.insert(memory.c_string(row[0])?, row[1] as i32 as u64);
        }
        Some(VmStructs(values))
    }

    pub fn find(&self, name: &str) -> Option<u64> {
        self.0.get(name).copied()
    }

    pub fn get(&self, name: &'static str) -> Result<u64, Lacks> {
        self.find(name).ok_or(Lacks(name))
    }

    /// For a field that has moved between classes from one version to another.
    pub fn either(&self, name: &'static str, earlier_name: &str) -> Result<u64, Lacks> {
        self.get(name).or_else(|lacks| self.find(earlier_name).ok_or(lacks))
    }
}

/// The name of something that this JVM does not describe.
#[derive(Debug)]
pub struct Lacks(pub &'static str);

/// Typed reads. The JVM runs on meanwhile, so any address may be wrong and any read may fail.
pub trait Fields: Memory {
    fn field(&mut self, object: u64, offset: u64) -> Option<u64> {
        self.word(object.wrapping_add(offset))
    }

    /// A pointer that is not null.
    fn pointer(&mut self, object: u64, offset: u64) -> Option<u64> {
        self.field(object, offset).filter(|&pointer| pointer != 0)
    }

    /// An `int`, extended so that it can be added to an address with wrapping.
    fn int(&mut self, object: u64, offset: u64) -> Option<u64> {
        Some(self.field(object, offset)? as i32 as u64)
    }

    fn short(&mut self, object: u64, offset: u64) -> Option<u64> {
        Some(self.field(object, offset)? & 0xffff)
    }

    /// Reads aligned words, so that none reaches into a page that is not mapped.
    fn byte(&mut self, address: u64) -> Option<u8> {
        Some(self.word(address & !7)?.to_le_bytes()[address as usize & 7])
    }

    fn bytes(&mut self, start: u64) -> impl Iterator<Item = u8> {
        (0..).map_while(move |index| self.byte(start.wrapping_add(index)))
    }

    fn c_string(&mut self, start: u64) -> Option<String> {
        String::from_utf8(self.bytes(start).take(LIMIT as usize).take_while(|&byte| byte != 0).collect()).ok()
    }
}

impl Fields for dyn Memory + '_ {}
