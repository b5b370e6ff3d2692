//! The lines that describe one address: `address symbol+0xoffset (module)`, each perhaps followed by
//! a source line, with the calls that were inlined there first.

use super::names::{intern_symbol, module_name};
use crate::profile::{FrameId, Frames, Location, UNKNOWN};

pub const INLINED: &str = "(inlined)";

/// Whether the line is an indented address, alone or with something after it.
pub fn is_frame(line: &[u8]) -> bool {
    let address = address(line);
    line.first().is_some_and(u8::is_ascii_whitespace)
        && (1..=16).contains(&address.len())
        && address.iter().all(u8::is_ascii_hexdigit)
}

/// Whether the line is a frame as only perf pads it: a tab, and an address in 16 columns.
pub fn has_perf_layout(line: &str) -> bool {
    let field = line.as_bytes().get(..18).unwrap_or_default();
    matches!(field, [b'\t', .., last, b' '] if last.is_ascii_hexdigit())
        && is_frame(field)
        && address(field).len() == field.trim_ascii().len()
}

/// Whether the line is `file:line`, `??:0` or `module[offset]`, which perf indents by two spaces.
pub fn is_source_line(line: &[u8]) -> bool {
    let is_indented_by_two = matches!(line, [b' ', b' ', third, ..] if *third != b' ');
    let ends_like_one = |last: &u8| last.is_ascii_digit() || b"]?".contains(last);
    let place = line.strip_suffix(INLINED.as_bytes()).unwrap_or(line).trim_ascii_end();
    is_indented_by_two && place.last().is_some_and(ends_like_one)
}

pub fn address(line: &[u8]) -> &[u8] {
    line.trim_ascii_start().split(u8::is_ascii_whitespace).next().unwrap_or_default()
}

/// The frames that the lines for one address describe, innermost first.
pub fn intern(lines: &str, frames: &mut Frames) -> Vec<FrameId> {
    let mut locations: Vec<Location> = Vec::new();
    for line in lines.lines().map(str::trim_end) {
        match locations.last_mut() {
            Some(location) if is_source_line(line.as_bytes()) => (location.file, location.line) = place(line),
            _ => locations.push(parse(line)),
        }
    }
    // An inlined call names no module. It is in that of the function around it.
    let module = locations.last().map_or("", |outermost| outermost.module);
    locations.iter().map(|&location| intern_symbol(Location { module, ..location }, frames)).collect()
}

fn parse(line: &str) -> Location<'_> {
    let line = line.trim_start();
    let (symbol, module) = split_module(&line[address(line.as_bytes()).len()..]);
    let name = symbol.trim_end_matches(|c: char| c.is_ascii_hexdigit()).strip_suffix("+0x").unwrap_or(symbol);
    let name = Some(name.trim()).filter(|name| !["", "unknown"].contains(name)).unwrap_or(UNKNOWN);
    Location { name, module: module_name(module), ..Location::default() }
}

/// Splits at the ` (` that the last `)` closes. Both symbols and paths can hold parentheses.
fn split_module(text: &str) -> (&str, &str) {
    let mut depth = 0;
    let closed = |byte| {
        depth += i32::from(byte == b')') - i32::from(byte == b'(');
        depth <= 0
    };
    match text.bytes().rposition(closed) {
        Some(open) if text.ends_with(')') && text[..open].ends_with([' ', '\t']) => {
            let module = if &text[open..] == INLINED { "" } else { &text[open + 1..text.len() - 1] };
            (text[..open].trim_end(), module)
        }
        _ => (text, ""),
    }
}

fn place(line: &str) -> (&str, u32) {
    let place = line.trim_end_matches(INLINED).trim();
    match place.rsplit_once(':').map(|(file, line)| (file, line.parse())) {
        Some((file, Ok(line))) if file != "??" => (file, line),
        _ => ("", 0),
    }
}
