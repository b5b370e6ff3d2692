//! HotSpot's Java threads, and where each last left Java code.

use super::vm_structs::{Lacks, VmStructs};
use crate::native::{Memory, Registers};
use crate::record::runtimes::fields::Fields;
use foldhash::HashMap;
use nix::unistd::Pid;

/// More than the system allows a process.
const MOST_THREADS: u64 = 1 << 22;

pub struct Threads {
    list: u64,
    list_length: u64,
    list_threads: u64,
    os_thread: u64,
    thread_id: u64,
    state: u64,
    in_java: u64,
    pending_monitor: u64,
    anchor: u64,
    /// In a `JavaCallWrapper`, which keeps the anchor while the JVM calls back into Java.
    wrapper_anchor: u64,
    last_sp: u64,
    last_fp: u64,
    last_pc: u64,
    /// Each `JavaThread*`, by the id that the thread has in its own namespace.
    by_id: HashMap<Pid, u64>,
    /// The length of the list that `by_id` was made from, and its last thread. Any change shows in these.
    listed: Option<(u64, Option<Pid>)>,
}

impl Threads {
    pub fn new(structs: &VmStructs) -> Result<Threads, Lacks> {
        Ok(Threads {
            list: structs.get("ThreadsSMRSupport::_java_thread_list")?,
            list_length: structs.get("ThreadsList::_length")?,
            list_threads: structs.get("ThreadsList::_threads")?,
            os_thread: structs.either("Thread::_osthread", "JavaThread::_osthread")?,
            thread_id: structs.get("OSThread::_thread_id")?,
            state: structs.get("JavaThread::_thread_state")?,
            in_java: structs.get("_thread_in_Java")?,
            pending_monitor: structs.get("JavaThread::_current_pending_monitor")?,
            anchor: structs.get("JavaThread::_anchor")?,
            wrapper_anchor: structs.get("JavaCallWrapper::_anchor")?,
            last_sp: structs.get("JavaFrameAnchor::_last_Java_sp")?,
            last_fp: structs.get("JavaFrameAnchor::_last_Java_fp")?,
            last_pc: structs.get("JavaFrameAnchor::_last_Java_pc")?,
            by_id: HashMap::default(),
            listed: None,
        })
    }

    /// Every `JavaThread*` with its id, oldest first.
    pub fn list(&self, memory: &mut dyn Memory) -> Option<Vec<(Pid, u64)>> {
        let list = memory.pointer(self.list, 0)?;
        let length = memory.int(list, self.list_length)?.min(MOST_THREADS);
        let array = memory.pointer(list, self.list_threads)?;
        let threads: Vec<_> = (0..length).map_while(|index| memory.pointer(array, 8 * index)).collect();
        Some(threads.into_iter().filter_map(|thread| Some((self.id(thread, memory)?, thread))).collect())
    }

    fn id(&self, thread: u64, memory: &mut dyn Memory) -> Option<Pid> {
        let os_thread = memory.pointer(thread, self.os_thread)?;
        Some(Pid::from_raw(memory.int(os_thread, self.thread_id)? as i32))
    }

    /// `None` for a thread that runs no Java code, such as the garbage collector's.
    pub fn java_thread(&mut self, id: Pid, memory: &mut dyn Memory) -> Option<u64> {
        let known = self.by_id.get(&id).copied();
        if known.is_some_and(|thread| self.id(thread, memory) == Some(id)) {
            return known;
        }
        let list = memory.pointer(self.list, 0)?;
        let length = memory.int(list, self.list_length)?;
        let newest =
            memory.pointer(list, self.list_threads)?.wrapping_add(length.wrapping_sub(1).wrapping_mul(8));
        let newest = memory.word(newest).and_then(|thread| self.id(thread, memory));
        if self.listed != Some((length, newest)) {
            self.by_id = self.list(memory)?.into_iter().collect();
            self.listed = Some((length, newest));
        }
        self.by_id.get(&id).copied()
    }

    pub fn is_in_java(&self, thread: u64, memory: &mut dyn Memory) -> bool {
        memory.int(thread, self.state) == Some(self.in_java)
    }

    /// Whether it waits to enter a `synchronized` block, which no frame shows.
    pub fn awaits_monitor(&self, thread: u64, memory: &mut dyn Memory) -> bool {
        memory.pointer(thread, self.pending_monitor).is_some()
    }

    /// The innermost Java frame of a thread that has called the JVM or a native method.
    pub fn last_java_frame(&self, thread: u64, memory: &mut dyn Memory) -> Option<Registers> {
        self.read_anchor(thread.wrapping_add(self.anchor), memory)
    }

    /// The Java frame from which the JVM was entered before it made the call with this wrapper.
    pub fn java_frame_before(&self, wrapper: u64, memory: &mut dyn Memory) -> Option<Registers> {
        self.read_anchor(wrapper.wrapping_add(self.wrapper_anchor), memory)
    }

    fn read_anchor(&self, anchor: u64, memory: &mut dyn Memory) -> Option<Registers> {
        let (sp, fp) = (memory.pointer(anchor, self.last_sp)?, memory.pointer(anchor, self.last_fp));
        let pc = memory.pointer(anchor, self.last_pc).or_else(|| memory.word(sp.wrapping_sub(8)))?;
        Some(Registers { pc, sp, fp, lr: None })
    }
}
