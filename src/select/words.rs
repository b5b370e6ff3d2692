//! Tables written as lists of words.

use crate::profile::{Location, names};
use foldhash::HashSet;
use std::sync::OnceLock;

/// Words separated by white space, indexed when first asked.
pub struct Words {
    text: &'static str,
    list: OnceLock<Vec<&'static str>>,
    set: OnceLock<HashSet<&'static str>>,
}

impl Words {
    pub const fn new(text: &'static str) -> Self {
        Words { text, list: OnceLock::new(), set: OnceLock::new() }
    }

    pub fn has(&self, word: &str) -> bool {
        self.set.get_or_init(|| self.list().iter().copied().collect()).contains(word)
    }

    pub fn any_in(&self, text: &str) -> bool {
        self.list().iter().any(|word| text.contains(word))
    }

    pub fn any_starts(&self, text: &str) -> bool {
        let first = text.as_bytes().first();
        self.list().iter().any(|word| word.as_bytes().first() == first && text.starts_with(word))
    }

    fn list(&self) -> &[&'static str] {
        self.list.get_or_init(|| self.text.split_ascii_whitespace().collect())
    }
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
