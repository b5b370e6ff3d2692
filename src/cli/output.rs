//! Results go to standard output or to a file, and all else to standard error.

use crate::render::labels::harmless;
use anyhow::{Context, bail};
use atomic_write_file::AtomicWriteFile;
use owo_colors::OwoColorize;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

/// The width of text that goes to a pipe or a file.
const USUAL_WIDTH: usize = 120;

pub fn width() -> usize {
    let terminal = terminal_size::terminal_size_of(io::stdout()).map(|(width, _)| usize::from(width.0));
    terminal.or_else(|| std::env::var("COLUMNS").ok()?.parse().ok()).unwrap_or(USUAL_WIDTH)
}

/// Prints styled text. The styles are dropped for pipes and under `NO_COLOR`.
pub fn text(text: &str) -> anyhow::Result<()> {
    let mut out = anstream::AutoStream::new(Vec::new(), anstream::AutoStream::choice(&io::stdout()));
    out.write_all(text.as_bytes())?;
    stream(|stdout| stdout.write_all(&out.into_inner()))
}

pub fn json(value: &impl serde::Serialize) -> anyhow::Result<()> {
    stream(|out| crate::render::json::write(out, value))
}

/// A reader that has seen enough, like `head`, is no error.
pub fn stream(write: impl FnOnce(&mut BufWriter<io::StdoutLock>) -> io::Result<()>) -> anyhow::Result<()> {
    let mut out = BufWriter::with_capacity(64 << 10, io::stdout().lock());
    match write(&mut out).and_then(|()| out.flush()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(error).context("cannot write to standard output")
        }
        _ => Ok(()),
    }
}

/// Writes a file whole or not at all, and never over one of `inputs` or a recording.
pub fn file(
    path: &Path,
    inputs: &[PathBuf],
    write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> anyhow::Result<()> {
    if path == "-" {
        return stream(|out| write(out));
    }
    let real = path.canonicalize().ok();
    if let Some(real) = &real {
        let is_input = |input: &Path| {
            input.canonicalize().is_ok_and(|input| *real == input || real.parent() == Some(&input))
        };
        if inputs.iter().any(|input| is_input(input)) || real.is_file() && crate::read::is_recording(real) {
            bail!("{} is an input or a recording, and would be lost. Choose another name.", path.display());
        }
    }
    let buffered = |file: &mut dyn Write| {
        let mut out = BufWriter::with_capacity(64 << 10, file);
        write(&mut out).and_then(|()| out.flush())
    };
    let written = match real {
        // A device or a pipe cannot be replaced, only written to.
        Some(real) if !real.is_file() => {
            std::fs::File::create(real).and_then(|mut device| buffered(&mut device))
        }
        _ => AtomicWriteFile::open(real.as_deref().unwrap_or(path))
            .and_then(|mut file| buffered(&mut file).and_then(|()| file.commit())),
    };
    written.with_context(|| format!("cannot write {}", path.display()))
}

/// Writes a page as `file` does, and says where it went.
pub fn page(
    path: &Path,
    inputs: &[PathBuf],
    write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> anyhow::Result<()> {
    file(path, inputs, write)?;
    if path != "-" {
        say(&format!("Wrote {}", path.display()));
    }
    Ok(())
}

/// Says something that is not a result.
pub fn say(text: &str) {
    // With standard error gone there is nobody left to tell.
    let _ = writeln!(anstream::stderr(), "{}", harmless_lines(text));
}

pub fn warning(text: &str) {
    let _ = writeln!(anstream::stderr(), "{} {}", "warning:".yellow().bold(), harmless_lines(text));
}

pub fn error(error: &anyhow::Error) {
    let _ =
        writeln!(anstream::stderr(), "{} {}", "error:".red().bold(), harmless_lines(&format!("{error:#}")));
}

fn harmless_lines(text: &str) -> String {
    text.lines().map(harmless).collect::<Vec<_>>().join("\n")
}
