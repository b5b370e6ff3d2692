//! `stackfrac record` on Go programs without debug information, with Go on the `PATH`.
#![cfg(recorder)]

#[allow(dead_code, reason = "other tests use the rest")]
#[path = "record/sandbox.rs"]
mod sandbox;

use sandbox::*;

const FILE: &str = "stripped.go";

#[test]
#[ignore = "needs Go"]
fn a_stripped_program_has_its_lines_its_inlined_calls_and_its_main_goroutine() {
    let sandbox = Sandbox::of("go");
    for options in ["-ldflags '-s -w'", "-ldflags -w", "-ldflags '-s -w' -buildmode pie"] {
        sandbox.shell(&format!("go build {options} {FILE}"));
        let run = sandbox.record("--rate 300 -- ./stripped").expect(0);
        let report = sandbox.report_with("--all-threads --thread main");
        let asleep = report.site_share(FILE, "sleeps");
        assert!((asleep - run.figure("asleep")).abs() < 0.1, "{options}: {asleep} in {run:#?}");
        assert!(report.site_share(FILE, "inlined") > 0.9 - asleep, "{options}: {report:?}");
        assert_eq!(report.site(FILE, "inlined").unwrap()["function"], "main.step");
        assert!(sandbox.report().share("[cut off]") < 0.02 && !report.warns("no line numbers"), "{run:#?}");
    }
}
