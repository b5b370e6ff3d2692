//! The tables in which HotSpot describes its own structures to debuggers: `gHotSpotVMStructs` for
//! fields, `gHotSpotVMTypes` for sizes and `gHotSpotVMIntConstants` for constants.

use crate::native::Memory;
use crate::record::runtimes::fields::Fields;
use foldhash::HashMap;

/// Far more than any table has.
const MAX_ROWS: u64 = 1 << 16;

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
            Some((0..MAX_ROWS).map_while(row).take_while(|row| row[0] != 0).collect::<Vec<_>>())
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
