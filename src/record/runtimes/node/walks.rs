//! Makes one stack of a thread's JavaScript frames and the native frames inside them.

use super::awaits::Idle;
use super::frames::{Frame, Names, is_stub, read_functions};
use crate::native::{AddressSpace, Cursor, Memory, Outcome, Step, unwind_with};
use crate::profile::StackId;
use crate::record::runtimes::TOKEN;
use crate::record::{GeneratedCode, Place, RawStack, Recorder, ThreadNumber, Walk};
use foldhash::{HashMap, HashSet};
use nix::unistd::Pid;

pub struct Walks {
    pub names: Names,
    /// The walks of this pause that are yet to be named.
    taken: HashMap<Pid, Taken>,
    /// The threads that have been seen in JavaScript: workers, as against V8's and libuv's helpers.
    script_threads: HashSet<Pid>,
    /// Set while the main thread is blocked outside JavaScript. It then gives no stack here.
    pub idle: Option<Idle>,
    stretches: u64,
}

#[derive(Default)]
struct Taken {
    /// Innermost first.
    frames: Vec<Frame>,
    /// For each native frame, whether it is one of the stubs through which JavaScript calls C++.
    stubs: Vec<bool>,
    is_blocked: bool,
}

impl Walks {
    pub fn new(names: Names) -> Walks {
        let (taken, script_threads, idle, stretches) = Default::default();
        Walks { names, taken, script_threads, idle, stretches }
    }
}

impl GeneratedCode for Walks {
    fn walk(
        &mut self,
        thread: Pid,
        cursor: Cursor,
        space: &AddressSpace,
        memory: &mut dyn Memory,
    ) -> Option<Walk> {
        let (mut walk, mut taken) = unwind(cursor, None, space, memory);
        // V8's built-in functions have no unwind tables, and an innermost function without any is taken
        // to have no frame. Most of them do have one.
        if walk.outcome != Outcome::Whole && walk.addresses.len() <= 2 {
            (walk, taken) = unwind(cursor, Some(Step::FramePointer), space, memory);
        }
        read_functions(&mut taken.frames, &self.names.engine);
        // The outermost address tells `name` whose walk this is.
        walk.addresses.push(TOKEN | thread.as_raw() as u64);
        self.taken.insert(thread, taken);
        Some(walk)
    }

    fn name(&mut self, raw: &RawStack, recorder: &mut Recorder) -> (ThreadNumber, StackId) {
        let Some((token, native)) = raw.frames.split_first() else {
            return (raw.thread, raw.native_stack(recorder));
        };
        let thread = Pid::from_raw((token.address ^ TOKEN) as i32);
        let Taken { frames, stubs, is_blocked } = self.taken.remove(&thread).unwrap_or_default();
        let mut places: Vec<Place> = (!raw.is_whole).then(|| recorder.cut_off()).into_iter().collect();
        // Native frames are kept inside the innermost JavaScript frame only.
        let mut inside = None;
        for frame in frames.iter().rev() {
            if let Some(calls) = self.names.of_frame(frame, recorder) {
                places.extend(calls.iter().map(|call| call.place));
                inside = Some(frame.depth);
            }
        }
        let without_stubs = |depth| (1..=depth).rfind(|&kept| kept == 1 || !stubs[kept - 1]).unwrap_or(0);
        let outside = inside.map_or(0, |depth| native.len().saturating_sub(without_stubs(depth)));
        places.extend(native[outside..].iter().filter_map(|frame| frame.place));

        let is_main = thread == self.names.engine.heap.0;
        if is_main {
            self.stretches += 1;
            let idle =
                || Idle { number: self.stretches, thread: raw.thread, places: std::mem::take(&mut places) };
            self.idle = (is_blocked && inside.is_none()).then(idle);
        }
        self.script_threads.extend(inside.map(|_| thread));
        // Helpers compile and collect beside the program, or do what an `await` is charged for.
        let counts = is_main || self.script_threads.contains(&thread) || recorder.options.cpu_clock;
        (raw.thread, if counts { recorder.stack(places) } else { StackId::EMPTY })
    }
}

fn unwind(
    cursor: Cursor,
    mut first: Option<Step>,
    space: &AddressSpace,
    memory: &mut dyn Memory,
) -> (Walk, Taken) {
    let (mut addresses, mut frames, mut stubs) = (Vec::with_capacity(64), Vec::<Frame>::new(), Vec::new());
    let outcome = unwind_with(space, cursor, memory, &mut addresses, &mut |cursor, memory| {
        // A function without a frame pointer of its own shows its caller's.
        frames.pop_if(|inner| Some(inner.fp) == cursor.registers.fp);
        frames.extend(Frame::at(cursor, stubs.len(), space, memory));
        stubs.push(is_stub(cursor, memory));
        first.take()
    });
    (Walk { addresses, outcome }, Taken { frames, stubs, is_blocked: cursor.registers.fp.is_none() })
}
