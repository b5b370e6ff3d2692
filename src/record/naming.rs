//! Gives addresses their names and lines, and lines their text, on a thread of its own while the
//! program runs, so that neither the pauses nor the report wait for debug information.

use super::quotes::Quotes;
use super::recorder::SharedWriter;
use crate::native::{Binary, SourceFrame, Symbols};
use crate::profile::{Location, UNKNOWN};
use crate::read::symbols::readable;
use crate::store::recording::Place;
use std::collections::BTreeMap;
use std::fs::File;
use std::os::fd::AsRawFd;
use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::mpsc::{Receiver, Sender, channel};

/// A binary, held open because it may be deleted or rebuilt before its addresses are named.
pub struct Module {
    pub path: PathBuf,
    pub file: File,
}

impl Module {
    pub fn held_path(&self) -> PathBuf {
        format!("/proc/self/fd/{}", self.file.as_raw_fd()).into()
    }

    /// The path at which it lies beside its debug files, if it still does.
    fn best_path(&self) -> PathBuf {
        let id = |file: std::fs::Metadata| (file.dev(), file.ino());
        let is_in_place = self.path.metadata().map(id).ok() == self.file.metadata().map(id).ok();
        if is_in_place { self.path.clone() } else { self.held_path() }
    }

    fn name(&self) -> String {
        self.path.file_name().unwrap_or_default().to_string_lossy().into_owned()
    }
}

pub enum Job {
    Name {
        place: Place,
        module: Arc<Module>,
        address: u64,
    },
    Quote {
        file: String,
        line: u32,
    },
    /// Answered, once all earlier jobs are done, with the binaries that lack lines.
    Report(Sender<Vec<Arc<Module>>>),
}

pub struct Namer(Sender<Job>);

impl Namer {
    pub fn start(writer: SharedWriter, source_root: PathBuf) -> Namer {
        let (sender, jobs) = channel();
        std::thread::spawn(move || work(&jobs, &writer, Quotes::below(source_root)));
        Namer(sender)
    }

    pub fn send(&self, job: Job) {
        // If the thread has died, places stay unknown.
        self.0.send(job).ok();
    }

    /// Waits until everything so far is named, and gives the binaries that lack lines.
    pub fn catch_up(&self) -> Vec<Arc<Module>> {
        let (sender, answer) = channel();
        self.send(Job::Report(sender));
        answer.recv().unwrap_or_default()
    }
}

struct Opened {
    module: Arc<Module>,
    symbols: Symbols,
    with_line: usize,
    without_line: usize,
}

fn work(jobs: &Receiver<Job>, writer: &SharedWriter, mut quotes: Quotes) {
    super::scheduling::yield_to_others();
    let mut opened = BTreeMap::new();
    for job in jobs {
        match job {
            Job::Name { place, module, address } => {
                let binary = opened.entry(module.file.as_raw_fd()).or_insert_with(|| Opened {
                    symbols: Symbols::of(&module.best_path()),
                    module,
                    with_line: 0,
                    without_line: 0,
                });
                for frame in binary.name(place, address, writer) {
                    quotes.write(&frame.file, frame.line, writer);
                }
            }
            Job::Quote { file, line } => quotes.write(&file, line, writer),
            Job::Report(answer) => {
                let lacking = opened.values().filter(|binary| binary.lacks_lines());
                answer.send(lacking.map(|binary| binary.module.clone()).collect()).ok();
            }
        }
    }
}

impl Opened {
    fn name(&mut self, place: Place, address: u64, writer: &SharedWriter) -> Vec<SourceFrame> {
        let mut frames = self.symbols.at(address);
        frames.resize(frames.len().max(1), SourceFrame::default());
        *(if frames[0].line == 0 { &mut self.without_line } else { &mut self.with_line }) += 1;
        let module = &self.module.name();
        let names: Vec<_> = frames.iter().map(|frame| readable(&frame.name)).collect();
        let locations = frames.iter().zip(&names).map(|(frame, name)| {
            let name = if name.is_empty() { UNKNOWN } else { name };
            Location { name, module, file: &frame.file, line: frame.line, first_line: 0 }
        });
        writer.lock().name(place, &locations.collect::<Vec<_>>(), true);
        frames
    }

    /// Start-up code and stubs have no lines in any binary, and Rust's standard library brings its own.
    fn lacks_lines(&self) -> bool {
        self.with_line == 0 || self.without_line > self.with_line.max(4)
    }
}

/// What to tell the user about a binary without lines, if it is likely to be theirs.
pub fn debug_advice(module: &Module, has_runtime: bool) -> Option<String> {
    const SYSTEM: [&str; 6] = ["/usr/lib", "/usr/lib64", "/usr/bin", "/lib", "/lib64", "/bin"];
    if module.path.is_relative() || SYSTEM.iter().any(|folder| module.path.starts_with(folder)) {
        return None;
    }
    let binary = Binary::open(&module.held_path()).ok()?;
    let cure = match () {
        () if binary.is_go() => "Build it with `go build`, without -ldflags -s or -w; `go run` implies them",
        () if has_runtime => return None,
        () if binary.is_rust() => {
            "Build it with -g, or with `debug = true` under [profile.release] in Cargo.toml"
        }
        () => "Compile and link it with -g, and do not strip it",
    };
    Some(format!("{} has no line numbers. {cure}.", module.name()))
}
