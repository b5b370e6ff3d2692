//! `py-spy dump`, with any of `--native`, `--locals` and `--subprocesses`.
//!
//! ```text
//! Process 15261: python report.py
//! Thread 15263 (active+gil): "report"
//!     deepcopy (copy.py:177)
//! ```

use super::words::{between, indentation, is_hex, is_number, place, split_parentheses};
use super::*;

pub const DIALECT: Dialect = Dialect {
    label: "py-spy dumps",
    recognises: |line| header(line).is_some(),
    parser: parser::<PySpy>,
    review: |_| {},
    native: false,
    depth_limit: None,
};

#[derive(Default)]
struct PySpy {
    /// Whether a process has been named that is not a child of the one before.
    pause_is_due: bool,
    /// The indentation of `Arguments:` or `Locals:`, while their values are being listed.
    values: Option<usize>,
}

impl Parser for PySpy {
    fn line(&mut self, line: &str, dump: &mut Dump) {
        let text = line.trim_start();
        self.values = self.values.filter(|&heading| indentation(line) > heading);
        if self.values.is_some() {
            return;
        }
        if let Some(header) = header(text) {
            if std::mem::take(&mut self.pause_is_due) {
                dump.pauses().begin();
            }
            dump.thread(header);
        } else if text.starts_with("Process ") || text.starts_with("Parent Process ") {
            self.pause_is_due = text.starts_with("Process ");
        } else if matches!(text, "Arguments:" | "Locals:") {
            self.values = Some(indentation(line));
        } else if !self.pause_is_due
            && let Some(frame) = dump.locations.spelled(text, frame)
        {
            dump.push(frame);
        }
    }
}

fn header(text: &str) -> Option<Header<'_>> {
    let (id, rest) = text.strip_prefix("Thread ")?.split_once(" (")?;
    let state = match rest.split([')', '+']).next()? {
        "active" => State::Running,
        "idle" => State::Blocked,
        "gil" => State::Unknown,
        _ => return None,
    };
    let name = between(rest, "\"", "\"").unwrap_or_default();
    let is_id = is_number(id) || id.strip_prefix("0x").is_some_and(is_hex);
    is_id.then_some(Header { id, name, is_main: name == "MainThread", state })
}

/// A native frame without debug information has its library in the place of a file and line.
fn frame(text: &str) -> Option<Location<'_>> {
    let (name, source) = split_parentheses(text)?;
    let name = name.strip_suffix(' ').filter(|name| !name.starts_with("Python v"))?;
    let name = if name.starts_with("0x") { "" } else { name };
    Some(Location { name, ..place(source).unwrap_or(Location { module: source, ..Location::default() }) })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn locals_are_no_frames_and_a_child_shares_its_parents_pause() {
        let text = r#"Process 7: python app.py
Python v3.11.7 (/usr/bin/python3.11)

Thread 7 (idle): "MainThread"
    0x7f12 (libc.so.6)
    wait (app.py:3)
        Arguments:
            pair: (1, 2)
    <module> (app.py:9)

Process 8: python child.py
Python v3.11.7 (/usr/bin/python3.11)
Parent Process 7: python app.py

Thread 8 (active+gil)
    <module> (child.py:1)
"#;
        let pause = [
            "*7 MainThread Blocked <module> (app.py:9);wait (app.py:3);[unknown]",
            "8 Running <module> (child.py:1)",
        ];
        assert_eq!(pauses_in(&text.repeat(2)), [pause, pause]);
    }
}
