//! From a code address to a method and line, by the runtime's method and module events and the
//! portable PDBs. The payloads are those of `ClrEtwAll.man` in dotnet/runtime.

use super::cursor::Cursor;
use super::events::{Event, Provider};
use super::pdb::{Pdb, PdbReference, file_name};
use crate::profile::Location;
use foldhash::HashMap;
use std::cell::OnceCell;
use std::collections::BTreeMap;
use std::path::PathBuf;

/// The compiled methods of one process.
#[derive(Default)]
pub struct CodeMap {
    /// The first place to look for PDBs.
    pdb_folder: Option<PathBuf>,
    modules: HashMap<u64, Module>,
    methods: HashMap<u64, Method>,
    /// By start address. A method has one for each time that it was compiled.
    bodies: BTreeMap<u64, Body>,
    /// A body and its offsets come as separate events on one thread, so they are paired by thread
    /// and method. These hold the one that came first.
    latest_bodies: HashMap<(u64, u64), u64>,
    early_offsets: HashMap<(u64, u64), Vec<Offset>>,
}

struct Module {
    name: String,
    reference: PdbReference,
    pdb: OnceCell<Option<Pdb>>,
}

struct Method {
    name: String,
    module: u64,
    token: u32,
}

struct Body {
    size: u32,
    method: u64,
    /// In order of native offset.
    offsets: Vec<Offset>,
}

/// The native code from this offset on was made from the IL at that one.
#[derive(Clone, Copy)]
struct Offset {
    native: u32,
    il: u32,
}

const PROLOG: u32 = -2_i32 as u32;
/// From this one up, IL offsets are marks: epilog, prolog and no mapping.
const FIRST_MARK: u32 = -3_i32 as u32;

impl CodeMap {
    pub fn new(pdb_folder: Option<PathBuf>) -> Self {
        CodeMap { pdb_folder, ..CodeMap::default() }
    }

    /// Learns from an event about code and ignores any other. `None` if the event is damaged.
    pub fn absorb(&mut self, event: &Event) -> Option<()> {
        let (thread, payload) = (event.thread.thread, event.payload);
        match (event.kind.provider, event.kind.id) {
            (Provider::Runtime, 152) | (Provider::Rundown, 153 | 154) => self.add_module(payload),
            (Provider::Runtime | Provider::Rundown, 143) | (Provider::Rundown, 144) => {
                self.add_body(thread, payload)
            }
            (Provider::Runtime, 190) | (Provider::Rundown, 149) => {
                let (method, offsets) = read_offsets(payload)?;
                if let Some(body) =
                    self.latest_bodies.get(&(thread, method)).and_then(|at| self.bodies.get_mut(at))
                {
                    body.offsets = offsets;
                }
                Some(())
            }
            (Provider::Rundown, 150) => {
                let (method, offsets) = read_offsets(payload)?;
                self.early_offsets.insert((thread, method), offsets);
                Some(())
            }
            _ => Some(()),
        }
    }

    fn add_module(&mut self, mut payload: Cursor) -> Option<()> {
        let (id, _assembly, _flags, _reserved) =
            (payload.u64()?, payload.u64()?, payload.u32()?, payload.u32()?);
        let (assembly_path, _native_path, _runtime) =
            (payload.wide_text()?, payload.wide_text()?, payload.u16()?);
        let (signature, _age, build_path) = (payload.array()?, payload.u32()?, payload.wide_text()?);
        let name = file_name(&assembly_path).trim_end_matches(".dll").trim_end_matches(".exe").to_owned();
        let reference = PdbReference { assembly_path, build_path, signature };
        self.modules.insert(id, Module { name, reference, pdb: OnceCell::new() });
        Some(())
    }

    fn add_body(&mut self, thread: u64, mut payload: Cursor) -> Option<()> {
        let (method, module, start, size) = (payload.u64()?, payload.u64()?, payload.u64()?, payload.u32()?);
        let (token, _flags) = (payload.u32()?, payload.u32()?);
        let name = method_name(&payload.wide_text()?, &payload.wide_text()?);
        self.methods.insert(method, Method { name, module, token });
        let offsets = self.early_offsets.remove(&(thread, method)).unwrap_or_default();
        let is_known =
            self.bodies.get(&start).is_some_and(|known| (known.method, known.size) == (method, size));
        if !is_known || !offsets.is_empty() {
            self.bodies.insert(start, Body { size, method, offsets });
        }
        self.latest_bodies.insert((thread, method), start);
        Some(())
    }

    /// The method and line of the instruction at `address`. For a caller, give the return address
    /// less one.
    pub fn locate(&self, address: u64) -> Option<Location<'_>> {
        let (start, body) = self.bodies.range(..=address).next_back()?;
        let native = u32::try_from(address - start).ok().filter(|&offset| offset < body.size)?;
        let passed = body.offsets.partition_point(|offset| offset.native <= native);
        self.location(body.method, body.offsets[..passed].last().map(|offset| offset.il))
    }

    fn location(&self, method: u64, il_offset: Option<u32>) -> Option<Location<'_>> {
        let method = self.methods.get(&method)?;
        let Some(module) = self.modules.get(&method.module) else {
            return Some(Location::named(&method.name));
        };
        let pdb = module.pdb.get_or_init(|| Pdb::find(&module.reference, self.pdb_folder.as_deref()));
        let line = pdb.as_ref().zip(il_offset).and_then(|(pdb, offset)| pdb.line(method.token, offset));
        let (file, line) = line.unwrap_or_default();
        Some(Location { name: &method.name, module: &module.name, file, line, first_line: 0 })
    }

    /// The PDBs that `locate` looked for in vain, apart from those of .NET itself.
    pub fn missing_pdbs(&self) -> Vec<String> {
        let is_platform = |name: &str| name.starts_with("System.") || name.starts_with("Microsoft.");
        let missing = self.modules.values().filter(|module| matches!(module.pdb.get(), Some(None)));
        let missing = missing.filter(|module| !is_platform(&module.name));
        let mut names: Vec<_> = missing.map(|module| format!("{}.pdb", module.name)).collect();
        names.sort();
        names
    }
}

fn read_offsets(mut payload: Cursor) -> Option<(u64, Vec<Offset>)> {
    let (method, _version, _extent, count) = (payload.u64()?, payload.u64()?, payload.u8()?, payload.u16()?);
    let mut il_column = Cursor(payload.bytes(4 * usize::from(count))?);
    let mut offsets = Vec::new();
    for _ in 0..count {
        match (payload.u32()?, il_column.u32()?) {
            (native, PROLOG) => offsets.push(Offset { native, il: 0 }),
            // Code without a statement of its own counts with the statement before it.
            (_, FIRST_MARK..) => {}
            (native, il) => offsets.push(Offset { native, il }),
        }
    }
    offsets.sort_by_key(|offset| offset.native);
    Some((method, offsets))
}

/// `Type.Method`, without type arguments, so that the instances of a generic are one function.
fn method_name(type_name: &str, name: &str) -> String {
    let type_name = type_name.split('[').next().unwrap_or(type_name);
    if type_name.is_empty() { name.to_owned() } else { format!("{type_name}.{name}") }
}
