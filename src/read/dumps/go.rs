//! Goroutine dumps: `runtime.Stack`, SIGQUIT, and the goroutine profile with `debug=2` or `debug=1`.
//!
//! ```text
//! goroutine 9 [runnable]:
//! main.(*Scorer).links(0xc000012345, {0x4f54c4, 0x1a})
//!         /home/dev/app/crawl.go:19 +0x77
//!
//! 2 @ 0x43a0d6 0x4a1b2c
//! #       0x4a1b2b        main.(*Scorer).links+0x76       /home/dev/app/crawl.go:19
//! ```

use super::words::{after_address, between, is_number, leading_number, place, split_last, without_echoes};
use super::*;

pub const DIALECT: Dialect = Dialect {
    label: "goroutine dumps",
    recognises: |line| header(line).is_some() || line.starts_with(GROUPED),
    parser: parser::<Go>,
    review,
    native: false,
    depth_limit: None,
};

const GROUPED: &str = "goroutine profile: total ";
const DUMPERS: &[&str] = &[
    "runtime.Stack",
    "runtime/debug.Stack",
    "runtime/debug.PrintStack",
    "runtime/pprof.(*Profile).WriteTo",
    "runtime.sigtramp",
];

#[derive(Default)]
struct Go {
    /// Whether the runtime wrote this dump on a signal. If not, a goroutine asked for it.
    by_signal: bool,
    /// False outside a goroutine's own frames, as after `created by`.
    in_stack: bool,
    /// The name on the last line, which is a frame if a place follows.
    function: String,
}

impl Parser for Go {
    fn line(&mut self, line: &str, dump: &mut Dump) {
        let text = without_echoes(line.trim_start(), "^\\");
        if let Some((id, status)) = header(text) {
            self.goroutine(id, status, dump);
        } else if text.starts_with("SIGQUIT: ") || text.starts_with("SIGABRT: ") || text.starts_with(GROUPED)
        {
            *self = Go { by_signal: !text.starts_with(GROUPED), ..Go::default() };
            dump.pauses().begin();
        } else if let Some((count, _)) = leading_number(text).filter(|(_, rest)| rest.starts_with(" @")) {
            dump.group(count as u64);
        } else if let Some(frame) = text.strip_prefix('#').and_then(|rest| after_address(rest.trim_start())) {
            dump.spelled_frame(frame, |frame| grouped_frame(frame).unwrap_or_default());
        } else if text.starts_with("created by ") || text.starts_with("[originating from") {
            self.in_stack = false;
        } else if self.in_stack {
            self.stack_line(text, dump);
        }
    }
}

impl Go {
    fn goroutine(&mut self, id: &str, status: &str, dump: &mut Dump) {
        let state = match status.split([',', ' ']).next() {
            // The others were stopped for the dump, and the one that asked for it comes first.
            Some("running") if !self.by_signal => {
                dump.pauses().begin();
                State::Observer
            }
            // Goroutine 0 is the stack of the system thread that took the signal.
            _ if id == "0" => State::Observer,
            Some("running" | "runnable" | "preempted" | "copystack") => State::Running,
            _ if status.starts_with("GC assist marking") => State::Running,
            // It may be in C code as well as in the kernel.
            Some("syscall") => State::Unknown,
            Some("chan" | "select" | "semacquire" | "coroutine") => State::Waiting,
            _ if status.starts_with("sync.") => State::Waiting,
            _ => State::Blocked,
        };
        self.in_stack = true;
        dump.thread(Header { id, name: "", is_main: id == "1", state });
    }

    fn stack_line(&mut self, text: &str, dump: &mut Dump) {
        if let Some(place) = (!self.function.is_empty()).then(|| place(without_addresses(text))).flatten() {
            dump.frame(Location { name: &self.function, ..place });
        } else if text == "...additional frames elided..." {
            dump.cut_off();
        } else if text.ends_with(" frames elided...") {
            dump.frame(Location::default());
        }
        let call = text.strip_suffix(')').and_then(|text| split_last(text, "("));
        call.map_or("", |(name, _)| name).clone_into(&mut self.function);
    }
}

/// What stands before ` +0x77` or ` fp=0xc0 sp=0xb8 pc=0x4a`.
fn without_addresses(text: &str) -> &str {
    let is_end =
        |&space: &usize| [" +0x", " fp=0x", " pc=0x"].iter().any(|end| text[space..].starts_with(end));
    memchr::memchr_iter(b' ', text.as_bytes()).find(is_end).map_or(text, |end| &text[..end])
}

fn review(stack: &mut Stack) {
    // No code runs in `goexit`: it only marks the end of a stack.
    stack.frames.pop_if(|root| root.name == "runtime.goexit");
    stack.is_main |= stack.has(&["main.main"]);
    if stack.has(&["runtime/pprof.(*Profile).WriteTo"]) {
        stack.state = State::Observer;
    }
    stack.drop_from(|frame| DUMPERS.contains(&frame.name));
}

/// The id and status in `goroutine 9 [runnable]:` or `goroutine 9 gp=0xc0 m=nil [select, 2 minutes]:`.
fn header(text: &str) -> Option<(&str, &str)> {
    let (id, rest) = text.strip_prefix("goroutine ")?.strip_suffix(':')?.split_once(' ')?;
    is_number(id).then_some((id, between(rest, "[", "]")?))
}

fn grouped_frame(text: &str) -> Option<Location<'_>> {
    let (name, rest) = text.split_once("+0x")?;
    Some(Location { name, ..place(rest.split_once(char::is_whitespace)?.1.trim_start())? })
}

#[cfg(test)]
mod tests {
    use super::*;

    const MAIN: &str = "goroutine 1 [select, 2 minutes]:\nmain.(*T).wait(0x1, {0x2, 0x3})\n\t/a.go:4 +0x2e\n\
                        ...12 frames elided...\nmain.main()\n\t/a.go:9 +0x1\n\n";
    const MAIN_STACK: &str = "*1 Waiting main.main (/a.go:9);[unknown];main.(*T).wait (/a.go:4)";

    #[test]
    fn the_goroutine_that_asks_starts_a_dump_and_is_its_observer() {
        let dump = |id| {
            format!(
                "goroutine {id} [running]:\nmain.dump(...)\n\t/a.go:2\ncreated by main.main\n\t/a.go:8 +0x1\n\n{MAIN}"
            )
        };
        let pauses =
            [["7 Observer main.dump (/a.go:2)", MAIN_STACK], ["8 Observer main.dump (/a.go:2)", MAIN_STACK]];
        assert_eq!(pauses_in(&(dump(7) + &dump(8))), pauses);
    }

    #[test]
    fn a_goroutine_that_runs_at_sigquit_is_at_work() {
        let text = format!(
            "^\\SIGQUIT: quit\nPC=0x1 m=0 sigcode=0\n\ngoroutine 5 gp=0xc0 m=0 mp=0x5 [running]:\n\
             main.work()\n\t/a.go:6 +0x1 fp=0x1 sp=0x2 pc=0x3\nruntime.goexit({{}})\n\t/asm.s:1 +0x1\n\n{MAIN}rax    0x0\n"
        );
        let pause = ["5 Running main.work (/a.go:6)", MAIN_STACK];
        assert_eq!(pauses_in(&text.repeat(2)), [pause, pause]);
    }

    #[test]
    fn a_goroutine_that_prints_only_its_own_stack_is_at_work() {
        let text = "goroutine 1 [running]:\nruntime/debug.Stack()\n\t/stack.go:1 +0x1\nmain.main()\n\t/a.go:9 +0x1\n";
        assert_eq!(pauses_in(text), [["*1 main.main (/a.go:9)"]]);
    }

    #[test]
    fn grouped_goroutines_keep_their_count() {
        let text = "goroutine profile: total 4\n3 @ 0x1 0x2\n# labels: {\"a\":\"b\"}\n#\t0x1\tmain.f+0x12\t\t/a.go:3\n\
                    #\t0x2\tmain.work+0x1\t/a.go:6\n\n1 @ 0x3\n#\t0x3\tmain.work+0x9\t/a.go:7\n\n";
        let pause = ["main.work main.work (/a.go:6);main.f (/a.go:3) 3", "main.work main.work (/a.go:7)"];
        assert_eq!(pauses_in(&text.repeat(2)), [pause, pause]);
    }
}
