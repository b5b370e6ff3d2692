//! Reading the profiles that the user named.

use super::{output, rounds};
use crate::store::project;
use crate::{Profile, ReadOptions};
use anyhow::Context;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use std::fs::File;
use std::io::{IsTerminal, Read};
use std::path::{Path, PathBuf};

/// Smaller inputs are read before a bar could be seen.
const LONG_READ: u64 = 32 << 20;

/// Where source text is read and rounds are kept.
pub fn project_root() -> anyhow::Result<PathBuf> {
    Ok(project::root(&std::env::current_dir().context("the current folder is gone")?))
}

/// The paths that the user's names stand for: a round is the files of its runs.
pub fn locate(names: &[PathBuf]) -> anyhow::Result<Vec<PathBuf>> {
    let mut paths = Vec::new();
    for name in names {
        // A program often lies beside the rounds that are named after it.
        let may_be_round = name != "-" && (!name.exists() || is_program(name));
        let round = name.to_str().filter(|_| may_be_round).map(|name| rounds::of_this_project()?.find(name));
        paths.extend(round.transpose()?.flatten().map_or_else(|| vec![name.clone()], |round| round.runs()));
    }
    Ok(paths)
}

fn is_program(path: &Path) -> bool {
    let mut magic = [0; 4];
    path.is_file()
        && File::open(path).and_then(|mut file| file.read_exact(&mut magic)).is_ok()
        && matches!(magic, [0x7f, b'E', b'L', b'F'] | [b'#', b'!', ..])
}

/// Reads each input as a run of its own. Inputs of different kinds, like the tables of one report, are
/// one run together.
pub fn load_runs(paths: &[PathBuf], event: Option<&str>) -> anyhow::Result<Vec<Profile>> {
    let mut runs = paths.chunks(1).map(|path| read(path, event)).collect::<anyhow::Result<Vec<_>>>()?;
    let kind = |run: &Profile| (run.capture.detail, run.capture.unit.clone());
    if runs.iter().any(|run| kind(run) != kind(&runs[0])) {
        runs = vec![read(paths, event)?];
    }
    runs.iter().for_each(warn);
    Ok(runs)
}

/// Reads the inputs as one profile.
pub fn load(paths: &[PathBuf], event: Option<&str>) -> anyhow::Result<Profile> {
    read(paths, event).inspect(warn)
}

fn read(paths: &[PathBuf], event: Option<&str>) -> anyhow::Result<Profile> {
    let bar = progress_bar(paths);
    let advance = |bytes| bar.iter().for_each(|bar| bar.inc(bytes));
    Ok(crate::read_with(paths, ReadOptions { event, progress: Some(&advance) })?)
}

fn warn(profile: &Profile) {
    profile.warnings().iter().for_each(|warning| output::warning(warning));
}

fn progress_bar(paths: &[PathBuf]) -> Option<ProgressBar> {
    let size = paths.iter().filter_map(|path| path.metadata().ok()).map(|file| file.len()).sum();
    let style = || ProgressStyle::with_template("reading {bar:30} {bytes}/{total_bytes}").ok();
    let style = (size >= LONG_READ && std::io::stderr().is_terminal()).then(style).flatten()?;
    Some(ProgressBar::new(size).with_style(style).with_finish(ProgressFinish::AndClear))
}
