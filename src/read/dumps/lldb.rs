//! lldb's `bt` and `bt all`.
//!
//! ```text
//! * thread #1, name = 'thumbs', stop reason = signal SIGSTOP
//!   * frame #0: 0x00007f6704f3a2c5 libm.so.6`__pow(x=0.51, y=2.2) at w_pow_template.c:32:13
//!     frame #1: 0x00005627b9d4e35d thumbs`main [inlined] render(img=<unavailable>) at thumbs.cpp:86:53
//!     frame #2: 0x00005627b9d4e201 thumbs`_start + 33
//! ```

use super::words::{
    after_address, between, is_number, leading_number, place, split_first, split_last, without_echoes,
};
use super::*;

pub const DIALECT: Dialect = Dialect {
    label: "lldb backtraces",
    recognises: |line| frame_line(line).is_some_and(|(_, frame)| frame.contains('`')),
    parser: parser::<Lldb>,
    review: native::review,
    native: true,
    depth_limit: None,
};

#[derive(Default)]
struct Lldb {
    name: String,
}

impl Parser for Lldb {
    fn line(&mut self, line: &str, dump: &mut Dump) {
        let text = without_echoes(line.trim_start(), "^C");
        if let Some((number, frame)) = frame_line(text) {
            if dump.takes_frame(number) {
                dump.frame(parse_frame(frame, &mut self.name));
            }
        } else if let Some(header) = header(text) {
            dump.thread(header);
        } else if let Some(typed) = text.strip_prefix("(lldb)") {
            native::command(typed, dump);
        } else if text.starts_with("Process ") && text.ends_with(" stopped") {
            // One frame of each stopped thread follows. A pasted backtrace may too, without a prompt.
            dump.pauses().stop();
            dump.lone_frames_are_summaries = true;
        }
    }
}

fn frame_line(text: &str) -> Option<(usize, &str)> {
    let (number, rest) = leading_number(text.strip_prefix("* ").unwrap_or(text).strip_prefix("frame #")?)?;
    Some((number, rest.strip_prefix(": ")?))
}

fn header(text: &str) -> Option<Header<'_>> {
    let rest = text.strip_prefix("* ").unwrap_or(text).strip_prefix("thread #")?;
    // `thread list` writes `thread #1: tid = 7, ...`, and no frames follow.
    let id = rest.split([',', ':']).next().filter(|id| is_number(id))?;
    let name = between(rest, "name = '", "'").unwrap_or_default();
    Some(Header { id, name, is_main: rest.contains("com.apple.main-thread"), ..Header::default() })
}

fn parse_frame<'a>(text: &'a str, buffer: &'a mut String) -> Location<'a> {
    let Some((module, mut text)) = split_first(after_address(text).unwrap_or(text), "`") else {
        return Location { module: after_address(text).unwrap_or_default(), ..Location::default() };
    };
    for mark in [" [artificial]", " [opt]", " [inlined]", " [opt]"] {
        text = text.strip_suffix(mark).unwrap_or(text);
    }
    let located = split_last(text, " at ").and_then(|(function, text)| Some((function, place(text)?)));
    let (function, place) = located.unwrap_or((text, Location::default()));
    let function =
        split_last(function, " + ").filter(|(_, offset)| is_number(offset)).map_or(function, |f| f.0);
    let name = if function.starts_with("___lldb_unnamed_symbol") { "" } else { name(function, buffer) };
    Location { name, module, ..place }
}

/// lldb writes the arguments over the name's first parentheses, whichever those are.
fn name<'a>(function: &'a str, buffer: &'a mut String) -> &'a str {
    let has_arguments = |inside: &str| words::starts_with_argument(inside) || inside.starts_with("(null)=");
    let open =
        memchr::memchr_iter(b'(', function.as_bytes()).find(|open| has_arguments(&function[open + 1..]));
    let (name, rest) = function.split_at(open.unwrap_or(function.len()));
    let name = split_last(name, " [inlined] ").map_or(name, |(_, inlined)| inlined).trim_start_matches("::");
    let lost = match rest {
        "" => return native::without_parameters(name),
        _ if name.ends_with("operator") => "()",
        _ if rest.contains(")::operator()") => "::'lambda'::operator()",
        _ => return name,
    };
    buffer.clear();
    buffer.extend([name, lost]);
    buffer
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_summary_of_a_stop_is_no_stack() {
        let text = "Traceback (most recent call last):\n  File \"<string>\", line 1, in <module>\n\
            Process 7 stopped\n* thread #1, name = 'app', stop reason = signal SIGSTOP\n\
            \x20   frame #0: 0x01 app`f at a.c:1:2\n  thread #2\n    frame #0: 0x02 app`g at a.c:5\n\
            (lldb) bt\n* thread #1, name = 'app'\n  * frame #0: 0x01 app`f at a.c:1:2\n\
            \x20   frame #1: 0x03 app`main at a.c:9:1\n(lldb) up\nframe #1: 0x03 app`main at a.c:9:1\n";
        let pause = ["*1 app main (a.c:9);f (a.c:1)"];
        assert_eq!(pauses_in(&text.repeat(2)), [pause, pause]);
    }

    #[test]
    fn a_function_has_one_name_with_or_without_its_arguments() {
        for (frame, expected) in [
            ("app`Pool::work(this=0x01) at a.c:3:1 [opt]", "Pool::work (a.c:3)"),
            ("app`Pool::work() at a.c:3", "Pool::work (a.c:3)"),
            ("app`main [inlined] f(s=\"x at y:1\") at a.c:3", "f (a.c:3)"),
            ("app`f(s=(app`main at b.c:9:1)) at a.c:3 [inlined]", "f (a.c:3)"),
            ("app`Job::operator(this=0x01)() const at a.c:3", "Job::operator() (a.c:3)"),
            ("app`run(__closure=0x01)::'lambda'()::operator()() const", "run::'lambda'::operator()"),
            ("app`::heartbeat() at a.c:3", "heartbeat (a.c:3)"),
            ("AppKit`-[NSApplication run] + 33", "-[NSApplication run]"),
            ("libz.so`___lldb_unnamed_symbol78 + 19", ""),
        ] {
            assert_eq!(parse_frame(frame, &mut String::new()).to_string(), expected);
        }
    }
}
