//! Choosing what is recorded, and when.

use crate::sandbox::*;
use std::io::Write;
use std::process::Stdio;

#[test]
fn attaching_leaves_the_process_running_and_untraced() {
    let sandbox = Sandbox::with("threads");
    let job = Job::ready(sandbox.command("./threads").args(["parked", "60", "3"]));
    sandbox.record(&format!("--pid {} --duration 0.6", job.program)).expect(0);
    let report = sandbox.report();
    assert!(report.samples("worker") > 15 && report.samples("parked") > 45);
    assert!((0.6..0.9).contains(&report.number("seconds")));
    assert_eq!(thread_status(job.program, "TracerPid"), ["0"; 5]);
    assert!(thread_status(job.program, "State").iter().all(|state| state.starts_with(['R', 'S'])));
}

#[test]
fn bad_targets_and_paths_are_refused_with_a_cure_and_leave_no_file() {
    let sandbox = Sandbox::new();
    sandbox.record("--pid 2147483647").expect(2).says("no running process");
    sandbox.record("-- no-such-program").expect(2).says("could not be started");
    assert!(!sandbox.path(RECORDING).exists());
    sandbox.stackfrac("record -o split.c -- touch ran").expect(2).says("never replaced");
    sandbox.stackfrac("record --filter ( -- touch ran").expect(2);
    sandbox.stackfrac("record").expect(2).says("nothing to record");
    assert!(!sandbox.path("ran").exists());
    sandbox.shell("grep -q sleeps split.c");
}

#[test]
fn children_are_followed_unless_left_out() {
    let sandbox = Sandbox::with("split");
    std::fs::write(sandbox.path("launcher"), "./split 0.5; true").unwrap();
    sandbox.record("-- sh launcher").expect(0);
    assert!(sandbox.report().samples("spin") > 5);
    sandbox.record("--no-children -- sh launcher").expect(0);
    assert_eq!(sandbox.report().samples("spin"), 0);
}

#[test]
fn an_exec_from_any_thread_is_followed() {
    let sandbox = Sandbox::with("processes");
    sandbox.record("--rate 2000 -- ./processes exec").expect(0);
    let report = sandbox.report();
    assert!(report.samples("before_exec") > 100 && report.samples("after_exec") > 100);
}

#[test]
fn a_fixed_number_of_samples_is_spread_over_the_whole_run() {
    let sandbox = Sandbox::with("phases");
    sandbox.record("--samples 21 -- ./phases").expect(0);
    let report = sandbox.report();
    assert_eq!(report.number("samples"), 21.0);
    for phase in ["first", "second", "third"] {
        assert!((3..=11).contains(&report.samples(phase)), "{phase}: {}", report.samples(phase));
    }
}

#[test]
fn a_delay_skips_the_start_and_a_duration_ends_the_command() {
    let sandbox = Sandbox::with("split");
    std::fs::write(sandbox.path("launcher"), "sleep 0.1; exec ./split 600").unwrap();
    sandbox.record("--delay 1s --duration 400ms -- sh launcher").expect(0).says("Stopped as asked");
    let report = sandbox.report();
    assert_eq!((report.number("threads"), report.share("main")), (1.0, 1.0));
    assert!(report.number("seconds") < 0.8);
}

#[test]
fn the_program_starts_stops_and_marks_collection() {
    let sandbox = Sandbox::with("phases");
    sandbox.record("--paused -- ./phases controlled").expect(0);
    assert!(sandbox.report().share("second") > 0.85);
    sandbox.record("-- ./phases").expect(0);
    let report = sandbox.report_with("--from middle");
    assert!(report.share("first") < 0.1 && report.samples("second") > 15);
}

#[test]
fn a_signal_or_a_key_starts_collection_and_ctrl_c_ends_with_a_report() {
    let sandbox = Sandbox::with("split");
    for by_key in [false, true] {
        let mut job = Job::ready(sandbox.recorder("--paused --keys -- ./split 60").stdin(Stdio::piped()));
        sandbox.stackfrac(RECORDING).expect(2).says("no samples");
        match by_key {
            true => job.child.stdin.as_ref().unwrap().write_all(b"\n").unwrap(),
            false => signal(job.child.id(), "USR2"),
        }
        sandbox.await_samples_of("spin");
        signal(job.child.id(), "INT");
        assert!(job.finish().expect(130).out.contains("if this time went away"));
    }
}

#[test]
fn each_enter_takes_one_pause_and_prints_it() {
    let sandbox = Sandbox::with("split");
    let mut job = Job::ready(sandbox.recorder("--manual -- ./split 60").stdin(Stdio::piped()));
    for pause in 1..=3 {
        job.child.stdin.as_ref().unwrap().write_all(b"\n").unwrap();
        job.line_with(&format!("Pause {pause} at"));
        assert!(job.line_with("    main (").contains("split.c:"));
    }
    drop(job.child.stdin.take());
    job.finish().expect(0);
    assert_eq!(sandbox.report().number("samples"), 3.0);
}

#[test]
fn recording_again_makes_the_next_round_and_a_failed_run_ends_the_repeats() {
    let sandbox = Sandbox::with("split");
    sandbox.stackfrac("record --runs 2 -- ./split 0.3").expect(0).says("split-0.3@1");
    sandbox.stackfrac("record -- ./split 0.3").expect(0).says("compared with split-0.3@1");
    std::fs::write(sandbox.path("fails"), "./split 0.3; exit 5").unwrap();
    sandbox.stackfrac("record --save-as bad --runs 3 -- sh fails").expect(5).says("run 1 of 3");
    let files = sandbox.shell("cd .stackfrac; ls */*/*").out;
    let expected = ["bad/1/1", "split-0.3/1/1", "split-0.3/1/2", "split-0.3/2/1"];
    assert_eq!(files.replace(".stackfrac", "").lines().collect::<Vec<_>>(), expected);
}

#[test]
fn with_json_the_programs_output_goes_to_standard_error() {
    let run = Sandbox::with("split").record("--json -- ./split 0.3").expect(0).says("asleep");
    assert!(Report(serde_json::from_str(&run.out).unwrap()).samples("main") > 0);
}

#[test]
fn a_run_that_fails_early_is_no_speedup() {
    let sandbox = Sandbox::with("split");
    let mode_after = |script: &str, status| {
        std::fs::write(sandbox.path("job"), script).unwrap();
        let json = sandbox.stackfrac("record --json -- sh job").expect(status).out;
        serde_json::from_str::<serde_json::Value>(&json).unwrap()["comparison"]["mode"].clone()
    };
    mode_after("./split 0.6", 0);
    assert_eq!(mode_after("./split 0.3; exit 1", 1), "shares_only");
    assert_eq!(mode_after("./split 0.3; exit 1", 1), "same_work");
}
