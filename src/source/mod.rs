//! Source text, from below the source root only, so that a profile cannot pull other files into a
//! report.

mod root;

use crate::analysis::Site;
use crate::profile::Profile;
use encoding_rs_io::DecodeReaderBytes;
use foldhash::HashMap;
use root::Root;
use std::cell::RefCell;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::rc::Rc;

/// Larger files are generated, or not source at all.
const LARGEST_FILE: u64 = 16 << 20;
/// Minified code has a whole program on one line.
const LONGEST_LINE: usize = 500;

/// A source file on this machine.
pub struct SourceFile {
    #[cfg_attr(not(feature = "browse"), expect(dead_code, reason = "only the editor needs it"))]
    pub path: PathBuf,
    pub lines: Vec<String>,
    /// Whether it differs from the lines that a recording kept of it.
    has_changed: bool,
}

/// Finds the files that a profile names, reading each once.
pub struct Sources<'p> {
    profile: &'p Profile,
    root: Option<Root>,
    files: RefCell<HashMap<String, Option<Rc<SourceFile>>>>,
}

impl<'p> Sources<'p> {
    pub fn new(profile: &'p Profile, root: Option<&Path>) -> Self {
        Sources { profile, root: root.and_then(Root::new), files: RefCell::default() }
    }

    /// Fills in the text of each own line.
    pub fn attach<'a>(&self, sites: impl IntoIterator<Item = &'a mut Site>) {
        for site in sites.into_iter().filter(|site| site.own) {
            site.source = site.file.as_ref().zip(site.line).and_then(|(file, line)| self.line(file, line));
        }
    }

    /// The text of a line as it was sampled: what a recording kept, or else what the file still has.
    pub fn line(&self, path: &str, line: u32) -> Option<String> {
        let trimmed = |text: &str| text.trim().chars().take(LONGEST_LINE).collect();
        let in_file = || self.file(path).filter(|file| file.is_as_sampled(line))?.line(line).map(trimmed);
        let id = self.profile.frames.find_text(path);
        id.and_then(|id| self.profile.source_lines.get(&(id, line)))
            .map(|kept| trimmed(kept))
            .or_else(in_file)
    }

    /// The file below the root that a path, perhaps from another machine, stands for.
    pub fn file(&self, path: &str) -> Option<Rc<SourceFile>> {
        if let Some(known) = self.files.borrow().get(path) {
            return known.clone();
        }
        let file = self.load(path).map(Rc::new);
        self.files.borrow_mut().insert(path.to_owned(), file.clone());
        file
    }

    fn load(&self, path: &str) -> Option<SourceFile> {
        let (found, mut bytes) = (self.root.as_ref()?.find(path)?, Vec::new());
        DecodeReaderBytes::new(File::open(&found).ok()?.take(LARGEST_FILE)).read_to_end(&mut bytes).ok()?;
        let lines: Vec<_> = String::from_utf8_lossy(&bytes).lines().map(str::to_owned).collect();
        let id = self.profile.frames.find_text(path);
        // Only the start of a long line is kept.
        let differs = |(text, line): (&String, u32)| {
            let kept = id.and_then(|id| self.profile.source_lines.get(&(id, line)));
            kept.is_some_and(|kept| !text.trim().starts_with(kept.trim()))
        };
        Some(SourceFile { has_changed: lines.iter().zip(1..).any(differs), path: found, lines })
    }
}

impl SourceFile {
    /// Lines count from 1.
    pub fn line(&self, line: u32) -> Option<&str> {
        self.lines.get((line as usize).checked_sub(1)?).map(String::as_str)
    }

    /// Whether this can be the file that ran. A sampled line past its end shows that it is not.
    pub fn is_as_sampled(&self, sampled_line: u32) -> bool {
        !self.has_changed && self.line(sampled_line).is_some()
    }
}
