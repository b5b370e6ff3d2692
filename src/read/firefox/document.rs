//! The file as it is written. Each table is stored by column. Later versions move tables from the
//! threads to `shared` and rename columns, so both places and both names are optional here.

use crate::read::{Fault, json};
use serde::Deserialize;
use serde_json::Value;

#[derive(Deserialize)]
pub struct Document {
    pub meta: Meta,
    #[serde(default)]
    pub libs: Vec<Library>,
    #[serde(default)]
    pub shared: Shared,
    pub threads: Vec<Thread>,
}

#[derive(Deserialize)]
pub struct Meta {
    /// The milliseconds between samples.
    pub interval: Option<f64>,
    #[serde(default)]
    pub categories: Vec<Category>,
}

#[derive(Deserialize)]
pub struct Category {
    pub name: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Library {
    pub name: String,
    pub path: Option<String>,
    pub debug_name: Option<String>,
    /// On Linux, the build id in hexadecimal.
    pub code_id: Option<String>,
}

#[derive(Deserialize, Default)]
#[serde(rename_all = "camelCase", default)]
pub struct Shared {
    pub string_array: Vec<String>,
    pub sources: Sources,
    pub source_location_table: SourceLocations,
    pub stack_table: Option<StackTable>,
    pub frame_table: FrameTable,
    pub func_table: FuncTable,
    pub resource_table: ResourceTable,
}

#[derive(Deserialize, Default)]
#[serde(rename_all = "camelCase", default)]
pub struct Thread {
    pub name: String,
    /// A number or a string, as is `tid`.
    pub pid: Value,
    pub tid: Value,
    pub is_main_thread: Option<bool>,
    pub samples: SampleTable,
    pub libs: Option<Vec<Library>>,
    pub string_array: Option<Vec<String>>,
    pub stack_table: Option<StackTable>,
    pub frame_table: FrameTable,
    pub func_table: FuncTable,
    pub resource_table: ResourceTable,
}

#[derive(Deserialize, Default)]
#[serde(rename_all = "camelCase", default)]
pub struct SampleTable {
    pub stack: Column,
    /// In milliseconds, as are the deltas that can stand in for it.
    pub time: Vec<f64>,
    pub time_deltas: Vec<f64>,
    pub weight: Option<Vec<f64>>,
    pub weight_type: Option<String>,
    #[serde(rename = "threadCPUDelta")]
    pub cpu_delta: Option<Vec<Option<f64>>>,
}

#[derive(Deserialize, Default)]
#[serde(rename_all = "camelCase", default)]
pub struct StackTable {
    pub frame: Column,
    pub prefix: Column,
    /// How many rows back the caller is, or 0 at a root.
    pub prefix_offset: Column,
    /// Before version 53, it overrides the frame's.
    pub category: Column,
}

#[derive(Deserialize, Default)]
#[serde(rename_all = "camelCase", default)]
pub struct FrameTable {
    pub func: Column,
    pub line: Column,
    /// From the start of the library, and already moved back into the call in a caller.
    pub address: Column,
    pub lib: Column,
    pub category: Column,
    pub original_location: Column,
}

#[derive(Deserialize, Default)]
#[serde(rename_all = "camelCase", default)]
pub struct FuncTable {
    pub name: Column,
    pub resource: Column,
    pub file_name: Column,
    pub source: Column,
    pub line_number: Column,
    pub original_location: Column,
}

#[derive(Deserialize, Default)]
#[serde(default)]
pub struct ResourceTable {
    pub lib: Column,
}

#[derive(Deserialize, Default)]
#[serde(default)]
pub struct Sources {
    pub filename: Column,
}

/// Places before compilation, found through source maps.
#[derive(Deserialize, Default)]
#[serde(default)]
pub struct SourceLocations {
    pub source: Column,
    pub line: Column,
}

/// Indices, lines or addresses. A missing value is null or -1, and the whole column can be null.
#[derive(Deserialize, Default)]
pub struct Column(Option<Vec<Cell>>);

/// Half the size of an `Option`. Addresses count from the start of a library, so they fit too.
#[derive(Deserialize)]
#[serde(from = "Option<f64>")]
struct Cell(u32);

const MISSING: u32 = u32::MAX;

impl From<Option<f64>> for Cell {
    fn from(value: Option<f64>) -> Self {
        Cell(value.filter(|&value| value >= 0.0).map_or(MISSING, |value| (value as u32).min(MISSING - 1)))
    }
}

impl Column {
    pub fn len(&self) -> usize {
        self.0.as_ref().map_or(0, Vec::len)
    }

    pub fn get(&self, row: usize) -> Option<usize> {
        let Cell(value) = *self.0.as_ref()?.get(row)?;
        (value != MISSING).then_some(value as usize)
    }

    /// The value in a row that must exist and have one.
    pub fn required(&self, row: usize, what: &str) -> Result<usize, Fault> {
        json::entry(self.0.as_deref().unwrap_or_default(), row, what)?;
        self.get(row).ok_or_else(|| Fault::new(format!("{what} {row} is incomplete")))
    }

    pub fn line(&self, row: usize) -> u32 {
        self.get(row).and_then(|line| line.try_into().ok()).unwrap_or(0)
    }
}
