//! The pieces of a line that several tools spell alike.

use crate::profile::Location;
pub use crate::read::symbols::split_parentheses;
use memchr::{memchr_iter, memrchr_iter};

pub fn indentation(line: &str) -> usize {
    line.len() - line.trim_start().len()
}

/// A line without what the terminal echoed before it, such as `^C`.
#[inline]
pub fn without_echoes<'a>(mut text: &'a str, echo: &str) -> &'a str {
    while let Some(rest) = text.strip_prefix(echo) {
        text = rest;
    }
    text
}

/// The decimal number that starts a text, and the rest.
pub fn leading_number(text: &str) -> Option<(usize, &str)> {
    let (digits, rest) = text.split_at(text.bytes().take_while(u8::is_ascii_digit).count());
    Some((digits.parse().ok()?, rest))
}

/// The number and the rest of `#12 rest`.
pub fn numbered(line: &str) -> Option<(usize, &str)> {
    let (number, rest) = leading_number(line.strip_prefix('#')?)?;
    rest.starts_with(char::is_whitespace).then(|| (number, rest.trim_start()))
}

pub fn is_number(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

pub fn is_hex(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_hexdigit())
}

/// What follows a leading `0x7f12`.
pub fn after_address(text: &str) -> Option<&str> {
    let digits = text.strip_prefix("0x")?;
    Some(digits[digits.bytes().take_while(u8::is_ascii_hexdigit).count()..].trim_start())
}

/// As `str::split_once`, which takes longer to prepare its search than to search a line.
#[inline]
pub fn split_first<'a>(text: &'a str, mark: &str) -> Option<(&'a str, &'a str)> {
    memchr_iter(mark.as_bytes()[0], text.as_bytes()).find_map(|at| split_at_mark(text, at, mark))
}

/// As `str::rsplit_once`.
#[inline]
pub fn split_last<'a>(text: &'a str, mark: &str) -> Option<(&'a str, &'a str)> {
    memrchr_iter(mark.as_bytes()[0], text.as_bytes()).find_map(|at| split_at_mark(text, at, mark))
}

#[inline]
fn split_at_mark<'a>(text: &'a str, at: usize, mark: &str) -> Option<(&'a str, &'a str)> {
    let (before, rest) = text.split_at(at);
    Some((before, rest.strip_prefix(mark)?))
}

/// The text between the first `start` and the next `end`.
pub fn between<'a>(text: &'a str, start: &str, end: &str) -> Option<&'a str> {
    Some(split_first(split_first(text, start)?.1, end)?.0)
}

/// A nameless location from `file:line` or `file:line:column`.
pub fn place(text: &str) -> Option<Location<'_>> {
    fn without_number(text: &str) -> Option<(&str, u32)> {
        let (rest, number) =
            text.split_at(text.len() - text.bytes().rev().take_while(u8::is_ascii_digit).count());
        Some((rest.strip_suffix(':')?, number.parse().ok()?))
    }
    let last = without_number(text)?;
    let (file, line) = without_number(last.0).unwrap_or(last);
    Some(Location { file, line, ..Location::default() })
}

/// Whether a text starts like `count=` or `count@entry=`.
pub fn starts_with_argument(text: &str) -> bool {
    let rest = text
        .trim_start_matches(|c: char| c.is_alphanumeric() || matches!(c, '_' | '@' | '$' | '~' | '#' | '.'));
    rest.len() < text.len() && rest.starts_with('=')
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_place_may_have_a_drive_and_a_column() {
        let parts = |text| place(text).map(|place| (place.file, place.line));
        assert_eq!(parts(r"C:\src\a.rs:12:5"), Some((r"C:\src\a.rs", 12)));
        assert_eq!(parts("a.c:12"), Some(("a.c", 12)));
        assert_eq!(parts("node:internal/timers"), None);
    }
}
