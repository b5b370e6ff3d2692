//! Tables written as lists of words.

use crate::profile::{Location, names};
use foldhash::HashSet;
use std::sync::OnceLock;

/// Words separated by white space, indexed when first asked.
pub struct Words {
    text: &'static str,
    set: OnceLock<HashSet<&'static str>>,
    by_initial: OnceLock<Vec<Vec<&'static str>>>,
}

impl Words {
    pub const fn new(text: &'static str) -> Self {
        Words { text, set: OnceLock::new(), by_initial: OnceLock::new() }
    }

    pub fn has(&self, word: &str) -> bool {
        self.set.get_or_init(|| self.text.split_ascii_whitespace().collect()).contains(word)
    }

    /// Whether a path holds any of the words, each of which starts with `/` or `@`.
    pub fn any_in_path(&self, path: &str) -> bool {
        memchr::memchr2_iter(b'/', b'@', path.as_bytes()).any(|start| self.any_starts(&path[start..]))
    }

    pub fn any_starts(&self, text: &str) -> bool {
        let by_initial = self.by_initial.get_or_init(|| {
            let mut by_initial = vec![Vec::new(); 256];
            self.text.split_ascii_whitespace().for_each(|word| by_initial[initial(word)].push(word));
            by_initial
        });
        by_initial[initial(text)].iter().any(|word| text.starts_with(word))
    }
}

/// The first byte that tells words apart.
fn initial(word: &str) -> usize {
    word.strip_prefix('/').unwrap_or(word).bytes().next().map_or(0, usize::from)
}

/// A library function as tables of functions spell it: a C function without its leading
/// underscores, `Type.method`, or `module.function` for scripts.
pub fn table_name(location: Location) -> String {
    let parts = names::parts(location.name);
    let base = parts[parts.len() - 1];
    let mut path = location.file.rsplit(['/', '\\', ':']);
    let module = match path.next() {
        Some("__init__.py") => path.next(),
        file if location.file.starts_with("node:") => file,
        file => file.and_then(|file| file.strip_suffix(".py")),
    };
    match (module, &parts[..]) {
        (Some(owner), _) | (None, &[.., owner, _]) => format!("{owner}.{base}"),
        (None, _) => {
            let plain = base.trim_start_matches('_').trim_start_matches("GI_").trim_start_matches('_');
            plain.trim_start_matches("libc_").trim_end_matches("_nocancel").to_owned()
        }
    }
}
