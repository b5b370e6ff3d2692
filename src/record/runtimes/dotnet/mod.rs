//! .NET. Threads are stopped wherever they are, as native ones are; the runtime's own sampler waits
//! for safe points, which moves costs to other lines. The runtime only supplies the names.

mod diagnostics;
mod functions;
mod naming;
mod session;
mod unwind;

use super::LEFT_OUT;
use crate::native::{AddressSpace, Cursor, Memory, Step};
use crate::profile::StackId;
use crate::read::nettrace::code::CodeMap;
use crate::read::nettrace::modules::list_pdbs;
use crate::read::nettrace::pdb::Search;
use crate::record::process::{Fate, inner_id, threads_named};
use crate::record::{
    GeneratedCode, Launch, Native, Process, RawStack, Recorder, Runtime, Source, ThreadNumber, Walk,
};
use anyhow::{Context, Result, ensure};
use naming::Places;
use nix::unistd::Pid;
use session::{Session, VERBOSE, providers};
use std::fmt::Display;
use std::fs::File;
use std::os::fd::AsRawFd;
use std::path::{Path, PathBuf};
use unwind::Unwinder;

pub const RUNTIME: Runtime = Runtime {
    name: ".NET",
    prepare,
    recognise: |process| process.has_loaded(|name| name == "libcoreclr.so"),
    attach,
};

/// Makes the JIT record which inlined method each stretch of code came from.
const INLINING_RECORDED: &str = "DOTNET_RichDebugInfo";
const INLINING_OFF: &str = "DOTNET_JitNoInline";
const TRACING_ON: &str = "DOTNET_EnableEventPipe";
const TRACE_PATH: &str = "DOTNET_EventPipeOutputPath";

struct Dotnet {
    native: Native,
    code: ManagedCode,
    session: Session,
    /// The process's root folder, held open so that PDBs are still found once it has ended.
    _root: File,
    /// Whether calls are inlined and nothing says where.
    hides_inlining: bool,
}

struct ManagedCode {
    unwinder: Unwinder,
    places: Places,
    /// The threads that serve the session. What they do is no cost of the program.
    observers: Vec<Pid>,
}

fn prepare(launch: &mut Launch) -> Result<()> {
    match launch.options.no_inline {
        // A call that ends a method may become a jump, which loses the caller's frame as well.
        true => launch.command.env(INLINING_OFF, "1").env("DOTNET_TailCallOpt", "0"),
        false => launch.command.env(INLINING_RECORDED, "1"),
    };
    // A session that the user set up in this way is left alone, and the socket is used instead.
    if [TRACING_ON, "COMPlus_EnableEventPipe"].into_iter().all(|name| launch.variable(name).is_none()) {
        let providers = providers(!launch.options.no_inline).into_iter();
        let providers: Vec<_> =
            providers.map(|(name, keywords)| format!("{name}:{keywords:#x}:{VERBOSE}")).collect();
        launch.command.env(TRACE_PATH, trace_path(launch.scratch, "{pid}")).envs([
            (TRACING_ON, "1"),
            ("DOTNET_EventPipeConfig", &providers.join(",")),
            ("DOTNET_EventPipeOutputStreaming", "1"),
            ("DOTNET_EventPipeRundown", "0"),
        ]);
    }
    Ok(())
}

fn trace_path(scratch: &Path, pid: impl Display) -> PathBuf {
    scratch.join(format!("{pid}.nettrace"))
}

fn attach(process: &mut Process, recorder: &mut Recorder) -> Result<Option<Box<dyn Source>>> {
    let environment = Environment::of(process)?;
    let root = File::open(process.file("root"))?;
    let search = Search { folder: None, root: Some(format!("/proc/self/fd/{}", root.as_raw_fd()).into()) };
    let pid = inner_id(process.pid);
    let is_prepared =
        environment.get(TRACE_PATH).map(PathBuf::from) == Some(trace_path(&recorder.scratch, "{pid}"));
    let session = if is_prepared {
        Session::in_file(trace_path(&recorder.scratch, pid), CodeMap::new(search))
    } else {
        let name = format!("dotnet-diagnostic-{pid}-{}-socket", process.started());
        let socket = process.outside(&environment.socket_folder()?.join(name));
        // The runtime has opened its socket by the time that it starts this thread.
        if !socket.exists() && threads_named(process, ".NET Finalizer").is_empty() {
            return Ok(None);
        }
        Session::over_socket(socket, &providers(environment.is_on(INLINING_RECORDED)), CodeMap::new(search))?
    };
    let observers = threads_named(process, ".NET EventPipe");
    Ok(Some(Box::new(Dotnet {
        native: Native::new(process),
        code: ManagedCode { unwinder: Unwinder::default(), places: Places::default(), observers },
        session,
        _root: root,
        hides_inlining: !is_prepared && !environment.is_on(INLINING_OFF),
    })))
}

/// A process's variables. They are only looked at, never kept in the recording.
struct Environment(String);

impl Environment {
    fn of(process: &Process) -> Result<Environment> {
        let bytes = std::fs::read(process.file("environ")).context("its environment cannot be read")?;
        Ok(Environment(String::from_utf8_lossy(&bytes).into_owned()))
    }

    fn get(&self, name: &str) -> Option<&str> {
        self.0.split('\0').find_map(|entry| entry.strip_prefix(name)?.strip_prefix('='))
    }

    fn is_on(&self, name: &str) -> bool {
        self.get(name) == Some("1")
    }

    fn socket_folder(&self) -> Result<&Path> {
        for switch in
            ["DOTNET_EnableDiagnostics", "DOTNET_EnableDiagnostics_IPC", "COMPlus_EnableDiagnostics"]
        {
            ensure!(
                self.get(switch) != Some("0"),
                "it runs with {switch}=0, so it names no methods. Unset that"
            );
        }
        Ok(Path::new(self.get("TMPDIR").filter(|folder| !folder.is_empty()).unwrap_or("/tmp")))
    }
}

impl Source for Dotnet {
    fn sample(&mut self, process: &mut Process, recorder: &mut Recorder) -> Result<()> {
        self.code.unwinder.update(process);
        self.code.places.update(process);
        self.native.sample_with(process, recorder, &mut self.code)
    }

    fn tend(&mut self, process: &mut Process, recorder: &mut Recorder) -> Result<()> {
        self.code.places.name_recent(&self.session.code(), &self.code.unwinder, recorder);
        // A process that is killed breaks the session off, which is no news.
        let failure = self
            .session
            .check()
            .or_else(|error| if process.fate() == Fate::Same { Err(error) } else { Ok(()) });
        failure.context("Some .NET methods have no names")
    }

    fn finish(&mut self, process: &mut Process, recorder: &mut Recorder) -> Result<()> {
        let stopped = self.session.end(process.fate() == Fate::Same);
        let code = self.session.code();
        self.code.places.name_all(&code, &self.code.unwinder, recorder);
        if let Some(names) = list_pdbs(code.modules.missing_pdbs()) {
            recorder.note(format!(
                "For lines, put the portable PDBs of the same build beside their assemblies: {names}"
            ));
        }
        if self.hides_inlining {
            recorder.note(
                "Calls that .NET had inlined count as their caller's line. To see them, let stackfrac start \
                 the program.",
            );
        } else if self.code.places.inlining_hides_lines() {
            recorder
                .note("Inlining hides the lines of some .NET calls. Record with --no-inline to see them.");
        }
        stopped.context("The .NET tracing session could not be ended")
    }
}

impl GeneratedCode for ManagedCode {
    fn walk(&mut self, thread: Pid, _: Cursor, _: &AddressSpace, _: &mut dyn Memory) -> Option<Walk> {
        self.observers.contains(&thread).then_some(LEFT_OUT)
    }

    fn step(&mut self, cursor: &Cursor, memory: &mut dyn Memory) -> Option<Step> {
        self.unwinder.step(cursor, memory)
    }

    fn name(&mut self, raw: &RawStack, recorder: &mut Recorder) -> (ThreadNumber, StackId) {
        // A stub is part of the call that it passes on.
        let in_stub = raw.frames.last().is_some_and(|leaf| self.unwinder.is_stub(leaf.address));
        let frames = &raw.frames[..raw.frames.len() - usize::from(in_stub)];
        (raw.thread, self.places.stack(frames, raw.is_whole, recorder))
    }
}
