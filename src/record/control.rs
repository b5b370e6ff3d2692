//! What the user and the program ask of a recording while it runs: by signal, by key, or through the
//! control file.

use super::Options;
use anyhow::{Context, Result};
use nix::libc;
use nix::poll::{PollFd, PollFlags, ppoll};
use nix::sys::signal::{SigSet, SigmaskHow, Signal};
use nix::sys::signalfd::{SfdFlags, SignalFd};
use nix::unistd::Pid;
use std::fs::File;
use std::os::fd::AsFd;
use std::os::unix::fs::FileExt;
use std::path::Path;
use std::time::Duration;

/// The variable that tells the program where the control file is.
pub const CONTROL_VARIABLE: &str = "STACKFRAC_CONTROL";

#[derive(Debug, PartialEq)]
pub enum Request {
    Collect(bool),
    Toggle,
    Mark(String),
    Pause,
    Quit,
    /// With its sender, unless the terminal sent it to the whole job.
    Signal(Signal, Option<Pid>),
    Unknown(String),
}

/// Holds back signals from this thread and those that it starts, until it is dropped. They are read
/// rather than handled, so the program inherits every signal's disposition as stackfrac got it.
pub struct Signals {
    queue: SignalFd,
    /// The mask from before, which the program must start with.
    pub original: SigSet,
}

impl Signals {
    pub fn hold() -> nix::Result<Signals> {
        use Signal::*;
        let held = [SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGUSR1, SIGUSR2, SIGTSTP, SIGCONT, SIGCHLD, SIGXFSZ];
        let held = SigSet::from_iter(held);
        let queue = SignalFd::with_flags(&held, SfdFlags::SFD_NONBLOCK | SfdFlags::SFD_CLOEXEC)?;
        Ok(Signals { queue, original: held.thread_swap_mask(SigmaskHow::SIG_BLOCK)? })
    }

    fn next(&self) -> Option<Request> {
        let record = self.queue.read_signal().ok()??;
        let sender = (record.ssi_code != libc::SI_KERNEL).then(|| Pid::from_raw(record.ssi_pid as i32));
        Some(match Signal::try_from(record.ssi_signo as i32).ok()? {
            Signal::SIGUSR2 => Request::Toggle,
            signal => Request::Signal(signal, sender),
        })
    }
}

impl Drop for Signals {
    fn drop(&mut self) {
        while self.next().is_some() {}
        self.original.thread_set_mask().ok();
    }
}

/// Collects bytes and gives out whole lines.
#[derive(Default)]
struct Lines(Vec<u8>);

impl Lines {
    fn add(&mut self, bytes: &[u8]) -> Vec<String> {
        const LONGEST: usize = 1000;
        let mut lines = Vec::new();
        for &byte in bytes {
            match byte {
                b'\n' => lines.push(String::from_utf8_lossy(&std::mem::take(&mut self.0)).trim().to_owned()),
                _ if self.0.len() < LONGEST => self.0.push(byte),
                _ => {}
            }
        }
        lines
    }
}

/// A file to which the program appends lines. Unlike a pipe or a socket, it can neither block nor
/// kill its writer once stackfrac has gone.
pub struct ControlFile {
    file: File,
    offset: u64,
    /// The bytes just before `offset`, by which a file that was written afresh is noticed.
    last_read: Vec<u8>,
    lines: Lines,
}

impl ControlFile {
    /// What the file already holds is passed over.
    pub fn open(path: &Path) -> Result<ControlFile> {
        let file = File::options().read(true).append(true).create(true).open(path);
        let file = file.with_context(|| format!("the control file {} cannot be opened", path.display()))?;
        anyhow::ensure!(
            file.metadata()?.is_file(),
            "the control file {} is not a plain file",
            path.display()
        );
        let mut control = ControlFile { file, offset: 0, last_read: Vec::new(), lines: Lines::default() };
        while !control.new_bytes().is_empty() {}
        Ok(control)
    }

    fn new_bytes(&mut self) -> &[u8] {
        const MOST: usize = 4096;
        let (mut bytes, known) = ([0; 2 * MOST], self.last_read.len());
        let length = self.file.read_at(&mut bytes[..known + MOST], self.offset - known as u64).unwrap_or(0);
        match bytes[..length].strip_prefix(&self.last_read[..]) {
            Some([]) => return &[],
            Some(new) => (self.offset, self.last_read) = (self.offset + new.len() as u64, new.to_vec()),
            None => {
                (self.offset, self.last_read) = (0, Vec::new());
                return self.new_bytes();
            }
        }
        &self.last_read
    }

    fn requests(&mut self) -> Vec<Request> {
        let bytes = self.new_bytes().to_vec();
        let request = |line: String| match line.split_once(' ').unwrap_or((&line, "")) {
            ("start", "") => Request::Collect(true),
            ("stop", "") => Request::Collect(false),
            ("mark", name) => Request::Mark(name.trim().to_owned()),
            _ => Request::Unknown(line),
        };
        self.lines.add(&bytes).into_iter().filter(|line| !line.is_empty()).map(request).collect()
    }
}

pub struct Controls<'a> {
    signals: &'a Signals,
    file: ControlFile,
    /// The line being typed, while standard input is stackfrac's and has not ended.
    keys: Option<Lines>,
    is_manual: bool,
}

impl Controls<'_> {
    pub fn new<'a>(signals: &'a Signals, file: ControlFile, options: &Options) -> Controls<'a> {
        Controls { signals, file, keys: options.reads_keys().then(Lines::default), is_manual: options.manual }
    }

    /// Sleeps until the time is up, a signal or key comes or one of `others` is ready, and gives all that
    /// was asked meanwhile.
    pub fn wait(&mut self, limit: Duration, others: Vec<PollFd>) -> Vec<Request> {
        let input = std::io::stdin();
        let mut watched = vec![PollFd::new(self.signals.queue.as_fd(), PollFlags::POLLIN)];
        watched.extend(self.keys.is_some().then(|| PollFd::new(input.as_fd(), PollFlags::POLLIN)));
        watched.extend(others);
        ppoll(&mut watched, Some(limit.into()), None).ok();
        let is_ready = |index: usize| watched.get(index).and_then(PollFd::any).unwrap_or(false);
        let mut requests = self.file.requests();
        if is_ready(0) {
            requests.extend(std::iter::from_fn(|| self.signals.next()));
        }
        if self.keys.is_some() && is_ready(1) {
            requests.extend(self.read_keys());
        }
        requests
    }

    fn read_keys(&mut self) -> Vec<Request> {
        let mut bytes = [0; 256];
        let length = nix::unistd::read(std::io::stdin(), &mut bytes).unwrap_or(0);
        let Some(typed) = self.keys.as_mut().filter(|_| length > 0) else {
            self.keys = None;
            return Vec::from_iter(self.is_manual.then_some(Request::Quit));
        };
        let request = |line: String| match line.as_str() {
            "q" => Request::Quit,
            _ if self.is_manual => Request::Pause,
            _ => Request::Toggle,
        };
        typed.add(&bytes[..length]).into_iter().map(request).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::io::Write;

    #[test]
    fn the_control_file_gives_whole_new_lines_also_after_it_is_overwritten() {
        let mut file = tempfile::NamedTempFile::new().unwrap();
        file.write_all(b"mark old\n").unwrap();
        let mut control = ControlFile::open(file.path()).unwrap();
        file.write_all(b"stop\r\nmark first ").unwrap();
        assert_eq!(control.requests(), [Request::Collect(false)]);
        file.write_all(b"half\nstrat\n").unwrap();
        assert_eq!(
            control.requests(),
            [Request::Mark("first half".into()), Request::Unknown("strat".into())]
        );
        std::fs::write(file.path(), "start\n").unwrap();
        assert_eq!(control.requests(), [Request::Collect(true)]);
        assert_eq!(control.requests(), []);
    }
}
