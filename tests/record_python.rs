//! `stackfrac record` on Python programs. Shares are compared with the program's own measurement, so that
//! they hold on a busy machine too.
#![cfg(recorder)]

#[allow(dead_code)]
#[path = "record/sandbox.rs"]
mod sandbox;

use sandbox::*;

/// The default way of counting, which sets idle threads aside.
const WORKING: &str = "--confidence 95%";

#[track_caller]
fn assert_split(sandbox: &Sandbox, command: &str) -> Report {
    let timed = sandbox.record(&format!("--rate 300 -- {command}")).expect(0).figure("share");
    let report = sandbox.report();
    let [large, small] = ["large", "small"].map(|call| report.site_share("split.py", call));
    assert!(report.samples("split") > 100, "{command}: {report:?}");
    assert!((large / (large + small) - timed).abs() < 0.1, "{command}: {large} and {small}, not {timed}");
    report
}

#[test]
#[ignore = "needs python3"]
fn two_calls_get_their_shares_whether_they_compute_sleep_or_wait() {
    let sandbox = Sandbox::of("python");
    for mode in ["compute 150", "wait 100", "sleep 100"] {
        let report = assert_split(&sandbox, &format!("python3 split.py {mode}"));
        let file = &report.site("split.py", "large").unwrap()["file"];
        assert_eq!(file, sandbox.path("split.py").canonicalize().unwrap().to_str().unwrap());
    }
    let first = &sandbox.report_with(WORKING).0["fixes"][0];
    assert!(first["beneath"].as_str().unwrap().contains("asleep"), "{first}");
}

#[test]
#[ignore = "needs python3"]
fn launchers_modules_and_child_processes_are_followed() {
    let sandbox = Sandbox::of("python");
    std::fs::write(sandbox.path("launch.sh"), "python3 -m split pool 150\nexit $?\n").unwrap();
    assert_split(&sandbox, "sh launch.sh");
}

#[test]
#[ignore = "needs python3"]
fn threads_that_wait_for_the_gil_do_not_count_as_working() {
    let sandbox = Sandbox::of("python");
    sandbox.record("-- python3 split.py threads 150").expect(0);
    let (all, working) = (sandbox.report(), sandbox.report_with(WORKING));
    let (all, working) = (all.samples("compute"), working.samples("compute"));
    assert!(working > 50 && working * 3 < all * 2, "{working} of {all}");
    assert!(sandbox.report_with("--thread adder-1 --all-threads").samples("compute") > 20);
}

#[test]
#[ignore = "needs python3"]
fn stacks_are_not_torn() {
    let sandbox = Sandbox::of("python");
    sandbox.record("--rate 2000 -- python3 chains.py").expect(0);
    let folded = sandbox.stackfrac(&format!("export {RECORDING} --to folded")).expect(0).out;
    let calls = ["left", "right"].map(|side| (side, format!("chains.py:{})", line_of("chains.py", side))));
    let stacks: Vec<_> = folded.lines().filter(|stack| stack.contains("chains.py")).collect();
    assert!(["left_3", "right_3"].iter().all(|name| folded.contains(name)), "{folded}");
    for stack in stacks {
        let holds =
            |(side, call): &(&str, String)| stack.contains(&format!(";{side}_")) || stack.contains(call);
        assert!(!calls.iter().all(holds), "{stack}");
    }
}

#[test]
#[ignore = "needs python3"]
fn system_calls_are_neither_interrupted_nor_stretched() {
    let run = Sandbox::of("python").record("--rate 2000 -- python3 timeouts.py").expect(7);
    assert!(run.out.starts_with("interrupted 0 in time\n"), "{run:#?}");
}

#[test]
#[ignore = "needs python3"]
fn a_running_program_is_attached_to_and_left_running() {
    let sandbox = Sandbox::of("python");
    let job = Job::ready(sandbox.command("python3").arg("forever.py"));
    sandbox.record(&format!("--pid {} --duration 2s", job.program)).expect(0);
    assert!(sandbox.report_with(WORKING).site_share("forever.py", "computes") > 0.8);
    assert_eq!(sandbox.report_with("--thread dozer").site_share("forever.py", "dozes"), 1.0);
    assert!(thread_status(job.program, "TracerPid").iter().all(|tracer| tracer == "0"));

    sandbox.record(&format!("--pid {} --duration 1s --clock cpu", job.program)).expect(0);
    let report = sandbox.report();
    assert!(report.samples("compute") > 20 && report.samples("doze") == 0, "{report:?}");
}
