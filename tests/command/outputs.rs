//! What is read for a report, and what is written of it.

use crate::scratch::*;

const THREE_COSTS: &str =
    "main (a.c:1);f (a.c:5) 50\nmain (a.c:2);g (a.c:9) 30\nmain (a.c:3);h (a.c:12) 20\n";

fn three_costs() -> Scratch {
    Scratch::new().with("p", THREE_COSTS)
}

#[test]
fn after_a_what_if_a_view_is_of_what_is_left_and_a_butterfly_is_not() {
    let text = three_costs().text("p --what-if f --view sites");
    assert_says(&text, "60% (45–74%) 30/50 2.5× (1.8–3.8×) 60% a.c:9");
    let text = three_costs().text("p --what-if f --focus g");
    let (before, after) = text.split_once("Below, shares are of the 50 samples").unwrap();
    assert!(before.contains("30/100") && after.contains("30/50") && !after.contains("/100"), "{text}");
}

#[test]
fn markdown_has_whatever_was_asked_for() {
    for (options, expected) in [
        ("--view tree", "```text Call tree 50% (40–60%) 50/100 a.c:1 main → f"),
        ("--op g", "70/100 everything else"),
        ("--callers g", "Callers 30% (21–40%) 30/100 a.c:2"),
        ("--what-if f", "| 1 | **60%** (45–74%) | 30/50 |"),
    ] {
        assert_says(&three_costs().text(&format!("p --markdown {options}")), expected);
    }
}

#[test]
fn the_page_of_a_comparison_may_focus_on_what_is_gone() {
    let scratch = three_costs().with("fixed", THREE_COSTS.split_once('\n').unwrap().1);
    for view in ["fixes", "tree"] {
        assert_says(&scratch.text(&format!("p --compare fixed --focus f --view {view} --html -")), "gone");
    }
}

#[test]
fn a_page_replaces_only_a_page() {
    let scratch = three_costs().with("other", THREE_COSTS).with("all/p", THREE_COSTS);
    assert_says(&scratch.error("--html other p"), "other is not a page, and would be lost");
    assert_eq!(scratch.read("other"), THREE_COSTS);
    for _ in 0..2 {
        scratch.text("all --html all/report");
    }
    assert_says(&scratch.error("p --html absent/report.html"), "its folder does not exist");
    assert_says(&scratch.error("p --html - --json"), "only one document");
}

#[test]
#[cfg(target_os = "linux")]
fn a_link_to_a_pipe_is_written_to_and_stays() {
    let scratch = three_costs();
    std::os::unix::fs::symlink("/proc/self/fd/1", scratch.path("pipe")).unwrap();
    assert_eq!(scratch.text("export p --to folded -o pipe"), THREE_COSTS);
    assert!(scratch.path("pipe").is_symlink());
}

#[test]
#[cfg(unix)]
fn source_is_not_read_from_hidden_folders_or_through_links() {
    let scratch = Scratch::new().with(".keys/deploy", "secret\n").with("../outside.c", "secret\n");
    std::os::unix::fs::symlink(".keys/deploy", scratch.path("hidden.c")).unwrap();
    std::os::unix::fs::symlink("../outside.c", scratch.path("outside.c")).unwrap();
    let paths = ["./.keys/deploy", "/elsewhere/.keys/deploy", "hidden.c", "outside.c", "plain.c"];
    let profile = paths.map(|path| format!("f ({path}:1) 5\n")).concat();
    let page = scratch.with("plain.c", "shown()\n").with("p", profile).text("p --all-code --html -");
    assert!(page.contains("shown()") && !page.contains("secret"));
}

#[test]
fn a_chosen_root_is_read_although_the_original_is_still_in_place() {
    let scratch = Scratch::new().with("a.c", "edited()\n").with("../old/a.c", "sampled()\n");
    let profile = format!("f ({}:1) 5\n", scratch.path("a.c").display());
    assert_says(&scratch.with("p", profile).text("p --all-code --source-root ../old"), "sampled()");
}

#[test]
fn a_name_that_cannot_be_pasted_is_not_suggested() {
    let text = Scratch::new().with("p", "main;paint\x1b 30\nmain;x 1\n").text("p --filter paint");
    assert!(!text.lines().last().unwrap().contains('\u{fffd}'), "{text}");
}
