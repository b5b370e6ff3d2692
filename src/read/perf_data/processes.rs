//! The threads and the code of each process, as they change during a recording.

use super::names::{ModuleId, Owner};
use crate::native::{AddressSpace, Mapping};
use crate::profile::{Builder, ThreadId};
use crate::read::perf_script::log::{Log, Task};
use foldhash::HashMap;
use std::rc::Rc;

#[derive(Default)]
pub struct Processes {
    /// A child shares its parent's code until either changes it.
    code: HashMap<i32, Rc<Code>>,
    names: HashMap<i32, String>,
    /// The threads that were sampled since they were last named.
    threads: HashMap<i32, ThreadId>,
}

#[derive(Clone, Default)]
pub struct Code {
    pub space: AddressSpace,
    /// By the start of each mapping. Generated code has none.
    modules: HashMap<u64, Option<ModuleId>>,
}

impl Processes {
    pub fn fork(&mut self, (parent_pid, parent_tid): (i32, i32), (pid, tid): (i32, i32)) {
        self.rename(tid, self.names.get(&parent_tid).cloned().unwrap_or_default());
        if pid != parent_pid {
            let inherited = self.code(parent_pid);
            self.code.insert(pid, inherited);
        }
    }

    pub fn exec(&mut self, pid: i32) {
        self.code.remove(&pid);
    }

    pub fn rename(&mut self, tid: i32, name: String) {
        self.names.insert(tid, name);
        self.threads.remove(&tid);
    }

    pub fn map(&mut self, pid: i32, mapping: Mapping, module: Option<ModuleId>) {
        let code = Rc::make_mut(self.code.entry(pid).or_default());
        // What the new mapping leaves of its neighbours stays mapped.
        let (start, end) = (mapping.range.start, mapping.range.end);
        let before = code.space.mapping(start).map(|old| code.part(old, old.range.start, start));
        let after = code.space.mapping(end).map(|old| code.part(old, end, old.range.end));
        for (mapping, module) in [before, after, Some((mapping, module))].into_iter().flatten() {
            if !mapping.range.is_empty() {
                code.modules.insert(mapping.range.start, module);
                code.space.map(mapping);
            }
        }
    }

    pub fn code(&mut self, pid: i32) -> Rc<Code> {
        self.code.entry(pid).or_default().clone()
    }

    pub fn thread(&mut self, pid: i32, tid: i32, log: &mut Log, builder: &mut Builder) -> ThreadId {
        *self.threads.entry(tid).or_insert_with(|| {
            let name = if tid == 0 { "swapper" } else { self.names.get(&tid).map_or("", String::as_str) };
            log.thread(Task { name, pid: Some(pid), tid: Some(tid) }, builder)
        })
    }
}

impl Code {
    fn part(&self, whole: &Mapping, start: u64, end: u64) -> (Mapping, Option<ModuleId>) {
        let file_offset = whole.file_offset.wrapping_add(start - whole.range.start);
        (
            Mapping { range: start..end, file_offset, binary: whole.binary.clone() },
            self.modules[&whole.range.start],
        )
    }

    /// Whose code is at an address of the process, and that address as its owner knows it.
    pub fn owner(&self, pid: i32, address: u64) -> (Owner, u64) {
        let in_module = self.space.mapping(address).and_then(|mapping| {
            let module = self.modules[&mapping.range.start]?;
            Some((Owner::Module(module), mapping.locate(address).map_or(0, |(_, own)| own)))
        });
        in_module.unwrap_or((Owner::Process(pid), address))
    }
}
