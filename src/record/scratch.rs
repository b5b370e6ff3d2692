//! A private folder for the length of one recording.

use anyhow::{Context, Result};
use std::path::PathBuf;

pub struct Scratch(pub PathBuf);

impl Scratch {
    pub fn new() -> Result<Scratch> {
        let parent = std::path::absolute(std::env::temp_dir())?;
        let made = nix::unistd::mkdtemp(&parent.join("stackfrac-XXXXXX"));
        made.map(Scratch)
            .with_context(|| format!("no folder can be made in {}; set TMPDIR", parent.display()))
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        std::fs::remove_dir_all(&self.0).ok();
    }
}
