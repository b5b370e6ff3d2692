//! A folder in which a test builds programs, records them and reads the reports.

use serde_json::Value;
use std::io::{BufRead, BufReader, Read};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdout, Command, Output, Stdio};
use std::time::{Duration, Instant};

pub const STACKFRAC: &str = env!("CARGO_BIN_EXE_stackfrac");
pub const RECORDING: &str = "run.stackfrac";

pub struct Sandbox(tempfile::TempDir);

impl Sandbox {
    pub fn new() -> Sandbox {
        Sandbox::of("native")
    }

    /// With the sources of one folder of test programs in it.
    pub fn of(folder: &str) -> Sandbox {
        let sandbox = Sandbox(tempfile::tempdir().unwrap());
        let copied = sandbox.command("cp").arg("-R").arg(programs().join(folder).join(".")).arg(".").status();
        assert!(copied.unwrap().success());
        sandbox
    }

    /// With one C program built: optimised, and without frame pointers.
    pub fn with(program: &str) -> Sandbox {
        let sandbox = Sandbox::new();
        sandbox.shell(&format!("cc -O2 -g -fomit-frame-pointer -pthread -o {program} {program}.c -ldl"));
        sandbox
    }

    pub fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn command(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command.current_dir(self.0.path()).env("TMPDIR", self.0.path()).stdin(Stdio::null());
        command
    }

    pub fn shell(&self, line: &str) -> Finished {
        Finished::from(self.command("sh").args(["-c", line]).env("STACKFRAC", STACKFRAC).output().unwrap())
            .expect(0)
    }

    pub fn stackfrac(&self, words: &str) -> Finished {
        self.command(STACKFRAC).args(words.split(' ')).output().unwrap().into()
    }

    pub fn recorder(&self, words: &str) -> Command {
        std::fs::remove_file(self.path(RECORDING)).ok();
        let mut command = self.command(STACKFRAC);
        command.args(["record", "-o", RECORDING]).args(words.split(' '));
        command
    }

    pub fn record(&self, words: &str) -> Finished {
        self.recorder(words).output().unwrap().into()
    }

    /// Every stack of the recording, counted once.
    pub fn report(&self) -> Report {
        self.report_with("--all-threads")
    }

    pub fn report_with(&self, options: &str) -> Report {
        let json = self.stackfrac(&format!("{RECORDING} --json --top 0 {options}")).expect(0).out;
        Report(serde_json::from_str(&json).unwrap())
    }

    /// Waits until the recording that is being written has samples of a function.
    pub fn await_samples_of(&self, function: &str) {
        await_that(&format!("{function} is sampled"), || {
            let read = self.stackfrac(&format!("{RECORDING} --json --top 0 --all-threads"));
            serde_json::from_str(&read.out).is_ok_and(|json| Report(json).samples(function) >= 5)
        });
    }
}

fn programs() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/programs")
}

/// The number of the line of a test program that ends in this comment.
pub fn line_of(file: &str, comment: &str) -> u64 {
    let mut paths = programs().read_dir().unwrap().map(|folder| folder.unwrap().path().join(file));
    let source = paths.find_map(|path| std::fs::read_to_string(path).ok()).unwrap();
    let endings = [format!("// {comment}"), format!("# {comment}")];
    source.lines().position(|line| endings.iter().any(|ending| line.ends_with(ending))).unwrap() as u64 + 1
}

pub fn await_that(what: &str, mut holds: impl FnMut() -> bool) {
    let start = Instant::now();
    while !holds() {
        assert!(start.elapsed() < Duration::from_secs(60), "gave up waiting until {what}");
        std::thread::sleep(Duration::from_millis(20));
    }
}

pub fn signal(pid: u32, name: &str) {
    assert!(Command::new("sh").args(["-c", &format!("kill -{name} {pid}")]).status().unwrap().success());
}

/// A line of the status of each of a process's threads.
pub fn thread_status(pid: u32, field: &str) -> Vec<String> {
    let threads = std::fs::read_dir(format!("/proc/{pid}/task")).unwrap();
    let texts = threads.filter_map(|thread| std::fs::read_to_string(thread.ok()?.path().join("status")).ok());
    texts
        .filter_map(|text| Some(text.split_once(&format!("\n{field}:\t"))?.1.lines().next()?.to_owned()))
        .collect()
}

#[derive(Debug)]
pub struct Finished {
    pub status: Option<i32>,
    pub out: String,
    pub err: String,
}

impl From<Output> for Finished {
    fn from(output: Output) -> Finished {
        let [out, err] =
            [output.stdout, output.stderr].map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
        Finished { status: output.status.code(), out, err }
    }
}

impl Finished {
    #[track_caller]
    pub fn expect(self, status: i32) -> Finished {
        assert_eq!(self.status, Some(status), "{self:#?}");
        self
    }

    #[track_caller]
    pub fn says(self, text: &str) -> Finished {
        assert!(self.err.contains(text), "{text:?} is not in {self:#?}");
        self
    }

    /// The number that the program printed after a word.
    #[track_caller]
    pub fn figure(&self, word: &str) -> f64 {
        let figure = self.out.lines().find_map(|line| line.strip_prefix(word)?.trim().parse().ok());
        figure.unwrap_or_else(|| panic!("no {word} in {self:#?}"))
    }
}

/// A command in a process group of its own, which is killed when this is dropped.
pub struct Job {
    pub child: Child,
    out: BufReader<ChildStdout>,
    /// The test program, once it has said that it is ready.
    pub program: u32,
}

impl Job {
    pub fn spawn(command: &mut Command) -> Job {
        let mut child =
            command.stdout(Stdio::piped()).stderr(Stdio::piped()).process_group(0).spawn().unwrap();
        Job { out: BufReader::new(child.stdout.take().unwrap()), child, program: 0 }
    }

    pub fn ready(command: &mut Command) -> Job {
        let mut job = Job::spawn(command);
        job.program = job.line_with("ready ").trim_start_matches("ready ").trim().parse().unwrap();
        job
    }

    pub fn line_with(&mut self, text: &str) -> String {
        (&mut self.out).lines().map(Result::unwrap).find(|line| line.contains(text)).expect(text)
    }

    pub fn finish(&mut self) -> Finished {
        let (mut out, mut err) = (String::new(), String::new());
        self.out.read_to_string(&mut out).unwrap();
        self.child.stderr.take().unwrap().read_to_string(&mut err).unwrap();
        self.program = 0;
        Finished { status: self.child.wait().unwrap().code(), out, err }
    }
}

impl Drop for Job {
    fn drop(&mut self) {
        if self.program != 0 || self.child.try_wait().is_ok_and(|status| status.is_none()) {
            Command::new("sh").args(["-c", &format!("kill -KILL -{}", self.child.id())]).output().ok();
        }
        self.child.wait().ok();
    }
}

#[derive(Debug)]
pub struct Report(pub Value);

impl Report {
    fn rows(&self, table: &str) -> impl Iterator<Item = &Value> {
        self.0[table].as_array().unwrap().iter()
    }

    pub fn samples(&self, function: &str) -> u64 {
        let rows = self.rows("functions").filter(|row| row["function"] == function);
        rows.map(|row| row["samples"].as_u64().unwrap()).sum()
    }

    pub fn share(&self, function: &str) -> f64 {
        self.samples(function) as f64 / self.number("samples")
    }

    pub fn site(&self, file: &str, comment: &str) -> Option<&Value> {
        let line = line_of(file, comment);
        let in_file = |row: &Value| row["file"].as_str().is_some_and(|path| path.ends_with(file));
        self.rows("sites").find(|row| row["line"] == line && in_file(row))
    }

    pub fn site_share(&self, file: &str, comment: &str) -> f64 {
        self.site(file, comment).map_or(0.0, |row| row["fraction"].as_f64().unwrap())
    }

    pub fn number(&self, key: &str) -> f64 {
        self.0[key].as_f64().unwrap()
    }

    pub fn warns(&self, text: &str) -> bool {
        self.rows("warnings").any(|warning| warning.as_str().unwrap().contains(text))
    }
}
