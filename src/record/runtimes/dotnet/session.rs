//! An EventPipe session that tells of every method as it is compiled.
//!
//! A program that stackfrac starts is told to write one to a file from its first moment, because a
//! hot loop is optimised within milliseconds, and what was inlined there is told only then. A running
//! process is asked over its diagnostics socket.

use super::diagnostics::{start_tracing, stop_tracing};
use crate::read::nettrace::code::CodeMap;
use crate::read::nettrace::events::read_events;
use anyhow::{Context, Result, anyhow};
use std::fs::{self, File};
use std::io::{self, BufReader, Read};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{Receiver, Sender, channel};
use std::sync::{Arc, Mutex, MutexGuard};
use std::thread;
use std::time::{Duration, Instant};

/// A provider's name, and the keywords that choose among its events.
pub type Provider = (&'static str, u64);

pub const VERBOSE: u32 = 5;
const RUNTIME: &str = "Microsoft-Windows-DotNETRuntime";
const LOADER: u64 = 0x8;
const JIT: u64 = 0x10;
const IL_TO_NATIVE_MAPS: u64 = 0x2_0000;
const TYPES: u64 = 0x8_0000;
const TYPE_NAMES: u64 = 0x100_0000;
const PRECOMPILED_ENTRY_POINTS: u64 = 0x20_0000_0000;
const METHOD_DETAILS: u64 = 0x40_0000_0000;
const RICH_DEBUG_INFO: u64 = 0x4_0000;

/// How long a runtime may take to begin its events, and to end them.
const PATIENCE: Duration = Duration::from_secs(5);
/// The runtime writes its events ten times a second.
const DELAY: Duration = Duration::from_millis(150);
const RETRY: Duration = Duration::from_millis(5);

pub fn providers(with_inlining: bool) -> Vec<Provider> {
    let methods = LOADER | JIT | IL_TO_NATIVE_MAPS | PRECOMPILED_ENTRY_POINTS;
    match with_inlining {
        false => vec![(RUNTIME, methods)],
        true => vec![
            (RUNTIME, methods | TYPES | TYPE_NAMES | METHOD_DETAILS),
            ("Microsoft-Windows-DotNETRuntimePrivate", RICH_DEBUG_INFO),
        ],
    }
}

/// A map of code, which other threads fill as events arrive.
pub struct Session {
    listener: Listener,
    /// The socket and the id by which to stop it.
    remote: Option<(PathBuf, u64)>,
    failures: Receiver<anyhow::Error>,
}

#[derive(Clone)]
struct Listener {
    code: Arc<Mutex<CodeMap>>,
    is_ending: Arc<AtomicBool>,
    /// Each thread has a copy, so the channel closes when all have ended.
    failures: Option<Sender<anyhow::Error>>,
}

impl Session {
    fn new(code: CodeMap) -> Session {
        let (sender, failures) = channel();
        let listener =
            Listener { code: Arc::new(Mutex::new(code)), is_ending: Arc::default(), failures: Some(sender) };
        Session { listener, remote: None, failures }
    }

    pub fn in_file(path: PathBuf, code: CodeMap) -> Session {
        let session = Session::new(code);
        session.listener.spawn(move |listener| listener.absorb(listener.open_growing(&path)?));
        session
    }

    pub fn over_socket(socket: PathBuf, providers: &[Provider], code: CodeMap) -> Result<Session> {
        let mut session = Session::new(code);
        let (id, events) = start_tracing(&socket, providers, false)?;
        session.remote = Some((socket.clone(), id));
        session.listener.spawn(|listener| listener.absorb(events));
        // A second session is ended at once, for its list of the code that was there before.
        session.listener.spawn(|listener| {
            let (id, rundown) = start_tracing(&socket, &[(RUNTIME, LOADER)], true)?;
            listener.spawn(move |_| stop_tracing(&socket, id));
            listener.absorb(rundown)
        });
        Ok(session)
    }

    pub fn code(&self) -> MutexGuard<'_, CodeMap> {
        self.listener.code()
    }

    pub fn check(&self) -> Result<()> {
        self.failures.try_recv().map_or(Ok(()), Err)
    }

    /// Waits for the events that are still on their way. A process that runs on is left as it was.
    pub fn end(&mut self, runs_on: bool) -> Result<()> {
        let mut stopped = Ok(());
        match &self.remote {
            Some((socket, id)) if runs_on => stopped = stop_tracing(socket, *id),
            None if runs_on => thread::sleep(DELAY),
            _ => {}
        }
        self.listener.is_ending.store(true, Ordering::SeqCst);
        self.listener.failures = None;
        while self.failures.recv_timeout(PATIENCE).is_ok() {}
        stopped
    }
}

impl Listener {
    fn code(&self) -> MutexGuard<'_, CodeMap> {
        self.code.lock().unwrap_or_else(|poisoned| poisoned.into_inner())
    }

    fn spawn(&self, work: impl FnOnce(&Listener) -> Result<()> + Send + 'static) {
        let listener = self.clone();
        thread::spawn(move || listener.failures.as_ref()?.send(work(&listener).err()?).ok());
    }

    fn absorb(&self, events: impl Read) -> Result<()> {
        read_events(BufReader::new(events), |event| self.code().absorb(event))
            .map_err(|fault| anyhow!(fault.problem))
    }

    fn open_growing(&self, path: &Path) -> Result<Growing<'_>> {
        let deadline = Instant::now() + PATIENCE;
        while !path.exists() && Instant::now() < deadline && !self.is_ending.load(Ordering::SeqCst) {
            thread::sleep(RETRY);
        }
        let file = File::open(path).context("it could not write to stackfrac's folder. Attach with --pid")?;
        // The next process with this id writes to the same path.
        fs::remove_file(path)?;
        Ok(Growing { file, is_ending: &self.is_ending })
    }
}

/// A file that is still being written.
struct Growing<'a> {
    file: File,
    is_ending: &'a AtomicBool,
}

impl Read for Growing<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            let is_ending = self.is_ending.load(Ordering::SeqCst);
            match self.file.read(buffer)? {
                0 if !is_ending => thread::sleep(RETRY),
                length => return Ok(length),
            }
        }
    }
}
