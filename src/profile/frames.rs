//! Names, functions and frames, each stored once and referred to by a small id.

use super::interning::{Numbered, Texts};
use std::fmt;

macro_rules! id {
    ($(#[$doc:meta])* $name:ident) => {
        $(#[$doc])*
        #[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub struct $name(pub u32);

        impl $name {
            pub fn index(self) -> usize {
                self.0 as usize
            }
        }
    };
}
pub(crate) use id;

id! {
    /// A name or a path. The default is the empty text, which means unknown.
    TextId
}
id! {
    /// A function, whichever of its lines is executing.
    FunctionId
}
id! {
    /// A function at one line.
    FrameId
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Function {
    pub name: TextId,
    pub module: TextId,
    pub file: TextId,
    /// Where it starts, or 0. It tells anonymous functions apart and is never a call site.
    pub first_line: u32,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Frame {
    pub function: FunctionId,
    /// The file of `line`. It differs from the function's where code was inlined without a frame.
    pub file: TextId,
    /// The line being executed, which in a caller is the line of the call. From 1; 0 is unknown.
    pub line: u32,
}

/// A frame spelled out. Empty text and line 0 mean unknown.
#[derive(Debug, Default, Clone, Copy, PartialEq, Eq)]
pub struct Location<'a> {
    pub name: &'a str,
    pub module: &'a str,
    pub file: &'a str,
    /// The line being executed. A function's first line goes in `first_line` instead.
    pub line: u32,
    pub first_line: u32,
}

impl<'a> Location<'a> {
    pub fn named(name: &'a str) -> Self {
        Location { name, ..Location::default() }
    }
}

/// The spelling of folded stacks: `name (file:line)`.
impl fmt::Display for Location<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.line {
            0 => out.write_str(self.name),
            line => write!(out, "{} ({}:{line})", self.name, self.file),
        }
    }
}

/// The interned frames of a profile. Ids follow the order of first use, so they are repeatable.
#[derive(Debug, Default, Clone)]
pub struct Frames {
    texts: Texts,
    functions: Numbered<Function>,
    frames: Numbered<Frame>,
}

impl Frames {
    /// The frame at a location. Functions of one name in different files or modules stay apart.
    pub fn intern(&mut self, location: Location) -> FrameId {
        let function = self.intern_function(location);
        let file = self.function(function).file;
        self.intern_frame(Frame { function, file, line: location.line })
    }

    /// The frame at a location whose file says where the line is but not where the function is, as
    /// in native line tables: the function is known by name and module alone.
    pub fn intern_native(&mut self, location: Location) -> FrameId {
        // With only line tables, Rust's inlined functions lack their paths, and many are `new` or `next`.
        if location.file.ends_with(".rs") && !location.name.contains("::") {
            return self.intern(location);
        }
        let function = self.intern_function(Location { file: "", ..location });
        let file = self.intern_text(location.file);
        self.intern_frame(Frame { function, file, line: location.line })
    }

    pub fn intern_function(&mut self, location: Location) -> FunctionId {
        let function = Function {
            name: self.intern_text(location.name),
            module: self.intern_text(location.module),
            file: self.intern_text(location.file),
            first_line: location.first_line,
        };
        FunctionId(self.functions.number(function, function.name.index()))
    }

    pub fn intern_frame(&mut self, frame: Frame) -> FrameId {
        FrameId(self.frames.number(frame, frame.function.index()))
    }

    pub fn intern_text(&mut self, text: &str) -> TextId {
        if text.is_empty() { TextId::default() } else { TextId(self.texts.number(text)) }
    }

    pub fn text(&self, id: TextId) -> &str {
        self.texts.get(id.index())
    }

    pub fn find_text(&self, text: &str) -> Option<TextId> {
        self.texts.find(text).map(TextId)
    }

    pub fn function(&self, id: FunctionId) -> Function {
        self.functions.items[id.index()]
    }

    pub fn name(&self, id: FunctionId) -> &str {
        self.text(self.function(id).name)
    }

    pub fn frame(&self, id: FrameId) -> Frame {
        self.frames.items[id.index()]
    }

    pub fn location(&self, id: FrameId) -> Location<'_> {
        let frame = self.frame(id);
        let function = self.function_location(frame.function);
        Location { file: self.text(frame.file), line: frame.line, ..function }
    }

    pub fn function_location(&self, id: FunctionId) -> Location<'_> {
        let function = self.function(id);
        Location {
            name: self.text(function.name),
            module: self.text(function.module),
            file: self.text(function.file),
            line: 0,
            first_line: function.first_line,
        }
    }

    pub fn text_count(&self) -> usize {
        self.texts.count()
    }

    pub fn function_ids(&self) -> impl ExactSizeIterator<Item = FunctionId> + use<> {
        (0..self.functions.items.len() as u32).map(FunctionId)
    }

    pub fn ids(&self) -> impl ExactSizeIterator<Item = FrameId> + use<> {
        (0..self.frames.items.len() as u32).map(FrameId)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_native_function_spans_files_unless_it_is_a_bare_rust_name() {
        let functions = |name, files: [&str; 2]| {
            let mut frames = Frames::default();
            for file in files {
                frames.intern_native(Location { name, file, line: 1, ..Location::default() });
            }
            frames.function_ids().len()
        };
        assert_eq!(functions("parse", ["parse.c", "list.h"]), 1);
        assert_eq!(functions("Tree::new", ["tree.rs", "vec.rs"]), 1);
        assert_eq!(functions("new", ["tree.rs", "vec.rs"]), 2);
    }
}
