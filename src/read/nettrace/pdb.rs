//! Source lines from an assembly's portable PDB.

use super::cursor::Cursor;
use crate::read::limits;
use flate2::read::DeflateDecoder;
use std::fs;
use std::io::Read;
use std::path::{Path, PathBuf};
use symbolic_ppdb::{PortablePdb, PortablePdbCache, PortablePdbCacheConverter};

/// What the runtime says about an assembly's PDB. The paths may be those of another machine.
#[derive(Debug, Default, Clone, PartialEq)]
pub struct PdbReference {
    pub assembly_path: String,
    pub build_path: String,
    pub signature: [u8; 16],
}

/// The sequence points of one assembly, in the form that `PortablePdbCache` searches.
pub struct Pdb(Vec<u8>);

impl Pdb {
    /// The PDB with the right signature: in `folder`, beside the assembly, where it was built, or
    /// inside the assembly.
    pub fn find(reference: &PdbReference, folder: Option<&Path>) -> Option<Pdb> {
        let places = |path: &str| {
            let name = file_name(path);
            let beside_assembly = Path::new(&reference.assembly_path).with_file_name(name);
            folder.map(|folder| folder.join(name)).into_iter().chain([beside_assembly, path.into()])
        };
        let matching = |bytes: Vec<u8>| Pdb::parse(&bytes, reference.signature);
        places(&reference.build_path)
            .filter_map(|path| read_local(path, &["pdb"]))
            .find_map(matching)
            .or_else(|| {
                // The compiler records a bare file name for a PDB that it embeds.
                let may_be_embedded = file_name(&reference.build_path) == reference.build_path;
                let paths = places(&reference.assembly_path).filter(|_| may_be_embedded);
                let assemblies = paths.filter_map(|path| read_local(path, &["dll", "exe"]));
                assemblies.filter_map(|assembly| embedded(&assembly)).find_map(matching)
            })
    }

    fn parse(bytes: &[u8], signature: [u8; 16]) -> Option<Pdb> {
        let pdb = PortablePdb::parse(bytes).ok()?;
        pdb.pdb_id().filter(|id| id.uuid().to_bytes_le() == signature)?;
        let (mut converter, mut cache) = (PortablePdbCacheConverter::new(), Vec::new());
        converter.process_portable_pdb(&pdb).ok()?;
        converter.serialize(&mut cache).ok()?;
        Some(Pdb(cache))
    }

    /// The file and line of the statement at an IL offset in the method with this metadata token.
    pub fn line(&self, token: u32, il_offset: u32) -> Option<(&str, u32)> {
        let row = token & 0xff_ffff;
        let found = PortablePdbCache::parse(&self.0).ok()?.lookup(row, il_offset)?;
        Some((found.file_name, found.line))
    }
}

/// The last part of a Windows or Unix path.
pub fn file_name(path: &str) -> &str {
    path.rsplit(['/', '\\']).next().unwrap_or(path)
}

/// The path comes from the trace, so it may name a device, a pipe or a share on another host.
fn read_local(path: PathBuf, extensions: &[&str]) -> Option<Vec<u8>> {
    let is_share = matches!(path.as_os_str().as_encoded_bytes(), [b'\\' | b'/', b'\\' | b'/', ..]);
    let extension = path.extension()?;
    if is_share || !extensions.iter().any(|&wanted| extension.eq_ignore_ascii_case(wanted)) {
        return None;
    }
    fs::metadata(&path).ok().filter(|file| file.is_file() && file.len() < limits::WHOLE_BYTES)?;
    fs::read(path).ok()
}

/// An embedded PDB is a signature, its size and its deflated bytes, after the assembly's code.
fn embedded(assembly: &[u8]) -> Option<Vec<u8>> {
    let start = memchr::memmem::rfind(assembly, b"MPDB")?;
    let mut entry = Cursor(&assembly[start + 4..]);
    let size = limits::WHOLE_BYTES.min(entry.u32()?.into());
    let mut pdb = Vec::new();
    DeflateDecoder::new(entry.0).take(size).read_to_end(&mut pdb).ok()?;
    Some(pdb)
}
