//! Reading the profiles that the user named.

use super::output;
use crate::{Profile, ReadOptions};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use std::io::IsTerminal;
use std::path::PathBuf;

/// Smaller inputs are read before a bar could be seen.
const LONG_READ: u64 = 32 << 20;

/// Reads the inputs as one profile, and passes on its warnings.
pub fn load(paths: &[PathBuf], event: Option<&str>) -> anyhow::Result<Profile> {
    let bar = progress_bar(paths);
    let advance = |bytes| bar.iter().for_each(|bar| bar.inc(bytes));
    let profile = crate::read_with(paths, ReadOptions { event, progress: Some(&advance) });
    drop(bar);
    let profile = profile?;
    profile.warnings().iter().for_each(|warning| output::warning(warning));
    Ok(profile)
}

fn progress_bar(paths: &[PathBuf]) -> Option<ProgressBar> {
    let size = paths.iter().filter_map(|path| path.metadata().ok()).map(|file| file.len()).sum();
    let style = || ProgressStyle::with_template("reading {bar:30} {bytes}/{total_bytes}").ok();
    let style = (size >= LONG_READ && std::io::stderr().is_terminal()).then(style).flatten()?;
    Some(ProgressBar::new(size).with_style(style).with_finish(ProgressFinish::AndClear))
}
