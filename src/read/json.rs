//! What the JSON readers share.

use super::input::text;
use super::{Fault, Head, Input, Position};
use serde::Deserialize;

/// Whether the input is a JSON object with all these strings, as keys or values, near its start.
pub fn mentions(head: &Head, strings: &[&str]) -> bool {
    head.text.trim_start().starts_with('{')
        && strings.iter().all(|string| head.text.contains(&format!("\"{string}\"")))
}

pub fn read_text(input: &mut Input) -> Result<String, Fault> {
    input.read_whole().map(into_text)
}

/// Mends names that are not UTF-8, as the parser would refuse them.
pub fn into_text(bytes: Vec<u8>) -> String {
    String::from_utf8(bytes).unwrap_or_else(|error| text(error.as_bytes()).into_owned())
}

pub fn cut_short() -> Fault {
    Fault::new("the JSON is cut short").next_step("Copy or capture it again.")
}

pub fn parse<'a, T: Deserialize<'a>>(json: &'a str) -> Result<T, Fault> {
    serde_json::from_str(json).map_err(fault)
}

pub fn fault(error: serde_json::Error) -> Fault {
    let message = error.to_string();
    let fault = match message.rsplit_once(" at line ") {
        _ if error.is_eof() => cut_short(),
        Some((problem, _)) => Fault::new(problem),
        None => Fault::new(&message),
    };
    // Profilers write one long line, whose number would say nothing.
    fault.at(match error.line() {
        0 | 1 => Position::Byte(error.column() as u64),
        line => Position::Line(line as u64),
    })
}

/// The entry of a table at an index that came from the input.
pub fn entry<'a, T>(table: &'a [T], index: usize, what: &str) -> Result<&'a T, Fault> {
    table.get(index).ok_or_else(|| no_entry(what, index, table.len()))
}

pub fn no_entry(what: &str, index: usize, entries: usize) -> Fault {
    Fault::new(format!("it refers to {what} {index}, but has only {entries}"))
}

/// A script's URL as a path, if it is a file's.
pub fn url_as_path(url: &str) -> String {
    let Some(path) = url.strip_prefix("file://") else { return url.to_owned() };
    let has_drive = path.as_bytes().get(2) == Some(&b':');
    let mut parts = path.strip_prefix('/').filter(|_| has_drive).unwrap_or(path).split('%');
    let mut bytes = Vec::from(parts.next().unwrap_or_default());
    for part in parts {
        match part.split_at_checked(2).map(|(hex, rest)| (u8::from_str_radix(hex, 16), rest)) {
            Some((Ok(byte), rest)) => bytes.extend([byte].into_iter().chain(rest.bytes())),
            _ => bytes.extend([b'%'].into_iter().chain(part.bytes())),
        }
    }
    text(&bytes).into_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn file_urls_become_paths() {
        assert_eq!(url_as_path("file:///home/dev/my%20app/100%.js"), "/home/dev/my app/100%.js");
        assert_eq!(url_as_path("file:///C:/app/a.js"), "C:/app/a.js");
        assert_eq!(url_as_path("node:fs"), "node:fs");
    }

    #[test]
    fn a_fault_is_placed_by_byte_in_one_line_and_by_line_in_several() {
        assert_eq!(parse::<Vec<u8>>("[1,x]").unwrap_err().position, Some(Position::Byte(4)));
        assert_eq!(parse::<Vec<u8>>("[1,\nx]").unwrap_err().position, Some(Position::Line(2)));
        assert_eq!(parse::<Vec<u8>>("[1,").unwrap_err().problem, "the JSON is cut short");
    }
}
