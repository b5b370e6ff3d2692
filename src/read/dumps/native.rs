//! What the debuggers of compiled programs share: commands, names and signal frames.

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
    stack.is_main |= stack.frames.iter().any(|frame| ENTRY_POINTS.contains(&without_version(frame.name)));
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

/// `pow@@GLIBC_2.29` is `pow`.
pub fn without_version(name: &str) -> &str {
    match name.split_once('@') {
        Some((plain, version)) if version.starts_with(|c: char| c == '@' || c.is_ascii_uppercase()) => plain,
        _ => name,
    }
}

/// A template's symbol starts with its return type, which hides the namespace.
pub fn without_return_type(name: &str) -> &str {
    let is_template = name.contains('<') && !name.starts_with('<') && !name.contains('`');
    let end = if is_template { name.find("operator").unwrap_or(name.len()) } else { 0 };
    let (mut depth, mut start) = (0_isize, 0);
    for (index, byte) in name[..end].bytes().enumerate() {
        match byte {
            b'(' if depth == 0 && index > start && !name[..index].ends_with("::") => break,
            b'<' | b'(' | b'[' | b'{' => depth += 1,
            b'>' if name[..index].ends_with('-') => {}
            b'>' | b')' | b']' | b'}' => depth -= 1,
            b' ' if depth == 0 => start = index + 1,
            _ => {}
        }
    }
    &name[start..]
}

/// For tools that print the parameters of a function in some frames and not in others.
pub fn without_parameters(name: &str) -> &str {
    match words::split_parentheses(name.trim_end_matches(" const")) {
        Some((plain, _)) if !plain.is_empty() && !plain.ends_with("operator") => plain,
        _ => name,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_return_type_is_taken_for_one() {
        assert_eq!(without_return_type("void std::sort<int*>(int*, int*)"), "std::sort<int*>(int*, int*)");
        assert_eq!(without_return_type("std::pair<int, int> const& top<int>() const"), "top<int>() const");
        assert_eq!(without_return_type("bool std::operator< <int>(A, A)"), "std::operator< <int>(A, A)");
        for name in [
            "operator new(unsigned long)",
            "(anonymous namespace)::fill<int, long>(int) const",
            "`anonymous namespace'::fill<int>",
            "<alloc::vec::Vec<T> as core::clone::Clone>::clone",
            "alloc::vec::from_fn<fn(u8) -> u8, &mut u8>",
            "std::function<void ()>::operator()() const",
            "non-virtual thunk to Shop::close()",
        ] {
            assert_eq!(without_return_type(name), name);
        }
    }
}
