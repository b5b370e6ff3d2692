//! The binaries that the program's processes have loaded, each opened once, and the places in them.

use super::Process;
use super::naming::{Job, Module, Namer};
use super::process::CodeMapping;
use super::recorder::SharedWriter;
use crate::native::Binary;
use crate::store::recording::Place;
use foldhash::HashMap;
use nix::sys::memfd::{MFdFlags, memfd_create};
use std::fs::{self, File};
use std::io::Write;
use std::os::unix::fs::{FileExt, MetadataExt};
use std::path::Path;
use std::rc::Rc;
use std::sync::Arc;

const VDSO: &str = "[vdso]";

/// A file's device, inode and time of change. All zero for the vDSO.
type FileId = (u64, u64, i64, i64);

#[derive(Default)]
pub struct Binaries {
    by_file: HashMap<FileId, Option<Rc<Binary>>>,
    modules: HashMap<*const Binary, Arc<Module>>,
    places: HashMap<(*const Binary, u64), Place>,
}

impl Binaries {
    /// The binary behind a mapping, if that is an ELF file that can still be found.
    pub fn open(&mut self, process: &Process, mapping: &CodeMapping) -> Option<Rc<Binary>> {
        if mapping.path == Path::new(VDSO) {
            return self.load(FileId::default(), &mapping.path, || copy_vdso(process, mapping));
        }
        // After a rebuild the path has another file, but the executable's stays reachable. Some file
        // systems show another inode in `maps`, so for an unchanged path the inode is not checked.
        let candidates = [process.outside(&mapping.path), process.file("exe")];
        let files = candidates.iter().filter_map(|path| Some((path, fs::metadata(path).ok()?)));
        let mut files = files.filter(|(_, file)| file.is_file() && mapping.inode != 0);
        let (path, file) = match mapping.is_deleted {
            true => files.find(|(_, file)| file.ino() == mapping.inode)?,
            false => files.next().filter(|(path, _)| **path == candidates[0])?,
        };
        let id = (file.dev(), file.ino(), file.mtime(), file.mtime_nsec());
        self.load(id, &mapping.path, || File::open(path).ok())
    }

    fn load(&mut self, id: FileId, path: &Path, open: impl FnOnce() -> Option<File>) -> Option<Rc<Binary>> {
        if let Some(known) = self.by_file.get(&id) {
            return known.clone();
        }
        let module = Module { path: path.to_owned(), file: open()? };
        let binary = Binary::open(&module.held_path()).ok().map(Rc::new);
        self.modules.extend(binary.as_ref().map(|binary| (Rc::as_ptr(binary), Arc::new(module))));
        self.by_file.insert(id, binary.clone());
        binary
    }

    /// The place at an address of a binary that was opened here. A new one is sent off to be named.
    pub fn place(
        &mut self,
        binary: &Rc<Binary>,
        address: u64,
        writer: &SharedWriter,
        namer: &Namer,
    ) -> Place {
        let binary = Rc::as_ptr(binary);
        *self.places.entry((binary, address)).or_insert_with(|| {
            let place = writer.lock().new_place();
            namer.send(Job::Name { place, module: self.modules[&binary].clone(), address });
            place
        })
    }
}

/// The kernel's library has no file, and is the same in every process.
fn copy_vdso(process: &Process, mapping: &CodeMapping) -> Option<File> {
    let mut bytes = vec![0; (mapping.range.end - mapping.range.start) as usize];
    File::open(process.file("mem")).ok()?.read_exact_at(&mut bytes, mapping.range.start).ok()?;
    let mut copy = File::from(memfd_create("vdso", MFdFlags::MFD_CLOEXEC).ok()?);
    copy.write_all(&bytes).ok()?;
    Some(copy)
}
