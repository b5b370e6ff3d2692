//! The pieces of a line that several tools spell alike.

use crate::profile::Location;
pub use crate::read::symbols::split_parentheses;

pub fn indentation(line: &str) -> usize {
    line.len() - line.trim_start().len()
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
    Some(text.strip_prefix("0x")?.trim_start_matches(|c: char| c.is_ascii_hexdigit()).trim_start())
}

/// The text between the first `start` and the next `end`.
pub fn between<'a>(text: &'a str, start: &str, end: &str) -> Option<&'a str> {
    Some(text.split_once(start)?.1.split_once(end)?.0)
}

/// A nameless location from `file:line` or `file:line:column`.
pub fn place(text: &str) -> Option<Location<'_>> {
    fn without_number(text: &str) -> Option<(&str, u32)> {
        let (rest, number) = text.rsplit_once(':')?;
        Some((rest, number.parse().ok()?))
    }
    let last = without_number(text)?;
    let (file, line) = without_number(last.0).unwrap_or(last);
    Some(Location { file, line, ..Location::default() })
}

/// Whether a text starts like `count=` or `count@entry=`.
pub fn starts_with_argument(text: &str) -> bool {
    let rest = text.trim_start_matches(|c: char| c.is_alphanumeric() || "_@$~#.".contains(c));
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
