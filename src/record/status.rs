//! The live status. It sits at the right end of the cursor's line and leaves the cursor where it was,
//! because the program writes to the same terminal.

use nix::unistd::{getpgrp, tcgetpgrp};
use std::io::{IsTerminal, Write, stderr};

/// Wide enough for every status, so that each covers the last.
const WIDTH: usize = 44;

pub struct Status {
    is_wanted: bool,
    is_shown: bool,
}

impl Status {
    pub fn new(quiet: bool) -> Status {
        let is_capable =
            stderr().is_terminal() && std::env::var_os("TERM").is_some_and(|name| name != "dumb");
        Status { is_wanted: is_capable && !quiet, is_shown: false }
    }

    pub fn show(&mut self, text: impl FnOnce() -> String) {
        if self.is_wanted {
            self.is_shown = draw(&text());
        }
    }

    pub fn clear(&mut self) {
        if std::mem::take(&mut self.is_shown) {
            draw("");
        }
    }
}

fn draw(text: &str) -> bool {
    let columns = terminal_size::terminal_size_of(stderr()).map_or(0, |(width, _)| usize::from(width.0));
    if columns <= WIDTH || !is_in_foreground() {
        return false;
    }
    // Save the cursor, move, write faintly, and go back: all in one write, to stay out of the program's.
    let line = format!("\x1b7\x1b[{}G\x1b[2m{text:>WIDTH$.WIDTH$}\x1b[22m\x1b8", columns - WIDTH);
    stderr().write_all(line.as_bytes()).is_ok()
}

/// Whether stackfrac's job has the terminal.
pub fn is_in_foreground() -> bool {
    tcgetpgrp(stderr()) == Ok(getpgrp())
}
