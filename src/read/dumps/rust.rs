//! Rust backtraces: `std::backtrace`, the backtrace crate, and panics, short or full.
//!
//! ```text
//!    4: router::Router::pick_queue
//!              at ./src/router.rs:88:17
//!    5:     0x55d0c0a1b2c3 - router::main::h0123456789abcdef
//! ```

use super::words::{after_address, indentation, is_hex, leading_number, place};
use super::*;
use crate::profile::UNKNOWN;

pub const DIALECT: Dialect = Dialect {
    label: "Rust backtraces",
    recognises: |line| {
        numbered_name(line).is_some_and(|(_, name)| name.contains("::") && !name.ends_with(char::is_numeric))
            || line == "stack backtrace:"
    },
    parser: parser::<Rust>,
    review,
    native: true,
    depth_limit: None,
};

/// The starts of the names of functions that capture a backtrace or begin a panic.
const CAPTURING: &[&str] = &[
    "std::backtrace",
    "<std::backtrace",
    "backtrace::",
    "std::sys::backtrace::__rust_end_short_backtrace",
    "std::sys_common::backtrace::__rust_end_short_backtrace",
    "std::panicking::begin_panic",
    "core::panicking::",
    "rust_begin_unwind",
    "__rustc::rust_begin_unwind",
];

#[derive(Default)]
struct Rust {
    name: String,
}

impl Parser for Rust {
    fn line(&mut self, line: &str, dump: &mut Dump) {
        let text = line.trim_start();
        if let Some((number, name)) = numbered_name(text) {
            if number == 0 {
                dump.end_stack();
            }
            if number == 0 || dump.depth() > 0 {
                dump.spelled_frame(name, |name| symbol(name, &mut self.name));
            }
        } else if let Some(place) = text.strip_prefix("at ").and_then(place) {
            dump.place(place);
        } else if dump.depth() > 0 && indentation(line) >= 6 && text.contains("::") {
            // The backtrace crate numbers only the first of the functions inlined at one address.
            dump.spelled_frame(text.trim_start_matches("- "), |name| symbol(name, &mut self.name));
        }
    }
}

fn numbered_name(text: &str) -> Option<(usize, &str)> {
    let (number, rest) = leading_number(text)?;
    Some((number, rest.strip_prefix(": ")?.trim_start()))
}

/// A full backtrace marks each crate with a hash, as in `std[e28293b1aa0f68bd]::rt`.
fn symbol<'a>(text: &str, buffer: &'a mut String) -> Location<'a> {
    let name = after_address(text).map_or(text, |rest| rest.trim_start_matches("- "));
    buffer.clear();
    let mut pieces = name.split('[');
    buffer.extend(pieces.next().filter(|&name| name != "<unknown>"));
    for piece in pieces {
        let after_hash = piece.split_once("]::").filter(|(hash, _)| hash.len() > 8 && is_hex(hash));
        buffer.extend(after_hash.map_or(["[", piece], |(_, path)| ["::", path]));
    }
    Location::named(buffer)
}

fn review(stack: &mut Stack) {
    /// A handler and what it calls to print are no deeper than this.
    const HANDLER_DEPTH: usize = 8;
    stack.drop_from(|frame| CAPTURING.iter().any(|start| frame.name.starts_with(start)));
    let depth = stack.frames.len();
    native::review(stack);
    // The C library's return from a signal handler has no symbol. The unnamed frames that start a
    // thread have no Rust code outside them.
    let gap = stack.frames.iter().take(HANDLER_DEPTH).position(|frame| frame.name == UNKNOWN);
    let is_within_rust = |&gap: &usize| stack.frames[gap..].iter().any(|frame| frame.name.contains("::"));
    if let Some(gap) = gap.filter(is_within_rust).filter(|_| stack.frames.len() == depth) {
        stack.frames.drain(..=gap);
    }
    stack.is_main |= stack.frames.iter().any(|frame| frame.name.starts_with("std::rt::lang_start"));
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_signal_handler_is_dropped_but_the_start_of_a_thread_is_not() {
        let text = "   0: app::on_signal\n             at ./a.rs:7:21\n   1: <unknown>\n   2: app::work\n\
                    \x20            at ./a.rs:29:26\n   3: <unknown>\n   0: app::work\n   1: <unknown>\n";
        assert_eq!(pauses_in(text), [["[unknown];app::work (./a.rs:29)"], ["[unknown];app::work"]]);
    }

    #[test]
    fn a_full_panic_loses_its_machinery_addresses_and_hashes() {
        let text = "stack backtrace:\n   0:     0x55d0 - std::backtrace_rs::backtrace::trace::h0123456789abcdef\n\
                    \x20  1:     0x55d1 - core[e28293b1aa0f68bd]::panicking::panic_fmt\n\
                    \x20  2:     0x55d2 - app::inner::h0123456789abcdef\n                 at /a.rs:3:5\n\
                    \x20                 app::outer::h0123456789abcdef\n   3:     0x55d3 - main\n";
        assert_eq!(pauses_in(text), [["* main;app::outer;app::inner (/a.rs:3)"]]);
    }
}
