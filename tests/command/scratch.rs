//! Ways to run stackfrac on a few lines of input.

use stackfrac::{Query, Report};
use std::path::{Path, PathBuf};
use std::process::Command;

/// The default report of a profile given as text.
pub fn report(profile: &str) -> Report {
    ask(profile, |_| {})
}

pub fn ask(profile: &str, change: impl FnOnce(&mut Query)) -> Report {
    let mut query = Query::default();
    change(&mut query);
    stackfrac::analyze(&stackfrac::read_bytes(profile.as_bytes()).unwrap(), &query).unwrap()
}

/// Folded stacks from a terser notation: `main:9 load:4 | 12` is `main (app.c:9);load (app.c:4) 12`.
pub fn stacks(lines: &[&str]) -> String {
    let frame = |word: &str| match word.rsplit_once(':').filter(|(_, line)| line.parse::<u32>().is_ok()) {
        Some((name, line)) => format!("{name} (/app/app.c:{line})"),
        None => word.to_owned(),
    };
    let line = |line: &&str| {
        let (frames, count) = line.split_once(" | ").unwrap();
        format!("{} {count}\n", frames.split(' ').map(frame).collect::<Vec<_>>().join(";"))
    };
    lines.iter().map(line).collect()
}

pub fn fixture(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures").join(path)
}

/// An empty repository to run the command in.
pub struct Scratch(tempfile::TempDir);

pub struct Outcome {
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Scratch {
    pub fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        std::fs::create_dir_all(folder.path().join("work/.git")).unwrap();
        Scratch(folder)
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join("work").join(name)
    }

    pub fn with(self, name: &str, contents: impl AsRef<[u8]>) -> Self {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), contents).unwrap();
        self
    }

    pub fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    /// Runs stackfrac with arguments that are separated by spaces.
    pub fn run(&self, arguments: &str) -> Outcome {
        let mut command = Command::new(env!("CARGO_BIN_EXE_stackfrac"));
        let output = command
            .args(arguments.split(' '))
            .current_dir(self.path(""))
            .env("COLUMNS", "110")
            .output()
            .unwrap();
        let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
        Outcome {
            status: output.status.code().unwrap(),
            stdout: text(&output.stdout),
            stderr: text(&output.stderr),
        }
    }

    pub fn text(&self, arguments: &str) -> String {
        let outcome = self.run(arguments);
        assert_eq!(outcome.status, 0, "{arguments}: {}", outcome.stderr);
        outcome.stdout
    }

    pub fn json(&self, arguments: &str) -> serde_json::Value {
        serde_json::from_str(&self.text(&format!("{arguments} --json"))).unwrap()
    }

    /// The message of a run that must be refused.
    pub fn error(&self, arguments: &str) -> String {
        let outcome = self.run(arguments);
        assert_eq!((outcome.status, outcome.stdout.as_str()), (2, ""), "{arguments}: {}", outcome.stderr);
        outcome.stderr
    }
}

#[track_caller]
pub fn assert_near(found: f64, expected: f64, tolerance: f64) {
    assert!((found - expected).abs() <= tolerance, "{found}, expected {expected}");
}

#[track_caller]
pub fn assert_says(text: &str, expected: &str) {
    assert!(
        text.split_whitespace().collect::<Vec<_>>().join(" ").contains(expected),
        "no {expected:?} in:\n{text}"
    );
}
