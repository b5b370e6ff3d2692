//! The processes of the program, each with its source of stacks.

use super::process::{Fate, Stat, numbered_entries};
use super::runtimes::RUNTIMES;
use super::{Native, Process, Recorder, Runtime, Source};
use foldhash::HashSet;
use nix::unistd::Pid;
use std::collections::BTreeMap;
use std::path::Path;

struct Member {
    process: Process,
    source: Box<dyn Source>,
    choice: Choice,
}

/// How far the search for a better source than the native one has come.
enum Choice {
    /// No runtime knew the mappings of this generation.
    Open(Option<u64>),
    Awaiting(&'static Runtime),
    Made,
}

impl Member {
    fn new(process: Process) -> Member {
        Member { source: Box::new(Native::new(&process)), process, choice: Choice::Open(None) }
    }

    fn choose_source(&mut self, recorder: &mut Recorder) {
        let generation = Some(self.process.generation);
        if matches!(self.choice, Choice::Open(asked) if asked != generation) {
            let runtime = RUNTIMES.iter().find(|runtime| (runtime.recognise)(&self.process));
            self.choice = runtime.map_or(Choice::Open(generation), Choice::Awaiting);
        }
        let Choice::Awaiting(runtime) = self.choice else { return };
        recorder.has_runtime = true;
        match (runtime.attach)(&mut self.process, recorder) {
            Ok(None) => return,
            Ok(Some(source)) => self.source = source,
            Err(_) if self.process.fate() != Fate::Same => {}
            Err(error) => {
                recorder.warn(format!("Only native stacks were taken of {}: {error:#}", runtime.name))
            }
        }
        self.choice = Choice::Made;
    }

    fn finish(mut self, recorder: &mut Recorder) {
        let finished = self.source.finish(&mut self.process, recorder);
        recorder.warn_of(finished);
    }
}

pub struct Family {
    members: BTreeMap<Pid, Member>,
    launched: bool,
    follows_children: bool,
    /// Every process at the last look.
    seen: HashSet<Pid>,
    /// The id that the kernel had last given out then.
    newest: Option<String>,
    /// The pauses that each process's source failed in, by its name, with the first reason.
    losses: BTreeMap<String, (u64, String)>,
}

impl Family {
    pub fn of(root: Pid, launched: bool, follows_children: bool) -> Family {
        let (members, seen, newest, losses) = Default::default();
        let mut family = Family { members, launched, follows_children, seen, newest, losses };
        family.admit(root);
        family
    }

    fn admit(&mut self, pid: Pid) {
        self.members.extend(Process::open(pid, self.launched).map(|process| (pid, Member::new(process))));
    }

    /// Catches up with forks, execs, exits and newly loaded code.
    pub fn update(&mut self, recorder: &mut Recorder) {
        if self.follows_children {
            self.find_children();
        }
        let fates: Vec<_> = self.members.iter().map(|(&pid, member)| (pid, member.process.fate())).collect();
        for (pid, fate) in fates.into_iter().filter(|(_, fate)| *fate != Fate::Same) {
            self.members.remove(&pid).into_iter().for_each(|member| member.finish(recorder));
            if fate == Fate::Execed {
                self.admit(pid);
            }
        }
        for member in self.members.values_mut() {
            member.process.tend_mappings();
            member.choose_source(recorder);
        }
    }

    /// Tracing would report forks, but a traced program behaves differently, so `/proc` is searched
    /// whenever a process or thread has been made anywhere.
    fn find_children(&mut self) {
        let load = std::fs::read_to_string("/proc/loadavg").unwrap_or_default();
        let newest = load.split_whitespace().nth(4).map(str::to_owned);
        if newest.is_some() && newest == self.newest {
            return;
        }
        let all = numbered_entries(Path::new("/proc")).unwrap_or_default();
        self.newest = newest;
        let mut children: BTreeMap<Pid, Vec<Pid>> = BTreeMap::new();
        for &pid in all.iter().filter(|pid| !self.seen.contains(pid) && **pid != Pid::this()) {
            Stat::of(pid).into_iter().for_each(|stat| children.entry(stat.parent).or_default().push(pid));
        }
        self.seen = all.into_iter().collect();
        let mut parents: Vec<_> = self.members.keys().copied().collect();
        while let Some(parent) = parents.pop() {
            for child in children.remove(&parent).unwrap_or_default() {
                self.admit(child);
                parents.push(child);
            }
        }
    }

    pub fn sample(&mut self, recorder: &mut Recorder) {
        for Member { process, source, .. } in self.members.values_mut() {
            if let Err(error) = source.sample(process, recorder)
                && process.fate() == Fate::Same
            {
                self.losses.entry(process.name.clone()).or_insert_with(|| (0, format!("{error:#}"))).0 += 1;
            }
        }
    }

    pub fn tend(&mut self, recorder: &mut Recorder) {
        // An id is given out a moment before its process shows, so a search may have missed one.
        self.newest = None;
        for Member { process, source, .. } in self.members.values_mut() {
            let tended = source.tend(process, recorder);
            recorder.warn_of(tended);
        }
    }

    pub fn finish(self, recorder: &mut Recorder) {
        self.members.into_values().for_each(|member| member.finish(recorder));
        for (name, (count, reason)) in self.losses {
            recorder.warn(format!("{name} could not be read in {count} of the pauses: {reason}"));
        }
    }
}
