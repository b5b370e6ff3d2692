//! `stackfrac.toml`.

use crate::sandbox::*;

fn configured(text: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    std::fs::write(sandbox.path("stackfrac.toml"), text).unwrap();
    sandbox
}

const SPLIT: &str = r#"
[split]
description = "Sleeps and computes"
folder = "build"
build = "cc -g -o split ../split.c"
command = 'exec ./split "$SECONDS_TO_RUN"'
env = { SECONDS_TO_RUN = "0.6" }
samples = 12
op = ["main", "spin"]
json = true
output = "run.stackfrac"

[other]
command = ["sleep", "1"]
"#;

#[test]
fn a_configuration_builds_and_runs_in_its_folder_with_its_options_under_those_given() {
    let sandbox = configured(SPLIT);
    let run = sandbox.shell("mkdir build elsewhere && cd elsewhere && $STACKFRAC record split --samples 15");
    let report = Report(serde_json::from_str(&run.out).unwrap());
    assert_eq!(report.number("samples"), 15.0);
    assert!(run.out.contains(r#""operations":[{"#));
    assert_eq!(sandbox.report().number("samples"), 15.0);
}

#[test]
fn configurations_are_listed() {
    let sandbox = configured(SPLIT);
    assert_eq!(
        sandbox.stackfrac("record --list").expect(0).out,
        "other  sleep 1\nsplit  Sleeps and computes\n"
    );
    sandbox.stackfrac("record ./app").expect(2).says("It has: other, split").says("record -- ./app");
}

#[test]
fn a_failed_build_stops_the_recording() {
    let sandbox = configured("[app]\nbuild = 'exit 3'\ncommand = 'touch ran'");
    sandbox.stackfrac("record app").expect(2).says("the build step `exit 3` failed");
    assert!(!sandbox.path("ran").exists());
}

#[test]
fn mistakes_in_any_configuration_are_errors() {
    for (line, message) in [
        ("duraton = '3s'", "no key `duraton`; the nearest is `duration`"),
        ("biuld = 'make'", "the nearest is `build`"),
        ("rate = -1", "pauses a second"),
        ("clock = 'moon'", "wall, cpu"),
        ("manual = 'yes'", "true or false"),
        ("command = 3", "a line for the shell"),
        ("rate = ", "line 4"),
    ] {
        let sandbox = configured(&format!("[good]\ncommand = 'touch ran'\n[bad]\n{line}"));
        sandbox.stackfrac("record good").expect(2).says("stackfrac.toml").says(message);
        assert!(!sandbox.path("ran").exists());
    }
}
