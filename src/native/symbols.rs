//! From an address in a binary to functions and lines, inlined calls included.

use super::Binary;
use blazesym::symbolize::source::{Elf, Source};
use blazesym::symbolize::{CodeInfo, Input, Symbolizer};
use object::Object;
use std::path::{Path, PathBuf};

/// A function at one line. Empty text and line 0 mean unknown.
#[derive(Debug, Default, Clone, PartialEq, Eq)]
pub struct SourceFrame {
    /// As the linker spells it.
    pub name: String,
    pub file: String,
    pub line: u32,
}

/// The names and lines of one binary, from its own debug information or a separate debug file.
pub struct Symbols {
    symbolizer: Symbolizer,
    /// The richest source first.
    sources: Vec<Source<'static>>,
}

impl Symbols {
    /// Little is read until the first look-up.
    pub fn of(path: &Path) -> Symbols {
        let symbolizer = Symbolizer::builder().enable_demangling(false).enable_auto_reload(false).build();
        let with_lines = Elf::new(installed_debug_file(path).unwrap_or_else(|| path.to_owned()));
        // For when the debug information is damaged, or a debug link leads to another build's.
        let names_only = Elf { debug_syms: false, ..Elf::new(path) };
        Symbols { symbolizer, sources: vec![Source::Elf(with_lines), Source::Elf(names_only)] }
    }

    /// The function at one of the binary's own addresses, and then the calls inlined there, outermost
    /// first. Empty where there is no symbol.
    pub fn at(&mut self, address: u64) -> Vec<SourceFrame> {
        while let Some(source) = self.sources.first() {
            let Ok(found) = self.symbolizer.symbolize_single(source, Input::VirtOffset(address)) else {
                self.sources.remove(0);
                continue;
            };
            let Some(symbol) = found.into_sym() else { break };
            let inlined = symbol.inlined.iter().map(|call| frame(&call.name, call.code_info.as_ref()));
            return [frame(&symbol.name, symbol.code_info.as_deref())].into_iter().chain(inlined).collect();
        }
        Vec::new()
    }
}

fn frame(name: &str, place: Option<&CodeInfo>) -> SourceFrame {
    SourceFrame {
        name: name.to_owned(),
        file: place.map(|place| place.to_path().to_string_lossy().into_owned()).unwrap_or_default(),
        line: place.and_then(|place| place.line).unwrap_or(0),
    }
}

/// The debug file that a package installed under the binary's build id. blazesym looks there only
/// for a binary that also has a debug link.
fn installed_debug_file(path: &Path) -> Option<PathBuf> {
    let binary = Binary::open(path).ok().filter(|binary| !binary.elf().has_debug_symbols())?;
    let (first, rest) = binary.build_id()?.split_first()?;
    let rest: String = rest.iter().map(|byte| format!("{byte:02x}")).collect();
    Some(PathBuf::from(format!("/usr/lib/debug/.build-id/{first:02x}/{rest}.debug")))
        .filter(|path| path.exists())
}
