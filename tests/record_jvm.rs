//! `stackfrac record` on Java programs, with the JDK on the `PATH`.
#![cfg(recorder)]

#[allow(dead_code, reason = "other tests use the rest")]
#[path = "record/sandbox.rs"]
mod sandbox;
#[path = "record/split.rs"]
mod split;

use sandbox::*;
use split::*;

const FILE: &str = "Split.java";

fn built() -> Sandbox {
    let sandbox = Sandbox::of("jvm");
    sandbox.shell("javac Split.java && jar --create --file split.jar --main-class Split Split.class");
    sandbox
}

#[test]
#[ignore = "needs a JDK"]
fn two_calls_and_a_sleep_get_their_shares() {
    let report = assert_known_split(&built(), FILE, "java -jar split.jar");
    assert!(!has_note(&report, "DebugNonSafepoints"));
}

#[test]
#[ignore = "needs a JDK"]
fn the_interpreter_behind_a_launcher_script_gives_the_same() {
    let sandbox = built();
    std::fs::write(sandbox.path("launcher"), "java -Xint -jar split.jar \"$@\"; true").unwrap();
    assert_known_split(&sandbox, FILE, "sh launcher");
}

/// The loop has no safe point at either call, so a thread dump shows neither. The compiler mixes the
/// instructions of the two, which moves about a tenth from the first to the second.
#[test]
#[ignore = "needs a JDK"]
fn calls_inlined_into_a_counted_loop_are_told_apart() {
    let sandbox = built();
    let run = sandbox.record("--rate 200 -- java -XX:+UseSerialGC -jar split.jar rounds 150").expect(0);
    let report = sandbox.report();
    let [four_fifths, one_fifth] = shares(&report, FILE, ["four fifths", "one fifth"]);
    assert!(four_fifths > 0.55 && one_fifth > 0.08, "{four_fifths} in {run:#?}");
    assert!(report.samples("Split.mix") * 10 > report.samples("Split.compute") * 8, "{run:#?}");
}

#[test]
#[ignore = "needs a JDK"]
fn a_thread_that_waits_for_a_lock_leaves_the_time_to_its_holder() {
    let sandbox = built();
    let run = sandbox.record("-- java -jar split.jar locked 3").expect(0);
    let [holds, waits] = [sandbox.report_with("--confidence 95%"), sandbox.report()]
        .map(|report| report.samples("Split.computeFor") as f64 / report.samples("Split.takeTurns") as f64);
    assert!(holds > 0.9 && waits < 0.8, "{holds} and {waits} in {run:#?}");
}

#[test]
#[ignore = "needs a JDK"]
fn attaching_needs_no_help_from_the_jvm_and_says_how_to_get_exact_lines() {
    let report =
        assert_attaches(&built(), FILE, "java", &["-XX:+DisableAttachMechanism", "-jar", "split.jar"]);
    assert!(has_note(&report, "-XX:+DebugNonSafepoints"));
}

#[test]
#[ignore = "needs a JDK"]
fn a_class_at_the_addresses_of_an_unloaded_one_has_its_own_name() {
    let sandbox = Sandbox::of("jvm");
    sandbox.shell("javac Unloads.java");
    for flag in ["-Xint", "-Xmixed", "-XX:-UsePerfData"] {
        sandbox.record(&format!("-- java {flag} Unloads")).expect(0);
        let report = sandbox.report();
        let [left, right] =
            ["Left", "Right"].map(|side| report.samples(&format!("Unloads${side}.run")) as f64);
        assert!((left / (left + right) - 0.5).abs() < 0.15, "{flag}: {left} and {right}");
    }
}

#[test]
#[ignore = "needs a JDK"]
fn no_thread_of_the_jvm_is_taken_for_a_main_thread_that_has_ended() {
    let sandbox = Sandbox::of("jvm");
    sandbox.shell("javac Outlived.java");
    let job = Job::ready(sandbox.command("java").arg("Outlived"));
    sandbox.record(&format!("--pid {} --duration 1", job.program)).expect(0);
    let report = sandbox.report_with("--confidence 95%");
    assert!(report.site_share("Outlived.java", "serves") > 0.9, "{report:?}");
}
