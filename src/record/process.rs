//! One process of the program, as `/proc` shows it.

use super::budget::Budget;
use super::memory::LiveMemory;
use nix::unistd::Pid;
use std::fs;
use std::io;
use std::ops::Range;
use std::path::{Path, PathBuf};

/// A stretch of executable memory.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct CodeMapping {
    pub range: Range<u64>,
    pub file_offset: u64,
    pub inode: u64,
    /// A path as the process sees it, a name such as `[vdso]`, or empty.
    pub path: PathBuf,
    /// Whether the file is no longer at that path.
    pub is_deleted: bool,
}

/// A process between one exec and the next.
pub struct Process {
    pub pid: Pid,
    pub name: String,
    /// Whether stackfrac started the program, so that the runtimes' `prepare` took effect.
    pub launched: bool,
    /// As of just before this pause, or a little earlier where reading them is slow.
    pub mappings: Vec<CodeMapping>,
    /// Goes up whenever `mappings` changes.
    pub generation: u64,
    identity: Identity,
    /// Once the first thread has left, only the others show the process's memory and files.
    living_thread: Pid,
    routine: Budget,
    urgent: Budget,
}

/// What has become of a process.
#[derive(PartialEq)]
pub enum Fate {
    Same,
    Execed,
    Ended,
}

impl Process {
    pub fn open(pid: Pid, launched: bool) -> io::Result<Process> {
        let Stat { name, identity, .. } = Stat::of(pid)?;
        let (mappings, routine, urgent) = Default::default();
        let mut process = Process {
            pid,
            name,
            launched,
            mappings,
            generation: 0,
            identity,
            living_thread: pid,
            routine,
            urgent,
        };
        process.refresh_mappings();
        Ok(process)
    }

    /// A file in its folder in `/proc`.
    pub fn file(&self, name: &str) -> PathBuf {
        format!("/proc/{}/{name}", if name.starts_with("task") { self.pid } else { self.living_thread })
            .into()
    }

    /// Where stackfrac finds a path of the process, which may be in a container.
    pub fn outside(&self, path: &Path) -> PathBuf {
        self.file("root").join(path.strip_prefix("/").unwrap_or(path))
    }

    /// Whether it has loaded code from a file whose name, without the folder, passes the test.
    pub fn has_loaded(&self, test: impl Fn(&str) -> bool) -> bool {
        self.mappings.iter().filter_map(|mapping| mapping.path.file_name()?.to_str()).any(test)
    }

    /// When it started, in clock ticks since boot.
    pub fn started(&self) -> u64 {
        self.identity.started
    }

    pub fn threads(&self) -> io::Result<Vec<Pid>> {
        numbered_entries(&self.file("task"))
    }

    /// A reader that keeps what it has read, so make a new one for each moment.
    pub fn memory(&self) -> LiveMemory {
        LiveMemory::of(self.living_thread)
    }

    pub fn fate(&self) -> Fate {
        match Stat::of(self.pid) {
            Ok(now) if now.identity.started != self.identity.started || now.has_ended() => Fate::Ended,
            // A first thread that has left, or one that is within exec, shows no layout.
            Ok(now) if now.identity.layout.contains(&0) || now.identity == self.identity => Fate::Same,
            Ok(_) => Fate::Execed,
            Err(_) => Fate::Ended,
        }
    }

    /// Reads the mappings again, if that has not taken too much time lately.
    pub fn tend_mappings(&mut self) {
        self.refresh_within(|process| &mut process.routine);
    }

    /// The same for when an address is in none of them, with a budget of its own.
    pub fn tend_mappings_urgently(&mut self) {
        self.refresh_within(|process| &mut process.urgent);
    }

    fn refresh_within(&mut self, budget: fn(&mut Process) -> &mut Budget) {
        let mut taken = std::mem::take(budget(self));
        taken.spend(|| self.refresh_mappings());
        *budget(self) = taken;
    }

    fn refresh_mappings(&mut self) {
        let read = |thread: Pid| {
            Some((thread, fs::read(format!("/proc/{thread}/maps")).ok().filter(|text| !text.is_empty())?))
        };
        let Some((thread, text)) = read(self.pid).or_else(|| self.threads().ok()?.into_iter().find_map(read))
        else {
            return;
        };
        self.living_thread = thread;
        let mappings: Vec<_> = String::from_utf8_lossy(&text).lines().filter_map(code_mapping).collect();
        if mappings != self.mappings {
            self.mappings = mappings;
            self.generation += 1;
        }
    }
}

/// `7f1c2a026000-7f1c2a17b000 r-xp 00026000 fe:00 1234     /usr/lib/libc.so.6`
fn code_mapping(line: &str) -> Option<CodeMapping> {
    let hex = |digits| u64::from_str_radix(digits, 16).ok();
    let mut fields = line.splitn(6, ' ');
    let (start, end) = fields.next()?.split_once('-')?;
    fields.next().filter(|permissions| permissions.contains('x'))?;
    let (file_offset, inode) = (hex(fields.next()?)?, fields.nth(1)?.parse().ok()?);
    let path = fields.next().unwrap_or_default().trim_start();
    let former = path.strip_suffix(" (deleted)");
    let (path, is_deleted) = (former.unwrap_or(path).into(), former.is_some());
    Some(CodeMapping { range: hex(start)?..hex(end)?, file_offset, inode, path, is_deleted })
}

/// The ids of the processes or threads in a folder of `/proc`.
pub fn numbered_entries(folder: &Path) -> io::Result<Vec<Pid>> {
    let ids = fs::read_dir(folder)?.filter_map(|entry| entry.ok()?.file_name().to_str()?.parse().ok());
    Ok(ids.map(Pid::from_raw).collect())
}

/// Tells a process from an earlier one with its id, and from itself before an exec.
#[derive(PartialEq)]
struct Identity {
    started: u64,
    /// The start and end of the executable's code, and the top of the stack.
    layout: [u64; 3],
}

/// What `/proc` says of a thread, or of a process's first one.
pub struct Stat {
    name: String,
    is_zombie: bool,
    pub parent: Pid,
    threads: u64,
    /// The one that it last ran on.
    pub processor: usize,
    identity: Identity,
}

impl Stat {
    pub fn of(pid: Pid) -> io::Result<Stat> {
        // The process's own `stat` sums over all its threads, which is slow.
        let bytes = fs::read(format!("/proc/{pid}/task/{pid}/stat"))?;
        Stat::parse(&String::from_utf8_lossy(&bytes)).ok_or(io::ErrorKind::InvalidData.into())
    }

    /// `412 (my name) S 408 …`, with fields numbered as in proc_pid_stat(5).
    fn parse(text: &str) -> Option<Stat> {
        let (name, rest) = text.split_once('(')?.1.rsplit_once(") ")?;
        let fields: Vec<_> = rest.split(' ').collect();
        let field = |number: usize| fields.get(number - 3)?.parse::<u64>().ok();
        Some(Stat {
            name: name.to_owned(),
            is_zombie: rest.starts_with(['Z', 'X']),
            parent: Pid::from_raw(field(4)? as i32),
            threads: field(20)?,
            processor: field(39)? as usize,
            identity: Identity { started: field(22)?, layout: [field(26)?, field(27)?, field(28)?] },
        })
    }

    pub fn has_ended(&self) -> bool {
        self.is_zombie && self.threads <= 1
    }
}

/// A line of the `status` file of a process or thread.
pub fn status_field(pid: Pid, name: &str) -> Option<String> {
    let status = fs::read(format!("/proc/{pid}/status")).ok()?;
    let status = String::from_utf8_lossy(&status);
    status.lines().find_map(|line| Some(line.strip_prefix(name)?.strip_prefix(':')?.trim().to_owned()))
}

/// A field of the thread's status with one bit for each signal.
pub fn signal_set(thread: Pid, name: &str) -> u64 {
    status_field(thread, name).and_then(|set| u64::from_str_radix(&set, 16).ok()).unwrap_or(0)
}

/// Whether a signal is on its way that would end a thread's wait. `arriving` is one that is no longer
/// listed as pending, or 0.
pub fn is_signalled(thread: Pid, arriving: i32) -> bool {
    use nix::libc::{SIGCHLD, SIGCONT, SIGURG, SIGWINCH};
    let set = |name| signal_set(thread, name);
    let bit = |signal: i32| if signal > 0 { 1 << (signal - 1) } else { 0 };
    let pending = set("SigPnd") | set("ShdPnd") | bit(arriving);
    let ignored_by_default: u64 = [SIGCHLD, SIGCONT, SIGURG, SIGWINCH].map(bit).iter().sum();
    pending != 0 && pending & !(set("SigBlk") | set("SigIgn") | ignored_by_default & !set("SigCgt")) != 0
}

/// The id by which a process or thread knows itself, which differs inside a container.
pub fn inner_id(id: Pid) -> Pid {
    let innermost = status_field(id, "NSpid").and_then(|ids| ids.split_whitespace().last()?.parse().ok());
    innermost.map_or(id, Pid::from_raw)
}

pub fn threads_named(process: &Process, wanted: &str) -> Vec<Pid> {
    let threads = process.threads().unwrap_or_default().into_iter();
    threads.filter(|&thread| status_field(thread, "Name").is_some_and(|name| name == wanted)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_executable_mappings_are_kept_and_paths_keep_their_spaces() {
        let mapping =
            code_mapping("1000-3000 r-xp 00026000 fe:00 77      /home/dev/my app (deleted)").unwrap();
        assert_eq!((mapping.range, mapping.file_offset, mapping.inode), (0x1000..0x3000, 0x26000, 77));
        assert_eq!(mapping.path, Path::new("/home/dev/my app"));
        assert_eq!(code_mapping("1000-3000 rw-p 00000000 00:00 0 "), None);
    }

    #[test]
    fn a_name_may_hold_brackets_and_spaces() {
        let stat = Stat::parse(&format!("9 (a) b) S 4 {}", "1 ".repeat(40))).unwrap();
        assert_eq!((stat.name.as_str(), stat.parent.as_raw()), ("a) b", 4));
    }

    #[test]
    fn a_thread_is_found_on_each_processor_that_it_is_moved_to() {
        let allowed = nix::sched::sched_getaffinity(Pid::from_raw(0)).unwrap();
        let visit = move || {
            for processor in (0..1024).filter(|&processor| allowed.is_set(processor) == Ok(true)).take(4) {
                crate::record::scheduling::stay_on(processor);
                assert_eq!(Stat::of(nix::unistd::gettid()).unwrap().processor, processor);
            }
        };
        std::thread::Builder::new().name("a) b c".into()).spawn(visit).unwrap().join().unwrap();
    }
}
