//! gdb's `bt`, `bt full` and `thread apply all bt`, and pstack and gstack, which run gdb.
//!
//! ```text
//! Thread 2 (Thread 0x7f48e36196c0 (LWP 20872) "worker"):
//! #0  0x00007ffff7ca958c in operator new(unsigned long) () from /lib/libstdc++.so.6
//! #1  0x000055555555650e in fill (stock=...,
//!     rush=false) at src/inventory.cpp:47
//! ```

use super::words::{
    after_address, between, indentation, leading_number, numbered, place, split_first, split_last,
    without_echoes,
};
use super::*;

pub const DIALECT: Dialect = Dialect {
    label: "gdb backtraces",
    recognises: |line| numbered(line).is_some_and(|(_, frame)| arguments_start(frame).is_some()),
    parser: parser::<Gdb>,
    review: native::review,
    native: true,
    depth_limit: None,
};

/// The starts of lines that say that the program has stopped anew, or was let go.
const STOPS: &[&str] = &[
    "Program received signal",
    "Program stopped",
    "Attaching to ",
    "Continuing.",
    "Breakpoint ",
    "[Inferior ",
    "[Thread debugging using",
];

#[derive(Default)]
struct Gdb {
    /// The number and indentation of a frame that may go on in the next line, and its text so far.
    unfinished: Option<(usize, usize)>,
    frame: String,
    /// Where the last line starts in `frame`.
    last_line: usize,
    /// gdb's number for the last thread, and whether the numbers have been counting up from 1.
    last_thread: Option<(usize, bool)>,
    /// Whether the next frame is one that gdb shows unasked, to say where a thread stands.
    summary_is_due: bool,
}

impl Parser for Gdb {
    fn line(&mut self, line: &str, dump: &mut Dump) {
        let Some((before, answer)) = split_at_pager(line) else { return self.unpaged(line, dump) };
        for part in [before.trim_end(), answer] {
            match part {
                "" | "c" => {}
                "q" => {
                    self.end(dump);
                    dump.cut_off();
                }
                _ => self.unpaged(part, dump),
            }
        }
    }

    fn end(&mut self, dump: &mut Dump) {
        let Some((number, _)) = self.unfinished.take() else { return };
        let (location, is_whole) = parse_frame(&self.frame);
        if !is_whole {
            dump.count_unreadable_frame();
        }
        if !std::mem::take(&mut self.summary_is_due) && dump.takes_frame(number) {
            dump.frame(location);
        }
    }
}

impl Gdb {
    fn unpaged(&mut self, line: &str, dump: &mut Dump) {
        let text = line.trim_start();
        if let Some(joint) = self.joint_with(line) {
            self.frame.extend([joint, text]);
            self.last_line = self.frame.len() - text.len();
            return;
        }
        self.end(dump);
        if let Some((number, frame)) = numbered(text) {
            self.unfinished = Some((number, indentation(line)));
            frame.clone_into(&mut self.frame);
            self.last_line = 0;
        } else if text.starts_with("(gdb)") {
            self.prompt(text, dump);
        } else {
            self.chatter(without_echoes(text, "^C"), dump);
        }
    }

    fn prompt(&mut self, mut text: &str, dump: &mut Dump) {
        while let Some(rest) = text.strip_prefix("(gdb)") {
            text = rest.trim_start();
        }
        self.summary_is_due = false;
        // With commands piped in, nothing is echoed and the output follows the prompt.
        let is_output = text.starts_with(|c: char| !c.is_ascii_lowercase());
        native::command(if is_output { "" } else { text }, dump);
        if is_output {
            self.unpaged(text, dump);
        }
    }

    /// What joins a line to the unfinished frame, if it goes on with it. gdb indents where it wraps;
    /// a terminal, or the error of a pretty-printer, breaks the line anywhere.
    fn joint_with(&self, line: &str) -> Option<&'static str> {
        let (_, frame_indentation) = self.unfinished?;
        let text = line.trim_start();
        let is_local = || split_first(text, " ").is_some_and(|(_, rest)| rest.starts_with("= "));
        let is_other =
            || ["(gdb)", "Thread ", "No ", "[Inferior"].iter().any(|start| text.starts_with(start));
        if text.is_empty() || numbered(text).is_some() || is_local() || is_other() {
            None
        } else if indentation(line) > frame_indentation
            || text.starts_with("at ")
            || text.starts_with("from ")
        {
            Some(if self.frame.ends_with('(') { "" } else { " " })
        } else if self.frame.ends_with(") at") {
            Some(" ")
        } else {
            (!may_end_frame(&self.frame[self.last_line..])).then_some("")
        }
    }

    fn chatter(&mut self, text: &str, dump: &mut Dump) {
        let thread = text.strip_prefix("Thread ").and_then(thread_number);
        if let Some((number, rest)) = thread.filter(|(_, rest)| rest.starts_with(" (") && rest.ends_with(':'))
        {
            self.note_order(number, dump);
            dump.thread(header(rest));
        } else if let Some((_, rest)) = text.strip_prefix("[Switching to thread ").and_then(thread_number) {
            dump.thread(header(rest));
            self.summary_is_due = true;
        } else if text.starts_with("Core was generated by") {
            dump.pauses().stop();
            self.summary_is_due = true;
        } else if STOPS.iter().any(|stop| text.starts_with(stop))
            || thread.is_some_and(|(_, rest)| rest.contains(" received signal ") || rest.contains(" hit "))
        {
            dump.pauses().stop();
            dump.thread(Header::default());
            self.last_thread = None;
        } else if text.starts_with("(More stack frames follow") || text.starts_with("Backtrace stopped") {
            dump.cut_off();
        }
    }

    /// Threads are listed from the last to the first, or with `-ascending` from 1 up. Any other step
    /// is a new list, even if it starts with a thread not seen before.
    fn note_order(&mut self, number: usize, dump: &mut Dump) {
        let (goes_on, ascending) = match self.last_thread {
            None => (true, false),
            Some((1, true)) => (number == 2, true),
            Some((last, true)) => (number > last, true),
            Some((last, false)) => (number < last, false),
        };
        if !goes_on {
            dump.pauses().restart_listing();
        }
        let starts = !goes_on || self.last_thread.is_none();
        self.last_thread = Some((number, if starts { number == 1 } else { ascending }));
    }
}

/// What stands before and after `--Type <RET> for more, q to quit, c to continue without paging--`.
fn split_at_pager(line: &str) -> Option<(&str, &str)> {
    let (before, question) = split_first(line, "--Type <")?;
    Some((before.trim_end_matches('-'), question.split_once("--")?.1.trim_start_matches('-')))
}

/// `2`, or `1.2` with several inferiors, and the rest.
fn thread_number(text: &str) -> Option<(usize, &str)> {
    let (number, rest) = leading_number(text)?;
    rest.strip_prefix('.').map_or(Some((number, rest)), leading_number)
}

/// ` (Thread 0x7f48 (LWP 20872) "worker"):`, ` (LWP 20872 "worker"):` or ` (process 7):`.
fn header(text: &str) -> Header<'_> {
    let target = text.split_once("LWP ").map_or(text.trim_start_matches([' ', '(']), |(_, id)| id);
    let target = target.trim_start_matches("Thread ").trim_start_matches("process ");
    let id = target.split([' ', ')']).next().unwrap_or_default();
    Header { id, name: between(text, "\"", "\"").unwrap_or_default(), ..Header::default() }
}

fn may_end_frame(text: &str) -> bool {
    let has_library = text.contains("from /") || text.contains(") from ") || text.starts_with("from ");
    text.ends_with(')') || text.ends_with(" called>") || has_library || place(text).is_some()
}

/// A frame, and whether it was all there.
fn parse_frame(text: &str) -> (Location<'_>, bool) {
    let text = after_address(text).map_or(text, |rest| rest.strip_prefix("in ").unwrap_or(rest));
    let Some(start) = arguments_start(text) else {
        let is_marker = text.starts_with('<') && text.ends_with('>');
        return (Location::named(if is_marker { text } else { "" }), is_marker);
    };
    let name = if text.starts_with("??") { "" } else { &text[..start] };
    let rest = &text[start..];
    // Arguments can hold any text, so the place is looked for from the end.
    if let Some(place) = split_last(rest, ") at ").and_then(|(_, text)| place(text)) {
        return (Location { name, ..place }, true);
    }
    let library = split_last(rest, ") from ").or_else(|| split_last(rest, ") at "));
    let module = library.map(|(_, module)| module).filter(|module| !module.ends_with(')'));
    let is_whole = module.is_some() || rest.ends_with(')');
    (Location { module: module.unwrap_or_default(), ..Location::named(name) }, is_whole)
}

/// Names hold parentheses too, as in `std::function<void ()>::operator()`, but never `(name=`.
fn arguments_start(text: &str) -> Option<usize> {
    let opens = memchr::memchr_iter(b'(', text.as_bytes());
    opens.filter_map(|open| Some(text[..open].strip_suffix(' ')?.len())).find(|start| {
        let inside = &text[start + 2..];
        match inside.strip_prefix("...").unwrap_or(inside).strip_prefix(')') {
            Some(after) => after.is_empty() || after.starts_with(" at ") || after.starts_with(" from "),
            None => inside.is_empty() || words::starts_with_argument(inside),
        }
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_and_arguments_may_hold_anything() {
        let text = r#"
#0  0x00007f01 in ?? () from /lib/libm.so.6
#1  0x00007f02 in operator new(unsigned long) () from /lib/libstdc++.so.6
#2  std::function<void ()>::operator()() const (this=0x1) at f.h:5
#3  0x00005503 in operator< (a=0x2 "x) at y.c:1 (z=", b=...) at my dir/a.cpp:7
#4  0x00005504 in main ()"#;
        let stack = "* main;operator< (my dir/a.cpp:7);std::function<void ()>::operator()() const (f.h:5);\
                     operator new(unsigned long);[unknown]";
        assert_eq!(pauses_in(text), [[stack]]);
        let profile = read_bytes(text.as_bytes()).unwrap();
        assert_eq!(profile.locations(profile.samples.get(0).stack)[4].module, "/lib/libm.so.6");
    }

    #[test]
    fn wrapped_frames_are_joined_across_the_pager_and_locals_are_not() {
        let text = "#0  fill (\n    stock=..., \n\
            --Type <RET> for more, q to quit, c to continue without paging--c\n    rush=false)\n    at a.c:4\n\
            \x20       note = 0x1 \"x) at b.c:9\"\n#1  0x01 in load\n    (n=1) at a.c:8\nNo locals.\n\
            ---Type <return> to continue, or q <return> to quit---q\nQuit\n";
        assert_eq!(pauses_in(text), [["[cut off];load (a.c:8);fill (a.c:4)"]]);
    }

    #[test]
    fn a_frame_broken_by_an_error_or_the_terminal_keeps_its_line() {
        let text = "#0  fill (v=Python Exception <class 'gdb.error'>: gone\n) at a.c:4\n\
                    #1  0x01 in lo\nad (n=1) at sr\nc/a.c:8\n";
        assert_eq!(pauses_in(text), [["load (src/a.c:8);fill (a.c:4)"]]);
    }

    #[test]
    fn a_stop_counts_once_however_often_it_is_shown() {
        let stack = "#0  f () at a.c:1\n#1  0x01 in main () at a.c:9\n";
        let text = format!(
            "^C\nProgram received signal SIGINT, Interrupt.\n(gdb) bt 1\n#0  f () at a.c:1\n\
             (More stack frames follow...)\n(gdb) bt\n{stack}(gdb) up\n#1  0x01 in main () at a.c:9\n\
             (gdb) down\n#0  f () at a.c:1\n(gdb) bt full\n{stack}(gdb) c\n(gdb) bt\n{stack}\
             (gdb) thread apply all bt\nThread 1 (process 7):\n{stack}"
        );
        assert_eq!(pauses_in(&text), [["* main (a.c:9);f (a.c:1)"], ["*7 main (a.c:9);f (a.c:1)"]]);
    }

    #[test]
    fn a_stop_counts_once_when_commands_are_piped_in() {
        let stack = "(gdb) #0  f () at a.c:1\n#1  0x01 in main () at a.c:9\n";
        let text = format!("Attaching to process 7\n{stack}(gdb) #0  f () at a.c:1\n(gdb) {stack}");
        assert_eq!(pauses_in(&text.repeat(2)), [["* main (a.c:9);f (a.c:1)"]; 2]);
    }

    #[test]
    fn equal_stacks_count_each_time_when_nothing_says_the_program_stood_still() {
        assert_eq!(pauses_in(&"#0  main () at a.c:9\n".repeat(3)).len(), 3);
        assert_eq!(pauses_in(&"(gdb) bt\n#0  main () at a.c:9\n".repeat(3)).len(), 3);
    }

    #[test]
    fn a_new_thread_belongs_to_the_list_that_it_heads() {
        let sizes = |numbers: &[u32]| {
            let thread = |n| format!("Thread {n} (Thread 0x7f (LWP 1{n}) \"w\"):\n#0  f () at a.c:1\n");
            pauses_in(&numbers.iter().map(thread).collect::<String>())
                .iter()
                .map(Vec::len)
                .collect::<Vec<_>>()
        };
        assert_eq!(sizes(&[2, 1, 4, 3, 2, 1, 2, 1]), [2, 4, 2]);
        assert_eq!(sizes(&[1, 2, 1, 2, 3]), [2, 3]);
        assert_eq!(sizes(&[1, 3, 2, 1]), [1, 3]);
    }

    #[test]
    fn the_frame_shown_on_loading_a_core_or_switching_threads_is_no_stack() {
        let text = "Core was generated by `app'.\n#0  f () at a.c:1\n(gdb) thread 2\n\
                    [Switching to thread 2 (Thread 0x7f (LWP 12))]\n#0  g () at a.c:5\n\
                    (gdb) bt\n#0  g () at a.c:5\n#1  0x01 in work () at a.c:6\n";
        assert_eq!(pauses_in(text), [["12 work (a.c:6);g (a.c:5)"]]);
    }

    #[test]
    fn a_signal_handler_is_no_cost() {
        let text = "#0  on_alarm () at a.c:1\n#1  <signal handler called>\n#2  main () at a.c:9\n";
        assert_eq!(pauses_in(text), [["* main (a.c:9)"]]);
    }

    #[test]
    fn a_frame_cut_short_is_reported() {
        let profile = read_bytes(b"#0  f () at a.c:1\n#1  0x01 in g (n=1, ").unwrap();
        assert!(profile.warnings()[0].contains("cut short"));
    }
}
