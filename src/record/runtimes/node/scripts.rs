//! From a function and a position to its name, file and line.

use super::code::{Call, Engine};
use super::heap::{Heap, Value, words};
use super::source_map::{Point, SourceMap};
use crate::profile::Location;
use crate::read::json::url_as_path;
use crate::record::{Place, Recorder};
use anyhow::{Result, ensure};
use foldhash::HashMap;
use std::path::Path;
use std::time::{Duration, Instant};

const SCRIPT_SOURCE: u64 = 8;
const SCRIPT_NAME: u64 = 16;
const SCRIPT_LINE_OFFSET: u64 = 24;
pub const SCRIPT_ID: u64 = 64;
/// A source map is named within so many lines of the end.
const LAST_LINES: usize = 6;
const MAX_MAP_BYTES: u64 = 256 << 20;
/// A program may make scripts without end, so one that no stack has held for this long is dropped.
const KEPT_FOR: Duration = Duration::from_secs(30);

struct Script {
    file: String,
    /// The offset of each line.
    lines: Vec<u32>,
    /// What the embedder adds to line numbers.
    line_offset: i32,
    map: Option<SourceMap>,
    used: Instant,
}

/// A call with a name.
#[derive(Clone, Copy)]
pub struct Named {
    pub place: Place,
    /// Whether its file is neither Node's nor a package's.
    pub is_own: bool,
}

#[derive(Default)]
pub struct Scripts {
    /// By name, id and length. Objects move, and each worker counts ids from one.
    known: HashMap<(String, Value, u32), Script>,
}

impl Scripts {
    pub fn forget_unused(&mut self) {
        let now = Instant::now();
        self.known.retain(|_, script| now - script.used < KEPT_FOR);
    }

    /// None if the function has moved meanwhile.
    pub fn name(&mut self, call: Call, engine: &Engine, recorder: &mut Recorder) -> Option<Named> {
        engine.heap.is(call.shared, engine.layout.types.shared).then_some(())?;
        let (name, start) = name_and_start(call.shared, engine)?;
        let name = match &*name {
            "" if start == Some(0) => "<module>",
            "" => "(anonymous)",
            name => name,
        };
        let Some(script) = engine.script_of(call.shared) else {
            let built_in = Location { module: "node", ..Location::named(name) };
            return Some(Named { place: recorder.place(built_in), is_own: false });
        };
        let script = self.script(script, engine.heap, recorder)?;
        let start = start.map(|offset| script.locate(offset));
        let at = call.offset.map(|offset| script.locate(offset));
        let file = at.or(start).map_or(&*script.file, |(file, _)| file);
        let line_in_file = |point: Option<(&str, u32)>| point.filter(|it| it.0 == file).map_or(0, |it| it.1);
        let location =
            Location { name, module: "", file, line: line_in_file(at), first_line: line_in_file(start) };
        let is_own = !file.starts_with("node:") && !is_in_package(file);
        Some(Named { place: recorder.place(location), is_own })
    }

    fn script(&mut self, script: Value, heap: Heap, recorder: &mut Recorder) -> Option<&Script> {
        let identity = || {
            let length = heap.string_length(heap.field(script, SCRIPT_SOURCE)?)?;
            Some((heap.text(script, SCRIPT_NAME)?, heap.field(script, SCRIPT_ID)?, length))
        };
        let key = identity()?;
        if !self.known.contains_key(&key) {
            let source = heap.string(script, SCRIPT_SOURCE, key.2)?;
            let line_offset = heap.field(script, SCRIPT_LINE_OFFSET)?.integer()?;
            // The script itself may have been moved or collected.
            identity().filter(|again| *again == key)?;
            let (file, lines) = (file_of(&key.0), line_starts(&source));
            let last_lines = &source[lines[lines.len().saturating_sub(LAST_LINES)] as usize..];
            let map = source_map(&file, last_lines, heap, recorder);
            self.known.insert(key.clone(), Script { file, lines, line_offset, map, used: Instant::now() });
        }
        let script = self.known.get_mut(&key)?;
        script.used = Instant::now();
        Some(script)
    }
}

/// A `data:` URL holds a whole script. Loaders add a query to a file's URL to have it loaded again, and
/// a program may pass values in it.
fn file_of(name: &str) -> String {
    match name.split_once(':') {
        _ if name.is_empty() => "<eval>".to_owned(),
        Some(("data", _)) => "<data>".to_owned(),
        Some((_, rest)) if rest.starts_with("//") => {
            url_as_path(name.split(['?', '#']).next().unwrap_or(name))
        }
        _ => name.to_owned(),
    }
}

/// A bundler's source map has relative paths, which may start with that folder.
fn is_in_package(file: &str) -> bool {
    file.split('/').any(|folder| folder == "node_modules")
}

fn source_map(file: &str, last_lines: &[u16], heap: Heap, recorder: &mut Recorder) -> Option<SourceMap> {
    let read = |path: &Path| -> Result<_> {
        let path = Path::new(&format!("/proc/{}/root", heap.0)).join(path.strip_prefix("/").unwrap_or(path));
        // A pipe or a device could hold up the recording for ever.
        let found = path.metadata()?;
        ensure!(found.is_file() && found.len() <= MAX_MAP_BYTES, "it is no file of at most 256 MB");
        Ok(std::fs::read(path)?)
    };
    SourceMap::of(&String::from_utf16_lossy(last_lines), Path::new(file), read).unwrap_or_else(|error| {
        // Many packages name a map that they do not ship.
        if !is_in_package(file) {
            recorder.warn(format!("The source map of {file} is not used: {error:#}. Build it again."));
        }
        None
    })
}

impl Script {
    /// The file and line that an offset came from.
    fn locate(&self, offset: u32) -> (&str, u32) {
        let line = self.lines.partition_point(|&start| start <= offset) - 1;
        let point = Point { line: line as u32, column: offset - self.lines[line] };
        let original = self.map.as_ref().and_then(|map| map.original(point));
        original.unwrap_or((&self.file, (point.line + 1).saturating_add_signed(self.line_offset)))
    }
}

fn line_starts(source: &[u16]) -> Vec<u32> {
    let ends_line = |&index: &usize| match source[index] {
        0x0a | 0x2028 | 0x2029 => true,
        0x0d => source.get(index + 1) != Some(&0x0a),
        _ => false,
    };
    [0].into_iter().chain((0..source.len()).filter(ends_line).map(|index| index as u32 + 1)).collect()
}

/// A function's name, and the offset at which it starts.
///
/// A compiled function has them in its scope: after the variables come its name, an integer, and the name
/// that V8 inferred from an assignment, each only if it has one. Its extent comes before the variables
/// or, in older versions, after all of this.
fn name_and_start(shared: Value, Engine { heap, layout }: &Engine) -> Option<(String, Option<u32>)> {
    /// The slots for flags, parameters and the number of variables.
    const COUNTS: u64 = 3;
    /// From this many variables on, their names are in one table.
    const MANY: u64 = 75;
    let scope = heap.field(shared, layout.shared_name)?;
    if !heap.is(scope, layout.types.scope) {
        return Some((heap.text(shared, layout.shared_name)?, None));
    }
    let slot = |index: u64| 8 + 8 * index;
    let variables = u64::try_from(heap.field(scope, slot(COUNTS - 1))?.integer()?).ok()?;
    let after = layout.scope_variables + variables + if variables < MANY { variables } else { 1 };
    let rest = heap.array::<40>(scope.offset(slot(after)))?;
    // A map is the start of the next object.
    let rest: Vec<_> = words(&rest).take_while(|&value| !heap.is(value, layout.types.map)).collect();
    let mut names = (after..).take(rest.len().min(3)).filter_map(|index| heap.text(scope, slot(index)));
    let name = names.find(|name| !name.is_empty());
    let start = match layout.scope_variables > COUNTS {
        true => heap.field(scope, slot(COUNTS))?.integer(),
        false => rest.iter().skip(2).find_map(|value| value.integer()),
    };
    Some((name.unwrap_or_default(), start.and_then(|start| start.try_into().ok())))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lines_end_as_in_javascript_and_offsets_count_utf_16() {
        let source: Vec<_> = "a\r\n😀\rb\u{2028}c\n".encode_utf16().collect();
        assert_eq!(line_starts(&source), [0, 3, 6, 8, 10]);
    }

    #[test]
    fn a_url_gives_its_file_and_nothing_that_it_carries() {
        assert_eq!(file_of("file:///my%20app/a.mjs?key=1#part"), "/my app/a.mjs");
        assert_eq!(file_of("data:text/javascript,export const key = 1"), "<data>");
        assert_eq!(["/app/c#/a?.js", "node:fs", ""].map(file_of), ["/app/c#/a?.js", "node:fs", "<eval>"]);
    }
}
