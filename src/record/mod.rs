//! A running program to samples.
//!
//! A [`session`] follows the program's [`family`] of processes, and at each moment that its [`clock`]
//! picks, asks each one's [`Source`] for stacks: [`Native`], or one of the [`runtimes`]. Sources put
//! them in the [`Recorder`], which writes the file.

mod binaries;
mod budget;
mod clock;
mod control;
mod family;
mod memory;
mod naming;
mod native;
mod process;
mod program;
mod quotes;
mod recorder;
mod refusal;
mod runtimes;
mod scheduling;
mod scratch;
mod session;
mod source;
mod status;

pub use status::is_in_foreground;

use crate::store::recording::{Place, ThreadNumber};
use native::{GeneratedCode, Native, RawFrame, RawStack, Walk};
use process::Process;
use recorder::Recorder;
use source::{Launch, Runtime, Source};

use crate::read::recording::format::Start;
use crate::store::recording::Writer;
use anyhow::{Context, Result};
use control::{CONTROL_VARIABLE, ControlFile, Controls, Signals};
use native::Tracer;
use nix::sys::signal::Signal;
use nix::unistd::Pid;
use program::Program;
use scratch::Scratch;
use std::fs::File;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::sync::mpsc;
use std::time::{Duration, Instant, SystemTime};

pub enum Target {
    Command(Box<Command>),
    Process(i32),
}

#[derive(Debug, Clone, Default)]
pub struct Options {
    /// Pauses a second. With `samples`, the rate to begin with.
    pub rate: f64,
    /// For how long to collect.
    pub duration: Option<Duration>,
    pub delay: Duration,
    /// How many pauses to keep, spread over the run.
    pub samples: Option<u32>,
    /// Whether to sample running threads only.
    pub cpu_clock: bool,
    pub children: bool,
    /// Whether to pause only on Enter.
    pub manual: bool,
    /// Whether Enter starts and stops collection.
    pub keys: bool,
    /// Whether to begin with collection off.
    pub paused: bool,
    pub control_file: Option<PathBuf>,
    /// Whether JIT compilers should keep every call as a frame.
    pub no_inline: bool,
    pub quiet: bool,
    /// The canonical folder below which source lines are copied into the recording.
    pub source_root: PathBuf,
    pub commit: Option<String>,
}

impl Options {
    fn reads_keys(&self) -> bool {
        self.manual || self.keys
    }
}

/// Why a recording ended.
pub enum Ending {
    ProgramEnded,
    Interrupted,
    /// The duration or the samples were reached, or the user quit.
    Enough,
    WriteFailed(std::io::Error),
}

pub struct Summary {
    pub ending: Ending,
    /// The exit status of a launched program that has ended, as a shell would give it.
    pub status: Option<u8>,
    pub pauses: u64,
    pub has_samples: bool,
    /// For how long collection was on.
    pub seconds: f64,
    /// They are in the recording too, but one without samples cannot be read.
    pub warnings: Vec<String>,
}

impl Summary {
    /// Whether the recording lasted until the program ended.
    pub fn ran_through(&self) -> bool {
        matches!(self.ending, Ending::ProgramEnded)
    }
}

/// A finished recording, whose program may still be running.
pub struct Recorded {
    pub summary: Summary,
    program: Program,
    /// A running program may still write to it.
    _scratch: Scratch,
}

/// Records a program into `out`. `show_pause` is called when a manual pause is in the file.
///
/// No other thread may be running, since signals must be held back from all.
pub fn record(
    target: Target,
    options: &Options,
    out: File,
    show_pause: &(dyn Fn() + Sync),
) -> Result<Recorded> {
    let signals = Signals::hold()?;
    let scratch = Scratch::new()?;
    let control_path =
        std::path::absolute(options.control_file.clone().unwrap_or(scratch.0.join("control")))?;
    let controls = Controls::new(&signals, ControlFile::open(&control_path)?, options);
    let mut writer = Writer::new(out, start(&target, options));
    writer.flush().context("the recording cannot be written")?;
    program::raise_open_file_limit();
    let mut program = match target {
        Target::Process(pid) => {
            refusal::check(Pid::from_raw(pid)).map(|()| Program::attach(Pid::from_raw(pid)))?
        }
        Target::Command(mut command) => {
            command.env(CONTROL_VARIABLE, control_path);
            prepare(&mut Launch { command: &mut command, scratch: &scratch.0, options })?;
            Program::launch(*command, signals.original)?
        }
    };
    let tracer = Tracer::sparing(program.is_launched().then_some(program.pid));
    let summary = on_a_tracing_thread(tracer, || {
        let recorder = Recorder::new(writer, options.clone(), scratch.0.clone(), tracer);
        session::Session::new(recorder, &mut program, controls, show_pause).run()
    });
    if matches!(summary.ending, Ending::Enough) && program.is_launched() {
        end(&mut program);
    }
    Ok(Recorded { summary, program, _scratch: scratch })
}

/// When that thread ends, the kernel lets go whatever it still traces, and its scheduling ends with it.
fn on_a_tracing_thread(tracer: Tracer, work: impl FnOnce() -> Summary + Send) -> Summary {
    let (alive, ended) = mpsc::channel::<()>();
    let joined = std::thread::scope(|scope| {
        let thread = scope.spawn(move || {
            let _alive = alive;
            scheduling::be_punctual();
            work()
        });
        while ended.recv_timeout(Duration::from_millis(50)) == Err(mpsc::RecvTimeoutError::Timeout) {
            tracer.bury_the_dead();
        }
        thread.join()
    });
    joined.unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}

fn prepare(launch: &mut Launch) -> Result<()> {
    if launch.options.reads_keys() {
        launch.command.stdin(Stdio::null());
    }
    runtimes::RUNTIMES.iter().try_for_each(|runtime| (runtime.prepare)(launch))
}

/// Empty if there is no such process.
pub fn name_of(pid: i32) -> String {
    process::status_field(Pid::from_raw(pid), "Name").unwrap_or_default()
}

fn start(target: &Target, options: &Options) -> Start {
    let command = match target {
        // The arguments of a process that someone else started may hold secrets.
        Target::Process(pid) => name_of(*pid),
        Target::Command(command) => {
            let words = [command.get_program()].into_iter().chain(command.get_args());
            words.map(|word| word.to_string_lossy()).collect::<Vec<_>>().join(" ")
        }
    };
    let started = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs();
    Start {
        command,
        started,
        commit: options.commit.clone(),
        cpu_clock: options.cpu_clock,
        keep: options.samples,
    }
}

/// Asks a launched program to end, and gives it a moment to do so before the report.
fn end(program: &mut Program) {
    program.signal(Signal::SIGTERM);
    let asked = Instant::now();
    while !program.has_ended() && asked.elapsed() < Duration::from_secs(3) {
        std::thread::sleep(Duration::from_millis(2));
    }
}

impl Recorded {
    /// The id of a launched program that has not ended.
    pub fn still_running(&mut self) -> Option<i32> {
        (self.program.is_launched() && !self.program.has_ended()).then_some(self.program.pid.as_raw())
    }

    /// Waits for a launched program and gives its exit status, which is 0 if stackfrac ended it.
    pub fn wait(self) -> Result<u8> {
        let status = self.program.wait()?;
        let was_ended =
            matches!(self.summary.ending, Ending::Enough) && status == 128 + Signal::SIGTERM as u8;
        Ok(if was_ended { 0 } else { status })
    }
}
