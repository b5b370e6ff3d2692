//! Rounds and their history.

use crate::scratch::*;
use crate::threads::pauses;

/// A run with 100 pauses of real work, and as many at each of the wasteful stacks.
fn run(wastes: &'static [&'static str]) -> String {
    pauses(100 * (1 + wastes.len()), true, |pause| {
        vec![("main", wastes.get(pause / 100).copied().unwrap_or("main:9 work:90"))]
    })
}

#[test]
fn each_round_is_compared_with_the_last_and_the_gains_multiply() {
    let scratch =
        Scratch::new().with("app.c", "first\nsecond\n").with("p", run(&["main:1 qsort", "main:2 strlen"]));
    assert_says(&scratch.run("p --save-as app").stderr, "Saved as app@1");
    let scratch = scratch.with("app.c", "edited\nsecond\n").with("p", run(&["main:2 strlen"]));
    assert_says(&scratch.text("p --save-as app"), "gone 1.00 s → 0 app/app.c:1 main first");
    let scratch = scratch.with("p", run(&[]));
    scratch.text("p --save-as app");

    let history = scratch.json("history app");
    let compounded: Vec<_> =
        history["rounds"].as_array().unwrap().iter().map(|round| round["compounded"].as_f64()).collect();
    assert_eq!(compounded, [None, Some(1.5), Some(3.0)]);
    assert_says(&scratch.text("history"), "1.00 s gone: app/app.c:2 main 2.0× 2.0× (1.6–2.6×) 3.0×");
    assert_eq!(scratch.json("app@1 --compare app")["comparison"]["speedup"], 3);
    assert_eq!(scratch.read(".stackfrac/.gitignore"), "*\n");
    assert_says(&scratch.error("app@7"), "its latest is 3");
    assert_says(&scratch.error("history other"), "These are: app");
    assert_says(&scratch.error("p --html .stackfrac/app/1/1.stackfrac"), "would be lost");
}

#[test]
fn a_profile_that_cannot_be_read_takes_no_round() {
    let scratch = Scratch::new().with("p", "not a profile");
    scratch.error("p --save-as app");
    assert_says(&scratch.error("history"), "there are no rounds here yet");
}

#[test]
fn several_profiles_are_the_runs_of_a_round_and_not_one_long_run() {
    let scratch = Scratch::new().with("p", run(&[]));
    scratch.text("p p p --save-as app");
    let comparison = &scratch.json("p --save-as app")["comparison"];
    assert_eq!((&comparison["runs"][0], &comparison["speedup"]), (&3.into(), &1.into()));
}

#[test]
fn a_round_may_have_the_name_of_the_script_beside_it() {
    let scratch = Scratch::new().with("p", run(&[])).with("run.sh", "#!/bin/sh\n");
    scratch.text("p --save-as run.sh");
    assert_eq!(scratch.json("run.sh")["total"], 100);
    assert_says(&scratch.error("history --thread absent"), "every round of run.sh was skipped");
}
