//! An EventPipe session that tells of every method as it is compiled, over the Unix socket on which
//! each .NET process listens. The protocol is `ipc-protocol.md` in dotnet/diagnostics.

use crate::read::nettrace::code::CodeMap;
use crate::read::nettrace::events::read_events;
use anyhow::{Context, Result, anyhow, ensure};
use std::io::{BufReader, Read, Write};
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{Receiver, Sender, channel};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock};
use std::thread;
use std::time::{Duration, Instant};

const MAGIC: &[u8] = b"DOTNET_IPC_V1\0";
const HEADER_BYTES: usize = 20;
/// A command set and a command.
const COLLECT_TRACING_2: [u8; 2] = [2, 3];
const STOP_TRACING: [u8; 2] = [2, 1];
const OK: [u8; 2] = [0xff, 0];

const BUFFER_MEGABYTES: u32 = 64;
const NETTRACE_FORMAT: u32 = 1;
const VERBOSE: u32 = 5;

const LOADER: u64 = 0x8;
const JIT: u64 = 0x10;
const IL_TO_NATIVE_MAPS: u64 = 0x2_0000;
const TYPES: u64 = 0x8_0000;
const TYPE_NAMES: u64 = 0x100_0000;
const PRECOMPILED_ENTRY_POINTS: u64 = 0x20_0000_0000;
const METHOD_DETAILS: u64 = 0x40_0000_0000;
const RICH_DEBUG_INFO: u64 = 0x4_0000;

/// How long a runtime may take to listen, to answer, and to send its last events.
const PATIENCE: Duration = Duration::from_secs(5);
const RETRY: Duration = Duration::from_millis(2);

pub struct Session {
    shared: Arc<Shared>,
    /// Closed when the threads that read events have ended.
    failures: Receiver<anyhow::Error>,
}

struct Shared {
    socket: PathBuf,
    code: Mutex<CodeMap>,
    id: OnceLock<u64>,
}

impl Session {
    /// Returns at once. The map fills as events arrive, which the runtime sends ten times a second.
    pub fn start(socket: PathBuf, code: CodeMap, with_inlining: bool) -> Session {
        let shared = Arc::new(Shared { socket, code: Mutex::new(code), id: OnceLock::new() });
        let (report, failures) = channel();
        let listener = shared.clone();
        in_background(report.clone(), move || listener.listen(with_inlining, report));
        Session { shared, failures }
    }

    pub fn code(&self) -> MutexGuard<'_, CodeMap> {
        self.shared.code()
    }

    pub fn check(&self) -> Result<()> {
        self.failures.try_recv().map_or(Ok(()), Err)
    }

    /// Ends the session in a process that runs on.
    pub fn stop(&self) -> Result<()> {
        let deadline = Instant::now() + PATIENCE;
        while self.shared.id.get().is_none()
            && Instant::now() < deadline
            && Arc::strong_count(&self.shared) > 1
        {
            thread::sleep(RETRY);
        }
        self.shared.id.get().map_or(Ok(()), |&id| stop(&self.shared.socket, id))
    }

    /// Waits for the events that are still on their way.
    pub fn drain(&self) {
        while self.shared.id.get().is_some() && self.failures.recv_timeout(PATIENCE).is_ok() {}
    }
}

fn in_background(report: Sender<anyhow::Error>, work: impl FnOnce() -> Result<()> + Send + 'static) {
    thread::spawn(move || work().map_err(|error| report.send(error).ok()));
}

impl Shared {
    fn code(&self) -> MutexGuard<'_, CodeMap> {
        self.code.lock().unwrap_or_else(|poisoned| poisoned.into_inner())
    }

    fn listen(self: Arc<Self>, with_inlining: bool, report: Sender<anyhow::Error>) -> Result<()> {
        let inlining = |keywords| if with_inlining { keywords } else { 0 };
        let methods = LOADER | JIT | IL_TO_NATIVE_MAPS | PRECOMPILED_ENTRY_POINTS;
        let providers = [
            ("Microsoft-Windows-DotNETRuntime", methods | inlining(TYPES | TYPE_NAMES | METHOD_DETAILS)),
            ("Microsoft-Windows-DotNETRuntimePrivate", RICH_DEBUG_INFO),
        ];
        let deadline = Instant::now() + PATIENCE;
        let stream = loop {
            match UnixStream::connect(&self.socket) {
                Err(_) if Instant::now() < deadline => thread::sleep(RETRY),
                stream => break stream.context("its diagnostics socket cannot be reached")?,
            }
        };
        let id = command(&stream, COLLECT_TRACING_2, &configuration(false, &providers))?;
        self.id.get_or_init(|| id);
        let catcher = self.clone();
        in_background(report.clone(), move || catcher.catch_up(report));
        self.absorb(stream)
    }

    /// Learns of the code that was there before, from the rundown with which a session can end.
    fn catch_up(self: Arc<Self>, report: Sender<anyhow::Error>) -> Result<()> {
        let stream = UnixStream::connect(&self.socket)?;
        let id = command(
            &stream,
            COLLECT_TRACING_2,
            &configuration(true, &[("Microsoft-Windows-DotNETRuntime", LOADER)]),
        )?;
        // The answer comes only once the rundown has been read.
        let socket = self.socket.clone();
        in_background(report, move || stop(&socket, id));
        self.absorb(stream)
    }

    fn absorb(&self, stream: UnixStream) -> Result<()> {
        stream.set_read_timeout(None)?;
        read_events(BufReader::new(stream), |event| self.code().absorb(event))
            .map_err(|fault| anyhow!(fault.problem))
    }
}

fn stop(socket: &Path, id: u64) -> Result<()> {
    command(&UnixStream::connect(socket)?, STOP_TRACING, &id.to_le_bytes()).map(drop)
}

fn configuration(with_rundown: bool, providers: &[(&str, u64)]) -> Vec<u8> {
    let mut bytes = [BUFFER_MEGABYTES, NETTRACE_FORMAT].map(u32::to_le_bytes).concat();
    bytes.push(with_rundown.into());
    bytes.extend((providers.len() as u32).to_le_bytes());
    for (name, keywords) in providers {
        bytes.extend(keywords.to_le_bytes());
        bytes.extend([VERBOSE, name.len() as u32 + 1].map(u32::to_le_bytes).concat());
        bytes.extend(name.encode_utf16().chain([0]).flat_map(u16::to_le_bytes));
        let filter_length = 0_u32;
        bytes.extend(filter_length.to_le_bytes());
    }
    bytes
}

/// Sends a command, and gives the session id with which the runtime answers.
fn command(mut stream: &UnixStream, command: [u8; 2], payload: &[u8]) -> Result<u64> {
    let size = (HEADER_BYTES + payload.len()) as u16;
    stream.set_read_timeout(Some(PATIENCE))?;
    stream.write_all(&[MAGIC, &size.to_le_bytes(), &command, &[0, 0], payload].concat())?;
    let (mut header, mut id) = ([0; HEADER_BYTES], [0; 8]);
    stream.read_exact(&mut header).context("it did not answer on its diagnostics socket")?;
    ensure!(header.starts_with(MAGIC) && header[16..18] == OK, "it refused a tracing command");
    stream.read_exact(&mut id)?;
    Ok(u64::from_le_bytes(id))
}
