//! One check for every format: each fixture is read under a meaningless name, and comes back the
//! same from every format that stackfrac writes.

use crate::scratch::*;
use serde_json::Value;
use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;

/// Each fixture with its total, and some functions with their inclusive weights.
fn fixtures() -> BTreeMap<PathBuf, (f64, Vec<(String, f64)>)> {
    let mut fixtures = BTreeMap::<_, (f64, Vec<_>)>::new();
    for folder in fs::read_dir(fixture("")).unwrap().map(|entry| entry.unwrap().path()) {
        for row in fs::read_to_string(folder.join("expected.tsv")).unwrap().lines().skip(1) {
            let [file, total, function, inclusive, _] = row.split('\t').collect::<Vec<_>>()[..] else {
                panic!("{row}")
            };
            let (_, functions) =
                fixtures.entry(folder.join(file)).or_insert((total.parse().unwrap(), Vec::new()));
            functions.push((function.to_owned(), inclusive.parse().unwrap()));
        }
    }
    assert!(fixtures.len() > 40);
    fixtures
}

fn amounts<'a>(report: &'a Value, function: &'a str) -> impl Iterator<Item = f64> + 'a {
    let rows = report["functions"].as_array().unwrap().iter().filter(move |row| row["function"] == function);
    rows.map(|row| row["amount"].as_f64().unwrap())
}

#[track_caller]
fn assert_counts(report: &Value, (total, functions): &(f64, Vec<(String, f64)>), what: &str) {
    let scale = if report["unit"].as_str().unwrap().starts_with("millionths") { 1e6 } else { 1.0 };
    let is_near = |found: f64, expected: f64| (found / scale - expected).abs() <= 1e-4 * total;
    assert!(is_near(report["total"].as_f64().unwrap(), *total), "{what}: total {}", report["total"]);
    for (function, inclusive) in functions {
        let found: Vec<_> = amounts(report, function).collect();
        assert!(
            found.iter().any(|&amount| is_near(amount, *inclusive)),
            "{what}: {function} has {found:?}, expected {inclusive}"
        );
    }
}

const EVERYTHING: &str = "--all-threads --top 0";

#[test]
fn every_fixture_has_its_expected_counts_and_keeps_them_when_saved() {
    for (path, expected) in fixtures() {
        let (scratch, what) =
            (Scratch::new().with("input", fs::read(&path).unwrap()), path.display().to_string());
        let report = scratch.json(&format!("input {EVERYTHING}"));
        assert_counts(&report, &expected, &what);
        let saved = scratch.json(&format!("input --save-as round {EVERYTHING}"));
        for key in ["total", "n", "pauses", "clock", "unit", "functions", "sites", "fixes"] {
            assert_eq!(saved[key], report[key], "{what}: {key}");
        }
    }
}

#[test]
fn every_fixture_with_stacks_keeps_its_counts_through_each_export() {
    for (path, expected) in fixtures() {
        let scratch = Scratch::new().with("input", fs::read(&path).unwrap());
        if scratch.json("input")["has_stacks"] == false {
            assert_says(&scratch.error("export input --to folded"), "need call stacks");
            continue;
        }
        for format in ["folded", "pprof", "speedscope"] {
            scratch.text(&format!("export input --to {format} -o exported"));
            assert_counts(
                &scratch.json(&format!("exported {EVERYTHING}")),
                &expected,
                &format!("{} as {format}", path.display()),
            );
        }
    }
}

#[test]
fn the_call_graph_counts_recursion_once_and_escapes_names() {
    let scratch = Scratch::new().with("p", "main;walk;walk;walk 3\nmain;say\"hi\\ 1\n");
    let dot = scratch.text("export p --to dot");
    assert_says(&dot, r#"1 [ label = "walk\l3 samples (75%)""#);
    assert_says(&dot, r#"1 -> 1 [ label = "3 samples (75%)""#);
    assert_says(&dot, r#""say\"hi\\\l1 samples (25%)""#);
}

#[test]
#[ignore = "needs go and Graphviz"]
fn pprof_and_graphviz_accept_the_exports_with_the_same_counts() {
    let scratch = Scratch::new().with("p", fs::read(fixture("worked/recursion.folded")).unwrap());
    let run = |program: &str, arguments: &str| {
        let output = std::process::Command::new(program)
            .args(arguments.split(' '))
            .current_dir(scratch.path(""))
            .output()
            .unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap()
    };
    scratch.text("export p --to pprof -o p.pb.gz");
    assert_says(&run("go", "tool pprof -top -cum -lines p.pb.gz"), "8 80.00% walk tree.c:9");
    scratch.text("export p --to dot -o p.dot");
    assert_says(&run("dot", "-Tsvg p.dot"), ">8 samples (80%)<");
}
