//! Finds the file below the source root that a path in a profile stands for.

use foldhash::HashMap;
use std::cell::{OnceCell, RefCell};
use std::collections::VecDeque;
use std::fs;
use std::path::{Path, PathBuf};

/// Bounds the search for a file by name, in case the root is a home folder.
const MOST_ENTRIES: usize = 20_000;
/// Bounds the endings that are tried for one path.
const MOST_PARTS: usize = 64;
const SKIPPED_FOLDERS: [&str; 6] = ["target", "node_modules", "obj", "bin", "venv", "__pycache__"];
/// A profile may come from another system.
const SEPARATORS: [char; 2] = ['/', '\\'];

pub struct Root {
    folder: PathBuf,
    /// The current folder, unless the user chose a root away from it.
    here: Option<PathBuf>,
    /// Whether the root has a folder of each name. Paths share their starts, so few are asked for.
    has_folder: RefCell<HashMap<String, bool>>,
    by_name: OnceCell<HashMap<String, Vec<PathBuf>>>,
}

impl Root {
    pub fn new(folder: &Path) -> Option<Root> {
        let folder = folder.canonicalize().ok()?;
        let here = Path::new(".").canonicalize().ok().filter(|here| here.starts_with(&folder));
        Some(Root { folder, here, has_folder: RefCell::default(), by_name: OnceCell::new() })
    }

    pub fn find(&self, path: &str) -> Option<PathBuf> {
        let path = path.strip_prefix("file://").unwrap_or(path);
        // A file that this machine has is that file, and no namesake in the project. But a root that
        // the user chose is where to look, although the original may still be in place.
        if let Some(exact) = self.on_this_machine(path) {
            let found = self.admit(&exact);
            if found.is_some() || self.here.is_some() {
                return found;
            }
        }
        let ends = path.rsplit(SEPARATORS).take_while(|part| *part != "..");
        let mut parts: Vec<_> = ends.filter(|part| !matches!(*part, "" | ".")).take(MOST_PARTS).collect();
        parts.reverse();
        let mut endings = (0..parts.len()).map(|start| &parts[start..]);
        let found = endings.find_map(|ending| self.at(ending));
        found.or_else(|| self.admit(self.find_by_name(&parts)?))
    }

    fn at(&self, parts: &[&str]) -> Option<PathBuf> {
        if let [first, _, ..] = *parts {
            let mut known = self.has_folder.borrow_mut();
            known.entry(first.to_owned()).or_insert_with(|| self.folder.join(first).is_dir()).then_some(())?;
        }
        self.admit(&self.folder.join(PathBuf::from_iter(parts)))
    }

    fn on_this_machine(&self, path: &str) -> Option<PathBuf> {
        // Windows would log in to the server that `\\server\share` or `\??\UNC\server` names.
        let is_remote = cfg!(windows) && path.starts_with(SEPARATORS);
        let whole = match Path::new(path) {
            _ if is_remote => return None,
            path if path.is_absolute() => path.to_owned(),
            path => self.here.as_ref()?.join(path),
        };
        whole.is_file().then_some(whole)
    }

    /// Where a path really leads, if that is a file that may be shown. Hidden files and folders, such
    /// as `.env`, `.git` and `.ssh`, are where secrets are kept.
    fn admit(&self, path: &Path) -> Option<PathBuf> {
        // Most paths lead nowhere, which one system call shows. Resolving takes one for each folder.
        let real = path.is_file().then(|| path.canonicalize())?.ok()?;
        let below = real.strip_prefix(&self.folder).ok()?;
        let is_hidden = below.iter().any(|part| part.as_encoded_bytes().starts_with(b"."));
        (!is_hidden).then_some(real)
    }

    /// The one file of that name whose folders agree best, as for Java, which gives no folders.
    fn find_by_name(&self, parts: &[&str]) -> Option<&Path> {
        let candidates = self.by_name.get_or_init(|| index(&self.folder)).get(*parts.last()?)?;
        let agreement =
            |path: &PathBuf| path.iter().rev().zip(parts.iter().rev()).take_while(|(a, b)| a == *b).count();
        let best = candidates.iter().map(agreement).max().filter(|&best| best >= parts.len().min(2))?;
        let mut matching = candidates.iter().filter(|path| agreement(path) == best);
        matching.next().filter(|_| matching.next().is_none()).map(PathBuf::as_path)
    }
}

fn index(root: &Path) -> HashMap<String, Vec<PathBuf>> {
    let mut by_name = HashMap::<_, Vec<_>>::default();
    let (mut folders, mut room) = (VecDeque::from([root.to_owned()]), MOST_ENTRIES);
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
