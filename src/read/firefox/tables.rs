//! One set of stack, frame and function tables, as stacks.

use super::addresses::Addresses;
use super::document::*;
use crate::profile::{Builder, Frame, FrameId, Frames, Location, StackId};
use crate::read::json::{entry, url_as_path};
use crate::read::memo::Memo;
use crate::read::{Fault, symbols};

pub struct Tables<'a> {
    document: &'a Document,
    libraries: &'a [Library],
    strings: &'a [String],
    stacks: &'a StackTable,
    frames: &'a FrameTable,
    functions: &'a FuncTable,
    resources: &'a ResourceTable,
}

/// What a row of the stack table stands for.
#[derive(Clone, Copy, Default)]
pub struct Row {
    pub stack: StackId,
    pub is_idle: bool,
}

/// What the tables of all threads have in common.
pub struct Known {
    pub addresses: Addresses,
    pub frames: Memo<FrameId>,
}

impl<'a> Tables<'a> {
    pub fn shared(document: &'a Document) -> Option<Self> {
        let shared = &document.shared;
        Some(Tables {
            document,
            libraries: &document.libs,
            strings: &shared.string_array,
            stacks: shared.stack_table.as_ref()?,
            frames: &shared.frame_table,
            functions: &shared.func_table,
            resources: &shared.resource_table,
        })
    }

    pub fn of_thread(document: &'a Document, thread: &'a Thread) -> Option<Self> {
        Some(Tables {
            document,
            libraries: thread.libs.as_ref().unwrap_or(&document.libs),
            strings: thread.string_array.as_ref().unwrap_or(&document.shared.string_array),
            stacks: thread.stack_table.as_ref()?,
            frames: &thread.frame_table,
            functions: &thread.func_table,
            resources: &thread.resource_table,
        })
    }

    pub fn intern(&self, known: &mut Known, builder: &mut Builder) -> Result<Vec<Row>, Fault> {
        // Each row's frames, as a range of one list, since every stack looks its row up.
        let (mut frames, mut ranges) = (Vec::new(), Vec::new());
        for row in 0..self.frames.func.len() {
            let start = frames.len() as u32;
            frames.extend(self.intern_frame(row, known, &mut builder.frames)?);
            ranges.push((start, frames.len() as u32));
        }
        let mut rows = Vec::with_capacity(self.stacks.frame.len());
        for row in 0..self.stacks.frame.len() {
            let caller = self.caller(row, &rows)?;
            let frame = self.stacks.frame.required(row, "stack")?;
            let push = |stack, &frame| builder.stacks.push(stack, frame);
            let &(start, end) = entry(&ranges, frame, "frame")?;
            let stack = frames[start as usize..end as usize].iter().fold(caller.stack, push);
            let category = self.stacks.category.get(row).or(self.frames.category.get(frame));
            let category = category.and_then(|index| self.document.meta.categories.get(index));
            rows.push(Row {
                stack,
                is_idle: category.map_or(caller.is_idle, |category| category.name == "Idle"),
            });
        }
        Ok(rows)
    }

    fn caller(&self, row: usize, earlier: &[Row]) -> Result<Row, Fault> {
        let offset = self.stacks.prefix_offset.get(row).filter(|&offset| offset > 0);
        let Some(caller) = offset.map(|offset| row.wrapping_sub(offset)).or(self.stacks.prefix.get(row))
        else {
            return Ok(Row::default());
        };
        earlier
            .get(caller)
            .copied()
            .ok_or_else(|| Fault::new(format!("the caller of stack {row} does not come before it")))
    }

    /// The frames for a row, outermost first: none for a label, and several for an address at which
    /// calls were inlined.
    fn intern_frame(
        &self,
        row: usize,
        known: &mut Known,
        frames: &mut Frames,
    ) -> Result<Vec<FrameId>, Fault> {
        let function = self.frames.func.required(row, "frame")?;
        let name = self.string(self.functions.name.required(function, "function")?)?;
        if name == "(root)" {
            return Ok(Vec::new());
        }
        let through_resource = || self.resources.lib.get(self.functions.resource.get(function)?);
        let library = self.frames.lib.get(row).or_else(through_resource);
        let library = library.map(|index| entry(self.libraries, index, "library")).transpose()?;
        if let (Some(library), Some(address), true) =
            (library, self.frames.address.get(row), name.starts_with("0x"))
        {
            return Ok(known.addresses.intern(library, address as u64, name, frames));
        }
        let (generated, module) = (self.url(function)?, library.map_or("", Library::module));
        let start = self.original(self.functions.original_location.get(function))?;
        let start = start.unwrap_or((generated, self.functions.line_number.line(function)));
        let place = self.original(self.frames.original_location.get(row))?;
        let place = place.unwrap_or((generated, self.frames.line.line(row)));
        Ok(vec![known.frames.get((name, module, start, place), || {
            let (name, file) = (&symbols::readable(name), &url_as_path(start.0));
            let function =
                frames.intern_function(Location { name, module, file, line: 0, first_line: start.1 });
            let file = frames.intern_text(&url_as_path(place.0));
            frames.intern_frame(Frame { function, file, line: place.1 })
        })])
    }

    fn url(&self, function: usize) -> Result<&'a str, Fault> {
        match (self.functions.source.get(function), self.functions.file_name.get(function)) {
            (Some(source), _) => self.source(source),
            (None, Some(name)) => self.string(name),
            (None, None) => Ok(""),
        }
    }

    fn original(&self, location: Option<usize>) -> Result<Option<(&'a str, u32)>, Fault> {
        let table = &self.document.shared.source_location_table;
        let Some((row, source)) = location.and_then(|row| Some((row, table.source.get(row)?))) else {
            return Ok(None);
        };
        Ok(Some((self.source(source)?, table.line.line(row))))
    }

    fn source(&self, source: usize) -> Result<&'a str, Fault> {
        self.string(self.document.shared.sources.filename.required(source, "source")?)
    }

    fn string(&self, index: usize) -> Result<&'a str, Fault> {
        entry(self.strings, index, "string").map(String::as_str)
    }
}

impl Library {
    pub fn module(&self) -> &str {
        self.path.as_deref().filter(|path| !path.is_empty()).unwrap_or(&self.name)
    }
}
