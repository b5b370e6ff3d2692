//! perf's names for code, as frames. Both the text and perf.data are read through this.

use crate::profile::{FrameId, Frames, Location};
use crate::read::json::url_as_path;
use crate::read::symbols;

/// perf's name for a module, as the other readers spell it.
pub fn module_name(name: &str) -> &str {
    match name {
        "[unknown]" | "unknown" => "",
        _ if name.starts_with("[kernel.kallsyms]") => "[kernel]",
        _ => name.trim_end_matches(" (deleted)"),
    }
}

pub fn intern_symbol(location: Location, frames: &mut Frames) -> FrameId {
    let is_generated = location.module.ends_with(".map");
    match is_generated.then(|| javascript(location.name).or_else(|| python(location.name))).flatten() {
        Some(function) => frames.intern(Location { file: &url_as_path(function.file), ..function }),
        None => frames.intern_native(Location { name: &symbols::readable(location.name), ..location }),
    }
}

/// V8's `JS:*price /app/orders.js:1:15`. The mark after the colon is the compiler's tier, and one
/// function passes through several.
fn javascript(symbol: &str) -> Option<Location<'_>> {
    let (kind, rest) = symbol.split_once(':')?;
    let kinds = ["JS", "LazyCompile", "Function", "InterpretedFunction", "Script", "Eval"];
    let rest = kinds.contains(&kind).then(|| rest.trim_start_matches(['*', '~', '^', '+']))?;
    let (name, place) = rest.split_at(rest.find(" /").or_else(|| rest.rfind(' '))?);
    let (before, last) = split_number(place.trim_start())?;
    let (file, first_line) = split_number(before).unwrap_or((before, last));
    Some(Location { file, first_line, ..Location::named(if name.is_empty() { "(anonymous)" } else { name }) })
}

/// CPython's `py::price:/app/orders.py`.
fn python(symbol: &str) -> Option<Location<'_>> {
    let (name, file) = symbol.strip_prefix("py::")?.split_once(':')?;
    Some(Location { file, ..Location::named(name) })
}

fn split_number(text: &str) -> Option<(&str, u32)> {
    let (before, number) = text.rsplit_once(':')?;
    Some((before, number.parse().ok()?))
}
