//! Output files, which are written whole or not at all, and never at the cost of a profile.

use super::output;
use anyhow::{Context, Result, ensure};
use atomic_write_file::AtomicWriteFile;
use std::fs::File;
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

pub fn is_stdout(path: &Path) -> bool {
    path == "-" || path == "/dev/stdout"
}

/// A device, a pipe or an open descriptor, which can be written to but not replaced.
fn is_stream(path: &Path) -> bool {
    path.metadata().is_ok_and(|found| !found.is_file())
        || path.starts_with("/dev/fd")
        || path == "/dev/stderr"
}

pub fn write(
    path: &Path,
    inputs: &[PathBuf],
    write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> Result<()> {
    if is_stdout(path) {
        return output::stream(|out| write(out));
    }
    let written = if is_stream(path) {
        File::options().append(true).open(path).and_then(|stream| output::buffered(stream, |out| write(out)))
    } else {
        // The file that a link leads to is replaced, and the link stays.
        let real = path.canonicalize().ok();
        ensure!(
            !real.as_ref().is_some_and(|real| is_input(real, inputs) || crate::read::is_recording(real)),
            "{} is an input or a recording, and would be lost. Choose another name.",
            path.display()
        );
        AtomicWriteFile::open(real.as_deref().unwrap_or(path))
            .and_then(|mut file| output::buffered(&mut file, |out| write(out)).and_then(|()| file.commit()))
    };
    written.with_context(|| format!("cannot write {}", path.display()))
}

fn is_input(real: &Path, inputs: &[PathBuf]) -> bool {
    let named = inputs.iter().map(|input| if input == "-" { Path::new("/dev/stdin") } else { input });
    let mut inputs = named.filter_map(|input| input.canonicalize().ok());
    // A page in a folder of profiles is not one of them.
    inputs.any(|input| real == input || real.parent() == Some(&input) && !holds_page(real))
}

/// Writes a page, and says where it went.
pub fn write_page(
    path: &Path,
    inputs: &[PathBuf],
    page: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> Result<()> {
    write(path, inputs, page)?;
    if !is_stdout(path) {
        output::say(&format!("Wrote {}", path.display()));
    }
    Ok(())
}

/// Refuses a page's path that cannot be meant. In `stackfrac --html *.folded`, it is a profile's.
pub fn check_page(path: &Path) -> Result<()> {
    if is_stdout(path) || is_stream(path) && !path.is_dir() {
        return Ok(());
    }
    let shown = path.display();
    ensure!(!path.is_dir(), "{shown} is a folder. Give --html a file.");
    ensure!(
        path.parent().is_some_and(|folder| folder == "" || folder.is_dir()),
        "cannot write {shown}: its folder does not exist"
    );
    let is_named_as_page = path.extension().is_some_and(|end| end == "html" || end == "htm");
    let is_empty = !path.metadata().is_ok_and(|file| file.len() > 0);
    ensure!(
        is_named_as_page || is_empty || holds_page(path),
        "{shown} is not a page, and would be lost. Give --html another name, such as report.html."
    );
    Ok(())
}

fn holds_page(path: &Path) -> bool {
    const START: &[u8] = b"<!doctype html";
    let mut start = [0; START.len()];
    File::open(path).and_then(|mut file| file.read_exact(&mut start)).is_ok()
        && start.eq_ignore_ascii_case(START)
}
