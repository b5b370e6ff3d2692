//! What each of the file's frames stands for, which depends on who exported it.

use super::document::{Document, Frame};
use crate::profile::{Builder, CUT_OFF, FrameId, Location, State, UNKNOWN};
use crate::read::json::url_as_path;
use crate::read::symbols;
use foldhash::HashMap;

#[derive(Clone, Copy)]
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
        if is_py_spy_label(frame) {
            return Meaning::Label;
        }
        let name = &symbols::readable(if frame.name.is_empty() { UNKNOWN } else { &frame.name });
        let (line, first_line) = if has_call_sites { (frame.line(), 0) } else { (0, frame.line()) };
        let file = &url_as_path(frame.file());
        Meaning::Frame(builder.frames.intern(Location { name, module: "", file, line, first_line }))
    };
    frames.iter().map(meaning).collect()
}

/// `process 41:"python app.py"` or `thread (42): MainThread`.
fn is_py_spy_label(Frame { name, .. }: &Frame) -> bool {
    name.starts_with("process ") && name.contains(":\"") || name.starts_with("thread (")
}

/// The format does not say whether `line` is executing or is where the function starts. In the first
/// case many functions come with several lines; in the second only those that share a name do.
fn has_call_sites(document: &Document) -> bool {
    /// Among fewer functions, it can be chance that none was seen at two lines.
    const ENOUGH_FUNCTIONS: usize = 40;
    let frames = &document.shared.frames;
    let mut lines = HashMap::<_, (u32, bool)>::default();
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
    let is_marker =
        |frame: &Frame| matches!(&*frame.name, "(Non-Activities)" | "CPU_TIME" | "UNMANAGED_CODE_TIME");
    document.shared.frames.iter().any(is_marker)
        || document.exporter.as_ref().is_some_and(|exporter| exporter.contains("TraceEvent"))
}

fn dotnet_meaning(text: &str, builder: &mut Builder) -> Meaning {
    let is_label = ["Process64 ", "Process32 ", "Process ", "Thread (", "Activity "]
        .iter()
        .any(|start| text.starts_with(start));
    let (module, name) = match text {
        "CPU_TIME" => return Meaning::State(State::Running),
        "BLOCKED_TIME" | "AWAIT_TIME" => return Meaning::State(State::Blocked),
        // Native code and waiting look the same to the runtime.
        "UNMANAGED_CODE_TIME" => return Meaning::State(State::Unknown),
        "(Non-Activities)" | "(Activities)" | "Threads" | "STARTING TASK" => return Meaning::Label,
        _ if is_label => return Meaning::Label,
        "BROKEN" => ("", CUT_OFF),
        _ => text.split_once('!').unwrap_or(("", text)),
    };
    let (module, name) =
        (module.trim_matches('?').trim_end_matches(".il"), if name == "?" { UNKNOWN } else { name });
    Meaning::Frame(builder.frames.intern(Location { module, ..Location::named(name) }))
}
