//! What each of the file's frames stands for, which depends on who exported it.

use super::document::{Document, Frame};
use crate::profile::{Builder, FrameId, Location, State, UNKNOWN};
use crate::read::json::url_as_path;
use crate::read::trace_event::{self, Spelled};
use crate::read::{labels, symbols};
use foldhash::{HashMap, HashMapExt};

#[derive(Clone, Copy, PartialEq)]
pub enum Meaning {
    Frame(FrameId),
    /// A leaf that says what the thread was doing.
    State(State),
    /// A process, a thread or a group of them, which the profile's name already gives.
    Label,
}

pub fn interpret(document: &Document, builder: &mut Builder) -> Vec<Meaning> {
    let frames = &document.shared.frames;
    if is_from_dotnet(document) {
        builder
            .capture
            .note("For counts of samples, intervals and source lines, give the .nettrace file itself.");
        return frames.iter().map(|frame| dotnet_meaning(&frame.name, builder)).collect();
    }
    let has_call_sites = has_call_sites(document);
    if !has_call_sites && frames.iter().any(|frame| frame.line() > 0) {
        builder.capture.note(
            "The lines in this file appear to be where functions start, so none is shown as a call site.",
        );
    }
    let meaning = |frame: &Frame| {
        if labels::is_process(&frame.name) || labels::thread(&frame.name).is_some() {
            return Meaning::Label;
        }
        let name = &symbols::readable(if frame.name.is_empty() { UNKNOWN } else { &frame.name });
        let (line, first_line) = if has_call_sites { (frame.line(), 0) } else { (0, frame.line()) };
        let file = &url_as_path(frame.file());
        Meaning::Frame(builder.frames.intern(Location { name, module: "", file, line, first_line }))
    };
    frames.iter().map(meaning).collect()
}

/// The format does not say whether `line` is executing or is where the function starts. In the first
/// case many functions come with several lines; in the second only those that share a name do.
fn has_call_sites(document: &Document) -> bool {
    /// Among fewer functions, it can be chance that none was seen at two lines.
    const ENOUGH_FUNCTIONS: usize = 40;
    let frames = &document.shared.frames;
    let mut lines = HashMap::with_capacity(frames.len());
    for frame in frames.iter().filter(|frame| frame.line() > 0 && !is_anonymous(&frame.name)) {
        let (first, differs) = lines.entry((&frame.name, frame.file())).or_insert((frame.line(), false));
        *differs |= *first != frame.line();
    }
    let with_several = lines.values().filter(|(_, differs)| *differs).count();
    match document.exporter.as_deref().unwrap_or_default().split(['@', ' ']).next() {
        Some("stackfrac" | "rbspy") => true,
        Some("pyinstrument") => false,
        // It writes first lines only when given `--function`.
        Some("py-spy") => with_several > 0 || lines.len() < ENOUGH_FUNCTIONS,
        _ => with_several * 10 > lines.len(),
    }
}

fn is_anonymous(name: &str) -> bool {
    name.is_empty() || name.starts_with(['(', '{']) || name.starts_with('<') && name != "<module>"
}

fn is_from_dotnet(document: &Document) -> bool {
    let is_marker = |frame: &Frame| {
        frame.name == "(Non-Activities)" || matches!(trace_event::parse(&frame.name), Spelled::Marker(_))
    };
    document.shared.frames.iter().any(is_marker)
        || document.exporter.as_ref().is_some_and(|exporter| exporter.contains("TraceEvent"))
}

fn dotnet_meaning(text: &str, builder: &mut Builder) -> Meaning {
    match trace_event::parse(text) {
        Spelled::Frame(location) => Meaning::Frame(builder.frames.intern(location)),
        Spelled::Marker(state) => Meaning::State(state),
        Spelled::Process(_) | Spelled::Thread { .. } | Spelled::Heading => Meaning::Label,
    }
}
