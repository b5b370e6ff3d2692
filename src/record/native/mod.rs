//! Native stacks of one process. A running thread is stopped while its stack is unwound; a blocked one
//! is read as it sleeps, and not again until it has run.

mod capture;
mod channel;
mod ledger;
mod raw_stack;
mod task;
mod tracer;
mod transfers;
mod vigil;

#[cfg_attr(target_arch = "x86_64", path = "x86_64.rs")]
#[cfg_attr(target_arch = "aarch64", path = "aarch64.rs")]
mod processor;

pub use capture::Walk;
pub use raw_stack::{GeneratedCode, RawFrame, RawStack};
pub use tracer::{Stop, Tracer, peek};
pub use transfers::Transfers;
pub use vigil::Vigil;

use super::{Process, Recorder, Source, ThreadNumber, refusal};
use crate::native::{AddressSpace, Binary, Cursor, Mapping, Outcome};
use crate::profile::{StackId, State};
use anyhow::{Result, anyhow};
use capture::{Capture, Taken};
use foldhash::HashMap;
use ledger::Reading;
use nix::unistd::Pid;
use std::collections::BTreeMap;
use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;
use std::rc::Rc;
use task::Task;

pub struct Native {
    /// The thread to mark as the program's main one: at first, the process's first.
    pub main_thread: Option<Pid>,
    tasks: BTreeMap<Pid, Task>,
    /// Whether a thread has left since they were listed.
    lost_a_task: bool,
    space: AddressSpace,
    /// Of the mappings in `space`.
    generation: u64,
    /// By inode and path. A file that is deleted later stays known.
    binaries: HashMap<(u64, PathBuf), Option<Rc<Binary>>>,
}

impl Source for Native {
    fn sample(&mut self, process: &mut Process, recorder: &mut Recorder) -> Result<()> {
        self.sample_with(process, recorder, &mut ())
    }
}

impl Native {
    pub fn new(process: &Process) -> Native {
        let (tasks, space, binaries) = Default::default();
        Native { main_thread: Some(process.pid), tasks, lost_a_task: false, space, generation: 0, binaries }
    }

    /// Samples every thread, with a runtime's help.
    pub fn sample_with(
        &mut self,
        process: &mut Process,
        recorder: &mut Recorder,
        code: &mut dyn GeneratedCode,
    ) -> Result<()> {
        self.list_tasks(process)?;
        self.space(process, recorder);
        let active = self.sample_parked(recorder);
        let capture = Capture::take(self, active, process, recorder, code);
        // Stacks are named after all are taken, so that naming one does not delay the next.
        for Taken { id, walk, state, seen } in capture.taken {
            let Some(task) = self.tasks.get_mut(&id) else { continue };
            let thread = task.number(process, recorder, self.main_thread == Some(id));
            let sample = code.name(&raw_stack(&self.space, thread, &walk, recorder), recorder);
            task.parked = seen.filter(|_| state == State::Blocked).map(|(_, progress)| (progress, sample));
            let ((thread, stack), state) = seen.map_or((sample, state), |(now, progress)| {
                let (due, covered, stretch) = (recorder.moment(), recorder.covered, recorder.stretch);
                task.ledger
                    .settle((sample, state), Reading { now, due, covered, stretch, busy: progress.busy() })
            });
            recorder.sample(thread, stack, state);
        }
        capture.refused.map_or(Ok(()), |thread| Err(anyhow!(refusal::explain(thread))))
    }

    /// Samples the threads that have not run since the last pause, and gives the others.
    fn sample_parked(&mut self, recorder: &mut Recorder) -> Vec<Pid> {
        let (mut woken, mut busy) = (Vec::new(), Vec::new());
        for task in self.tasks.values_mut() {
            match task.parked {
                Some((then, (thread, stack))) if task.progress() == Some(then) => {
                    recorder.sample(thread, stack, State::Blocked);
                }
                Some(_) => {
                    task.parked = None;
                    woken.push(task.id);
                }
                None => busy.push(task.id),
            }
        }
        // A thread that was seen to have run is looked at soonest, before it can block again.
        woken.extend(busy);
        woken
    }

    fn list_tasks(&mut self, process: &Process) -> Result<()> {
        // The folder has a link for each thread and two of its own.
        let count = process.file("task").metadata()?.nlink().saturating_sub(2);
        if std::mem::take(&mut self.lost_a_task) || count != self.tasks.len() as u64 {
            let mut known = std::mem::take(&mut self.tasks);
            let tasks = process.threads()?.into_iter();
            self.tasks =
                tasks.map(|id| (id, known.remove(&id).unwrap_or_else(|| Task::open(process, id)))).collect();
        }
        Ok(())
    }

    /// The process's code.
    pub fn space(&mut self, process: &Process, recorder: &mut Recorder) -> &AddressSpace {
        if std::mem::replace(&mut self.generation, process.generation) != process.generation {
            self.space = AddressSpace::default();
            for mapping in &process.mappings {
                let known = self.binaries.entry((mapping.inode, mapping.path.clone()));
                let binary = known.or_insert_with(|| recorder.binaries.open(process, mapping)).clone();
                binary.iter().for_each(|binary| binary.prepare());
                self.space.map(Mapping {
                    range: mapping.range.clone(),
                    file_offset: mapping.file_offset,
                    binary,
                });
            }
        }
        &self.space
    }

    /// The stack of a coroutine that no thread is running.
    pub fn unwind_from(
        &mut self,
        cursor: Cursor,
        thread: ThreadNumber,
        process: &Process,
        recorder: &mut Recorder,
        code: &mut dyn GeneratedCode,
    ) -> StackId {
        let walk = Walk::from(cursor, process.pid, &self.space, code);
        code.name(&raw_stack(&self.space, thread, &walk, recorder), recorder).1
    }
}

fn raw_stack(space: &AddressSpace, thread: ThreadNumber, walk: &Walk, recorder: &mut Recorder) -> RawStack {
    let Recorder { binaries, writer, namer, .. } = recorder;
    let frames = walk.addresses.iter().rev().map(|&address| {
        let place =
            space.locate(address).map(|(binary, address)| binaries.place(binary, address, writer, namer));
        RawFrame { address, place }
    });
    RawStack { thread, frames: frames.collect(), is_whole: walk.outcome == Outcome::Whole }
}
