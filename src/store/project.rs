//! The project that stackfrac is run in.

use std::path::{Path, PathBuf};
use std::process::Command;

/// The repository that a folder is in, or else the folder itself.
pub fn root(folder: &Path) -> PathBuf {
    folder.ancestors().find(|folder| folder.join(".git").exists()).unwrap_or(folder).to_owned()
}

/// The commit, with `-dirty` if tracked files have changed since.
pub fn commit(folder: &Path) -> Option<String> {
    let describe = ["describe", "--always", "--dirty", "--exclude=*"];
    let git = Command::new("git").args(describe).current_dir(folder).output().ok()?;
    git.status.success().then(|| String::from_utf8_lossy(&git.stdout).trim().to_owned())
}
