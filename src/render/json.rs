//! Results as JSON.

use super::labels::is_harmful;
use serde::Serialize;
use serde_json::ser::{Formatter, Serializer};
use std::io::{self, Write};

pub fn write(out: impl Write, value: &impl Serialize) -> io::Result<()> {
    let mut serializer = Serializer::with_formatter(out, Terse);
    value.serialize(&mut serializer)?;
    serializer.into_inner().write_all(b"\n")
}

/// Compact JSON that is safe to print on a terminal, with whole numbers written as such.
struct Terse;

impl Formatter for Terse {
    fn write_f64<W: Write + ?Sized>(&mut self, out: &mut W, value: f64) -> io::Result<()> {
        if value.fract() == 0.0 && value.abs() < 1e15 {
            self.write_i64(out, value as i64)
        } else {
            serde_json::ser::CompactFormatter.write_f64(out, value)
        }
    }

    /// JSON itself only requires the C0 controls to be escaped.
    fn write_string_fragment<W: Write + ?Sized>(&mut self, out: &mut W, text: &str) -> io::Result<()> {
        if text.is_ascii() && !text.contains('\x7f') {
            return out.write_all(text.as_bytes());
        }
        let mut written = 0;
        for (at, harmful) in text.char_indices().filter(|&(_, character)| is_harmful(character)) {
            write!(out, "{}\\u{:04x}", &text[written..at], u32::from(harmful))?;
            written = at + harmful.len_utf8();
        }
        out.write_all(&text.as_bytes()[written..])
    }
}
