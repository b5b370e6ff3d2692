//! `dotnet-stack report`.
//!
//! ```text
//! Thread (0x3A1C):
//!   CPU_TIME
//!   Shop!Shop.Tax.Rate(int32)
//! ```

use super::words::{is_hex, split_parentheses};
use super::*;
use crate::profile::UNKNOWN;
use trace_event::Spelled;

pub const DIALECT: Dialect = Dialect {
    label: "dotnet-stack reports",
    recognises: |line| thread_id(line).is_some(),
    parser: || Box::new(line),
    review: |stack| {
        let is_main = |root: &Frame| root.name.ends_with(".Main") || root.name.ends_with(".<Main>$");
        stack.is_main = stack.frames.last().is_some_and(is_main);
    },
    native: false,
    depth_limit: Some((100, "the .NET runtime keeps no more")),
};

fn line(line: &str, dump: &mut Dump) {
    let text = line.trim_start();
    if let Some(id) = thread_id(text) {
        dump.thread(Header { id, ..Header::default() });
    } else if text.starts_with("# Sufficiently large") {
        dump.pauses().begin();
    } else if text.contains('!') {
        dump.locations.spelled(text, frame).into_iter().for_each(|frame| dump.push(frame));
    } else if let Spelled::Marker(state) = trace_event::parse(text) {
        dump.state(state);
    }
}

fn frame(text: &str) -> Option<Location<'_>> {
    let location = trace_event::location(text);
    let named = split_parentheses(location.name).map(|(name, _)| Location { name, ..location });
    named.or((location.name == UNKNOWN).then_some(location))
}

fn thread_id(text: &str) -> Option<&str> {
    text.strip_prefix("Thread (")?.strip_suffix("):").filter(|id| id.strip_prefix("0x").is_some_and(is_hex))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn markers_are_states_and_a_thread_seen_again_is_a_new_pause() {
        let text = "Thread (0x1):\n  CPU_TIME\n  Shop!Shop.Tax.Rate(int32)\n  Shop!Program.<Main>$(class System.String[])\n\n\
                    Thread (0x2):\n  [Native Frames]\n  ?!?\n  System.Private.CoreLib.il!System.Threading.Thread.StartCallback()\n";
        let pause = [
            "*0x1 Running Program.<Main>$;Shop.Tax.Rate",
            "0x2 System.Threading.Thread.StartCallback;[unknown]",
        ];
        assert_eq!(pauses_in(&text.repeat(2)), [pause, pause]);
    }
}
