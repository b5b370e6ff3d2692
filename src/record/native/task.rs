//! One thread, as far as `/proc` shows it without stopping it.

use super::ledger::Ledger;
use crate::native::Registers;
use crate::profile::StackId;
use crate::record::{Process, Recorder, ThreadNumber};
use nix::sys::resource::{Resource, getrlimit};
use nix::unistd::Pid;
use std::fs::File;
use std::io::{self, Read};
use std::os::fd::AsRawFd;
use std::os::unix::fs::FileExt;
use std::path::PathBuf;
use std::time::Duration;

/// How long and how often a thread has run. While that stays the same, so does a blocked thread's stack.
#[derive(Clone, Copy, PartialEq)]
pub struct Progress([u8; 64]);

impl Progress {
    /// `78477 52849 2`: the nanoseconds on a processor, those waiting for one, and the turns.
    pub fn busy(&self) -> Duration {
        let text = String::from_utf8_lossy(&self.0);
        Duration::from_nanos(text.split(' ').take(2).filter_map(|field| field.parse::<u64>().ok()).sum())
    }
}

pub enum Look {
    /// On a processor, or waiting for one.
    Running,
    Blocked(Registers),
    /// It has no stack any more.
    Leaving,
}

pub struct Task {
    pub id: Pid,
    folder: PathBuf,
    schedstat: Option<File>,
    /// Its sample while it is blocked, and its progress then.
    pub parked: Option<(Progress, (ThreadNumber, StackId))>,
    /// Where it stood if the last pause had to stop it.
    pub stopped_at: Option<Registers>,
    pub ledger: Ledger,
    announced: Option<(String, ThreadNumber)>,
    stacks_taken: u64,
}

impl Task {
    pub fn open(process: &Process, id: Pid) -> Task {
        /// The descriptors left for everything else.
        const SPARE: u64 = 256;
        let folder = process.file(&format!("task/{id}"));
        let limit = getrlimit(Resource::RLIMIT_NOFILE).map_or(0, |(soft, _)| soft);
        let schedstat = File::open(folder.join("schedstat")).ok();
        let schedstat = schedstat.filter(|file| file.as_raw_fd() as u64 + SPARE < limit);
        Task {
            id,
            folder,
            schedstat,
            parked: None,
            stopped_at: None,
            ledger: Ledger::default(),
            announced: None,
            stacks_taken: 0,
        }
    }

    /// None where the kernel does not count it.
    pub fn progress(&self) -> Option<Progress> {
        let mut text = [0; 64];
        self.schedstat.as_ref()?.read_at(&mut text, 0).ok()?;
        (!text.starts_with(b"0 0 0")).then_some(Progress(text))
    }

    /// `running`, or a system call's number and arguments, the stack pointer and the program counter.
    pub fn look(&self) -> io::Result<Look> {
        let mut line = [0; 256];
        let length = File::open(self.folder.join("syscall"))?.read(&mut line)?;
        let line = String::from_utf8_lossy(&line[..length]);
        let mut last = line.trim_end().rsplit(" 0x").map(|digits| u64::from_str_radix(digits, 16).ok());
        Ok(match (last.next().flatten(), last.next().flatten()) {
            (Some(0), _) => Look::Leaving,
            (Some(pc), Some(sp)) => Look::Blocked(Registers { pc, sp, fp: None, lr: None }),
            _ => Look::Running,
        })
    }

    /// Its number in the recording. Threads name themselves early on, so the name is read ever more rarely.
    pub fn number(&mut self, process: &Process, recorder: &mut Recorder, is_main: bool) -> ThreadNumber {
        self.stacks_taken += 1;
        let name = self.stacks_taken.is_power_of_two().then(|| std::fs::read(self.folder.join("comm")).ok());
        let name = name.flatten().map(|name| String::from_utf8_lossy(&name).trim_end().to_owned());
        match &self.announced {
            Some((known, number)) if name.as_ref().is_none_or(|name| name == known) => *number,
            _ => {
                let name = name.unwrap_or_else(|| process.name.clone());
                let number = recorder.thread(process, self.id, &name, is_main);
                self.announced.insert((name, number)).1
            }
        }
    }
}
