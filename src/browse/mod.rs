//! The interactive terminal view.
//!
//! `keys` turns a key into an action, `browser` applies it, one of the `screens` puts its question to
//! a `study` of the profile and words the answer as a `sheet`, and `draw` fits that to the window.

mod browser;
mod columns;
mod draw;
mod editor;
mod keys;
mod marks;
mod screens;
mod sheet;
mod source_pane;
mod study;
mod terminal;
#[cfg(test)]
mod tests;
mod visit;

use crate::analysis::Query;
use crate::profile::Profile;
use anyhow::ensure;
use browser::{Browser, Exit};
use std::io::{self, IsTerminal};

pub fn need_terminal() -> anyhow::Result<()> {
    ensure!(
        io::stdout().is_terminal(),
        "--interactive needs a terminal, and standard output is not one. Leave it out for a text report."
    );
    Ok(())
}

/// Shows the profile until the user leaves.
pub fn run(profile: &Profile, query: &Query) -> anyhow::Result<()> {
    let mut browser = Browser::new(profile, query)?;
    let signals = terminal::Signals::catch()?;
    while let Exit::Edit(path, line) = terminal::show(&mut browser, &signals)? {
        browser.message = editor::open(&path, line).err().map(|error| format!("{error:#}"));
        signals.forget_interrupt();
    }
    Ok(signals.pass_on()?)
}
