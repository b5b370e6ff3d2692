//! Programs and circumstances that are hard on a recorder.

use crate::sandbox::*;

#[test]
fn threads_come_and_go() {
    let sandbox = Sandbox::with("threads");
    let run = sandbox.record("--rate 1000 -- ./threads churn 1.5").expect(0);
    let report = sandbox.report();
    assert!(report.number("threads") > 20.0 && report.samples("brief") > 100, "{}", run.err);
    assert!(report.share("[cut off]") < 0.05 && !report.warns("could not be read"), "{}", run.err);
}

#[test]
fn the_other_threads_are_sampled_after_the_first_has_left() {
    let sandbox = Sandbox::with("threads");
    sandbox.record("-- ./threads orphaned 0.6").expect(0);
    assert!(sandbox.report_with("--thread worker").samples("worker") > 20);
}

#[test]
fn a_thousand_parked_threads_are_in_every_pause_and_take_little_room() {
    let sandbox = Sandbox::with("threads");
    sandbox.shell("ulimit -n 900; $STACKFRAC record -o run.stackfrac -- ./threads parked 2 1000");
    let report = sandbox.report();
    assert_eq!(report.number("threads"), 1002.0);
    assert!(report.samples("parked") >= 950 * report.samples("worker") && report.samples("worker") > 100);
    assert!(sandbox.path(RECORDING).metadata().unwrap().len() < 100_000);
}

#[test]
fn in_a_fork_storm_every_child_ends_as_it_should() {
    let sandbox = Sandbox::with("processes");
    let run = sandbox.record("--rate 2000 -- ./processes storm").expect(0);
    assert_eq!(run.figure("wrong"), 0.0);
    let report = sandbox.report();
    assert!(report.samples("in_child") > 20 && !report.warns("could not be read"), "{}", run.err);
}

#[test]
fn an_exec_that_kills_threads_in_the_middle_of_a_pause_does_not_hang() {
    let sandbox = Sandbox::with("processes");
    let mut job = Job::spawn(&mut sandbox.recorder("--rate 10000 -- ./processes relay 100"));
    await_that("it ends", || job.child.try_wait().unwrap().is_some());
    job.finish().expect(0);
    assert!(sandbox.report().samples("keep_busy") > 0);
}

#[test]
fn a_thread_that_cannot_be_stopped_is_still_sampled() {
    let sandbox = Sandbox::with("processes");
    sandbox.record("--no-children -- ./processes vfork").expect(0);
    assert!(sandbox.report().number("samples") > 20.0);
}

#[test]
fn a_crash_ends_with_a_report_and_the_signals_status() {
    let sandbox = Sandbox::with("processes");
    let run = sandbox.record("--rate 5000 -- ./processes crash").expect(128 + 11);
    assert!(run.out.contains("spin"), "{run:?}");
}

#[test]
fn the_program_may_be_killed_in_the_middle_of_a_pause() {
    let sandbox = Sandbox::with("threads");
    for round in 0..8 {
        let mut job = Job::ready(&mut sandbox.recorder("--rate 10000 -- ./threads churn 60"));
        std::thread::sleep(std::time::Duration::from_millis(60 + round));
        signal(job.program, "KILL");
        job.finish().expect(128 + 9).says("The program ended");
    }
}

#[test]
fn killing_stackfrac_leaves_the_program_running_and_the_recording_readable() {
    let sandbox = Sandbox::with("split");
    for _ in 0..5 {
        let mut job = Job::ready(&mut sandbox.recorder("--rate 10000 -- ./split 60"));
        sandbox.await_samples_of("inlined");
        job.child.kill().unwrap();
        job.child.wait().unwrap();
        let sleeps = || thread_status(job.program, "voluntary_ctxt_switches")[0].parse::<u64>().unwrap();
        let before = sleeps();
        await_that("the program has gone on", || sleeps() > before + 5);
        let report = sandbox.report();
        assert!(report.warns("breaks off") && report.site("split.c", "computes").is_some());
    }
}

/// A limit on the size of files fails a write as a full disk does, and needs no privileges.
#[test]
fn when_writing_fails_the_program_runs_to_its_end_and_what_was_written_is_reported() {
    let sandbox = Sandbox::with("split");
    let run = sandbox
        .shell("ulimit -f 32; $STACKFRAC record -o run.stackfrac --rate 3000 -- ./split 3; echo status $?");
    assert!(run.figure("asleep") > 0.0);
    assert_eq!(run.says("Writing failed").figure("status"), 2.0);
    assert!(sandbox.report().warns("breaks off"));
}
