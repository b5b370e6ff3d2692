use super::proto::{self, Function, Label, Line, Location, Sample, ValueType};
use crate::profile::{Clock, Profile, Unit};
use crate::read::read_bytes;
use prost::Message;

fn string(message: &mut proto::Profile, text: &str) -> i64 {
    message.string_table.push(text.into());
    message.string_table.len() as i64 - 1
}

fn value_type(message: &mut proto::Profile, spelling: &str) -> ValueType {
    let (name, unit) = spelling.split_once('/').unwrap();
    ValueType { r#type: string(message, name), unit: string(message, unit) }
}

/// A profile in which every sample is `main` calling `walk`, with `weigh` inlined there.
fn message(file: &str, types: &[&str], values: &[&[i64]]) -> proto::Profile {
    let mut message = proto::Profile { string_table: vec![String::new()], ..Default::default() };
    message.sample_type = types.iter().map(|spelling| value_type(&mut message, spelling)).collect();
    for (id, name) in [(10, "main"), (20, "walk"), (30, "weigh")] {
        let (name, filename) = (string(&mut message, name), string(&mut message, file));
        message.function.push(Function { id, name, filename, ..Default::default() });
    }
    let line = |function_id| Line { function_id, line: function_id as i64 + 1 };
    message.location.push(Location { id: 1, line: vec![line(10)], ..Default::default() });
    message.location.push(Location { id: 1 << 40, line: vec![line(30), line(20)], ..Default::default() });
    let sample =
        |value: &&[i64]| Sample { location_id: vec![1 << 40, 1], value: value.to_vec(), label: vec![] };
    message.sample = values.iter().map(sample).collect();
    message
}

fn profile(message: &proto::Profile) -> Profile {
    read_bytes(&message.encode_to_vec()).unwrap()
}

fn fault(bytes: &[u8]) -> String {
    read_bytes(bytes).unwrap_err().to_string()
}

const CPU: &[&str] = &["samples/count", "cpu/nanoseconds"];

#[test]
fn counted_time_is_read_as_samples_with_inlined_frames() {
    let profile = profile(&message("a.go", CPU, &[&[3, 30_000_000]]));
    assert_eq!(profile.folded_lines(), ["main (a.go:11);walk (a.go:21);weigh (a.go:31) 3"]);
    let capture = profile.capture;
    assert_eq!((capture.unit, capture.period, capture.clock), (Unit::Samples, Some(0.01), Some(Clock::Cpu)));
}

#[test]
fn uneven_time_is_the_weight_and_keeps_its_counts() {
    let profile = profile(&message("a.go", CPU, &[&[3, 3_000_000], &[2, 8_000_000]]));
    assert_eq!((profile.samples.get(1).weight, profile.samples.get(1).count), (8.0, 2));
    assert_eq!((profile.capture.unit, profile.capture.uncounted), (Unit::Milliseconds, None));
}

#[test]
fn time_alone_is_counted_only_in_whole_periods() {
    let mut message = message("a.go", &["cpu/microseconds"], &[&[3000]]);
    (message.period_type, message.period) = (Some(message.sample_type[0]), 1000);
    assert_eq!(profile(&message).samples.get(0).count, 3);
    message.period = 700;
    assert!(profile(&message).capture.uncounted.is_some());
}

#[test]
fn the_default_type_is_named_and_bytes_are_not_time() {
    let mut message = message("a.go", &["alloc_space/bytes", "inuse_space/bytes"], &[&[64, 8]]);
    assert_eq!(profile(&message).samples.get(0).weight, 8.0);
    message.default_sample_type = message.sample_type[0].r#type;
    let capture = profile(&message).capture;
    assert_eq!((capture.event.unwrap(), capture.unit), ("alloc_space".into(), Unit::Other("bytes".into())));
    assert!(capture.uncounted.is_some());
}

#[test]
fn first_lines_from_node_are_not_call_sites() {
    let mut message = message("a.js", &["sample/count", "wall/nanoseconds"], &[&[1, 1000]]);
    message.period_type = Some(message.sample_type[1]);
    assert_eq!(profile(&message).folded_lines(), ["main;walk;weigh 1"]);
}

#[test]
fn thread_labels_become_threads() {
    let mut message = message("a.py", CPU, &[&[1, 1000]]);
    let id = Label { key: string(&mut message, "thread id"), str: 0, num: 7 };
    let name = Label { key: string(&mut message, "thread name"), str: string(&mut message, "io"), num: 0 };
    message.sample[0].label = vec![id, name];
    let thread = &profile(&message).threads[1];
    assert_eq!((&*thread.id, &*thread.name), ("7", "io"));
}

#[test]
fn broken_profiles_are_refused_with_a_position() {
    let good = message("a.go", CPU, &[&[1, 1000]]);
    let bytes = good.encode_to_vec();
    assert!(fault(&bytes[..bytes.len() - 2]).contains("runs past the end"));
    assert!(fault(&message("a.go", CPU, &[&[-1, -1000]]).encode_to_vec()).contains("--compare"));
    assert!(fault(&message("a.go", CPU, &[&[1]]).encode_to_vec()).contains("fewer values"));
    let without_locations = proto::Profile { location: vec![], ..good }.encode_to_vec();
    assert!(fault(&without_locations).starts_with("input, byte 12: a sample refers to location 1,"));
}

#[test]
fn inlined_calls_cannot_multiply_a_small_file() {
    let mut message = message("a.go", CPU, &[&[1, 1]]);
    message.location[0].line = vec![Line { function_id: 10, line: 1 }; 1001];
    assert!(fault(&message.encode_to_vec()).contains("1000 inlined calls"));
}
