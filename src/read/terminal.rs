//! Text that was copied from a terminal, a mail or a web page.

/// A line as a terminal shows it: without escape sequences, overwritten text and trailing space,
/// and with plain spaces for the no-break ones that mail and web pages put in.
pub fn as_shown<'a>(line: &'a str, buffer: &'a mut String) -> &'a str {
    let line = line.trim_end();
    if memchr::memchr3(0x1b, b'\r', 0xa0, line.as_bytes()).is_none() {
        return line;
    }
    buffer.clear();
    let mut pieces = line.split('\x1b');
    buffer.extend(pieces.next());
    for piece in pieces {
        let control = piece.strip_prefix('[').and_then(|rest| rest.split_once(|c| matches!(c, '@'..='~')));
        buffer.push_str(control.map_or(piece, |(_, text)| text));
    }
    *buffer = buffer.replace('\u{a0}', " ");
    buffer.trim_end().rsplit('\r').next().unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn colour_codes_and_overwritten_text_are_not_shown() {
        let line = "more?\r\x1b[?2004l\r#0\u{a0} \x1b[33mmain\x1b[m ()\r\x1b[K";
        assert_eq!(as_shown(line, &mut String::new()), "#0  main ()");
    }
}
