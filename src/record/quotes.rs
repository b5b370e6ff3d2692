//! Copies the text of sampled lines into the recording, so that it outlasts edits to the source.

use super::recorder::SharedWriter;
use foldhash::HashMap;
use std::path::PathBuf;

const MAX_FILE_BYTES: u64 = 16 << 20;
/// Minified code has a whole program on one line.
const MAX_LINE_CHARS: usize = 500;

pub struct Quotes {
    root: PathBuf,
    /// Each file's lines that are not in the recording yet.
    files: HashMap<String, Vec<Option<Box<str>>>>,
}

impl Quotes {
    /// Files outside `root`, which must be canonical, are never read.
    pub fn below(root: PathBuf) -> Quotes {
        Quotes { root, files: HashMap::default() }
    }

    pub fn write(&mut self, file: &str, line: u32, writer: &SharedWriter) {
        let Some(index) = line.checked_sub(1) else { return };
        if !self.files.contains_key(file) {
            self.files.insert(file.to_owned(), self.read(file).unwrap_or_default());
        }
        if let Some(text) = self.files.get_mut(file).and_then(|lines| lines.get_mut(index as usize)?.take()) {
            writer.lock().source_line(file, line, &text);
        }
    }

    fn read(&self, file: &str) -> Option<Vec<Option<Box<str>>>> {
        let path = self.root.join(file).canonicalize().ok().filter(|path| path.starts_with(&self.root))?;
        path.metadata().ok().filter(|file| file.is_file() && file.len() <= MAX_FILE_BYTES)?;
        let bytes = std::fs::read(path).ok()?;
        let shortened = |line: &str| Some(line.trim_end().chars().take(MAX_LINE_CHARS).collect());
        Some(String::from_utf8_lossy(&bytes).trim_start_matches('\u{feff}').lines().map(shortened).collect())
    }
}
