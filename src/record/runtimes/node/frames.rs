//! The JavaScript frames on a native stack.
//!
//! Every frame of V8 has a frame pointer. Below it, a JavaScript frame holds its context, its function,
//! the number of arguments and, unless it is optimised, its bytecode and the interpreter's offset in it.

use super::code::{Call, Engine};
use super::heap::Value;
use super::scripts::{Named, SCRIPT_ID, Scripts};
use crate::native::{AddressSpace, Cursor, Memory};
use crate::profile::{Location, UNKNOWN};
use crate::record::Recorder;
use crate::record::runtimes::recent::Recent;
use std::rc::Rc;

/// An address in generated code, and the start of its mapping.
type Generated = (u64, u64);

/// What is kept of a frame that may be JavaScript's, so that the thread can go on before it is named.
pub struct Frame {
    /// How many frames lie inside it.
    pub depth: usize,
    pub fp: u64,
    function: Value,
    /// The function's map and `SharedFunctionInfo`, from [`read_functions`].
    contents: Option<(Value, Value)>,
    bytecode: Value,
    offset: Value,
    /// Where its code may be executing, the likeliest first.
    addresses: Vec<Generated>,
}

impl Frame {
    pub fn at(cursor: &Cursor, depth: usize, space: &AddressSpace, memory: &mut dyn Memory) -> Option<Frame> {
        /// More than a built-in function without a frame pushes.
        const PUSHED_WORDS: usize = 12;
        let (sp, fp) = (cursor.registers.sp, cursor.registers.fp?);
        let mut slot = |index: u64| memory.word(fp.checked_sub(8 * index).filter(|&at| at >= sp)?).map(Value);
        // Reading upwards keeps within what the reader has fetched.
        let [offset, bytecode, function, context] = [5, 4, 2, 1].map(|index| slot(index).unwrap_or_default());
        if !function.is_object() || !context.is_object() {
            return None;
        }
        // The innermost code may have no frame, and then this frame's address is a return address on top.
        let on_top = (sp..fp).step_by(8).take(if depth == 0 { PUSHED_WORDS } else { 0 });
        let returns = on_top.filter_map(|at| memory.word(at)?.checked_sub(1));
        let generated = |address: u64| {
            let mapping = space.mapping(address).filter(|mapping| mapping.binary.is_none())?;
            Some((address, mapping.range.start))
        };
        let addresses = [cursor.address()].into_iter().chain(returns).filter_map(generated).collect();
        Some(Frame { depth, fp, function, contents: None, bytecode, offset, addresses })
    }
}

/// Must be called while the thread is stopped. Most closures are young, so the collector moves them
/// within milliseconds; what they point to stays.
pub fn read_functions(frames: &mut [Frame], engine: &Engine) {
    let fields = |frame: &Frame| [0, engine.layout.function_shared].map(|field| frame.function.offset(field));
    let values = engine.heap.gather(&frames.iter().flat_map(fields).collect::<Vec<_>>());
    for (frame, &[map, shared]) in frames.iter_mut().zip(values.as_chunks().0) {
        frame.contents = map.zip(shared);
    }
}

/// In place of a context, V8's other frames hold twice the number of their kind.
pub fn is_stub(cursor: &Cursor, memory: &mut dyn Memory) -> bool {
    let marker = cursor.registers.fp.and_then(|fp| memory.word(fp.checked_sub(8)?));
    marker.is_some_and(|marker| marker % 2 == 0 && (2..80).contains(&marker))
}

/// Where in a function a frame is.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Progress {
    Compiled(Generated),
    Interpreted {
        bytecode: Value,
        offset: Value,
    },
    /// In a built-in function, or on the way in.
    Unknown,
}

/// A `SharedFunctionInfo` and the id of its script, without which it could be one that has since been
/// collected.
type Function = (Value, Option<Value>);

/// Names frames, and remembers them by their addresses.
pub struct Names {
    pub engine: Engine,
    scripts: Scripts,
    calls: Recent<(Function, Progress), Option<Rc<[Named]>>>,
}

impl Names {
    pub fn new(engine: Engine) -> Names {
        Names { engine, scripts: Scripts::default(), calls: Recent::default() }
    }

    /// Called before each pause.
    pub fn forget_old(&mut self) {
        self.calls.forget_old();
        self.scripts.forget_unused();
    }

    /// The calls in a frame, outermost first. None if it is not JavaScript's after all.
    pub fn of_frame(&mut self, frame: &Frame, recorder: &mut Recorder) -> Option<Rc<[Named]>> {
        let (_, shared) = frame.contents.filter(|&(map, shared)| self.engine.was_function(map, shared))?;
        let function = self.function(shared);
        let compiled = frame.addresses.iter().copied().map(Progress::Compiled);
        let interpreted = Progress::Interpreted { bytecode: frame.bytecode, offset: frame.offset };
        let mut candidates = compiled.chain([interpreted, Progress::Unknown]);
        let calls = candidates.find_map(|progress| self.at(function, progress, recorder));
        // Leaving it out would show a call that was never made.
        calls.or_else(|| {
            Some([Named { place: recorder.place(Location::named(UNKNOWN)), is_own: false }].into())
        })
    }

    /// An async function that is suspended at an offset in its bytecode.
    pub fn of_suspended(
        &mut self,
        (shared, offset): (Value, Value),
        recorder: &mut Recorder,
    ) -> Option<Rc<[Named]>> {
        let bytecode = self.engine.bytecode_of(shared)?;
        self.at(self.function(shared), Progress::Interpreted { bytecode, offset }, recorder)
    }

    fn function(&self, shared: Value) -> Function {
        let Engine { heap, layout } = &self.engine;
        (shared, heap.field(shared, layout.shared_script).and_then(|script| heap.field(script, SCRIPT_ID)))
    }

    fn at(&mut self, function: Function, progress: Progress, recorder: &mut Recorder) -> Option<Rc<[Named]>> {
        let Names { engine, scripts, calls: Recent { known, .. } } = self;
        if let Some(calls) = known.get(&(function, progress)) {
            return calls.clone();
        }
        let shared = function.0;
        let calls = match progress {
            Progress::Compiled((address, lowest)) => engine.compiled(shared, address, lowest),
            Progress::Interpreted { bytecode, offset } => {
                engine.interpreted(shared, bytecode, offset).map(|call| vec![call])
            }
            Progress::Unknown => Some(vec![Call { shared, offset: None }]),
        };
        // A name that could not be read, as the collector was moving it, is tried again next time.
        let named = match calls {
            Some(calls) => Some(
                calls.into_iter().map(|call| scripts.name(call, engine, recorder)).collect::<Option<_>>()?,
            ),
            None => None,
        };
        known.entry((function, progress)).or_insert(named).clone()
    }
}
