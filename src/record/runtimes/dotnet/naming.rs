//! The places in a .NET stack. Those in managed code are named once the runtime has told of it.

use crate::profile::{Location, StackId};
use crate::read::nettrace::code::CodeMap;
use crate::record::{Place, Process, RawFrame, Recorder};
use foldhash::HashMap;
use std::ops::Range;
use std::time::Duration;

/// The runtime's libraries have no symbols, so each stands as one frame for all that it calls.
const RUNTIME_PARTS: [(&str, &str); 2] =
    [("libcoreclr.so", "[.NET runtime]"), ("libclrjit.so", "[JIT compiler]")];
/// After this long, all events about an address should have come.
const SETTLED: Duration = Duration::from_secs(1);
/// The share of stacks with a line lost to inlining at which that is worth a note.
const NOTABLE: f64 = 0.1;

#[derive(Default)]
pub struct Places {
    /// Of the mappings in `runtime`.
    generation: u64,
    runtime: Vec<(Range<u64>, Location<'static>)>,
    by_address: HashMap<u64, Managed>,
    /// Addresses whose frames may still change, and when each was first seen.
    recent: Vec<(u64, Duration)>,
    stacks: u64,
}

struct Managed {
    place: Place,
    /// The frames that it was last given, spelled out.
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
                    if part.is_none_or(|part: Location| part.module == RUNTIME_PARTS[0].0 && part != new) =>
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
        let managed = self.by_address.entry(address).or_insert_with(|| {
            self.recent.push((address, recorder.now()));
            Managed { place: recorder.unnamed_place(), named: String::new(), lacks_line: false, uses: 0 }
        });
        managed.uses += 1;
        managed.place
    }

    pub fn name_recent(&mut self, code: &CodeMap, recorder: &mut Recorder) {
        let now = recorder.now();
        self.recent.retain(|&(address, seen)| {
            self.by_address
                .get_mut(&address)
                .into_iter()
                .for_each(|place| place.name(&code.locate(address), recorder));
            now < seen + SETTLED
        });
    }

    pub fn name_all(&mut self, code: &CodeMap, recorder: &mut Recorder) {
        for (&address, place) in &mut self.by_address {
            place.name(&code.locate(address), recorder);
        }
    }

    pub fn inlining_hides_lines(&self) -> bool {
        let hidden = self.by_address.values().filter(|place| place.lacks_line);
        hidden.map(|place| place.uses).sum::<u64>() as f64 > NOTABLE * self.stacks as f64
    }
}

impl Managed {
    fn name(&mut self, frames: &[Location], recorder: &mut Recorder) {
        let named: String = frames.iter().map(Location::to_string).collect();
        if !frames.is_empty() && named != self.named {
            self.named = named;
            self.lacks_line = frames[1..].iter().any(|frame| frame.line == 0 && !frame.file.is_empty());
            recorder.name(self.place, frames);
        }
    }
}
