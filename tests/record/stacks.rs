//! The right stacks, with the right lines, in the right shares.

use crate::sandbox::*;

#[track_caller]
fn assert_split(report: &Report, file: &str, asleep: f64) {
    let (sleeps, computes) = (report.site_share(file, "sleeps"), report.site_share(file, "computes"));
    assert!((sleeps - asleep).abs() < 0.1, "{sleeps} is not near {asleep}");
    assert!(sleeps + computes > 0.9, "{sleeps} + {computes}");
}

#[test]
fn computing_and_sleeping_get_their_shares_at_the_lines_of_the_calls() {
    for flags in ["-O2 -fomit-frame-pointer", "-O0", "-O2 -static -fno-omit-frame-pointer"] {
        let sandbox = Sandbox::new();
        sandbox.shell(&format!("cc -g {flags} -o split split.c"));
        let asleep = sandbox.record("--rate 400 -- ./split 2.5").expect(0).figure("asleep");
        let report = sandbox.report();
        assert_split(&report, "split.c", asleep);
        assert_eq!(report.site("split.c", "inlined call").unwrap()["function"], "inlined");
        assert!(report.share("[cut off]") < 0.01, "{flags}: {}", report.share("[cut off]"));
    }
}

#[test]
fn a_read_is_blocked_only_while_it_waits() {
    let sandbox = Sandbox::new();
    for (input, expected) in [("/dev/zero", "running"), ("/dev/stdin", "blocked")] {
        let record = format!("record -o {RECORDING} -d 500ms -- dd if={input} of=/dev/null bs=1M");
        sandbox.shell(&format!("rm -f {RECORDING}; sleep 1 | $STACKFRAC {record} || true"));
        let report = sandbox.report_with("--view threads");
        assert_eq!(report.0["view"]["threads"][0]["activities"][0][0], expected, "{report:?}");
    }
}

#[test]
fn the_cpu_clock_leaves_sleep_out() {
    let sandbox = Sandbox::with("split");
    sandbox.record("--clock cpu --rate 400 -- ./split 1").expect(0);
    let report = sandbox.report();
    assert_eq!(report.0["clock"], "cpu");
    assert!(report.samples("spin") > 20);
    let sleeper = sandbox.record("--clock cpu --delay 300ms --duration 200ms -- sleep 60");
    sleeper.expect(2).says("no thread ran");
}

#[test]
fn stacks_reach_main_through_signal_frames_the_vdso_and_deep_recursion() {
    let sandbox = Sandbox::with("frames");
    for (kind, inner) in [("signal", "handler"), ("vdso", "below_vdso"), ("recursion", "below_recursion")] {
        sandbox.record(&format!("-- ./frames {kind}")).expect(0);
        let report = sandbox.report();
        assert!(report.samples(inner) > 15, "{kind}: {report:?}");
        assert!(report.samples(&format!("below_{kind}")) >= report.samples(inner), "{kind}");
        assert!(report.samples("main") >= report.samples(inner), "{kind}");
    }
}

#[test]
fn a_function_without_a_frame_has_its_callers_whether_it_runs_or_is_blocked() {
    let has_link_register = cfg!(target_arch = "aarch64");
    let protection = if has_link_register { "-mbranch-protection=standard" } else { "-fcf-protection" };
    for flags in ["-fomit-frame-pointer", "-static", protection] {
        let sandbox = Sandbox::new();
        sandbox.shell(&format!("cc -O2 -g {flags} -o leaves leaves.c"));
        for (kind, inner) in [
            ("running", Some("calls a leaf")),
            ("blocked", Some("blocks in a leaf")),
            ("twice", None),
            ("pointer", (!has_link_register).then_some("blocks in a leaf")),
        ] {
            sandbox.record(&format!("-- ./leaves {kind}")).expect(0);
            let report = sandbox.report();
            for line in ["runs it", kind].into_iter().chain(inner) {
                assert!(report.site_share("leaves.c", line) > 0.7, "{flags}, {kind}: {line} in {report:?}");
            }
            assert!(report.site_share("leaves.c", "never waits") < 0.1, "{flags}");
            assert!(kind != "twice" || report.share("below_twice") > 0.7, "{flags}");
        }
    }
}

#[test]
fn a_library_that_is_loaded_late_has_its_lines() {
    let sandbox = Sandbox::with("frames");
    sandbox.shell("cc -O2 -g -shared -fPIC -o library.so library.c");
    sandbox.record("-- ./frames library ./library.so").expect(0);
    let report = sandbox.report();
    assert!(report.site_share("library.c", "in the library") > 0.5);
    assert!(report.samples("main") >= report.samples("in_library"));
}

#[test]
fn a_stack_that_cannot_be_unwound_is_marked_and_counted() {
    let sandbox = Sandbox::with("frames");
    sandbox.record("-- ./frames damaged").expect(0).says("could not be unwound");
    assert!(sandbox.report().share("[cut off]") > 0.5);
}

#[test]
fn lines_come_from_a_separate_debug_file() {
    let sandbox = Sandbox::with("split");
    sandbox.shell("objcopy --only-keep-debug split split.debug");
    sandbox.shell("objcopy --strip-all --add-gnu-debuglink=split.debug split");
    sandbox.record("-- ./split 0.6").expect(0);
    assert!(sandbox.report().site_share("split.c", "computes") > 0.2);
}

#[test]
fn missing_debug_information_gets_the_flag_that_adds_it() {
    let sandbox = Sandbox::new();
    sandbox.shell("cc -O2 -o split split.c && rustc -O -C strip=debuginfo ledger.rs");
    sandbox.record("-- ./split 0.5").expect(0).says("split has no line numbers. Compile and link it with -g");
    assert!(sandbox.report().samples("spin") > 0);
    sandbox.record("-- ./ledger 0.5").expect(0).says("debug = true");
}

#[test]
fn optimised_rust_has_its_inlined_calls() {
    let sandbox = Sandbox::new();
    sandbox.shell("rustc -O -g ledger.rs");
    sandbox.record("-- ./ledger 1").expect(0);
    let report = sandbox.report();
    assert!(report.site_share("ledger.rs", "tallies") > 0.8);
    assert_eq!(report.site("ledger.rs", "sorts").unwrap()["function"], "ledger::tally");
    assert!(report.share("[cut off]") < 0.05);
}

#[test]
#[ignore = "needs Go"]
fn the_main_goroutine_is_sampled_while_it_sleeps_and_on_the_system_stack() {
    let sandbox = Sandbox::new();
    sandbox.shell("go build goroutines.go");
    let asleep = sandbox.record("--rate 300 -- ./goroutines").expect(0).figure("asleep");
    assert_split(&sandbox.report_with("--all-threads --thread main"), "goroutines.go", asleep);
    assert!(sandbox.report().share("[cut off]") < 0.02);
}

#[test]
fn a_recording_keeps_its_names_and_source_but_not_the_environment() {
    let sandbox = Sandbox::with("split");
    sandbox.shell("git init -q . && git -c user.name=t -c user.email=t commit -q --allow-empty -m t");
    let commit = sandbox.shell("git rev-parse --short HEAD").out;
    assert!(
        sandbox.recorder("-- ./split 0.6").env("TOKEN", "not-for-files").output().unwrap().status.success()
    );
    sandbox.shell("rm split split.c work.h");
    assert!(sandbox.stackfrac(RECORDING).expect(0).out.contains("spin(0.007);"));
    assert_eq!(sandbox.report().0["command"], "./split 0.6");
    let bytes = std::fs::read(sandbox.path(RECORDING)).unwrap();
    let text = String::from_utf8_lossy(&bytes);
    assert!(text.contains(commit.trim()) && !text.contains("not-for-files"));
}
