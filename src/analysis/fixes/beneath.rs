//! What a cost's time goes into, in a few words.

use crate::analysis::Counts;
use crate::profile::{Clock, FunctionId, names};
use crate::select::{Activity, NodeId, Origin, Words, table_name};
use foldhash::HashMap;
use std::hash::Hash;

/// Library functions that name a kind of work: by their whole `table_name`, or by their last part.
static KINDS: [(&str, Words); 12] = [
    (
        "compiling a pattern",
        Words::new(
            "
        regcomp Pattern.compile Pattern.<init> String.matches String.replaceAll re.compile re._compile
        _compiler.compile Regex.new RegexBuilder.build Regex..ctor regexp.Compile regexp.MustCompile
        basic_regex.basic_regex",
        ),
    ),
    (
        "copying",
        Words::new(
            "
        memcpy memmove strcpy strdup deepcopy copy clone Clone to_vec to_owned arraycopy copyOf Copy CopyTo
        ToList ToArray structuredClone _M_copy uninitialized_copy runtime.memmove",
        ),
    ),
    (
        "parsing",
        Words::new(
            "
        parse Parse loads load safe_load from_str from_slice Unmarshal Deserialize DeserializeObject readValue
        strtod strtol sscanf strptime parseInt parseDouble ParseFloat",
        ),
    ),
    (
        "reflection",
        Words::new(
            "
        signature get_type_hints getmembers inspect.stack getMethod getDeclaredMethod getDeclaredFields
        Method.invoke Class.forName GetProperties GetProperty GetMethod GetCustomAttributes CreateInstance",
        ),
    ),
    (
        "sorting",
        Words::new(
            "qsort qsort_r sort stable_sort sort_by sort_by_key sort_unstable sort_unstable_by Sort sort.Slice SortFunc",
        ),
    ),
    (
        "searching",
        Words::new(
            "strstr strchr memchr std.find std.find_if indexOf IndexOf ArrayList.contains List.Contains",
        ),
    ),
    (
        "syncing to disk",
        Words::new("fsync fdatasync sync_all sync_data force0 FlushFileBuffers FlushToDisk File.Sync"),
    ),
    (
        "allocating",
        Words::new("malloc calloc realloc free cfree alloc dealloc runtime.mallocgc runtime.growslice"),
    ),
    (
        "formatting",
        Words::new(
            "printf fprintf sprintf snprintf vsnprintf format Format format_inner Sprintf Fprintf dumps strftime operator<<",
        ),
    ),
    ("compressing", Words::new("deflate compress")),
    ("decompressing", Words::new("inflate decompress")),
    ("importing", Words::new("_find_and_load Module._load ClassLoader.loadClass")),
];

/// Describes the samples below `nodes`, which are the calls that a fix's first lines make.
pub fn describe(counts: &Counts, nodes: &[NodeId]) -> Option<String> {
    let tree = &*counts.tree;
    let total = counts.union(nodes.iter().copied()).weight;
    let (mut entries, mut lines) = (Votes::default(), Votes::default());
    let mut in_line_itself = 0.0;
    for &top in nodes {
        counts.for_each_leaf(top..tree.end(top), |leaf, own| {
            let (weight, own) = (counts.tally(leaf).weight, own.unwrap_or(top));
            lines.add(tree.site(own), weight);
            match tree.function(own) {
                Some(entry) => entries.add(entry, weight),
                None if tree.site(own) == tree.site(top) => in_line_itself += weight,
                None => {}
            }
        });
    }
    let entry = entries.majority(total).map(|function| library_name(counts, function));
    let kind = kinds(counts, nodes).majority(total);
    let doing = match main_wait(counts, nodes) {
        Some(Activity::Asleep) => return Some(Activity::Asleep.label().to_owned()),
        // Without a wall clock, a call that can block may well have been running.
        Some(Activity::Blocked) if counts.profile.capture.clock != Some(Clock::Wall) => kind,
        wait => kind.or(wait.map(Activity::label)),
    };
    match (doing, entry) {
        (Some(doing), Some(entry)) => Some(format!("{doing}, in {entry}")),
        (Some(doing), None) => Some(doing.to_owned()),
        (None, Some(entry)) => Some(format!("in {entry}")),
        (None, None) if in_line_itself > total / 2.0 => Some("its own work".to_owned()),
        (None, None) => lines
            .majority(total)
            .is_none()
            .then_some(lines.0.len())
            .filter(|&count| count > 2)
            .map(|count| format!("spread over {count} sites")),
    }
}

/// Whether most of the time below `nodes` is a wait, or work of a kind that has a name.
pub fn is_named(counts: &Counts, nodes: &[NodeId]) -> bool {
    let total = counts.union(nodes.iter().copied()).weight;
    main_wait(counts, nodes).is_some() || kinds(counts, nodes).majority(total).is_some()
}

/// What most of the samples below `nodes` wait for, if most of them wait.
pub fn main_wait(counts: &Counts, nodes: &[NodeId]) -> Option<Activity> {
    let (tree, waits, mut votes) = (&*counts.tree, &counts.weights.waits, Votes::default());
    let leaves = nodes.iter().filter(|_| !waits.is_empty()).flat_map(|&node| tree.leaf_range(node));
    for (leaf, &(activity, waited)) in leaves.filter_map(|leaf| Some((leaf, waits.get(&tree.leaves[leaf])?)))
    {
        votes.add(activity, waited.min(counts.leaf_tally(leaf).weight));
    }
    votes.majority(counts.union(nodes.iter().copied()).weight)
}

/// The weight below the outermost library call of each kind.
fn kinds(counts: &Counts, nodes: &[NodeId]) -> Votes<&'static str> {
    let (tree, frames) = (&*counts.tree, &counts.profile.frames);
    let (mut known, mut votes) = (HashMap::default(), Votes::default());
    let kind_of = |function: FunctionId| {
        let name = table_name(frames.function_location(function));
        // glibc names a variant for each processor: `memmove_avx_unaligned`.
        let spellings = [
            &name,
            name.rsplit('.').next().unwrap_or(&name),
            name.split(['_', '.'])
                .next()
                .filter(|first| first.starts_with("mem") || first.starts_with("str"))
                .unwrap_or_default(),
        ];
        KINDS
            .iter()
            .find(|(_, words)| spellings.iter().any(|spelling| words.has(spelling)))
            .map(|&(kind, _)| kind)
    };
    for &top in nodes {
        let mut node = top;
        while node < tree.end(top) {
            let library = tree
                .frame(node)
                .filter(|frame| counts.origins[frame.index()] != Origin::Own)
                .and(tree.function(node));
            let kind =
                library.and_then(|function| *known.entry(function).or_insert_with(|| kind_of(function)));
            kind.into_iter().for_each(|kind| votes.add(kind, counts.tally(node).weight));
            node = if kind.is_some() { tree.end(node) } else { node + 1 };
        }
    }
    votes
}

/// Python's bare function names say little without their module.
fn library_name(counts: &Counts, function: FunctionId) -> String {
    let location = counts.profile.frames.function_location(function);
    if location.name == crate::profile::UNKNOWN {
        return location
            .module
            .rsplit(['/', '\\'])
            .next()
            .filter(|module| !module.is_empty())
            .unwrap_or("code without symbols")
            .to_owned();
    }
    if location.file.ends_with(".py") && !location.name.contains('.') {
        table_name(location)
    } else {
        names::short(location.name)
    }
}

struct Votes<K>(HashMap<K, f64>);

impl<K> Default for Votes<K> {
    fn default() -> Self {
        Votes(HashMap::default())
    }
}

impl<K: Copy + Eq + Hash> Votes<K> {
    fn add(&mut self, key: K, weight: f64) {
        if weight > 0.0 {
            *self.0.entry(key).or_default() += weight;
        }
    }

    fn majority(&self, total: f64) -> Option<K> {
        self.0.iter().find(|&(_, &weight)| weight > total * 0.500_001).map(|(&key, _)| key)
    }
}
