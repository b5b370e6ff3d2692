//! The program must not notice.

use crate::sandbox::*;

#[test]
fn long_waits_are_neither_interrupted_nor_stretched() {
    let run = Sandbox::with("calls").record("--rate 2000 -- ./calls long").expect(0);
    assert_eq!(run.figure("interrupted"), 0.0);
    assert!(run.figure("longest") < 0.5, "a wait of 0.3 s took {}", run.figure("longest"));
}

#[test]
fn a_thread_that_is_stopped_while_entering_a_wait_gets_no_eintr_even_from_ignored_signals() {
    let run = Sandbox::with("calls").record("--rate 10000 --no-children -- ./calls race").expect(0);
    assert_eq!(run.figure("interrupted"), 0.0);
}

#[test]
fn no_signal_is_lost_and_a_handled_one_still_interrupts() {
    let run = Sandbox::with("calls").record("--rate 10000 -- ./calls signals").expect(0);
    assert_eq!((run.figure("handled"), run.figure("interrupted")), (3000.0, 1.0));
}

#[test]
fn a_pause_just_as_a_handler_returns_leaves_the_program_its_eintr() {
    let run = Sandbox::with("calls").record("--rate 10000 -- ./calls alarms").expect(0);
    assert!(run.figure("handled") > 100.0);
    assert_eq!(run.figure("interrupted"), run.figure("handled"));
}

#[test]
fn input_output_and_the_exit_status_pass_through() {
    let sandbox = Sandbox::new();
    let run = sandbox
        .shell("echo hello | $STACKFRAC record -o a -- sh -c 'cat; sleep 0.3; exit 41'; echo status $?");
    assert!(run.out.starts_with("hello\n"));
    assert_eq!(run.figure("status"), 41.0);
    sandbox.record("--rate 0.001 -- true").expect(0).says("too short");
}

#[test]
fn the_program_starts_with_the_signals_limits_and_descriptors_that_it_would_have_had() {
    let sandbox = Sandbox::new();
    let facts =
        "grep -E 'Sig(Blk|Ign)' /proc/self/status; ulimit -n; ls /proc/self/fd; cat /proc/self/timerslack_ns";
    std::fs::write(sandbox.path("facts"), format!("{facts}; sleep 0.3")).unwrap();
    let setup = "trap '' HUP; ulimit -Sn 500";
    let alone = sandbox.shell(&format!("{setup}; sh facts")).out;
    let recorded = sandbox.shell(&format!("{setup}; $STACKFRAC record -o a -- sh facts")).out;
    assert!(recorded.starts_with(&alone), "{recorded} does not start with {alone}");
}

#[test]
fn a_stopped_program_stays_stopped_until_it_is_continued() {
    let sandbox = Sandbox::with("split");
    let mut job = Job::ready(&mut sandbox.recorder("--rate 5000 -- ./split 60"));
    let is_stopped = || thread_status(job.program, "State")[0].starts_with('T');
    for _ in 0..5 {
        signal(job.program, "STOP");
        await_that("it stops", is_stopped);
        std::thread::sleep(std::time::Duration::from_millis(50));
        await_that("it is still stopped", is_stopped);
        signal(job.program, "CONT");
        await_that("it goes on", || !is_stopped());
    }
    signal(job.child.id(), "TERM");
    job.finish().expect(128 + 15).says("Interrupted");
}

#[test]
fn suspending_stackfrac_suspends_the_program_and_the_time_does_not_count() {
    let sandbox = Sandbox::with("split");
    let mut job = Job::ready(&mut sandbox.recorder("-- ./split 60"));
    sandbox.await_samples_of("spin");
    let start = std::time::Instant::now();
    let before = sandbox.report().number("pauses");
    signal(job.child.id(), "TSTP");
    for pid in [job.child.id(), job.program] {
        await_that("both stop", || thread_status(pid, "State")[0].starts_with('T'));
    }
    std::thread::sleep(std::time::Duration::from_secs(2));
    signal(job.child.id(), "CONT");
    await_that("the program goes on", || !thread_status(job.program, "State")[0].starts_with('T'));
    signal(job.child.id(), "INT");
    let awake = start.elapsed().as_secs_f64() - 2.0;
    job.finish().expect(130);
    assert!(sandbox.report().number("pauses") - before < 100.0 * (awake + 1.0));
}

#[test]
fn no_privileges_are_needed_and_a_refusal_names_its_cause() {
    use std::os::unix::fs::MetadataExt;
    use std::os::unix::process::CommandExt;
    const NOBODY: u32 = 65534;
    let sandbox = Sandbox::with("split");
    sandbox.shell("cp $STACKFRAC stackfrac && chmod 777 .");
    let is_root = sandbox.path("split").metadata().unwrap().uid() == 0;
    let run = |words: &str| {
        let mut command = sandbox.command("./stackfrac");
        if is_root {
            command.uid(NOBODY).gid(NOBODY);
        }
        Finished::from(command.args(["record", "-o", RECORDING]).args(words.split(' ')).output().unwrap())
    };
    if is_root {
        let roots = Job::ready(sandbox.command("./split").arg("60"));
        run(&format!("--pid {}", roots.program)).expect(2).says("it runs as user 0").says("sudo");
    }
    run("-- ./split 1").expect(0);
    let report = sandbox.report();
    assert!(report.samples("spin") > 0 && report.samples("doze") > 0);
}
