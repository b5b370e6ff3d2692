//! `stackfrac record` on Node programs. Shares are compared with the program's own measurement, so that
//! they hold on a busy machine too.
#![cfg(recorder)]

#[allow(dead_code)]
#[path = "record/sandbox.rs"]
mod sandbox;

use sandbox::*;

/// The default way of counting, which sets idle threads aside.
const WORKING: &str = "--confidence 95%";

#[track_caller]
fn assert_shares(report: &Report, file: &str, kind: &str, expected: f64) {
    let calls = ["large", "small"].map(|call| report.site(file, format!("{call} {kind}").trim_end()));
    let [large, small] = calls.map(|site| site.map_or(0.0, |site| site["samples"].as_f64().unwrap()));
    assert!(large + small > 100.0, "{report:?}");
    assert!((large / (large + small) - expected).abs() < 0.1, "{large} and {small}, not {expected}");
    assert!(small > 0.0);
}

#[track_caller]
fn assert_split(command: &str, kind: &str) -> Sandbox {
    let sandbox = Sandbox::of("node");
    let timed = sandbox.record(&format!("--rate 300 {command}")).expect(0).figure("share");
    assert_shares(&sandbox.report(), "split.js", kind, timed);
    sandbox
}

#[test]
#[ignore = "needs node"]
fn two_calls_get_their_shares_in_each_tier_of_the_compiler() {
    for (flags, rounds) in [("--max-opt=0", 6), ("--max-opt=1", 12), ("--max-opt=999", 100)] {
        let sandbox = assert_split(&format!("-- node {flags} split.js compute {rounds}"), "");
        let report = sandbox.report();
        assert!(report.site_share("split.js", "loop") > 0.9 * report.share("compute"), "{flags}");
    }
}

#[test]
#[ignore = "needs node"]
fn inlined_calls_keep_their_lines() {
    assert_split("-- node split.js inlined 80", "inlined");
}

#[test]
#[ignore = "needs node"]
fn blocking_calls_are_charged_to_their_lines() {
    for mode in ["atomics 100", "read 100", "exec 60"] {
        assert_split(&format!("-- node split.js {mode}"), "");
    }
}

#[test]
#[ignore = "needs node"]
fn an_idle_event_loop_is_charged_to_the_outstanding_await() {
    assert_split("--no-children -- node split.js socket 100", "awaited");
    let report = assert_split("-- node split.js timer 100", "awaited").report_with(WORKING);
    assert!(report.site_share("split.js", "timer") > 0.4, "{report:?}");
}

#[test]
#[ignore = "needs node and npm"]
fn launchers_and_workers_are_followed() {
    assert_split("-- npm start --silent --no-update-notifier -- 100", "");
    assert_split("-- node split.js worker 100", "");
}

#[test]
#[ignore = "needs node"]
fn a_source_map_leads_from_one_minified_line_to_the_calls() {
    let sandbox = Sandbox::of("node");
    sandbox.record("--rate 300 -- node typed.js").expect(0);
    assert_shares(&sandbox.report(), "typed.ts", "", 0.9);

    std::fs::remove_file(sandbox.path("typed.js.map")).unwrap();
    sandbox.record("-- node typed.js").expect(0).says("typed.js.map");
}

#[test]
#[ignore = "needs node"]
fn the_program_notices_nothing() {
    let sandbox = Sandbox::of("node");
    let alone = Finished::from(sandbox.command("node").arg("unnoticed.js").output().unwrap()).expect(7);
    let files = || sandbox.path("").read_dir().unwrap().count();
    let before = files();
    let recorded = sandbox.record("--rate 1000 -- node unnoticed.js").expect(7);
    assert!(recorded.out.starts_with(&alone.out), "{recorded:#?}");
    assert_eq!(files(), before + 1);
}

#[test]
#[ignore = "needs node"]
fn a_running_module_is_attached_to_and_left_running() {
    let sandbox = Sandbox::of("node");
    let job = Job::ready(sandbox.command("node").arg("forever.mjs"));
    sandbox.record(&format!("--pid {} --duration 3s", job.program)).expect(0);
    let report = sandbox.report();
    for call in ["orders", "sorts"] {
        assert!(report.site_share("forever.mjs", call) > 0.8, "{call}: {report:?}");
    }
    assert!(report.site("forever.mjs", "sorts").unwrap()["source"].is_string());
    assert!(thread_status(job.program, "TracerPid").iter().all(|tracer| tracer == "0"));
}

#[test]
#[ignore = "needs node"]
fn stacks_and_names_stay_whole_while_the_collector_moves_them() {
    let sandbox = Sandbox::of("node");
    sandbox.record("--rate 1000 -- node --max-semi-space-size=1 churn.js 8").expect(0);
    let folded = sandbox.stackfrac(&format!("export {RECORDING} --to folded")).expect(0).out;
    let stacks: Vec<_> = folded.lines().filter(|stack| stack.contains(";litter ")).collect();
    assert!(stacks.len() > 50, "{folded}");
    for stack in stacks.into_iter().filter(|stack| !stack.contains(";[unknown];")) {
        let has_all = |side| {
            let calls = [format!("(/generated/{side}-"), format!(";{side}_1 "), format!(";{side}_2 ")];
            calls.iter().all(|call| stack.contains(call))
        };
        assert!(has_all("left") != has_all("right"), "{stack}");
    }
    assert!(sandbox.report().share("[unknown]") < 0.05);
}

#[test]
#[ignore = "needs node"]
fn a_source_map_that_is_no_file_is_left_alone() {
    let sandbox = Sandbox::of("node");
    sandbox.shell("rm typed.js.map && mkfifo typed.js.map");
    sandbox.record("-- node typed.js").expect(0).says("it is no file");
}

#[test]
#[ignore = "needs node"]
fn a_call_keeps_its_lines_when_its_optimised_code_is_discarded() {
    let sandbox = Sandbox::of("node");
    for compiler in ["OptimizeFunctionOnNextCall", "OptimizeMaglevOnNextCall"] {
        sandbox.record(&format!("-- node --allow-natives-syntax discarded.js {compiler}")).expect(0);
        let report = sandbox.report();
        let shares = ["outer call", "inner call"].map(|call| report.site_share("discarded.js", call));
        assert!(shares.iter().all(|&share| share > 0.9 * report.share("slow")), "{compiler}: {report:?}");
        assert!(report.samples("slow") > 20);
    }
}
