//! The places in a .NET stack. Those in managed code are named once the runtime has told of it.

use super::unwind::Unwinder;
use crate::profile::{Location, StackId};
use crate::read::nettrace::code::CodeMap;
use crate::record::{Place, Process, RawFrame, Recorder};
use foldhash::HashMap;
use std::ops::Range;
use std::time::Duration;

/// The runtime's libraries have no symbols, so each stands as one frame for all that it calls.
/// Only the compiler is told apart within the runtime.
const RUNTIME_PARTS: [(&str, &str); 2] = [("libcoreclr.so", RUNTIME), ("libclrjit.so", "[JIT compiler]")];
const RUNTIME: &str = "[.NET runtime]";
/// After this long, all events about an address should have come.
const SETTLED: Duration = Duration::from_secs(1);
/// Most have come after this long, so a later one that puts another method there tells of new code.
const USUALLY_SETTLED: Duration = Duration::from_millis(300);
/// The share of stacks with a line lost to inlining at which that is worth a note.
const NOTABLE: f64 = 0.1;

#[derive(Default)]
pub struct Places {
    /// Of the mappings in `runtime`.
    generation: u64,
    runtime: Vec<(Range<u64>, Location<'static>)>,
    by_address: HashMap<u64, Managed>,
    /// Addresses whose frames may still change, and when each was last seen.
    recent: HashMap<u64, Duration>,
    stacks: u64,
}

struct Managed {
    place: Place,
    since: Duration,
    /// The method that it was last given, and all its frames spelled out.
    method: String,
    named: String,
    lacks_line: bool,
    uses: u64,
}

impl Places {
    pub fn update(&mut self, process: &Process) {
        if std::mem::replace(&mut self.generation, process.generation) != process.generation {
            let parts = process.mappings.iter().filter_map(|mapping| {
                let &(module, name) =
                    RUNTIME_PARTS.iter().find(|(library, _)| mapping.path.ends_with(library))?;
                Some((mapping.range.clone(), Location { module, ..Location::named(name) }))
            });
            self.runtime = parts.collect();
        }
    }

    /// The stack from its outermost managed frame in. A thread with none is the runtime's own.
    pub fn stack(&mut self, frames: &[RawFrame], is_whole: bool, recorder: &mut Recorder) -> StackId {
        let mut places = Vec::from_iter((!is_whole).then(|| recorder.cut_off()));
        let mut part = None;
        for frame in frames.iter().skip_while(|frame| frame.place.is_some()) {
            let in_runtime = self.runtime.iter().find(|(code, _)| code.contains(&frame.address));
            match (frame.place, in_runtime.map(|&(_, part)| part)) {
                (None, _) => {
                    part = None;
                    places.push(self.managed(frame.address, recorder));
                }
                (_, Some(new))
                    if part.is_none_or(|outer: Location| outer.name == RUNTIME && outer != new) =>
                {
                    part = Some(new);
                    places.push(recorder.place(new));
                }
                (Some(native), None) if part.is_none() => places.push(native),
                _ => {}
            }
        }
        self.stacks += u64::from(!places.is_empty());
        recorder.stack(places)
    }

    fn managed(&mut self, address: u64, recorder: &mut Recorder) -> Place {
        self.recent.insert(address, recorder.now());
        let managed = self.by_address.entry(address).or_insert_with(|| Managed::new(recorder));
        managed.uses += 1;
        managed.place
    }

    pub fn name_recent(&mut self, code: &CodeMap, unwinder: &Unwinder, recorder: &mut Recorder) {
        let now = recorder.now();
        self.recent.retain(|&address, &mut seen| {
            if let Some(managed) = self.by_address.get_mut(&address) {
                managed.name(&code.locate(address), unwinder.is_precompiled(address), recorder);
            }
            now < seen + SETTLED
        });
    }

    pub fn name_all(&mut self, code: &CodeMap, unwinder: &Unwinder, recorder: &mut Recorder) {
        for (&address, managed) in &mut self.by_address {
            managed.name(&code.locate(address), unwinder.is_precompiled(address), recorder);
        }
    }

    pub fn inlining_hides_lines(&self) -> bool {
        let hidden = self.by_address.values().filter(|place| place.lacks_line);
        hidden.map(|place| place.uses).sum::<u64>() as f64 > NOTABLE * self.stacks as f64
    }
}

impl Managed {
    fn new(recorder: &mut Recorder) -> Managed {
        let (method, named, lacks_line, uses) = Default::default();
        Managed { place: recorder.unnamed_place(), since: recorder.now(), method, named, lacks_line, uses }
    }

    /// A dynamic method or an unloaded assembly leaves its addresses to other code, which then gets a
    /// new place. Precompiled code stays, but where one of its methods ends is at first a guess.
    fn name(&mut self, frames: &[Location], is_precompiled: bool, recorder: &mut Recorder) {
        let named: String = frames.iter().map(Location::to_string).collect();
        let Some((method, inlined)) = frames.split_first().filter(|_| named != self.named) else { return };
        let is_other = !self.method.is_empty() && self.method != method.name;
        if is_other && !is_precompiled && recorder.now() > self.since + USUALLY_SETTLED {
            *self = Managed::new(recorder);
        }
        (self.method, self.named) = (method.name.to_owned(), named);
        self.lacks_line = inlined.iter().any(|frame| frame.line == 0 && !frame.file.is_empty());
        recorder.name(self.place, frames);
    }
}
