//! Awkward inputs are counted exactly, broken ones are refused, and text stays text.

use crate::scratch::*;
use flate2::{Compression, write::GzEncoder};
use std::io::Write;

const CLEAN: &str = "main;parse 12\nmain;größe 8\n";

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

#[test]
fn a_file_reads_the_same_however_it_was_saved() {
    let utf16: Vec<_> = format!("\u{feff}{CLEAN}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let two_members: Vec<_> = CLEAN.split_inclusive('\n').flat_map(|line| gzip(line.as_bytes())).collect();
    let texts = [
        format!("\u{feff}{CLEAN}"),
        CLEAN.replace('\n', "\r\n"),
        format!("Monday's capture\n\n{CLEAN}\n"),
        CLEAN.replace(' ', "\t"),
    ];
    let expected = Scratch::new().with("p", CLEAN).json("p");
    for bytes in texts.map(String::into_bytes).into_iter().chain([gzip(&utf16), utf16, two_members]) {
        assert_eq!(Scratch::new().with("p", &bytes).json("p"), expected, "{bytes:?}");
    }
}

#[test]
fn very_deep_recursion_is_counted_once_in_every_view() {
    let scratch = Scratch::new().with("p", format!("main{} 7\nmain;draw 3\n", ";walk;step".repeat(20_000)));
    assert_eq!(scratch.json("p --focus walk --top 0")["focus"]["samples"], 7);
    for view in ["tree", "hot-path"] {
        assert_says(&scratch.text(&format!("p --view {view} --top 0")), "7/10");
    }
}

#[test]
fn bad_input_is_refused_with_the_file_the_position_and_the_next_step() {
    let half = gzip("main;a_long_name 1\n".repeat(30_000).as_bytes());
    let scratch =
        Scratch::new().with("empty", "").with("prose", "Hello,\nit got slow in version 2\nThanks\n");
    let scratch = scratch.with("negative", "a;b 3\na;c -1\n").with("half", &half[..half.len() / 2]);
    assert_says(&scratch.error("empty"), "empty: it is empty Check that");
    assert_says(&scratch.error("prose"), "prose, line 1: this is not a profile");
    assert_says(&scratch.error("negative"), "negative, line 2: a weight is negative");
    assert_says(&scratch.error("half"), "The file is cut short");
    assert_says(&scratch.error("missing"), "Check the path");
}

#[test]
fn control_characters_never_reach_the_terminal() {
    let scratch = Scratch::new().with("p", "main;paint\x1b[2J\x07\u{9b}2J\u{202e} 30\nmain;x 1\n");
    for options in
        ["", " --json", " --markdown", " --view tree", " --view samples", " --focus paint", " --focus pant"]
    {
        let outcome = scratch.run(&format!("p{options}"));
        let text = outcome.stdout + &outcome.stderr;
        assert!(
            text.contains("paint") && !text.contains(['\x1b', '\x07', '\u{9b}', '\u{202e}']),
            "{options}: {text:?}"
        );
    }
}

#[test]
fn source_is_read_only_from_below_the_root() {
    let scratch = Scratch::new()
        .with("src/app.py", "inside()\n")
        .with("../private.py", "outside()\n")
        .with(".env", "outside\n");
    let paths = [
        "/elsewhere/project/src/app.py",
        "../private.py",
        &scratch.path("../private.py").display().to_string(),
        ".env",
    ]
    .map(str::to_owned);
    let scratch = scratch.with("p", paths.map(|path| format!("f ({path}:1) 5\n")).concat());
    let text = scratch.text("p --view sites --all-code");
    assert!(text.contains("inside()") && !text.contains("outside"), "{text}");
}

#[test]
fn no_output_replaces_an_input() {
    let scratch = Scratch::new().with("p", CLEAN);
    for arguments in ["p --html ./p", "export p --to dot -o p"] {
        assert_says(&scratch.error(arguments), "would be lost");
    }
    assert_eq!(scratch.read("p"), CLEAN);
}
