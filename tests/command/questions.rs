//! Patterns, views and the other options of the command.

use crate::scratch::*;

fn btree() -> Scratch {
    Scratch::new().with("report.xml", std::fs::read(fixture("dottrace/made-btree-all.xml")).unwrap())
}

fn shop() -> Scratch {
    let profile = stacks(&[
        "main:1 add:10 hash:30 | 30",
        "main:2 remove:20 hash:30 | 20",
        "main:2 remove:21 memcpy | 41",
        "main:3 | 9",
    ]);
    Scratch::new().with("p", profile)
}

#[test]
fn a_pattern_is_an_exact_name_before_a_part_or_an_expression() {
    let scratch = Scratch::new().with("p", "A.Remove;B.Remove 3\nA.RemoveValue 2\nA.Insert 4\n");
    let matched = |pattern: &str| {
        let focus = &scratch.json(&format!("p --focus {pattern}"))["focus"];
        (focus["match_count"].as_u64().unwrap(), focus["samples"].as_u64().unwrap())
    };
    assert_eq!(
        ["Remove", "B.Remove", "Remov", "value|INSERT"].map(matched),
        [(2, 3), (1, 3), (3, 5), (2, 6)]
    );
    assert_says(&scratch.error("p --focus Remvoe"), "Near names: A.Remove, B.Remove");
    assert_says(&shop().error("p --focus app.c:22"), "Near names: app.c:21, app.c:20");
}

#[test]
fn a_dottrace_report_has_a_butterfly_of_callers_and_callees() {
    let focus = &btree().json("report.xml --focus Remove")["focus"];
    assert_eq!((&focus["amount"], &focus["callers"][0]["amount"]), (&2760.into(), &2760.into()));
    assert_eq!(btree().json("report.xml --callers Remove")["focus"]["callees"], serde_json::json!([]));
}

#[test]
fn a_library_function_in_focus_shows_its_own_statements_and_not_itself() {
    let profile = "main (/app/a.c:1);qsort (/usr/lib/sort.c:7);memcpy 5\n";
    let focus = ask(profile, |query| query.focus = Some("qsort".into())).focus.unwrap();
    assert_eq!((focus.callees[0].site.line, focus.callees[0].recursive), (Some(7), false));
}

#[test]
fn focus_filter_and_top_never_change_the_total() {
    for options in ["--focus hash", "--filter hash", "--top 1", "--what-if hash"] {
        assert_eq!(shop().json(&format!("p {options}"))["total"], 100, "{options}");
    }
    let report = shop().json("p --filter HASH --top 1");
    assert_eq!(
        (report["sites"].as_array().unwrap().len(), &report["sites"][0]["fraction"]),
        (1, &0.5.into())
    );
}

#[test]
fn a_what_if_gives_the_speedup_and_the_list_that_is_left() {
    let text = shop().text("p --what-if hash");
    assert_says(&text, "If hash went away 50% (40–60%) saved 2.0× (1.7–2.5×)");
    assert_says(&text, "1 82% (69–91%) 41/50");
    assert_says(&shop().text("p --what-if hash=50%"), "25% (20–30%) saved 1.33×");
    assert_says(&shop().error("p --what-if hash=150%"), "at most 100%");
}

#[test]
fn operations_split_the_time_and_list_their_hot_spots() {
    let text = shop().text("p --op add --op remove");
    assert_says(&text, "61/100 remove 2.6× (2.0–3.4×) 41% (31–51%) 41/100 app/app.c:21 remove → memcpy");
    assert_says(&text, "9/100 everything else");
}

#[test]
fn every_view_folds_libraries_into_the_line_that_calls_them() {
    for (view, expected) in [
        ("sites", "41/100 1.7× (1.5–2.1×) 0% app/app.c:21 remove → memcpy"),
        ("functions", "50/100 2.0× (1.7–2.5×) 50% hash"),
        ("self", "41/100 1.7× (1.5–2.1×) app/app.c:21 remove → memcpy"),
        ("tree", "20/100 └ app/app.c:20 remove → hash 20% (13–29%) 20/100 └ app/app.c:30 hash"),
        ("hot-path", "61/100 app/app.c:2 main → remove 41% (31–51%) 41/100 app/app.c:21"),
        ("modules", "59% /app"),
        ("samples", "Sample 3, running, seen 41 times memcpy app/app.c:21 remove app/app.c:2 main"),
    ] {
        assert_says(&shop().text(&format!("p --view {view}")), expected);
    }
    assert!(!shop().text("p --view functions").contains("memcpy"));
    assert_says(&shop().text("p --view functions --all-code"), "41% memcpy");
}

#[test]
fn the_tree_shows_a_recursion_group_as_one_level() {
    let profile = stacks(&["main:1 a:10 b:20 a:10 b:20 a:11 puts | 6", "main:1 a:10 b:21 | 3"]);
    let tree = &Scratch::new().with("p", profile).json("p --view tree")["view"]["tree"][0]["callees"];
    let rows = tree
        .as_array()
        .unwrap()
        .iter()
        .map(|row| (row["line"].as_u64().unwrap(), row["samples"].as_u64().unwrap()));
    assert_eq!(rows.collect::<Vec<_>>(), [(10, 9), (20, 6), (11, 6), (21, 3)]);
}

#[test]
fn the_tree_passes_over_a_library_function_that_only_calls_back() {
    let below_main = |own_work: u32| {
        let profile = stacks(&["main:1 qsort compare:5 | 97", &format!("main:1 qsort | {own_work}")]);
        Scratch::new().with("p", profile).json("p --view tree")["view"]["tree"][0]["callees"][0]["function"]
            .clone()
    };
    assert_eq!([3, 30].map(below_main), ["compare", "qsort"]);
}

#[test]
fn the_tree_shows_a_line_once_although_a_closure_on_it_is_called_there() {
    let profile = "main (a.rs:1);{closure} (a.rs:1);work (a.rs:5) 9\nmain (a.rs:1);work (a.rs:5) 1\n";
    let below = &Scratch::new().with("p", profile).json("p --view tree")["view"]["tree"][0]["callees"];
    assert_eq!((&below[0]["line"], &below[0]["samples"], below.get(1)), (&5.into(), &10.into(), None));
}

#[test]
fn an_input_without_stacks_says_how_to_capture_them() {
    let flat = r#"<Report><Function FQN="A.Main" TotalTime="100" OwnTime="30" Samples="50" Instances="1"/>
        <Function FQN="A.Sum" TotalTime="70" OwnTime="70" Samples="35" Instances="1"/></Report>"#;
    let scratch = Scratch::new().with("p", flat);
    assert_eq!(scratch.json("p")["fixes"][0]["fraction"], 0.7);
    assert_eq!(scratch.json("p --focus Main")["focus"]["amount"], 100);
    for options in ["--view tree", "--op Sum", "--what-if Sum", "--callers Sum"] {
        assert_says(&scratch.error(&format!("p {options}")), "PrintCallstacks");
    }
}

#[test]
fn several_files_and_a_folder_are_one_profile() {
    let scratch = Scratch::new()
        .with("all/a", "main;f 3\n")
        .with("all/b", "main;f 1\nmain;g 4\n")
        .with("all/notes", "hello");
    assert_eq!(scratch.json("all/a all/b")["total"], 8);
    assert_eq!(scratch.json("all")["total"], 8);
    assert_says(&scratch.run("all").stderr, "skipped");
}

#[test]
fn functions_of_one_name_in_two_programs_stay_apart_and_also_count_together() {
    let record = |program: &str| format!("{program} 7 1.000001: 1 cpu-clock:\n\t1 main (/app/{program})\n\n");
    let report = Scratch::new().with("p", ["a", "a", "b"].map(record).concat()).json("p");
    let rows = report["functions"]
        .as_array()
        .unwrap()
        .iter()
        .map(|row| (row["module"].as_str(), row["samples"].as_u64().unwrap()));
    assert_eq!(rows.collect::<Vec<_>>(), [(None, 3), (Some("/app/a"), 2), (Some("/app/b"), 1)]);
}

#[test]
fn confidence_widens_or_narrows_every_interval() {
    let low = |confidence: &str| {
        shop().json(&format!("p --confidence {confidence}"))["fixes"][0]["interval"][0].as_f64().unwrap()
    };
    assert_near(low("99%"), 0.3689, 1e-4);
    assert_near(low("0.8"), 0.4314, 1e-4);
}

#[test]
fn text_fits_the_width_and_has_no_colour_in_a_pipe() {
    let name = format!("shop::Cart<{}>::total_{}", "std::vector<int>, ".repeat(20), "x".repeat(200));
    let text = Scratch::new()
        .with("p", format!("main (a.c:1);{name} (/very/{}/b.c:2) 9\n", "long".repeat(40)))
        .text("p");
    assert!(
        text.lines()
            .filter(|line| !line.starts_with("Own") && !line.starts_with("Next"))
            .all(|line| line.chars().count() <= 110),
        "{text}"
    );
    assert!(!text.contains('\x1b'));
}

#[test]
fn completions_and_the_manual_come_from_the_options() {
    let scratch = Scratch::new();
    assert_says(&scratch.text("generate bash"), "--what-if");
    assert_says(&scratch.text("generate man"), r"\-\-what\-if");
}
