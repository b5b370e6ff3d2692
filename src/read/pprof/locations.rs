//! The frames at each of a profile's locations.

use super::document::{Document, LOCATION};
use super::proto;
use crate::profile::{Builder, FrameId, Frames, Location, StackId, Stacks, UNKNOWN};
use crate::read::{Fault, limits, symbols};
use foldhash::HashMap;
use std::ops::Range;

#[derive(Default)]
pub struct Locations {
    /// Outermost first within each location.
    frames: Vec<FrameId>,
    /// Most writers number locations from 1 without gaps, and a list finds those fastest.
    dense: Vec<Range<u32>>,
    sparse: HashMap<u64, Range<u32>>,
    /// The last sample's locations, outermost first, with their stacks. The next often shares most.
    last: Vec<(u64, StackId)>,
}

impl Locations {
    pub fn read(document: &Document, builder: &mut Builder) -> Result<Self, Fault> {
        let names = Names::of(document)?;
        let mut all = Locations::default();
        let mut unresolved = 0;
        document.for_each(LOCATION, |location: &proto::Location| {
            limits::check_inlined(location.line.len())?;
            let start = all.frames.len() as u32;
            let module = names.modules.get(&location.mapping_id).copied().unwrap_or_default();
            for line in location.line.iter().rev() {
                all.frames.push(names.intern(line, module, &mut builder.frames)?);
            }
            if location.line.is_empty() {
                unresolved += 1;
                all.frames.push(builder.frames.intern(Location { module, ..Location::named(UNKNOWN) }));
            }
            let frames = start..all.frames.len() as u32;
            if location.id == all.dense.len() as u64 + 1 {
                all.dense.push(frames);
            } else {
                all.sparse.insert(location.id, frames);
            }
            Ok(())
        })?;
        if unresolved > 0 {
            builder.capture.warn(format!(
                "addresses without a name: {unresolved}. `pprof -proto -output named.pb.gz BINARY PROFILE` names them"
            ));
        }
        if names.has_only_first_lines {
            builder
                .capture
                .note("Node's pprof profiles give each function's first line, not the lines of calls.");
        }
        Ok(all)
    }

    /// The stack of these locations, innermost first.
    pub fn stack(&mut self, ids: &[u64], stacks: &mut Stacks) -> Result<StackId, Fault> {
        let shared = self.last.iter().zip(ids.iter().rev()).take_while(|((last, _), id)| last == *id).count();
        self.last.truncate(shared);
        let mut stack = self.last.last().map_or(StackId::EMPTY, |&(_, stack)| stack);
        for &id in ids.iter().rev().skip(shared) {
            stack = self.push(stack, id, stacks)?;
            self.last.push((id, stack));
        }
        Ok(stack)
    }

    #[inline]
    fn push(&self, caller: StackId, id: u64, stacks: &mut Stacks) -> Result<StackId, Fault> {
        let found = self.dense.get(id.wrapping_sub(1) as usize).or_else(|| self.sparse.get(&id));
        let range =
            found.ok_or_else(|| Fault::new(format!("a sample refers to location {id}, which is missing")))?;
        let frames = &self.frames[range.start as usize..range.end as usize];
        limits::check_counts(0, stacks.count())?;
        Ok(frames.iter().fold(caller, |stack, &frame| stacks.push(stack, frame)))
    }
}

struct Names<'a> {
    document: &'a Document<'a>,
    functions: HashMap<u64, &'a proto::Function>,
    modules: HashMap<u64, &'a str>,
    has_only_first_lines: bool,
}

impl<'a> Names<'a> {
    fn of(document: &'a Document<'a>) -> Result<Self, Fault> {
        let functions = document.tables.function.iter().map(|function| (function.id, function)).collect();
        let module = |mapping: &proto::Mapping| Ok((mapping.id, document.string(mapping.filename)?));
        let modules = document.tables.mapping.iter().map(module).collect::<Result<_, Fault>>()?;
        Ok(Names { document, functions, modules, has_only_first_lines: is_from_node(document) })
    }

    fn intern(&self, line: &proto::Line, module: &str, frames: &mut Frames) -> Result<FrameId, Fault> {
        let missing =
            || Fault::new(format!("a location refers to function {}, which is missing", line.function_id));
        let function = self.functions.get(&line.function_id).ok_or_else(missing)?;
        let names = [self.document.string(function.name)?, self.document.string(function.system_name)?];
        let name = &symbols::readable(names.into_iter().find(|name| !name.is_empty()).unwrap_or(UNKNOWN));
        let (line, first_line) =
            if self.has_only_first_lines { (0, line.line) } else { (line.line, function.start_line) };
        let [line, first_line] = [line, first_line].map(|line| u32::try_from(line).unwrap_or(0));
        Ok(frames.intern(Location {
            name,
            module,
            file: self.document.string(function.filename)?,
            line,
            first_line,
        }))
    }
}

/// Node's exporters put a function's first line where the executing line belongs, and leave
/// `start_line` out. They do not name themselves, so they are known by that and their language.
fn is_from_node(document: &Document) -> bool {
    let is_script = |file: &str| {
        file.starts_with("node:")
            || [".js", ".mjs", ".cjs", ".ts"].iter().any(|suffix| file.ends_with(suffix))
    };
    let functions = &document.tables.function;
    let period_type = document.tables.period_type.and_then(|kind| document.string(kind.r#type).ok());
    matches!(period_type, Some("wall" | "space"))
        && functions.iter().all(|function| function.start_line == 0)
        && functions.iter().any(|function| document.string(function.filename).is_ok_and(is_script))
}
