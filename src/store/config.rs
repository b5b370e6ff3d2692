//! Named configurations in `stackfrac.toml`.
//!
//! ```toml
//! [import]
//! build = "cargo build --release"
//! command = ["target/release/shop", "import", "orders.csv"]
//! env = { RUST_LOG = "off" }
//! rate = 200
//! own = ["shop::"]
//! ```

use anyhow::{Context, Result, anyhow, bail};
use serde::Deserialize;
use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

pub const FILE_NAME: &str = "stackfrac.toml";
/// The keys that are not options of `stackfrac record`.
pub const KEYS: [&str; 5] = ["description", "command", "build", "folder", "env"];

/// A program with its arguments, or a line for the shell.
#[derive(Debug, Clone, Deserialize)]
#[serde(untagged, expecting = "a line for the shell, or a list of a program and its arguments")]
pub enum CommandLine {
    Shell(String),
    Words(Vec<String>),
}

impl CommandLine {
    #[cfg_attr(not(recorder), allow(dead_code))]
    pub fn words(&self) -> Vec<OsString> {
        match self {
            CommandLine::Shell(line) => ["sh", "-c", line].map(OsString::from).into(),
            CommandLine::Words(words) => words.iter().map(OsString::from).collect(),
        }
    }
}

impl std::fmt::Display for CommandLine {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            CommandLine::Shell(line) => out.write_str(line),
            CommandLine::Words(words) => out.write_str(&words.join(" ")),
        }
    }
}

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default)]
pub struct Configuration {
    pub description: Option<String>,
    pub command: Option<CommandLine>,
    /// Runs first. If it fails, nothing is recorded.
    pub build: Option<CommandLine>,
    /// Where both run, from the file's own folder.
    pub folder: PathBuf,
    pub env: BTreeMap<String, String>,
    /// Every other key: an option of `stackfrac record`, which checks them.
    #[serde(flatten)]
    pub options: toml::Table,
}

pub struct Configurations {
    pub path: PathBuf,
    pub by_name: BTreeMap<String, Configuration>,
}

impl Configurations {
    /// The file in a folder or the nearest above it, up to the top of its repository.
    pub fn find(folder: &Path) -> Result<PathBuf> {
        let mut folders = folder.ancestors();
        let top = folders.find(|folder| folder.join(FILE_NAME).exists() || folder.join(".git").exists());
        let Some(path) = top.map(|folder| folder.join(FILE_NAME)).filter(|path| path.exists()) else {
            bail!("there is no {FILE_NAME} in this folder or above it");
        };
        refuse_a_strangers(&path).map(|()| path)
    }

    pub fn read(path: PathBuf) -> Result<Configurations> {
        let text = std::fs::read_to_string(&path).with_context(|| path.display().to_string())?;
        let by_name = toml::from_str(&text).with_context(|| path.display().to_string())?;
        Ok(Configurations { path, by_name })
    }

    pub fn folder(&self) -> &Path {
        self.path.parent().unwrap_or(&self.path)
    }

    pub fn get(&self, name: &str) -> Result<&Configuration> {
        self.by_name.get(name).ok_or_else(|| {
            let names: Vec<_> = self.by_name.keys().map(String::as_str).collect();
            anyhow!("{} has no configuration {name:?}. It has: {}", self.path.display(), names.join(", "))
        })
    }
}

/// The file names commands to run, so one that another user left in `/tmp`, say, is not obeyed.
#[cfg(unix)]
fn refuse_a_strangers(path: &Path) -> Result<()> {
    use std::os::unix::fs::MetadataExt;
    let here = std::env::current_dir()?;
    if path.parent() != Some(&here) && path.metadata()?.uid() != here.metadata()?.uid() {
        bail!("{} belongs to another user. To use it, run stackfrac in its folder", path.display());
    }
    Ok(())
}

#[cfg(not(unix))]
fn refuse_a_strangers(_: &Path) -> Result<()> {
    Ok(())
}
