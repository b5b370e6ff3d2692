//! Java thread dumps: `jstack`, `jcmd Thread.print`, SIGQUIT, `ThreadInfo`, and the text form of
//! `jcmd Thread.dump_to_file`.
//!
//! ```text
//! "import-1" #12 prio=5 os_prio=0 tid=0x00007f0030146f60 nid=0x3ab0 runnable  [0x00007f00012fa000]
//!    java.lang.Thread.State: RUNNABLE
//!         at java.util.regex.Pattern.compile(java.base@17.0.15/Pattern.java:1069)
//!
//! #21 "import-1" virtual
//!       java.base/java.util.regex.Pattern.compile(Pattern.java:1069)
//! ```

use super::locations::LocationId;
use super::words::{leading_number, numbered, place};
use super::*;

pub const DIALECT: Dialect = Dialect {
    label: "Java thread dumps",
    recognises: |line| line.starts_with("Full thread dump ") || header(line).is_some(),
    parser: parser::<Jstack>,
    review,
    native: false,
    depth_limit: Some((1024, "start Java with -XX:MaxJavaStackTraceDepth=0")),
};

/// The classes and methods through which a Java thread takes a dump of the others.
const DUMPERS: &[&str] = &[
    "jdk.internal.vm.ThreadDumper.",
    "sun.management.ThreadImpl.dumpThreads0",
    "sun.management.ThreadImpl.getThreadInfo1",
    "java.lang.Thread.dumpThreads",
];

#[derive(Default)]
struct Jstack {
    /// False outside a thread's own listing: a deadlock report repeats stacks, and the program's
    /// log has those of its exceptions.
    in_thread: bool,
    in_deadlock_report: bool,
    name: String,
}

impl Parser for Jstack {
    fn line(&mut self, line: &str, dump: &mut Dump) {
        let text = line.trim_start();
        if let Some(frame) = self.frame(text, dump) {
            if self.in_thread {
                dump.push(frame);
            }
        } else if let Some(header) = header(text) {
            self.in_thread = !self.in_deadlock_report;
            dump.thread(header);
        } else if let Some(name) = text.strip_prefix("java.lang.Thread.State: ") {
            dump.state(state(name));
        } else if text.starts_with("Full thread dump") {
            *self = Jstack::default();
            dump.pauses().begin();
        } else if let Some(time) = timestamp(text) {
            *self = Jstack::default();
            dump.pauses().begin_at(time);
        } else if text.starts_with("Mounted virtual thread") {
            // The frames so far are the carrier's, and those of the work follow.
            dump.truncate(0);
        } else if text.starts_with("Carrying virtual thread") {
            dump.note(
                "This dump leaves out virtual threads: `jcmd PID Thread.dump_to_file FILE` lists them all.",
            );
        } else if text == "..." {
            dump.cut_off();
        } else if text.starts_with("Found one Java-level deadlock") {
            (self.in_thread, self.in_deadlock_report) = (false, true);
        } else if text.starts_with("Found ") {
            self.in_deadlock_report = false;
        } else if text.len() == line.len() && text.starts_with(|c: char| c != '-') {
            self.in_thread = false;
        }
    }
}

impl Jstack {
    fn frame(&mut self, text: &str, dump: &mut Dump) -> Option<LocationId> {
        // The lines about locks end alike, but each has an address of its own.
        if !text.ends_with(')') || text.starts_with('-') {
            return None;
        }
        dump.locations.spelled(text, |text| Some(without_address(frame(text)?, &mut self.name)))
    }
}

fn review(stack: &mut Stack) {
    if stack.frames.iter().any(|frame| DUMPERS.iter().any(|dumper| frame.name.starts_with(dumper))) {
        stack.state = State::Observer;
    }
}

fn header(text: &str) -> Option<Header<'_>> {
    let number = numbered(text);
    let quoted = number.map_or(text, |(_, rest)| rest).strip_prefix('"')?;
    // A lock's owner is quoted too: `"a" Id=9 BLOCKED on Lock@1 owned by "b" Id=8`.
    let (name, rest) = quoted.split(" owned by \"").next()?.rsplit_once('"')?;
    let field = |key| rest.split(' ').find_map(|word| word.strip_prefix(key));
    let id = match number {
        Some(_) => text[1..].split(' ').next(),
        None => ["#", "Id=", "t@", "tid="].into_iter().find_map(field),
    };
    let id = id.filter(|id| leading_number(id).is_some())?;
    let state = rest.split(' ').map(state).find(|&state| state != State::Unknown).unwrap_or_default();
    Some(Header { id, name, is_main: name == "main", state })
}

pub fn state(text: &str) -> State {
    match text.split(' ').next() {
        Some("RUNNABLE") => State::Running,
        Some("BLOCKED" | "WAITING") => State::Waiting,
        // It may be asleep.
        Some("TIMED_WAITING") => State::Blocked,
        _ => State::Unknown,
    }
}

/// The module stands before the file or, after the class loader's name, before the class.
pub fn frame(text: &str) -> Option<Location<'_>> {
    let (method, source) = text.strip_suffix(')')?.split_once('(')?;
    // Kotlin allows spaces in names, so only `at` tells such a frame from prose.
    let method = method.strip_prefix("at ").or((!method.contains(' ')).then_some(method))?;
    let class_end = method.find("$$Lambda").or_else(|| method.find("/0x")).unwrap_or(method.len());
    let (origin, name) = match method[..class_end].rfind('/') {
        Some(slash) => (&method[..slash], &method[slash + 1..]),
        None => (source.rsplit_once('/').map_or("", |(origin, _)| origin), method),
    };
    let module = origin.rsplit('/').next()?.split('@').next()?;
    let source = source.rsplit('/').next()?;
    let file = if source.contains('.') { source } else { "" };
    let location = place(source).unwrap_or(Location { file, ..Location::default() });
    name.contains('.').then_some(Location { name, module, ..location })
}

/// A generated class's name ends in an address, which differs from run to run.
pub fn without_address<'a>(location: Location<'a>, buffer: &'a mut String) -> Location<'a> {
    let Some((class, rest)) = location.name.split_once('/') else { return location };
    buffer.clear();
    buffer.extend([class, rest.find('.').map_or("", |dot| &rest[dot..])]);
    Location { name: buffer, ..location }
}

/// The seconds in `2024-03-01 10:00:01` or `2024-03-01T10:00:01.25Z`, from an arbitrary origin.
pub fn timestamp(text: &str) -> Option<f64> {
    let (date, clock) = text.trim_end_matches('Z').split_once([' ', 'T'])?;
    let (year, date) = date.split_once('-')?;
    let (month, day) = date.split_once('-')?;
    let (hour, clock) = clock.split_once(':')?;
    let (minute, second) = clock.split_once(':')?;
    let [year, month, day, hour, minute] =
        [year, month, day, hour, minute].map(|part| part.parse::<u16>().ok());
    let second = second.parse::<f64>().ok().filter(|second| (0.0..61.0).contains(second))?;
    // With March as the first month, the leap day comes last and the months' lengths have a formula.
    let months = i64::from(year?) * 12 + i64::from(month?) - 3;
    let (year, month) = (months / 12, months % 12);
    let days = year * 365 + year / 4 - year / 100 + year / 400 + (153 * month + 2) / 5 + i64::from(day?);
    Some(((days * 24 + i64::from(hour?)) * 3600 + i64::from(minute?) * 60) as f64 + second)
}

#[cfg(test)]
mod tests {
    use super::*;

    const DUMP: &str = r#"Full thread dump OpenJDK 64-Bit Server VM (17.0.9+9 mixed mode):
"main" #1 prio=5 tid=0x01 nid=0x385 runnable  [0x02]
   java.lang.Thread.State: RUNNABLE
	at shop.Cart.total(Cart.java:44)
	- locked <0x00000000e0001000> (a shop.Cart)
	at shop.Main$$Lambda$16/0x00007effb0000c30.run(Unknown Source)
"VM Thread" os_prio=0 tid=0x03 nid=0x386 runnable
"say "hi"" #14 daemon prio=5 tid=0x04 nid=0x392 waiting on condition  [0x05]
   java.lang.Thread.State: TIMED_WAITING (sleeping)
	at java.lang.Thread.sleep(java.base@17.0.9/Native Method)
"#;
    const STACKS: [&str; 2] = [
        "*1 main Running shop.Main$$Lambda$16.run;shop.Cart.total (Cart.java:44)",
        "14 say \"hi\" Blocked java.lang.Thread.sleep",
    ];

    #[test]
    fn locks_and_threads_without_frames_are_left_out() {
        assert_eq!(pauses_in(&DUMP.repeat(2)), [STACKS, STACKS]);
    }

    #[test]
    fn deadlock_reports_and_logged_exceptions_add_nothing() {
        let text = format!(
            "{DUMP}java.io.IOException: closed\n\tat shop.Log.write(Log.java:3)\n\
             Found one Java-level deadlock:\n\"main\":\n\tat shop.Cart.total(Cart.java:44)\nFound 1 deadlock.\n{DUMP}"
        );
        assert_eq!(pauses_in(&text), [STACKS, STACKS]);
    }

    #[test]
    fn a_dump_to_file_has_virtual_threads_and_an_observer() {
        let text = "41\n2024-03-01T10:00:01.5Z\n21+35\n\n#21 \"\" virtual\n      app//shop.Cart.total(Cart.java:44)\n\n\
                    #30 \"Attach Listener\"\n      java.base/jdk.internal.vm.ThreadDumper.dumpThread(ThreadDumper.java:1)\n";
        let observer =
            "30 Attach Listener Observer jdk.internal.vm.ThreadDumper.dumpThread (ThreadDumper.java:1)";
        assert_eq!(pauses_in(text), [["21 shop.Cart.total (Cart.java:44)", observer]]);
    }

    #[test]
    fn a_carrier_stands_for_its_virtual_thread_and_the_others_are_said_to_be_missing() {
        let text = "\"pool\" #22 daemon\n   Carrying virtual thread #21\n\tat vm.Continuation.run(C.java:1)\n\
                    \x20  Mounted virtual thread #21\n\tat shop.A.f(A.java:1)\n";
        assert_eq!(pauses_in(text), [["22 pool shop.A.f (A.java:1)"]]);
        assert!(read_bytes(text.as_bytes()).unwrap().capture.notes[0].contains("dump_to_file"));
    }

    #[test]
    fn thread_info_names_a_lock_owner_and_cuts_stacks() {
        let text =
            "\"a\" prio=5 Id=9 BLOCKED on shop.Cart@1 owned by \"b\" Id=8\n\tat shop.A.f(A.java:1)\n\t...\n";
        assert_eq!(pauses_in(text), [["9 a Waiting [cut off];shop.A.f (A.java:1)"]]);
    }

    #[test]
    fn the_module_is_found_in_either_place() {
        for text in [
            "at a.B.c(java.base@17/B.java:2)",
            "at java.base@17/a.B.c(B.java:2)",
            "app/java.base/a.B.c(B.java:2)",
        ] {
            let expected =
                Location { name: "a.B.c", module: "java.base", file: "B.java", line: 2, first_line: 0 };
            assert_eq!(frame(text), Some(expected));
        }
    }

    #[test]
    fn pauses_have_the_times_of_their_dumps() {
        let text = format!("2024-02-28 23:59:58\n{DUMP}2024-03-01 00:00:01\n{DUMP}");
        let profile = read_bytes(text.as_bytes()).unwrap();
        let times: Vec<_> = profile.samples.moments().filter_map(|(time, _)| time).collect();
        assert_eq!(times[1] - times[0], 86_403.0);
    }
}
