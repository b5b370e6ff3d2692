//! Node: native stacks, whose JavaScript frames are named from V8's own tables, read from outside.
//!
//! Nothing is loaded into the program and no option is set, so it runs the code that it always runs and
//! can be attached to. A pause through the inspector would come only where V8 checks for interrupts, and
//! never within a blocking call.

mod awaits;
mod code;
mod frames;
mod heap;
mod layout;
mod positions;
mod scripts;
mod source_map;
mod suspended;
mod walks;

use crate::record::{Native, Process, Recorder, Runtime, Source};
use anyhow::Result;
use awaits::Awaits;
use code::Engine;
use frames::Names;
use heap::Heap;
use layout::Layout;
use std::thread::JoinHandle;
use suspended::Search;
use walks::Walks;

pub const RUNTIME: Runtime = Runtime {
    name: "Node",
    prepare: |_| Ok(()),
    recognise: |process| process.has_loaded(is_node),
    attach: |process, _| {
        Ok(Some(Box::new(Node { native: Native::new(process), stage: Stage::Native(None) })))
    },
};

const INSTEAD: &str = "Run it with `node --cpu-prof` and read that file instead.";

fn is_node(file: &str) -> bool {
    matches!(file, "node" | "nodejs") || file.starts_with("libnode.so")
}

struct Node {
    native: Native,
    stage: Stage,
}

enum Stage {
    /// V8 was not among the mappings of this generation. It may be in a library that is yet to be loaded.
    Native(Option<u64>),
    /// Node has so many symbols that pauses should not wait for them.
    Reading(u64, JoinHandle<Option<Result<Layout>>>),
    Ready(Box<Walks>, Awaits),
    Unsupported,
}

impl Node {
    fn advance(&mut self, process: &Process, recorder: &mut Recorder) {
        if matches!(self.stage, Stage::Native(tried) if tried != Some(process.generation)) {
            self.stage = Stage::Reading(process.generation, self.read_layout(process, recorder));
        }
        // A program that was already running has no start-up to hide the wait in.
        let waits = !process.launched || recorder.options.manual;
        self.stage = match std::mem::replace(&mut self.stage, Stage::Unsupported) {
            Stage::Reading(generation, reader) if waits || reader.is_finished() => match reader.join() {
                Ok(Some(Ok(layout))) => self.begin(layout, process, recorder),
                Ok(Some(Err(error))) => {
                    recorder.warn(format!("Only native stacks were taken of Node: {error}. {INSTEAD}"));
                    Stage::Unsupported
                }
                _ => Stage::Native(Some(generation)),
            },
            stage => stage,
        };
    }

    fn read_layout(
        &mut self,
        process: &Process,
        recorder: &mut Recorder,
    ) -> JoinHandle<Option<Result<Layout>>> {
        let (space, heap) = (self.native.space(process, recorder), Heap(process.pid));
        let mappings = process.mappings.iter().filter_map(|mapping| {
            mapping.path.file_name()?.to_str().filter(|file| is_node(file))?;
            let path = if mapping.is_deleted { process.file("exe") } else { process.outside(&mapping.path) };
            Some((path, space.mapping(mapping.range.start)?.bias()?))
        });
        let files: Vec<_> = mappings.collect();
        std::thread::spawn(move || {
            // V8 maps its built-in functions a second time, and no data lies beside that copy.
            let mut layouts = files.iter().filter_map(|(path, bias)| Layout::of(path, *bias, heap));
            let first = layouts.next()?;
            Some(first.or_else(|error| layouts.find(Result::is_ok).unwrap_or(Err(error))))
        })
    }

    fn begin(&mut self, layout: Layout, process: &Process, recorder: &mut Recorder) -> Stage {
        if !layout::TESTED.contains(&layout.version) {
            recorder
                .warn(format!("This Node is newer than stackfrac knows, so lines may be wrong. {INSTEAD}"));
        }
        if layout.bytecode_sizes.is_empty() {
            recorder.note("This Node has no symbols, so warm code has no lines. Run it with --no-sparkplug.");
        }
        if recorder.options.no_inline {
            recorder.note(
                "Node's inlined calls have their lines anyway. To stop it inlining, run `node --no-turbo-inlining`.",
            );
        }
        // The old one remembers native stacks of the blocked threads.
        self.native = Native::new(process);
        let engine = Engine { heap: Heap(process.pid), layout };
        Stage::Ready(Box::new(Walks::new(Names::new(engine.clone()))), Awaits::start(Search::new(engine)))
    }
}

impl Source for Node {
    fn sample(&mut self, process: &mut Process, recorder: &mut Recorder) -> Result<()> {
        self.advance(process, recorder);
        let Stage::Ready(walks, awaits) = &mut self.stage else {
            return self.native.sample(process, recorder);
        };
        walks.names.forget_old();
        let outcome = self.native.sample_with(process, recorder, &mut **walks);
        let idle = walks.idle.as_ref().filter(|idle| !recorder.has_sample(idle.thread));
        awaits.sample(idle, &mut walks.names, recorder);
        outcome
    }

    fn tend(&mut self, process: &mut Process, recorder: &mut Recorder) -> Result<()> {
        self.advance(process, recorder);
        if let Stage::Ready(walks, awaits) = &mut self.stage {
            awaits.collect(&mut walks.names, recorder);
        }
        Ok(())
    }

    fn finish(&mut self, _: &mut Process, recorder: &mut Recorder) -> Result<()> {
        if let Stage::Ready(_, awaits) = &mut self.stage {
            awaits.finish(recorder);
        }
        Ok(())
    }
}
