//! Source text, from below the source root only, so that a profile cannot pull other files into a
//! report.

use crate::analysis::Site;
use crate::profile::Profile;
use encoding_rs_io::DecodeReaderBytes;
use foldhash::HashMap;
use std::cell::{OnceCell, RefCell};
use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};
use std::rc::Rc;

/// Larger files are generated, or not source at all.
const LARGEST_FILE: u64 = 16 << 20;
/// Bounds the search for a file by name, in case the root is a home folder.
const MOST_ENTRIES: usize = 20_000;
const SKIPPED_FOLDERS: [&str; 6] = ["target", "node_modules", "obj", "bin", "venv", "__pycache__"];

/// A source file on this machine.
pub struct SourceFile {
    #[cfg_attr(not(feature = "browse"), expect(dead_code, reason = "only the editor needs it"))]
    pub path: PathBuf,
    pub lines: Vec<String>,
}

/// Finds the files that a profile names, reading each once.
pub struct Sources<'p> {
    profile: &'p Profile,
    root: Option<PathBuf>,
    files: RefCell<HashMap<String, Option<Rc<SourceFile>>>>,
    by_name: OnceCell<HashMap<String, Vec<PathBuf>>>,
}

impl<'p> Sources<'p> {
    pub fn new(profile: &'p Profile, root: Option<&Path>) -> Self {
        Sources {
            profile,
            root: root.and_then(|root| root.canonicalize().ok()),
            files: RefCell::default(),
            by_name: OnceCell::new(),
        }
    }

    /// Fills in the text of each own line.
    pub fn attach<'a>(&self, sites: impl IntoIterator<Item = &'a mut Site>) {
        for site in sites.into_iter().filter(|site| site.own) {
            let text = site.file.as_ref().zip(site.line).and_then(|(file, line)| self.line(file, line));
            site.source = text.map(|text| text.trim().chars().take(500).collect());
        }
    }

    /// The text of a line. What a recording kept comes first, since the file may have changed.
    pub fn line(&self, file: &str, line: u32) -> Option<String> {
        let kept =
            self.profile.frames.find_text(file).and_then(|file| self.profile.source_lines.get(&(file, line)));
        kept.cloned().or_else(|| self.file(file)?.lines.get((line as usize).checked_sub(1)?).cloned())
    }

    /// The file below the root that a path, perhaps from another machine, stands for.
    pub fn file(&self, path: &str) -> Option<Rc<SourceFile>> {
        if let Some(known) = self.files.borrow().get(path) {
            return known.clone();
        }
        let file = self.find(path).and_then(load).map(Rc::new);
        self.files.borrow_mut().insert(path.to_owned(), file.clone());
        file
    }

    fn find(&self, path: &str) -> Option<PathBuf> {
        let root = self.root.as_ref()?;
        let path = path.strip_prefix("file://").unwrap_or(path);
        let parts: Vec<_> = path.split(['/', '\\']).filter(|part| !matches!(*part, "" | ".")).collect();
        // Hidden files hold secrets, and never code.
        parts.last().filter(|name| !name.starts_with('.'))?;
        // Resolving links first shows where a path really leads.
        let inside =
            |path: PathBuf| path.canonicalize().ok().filter(|real| real.starts_with(root) && real.is_file());
        if Path::new(path).is_absolute() && Path::new(path).starts_with(root) || Path::new(path).is_file() {
            return inside(path.into());
        }
        let ending =
            |start: usize| inside(parts[start..].iter().fold(root.clone(), |path, part| path.join(part)));
        (0..parts.len()).find_map(ending).or_else(|| self.find_by_name(root, &parts).and_then(inside))
    }

    /// The one file of that name whose folders agree best, as for Java, which gives no folders.
    fn find_by_name(&self, root: &Path, parts: &[&str]) -> Option<PathBuf> {
        let candidates = self.by_name.get_or_init(|| index(root)).get(*parts.last()?)?;
        let agreement =
            |path: &PathBuf| path.iter().rev().zip(parts.iter().rev()).take_while(|(a, b)| a == *b).count();
        let best = candidates.iter().map(agreement).max().filter(|&best| best >= parts.len().min(2))?;
        let mut matching = candidates.iter().filter(|path| agreement(path) == best);
        matching.next().filter(|_| matching.next().is_none()).cloned()
    }
}

fn load(path: PathBuf) -> Option<SourceFile> {
    let mut bytes = Vec::new();
    DecodeReaderBytes::new(File::open(&path).ok()?.take(LARGEST_FILE)).read_to_end(&mut bytes).ok()?;
    Some(SourceFile { path, lines: String::from_utf8_lossy(&bytes).lines().map(str::to_owned).collect() })
}

fn index(root: &Path) -> HashMap<String, Vec<PathBuf>> {
    let mut by_name = HashMap::<_, Vec<_>>::default();
    let (mut folders, mut room) = (std::collections::VecDeque::from([root.to_owned()]), MOST_ENTRIES);
    while let Some(folder) = folders.pop_front().filter(|_| room > 0) {
        for entry in fs::read_dir(folder).into_iter().flatten().flatten().take(room) {
            room -= 1;
            let name = entry.file_name().to_string_lossy().into_owned();
            if !entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                by_name.entry(name).or_default().push(entry.path());
            } else if !name.starts_with('.') && !SKIPPED_FOLDERS.contains(&name.as_str()) {
                folders.push_back(entry.path());
            }
        }
    }
    by_name
}
