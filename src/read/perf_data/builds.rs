//! Finding the very build of a binary that was profiled. Another would give wrong names and lines.

use crate::native::Binary;
use std::fmt;
use std::path::PathBuf;

/// Why a binary cannot be used. It prints as a predicate.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Absence {
    Missing,
    Rebuilt,
}

impl fmt::Display for Absence {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(match self {
            Absence::Missing => "cannot be read on this machine",
            Absence::Rebuilt => "has another build id than when it was recorded",
        })
    }
}

/// The binary at `path` if it has this hexadecimal build id, or else the copy in perf's cache.
pub fn open_build(path: &str, build_id: Option<&str>) -> Result<(PathBuf, Binary), Absence> {
    let open = |path: PathBuf| {
        // Opening a pipe or a device could block.
        let binary = path.is_file().then(|| Binary::open(&path).ok()).flatten().ok_or(Absence::Missing)?;
        // perf cuts or pads an id to 20 bytes.
        let padded = |id: &str| format!("{id:0<40.40}");
        let found = binary.build_id().map(hexadecimal).unwrap_or_default();
        match build_id {
            Some(wanted) if padded(wanted) != padded(&found) => Err(Absence::Rebuilt),
            _ => Ok((path, binary)),
        }
    };
    let cached = || {
        let (first, rest) =
            build_id.filter(|id| id.bytes().all(|byte| byte.is_ascii_hexdigit()))?.split_at_checked(2)?;
        let name = if path == "[vdso]" { "vdso" } else { "elf" };
        open(std::env::home_dir()?.join(format!(".debug/.build-id/{first}/{rest}/{name}"))).ok()
    };
    open(path.into()).or_else(|absence| cached().ok_or(absence))
}

pub fn hexadecimal(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}
