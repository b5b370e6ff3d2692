//! The frames at each sampled address, looked up once.

use super::builds::{Absence, open_build};
use super::symbol_list::{SymbolList, map_path};
use crate::native::{Binary, SourceFrame, Symbols};
use crate::profile::FrameId;
use crate::profile::{Builder, Capture, Frames, Location, StackId, UNKNOWN};
use crate::read::perf_script::names::{intern_symbol, module_name};
use foldhash::HashMap;
use foldhash::fast::RandomState;
use indexmap::IndexMap;
use std::ops::Range;
use std::path::PathBuf;
use std::rc::Rc;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct ModuleId(u32);

/// Whose symbols name an address.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Owner {
    Kernel,
    /// The address is the binary's own.
    Module(ModuleId),
    /// The process with this id, for code that it generated.
    Process(i32),
}

struct Module {
    build: Result<(PathBuf, Rc<Binary>), Absence>,
    symbols: Option<Symbols>,
    is_sampled: bool,
}

#[derive(Default)]
pub struct Names {
    /// By path and build id.
    modules: IndexMap<(String, Option<String>), Module, RandomState>,
    generated: HashMap<i32, SymbolList>,
    pub kernel: Kernel,
    known: HashMap<(Owner, u64), Range<u32>>,
    /// Outermost first for each address.
    frames: Vec<FrameId>,
}

impl Names {
    pub fn module(&mut self, path: &str, build_id: Option<String>) -> (ModuleId, Option<Rc<Binary>>) {
        let entry = self.modules.entry((module_name(path).to_owned(), build_id));
        let id = ModuleId(entry.index() as u32);
        let module = entry.or_insert_with_key(|(path, build_id)| {
            let build = open_build(path, build_id.as_deref()).map(|(path, binary)| (path, Rc::new(binary)));
            Module { build, symbols: None, is_sampled: false }
        });
        (id, module.build.as_ref().ok().map(|(_, binary)| binary.clone()))
    }

    /// The stack in which `caller` has reached an address.
    pub fn push(&mut self, caller: StackId, owner: Owner, address: u64, builder: &mut Builder) -> StackId {
        let range = self.known.get(&(owner, address)).cloned().unwrap_or_else(|| {
            let start = self.frames.len() as u32;
            self.look_up(owner, address, &mut builder.frames);
            self.known.entry((owner, address)).or_insert(start..self.frames.len() as u32).clone()
        });
        let frames = &self.frames[range.start as usize..range.end as usize];
        frames.iter().fold(caller, |stack, &frame| builder.stacks.push(stack, frame))
    }

    fn look_up(&mut self, owner: Owner, address: u64, frames: &mut Frames) {
        let named = |name: Option<&str>| {
            Vec::from_iter(name.map(|name| SourceFrame { name: name.into(), ..Default::default() }))
        };
        let (module, mut found) = match owner {
            Owner::Kernel => ("[kernel]", named(self.kernel.name_at(address))),
            Owner::Process(pid) => {
                let name =
                    self.generated.entry(pid).or_insert_with(|| SymbolList::of_process(pid)).name_at(address);
                (if name.is_some() { &map_path(pid) } else { "" }, named(name))
            }
            Owner::Module(ModuleId(index)) => {
                let ((path, _), module) =
                    self.modules.get_index_mut(index as usize).expect("ids come from this map");
                (path.as_str(), module.at(address))
            }
        };
        found.extend(found.is_empty().then(|| SourceFrame { name: UNKNOWN.into(), ..Default::default() }));
        self.frames.extend(found.iter().map(|SourceFrame { name, file, line }| {
            intern_symbol(Location { name, module, file, line: *line, first_line: 0 }, frames)
        }));
    }

    pub fn report(&self, capture: &mut Capture) {
        const MOST_WARNINGS: usize = 5;
        let sampled =
            self.modules.iter().filter(|((path, _), module)| module.is_sampled && path.starts_with('/'));
        let mut absent = sampled.filter_map(|((path, _), module)| Some((path, module.build.as_ref().err()?)));
        for (path, absence) in absent.by_ref().take(MOST_WARNINGS) {
            capture.warn(format!(
                "{path} {absence}, so its frames have no names. Record again, or restore that build"
            ));
        }
        if let more @ 1.. = absent.count() {
            capture.warn(format!("{more} more binaries are missing or rebuilt"));
        }
        if self.kernel.symbols.as_ref().is_some_and(Option::is_none) {
            capture.warn(
                "kernel frames have no names: that takes the same kernel, and addresses in /proc/kallsyms",
            );
        }
    }
}

impl Module {
    fn at(&mut self, address: u64) -> Vec<SourceFrame> {
        self.is_sampled = true;
        let Ok((path, _)) = &self.build else { return Vec::new() };
        self.symbols.get_or_insert_with(|| Symbols::of(path)).at(address)
    }
}

#[derive(Default)]
pub struct Kernel {
    pub release: Option<String>,
    /// A symbol and its address when recorded. The kernel moves at each boot.
    pub anchor: Option<(String, u64)>,
    /// Once needed: the running kernel's symbols and how far they have moved, if they apply.
    symbols: Option<Option<(SymbolList, u64)>>,
}

impl Kernel {
    fn name_at(&mut self, address: u64) -> Option<&str> {
        let load = || {
            let running = std::fs::read_to_string("/proc/sys/kernel/osrelease").ok()?;
            let (name, recorded) =
                self.anchor.as_ref().filter(|_| self.release.as_deref() == Some(running.trim()))?;
            let symbols = SymbolList::of_kernel();
            let moved = symbols.address_of(name).filter(|_| *recorded > 0)?.wrapping_sub(*recorded);
            Some((symbols, moved))
        };
        let (symbols, moved) = self.symbols.get_or_insert_with(load).as_ref()?;
        symbols.name_at(address.wrapping_add(*moved))
    }
}
