//! The distinct frames that a dump lists. Each spelling is parsed once, and a frame joins the profile
//! only when it is known to be the program's.

use super::memo::Memo;
use super::symbols;
use crate::profile::{Builder, FrameId, Frames, Location, UNKNOWN};

#[derive(Clone, Copy, Hash)]
pub struct LocationId(u32);

#[derive(Default)]
pub struct Locations {
    by_text: Memo<Option<LocationId>>,
    by_parts: Memo<LocationId>,
    by_place: Memo<LocationId>,
    kept: Vec<Kept>,
}

struct Kept {
    name: Box<str>,
    module: Box<str>,
    file: Box<str>,
    line: u32,
    frame: Option<FrameId>,
    has_source: bool,
}

impl Locations {
    /// The frame that a text spells, if it is one. The text should hold nothing that differs from stack
    /// to stack, such as arguments.
    #[inline]
    pub fn spelled<'a>(
        &mut self,
        text: &'a str,
        parse: impl FnOnce(&'a str) -> Option<Location<'a>>,
    ) -> Option<LocationId> {
        self.by_text.get(text, || parse(text).map(|location| Kept::new(location).add_to(&mut self.kept)))
    }

    /// An empty name is an unresolved one.
    pub fn of(&mut self, location: Location) -> LocationId {
        let Location { name, module, file, line, .. } = location;
        self.by_parts.get((name, module, file, line), || Kept::new(location).add_to(&mut self.kept))
    }

    /// A frame with the file and line of `place`, unless it has a file.
    pub fn placed(&mut self, id: LocationId, place: Location) -> LocationId {
        self.by_place.get((id, place.file, place.line), || match self.kept[id.0 as usize].location() {
            Location { name, module, file: "", .. } => {
                Kept::new(Location { name, module, ..place }).add_to(&mut self.kept)
            }
            _ => id,
        })
    }

    #[inline]
    pub fn get(&self, id: LocationId) -> Location<'_> {
        self.kept[id.0 as usize].location()
    }

    /// The profile's frame. `native` is as in a dialect.
    #[inline]
    pub fn frame(&mut self, id: LocationId, native: bool, frames: &mut Frames) -> FrameId {
        let kept = &mut self.kept[id.0 as usize];
        kept.frame.unwrap_or_else(|| *kept.frame.insert(intern(kept.location(), native, frames)))
    }

    /// Keeps the first text that is given for a frame's line.
    pub fn source_line(&mut self, id: LocationId, text: &str, builder: &mut Builder) {
        let kept = &mut self.kept[id.0 as usize];
        if !std::mem::replace(&mut kept.has_source, true) {
            let file = builder.frames.intern_text(&kept.file);
            builder.source_lines.entry((file, kept.line)).or_insert_with(|| text.to_owned());
        }
    }
}

impl Kept {
    fn new(Location { name, module, file, line, .. }: Location) -> Self {
        let [name, module, file] =
            [if name.is_empty() { UNKNOWN } else { name }, module, file].map(Box::from);
        Kept { name, module, file, line, frame: None, has_source: false }
    }

    fn add_to(self, all: &mut Vec<Kept>) -> LocationId {
        all.push(self);
        LocationId(all.len() as u32 - 1)
    }

    #[inline]
    fn location(&self) -> Location<'_> {
        Location { name: &self.name, module: &self.module, file: &self.file, line: self.line, first_line: 0 }
    }
}

fn intern(location: Location, native: bool, frames: &mut Frames) -> FrameId {
    if !native {
        return frames.intern(location);
    }
    let name = symbols::readable(symbols::without_version(location.name));
    frames.intern_native(Location { name: symbols::without_return_type(&name), ..location })
}
