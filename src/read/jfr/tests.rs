use crate::profile::{Clock, Profile, State, Unit};
use crate::read::{ReadOptions, read_bytes, read_with};

fn integer(mut value: u64) -> Vec<u8> {
    let mut bytes = Vec::new();
    while value >= 0x80 && bytes.len() < 8 {
        bytes.push(value as u8 | 0x80);
        value >>= 7;
    }
    [bytes, vec![value as u8]].concat()
}

/// Encodes values that are separated by spaces: numbers as integers, anything else as a string.
fn values(text: &str) -> Vec<u8> {
    let encode =
        |word: &str| word.parse::<i64>().map_or_else(|_| string(word), |number| integer(number as u64));
    text.split_whitespace().flat_map(encode).collect()
}

fn string(text: &str) -> Vec<u8> {
    [vec![3], integer(text.len() as u64), text.into()].concat()
}

/// The size is padded to two bytes, as writers pad it to four or five.
fn event(body: &[u8]) -> Vec<u8> {
    let size = body.len() + 2;
    [&[size as u8 | 0x80, (size >> 7) as u8], body].concat()
}

/// Id, name and fields. A field is `name:type`, with `*` after a pooled one and `[` after an array.
const TYPES: &[&str] = &[
    "4 long",
    "5 java.lang.String",
    "10 Symbol string:5",
    "11 Class name:10*",
    "12 Method name:5 type:11* descriptor:5",
    "13 StackFrame lineNumber:4 method:12*",
    "14 StackTrace truncated:4 frames:13[",
    "15 Thread javaName:5 osThreadId:4",
    "16 Endless inner:16",
    "20 jdk.ExecutionSample startTime:4 sampledThread:15* stackTrace:14* state:5",
    "21 jdk.ActiveSetting id:4 name:5 value:5",
    "22 jdk.ThreadSleep startTime:4 duration:4 eventThread:15* stackTrace:14*",
];
const BATCHES: &str =
    "23 profiler.WallClockSample startTime:4 sampledThread:15* stackTrace:14* state:5 samples:4";

/// Type, count, and that many keys with their values.
const POOLS: &[&str] = &[
    "10 3  1 shop/Cart$Line  2 libc.so.6  3 shop/Cart$$Lambda$7/0x0800",
    "11 3  1 1  2 2  3 3",
    "12 4  1 main 1 ()V  2 total 1 ()I  3 _ZN4shop5quoteEi 2 ()L;  4 run 3 ()V",
    "13 0",
    "14 2  1 0 3 20 2 -1 4 10 1  2 1 2 0 3 -1 2",
    "15 2  1 main 70  2 idle 71",
];

fn metadata(types: &[&str]) -> Vec<u8> {
    let mut strings = Vec::new();
    let mut element = |tag: &str, attributes: &[(&str, &str)], children: usize| {
        let mut index = |text: &str| {
            strings.push(string(text));
            integer(strings.len() as u64 - 1)
        };
        let mut bytes = [index(tag), integer(attributes.len() as u64)].concat();
        bytes.extend(attributes.iter().flat_map(|(key, value)| [index(key), index(value)].concat()));
        [bytes, integer(children as u64)].concat()
    };
    let mut tree = element("root", &[], types.len());
    for words in types.iter().map(|kind| kind.split(' ').collect::<Vec<_>>()) {
        tree.extend(element("class", &[("id", words[0]), ("name", words[1])], words.len() - 2));
        for (name, class) in words[2..].iter().filter_map(|field| field.split_once(':')) {
            let mut attributes = vec![("name", name), ("class", class.trim_end_matches(['*', '[']))];
            attributes.extend(class.ends_with('*').then_some(("constantPool", "true")));
            attributes.extend(class.ends_with('[').then_some(("dimension", "1")));
            tree.extend(element("field", &attributes, 0));
        }
    }
    event(&[vec![0; 4], integer(strings.len() as u64), strings.concat(), tree].concat())
}

/// A chunk whose ticks are milliseconds, with its pools and types after its events.
fn chunk_of(types: &[&str], pools: &[&str], events: &[&str]) -> Vec<u8> {
    let checkpoint = format!("1 0 0 0 0 {} {}", pools.len(), pools.join(" "));
    let body: Vec<u8> = events.iter().chain([&&*checkpoint]).flat_map(|text| event(&values(text))).collect();
    let (metadata, metadata_offset) = (metadata(types), 68 + body.len() as u64);
    let header = [metadata_offset + metadata.len() as u64, 0, metadata_offset, 0, 0, 0, 1000];
    [b"FLR\0\0\x02\0\x01".to_vec(), header.map(u64::to_be_bytes).concat(), vec![0; 4], body, metadata]
        .concat()
}

fn chunk(events: &[&str]) -> Vec<u8> {
    chunk_of(TYPES, POOLS, events)
}

fn read_event(bytes: &[u8], event: &str) -> Result<Profile, String> {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, bytes).unwrap();
    let options = ReadOptions { event: Some(event), ..ReadOptions::default() };
    read_with(&[file.path()], options).map_err(|error| error.to_string())
}

const WHOLE: &str = "shop.Cart$Line.main (shop/Cart.java:10);shop.Cart$Line.total (shop/Cart.java:20)";

#[test]
fn stacks_keep_lines_and_native_frames_and_come_in_order_of_time() {
    let events = ["20 9 1 2 STATE_RUNNABLE", "20 5 1 1 STATE_RUNNABLE", "21 20 period 20ms"];
    let profile = read_bytes(&chunk(&events)).unwrap();
    assert_eq!(
        profile.folded_lines(),
        [&format!("{WHOLE} 1"), "[cut off];shop.Cart$Line.total;shop::quote(int) 1"]
    );
    assert_eq!(profile.locations(profile.samples.get(1).stack)[2].module, "libc.so.6");
    assert_eq!((profile.capture.clock, profile.capture.period), (Some(Clock::Cpu), Some(0.02)));
    assert!(profile.threads[1].is_main);
}

#[test]
fn samples_in_a_later_chunk_beat_other_events_and_are_never_added_to_them() {
    let bytes = [chunk(&["22 0 250 1 1"]), chunk(&["20 5 1 1 STATE_RUNNABLE", "22 9 50 1 1"])].concat();
    let samples = read_bytes(&bytes).unwrap();
    assert_eq!(samples.folded_lines(), [format!("{WHOLE} 1")]);
    assert_eq!(samples.capture.other_events, ["jdk.ThreadSleep"]);

    let sleeps = read_event(&bytes, "sleep").unwrap();
    assert_eq!(sleeps.folded_lines(), [format!("{WHOLE} 250"), format!("{WHOLE} 50")]);
    assert_eq!(sleeps.capture.unit, Unit::Milliseconds);
    assert!(
        read_event(&bytes, "alloc").unwrap_err().contains("one of: jdk.ExecutionSample, jdk.ThreadSleep")
    );
}

#[test]
fn a_batch_of_idle_samples_is_spread_over_its_pauses() {
    let busy = [0, 50, 101].map(|time| format!("23 {time} 1 1 STATE_RUNNABLE 1"));
    let events = [&busy[0], &busy[1], &busy[2], "23 20 2 2 STATE_SLEEPING 3"];
    let profile = read_bytes(&chunk_of(&[TYPES, &[BATCHES]].concat(), POOLS, &events)).unwrap();
    let states = |(_, rows): (_, std::ops::Range<usize>)| {
        rows.filter(|&row| profile.samples.get(row).state == State::Blocked).count()
    };
    assert_eq!(profile.samples.moments().map(states).collect::<Vec<_>>(), [1, 1, 1]);
    assert_eq!((profile.samples.len(), profile.capture.clock), (6, Some(Clock::Wall)));
}

#[test]
fn a_huge_batch_stays_one_sample() {
    let events = ["23 0 1 1 STATE_SLEEPING 2000000000", "23 50 1 1 STATE_SLEEPING 1"];
    let profile = read_bytes(&chunk_of(&[TYPES, &[BATCHES]].concat(), POOLS, &events)).unwrap();
    assert_eq!(profile.samples.get(0).count, 2_000_000_000);
}

#[test]
fn two_clocks_in_one_event_are_told_apart() {
    let samples = ["20 1 1 1 STATE_DEFAULT", "20 2 2 2 STATE_SLEEPING", "20 3 1 1 STATE_RUNNABLE"];
    let bytes = chunk(&[&["21 0 event cpu", "21 20 wall 50ms"], &samples[..]].concat());
    let (wall, cpu) = (read_bytes(&bytes).unwrap(), read_event(&bytes, "ExecutionSample").unwrap());
    assert_eq!((wall.samples.len(), wall.capture.clock), (2, Some(Clock::Wall)));
    assert_eq!((cpu.samples.len(), cpu.capture.clock), (1, Some(Clock::Cpu)));
}

#[test]
fn a_counter_that_is_not_time_has_its_own_unit() {
    let profile = read_bytes(&chunk(&["21 0 event cache-misses", "20 1 1 1 STATE_DEFAULT"])).unwrap();
    assert_eq!(profile.capture.unit, Unit::Other("cache-misses samples".into()));
}

#[test]
fn an_event_whose_stack_is_missing_is_counted() {
    let profile = read_bytes(&chunk(&["20 1 1 1 STATE_RUNNABLE", "20 2 1 99 STATE_RUNNABLE"])).unwrap();
    assert_eq!(profile.warnings(), ["skipped 1 events whose stack the recording lacks"]);
}

#[test]
fn faults_name_their_cause() {
    let problem = |bytes: &[u8]| read_bytes(bytes).unwrap_err().to_string();
    let whole = chunk(&["20 1 1 1 STATE_RUNNABLE"]);
    assert!(problem(&whole[..100]).contains("byte 100: the recording is cut short"));
    assert!(problem(&chunk(&["21 20 period 20ms"])).contains("no samples"));
    assert!(problem(&chunk(&["20 1"])).contains("byte 68: an event is damaged"));
    assert!(problem(&chunk_of(TYPES, &["16 1 1"], &[])).contains("an event is damaged"));
    assert!(problem(b"FLR\0\0\0\0\x09").contains("version"));
}

#[test]
fn no_changed_byte_panics_and_every_cut_is_refused() {
    let whole = chunk(&["21 0 event wall", "20 1 1 1 STATE_RUNNABLE", "20 9 1 2 STATE_SLEEPING"]);
    for index in 0..whole.len() {
        assert!(read_bytes(&whole[..index]).is_err());
        let mut changed = whole.clone();
        changed[index] = !whole[index];
        let _ = read_bytes(&changed);
    }
}
