//! `stackfrac record` on .NET programs, with the SDK on the `PATH`.
#![cfg(recorder)]

#[allow(dead_code, reason = "other tests use the rest")]
#[path = "record/sandbox.rs"]
mod sandbox;
#[path = "record/split.rs"]
mod split;

use sandbox::*;
use split::*;

const FILE: &str = "Program.cs";

fn built(options: &str) -> Sandbox {
    let sandbox = Sandbox::of("dotnet");
    sandbox.shell(&format!("dotnet build -c Release -o out --disable-build-servers {options}"));
    sandbox
}

#[test]
#[ignore = "needs the .NET SDK"]
fn two_calls_and_a_sleep_get_their_shares_and_no_file_is_left() {
    let sandbox = built("");
    std::fs::write(sandbox.path(RECORDING), "").unwrap();
    std::fs::write(sandbox.path("launcher"), "dotnet out/Split.dll \"$@\"; true").unwrap();
    let before = sandbox.shell("find . | sort").out;
    assert_known_split(&sandbox, FILE, "sh launcher");
    assert_eq!(sandbox.shell("find . | sort").out, before);
}

/// The caller was replaced while it ran, the callee has no frame, and the PDB is inside the assembly.
#[test]
#[ignore = "needs the .NET SDK"]
fn two_inlined_calls_get_their_shares_with_inlining_on_and_off() {
    let sandbox = built("-p:DebugType=embedded");
    for options in ["--rate 200", "--rate 200 --no-inline"] {
        let run = sandbox.record(&format!("{options} -- dotnet out/Split.dll rounds 200")).expect(0);
        let report = sandbox.report();
        let [four_fifths, _] = shares(&report, FILE, ["four fifths", "one fifth"]);
        assert!((four_fifths - 0.8).abs() < 0.1, "{four_fifths} in {run:#?}");
        let from_main = report.site(FILE, "all rounds").unwrap()["samples"].as_u64().unwrap();
        assert!(from_main >= report.samples("Split.Program.Compute"), "{run:#?}");
        assert!(!has_note(&report, "--no-inline"), "{run:#?}");
    }
}

#[test]
#[ignore = "needs the .NET SDK"]
fn attaching_names_the_methods_that_were_compiled_before() {
    let report = assert_attaches(&built(""), FILE, "dotnet", &["out/Split.dll"]);
    assert!(has_note(&report, "let stackfrac start"));
}

#[test]
#[ignore = "needs the .NET SDK"]
fn what_stands_in_the_way_of_names_and_lines_is_named() {
    let sandbox = built("");
    let mut command = sandbox.command("dotnet");
    let job =
        Job::ready(command.args(["out/Split.dll", "seconds", "120"]).env("DOTNET_EnableDiagnostics", "0"));
    sandbox
        .record(&format!("--pid {} --duration 0.5", job.program))
        .expect(0)
        .says("DOTNET_EnableDiagnostics=0");
    drop(job);

    sandbox.shell("rm -r out/Split.pdb obj");
    sandbox.record("-- dotnet out/Split.dll seconds 1").expect(0);
    let report = sandbox.report();
    assert!(report.samples("Split.Program.ComputeFor") > 10 && has_note(&report, "Split.pdb"), "{report:?}");
}

#[test]
#[ignore = "needs the .NET SDK"]
fn a_method_at_the_addresses_of_a_collected_one_has_its_own_name() {
    let sandbox = built("");
    sandbox.record("-- dotnet out/Split.dll dynamic 3").expect(0);
    let report = sandbox.report();
    let [left, right] = ["Left", "Right"].map(|side| report.samples(&format!("dynamicClass.{side}")) as f64);
    assert!((left / (left + right) - 0.5).abs() < 0.15, "{left} and {right}");
}
