//! The stacks that Python prints itself: tracebacks, outermost frame first, and faulthandler's
//! dumps, innermost first.
//!
//! ```text
//! Traceback (most recent call last):
//!   File "report.py", line 41, in <module>
//!     main()
//! KeyboardInterrupt
//!
//! Current thread 0x00007fdc42a1cb80 (most recent call first):
//!   File "report.py", line 41 in <module>
//! ```

use super::words::{between, indentation, leading_number};
use super::*;

pub const TRACEBACK: Dialect = Dialect {
    label: "Python tracebacks",
    recognises: |line| frame(line).is_some(),
    parser: parser::<Traceback>,
    review: |stack| {
        stack.frames.reverse();
        tell_main(stack);
    },
    native: false,
    depth_limit: None,
};

pub const FAULTHANDLER: Dialect = Dialect {
    label: "Python faulthandler dumps",
    recognises: |line| line.ends_with(INNERMOST_FIRST),
    parser: || Box::new(faulthandler_line),
    review: tell_main,
    native: false,
    depth_limit: None,
};

const INNERMOST_FIRST: &str = "(most recent call first):";
const MAIN_ROOTS: &[&str] = &["<module>", "_run_module_as_main"];

#[derive(Default)]
struct Traceback {
    /// Whether the open stack began with `Traceback`, and so ends with an exception.
    is_raised: bool,
    /// The indentation of the last frame, while its source lines may follow.
    frame_indentation: Option<usize>,
    source_is_due: bool,
}

impl Parser for Traceback {
    fn line(&mut self, line: &str, dump: &mut Dump) {
        let text = line.trim_start();
        let source_is_due = std::mem::take(&mut self.source_is_due);
        if text.starts_with("File ")
            && let Some(frame) = dump.locations.spelled(text, frame)
        {
            let location = dump.locations.get(frame);
            // `print_stack` writes no heading, so only the same root again shows the next stack.
            let is_root = |root: Location| (root.name, root.file) == (location.name, location.file);
            let starts = MAIN_ROOTS.contains(&location.name) || location.name == "_bootstrap";
            if !self.is_raised && starts && dump.listed(0).is_some_and(is_root) {
                dump.end_stack();
            }
            dump.push(frame);
            (self.frame_indentation, self.source_is_due) = (Some(indentation(line)), true);
        } else if text.ends_with("(most recent call last):") {
            dump.end_stack();
            *self = Traceback { is_raised: text.contains("Traceback"), ..Traceback::default() };
        } else if text.starts_with("During handling of the above")
            || text.starts_with("The above exception was")
        {
            dump.pauses().hold();
        } else if self
            .frame_indentation
            .is_some_and(|frame| indentation(line) >= frame && indentation(line) > 0)
        {
            if source_is_due && (text.contains("print_stack()") || text.contains("format_stack()")) {
                dump.truncate(dump.depth().saturating_sub(1));
            } else if source_is_due {
                dump.source_line(text);
            }
        } else if !text.is_empty() || !self.is_raised {
            self.end_stack(text, dump);
        }
    }
}

impl Traceback {
    fn end_stack(&mut self, last_line: &str, dump: &mut Dump) {
        if dump.depth() == 0 {
            return;
        }
        if self.is_raised && !last_line.starts_with("KeyboardInterrupt") {
            dump.error();
        }
        dump.pauses().release();
        *self = Traceback::default();
    }
}

fn faulthandler_line(line: &str, dump: &mut Dump) {
    let text = line.trim_start();
    let parse = |text| frame(text).filter(|_| !text.contains(", in "));
    if text.starts_with("File ")
        && let Some(frame) = dump.locations.spelled(text, parse)
    {
        dump.push(frame);
    } else if text.ends_with(INNERMOST_FIRST) {
        // Nothing separates dumps, but the main thread comes last in each.
        let root = dump.depth().checked_sub(1).and_then(|last| dump.listed(last));
        if root.is_some_and(|root| MAIN_ROOTS.contains(&root.name)) {
            dump.pauses().begin();
        }
        let id = text.split(' ').find(|word| word.starts_with("0x")).unwrap_or_default();
        dump.thread(Header { id, name: between(text, "[", "]").unwrap_or_default(), ..Header::default() });
    } else if text.starts_with("Timeout (") || text.starts_with("Fatal Python error") {
        dump.pauses().begin();
    } else if text == "..." {
        dump.cut_off();
    }
}

fn tell_main(stack: &mut Stack) {
    stack.is_main = stack.frames.last().is_some_and(|root| MAIN_ROOTS.contains(&root.name));
}

fn frame(text: &str) -> Option<Location<'_>> {
    let (file, rest) = text.strip_prefix("File \"")?.rsplit_once("\", line ")?;
    let line = leading_number(rest).and_then(|(line, _)| line.try_into().ok()).unwrap_or(0);
    Some(Location { name: rest.split_once(" in ")?.1, file, line, ..Location::default() })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn traceback(line: u32, exception: &str) -> String {
        format!(
            "^CTraceback (most recent call last):\n  File \"a.py\", line 9, in <module>\n    f()\n\
             \x20 File \"a.py\", line {line}, in f\n    x = g(y)\n        ^^^^\n{exception}\n"
        )
    }

    #[test]
    fn interrupts_are_pauses_and_errors_beside_them_are_not() {
        let interrupt = traceback(2, "KeyboardInterrupt");
        let text = [&interrupt, &traceback(3, "KeyError: 1"), &interrupt].map(String::as_str).concat();
        let pause = ["* <module> (a.py:9);f (a.py:2)"];
        assert_eq!(pauses_in(&text), [pause, pause]);
        let profile = read_bytes(text.as_bytes()).unwrap();
        assert!(profile.warnings()[0].ends_with(": 1"));
        assert!(profile.source_lines.values().any(|text| text == "x = g(y)"));
    }

    #[test]
    fn errors_alone_are_read_with_a_warning() {
        let profile = read_bytes(traceback(2, "TimeoutError").repeat(2).as_bytes()).unwrap();
        assert_eq!(profile.samples.len(), 2);
        assert!(profile.warnings()[0].contains("timer"));
    }

    #[test]
    fn a_chain_of_interrupts_is_one_pause() {
        let interrupt = traceback(2, "KeyboardInterrupt");
        let chain = format!(
            "{interrupt}\nDuring handling of the above exception, another exception occurred:\n\n{interrupt}"
        );
        assert_eq!(pauses_in(&chain.repeat(2)).len(), 2);
    }

    #[test]
    fn printed_stacks_are_split_at_their_root_and_lose_the_printing_frame() {
        let text = "  File \"a.py\", line 9, in <module>\n    f()\n  File \"a.py\", line 1, in on_alarm\n    traceback.print_stack()\n";
        assert_eq!(pauses_in(&text.repeat(2)), [["* <module> (a.py:9)"], ["* <module> (a.py:9)"]]);
    }

    #[test]
    fn the_main_thread_ends_a_faulthandler_dump() {
        let main = "Current thread 0x1 (most recent call first):\n  File \"a.py\", line 2 in f\n  File \"a.py\", line 9 in <module>\n";
        let worker = "Thread 0x2 [io] (most recent call first):\n  File \"a.py\", line 5 in g\n  ...\n\n";
        let stack = "*0x1 <module> (a.py:9);f (a.py:2)";
        assert_eq!(
            pauses_in(&[main, worker, main].concat()),
            [&[stack][..], &["0x2 io [cut off];g (a.py:5)", stack]]
        );
    }
}
