//! What the debuggers of compiled programs share: commands, names and signal frames.

use super::symbols::without_version;
use super::{Dump, Stack, words};

/// What stands between the interrupted code and a handler, or a call that the user typed.
const INTERRUPTIONS: &[&str] = &[
    "<signal handler called>",
    "<function called from gdb>",
    "__restore_rt",
    "__kernel_rt_sigreturn",
    "_sigtramp",
];
const ENTRY_POINTS: &[&str] =
    &["main", "wmain", "WinMain", "wWinMain", "main.main", "__libc_start_main", "__libc_start_call_main"];
/// The first words of the gdb and lldb commands that let the program run.
const RESUMING: &[&str] = &[
    "c", "cont", "continue", "fg", "r", "run", "start", "n", "next", "s", "step", "ni", "si", "fin",
    "finish", "u", "until", "advance", "signal", "attach", "detach", "process",
];

pub fn review(stack: &mut Stack) {
    stack.drop_from(|frame| INTERRUPTIONS.contains(&frame.name));
    let is_entry = |name: &str| {
        ENTRY_POINTS.iter().any(|entry| name.starts_with(entry) && without_version(name) == *entry)
    };
    stack.is_main |= stack.frames.iter().any(|frame| is_entry(frame.name));
}

/// Takes what was typed at a gdb or lldb prompt. Nothing at all repeats the last command.
pub fn command(typed: &str, dump: &mut Dump) {
    let mut words = typed.split_whitespace();
    let Some(first) = words.clone().next() else { return dump.pauses().prompt() };
    match RESUMING.contains(&first) {
        true => dump.pauses().stop(),
        false => dump.pauses().prompt(),
    }
    dump.lone_frames_are_summaries = !words.any(|word| matches!(word, "bt" | "where" | "backtrace"));
}

/// For tools that print the parameters of a function in some frames and not in others.
pub fn without_parameters(name: &str) -> &str {
    match words::split_parentheses(name.trim_end_matches(" const")) {
        Some((plain, _)) if !plain.is_empty() && !plain.ends_with("operator") => plain,
        _ => name,
    }
}
