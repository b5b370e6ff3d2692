//! Pauses taken one by one with a debugger or a dump tool, with the tool's chatter around them.
//!
//! Each tool's text is a [`Dialect`], which tells a [`Dump`] what its lines mean. The dump gathers
//! frames into stacks, and [`pauses`] gathers stacks into pauses.

mod dump;
mod locations;
mod native;
mod pauses;
mod words;

mod call_stack_window;
mod dotnet_stack;
mod eu_stack;
mod gdb;
mod go;
pub mod java_json;
mod jstack;
mod lldb;
mod node;
mod py_spy;
mod python;
mod rust;
mod windbg;

use super::*;
use crate::profile::{Builder, Clock, Location, State};
use dump::{Dump, Frame, Header, Stack};

pub const FORMAT: Format = Format {
    label: "debugger backtraces and thread dumps",
    detect: |head| dialect_of(head).is_some(),
    read,
    advice: "Pause the program at random moments and save every whole stack, \
             as with `thread apply all bt` in gdb or `jstack PID`.",
};

/// Where several match, the first wins: debuggers print their own Python errors, for example.
const DIALECTS: &[&Dialect] = &[
    &jstack::DIALECT,
    &lldb::DIALECT,
    &eu_stack::DIALECT,
    &gdb::DIALECT,
    &windbg::DIALECT,
    &dotnet_stack::DIALECT,
    &call_stack_window::DIALECT,
    &go::DIALECT,
    &py_spy::DIALECT,
    &python::FAULTHANDLER,
    &rust::DIALECT,
    &node::INSPECT,
    &python::TRACEBACK,
    &node::ERROR_STACK,
];

/// The text of one tool.
struct Dialect {
    label: &'static str,
    /// Whether only this tool writes such a line. The line comes trimmed.
    recognises: fn(&str) -> bool,
    parser: fn() -> Box<dyn Parser>,
    /// Looks at a whole stack, to drop the dumping machinery and to tell the main thread.
    review: fn(&mut Stack),
    /// Whether names are linker symbols, and files come from line tables.
    native: bool,
    /// The depth at which the tool cuts stacks by default without saying so, and how to raise it.
    depth_limit: Option<(usize, &'static str)>,
}

trait Parser: Send {
    /// Takes the next line, without colour codes and trailing space.
    fn line(&mut self, line: &str, dump: &mut Dump);

    fn end(&mut self, _dump: &mut Dump) {}
}

/// A dialect that needs no memory between lines is a function.
impl<F: FnMut(&str, &mut Dump) + Send> Parser for F {
    fn line(&mut self, line: &str, dump: &mut Dump) {
        self(line, dump);
    }
}

fn parser<P: Parser + Default + 'static>() -> Box<dyn Parser> {
    Box::<P>::default()
}

fn dialect_of(head: &Head) -> Option<&'static Dialect> {
    let (mut best, mut buffer) = (DIALECTS.len(), String::new());
    for line in head.text.lines() {
        let line = terminal::as_shown(line, &mut buffer).trim_start();
        best = DIALECTS[..best].iter().position(|dialect| (dialect.recognises)(line)).unwrap_or(best);
    }
    DIALECTS.get(best).copied()
}

fn read(input: &mut Input) -> Result<Profile, Fault> {
    let dialect = input.with_head(dialect_of).ok_or_else(|| Fault::new("it holds no stacks"))?;
    let mut parser = (dialect.parser)();
    gather(dialect, |dump| {
        lines::for_each_line(input, |line| {
            parser.line(line, dump);
            dump.check_size()
        })?;
        parser.end(dump);
        Ok(())
    })
}

/// The profile of the stacks that `fill` tells of.
fn gather(
    dialect: &'static Dialect,
    fill: impl FnOnce(&mut Dump) -> Result<(), Fault>,
) -> Result<Profile, Fault> {
    let mut builder = Builder::default();
    builder.capture.format = dialect.label;
    builder.capture.clock = Some(Clock::Wall);
    builder.capture.ordered = true;
    let mut dump = Dump::new(dialect, &mut builder);
    fill(&mut dump)?;
    dump.finish();
    Ok(builder.finish())
}

/// Each pause as its stacks in folded text, each led by what is known of its thread.
#[cfg(test)]
fn pauses_in(text: &str) -> Vec<Vec<String>> {
    let profile = read_bytes(text.as_bytes()).unwrap();
    let lines = profile.folded_lines();
    let describe = |row: usize| {
        let sample = profile.samples.get(row);
        let thread = &profile.threads[sample.thread.index()];
        let main = if thread.is_main { "*" } else { "" };
        let state =
            if sample.state == State::Unknown { String::new() } else { format!("{:?}", sample.state) };
        let stack = lines[row].strip_suffix(" 1").unwrap_or(&lines[row]);
        let parts = [&format!("{main}{}", thread.id), &thread.name, &state, stack];
        parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join(" ")
    };
    profile.samples.moments().map(|(_, rows)| rows.map(describe).collect()).collect()
}
