//! `jcmd Thread.dump_to_file -format=json`: one dump, or several one after another.
//!
//! ```text
//! {"threadDump": {"time": "2024-03-01T10:00:01.5Z", "threadContainers": [{"threads": [
//!     {"tid": "1", "name": "main", "stack": ["shop.Cart.total(Cart.java:44)"]}]}]}}
//! ```

use super::*;
use serde::Deserialize;
use std::borrow::Cow;

pub const FORMAT: Format = Format {
    label: "Java thread dumps in JSON",
    detect: |head| json::mentions(head, &["threadDump", "threadContainers"]),
    read,
    advice: "Capture with: jcmd PID Thread.dump_to_file -format=json FILE",
};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Document<'a> {
    #[serde(borrow)]
    thread_dump: ThreadDump<'a>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct ThreadDump<'a> {
    time: String,
    #[serde(borrow)]
    thread_containers: Vec<Container<'a>>,
}

#[derive(Deserialize)]
struct Container<'a> {
    #[serde(borrow)]
    threads: Vec<Thread<'a>>,
}

#[derive(Deserialize)]
struct Thread<'a> {
    /// A number, in quotes or not.
    tid: Box<serde_json::value::RawValue>,
    name: String,
    /// From Java 25 on.
    #[serde(default)]
    state: String,
    #[serde(borrow)]
    stack: Vec<Text<'a>>,
}

/// serde borrows a `Cow` only where it is a field.
#[derive(Deserialize)]
struct Text<'a>(#[serde(borrow)] Cow<'a, str>);

fn read(input: &mut Input) -> Result<Profile, Fault> {
    let text = json::read_text(input)?;
    let mut documents = serde_json::Deserializer::from_str(&text).into_iter::<Document>();
    gather(&jstack::DIALECT, |dump| {
        documents.try_for_each(|document| add_pause(document.map_err(json::fault)?.thread_dump, dump))
    })
}

fn add_pause(pause: ThreadDump, dump: &mut Dump) -> Result<(), Fault> {
    match jstack::timestamp(&pause.time) {
        Some(time) => dump.pauses().begin_at(time),
        None => dump.pauses().begin(),
    }
    let (mut line, mut buffer) = (String::new(), String::new());
    for Thread { tid, name, state, stack } in pause.thread_containers.iter().flat_map(|of| &of.threads) {
        let (id, state) = (tid.get().trim_matches('"'), jstack::state(state));
        dump.thread(Header { id, name, is_main: name == "main", state });
        for Text(text) in stack {
            // With `at`, a name may hold spaces.
            line.clear();
            line.extend(["at ", text]);
            dump.spelled_frame(&line, |line| {
                jstack::without_address(jstack::frame(line).unwrap_or_default(), &mut buffer)
            });
        }
    }
    dump.check_size()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_document_is_a_pause_of_all_its_containers() {
        let text = r#"{"threadDump": {"time": "2024-03-01T10:00:01.5Z", "threadContainers": [
            {"threads": [{"tid": "1", "name": "main", "stack": ["app\/\/shop.Main.main(Main.java:4)"]}]},
            {"threads": [{"tid": 9, "name": "a", "state": "BLOCKED", "stack": ["shop.A.f(A.java:1)"]},
                         {"tid": "2", "name": "Signal Dispatcher", "stack": []}]}]}}"#;
        let pause = ["*1 main shop.Main.main (Main.java:4)", "9 a Waiting shop.A.f (A.java:1)"];
        assert_eq!(pauses_in(&text.repeat(2)), [pause, pause]);
    }
}
