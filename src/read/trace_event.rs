//! Frames as .NET's TraceEvent library spells them, for PerfView, dotnet-trace and dotnet-stack.

use crate::profile::{CUT_OFF, Location, State, UNKNOWN};

/// What a text in the place of a frame stands for.
#[derive(Debug, PartialEq)]
pub enum Spelled<'a> {
    Frame(Location<'a>),
    Process(&'a str),
    Thread {
        id: &'a str,
        label: &'a str,
    },
    /// It ends a stack in views of thread time.
    Marker(State),
    /// It only groups stacks.
    Heading,
}

pub fn parse(text: &str) -> Spelled<'_> {
    match text {
        "CPU_TIME" => Spelled::Marker(State::Running),
        "BLOCKED_TIME" | "DISK_TIME" | "NETWORK_TIME" | "HARD_FAULT" | "AWAIT_TIME" => {
            Spelled::Marker(State::Blocked)
        }
        // Native code may be running or waiting.
        "UNMANAGED_CODE_TIME" => Spelled::Marker(State::Unknown),
        "" | "ROOT" | "Threads" | "(Non-Activities)" | "(Activities)" | "STARTING TASK" => Spelled::Heading,
        _ if text.starts_with("Activity ") => Spelled::Heading,
        "BROKEN" => Spelled::Frame(Location::named(CUT_OFF)),
        _ => process(text).or_else(|| thread(text)).unwrap_or_else(|| Spelled::Frame(location(text))),
    }
}

/// `Process64 shop (1604) Args: --key 1`.
fn process(text: &str) -> Option<Spelled<'_>> {
    let rest =
        ["Process64 ", "Process32 ", "Process "].iter().find_map(|prefix| text.strip_prefix(prefix))?;
    let rest = rest.split_once(" Args:").map_or(rest, |(before, _)| before).trim_end();
    Some(Spelled::Process(rest.rsplit_once(" (").map_or(rest, |(name, _)| name)))
}

/// `Thread (27340) CPU=5963ms (Startup Thread)`.
fn thread(text: &str) -> Option<Spelled<'_>> {
    let (id, rest) = text.strip_prefix("Thread (")?.split_once(')')?;
    let label = rest.split_once('(').and_then(|(_, label)| label.strip_suffix(')'));
    Some(Spelled::Thread { id, label: label.unwrap_or_default() })
}

/// `module!name`, where `?` is either when it is not known.
pub fn location(text: &str) -> Location<'_> {
    let (path, name) =
        text.split_once('!').filter(|(path, _)| !path.ends_with("operator")).unwrap_or(("", text));
    let module = path.rsplit(['\\', '/']).next().filter(|&module| module != "?").unwrap_or_default();
    let name = if name == "?" || name.starts_with("0x") { UNKNOWN } else { name };
    Location { module: module.trim_end_matches(".il"), ..Location::named(name) }
}
