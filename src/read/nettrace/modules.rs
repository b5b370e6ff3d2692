//! The assemblies of a process and their methods, by the runtime's ids for them.

use super::assembly::Assembly;
use super::pdb::{Pdb, PdbReference, Search, file_name};
use crate::profile::Location;
use crate::read::cursor::Cursor;
use foldhash::HashMap;
use std::cell::OnceCell;

#[derive(Default)]
pub struct Modules {
    search: Search,
    modules: HashMap<u64, Module>,
    /// Each type's module and name.
    types: HashMap<u64, (u64, String)>,
    methods: HashMap<u64, Method>,
}

struct Module {
    name: String,
    reference: PdbReference,
    pdb: OnceCell<Option<Pdb>>,
    assembly: OnceCell<Option<Assembly>>,
}

/// Several kinds of event each tell part of this. An id or token of 0 is unknown.
#[derive(Default)]
struct Method {
    name: OnceCell<String>,
    module: u64,
    owner: u64,
    token: u32,
}

impl Modules {
    pub fn new(search: Search) -> Self {
        Modules { search, ..Modules::default() }
    }

    /// From `ModuleLoad`.
    pub fn add_module(&mut self, mut payload: Cursor) -> Option<()> {
        let (id, _assembly, _flags, _reserved) =
            (payload.u64()?, payload.u64()?, payload.u32()?, payload.u32()?);
        let (assembly_path, _native_path, _runtime) =
            (payload.wide_text()?, payload.wide_text()?, payload.u16()?);
        let (signature, _age, build_path) = (payload.array()?, payload.u32()?, payload.wide_text()?);
        let name = file_name(&assembly_path).trim_end_matches(".dll").trim_end_matches(".exe").to_owned();
        let reference = PdbReference { assembly_path, build_path, signature };
        self.modules.insert(id, Module { name, reference, pdb: OnceCell::new(), assembly: OnceCell::new() });
        Some(())
    }

    /// From `BulkType`.
    pub fn add_types(&mut self, mut payload: Cursor) -> Option<()> {
        let (count, _runtime) = (payload.u32()?, payload.u16()?);
        for _ in 0..count {
            let (id, module, _token_and_flags) = (payload.u64()?, payload.u64()?, payload.bytes(9)?);
            self.types.insert(id, (module, payload.wide_text()?));
            let argument_count = payload.u32()?;
            payload.bytes(8 * u64::from(argument_count))?;
        }
        Some(())
    }

    /// From `MethodDetails`.
    pub fn add_details(&mut self, mut payload: Cursor) -> Option<()> {
        let method = self.methods.entry(payload.u64()?).or_default();
        (method.owner, method.token) = (payload.u64()?, payload.u32()?);
        Some(())
    }

    /// Takes a type's and a method's name from the payload, and passes over the signature.
    pub fn add_name(&mut self, id: u64, payload: &mut Cursor) -> Option<()> {
        let (type_name, name, _signature) =
            (payload.wide_text()?, payload.wide_text()?, payload.wide_text()?);
        self.methods.entry(id).or_default().name = full_name(&type_name, &name).into();
        Some(())
    }

    pub fn add_token(&mut self, id: u64, module: u64, token: u32) {
        let method = self.methods.entry(id).or_default();
        (method.module, method.token) = (module, token);
    }

    /// A method at an IL offset. Without one it has no line, but a file if its PDB is at hand.
    pub fn location(&self, method: u64, il_offset: Option<u32>) -> Option<Location<'_>> {
        let method = self.methods.get(&method)?;
        let Some(module) = self.module(method) else { return Some(Location::named(method.name.get()?)) };
        let name = match method.name.get() {
            Some(name) => name,
            None => {
                let name = full_name(
                    &self.types.get(&method.owner)?.1,
                    module.assembly(&self.search)?.name(method.token)?,
                );
                method.name.get_or_init(|| name)
            }
        };
        let pdb = module.pdb(&self.search);
        let file = pdb.and_then(|pdb| pdb.file(method.token)).unwrap_or_default();
        let line = pdb.zip(il_offset).and_then(|(pdb, offset)| pdb.line(method.token, offset));
        let (file, line) = line.unwrap_or((file, 0));
        Some(Location { name, module: &module.name, file, line, first_line: 0 })
    }

    /// The IL offset of the call that inlined `callee`, where the caller's code leaves no doubt: all
    /// its calls of that name are on one line, or each was inlined, in order. `inlined` has all that
    /// were inlined into it, and `callee` is an index there.
    pub fn call_offset(&self, caller: u64, inlined: &[u64], callee: usize) -> Option<u32> {
        let caller = self.methods.get(&caller)?;
        let module = self.module(caller)?;
        let (pdb, assembly) = (module.pdb(&self.search)?, module.assembly(&self.search)?);
        let name_of = |&method: &u64| self.location(method, None).map(|location| own_name(location.name));
        let name = name_of(inlined.get(callee)?)?;
        let calls = assembly.calls(caller.token, name);
        let line = |&call: &u32| pdb.line(caller.token, call);
        if calls.iter().all(|call| line(call) == line(&calls[0])) {
            return calls.first().copied();
        }
        let count = |methods: &[u64]| methods.iter().filter(|method| name_of(method) == Some(name)).count();
        (count(inlined) == calls.len()).then(|| calls[count(&inlined[..callee])])
    }

    fn module(&self, method: &Method) -> Option<&Module> {
        self.modules.get(&method.module).or_else(|| self.modules.get(&self.types.get(&method.owner)?.0))
    }

    /// The PDBs that `location` looked for in vain, apart from those of .NET itself.
    pub fn missing_pdbs(&self) -> impl Iterator<Item = String> {
        let missing = self.modules.values().filter(|module| matches!(module.pdb.get(), Some(None)));
        missing.filter(|module| !module.is_part_of_dotnet()).map(|module| format!("{}.pdb", module.name))
    }
}

impl Module {
    fn is_part_of_dotnet(&self) -> bool {
        let is_in_sdk = self.reference.assembly_path.replace('\\', "/").contains("dotnet/sdk/");
        is_in_sdk || self.name.starts_with("System.") || self.name.starts_with("Microsoft.")
    }

    fn pdb(&self, search: &Search) -> Option<&Pdb> {
        self.pdb.get_or_init(|| Pdb::find(&self.reference, search)).as_ref()
    }

    /// The assembly must be the build that ran, which holds its PDB's signature.
    fn assembly(&self, search: &Search) -> Option<&Assembly> {
        let PdbReference { assembly_path, signature, .. } = &self.reference;
        let is_same_build = |assembly: &Vec<u8>| memchr::memmem::find(assembly, signature).is_some();
        let read = || Assembly::read(search.assemblies(assembly_path).find(is_same_build)?);
        self.assembly.get_or_init(read).as_ref()
    }
}

/// `Type.Method`, without type arguments, so that the instances of a generic are one function.
fn full_name(type_name: &str, name: &str) -> String {
    let type_name = type_name.split('[').next().unwrap_or(type_name);
    if type_name.is_empty() { name.to_owned() } else { format!("{type_name}.{name}") }
}

/// A full name without its type. A constructor's own name is `.ctor`.
fn own_name(name: &str) -> &str {
    let dot = name.rfind("..").or(name.rfind('.'));
    &name[dot.map_or(0, |dot| dot + 1)..]
}

/// The first few of some missing PDBs, for a note.
pub fn list_pdbs(names: impl Iterator<Item = String>) -> Option<String> {
    const LISTED: usize = 3;
    let names: std::collections::BTreeSet<_> = names.collect();
    let more = (names.len() > LISTED).then_some("...");
    let listed: Vec<_> = names.iter().map(String::as_str).take(LISTED).chain(more).collect();
    (!listed.is_empty()).then(|| listed.join(", "))
}
