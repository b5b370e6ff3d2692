use super::assembly::Assembly;
use crate::profile::{Clock, Profile, State};
use crate::read::{read, read_bytes};
use std::fs;

const FIXTURES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/nettrace");
/// The token of the third method in `Split.dll`.
const STEP: u32 = 0x0600_0003;

fn fixture(name: &str) -> Vec<u8> {
    fs::read(format!("{FIXTURES}/{name}")).unwrap()
}

fn samples_with(profile: &Profile, frame: &str) -> usize {
    profile.folded_lines().iter().filter(|line| line.contains(frame)).count()
}

/// Reads the real trace from a folder that also holds these files.
fn read_beside(files: &[(&str, Vec<u8>)]) -> Profile {
    let folder = tempfile::tempdir().unwrap();
    for (name, bytes) in files.iter().chain(&[("trace", fixture("split.nettrace.gz"))]) {
        fs::write(folder.path().join(name), bytes).unwrap();
    }
    read(folder.path().join("trace")).unwrap()
}

#[test]
fn a_pdb_beside_the_trace_gives_call_sites() {
    let profile = read_beside(&[("Split.pdb", fixture("Split.pdb"))]);
    assert_eq!(samples_with(&profile, "Split.Program.Main (/home/dev/app/Program.cs:79)"), 273);
    assert_eq!(samples_with(&profile, "Split.Program.RunRounds (/home/dev/app/Program.cs:45)"), 272);
    assert_eq!(profile.capture.notes.len(), 1, "{:?}", profile.capture.notes);
}

#[test]
fn the_assembly_tells_two_inlined_calls_of_one_method_apart() {
    let profile = read_beside(&["Split.pdb", "Split.dll"].map(|name| (name, fixture(name))));
    let through = |line| format!("Step (/home/dev/app/Program.cs:{line});Split.Program.ComputeInlined (");
    let [four_fifths, one_fifth] = [37, 38].map(|line| samples_with(&profile, &through(line)));
    assert_eq!(four_fifths + one_fifth, 272);
    assert!(four_fifths > 3 * one_fifth && one_fifth > 30, "{four_fifths} and {one_fifth}");
}

#[test]
fn no_changed_byte_of_an_assembly_panics() {
    let whole = fixture("Split.dll");
    let look = |bytes: Vec<u8>| Some(Assembly::read(bytes)?.calls(STEP, "ComputeInlined").len());
    assert_eq!(look(whole.clone()), Some(2));
    for index in 0..whole.len() {
        let mut changed = whole.clone();
        changed[index] = !whole[index];
        look(changed);
    }
}

#[test]
fn the_pdb_of_another_build_is_not_used() {
    let mut pdb = fixture("Split.pdb");
    let header = memchr::memmem::find(&pdb, b"#Pdb").unwrap() - 8;
    let signature = u32::from_le_bytes(pdb[header..header + 4].try_into().unwrap());
    pdb[signature as usize] ^= 1;
    let profile = read_beside(&[("Split.pdb", pdb)]);
    assert_eq!(samples_with(&profile, "Program.cs"), 0);
    assert!(profile.capture.notes[1].ends_with("beside the trace: Split.pdb"));
}

fn varint(mut value: u64) -> Vec<u8> {
    let mut bytes = Vec::new();
    while value >= 0x80 {
        bytes.push(value as u8 | 0x80);
        value >>= 7;
    }
    [bytes, vec![value as u8]].concat()
}

fn text(text: &str) -> Vec<u8> {
    [varint(text.len() as u64), text.into()].concat()
}

fn wide(text: &str) -> Vec<u8> {
    text.encode_utf16().chain([0]).flat_map(u16::to_le_bytes).collect()
}

fn row(content: &[u8]) -> Vec<u8> {
    [&(content.len() as u16).to_le_bytes(), content].concat()
}

fn words(values: &[u32]) -> Vec<u8> {
    values.iter().flat_map(|value| value.to_le_bytes()).collect()
}

fn block(kind: u32, content: &[u8]) -> Vec<u8> {
    [&(kind << 24 | content.len() as u32).to_le_bytes(), content].concat()
}

const SAMPLE: u32 = 1;
const METHOD: u32 = 2;
const CPU: u32 = 3;
const SYMBOL: u32 = 4;
const MAPPING: u32 = 5;

/// Type, thread index, stack id, microseconds and payload.
type Made = (u32, u32, u32, u32, Vec<u8>);

/// A trace of version 6 with 32-bit addresses, threads 70 and 71 of process 70, and these stacks
/// from id 1 on.
fn version_6(stacks: &[&[u32]], events: &[Made], compressed: bool) -> Vec<u8> {
    let trace = [vec![0; 24], words(&[1_000_000, 0, 4, 1]), text("ProcessId"), text("70")];
    let types = [
        (SAMPLE, "Microsoft-DotNETCore-SampleProfiler", 0, ""),
        (METHOD, "Microsoft-Windows-DotNETRuntimeRundown", 144, ""),
        (CPU, "Universal.Events", 1, "cpu"),
        (SYMBOL, "Universal.System", 4, "ProcessSymbol"),
        (MAPPING, "Universal.System", 3, "ProcessMapping"),
    ];
    let types = types.map(|(key, provider, id, name)| {
        row(&[varint(key.into()), text(provider), varint(id), text(name), vec![0; 4]].concat())
    });
    let threads = [row(&[1, 3, 70]), row(&[vec![2, 1], text("worker"), vec![2, 70, 3, 71]].concat())];
    let lists = stacks.iter().flat_map(|stack| [words(&[4 * stack.len() as u32]), words(stack)].concat());
    let mut rows = [vec![20, 0, compressed.into(), 0], vec![0; 16]].concat();
    let mut before = 0;
    for &(kind, thread, stack, time, ref payload) in events {
        let size = payload.len() as u32;
        if compressed {
            let fields = [kind, thread, stack, time - before, 0, size];
            rows.push(1 | 4 | 8 | 16 | 128);
            rows.extend(fields.iter().flat_map(|&field| varint(field.into())));
        } else {
            rows.extend(words(&[48 + size, kind | 1 << 31, 0, thread, 0, 0, 0, 0, stack, time, 0, 0, size]));
        }
        rows.extend(payload);
        before = time;
    }
    let blocks = [
        [b"Nettrace".to_vec(), words(&[0, 6, 0])].concat(),
        block(1, &trace.concat()),
        block(3, &[row(&[]), types.concat()].concat()),
        block(99, b"a block of a later minor version"),
        block(6, &threads.concat()),
        block(5, &[words(&[1, stacks.len() as u32]), lists.collect()].concat()),
        block(2, &rows),
        block(0, &[]),
    ];
    blocks.concat()
}

fn method(start: u32, type_name: &str, name: &str) -> Made {
    let fields = words(&[start, 0, 1, 0, start, 0, 0x100, 0x0600_0001, 0]);
    (METHOD, 1, 0, 9000, [fields, wide(type_name), wide(name), wide("void ()")].concat())
}

fn two_ticks(compressed: bool) -> Vec<u8> {
    let events = [
        (SAMPLE, 1, 1, 1000, words(&[2])),
        (SAMPLE, 2, 2, 1010, words(&[1])),
        (SAMPLE, 1, 3, 3000, words(&[2])),
        method(0x1000, "Shop.Program", "Main"),
        method(0x2000, "Shop.Cart`1[System.Int32]", "Add"),
    ];
    version_6(&[&[0x2010, 0x1010], &[0x2000], &[0x9000, 0x1100]], &events, compressed)
}

#[test]
fn version_6_is_read_with_either_kind_of_header() {
    for compressed in [true, false] {
        let profile = read_bytes(&two_ticks(compressed)).unwrap();
        let lines =
            ["Shop.Program.Main;Shop.Cart`1.Add 1", "Shop.Cart`1.Add 1", "Shop.Program.Main;[unknown] 1"];
        assert_eq!(profile.folded_lines(), lines);
        let threads: Vec<_> = profile.threads[1..].iter().map(|t| (&*t.id, &*t.name, t.is_main)).collect();
        assert_eq!(threads, [("70", "", true), ("71", "worker", false)]);
    }
}

#[test]
fn each_tick_is_a_pause_and_the_period_is_measured() {
    let profile = read_bytes(&two_ticks(true)).unwrap();
    assert_eq!(profile.samples.moments().collect::<Vec<_>>(), [(Some(0.001), 0..2), (Some(0.003), 2..3)]);
    assert_eq!(profile.capture.period, Some(0.002));
    assert_eq!(profile.samples.get(1).state, State::Unknown);
}

#[test]
fn a_stack_at_the_runtimes_depth_limit_is_cut_off() {
    let events = [(SAMPLE, 1, 1, 0, words(&[2])), method(0x1000, "Tree", "Walk")];
    let profile = read_bytes(&version_6(&[&[0x1010; 100]], &events, true)).unwrap();
    assert!(profile.folded_lines()[0].starts_with("[cut off];Tree.Walk;"));
}

#[test]
fn kernel_samples_are_named_by_the_symbol_events() {
    let events = [
        (MAPPING, 1, 0, 0, [vec![1, 10, 90, 0], row(b"/usr/lib/libshop.so"), vec![0]].concat()),
        (SYMBOL, 1, 0, 0, [vec![1, 1, 20, 29], row(b"_ZN4shop5quoteEi")].concat()),
        (CPU, 1, 1, 5, vec![1]),
        (SAMPLE, 1, 1, 6, words(&[2])),
    ];
    let profile = read_bytes(&version_6(&[&[20, 30, 50]], &events, true)).unwrap();
    assert_eq!(profile.folded_lines(), ["[unknown];shop::quote(int);shop::quote(int) 1"]);
    assert_eq!(profile.locations(profile.samples.get(0).stack)[0].module, "libshop.so");
    assert_eq!(profile.capture.clock, Some(Clock::Cpu));
    assert_eq!(profile.capture.other_events, ["SampleProfiler"]);
}

#[test]
fn faults_name_their_cause() {
    let problem = |bytes: &[u8]| read_bytes(bytes).unwrap_err().to_string();
    let whole = two_ticks(true);
    assert!(problem(&whole[..200]).contains("byte 200: the trace is cut short"));
    assert!(problem(&[b"Nettrace".to_vec(), words(&[0, 7, 0])].concat()).contains("version 7"));
    assert!(problem(&version_6(&[], &[method(1, "A", "B")], true)).contains("no stack samples"));
    let unknown_stack = version_6(&[], &[(SAMPLE, 1, 8, 0, words(&[2]))], true);
    assert!(problem(&unknown_stack).contains("a block of events is damaged"));
}

#[test]
fn no_changed_byte_panics_and_every_cut_is_refused() {
    let whole = two_ticks(true);
    for index in 0..whole.len() {
        assert!(read_bytes(&whole[..index]).is_err());
        for byte in [0, 0x7f, 0xff] {
            let mut changed = whole.clone();
            changed[index] = byte;
            let _ = read_bytes(&changed);
        }
    }
}
