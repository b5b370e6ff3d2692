//! Taking the terminal over, and giving it back whatever happens.

use super::browser::{Browser, Exit};
use super::draw;
use anyhow::Context;
use ratatui::DefaultTerminal;
use ratatui::crossterm::event::{self, Event};
use ratatui::crossterm::style::Colored;
use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

/// How long a signal may go unnoticed.
const SIGNAL_CHECK: Duration = Duration::from_millis(100);

/// With no key for this long, the user is reading.
const PAUSE: Duration = Duration::from_millis(150);

/// Runs the browser on the alternate screen. After a panic, ratatui's hook restores the terminal.
pub fn show(browser: &mut Browser, signals: &Signals) -> anyhow::Result<Exit> {
    let exit = ratatui::try_init().and_then(|terminal| converse(terminal, browser, signals));
    let restored = ratatui::try_restore();
    exit.and_then(|exit| restored.map(|()| exit)).context("cannot use the terminal")
}

fn converse(mut terminal: DefaultTerminal, browser: &mut Browser, signals: &Signals) -> io::Result<Exit> {
    let has_colour = !Colored::ansi_color_disabled();
    loop {
        // Keys that are already waiting come first, so that a held key never runs on.
        if !event::poll(Duration::ZERO)? {
            terminal.draw(|frame| draw::draw(frame, browser, has_colour))?;
        }
        if !event::poll(PAUSE)? {
            browser.look_ahead();
        }
        while signals.caught() == 0 && !event::poll(SIGNAL_CHECK)? {}
        if signals.caught() != 0 {
            return Ok(Exit::Quit);
        }
        if let Event::Key(key) = event::read()?
            && !key.is_release()
            && let Some(exit) = browser.press(key)
        {
            return Ok(exit);
        }
    }
}

/// The signal that asked the process to end, held back until the terminal is restored.
#[derive(Default)]
pub struct Signals(Arc<AtomicUsize>);

impl Signals {
    fn caught(&self) -> i32 {
        self.0.load(Ordering::Relaxed) as i32
    }
}

#[cfg(unix)]
impl Signals {
    pub fn catch() -> io::Result<Self> {
        use signal_hook::{consts, flag};
        let signals = Signals::default();
        for &signal in consts::TERM_SIGNALS {
            flag::register_usize(signal, signals.0.clone(), signal as usize)?;
        }
        // After a hang-up there is no terminal to restore, even if a recording has set a handler.
        flag::register_conditional_default(consts::SIGHUP, Arc::new(true.into()))?;
        Ok(signals)
    }

    /// A Ctrl-C that was typed into the editor reaches this process too.
    pub fn forget_interrupt(&self) {
        if self.caught() == signal_hook::consts::SIGINT {
            self.0.store(0, Ordering::Relaxed);
        }
    }

    /// Ends the process as the signal would have, if there was one.
    pub fn pass_on(&self) -> io::Result<()> {
        match self.caught() {
            0 => Ok(()),
            signal => signal_hook::low_level::emulate_default_handler(signal),
        }
    }
}

#[cfg(not(unix))]
impl Signals {
    pub fn catch() -> io::Result<Self> {
        Ok(Signals::default())
    }

    pub fn forget_interrupt(&self) {}

    pub fn pass_on(&self) -> io::Result<()> {
        Ok(())
    }
}
