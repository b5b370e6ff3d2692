//! The one way in which readers and the recorder fill a profile.

use super::*;
use foldhash::HashMap;

/// A profile being filled: intern frames, then stacks of them, then push samples.
#[derive(Debug)]
pub struct Builder {
    pub capture: Capture,
    pub frames: Frames,
    pub stacks: Stacks,
    pub samples: Samples,
    pub table: Table,
    pub source_lines: BTreeMap<(TextId, u32), String>,
    threads: Vec<Thread>,
    thread_ids: HashMap<String, ThreadId>,
}

impl Default for Builder {
    fn default() -> Self {
        Builder {
            capture: Capture::default(),
            frames: Frames::default(),
            stacks: Stacks::default(),
            samples: Samples::default(),
            table: Table::default(),
            source_lines: BTreeMap::new(),
            threads: vec![Thread::default()],
            thread_ids: HashMap::default(),
        }
    }
}

impl Builder {
    /// The thread with this id. `describe` fills in the rest when it is first seen.
    pub fn thread(&mut self, id: &str, describe: impl FnOnce(&mut Thread)) -> ThreadId {
        if id.is_empty() {
            return ThreadId::default();
        }
        if let Some(&known) = self.thread_ids.get(id) {
            return known;
        }
        let new = ThreadId(self.threads.len() as u32);
        self.threads.push(Thread { id: id.to_owned(), ..Thread::default() });
        self.thread_ids.insert(id.to_owned(), new);
        describe(self.thread_mut(new));
        new
    }

    pub fn thread_mut(&mut self, id: ThreadId) -> &mut Thread {
        &mut self.threads[id.index()]
    }

    pub fn finish(self) -> Profile {
        let Builder { capture, frames, stacks, samples, threads, table, source_lines, .. } = self;
        Profile { capture, frames, stacks, samples, threads, table, source_lines }
    }
}
