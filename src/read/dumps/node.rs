//! JavaScript stacks from V8: `Error.stack` and `console.trace`, and `bt` in `node inspect`.
//!
//! ```text
//! Error: pause
//!     at new Entry (/home/dev/app/src/feed.js:19:21)
//!
//! debug> bt
//! #0 Entry src/feed.js:19:20
//! ```

use super::words::{is_number, numbered, place, split_parentheses};
use super::*;

pub const ERROR_STACK: Dialect = Dialect {
    label: "JavaScript stacks",
    recognises: |line| line.starts_with("at ") && has_column(line.trim_end_matches(')')),
    parser: || Box::new(error_line),
    review,
    native: false,
    depth_limit: Some((10, "run node with --stack-trace-limit=1000")),
};

pub const INSPECT: Dialect = Dialect {
    label: "node inspect backtraces",
    recognises: |line| numbered(line).is_some_and(|(_, frame)| !frame.starts_with("0x") && has_column(frame)),
    parser: || Box::new(inspect_line),
    review,
    native: false,
    depth_limit: None,
};

const ANONYMOUS: &str = "(anonymous)";

fn has_column(text: &str) -> bool {
    text.rsplit(':').take(2).filter(|part| is_number(part)).count() == 2
}

fn error_line(line: &str, dump: &mut Dump) {
    match line.trim_start().strip_prefix("at ") {
        Some(frame) => dump.spelled_frame(frame, error_frame),
        None => dump.end_stack(),
    }
}

fn error_frame(text: &str) -> Location<'_> {
    let text = text.trim_end_matches(" {").trim_start_matches("async ").trim_start_matches("new ");
    let (name, source) = split_parentheses(text).unwrap_or((ANONYMOUS, text));
    let name = name.split(" [as ").next().unwrap_or(name).trim_end();
    // `eval at f (a.js:1:2), <anonymous>:1:1` ends with the place within the evaluated text.
    let source =
        if source.starts_with("eval at ") { source.rsplit(", ").next().unwrap_or(source) } else { source };
    located(name, source)
}

fn inspect_line(line: &str, dump: &mut Dump) {
    let mut text = line.trim_start();
    while let Some(typed) = text.strip_prefix("debug>") {
        text = typed.trim_start();
    }
    if let Some((number, frame)) = numbered(text) {
        if dump.takes_frame(number) {
            dump.spelled_frame(frame, inspect_frame);
        }
    } else if text.starts_with("break in ") || text.starts_with("Break on start in ") {
        dump.pauses().stop();
    } else if line.starts_with("debug>") {
        dump.pauses().prompt();
    }
}

fn inspect_frame(text: &str) -> Location<'_> {
    let accessor = if text.starts_with("get ") || text.starts_with("set ") { 4 } else { 0 };
    let (name, source) = text.split_at(text[accessor..].find(' ').map_or(0, |space| accessor + space));
    located(name, source.trim_start())
}

/// Built-in functions have a word in the place of a file, as in `Array.map (<anonymous>)`.
fn located<'a>(name: &'a str, source: &'a str) -> Location<'a> {
    Location { name, ..place(source.trim_start_matches("file://")).unwrap_or_default() }
}

fn review(stack: &mut Stack) {
    // What a debugger evaluates runs on top of the paused code.
    let is_evaluated = |frame: &&Frame| matches!(frame.file, "<anonymous>" | "evalmachine.<anonymous>");
    let evaluated = stack.frames.iter().take_while(is_evaluated).count();
    stack.frames.drain(..evaluated);
    stack.is_main = true;
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn error_stacks_lose_the_evaluated_expression() {
        let text = "Error: pause\n    at <anonymous>:1:1\n    at /a (x)/a.js:14:55\n    at Array.map (<anonymous>)\n\
                    \x20   at new Entry (file:///a.js:19:21)\n    at async Feed.run [as go] (/a.js:30:1)\n";
        let pause = ["* Feed.run (/a.js:30);Entry (/a.js:19);Array.map;(anonymous) (/a (x)/a.js:14)"];
        assert_eq!(pauses_in(&text.repeat(2)), [pause, pause]);
    }

    #[test]
    fn stacks_of_ten_frames_are_cut_off_unless_the_limit_was_raised() {
        let stack = |depth| format!("Trace\n{}", "    at f (/a.js:1:1)\n".repeat(depth));
        let cut =
            |text: String| pauses_in(&text).iter().filter(|pause| pause[0].contains("[cut off]")).count();
        assert_eq!(cut(stack(10) + &stack(3)), 1);
        assert_eq!(cut(stack(10) + &stack(11)), 0);
    }

    #[test]
    fn a_break_counts_once_in_an_inspect_session() {
        let text = "debug> \x1b[1G\x1b[0Kbreak in a.js:12\r\n>12 x\ndebug> bt\n#0 get size a.js:12:2\n#1 (anonymous) a.js:14:7\n\
                    debug> bt\n#0 get size a.js:12:2\n#1 (anonymous) a.js:14:7\ndebug> c\n";
        let pause = ["* (anonymous) (a.js:14);get size (a.js:12)"];
        assert_eq!(pauses_in(&text.repeat(2)), [pause, pause]);
    }
}
