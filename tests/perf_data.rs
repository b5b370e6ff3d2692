//! `perf.data` as perf itself writes it, of a program that is built and recorded here.
#![cfg(unwinder)]

use serde_json::Value;
use std::path::Path;
use std::process::{Command, Output};
use tempfile::TempDir;

const SOURCE: &str = include_str!("programs/perf/orders.c");

fn shell(folder: &Path, script: &str) -> Output {
    let mut command = Command::new("sh");
    // perf keeps its copies of binaries under the home folder.
    command.args(["-ec", script]).current_dir(folder).env("HOME", folder);
    let output = command.env("STACKFRAC", env!("CARGO_BIN_EXE_stackfrac")).output().unwrap();
    assert!(output.status.success(), "{script}: {}", String::from_utf8_lossy(&output.stderr));
    output
}

/// A folder with the program, and the `perf.data` that these arguments of `perf record` give.
fn record(compiler_flags: &str, arguments: &str) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("orders.c"), SOURCE).unwrap();
    shell(folder.path(), &format!("cc -O1 -g -pthread {compiler_flags} orders.c -o orders"));
    shell(folder.path(), &format!("perf record -q -e cpu-clock -F 499 -o perf.data {arguments}"));
    folder
}

fn report(folder: &TempDir, input: &str) -> Value {
    let output = shell(folder.path(), &format!("\"$STACKFRAC\" {input} --json --top 0 --all-threads"));
    serde_json::from_slice(&output.stdout).unwrap()
}

/// The share of the samples that hold the line with this text.
fn share_of_line(report: &Value, text: &str) -> f64 {
    let line = SOURCE.lines().position(|line| line.contains(text)).unwrap() + 1;
    let is_wanted = |site: &&Value| {
        site["line"] == line && site["file"].as_str().is_some_and(|f| f.ends_with("orders.c"))
    };
    let site = report["sites"].as_array().unwrap().iter().find(is_wanted);
    site.map_or(0.0, |site| site["fraction"].as_f64().unwrap())
}

/// The call in `main` is the last instruction of its line, so its return address is on the next.
fn assert_true_call_sites(report: &Value) {
    assert!(share_of_line(report, "serve((void *)200)") > 0.4, "{report}");
    assert!(share_of_line(report, "hash = mix(") > 0.7, "the inlined call is missing: {report}");
}

fn assert_as_many_samples_as_perf(folder: &TempDir, report: &Value) {
    let listed = shell(folder.path(), "perf script -i perf.data -F tid").stdout;
    assert_eq!(report["samples"], String::from_utf8_lossy(&listed).split_whitespace().count());
}

#[test]
#[ignore = "needs perf"]
fn frame_pointer_stacks_have_true_call_sites() {
    let folder = record("-fno-omit-frame-pointer", "-g ./orders");
    let report = report(&folder, "perf.data");
    assert_true_call_sites(&report);
    assert_as_many_samples_as_perf(&folder, &report);
}

#[test]
#[ignore = "needs perf"]
fn copied_stacks_are_unwound_across_forks_and_execs() {
    let folder = record("-fomit-frame-pointer", "--call-graph dwarf sh -c './orders; ./orders'");
    let report = report(&folder, "perf.data");
    assert_true_call_sites(&report);
    assert_as_many_samples_as_perf(&folder, &report);
}

#[test]
#[ignore = "needs perf built with zstd"]
fn compressed_records_are_read() {
    assert_true_call_sites(&report(&record("", "-z --call-graph dwarf ./orders"), "perf.data"));
}

#[test]
#[ignore = "needs perf"]
fn both_layouts_are_read_from_standard_input() {
    for output in ["", "-o - > perf.data"] {
        let folder = record("-fno-omit-frame-pointer", &format!("-g {output} sh -c './orders > /dev/null'"));
        assert_true_call_sites(&report(&folder, "- < perf.data"));
    }
}

#[test]
#[ignore = "needs perf"]
fn a_rebuilt_binary_is_taken_from_perfs_cache_or_else_reported() {
    let folder = record("-fno-omit-frame-pointer", "-g ./orders");
    shell(folder.path(), "rm orders; cc -O0 -g -pthread orders.c -o orders");
    assert_true_call_sites(&report(&folder, "perf.data"));
    shell(folder.path(), "rm -r .debug");
    let report = report(&folder, "perf.data");
    assert!(report["warnings"].to_string().contains("orders has another build id"), "{report}");
    assert_eq!(share_of_line(&report, "hash = mix("), 0.0);
}
