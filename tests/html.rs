//! `--html`: what the page holds, and a walk through it in headless Chromium.

use serde_json::Value;
use std::fs;
use std::path::Path;
use std::process::Command;
use tempfile::TempDir;

const SOURCE: &str = "\
def main():
    load()
    save()
def load():
    check()
def save():
    check()
def check():
    while a < b: parse('</script><img src=x onerror=alert(1)>')
";
const MARKUP: &str = "parse</script><b>bold";

/// `check` is called by way of `load` in 12 samples and of `save` in 6, and 22 are elsewhere.
fn samples(loads: usize) -> String {
    let check = format!("check (app.py:9);{MARKUP} (/usr/lib/python3.11/json/decoder.py:7) 1\n");
    format!("main (app.py:2);load (app.py:5);{check}").repeat(loads)
        + &format!("main (app.py:3);save (app.py:7);{check}").repeat(6)
        + &(0..22).map(|step| format!("step{} (steps.py:{}) 1\n", step / 2, 1 + step / 2)).collect::<String>()
}

struct Project(TempDir);

impl Project {
    fn new() -> Self {
        let project = Project(tempfile::tempdir().unwrap());
        fs::create_dir(project.0.path().join(".git")).unwrap();
        project.save("app.py", &format!("{SOURCE}{}FAR_AWAY = 1\n", "\n".repeat(40)));
        project.save("before.folded", &samples(12));
        project
    }

    fn save(&self, name: &str, text: &str) {
        fs::write(self.0.path().join(name), text).unwrap();
    }

    fn run(&self, arguments: &[&str]) {
        let mut command = Command::new(env!("CARGO_BIN_EXE_stackfrac"));
        let output = command.args(arguments).current_dir(self.0.path()).output().unwrap();
        assert!(output.status.success(), "{arguments:?}: {}", String::from_utf8_lossy(&output.stderr));
    }

    fn page(&self, name: &str, arguments: &[&str]) -> String {
        self.run(&[arguments, &["--html", name]].concat());
        fs::read_to_string(self.0.path().join(name)).unwrap()
    }

    /// Three rounds, of 200, 100 and 50 samples.
    fn history(&self) -> String {
        for (name, loads) in [("slow.folded", 172), ("better.folded", 72), ("best.folded", 22)] {
            self.save(name, &samples(loads));
            self.run(&[name, "--save-as", "import"]);
        }
        self.page("history.html", &["history", "--same-work"])
    }

    /// The page of a profile with more sites and boxes than a page has room for.
    fn large(&self) -> String {
        let stack =
            |n: usize| format!("main (a.c:1);f{} (b.c:{});g{n} (c.c:{}) 2\n", n % 50, n % 50 + 1, n + 1);
        self.save("large.folded", &(0..20_000).map(stack).collect::<String>());
        self.page("large.html", &["large.folded"])
    }
}

fn fixture(path: &str) -> String {
    format!("{}/tests/fixtures/{path}", env!("CARGO_MANIFEST_DIR"))
}

/// The text between `start` and the next `end`.
fn between<'a>(text: &'a str, start: &str, end: &str) -> &'a str {
    text.split_once(start)
        .and_then(|(_, rest)| rest.split_once(end))
        .unwrap_or_else(|| panic!("no {start}"))
        .0
}

fn data(page: &str) -> Value {
    serde_json::from_str(between(page, r#"id="data">"#, "</script>")).unwrap()
}

#[test]
fn the_first_fix_has_the_terminals_figures_its_source_and_a_curve() {
    let page = Project::new().page("page.html", &["before.folded"]);
    let fix = between(&page, r#"<li class="fix fix-1">"#, "</li>");
    for expected in ["45%", "(29–62%)", "18/40", "1.8× (1.4–2.6×)", "app.py:9", "while a &#60; b", "<path"]
    {
        assert!(fix.contains(expected), "{expected} is not in {fix}");
    }
}

#[test]
fn the_page_opens_on_the_focus_whatever_the_terminal_was_asked_for() {
    let page = Project::new().page("page.html", &["before.folded", "--focus", "app.py:2", "--view", "tree"]);
    assert_eq!(data(&page)["entries"][0]["place"], "app.py:2");
    assert!(between(&page, "Fixes inside it", "</li>").contains("12/40"));
}

#[test]
fn names_and_source_stay_text_under_a_policy_that_allows_nothing_else() {
    let page = Project::new().page("page.html", &["before.folded", "--all-code"]);
    assert!(!page.contains("<b>bold") && !page.contains("<img"));
    assert!(data(&page)["entries"].as_array().unwrap().iter().any(|entry| entry["title"] == MARKUP));
    let policy = between(&page, r#"Content-Security-Policy" content=""#, "\"");
    assert!(policy.starts_with("default-src 'none';") && !policy.contains("unsafe"), "{policy}");
}

#[test]
fn source_far_from_any_sampled_line_stays_out() {
    let page = Project::new().page("page.html", &["before.folded"]);
    assert!(page.contains("def save():") && !page.contains("FAR_AWAY"));
}

#[test]
fn the_same_report_gives_the_same_bytes() {
    let project = Project::new();
    assert!(project.page("a.html", &["before.folded"]) == project.page("b.html", &["before.folded"]));
}

#[test]
fn a_large_profile_gives_a_small_page_that_says_what_it_left_out() {
    let page = Project::new().large();
    assert!(page.len() < 3 << 20, "{} bytes", page.len());
    let left_out = between(&page, r#"id="left-out">"#, "</ul>");
    assert!(left_out.contains("have a butterfly") && left_out.contains("5,000 largest boxes"), "{left_out}");
}

#[test]
fn an_input_without_stacks_or_counts_gets_nothing_invented() {
    let project = Project::new();
    let flat = project.page("flat.html", &[&fixture("dottrace/made-btree-no-stacks.xml")]);
    assert_eq!(data(&flat)["boxes"], serde_json::json!([]));
    assert!(!flat.contains(r#"id="timeline""#));
    let traced = project.page("traced.html", &[&fixture("dottrace/made-tracing.xml")]);
    assert!(traced.contains("No intervals") && !traced.contains(r#"class="plot""#));
}

#[test]
fn a_history_compounds_its_rounds() {
    let page = Project::new().history();
    let speedups = between(&page, r#"id="compounded""#, "</section>").split(r#"class="gain">"#).skip(1);
    assert_eq!(
        speedups.map(|rest| &rest[..rest.find('<').unwrap()]).collect::<Vec<_>>(),
        ["1.00×", "2.0×", "4.0×"]
    );
}

/// Run `npm ci` in tests/page first.
#[test]
#[ignore = "needs chromium"]
fn every_kind_of_page_can_be_walked_with_no_console_error_and_no_request() {
    let project = Project::new();
    project.page("report.html", &["before.folded"]);
    project.history();
    project.large();
    project.page("comparison.html", &["slow.folded", "--compare", "best.folded", "--same-work"]);
    project.page("what-if.html", &["before.folded", "--what-if", "load", "--op", "save"]);
    project.page("threads.html", &[&fixture("gdb/transcript.txt.gz")]);
    project.page("no-lines.html", &[&fixture("dottrace/made-btree-all.xml")]);
    project.page("flat.html", &[&fixture("dottrace/made-btree-no-stacks.xml")]);
    project.page("calls.html", &[&fixture("visual-studio/made-walk_CallerCalleeSummary.csv")]);
    let script = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/page/walk.js");
    assert!(Command::new("node").arg(script).arg(project.0.path()).status().unwrap().success());
}
