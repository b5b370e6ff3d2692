//! Recordings written here. Those that perf itself makes are in `tests/perf_data.rs`.

use super::symbol_list::SymbolList;
use crate::profile::Profile;
use crate::read::read_bytes;
use linux_perf_data::linux_perf_event_reader::constants::{PERF_CONTEXT_KERNEL, PERF_CONTEXT_USER};

fn bytes(words: &[u64]) -> Vec<u8> {
    words.iter().flat_map(|word| word.to_le_bytes()).collect()
}

fn record(kind: u64, misc: u64, words: &[u64], text: &str) -> Vec<u8> {
    let mut body = [bytes(words), text.into()].concat();
    body.resize((body.len() + text.len().min(1)).next_multiple_of(8), 0);
    [bytes(&[kind | misc << 32 | (body.len() as u64 + 8) << 48]), body].concat()
}

/// `cpu-clock` every millisecond, with the ids and the call chain in each sample.
fn attributes() -> Vec<u64> {
    vec![1 | 64 << 32, 0, 1_000_000, 2 | 32, 0, 0, 0, 0]
}

fn map(pid: u64, start: u64, length: u64, path: &str) -> Vec<u8> {
    record(1, 2, &[pid | pid << 32, start, length, 0], path)
}

fn sample(pid: u64, chain: &[u64]) -> Vec<u8> {
    record(9, 2, &[&[pid | pid << 32, chain.len() as u64], chain].concat(), "")
}

fn piped(records: &[Vec<u8>]) -> Vec<u8> {
    [b"PERFILE2".to_vec(), bytes(&[16]), record(64, 0, &attributes(), ""), records.concat()].concat()
}

fn file(data_size: u64, records: &[Vec<u8>]) -> Vec<u8> {
    let header = bytes(&[104, 80, 104, 80, 184, data_size, 0, 0, 0, 0, 0, 0]);
    [b"PERFILE2".to_vec(), header, bytes(&attributes()), bytes(&[0, 0]), records.concat()].concat()
}

fn modules(profile: &Profile) -> Vec<String> {
    let line =
        |stack| profile.locations(stack).iter().map(|frame| frame.module).collect::<Vec<_>>().join(";");
    profile.samples.iter().map(|sample| line(sample.stack)).collect()
}

#[test]
fn a_return_address_belongs_to_the_call_before_it() {
    let chain = [PERF_CONTEXT_KERNEL, u64::MAX << 32, PERF_CONTEXT_USER, 0x2000, 0x2000];
    let records = [map(7, 0x1000, 0x1000, "/no/app"), map(7, 0x2000, 0x1000, "/no/lib"), sample(7, &chain)];
    let profile = read_bytes(&piped(&records)).unwrap();
    assert_eq!(modules(&profile), ["/no/app;/no/lib;[kernel]"]);
    assert_eq!((profile.capture.period, profile.capture.event.as_deref()), (Some(0.001), Some("cpu-clock")));
    assert!(profile.warnings()[0].starts_with("/no/app cannot be read on this machine"));
}

#[test]
fn a_child_has_its_parents_code_until_it_runs_another_program() {
    let (fork, exec) =
        (record(7, 0, &[8 | 7 << 32, 8 | 7 << 32, 0], ""), record(3, 1 << 13, &[8 | 8 << 32], "child"));
    let at = |pid| sample(pid, &[PERF_CONTEXT_USER, 0x1800]);
    let profile =
        read_bytes(&piped(&[map(7, 0x1000, 0x1000, "/no/app"), fork, at(8), exec, at(8), at(7)])).unwrap();
    assert_eq!(modules(&profile), ["/no/app", "", "/no/app"]);
    assert_eq!(profile.threads[1].name, "child");
}

#[test]
fn a_mapping_inside_another_leaves_both_ends() {
    let chain = [PERF_CONTEXT_USER, 0x1800, 0x2800, 0x3800];
    let records = [map(7, 0x1000, 0x3000, "/no/app"), map(7, 0x2000, 0x1000, "/no/lib"), sample(7, &chain)];
    assert_eq!(modules(&read_bytes(&piped(&records)).unwrap()), ["/no/app;/no/lib;/no/app"]);
}

#[test]
fn what_a_killed_perf_left_is_read_with_a_warning() {
    let records = [sample(7, &[1]), sample(7, &[1])];
    assert!(read_bytes(&file(64, &records)).unwrap().warnings().is_empty());
    let killed = file(0, &records);
    let profile = read_bytes(&killed[..killed.len() - 3]).unwrap();
    assert_eq!(profile.samples.len(), 1);
    assert!(profile.warnings()[0].contains("cut short"));
}

#[test]
fn lengths_in_the_file_are_not_trusted() {
    let fault = |bytes: &[u8]| read_bytes(bytes).unwrap_err().to_string();
    let mut huge_section = file(32, &[sample(7, &[1])]);
    huge_section[32..40].copy_from_slice(&bytes(&[1 << 50]));
    assert!(fault(&huge_section).contains("header is damaged"));
    assert!(fault(&piped(&[record(71, 0, &[1 << 50], "")])).contains("no samples"));
    for chain_length in [1 << 50, 1 << 61] {
        assert!(fault(&piped(&[record(9, 2, &[7, chain_length], "")])).contains("is damaged"));
    }
    assert!(
        fault(&piped(&[record(10, 1 << 14, &[7, 0, 0, 0, 255, 0, 0, 0], "/app")])).contains("is damaged")
    );
}

#[test]
fn generated_code_has_the_last_name_listed_for_it() {
    let list = SymbolList::parse("0x100 10 old\n200 10 JS:*price a.js:1\n100 10 new\n".into(), |start, _| {
        Some(start..start + 16)
    });
    assert_eq!(
        [0x100, 0x110, 0x20f].map(|address| list.name_at(address)),
        [Some("new"), None, Some("JS:*price a.js:1")]
    );
}
