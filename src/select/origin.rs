//! Whose code a frame is, guessed from its path, module and name.

use super::libraries::*;
use super::waits;
use crate::profile::{FrameId, Location, Profile, StackId, TextId, UNKNOWN, names};

/// Ordered by how likely it is that the user can edit the code.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Origin {
    /// A frame that a profiler made up, or one without a name.
    Pseudo,
    Runtime,
    Dependency,
    Own,
}

/// The origin of every frame.
pub fn origins(profile: &Profile) -> Vec<Origin> {
    let frames = &profile.frames;
    let mut guesser =
        Guesser { profile, paths: vec![None; frames.text_count()], modules: vec![None; frames.text_count()] };
    let mut by_function: Vec<Option<(TextId, Origin)>> = vec![None; frames.function_ids().len()];
    let guess = |id: FrameId| {
        let frame = frames.frame(id);
        let known = &mut by_function[frame.function.index()];
        known.take_if(|(file, _)| *file != frame.file);
        known.get_or_insert_with(|| (frame.file, guesser.origin(id))).1
    };
    let mut origins: Vec<_> = frames.ids().map(guess).collect();
    claim_own_files(profile, &mut origins);
    mark_kernel(profile, &mut origins);
    let is_located = |location: Location| !location.file.is_empty() || location.line > 0;
    keep_better_evidence(profile, &mut origins, is_located);
    if frames.function_ids().any(|id| is_managed(frames.name(id))) {
        keep_better_evidence(profile, &mut origins, |location| {
            is_qualified(location.name) || is_located(location)
        });
    }
    origins
}

/// Remembers the verdict on each path and module, since many frames share one.
struct Guesser<'p> {
    profile: &'p Profile,
    paths: Vec<Option<Option<Origin>>>,
    modules: Vec<Option<Option<Origin>>>,
}

impl Guesser<'_> {
    fn origin(&mut self, id: FrameId) -> Origin {
        let frames = &self.profile.frames;
        let (frame, location) = (frames.frame(id), frames.location(id));
        let is_nameless = location.name == UNKNOWN || location.name.starts_with("0x");
        let is_placed = !location.file.is_empty() || is_nameless && !location.module.is_empty();
        if !is_placed && (is_nameless || location.name.is_empty() || names::is_pseudo(location.name)) {
            return Origin::Pseudo;
        }
        let module = frames.function(frame.function).module;
        let by_module = *self.modules[module.index()].get_or_insert_with(|| module_origin(location.module));
        let by_path = *self.paths[frame.file.index()].get_or_insert_with(|| path_origin(location.file));
        match (by_path, by_module) {
            _ if is_go_standard_library(location) => Origin::Runtime,
            (Some(library), _) if library != Origin::Own => library,
            (_, Some(library)) => library,
            (Some(own), _) => own,
            // Code without symbols cannot be edited, but may be all there is to rank.
            (None, None) if is_nameless => Origin::Dependency,
            (None, None) => name_origin(location),
        }
    }
}

/// In lower case with forward slashes, and starting with one, so that tables can match whole folders.
fn normal_path(path: &str) -> String {
    let mut normal = ["/", &path.replace('\\', "/")].concat();
    normal.make_ascii_lowercase();
    normal
}

fn library_path(normal: &str) -> Option<Origin> {
    let is_windows_python = normal.split_once("/python3").is_some_and(|(_, rest)| rest.contains("/lib/"));
    if DEPENDENCY_PATHS.any_in_path(normal) {
        Some(Origin::Dependency)
    } else {
        (RUNTIME_PATHS.any_in_path(normal) || is_windows_python).then_some(Origin::Runtime)
    }
}

/// A whole path outside every library's folder is own code. A relative one leaves it to the name.
fn path_origin(path: &str) -> Option<Origin> {
    if path.is_empty() {
        return None;
    }
    let first_folder = path.split(['/', '\\']).next().unwrap_or(path);
    let is_glibc = matches!(first_folder, "." | "..")
        && path.split('/').nth(1).is_some_and(|folder| GLIBC_FOLDERS.has(folder));
    let import_name = if path.ends_with(".py") { first_folder.trim_end_matches(".py") } else { "" };
    let is_rust_library = first_folder == "library" && path.ends_with(".rs");
    let is_script = [".py", ".js", ".mjs", ".cjs", ".ts", ".rb"].iter().any(|ending| path.ends_with(ending));
    library_path(&normal_path(path)).or(match () {
        _ if is_glibc
            || is_rust_library
            || PYTHON_MODULES.has(import_name)
            || path.starts_with("internal/") && is_script =>
        {
            Some(Origin::Runtime)
        }
        _ if PYTHON_PACKAGES.has(import_name) => Some(Origin::Dependency),
        _ if is_script || first_folder.is_empty() || first_folder.ends_with(':') => Some(Origin::Own),
        _ => None,
    })
}

fn module_origin(module: &str) -> Option<Origin> {
    if module.is_empty() {
        return None;
    }
    let normal = normal_path(module);
    let file = normal.rsplit('/').next().unwrap_or_default();
    let stem = file.trim_start_matches('[').split(['.', '-', ']']).next().unwrap_or_default();
    // perf writes the kernel and its modules in brackets.
    let is_kernel =
        file.starts_with('[') && !matches!(stem, "unknown" | "anon" | "jit") || file.contains(".ko");
    let is_runtime = is_kernel || RUNTIME_MODULES.has(stem) || stem.starts_with("libsystem_");
    // macOS tools give no folders, and nearly all the libraries named like this are the system's.
    let is_apples = file.starts_with("lib") && file.ends_with(".dylib") && !module.contains('/');
    library_path(&normal)
        .or(is_runtime.then_some(Origin::Runtime))
        .or(is_apples.then_some(Origin::Dependency))
}

/// Go's standard library can be installed anywhere, but its folders repeat its import paths.
fn is_go_standard_library(location: Location) -> bool {
    let is_go = location.file.ends_with(".go") || location.file.ends_with(".s");
    let name = Some(location.name).filter(|_| is_go || location.file.is_empty());
    let Some((package, _)) = name.and_then(|name| name.split_once('.')) else { return false };
    let is_standard = || GO_PACKAGES.has(package.split('/').next().unwrap_or(package));
    match is_go.then(|| location.file.rsplit_once('/')).flatten() {
        Some((folder, _)) => {
            is_standard()
                && (folder.ends_with(&format!("src/{package}"))
                    || folder == package
                    || folder.ends_with("runtime"))
        }
        _ => location.file.is_empty() && is_standard(),
    }
}

fn name_origin(location: Location) -> Origin {
    let name = location.name.trim_start_matches(['<', '&']);
    // A JVM's map for perf spells classes as signatures: `Ljava/util/HashMap;::get`.
    let name = name.strip_prefix('L').filter(|name| name.contains('/')).unwrap_or(name);
    let is_separator = |character| matches!(character, '.' | ':' | '/' | '#');
    let (first, rest) = name.split_once(is_separator).unwrap_or((name, ""));
    // A C++ name may start with its return type.
    let first = first.split(['<', '(']).next().and_then(|first| first.rsplit(' ').next()).unwrap_or(first);
    let two = || format!("{first}.{}", rest.split(is_separator).next().unwrap_or_default());
    let is_reversed_domain = first.len() <= 8 && first.starts_with(|c: char| c.is_ascii_lowercase());
    let is_in = |table: &super::Words| {
        !rest.is_empty() && (table.has(first) || is_reversed_domain && table.has(&two()))
    };
    let is_c_function = || {
        let plain = name.split(['(', '@']).next().unwrap_or(name);
        RUNTIME_FUNCTIONS.has(plain) || waits::is_system_call(plain) || plain.starts_with("operator ")
    };
    let is_unplaced = location.file.is_empty();
    if is_in(&RUNTIME_NAMESPACES)
        || name.starts_with("__")
        || is_unplaced && (RUNTIME_PREFIXES.any_starts(name) || is_c_function())
    {
        Origin::Runtime
    } else if is_in(&DEPENDENCY_NAMESPACES) {
        Origin::Dependency
    } else {
        Origin::Own
    }
}

/// Whether a name shows the JVM or .NET, where every method has a type.
fn is_managed(name: &str) -> bool {
    ["java.", "java/", "Ljava/", "System."].iter().any(|start| name.starts_with(start))
        || name.ends_with(".MoveNext")
}

/// Debuggers name an inlined lambda after the library template that it was inlined into, but its
/// line is still in a source file that holds own functions.
fn claim_own_files(profile: &Profile, origins: &mut [Origin]) {
    let frames = &profile.frames;
    let is_source =
        |file| [".c", ".cc", ".cpp", ".cxx"].iter().any(|ending| frames.text(file).ends_with(ending));
    let mut is_own = vec![false; frames.text_count()];
    frames.ids().for_each(|id| is_own[frames.frame(id).file.index()] |= origins[id.index()] == Origin::Own);
    for (id, file) in frames.ids().map(|id| (id, frames.frame(id).file)) {
        if origins[id.index()] != Origin::Own
            && is_own[file.index()]
            && is_source(file)
            && frames.location(id).name.starts_with("std::")
        {
            origins[id.index()] = Origin::Own;
        }
    }
}

/// Whether a name is a managed method's, as against one of the virtual machine's own C++.
fn is_qualified(name: &str) -> bool {
    name.contains('/') || name.contains('.') && !name.contains("::")
}

/// Folded stacks do not mark kernel functions, but only the kernel runs below its entry points.
fn mark_kernel(profile: &Profile, origins: &mut [Origin]) {
    let is_entry = |id: FrameId| {
        let frame = profile.frames.frame(id);
        frame.line == 0 && KERNEL_ENTRIES.any_starts(profile.frames.name(frame.function))
    };
    let entries: Vec<_> = profile.frames.ids().map(is_entry).collect();
    if entries.contains(&true) {
        let inside = profile.stacks.holding(|frame| entries[frame.index()]);
        for stack in profile.stacks.ids().filter(|stack| inside[stack.index()]) {
            let origin = &mut origins[profile.stacks.frame(stack).index()];
            *origin = (*origin).min(Origin::Runtime);
        }
    }
}

/// Where most samples have own frames with good evidence (a source file, say), the frames that
/// passed for own code only because nothing was known about them are a library's.
fn keep_better_evidence(profile: &Profile, origins: &mut [Origin], is_good: impl Fn(Location) -> bool) {
    let own = |id: &FrameId| origins[id.index()] == Origin::Own;
    let good: Vec<_> =
        profile.frames.ids().map(|id| own(&id) && is_good(profile.frames.location(id))).collect();
    let doubtful: Vec<_> = profile.frames.ids().filter(|id| own(id) && !good[id.index()]).collect();
    if doubtful.is_empty() || !good.contains(&true) {
        return;
    }
    let with_good = profile.stacks.holding(|frame| good[frame.index()]);
    let with_any = profile.stacks.holding(|frame| own(&frame));
    let count = |holds: &[bool]| {
        let held = |stack: StackId| holds[stack.index()];
        profile.samples.iter().filter(|sample| held(sample.stack)).map(|sample| sample.weight).sum::<f64>()
    };
    if count(&with_good) >= count(&with_any) / 4.0 {
        doubtful.into_iter().for_each(|id| origins[id.index()] = Origin::Dependency);
    }
}

#[cfg(test)]
mod tests {
    use super::Origin::*;
    use super::*;
    use crate::profile::{Builder, Sample};

    fn origins_of(stack: &[(&str, &str, &str)]) -> Vec<Origin> {
        let mut builder = Builder::default();
        let locations =
            stack.iter().map(|&(name, file, module)| Location { name, file, module, ..Location::default() });
        let frames: Vec<_> = locations.map(|location| builder.frames.intern(location)).collect();
        builder.samples.push(Sample::of(builder.stacks.intern(frames)));
        origins(&builder.finish())
    }

    #[test]
    fn each_language_has_its_runtime_dependencies_and_own_code_told_apart() {
        for (name, file, module, expected) in [
            ("_int_malloc", "./malloc/malloc.c", "", Runtime),
            ("scan", "./src/scan.c", "", Own),
            ("read", "src/io.c", "", Own),
            ("read", "", "", Runtime),
            ("parse", "", "/usr/lib/x86_64-linux-gnu/libxml2.so.2", Runtime),
            ("parse", "", "/home/dev/app/libparse.so", Own),
            ("tcp_sendmsg", "", "[kernel.kallsyms]", Runtime),
            ("void std::sort<int*>(int*, int*)", "", "app", Runtime),
            ("std::hash<Trip>::operator()", "/home/dev/app/trip.h", "", Own),
            (
                "serde_json::de::from_str",
                "/home/dev/.cargo/registry/src/x/serde_json-1/src/de.rs",
                "",
                Dependency,
            ),
            ("<alloc::vec::Vec<T> as core::clone::Clone>::clone", "", "", Runtime),
            ("net/http.(*conn).serve", "/opt/sdk/src/net/http/server.go", "", Runtime),
            ("example.com/shop/log.Write", "/home/dev/shop/log/log.go", "", Own),
            ("github.com/lib/pq.(*conn).query", "github.com/lib/pq@v1.10.9/conn.go", "", Dependency),
            ("loads", "json/__init__.py", "", Runtime),
            ("get", "requests/api.py", "", Dependency),
            ("filter", "/home/dev/app/django/db/query.py", "", Own),
            ("_load", "/usr/src/app/main.py", "", Own),
            ("copy", r"C:\Python312\Lib\copy.py", "", Runtime),
            ("java.util.HashMap.get", "HashMap.java", "", Runtime),
            ("org.apache.http.Client.run", "Client.java", "", Dependency),
            ("kotlin.collections.CollectionsKt.map", "", "", Runtime),
            ("com.acme.MainKt.main", "Main.kt", "", Own),
            ("System.Collections.Generic.List`1.Add(T)", "", "", Runtime),
            ("Newtonsoft.Json.JsonConvert.SerializeObject", "", "", Dependency),
            ("Shop.Cart.Total", "", "Shop", Own),
            ("[Native code]", "", "", Pseudo),
            ("emit", "node:events", "", Runtime),
            ("map", "file:///srv/app/node_modules/lodash/lodash.js", "", Dependency),
            ("render", "file:///srv/app/index.mjs", "", Own),
            ("each", "/usr/lib/ruby/3.1.0/set.rb", "", Runtime),
            ("call", "/var/lib/gems/3.1.0/gems/rack-3/lib/rack.rb", "", Dependency),
        ] {
            assert_eq!(origins_of(&[(name, file, module)]), [expected], "{name} in {file}{module}");
        }
    }

    #[test]
    fn unmarked_frames_are_judged_by_the_company_they_keep() {
        let named =
            |names: &[&str]| origins_of(&names.iter().map(|&name| (name, "", "")).collect::<Vec<_>>());
        assert_eq!(named(&["save", "do_syscall_64", "vfs_write"]), [Own, Runtime, Runtime]);
        assert_eq!(
            named(&["java/lang/Thread.run", "shop/Cart.total", "OptoRuntime::new_array"]),
            [Runtime, Own, Dependency]
        );
        assert_eq!(origins_of(&[("main", "main.c", ""), ("png_read_row", "", "")]), [Own, Dependency]);
    }
}
