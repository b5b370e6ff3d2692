//! Source lines from an assembly's portable PDB.

use crate::read::cursor::Cursor;
use crate::read::limits;
use flate2::read::DeflateDecoder;
use std::fs;
use std::io::Read;
use std::path::{Path, PathBuf};
use symbolic_ppdb::{PortablePdb, PortablePdbCache, PortablePdbCacheConverter};

/// Where the files that a process named are looked for.
#[derive(Debug, Default, Clone)]
pub struct Search {
    /// The first place to look.
    pub folder: Option<PathBuf>,
    /// The process's root folder, where that is not this one's.
    pub root: Option<PathBuf>,
}

impl Search {
    /// The files that may be `path`: in the folder, beside the assembly, or at the path itself.
    fn files(
        &self,
        path: &str,
        assembly: &str,
        extensions: &'static [&str],
    ) -> impl Iterator<Item = Vec<u8>> {
        let name = file_name(path);
        let in_root = |path: PathBuf| match &self.root {
            Some(root) => root.join(path.strip_prefix("/").unwrap_or(&path)),
            None => path,
        };
        let named = [Path::new(assembly).with_file_name(name), path.into()].map(in_root);
        let paths = self.folder.as_ref().map(|folder| folder.join(name)).into_iter().chain(named);
        paths.filter_map(move |path| read_local(path, extensions))
    }

    pub fn assemblies(&self, path: &str) -> impl Iterator<Item = Vec<u8>> {
        self.files(path, path, &["dll", "exe"])
    }
}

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
    /// The PDB with the right signature, as a file of its own or inside the assembly.
    pub fn find(reference: &PdbReference, search: &Search) -> Option<Pdb> {
        let PdbReference { assembly_path, build_path, signature } = reference;
        // The compiler records a bare file name for a PDB that it embeds.
        let may_be_embedded = file_name(build_path) == build_path;
        let assemblies = may_be_embedded.then(|| search.assemblies(assembly_path)).into_iter().flatten();
        let files = search.files(build_path, assembly_path, &["pdb"]);
        files
            .chain(assemblies.filter_map(|assembly| embedded(&assembly)))
            .find_map(|pdb| Pdb::parse(&pdb, *signature))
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

    pub fn file(&self, token: u32) -> Option<&str> {
        self.line(token, u32::MAX).map(|(file, _)| file)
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
