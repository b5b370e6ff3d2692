//! Results go to standard output, and all else to standard error.

use crate::render::labels::harmless;
use anstream::{AutoStream, ColorChoice};
use anyhow::Context;
use owo_colors::OwoColorize;
use std::io::{self, BufWriter, Write};

/// The width of text that goes to a pipe or a file.
const USUAL_WIDTH: usize = 120;

pub fn width() -> usize {
    let terminal = terminal_size::terminal_size_of(io::stdout()).map(|(width, _)| usize::from(width.0));
    terminal.or_else(|| std::env::var("COLUMNS").ok()?.parse().ok()).unwrap_or(USUAL_WIDTH)
}

/// Prints styled text. The styles are dropped for pipes and under `NO_COLOR`.
pub fn text(text: &str) -> anyhow::Result<()> {
    if AutoStream::choice(&io::stdout()) == ColorChoice::Never {
        stream(|out| anstream::adapter::strip_str(text).try_for_each(|part| out.write_all(part.as_bytes())))
    } else {
        // This also sets a Windows console up for styles.
        let mut out = anstream::stdout();
        finish(out.write_all(text.as_bytes()).and_then(|()| out.flush()))
    }
}

pub fn json(value: &impl serde::Serialize) -> anyhow::Result<()> {
    stream(|out| crate::render::json::write(out, value))
}

pub fn stream(write: impl FnOnce(&mut BufWriter<io::StdoutLock>) -> io::Result<()>) -> anyhow::Result<()> {
    finish(buffered(io::stdout().lock(), write))
}

pub fn buffered<W: Write>(out: W, write: impl FnOnce(&mut BufWriter<W>) -> io::Result<()>) -> io::Result<()> {
    let mut out = BufWriter::with_capacity(64 << 10, out);
    write(&mut out).and_then(|()| out.flush())
}

/// A reader that has seen enough, like `head`, is no error.
fn finish(written: io::Result<()>) -> anyhow::Result<()> {
    match written {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        _ => written.context("cannot write to standard output"),
    }
}

/// Says something that is not a result.
pub fn say(line: &str) {
    // With standard error gone there is nobody left to tell.
    let _ = writeln!(io::stderr(), "{}", harmless(line));
}

pub fn warning(text: &str) {
    let _ = writeln!(anstream::stderr(), "{} {}", "warning:".yellow().bold(), harmless_lines(text));
}

pub fn error(error: &anyhow::Error) {
    let _ =
        writeln!(anstream::stderr(), "{} {}", "error:".red().bold(), harmless_lines(&format!("{error:#}")));
}

/// Later lines are indented, so that a name with a line break cannot pass for a message of its own.
fn harmless_lines(text: &str) -> String {
    text.lines().map(harmless).collect::<Vec<_>>().join("\n  ")
}
