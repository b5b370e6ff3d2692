use super::format::{self, End, Entry};
use crate::profile::{Clock, Location, Profile, StackId, State};
use crate::read::read_bytes;
use prost::Message;

const FIXTURE: &[u8] = include_bytes!("../../../tests/fixtures/recording/version-1.stackfrac");

fn file(entries: impl IntoIterator<Item = Entry>) -> Vec<u8> {
    let records = entries.into_iter().map(|entry| format::Record { entry: Some(entry) });
    let bytes = records.flat_map(|record| record.encode_length_delimited_to_vec());
    b"stackfrac recording 1\n".iter().copied().chain(bytes).collect()
}

fn pause(changes: &[u32]) -> Entry {
    Entry::Pause(format::Pause { after: 10_000, changes: changes.to_vec() })
}

/// Threads 1 and 2; stack 1 is `main`, and stack 2 its call of `work`.
fn definitions(start: format::Start) -> Vec<Entry> {
    let thread =
        |number: u32| Entry::Thread(format::Thread { number, id: number.to_string(), ..Default::default() });
    let frames = |name| vec![format::Frame { name, ..Default::default() }];
    let place = |id| Entry::Place(format::Place { id, frames: frames(id), native: true });
    let stacks = Entry::Stacks(format::Stacks { caller: 0, places: vec![1, 2] });
    let texts = ["main", "work"].map(|text| Entry::Text(text.into()));
    let rest = [Entry::Start(start), Entry::Period(0.01), thread(1), thread(2), stacks, place(1), place(2)];
    texts.into_iter().chain(rest).collect()
}

fn read(start: format::Start, entries: impl IntoIterator<Item = Entry>) -> Profile {
    read_bytes(&file(definitions(start).into_iter().chain(entries))).unwrap()
}

fn fault(bytes: &[u8]) -> String {
    read_bytes(bytes).unwrap_err().to_string()
}

#[test]
fn a_thread_keeps_its_stack_until_a_pause_changes_it() {
    let end = Entry::End(End { collected: 60_000, whole_run: true, status: None });
    let profile = read(Default::default(), [pause(&[1, 1, 2, 2, 2, 1]), pause(&[]), pause(&[2, 0, 0]), end]);
    assert_eq!(profile.folded_lines(), ["main 1", "main;work 1", "main 1", "main;work 1", "main 1"]);
    assert_eq!(profile.samples.get(0).state, State::Blocked);
    let capture = &profile.capture;
    assert_eq!((capture.clock, capture.period, capture.whole_run), (Some(Clock::Wall), Some(0.02), true));
}

#[test]
fn a_span_joins_the_pauses_within_it() {
    let span = Entry::Span(format::Span { thread: 2, stack: 2, state: 1, from: 20_000, to: 40_000 });
    let profile = read(Default::default(), [pause(&[]), pause(&[]), pause(&[]), pause(&[]), span]);
    assert_eq!(profile.samples.moments().map(|(time, _)| time.unwrap()).collect::<Vec<_>>(), [0.02, 0.03]);
}

#[test]
fn kept_pauses_are_spread_by_time_and_not_by_number() {
    let dense = [pause(&[1, 1, 1])].into_iter().chain(vec![pause(&[]); 99]);
    let sparse = [Entry::Period(0.3), pause(&[1, 2, 1])].into_iter().chain(vec![pause(&[]); 9]);
    let profile = read(format::Start { keep: Some(4), ..Default::default() }, dense.chain(sparse));
    assert_eq!(profile.folded_lines(), ["main 1", "main;work 1", "main;work 1", "main;work 1"]);
}

#[test]
fn the_cpu_clock_gives_running_stacks_and_no_pauses() {
    let profile = read(format::Start { cpu_clock: true, ..Default::default() }, [pause(&[1, 1, 2, 2, 2, 1])]);
    assert_eq!((profile.folded_lines(), profile.samples.has_pauses()), (vec!["main;work 1".into()], false));
}

#[test]
fn a_place_without_a_name_is_unknown() {
    let stacks = Entry::Stacks(format::Stacks { caller: 1, places: vec![9] });
    let profile = read(Default::default(), [stacks, pause(&[1, 3, 1])]);
    assert_eq!(profile.locations(StackId(3))[1], Location::named("[unknown]"));
}

#[test]
fn references_to_nothing_and_other_versions_are_faults() {
    let with = |entry| fault(&file(definitions(Default::default()).into_iter().chain([entry])));
    assert!(with(pause(&[1, 3, 1])).contains("stack 3"));
    assert!(with(pause(&[7, 1, 1])).contains("thread 7"));
    assert!(with(pause(&[1, 1, 9])).contains("state 9"));
    assert!(with(pause(&[1, 1])).contains("byte "));
    assert!(with(Entry::Period(f64::NAN)).contains("not a period"));
    assert!(with(Entry::Stacks(format::Stacks { caller: 3, places: vec![1] })).contains("stack 3"));
    assert!(fault(b"stackfrac recording 2\n").contains("Update stackfrac"));
    assert!(fault(b"stackfrac recording 1\r\n").contains("line endings"));
    assert!(fault(b"stackfrac recording 1\n\xff\xff\xff\xff\xff").contains("impossible length"));
}

#[test]
fn a_file_of_version_1_reads_with_its_run_and_source() {
    let profile = read_bytes(FIXTURE).unwrap();
    assert!(profile.capture.whole_run && profile.warnings().is_empty());
    assert_eq!(profile.capture.run.command.as_deref(), Some("./split 1"));
    assert!(profile.source_lines.values().any(|line| line.contains("doze(count * 300);")));
}

#[test]
fn a_file_that_is_cut_anywhere_keeps_what_came_before_and_damage_never_panics() {
    let mut samples = 0;
    for length in 0..FIXTURE.len() {
        let Ok(profile) = read_bytes(&FIXTURE[..length]) else {
            assert_eq!(samples, 0);
            continue;
        };
        assert!(profile.samples.len() >= samples && profile.warnings()[0].contains("breaks off"));
        samples = profile.samples.len();
        let mut damaged = FIXTURE.to_vec();
        damaged[length] ^= 1 << (length % 8);
        read_bytes(&damaged).ok();
    }
    assert_eq!(samples, read_bytes(FIXTURE).unwrap().samples.len());
}

#[test]
fn a_small_file_cannot_stand_for_samples_or_inlined_calls_without_end() {
    let fault =
        |entries: Vec<Entry>| fault(&file(definitions(Default::default()).into_iter().chain(entries)));
    // Thinning goes by time, and all the time is in the pauses that have many threads.
    let threads = 3..10_003;
    let thread = |number: u32| format::Thread { number, id: number.to_string(), ..Default::default() };
    let mut entries: Vec<_> = threads.clone().map(thread).map(Entry::Thread).collect();
    entries.push(Entry::Period(0.0));
    entries.extend(vec![pause(&[]); 60_000]);
    entries.push(Entry::Period(1.0));
    entries.push(pause(&threads.flat_map(|number| [number, 1, 1]).collect::<Vec<_>>()));
    entries.extend(vec![pause(&[]); 10_000]);
    assert!(fault(entries).contains("50 million samples"));

    let inlined = format::Place { id: 1, frames: vec![Default::default(); 10_000], native: false };
    let calls = format::Stacks { caller: 0, places: vec![1; 10_000] };
    assert!(fault(vec![Entry::Place(inlined), Entry::Stacks(calls)]).contains("50 million distinct stacks"));
}
