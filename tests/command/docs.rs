//! The manual's examples give the output that it shows. `TRYCMD=overwrite` rewrites them.

#[cfg(recorder)]
use crate::scratch::Scratch;

#[test]
#[cfg(unix)]
fn console_examples_are_current() {
    trycmd::TestCases::new().env("COLUMNS", "116").case("README.md").case("docs/*.md");
}

/// Follows the tutorial with live recordings: each line that it edits is listed, and then is gone.
#[test]
#[cfg(recorder)]
fn the_tutorial_finds_and_confirms_three_wastes() {
    let tutorial = include_str!("../../docs/tutorial.md");
    let edited = |sign| tutorial.lines().filter_map(move |line| line.strip_prefix(sign));
    let edits: Vec<_> = edited("-   ").zip(edited("+   ")).collect();
    assert_eq!(edits.len(), 3);

    let mut source = include_str!("../../examples/invoices/invoices.rs").to_owned();
    let scratch = Scratch::new();
    let record = |source: &str| {
        std::fs::write(scratch.path("invoices.rs"), source).unwrap();
        let mut rustc = std::process::Command::new("rustc");
        assert!(
            rustc
                .args(["-O", "-g", "-Adead_code", "invoices.rs"])
                .current_dir(scratch.path(""))
                .status()
                .unwrap()
                .success()
        );
        let report = scratch.run("record --json --rate 500 -- ./invoices 200000").stdout;
        serde_json::from_str::<serde_json::Value>(&report).unwrap()
    };
    let mut report = record(&source);
    for (old, new) in edits {
        let fixes = report["fixes"].as_array().unwrap().iter().take(4);
        let mut lines = fixes.flat_map(|fix| fix["lines"].as_array().unwrap());
        assert!(lines.any(|line| line["source"] == old.trim()), "{old} is not in {}", report["fixes"]);
        source = source.replace(old, new);
        report = record(&source);
        let mut changes = report["comparison"]["changes"].as_array().unwrap().iter();
        let is_fixed = |verdict: &serde_json::Value| verdict == "gone" || verdict == "less";
        assert!(
            changes.any(|change| change["source"] == old.trim() && is_fixed(&change["verdict"])),
            "{old}"
        );
    }
    assert_eq!(scratch.json("history")["rounds"].as_array().unwrap().len(), 4);
}
