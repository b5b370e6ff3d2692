//! The stack traces and threads in a chunk's constant pools, each converted once.

use super::chunk::Record;
use super::java::JavaMethod;
use crate::profile::*;
use crate::read::symbols;
use foldhash::HashMap;

/// What has been converted so far, by its key in one chunk.
#[derive(Default)]
pub struct Pools {
    stacks: HashMap<u64, StackId>,
    /// `None` for a method that is left out of stacks.
    functions: HashMap<u64, Option<FunctionId>>,
    threads: HashMap<u64, ThreadId>,
}

impl Pools {
    /// An event's stack. `None` if it refers to one that the chunk lacks.
    pub fn stack(&mut self, event: Record, profile: &mut Builder) -> Option<StackId> {
        let key = event.integer("stackTrace").unwrap_or(0);
        if let Some(&known) = self.stacks.get(&key) {
            return Some(known);
        }
        let Some(trace) = event.follow("stackTrace") else { return (key == 0).then_some(StackId::EMPTY) };
        let mut leaf_first = Vec::new();
        let is_whole =
            trace.elements("frames", |frame| leaf_first.extend(self.frame(frame, &mut profile.frames)));
        if trace.is_set("truncated") || is_whole.is_none() {
            leaf_first.push(profile.frames.intern(Location::named(CUT_OFF)));
        }
        let stack = profile.stacks.intern(leaf_first.into_iter().rev());
        self.stacks.insert(key, stack);
        Some(stack)
    }

    fn frame(&mut self, frame: Record, frames: &mut Frames) -> Option<FrameId> {
        let key = frame.integer("method").unwrap_or(0);
        let function = (*self.functions.entry(key).or_insert_with(|| match frame.follow("method") {
            Some(method) => function(method, frames),
            None => Some(frames.intern_function(Location::named(UNKNOWN))),
        }))?;
        let line = (frame.integer("lineNumber").unwrap_or(0) as i32).max(0) as u32;
        Some(frames.intern_frame(Frame { function, file: frames.function(function).file, line }))
    }

    pub fn thread(&mut self, event: Record, profile: &mut Builder) -> ThreadId {
        let field = if event.integer("sampledThread").is_some() { "sampledThread" } else { "eventThread" };
        let Some(key) = event.integer(field) else { return ThreadId::default() };
        *self.threads.entry(key).or_insert_with(|| {
            let Some(record) = event.follow(field) else { return profile.thread(&key.to_string(), |_| {}) };
            let id = match record.integer("osThreadId") {
                // A virtual thread has no thread of the system to itself.
                None | Some(0) => format!("#{}", record.integer("javaThreadId").unwrap_or(key)),
                Some(id) => id.to_string(),
            };
            profile.thread(&id, |thread| {
                let java_name = record.text("javaName");
                thread.is_main = java_name == "main";
                thread.name =
                    if java_name.is_empty() { record.text("osName") } else { java_name }.into_owned();
            })
        })
    }
}

fn function(method: Record, frames: &mut Frames) -> Option<FunctionId> {
    let class = method.follow("type");
    let (class_name, name) = (class.map(|class| class.text("name")).unwrap_or_default(), method.text("name"));
    // async-profiler gives native functions a descriptor that no Java method can have, and their
    // library as the class.
    if class_name.is_empty() || method.text("descriptor").ends_with(")L;") {
        let (name, module) = match name.strip_suffix("_[k]") {
            Some(kernel_name) => (kernel_name, "[kernel]"),
            None => (&*name, &*class_name),
        };
        let name = symbols::readable(if name.is_empty() { UNKNOWN } else { name });
        return Some(frames.intern_function(Location { module, ..Location::named(&name) }));
    }
    let module = class.and_then(|class| class.follow("package")?.follow("module"));
    let module = module.map(|module| module.text("name")).unwrap_or_default();
    let java = JavaMethod { class: &class_name.replace('.', "/"), name: &name, file_name: "" };
    let (name, file) = (java.full_name(), java.file());
    let location = Location { module: &module, file: &file, ..Location::named(&name) };
    (!java.is_linkage()).then(|| frames.intern_function(location))
}
