//! The three examples that define the method.

use crate::scratch::*;
use stackfrac::report::Branch;

fn worked(name: &str) -> String {
    std::fs::read_to_string(fixture(&format!("worked/{name}.folded"))).unwrap()
}

#[test]
fn strlen_in_five_of_twenty_samples_is_the_first_fix() {
    let report = report(&worked("strlen"));
    let [fix] = &report.fixes[..] else { panic!("{report}") };
    let site = &fix.lines[0].site;
    assert_eq!(
        (site.file.as_deref(), site.line, fix.share.samples),
        (Some("MyFile.cpp"), Some(326), Some(5))
    );
    let [low, high] = fix.share.interval.unwrap();
    assert_near(low, 0.0866, 5e-5);
    assert_near(high, 0.4910, 5e-5);
    assert_says(
        &report.to_string(),
        "25% (8.7–49%) 5/20 1.33× (1.09–1.96×) if this time went away in strlen",
    );
}

#[test]
fn its_butterfly_has_two_callers_and_one_callee() {
    let focus = ask(&worked("strlen"), |query| query.focus = Some("MyFile.cpp:326".into())).focus.unwrap();
    let rows = |branches: &[Branch]| -> Vec<_> {
        branches
            .iter()
            .map(|branch| (branch.site.function.clone(), branch.site.line, branch.share.amount))
            .collect()
    };
    assert_eq!(rows(&focus.callers), [("Mine".into(), Some(502), 3.0), ("His".into(), Some(113), 2.0)]);
    assert_eq!(rows(&focus.callees), [("strlen".into(), None, 5.0)]);
}

#[test]
fn ten_paths_lead_to_the_call_from_bar_to_foo() {
    let asleep = worked("ten-paths").replace("foo (prog.c:5)", "foo (prog.c:5);nanosleep");
    for profile in [worked("ten-paths"), worked("ten-paths-no-lines"), worked("ten-lines"), asleep] {
        let report = report(&profile);
        let [fix] = &report.fixes[..] else { panic!("{report}") };
        let site = &fix.lines[0].site;
        assert_eq!(
            (site.function.as_str(), site.callee.as_deref(), fix.share.fraction),
            ("bar", Some("foo"), 1.0)
        );
    }
}

#[test]
fn three_samples_find_a_cost_of_ninety_percent() {
    let scratch = Scratch::new();
    assert_says(
        &scratch.text("plan --cost 90% --samples 3"),
        "at least two of 3 samples with probability 97.2%",
    );
    assert_eq!(scratch.json("plan --cost 10%")["samples"], 46);
}

#[test]
fn twenty_of_twenty_gives_a_lower_bound_and_never_infinity() {
    let scratch = Scratch::new().with("p", stacks(&["main:1 spin:2 | 20"]));
    assert_says(&scratch.text("p"), "at least 5.9×");
    let fix = &scratch.json("p")["fixes"][0];
    assert!(fix["speedup"].is_null() && fix["speedup_interval"][1].is_null(), "{fix}");
}
