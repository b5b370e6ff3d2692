//! Before and after.

use crate::scratch::*;
use crate::threads::pauses;
use fastrand::Rng;
use stackfrac::report::{Comparison, Mode, Verdict};

fn compare(before: &[&str], after: &[&str], same_work: bool) -> Comparison {
    let runs =
        |runs: &[&str]| runs.iter().map(|run| stackfrac::read_bytes(run.as_bytes()).unwrap()).collect();
    stackfrac::compare(runs(before), runs(after), &Default::default(), same_work).unwrap().comparison.unwrap()
}

fn causes(comparison: &Comparison) -> Vec<(Option<u32>, Verdict)> {
    comparison.causes().map(|change| (change.site.line, change.verdict)).collect()
}

fn slow() -> String {
    stacks(&[
        "main:1 run:10 load:20 qsort | 201",
        "main:1 run:10 load:21 fread | 99",
        "main:1 run:11 draw:30 | 100",
    ])
}

/// Without the sort, and with every line moved.
fn fixed() -> String {
    stacks(&["main:2 run:12 load:22 fread | 103", "main:2 run:13 draw:31 | 97"])
}

#[test]
fn a_fix_is_gone_and_untouched_lines_have_not_grown_although_their_shares_have() {
    let comparison = compare(&[&slow()], &[&fixed()], true);
    assert_eq!(
        (comparison.mode, comparison.speedup, comparison.verdict),
        (Mode::SameWork, Some(2.0), Verdict::Less)
    );
    assert_eq!(causes(&comparison), [(Some(20), Verdict::Gone)]);
    assert!(comparison.changes.iter().all(|change| change.verdict.is_better()));
    assert_eq!(comparison.predicted.unwrap().amount, 201.0);
    assert_eq!(causes(&compare(&[&fixed()], &[&slow()], true)), [(Some(20), Verdict::New)]);
}

#[test]
fn shares_alone_give_no_speedup() {
    let comparison = compare(&[&slow()], &[&fixed()], false);
    assert_eq!((comparison.mode, comparison.speedup), (Mode::SharesOnly, None));
    assert_eq!(causes(&comparison)[0], (Some(20), Verdict::Gone));
}

#[test]
fn renumbered_closures_and_changed_hashes_still_match() {
    let profile = |closure, hash| {
        format!(
            "app::main::h{hash:016x};app::main::{{closure#{closure}}} 301\nShop.Cart+<>c.<Total>b__{closure}_0 200\n"
        )
    };
    assert!(compare(&[&profile(0, 0xabc)], &[&profile(3, 0xdef)], true).changes.is_empty());
}

#[test]
fn functions_that_share_a_line_keep_their_own_time_whichever_comes_first() {
    let [made, destroyed] = ["main:1 Cart::Cart:14 | 90", "main:2 Cart::~Cart:14 | 70"];
    let (before, after) = (stacks(&[made, destroyed]), stacks(&[destroyed, made]));
    assert!(compare(&[&before], &[&after], true).changes.is_empty());
    let own_work: Vec<_> = report(&before).functions.iter().map(|row| row.self_amount).collect();
    assert_eq!(own_work, [0.0, 90.0, 70.0]);
}

#[test]
fn other_formats_and_rates_are_compared_in_time() {
    let at_100_hertz = pauses(200, true, |pause| {
        vec![("main", if pause % 2 == 0 { "main:1 sort:5" } else { "main:2 draw:6" })]
    });
    let in_ms = r#"<Report><Function FQN="main" TotalTime="1000" OwnTime="0" Samples="500" Instances="1">
        <Instance CallStack="main" TotalTime="1000" OwnTime="0" Samples="500"/></Function>
        <Function FQN="draw" TotalTime="1000" OwnTime="1000" Samples="500" Instances="1">
        <Instance CallStack="main/draw" TotalTime="1000" OwnTime="1000" Samples="500"/></Function></Report>"#;
    let comparison = compare(&[&at_100_hertz], &[in_ms], false);
    assert_eq!((comparison.before, comparison.after), (2000.0, 1000.0));
    assert_eq!(causes(&comparison), [(Some(5), Verdict::Gone)]);
}

#[test]
fn random_halves_of_one_profile_rarely_differ() {
    let mut random = Rng::with_seed(3);
    let stack = |random: &mut Rng| {
        let (outer, inner) = (random.u32(0..5).min(random.u32(0..5)), random.u32(0..6).min(random.u32(0..6)));
        stacks(&[&format!(
            "main:{} part{outer}:{} step{inner}:{} | 1",
            outer + 1,
            100 + outer * 10 + inner,
            200 + inner
        )])
    };
    for same_work in [true, false] {
        let differs = |trial: usize| {
            let mut halves = [String::new(), String::new()];
            (0..[60, 200, 600][trial % 3])
                .for_each(|_| halves[usize::from(random.bool())] += &stack(&mut random));
            let comparison = compare(&[&halves[0]], &[&halves[1]], same_work);
            comparison.verdict != Verdict::Unclear || comparison.causes().next().is_some()
        };
        let alarms = (0..300).map(differs).filter(|&differs| differs).count();
        assert!(alarms <= 3, "{alarms} of 300 with same_work {same_work}");
    }
}

#[test]
fn three_runs_a_side_measure_the_noise_that_pooling_would_hide() {
    let runs =
        |totals: [u32; 3]| totals.map(|total| stacks(&[&format!("main:1 work:5 | {total}"), "main:2 | 3"]));
    let verdict = |before: [u32; 3], after: [u32; 3]| {
        let (before, after) = (runs(before), runs(after));
        compare(&before.each_ref().map(String::as_str), &after.each_ref().map(String::as_str), true).verdict
    };
    assert_eq!(verdict([9000, 3000, 6000], [2000, 7000, 3000]), Verdict::Unclear);
    assert_eq!(verdict([6000, 6050, 5950], [5000, 5040, 4960]), Verdict::Less);
}

#[test]
fn the_gate_fails_only_for_a_sure_slowdown_and_names_the_line() {
    let scratch = Scratch::new().with("slow", slow()).with("fixed", fixed());
    let failed = scratch.run("fixed --compare slow --same-work --fail-if-slower 10%");
    assert_eq!(failed.status, 1);
    assert_says(&failed.stderr, "Responsible: app/app.c:20 load → qsort");
    assert_says(
        &scratch.text("slow --compare slow --same-work --fail-if-slower 0%"),
        "Nothing changed beyond noise",
    );
    assert_says(
        &scratch.text("slow --compare fixed --same-work --fail-if-slower 10%"),
        "2.0× (1.7–2.4×) faster",
    );
    assert_eq!(scratch.run("fixed --compare slow --same-work --fail-if-slower 150%").status, 0);
    let unsure = scratch.run("fixed --compare slow --fail-if-slower 10%");
    assert_eq!(unsure.status, 2);
    assert_says(&unsure.stderr, "add --same-work");
}

#[test]
fn focus_operations_filter_and_markdown_work_with_a_comparison() {
    let scratch = Scratch::new().with("slow", slow()).with("fixed", fixed());
    let text = |options: &str| scratch.text(&format!("slow --compare fixed --same-work {options}"));
    assert_says(
        &text("--op load --op draw"),
        "less 300 samples → 103 samples load unclear 100 samples → 97 samples draw",
    );
    assert_says(&text("--focus app.c:21"), "unclear 99 samples → 103 samples app.c:21");
    assert!(!text("--focus draw").contains("gone") && !text("--filter draw").contains("gone"));
    assert_says(&text("--markdown"), "| gone | 201 samples | 0 | `app/app.c:20` `load → qsort` |");
}
