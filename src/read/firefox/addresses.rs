//! Names for the bare addresses that samply saves, from the binaries or from its sidecar file.

use super::document::Library;
use super::sidecar::Sidecar;
use crate::profile::{Capture, FrameId, Frames, Location};
use crate::read::symbols;
use std::collections::BTreeSet;
use std::path::Path;

#[derive(Default)]
pub struct Addresses {
    sidecar: Sidecar,
    #[cfg(unwinder)]
    binaries: local::Binaries,
    /// The libraries with addresses that stayed without a name.
    unresolved: BTreeSet<String>,
}

impl Addresses {
    pub fn for_profile(path: Option<&Path>, capture: &mut Capture) -> Self {
        let Some(path) = path.and_then(Sidecar::beside) else { return Addresses::default() };
        let sidecar = Sidecar::read(&path).unwrap_or_else(|fault| {
            capture.warn(format!("skipped {}: {}", path.display(), fault.problem));
            Sidecar::default()
        });
        Addresses { sidecar, ..Addresses::default() }
    }

    /// The frames at an address, outermost first. Without a symbol it keeps `spelling` as its name,
    /// which at least tells call sites apart and can be given to `addr2line`.
    pub fn intern(
        &mut self,
        library: &Library,
        address: u64,
        spelling: &str,
        frames: &mut Frames,
    ) -> Vec<FrameId> {
        let mut intern = |location: Location| {
            frames.intern_native(Location {
                name: &symbols::readable(location.name),
                module: library.module(),
                ..location
            })
        };
        #[cfg(unwinder)]
        if let Some(found) = self.binaries.at(library, address) {
            let location = |frame: &crate::native::SourceFrame| {
                intern(Location { file: &frame.file, line: frame.line, ..Location::named(&frame.name) })
            };
            return found.iter().map(location).collect();
        }
        let found = self.sidecar.at(library, address).unwrap_or_else(|| {
            self.unresolved.insert(library.name.clone());
            vec![Location::named(spelling)]
        });
        found.into_iter().map(&mut intern).collect()
    }

    pub fn report(&self, capture: &mut Capture) {
        const MOST_NAMED: usize = 5;
        if self.unresolved.is_empty() {
            return;
        }
        let mut names: Vec<_> = self.unresolved.iter().map(String::as_str).take(MOST_NAMED).collect();
        names.extend((self.unresolved.len() > MOST_NAMED).then_some("others"));
        capture.warn(format!(
            "addresses in {} have no names. Run stackfrac where those binaries are (on Linux), or record with \
             `samply record --unstable-presymbolicate` and keep the .syms.json file beside the profile",
            names.join(", ")
        ));
    }
}

#[cfg(unwinder)]
mod local {
    use super::Library;
    use crate::native::{SourceFrame, Symbols};
    use crate::read::perf_data::open_build;
    use foldhash::HashMap;

    /// Each binary on this machine that is the build that was profiled, with its lowest address.
    #[derive(Default)]
    pub struct Binaries(HashMap<(String, String), Option<(Symbols, u64)>>);

    impl Binaries {
        pub fn at(&mut self, library: &Library, address: u64) -> Option<Vec<SourceFrame>> {
            let key = (library.path.clone()?, library.code_id.clone()?);
            let found = self.0.entry(key).or_insert_with_key(|(path, build_id)| {
                let (path, binary) = open_build(path, Some(build_id)).ok()?;
                Some((Symbols::of(&path), binary.address_at(0)?))
            });
            let (symbols, base) = found.as_mut()?;
            Some(symbols.at(base.checked_add(address)?)).filter(|frames| !frames.is_empty())
        }
    }
}
