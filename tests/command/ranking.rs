//! One case for each rule of the fix list.

use crate::scratch::*;

/// The first line and the amount of each fix.
fn leads(lines: &[&str]) -> Vec<(u32, f64)> {
    report(&stacks(lines))
        .fixes
        .iter()
        .map(|fix| (fix.lines[0].site.line.unwrap(), fix.share.amount))
        .collect()
}

#[test]
fn a_line_that_passes_time_down_to_separate_costs_is_no_fix() {
    let found =
        leads(&["main:1 run:10 load:20 fread | 50", "main:1 run:11 draw:30 | 30", "main:2 printf | 20"]);
    assert_eq!(found, [(20, 50.0), (30, 30.0), (2, 20.0)]);
}

#[test]
fn a_call_whose_cost_spreads_thin_is_one_fix() {
    let mut lines: Vec<_> =
        (0..10).map(|n| format!("main:1 route:5 parse:{} step{n}:{} | 6", 20 + n, 50 + n)).collect();
    lines.push("main:1 route:6 digest:40 | 40".into());
    assert_eq!(leads(&lines.iter().map(String::as_str).collect::<Vec<_>>()), [(5, 60.0), (40, 40.0)]);
}

#[test]
fn the_lines_of_a_leaf_function_are_one_job_unless_one_does_avoidable_work() {
    let with_main_line =
        |line: &str| leads(&[line, "main:1 run:5 search:21 | 20", "main:1 run:6 draw:30 | 45"]);
    assert_eq!(with_main_line("main:1 run:5 search:20 | 35"), [(5, 55.0), (30, 45.0)]);
    assert_eq!(with_main_line("main:1 run:5 search:20 regcomp | 35"), [(30, 45.0), (20, 35.0), (21, 20.0)]);
}

#[test]
fn the_whole_program_spread_thin_is_no_fix_and_nothing_stands_out() {
    let lines: Vec<_> =
        (0..25).map(|n| format!("main:1 run:{} step{n}:{} | {}", 10 + n, 50 + n, 20 + n % 2)).collect();
    let report = report(&stacks(&lines.iter().map(String::as_str).collect::<Vec<_>>()));
    assert!(report.fixes.iter().all(|fix| fix.share.fraction < 0.05), "{report}");
    assert_says(&report.to_string(), "Nothing stands out. No single cost is likely to take more than 6.2%.");
}

#[test]
fn something_seen_once_is_no_fix_and_the_samples_needed_are_given() {
    let report = report(&stacks(&["main:1 a:5 | 1", "main:2 b:6 | 1", "main:3 c:7 | 1"]));
    assert!(report.fixes.is_empty());
    assert_says(
        &report.to_string(),
        "A cost as large as 91% could have been missed; 46 samples would settle it.",
    );
}

#[test]
fn a_copy_and_its_destructor_are_one_cost() {
    let found = leads(&[
        "main:1 price:60 Account::Account:14 malloc | 40",
        "main:1 price:63 Account::~Account:14 free | 30",
        "main:2 | 30",
    ]);
    assert_eq!(found[0], (60, 70.0));
}

#[test]
fn a_clone_and_its_drop_are_one_cost() {
    let drop = "main:1 price:63 core::ptr::drop_in_place<shop::Account> free | 30";
    assert_eq!(
        leads(&["main:1 price:60 shop::Account::clone:14 malloc | 40", drop, "main:2 | 30"])[0],
        (60, 70.0)
    );
}

#[test]
fn the_edit_belongs_where_an_operator_is_used() {
    let found = leads(&[
        "main:1 search:20 View.__len__:30 View.__iter__:40 | 45",
        "main:1 search:21 | 25",
        "main:2 | 30",
    ]);
    assert_eq!(found[0], (20, 45.0));
}

#[test]
fn a_sibling_that_holds_nearly_all_stands_alone() {
    assert_eq!(leads(&["main:1 work:9 | 90", "main:2 work:9 | 10"]).len(), 1);
    assert_eq!(leads(&["main:1 qsort | 45", "main:2 qsort | 5", "main:3 puts | 40"])[0], (1, 45.0));
}

#[test]
fn each_entry_says_what_the_time_goes_into() {
    let python =
        "main (/app/a.py:3);deepcopy (/usr/lib/python3.11/copy.py:146) 6\nmain (/app/a.py:4);nanosleep 4\n";
    let beneath: Vec<_> = report(python).fixes.into_iter().map(|fix| fix.beneath.unwrap()).collect();
    assert_eq!(beneath, ["copying, in copy.deepcopy", "asleep"]);
}

#[test]
fn without_own_code_libraries_are_ranked_and_the_report_says_so() {
    let report = report("java.lang.Thread.run;org.apache.kafka.Log.append 7\njava.lang.Thread.run 1\n");
    assert_eq!(report.fixes[0].lines[0].site.function, "org.apache.kafka.Log.append");
    assert_says(&report.to_string(), "no own code was found");
}

#[test]
fn own_patterns_replace_the_guess() {
    let profile = "main (/app/a.py:3);get (/env/site-packages/web/api.py:8);loads (/usr/lib/python3.11/json/__init__.py:9) 6\n";
    let lead = |report: stackfrac::Report| report.fixes[0].lines[0].site.line.unwrap();
    assert_eq!(lead(report(profile)), 3);
    assert_eq!(lead(ask(profile, |query| query.scope.own = vec!["web/".into()])), 8);
    assert_eq!(lead(ask(profile, |query| query.scope.all_code = true)), 9);
}
