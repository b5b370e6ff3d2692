//! What makes a site the same site in two profiles: its file, function and callee. Lines shift with
//! edits, closures are renumbered and hashes change, so none of those is used.

use crate::analysis::{Counts, Region, Subject, Target};
use crate::profile::{Detail, FunctionId, Tally, names};
use crate::select::{NodeId, ROOT, SiteId};
use foldhash::HashSet;
use foldhash::fast::RandomState;
use indexmap::IndexSet;

/// A function, by its number among the names of both sides.
pub type Name = u32;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Key {
    /// The calls that one function makes of another or, without a callee, its own work.
    Site(Name, Option<Name>),
    /// All of a function, where there are no stacks to say more.
    Function(Name),
}

/// Numbers the names and keys of all the profiles being compared.
pub struct Keys {
    names: IndexSet<String, RandomState>,
    pub keys: IndexSet<Key, RandomState>,
    /// Different tools qualify names differently, so between them only the last parts can agree.
    is_one_format: bool,
    have_files: bool,
    have_stacks: bool,
}

/// One profile in terms of the shared keys.
pub struct Keyed<'a> {
    pub counts: &'a Counts<'a>,
    names: Vec<Name>,
    /// The key of each node whose site is own code, or else `NO_KEY`.
    of_node: Vec<u32>,
    /// The totals that an input without stacks states.
    stated: Vec<(usize, FunctionId)>,
}

const NO_KEY: u32 = u32::MAX;

impl Keys {
    pub fn new(before: &Counts, after: &Counts) -> Self {
        let has_files = |counts: &Counts| {
            let frames = &counts.profile.frames;
            frames
                .function_ids()
                .any(|id| counts.own.has_function(id) && !frames.function_location(id).file.is_empty())
        };
        let sides = [before, after];
        Keys {
            names: IndexSet::default(),
            keys: IndexSet::default(),
            is_one_format: before.profile.capture.format == after.profile.capture.format,
            have_files: sides.into_iter().all(has_files),
            have_stacks: sides.iter().all(|side| side.profile.capture.detail == Detail::Stacks),
        }
    }

    pub fn key<'a>(&mut self, counts: &'a Counts<'a>) -> Keyed<'a> {
        let (tree, frames) = (&*counts.tree, &counts.profile.frames);
        let names: Vec<_> = frames.function_ids().map(|function| self.name(counts, function)).collect();
        let mut last = vec![None; tree.sites.len()];
        let key_of = |node: NodeId| {
            let callee = tree.function(node).map(|callee| names[callee.index()]);
            // Against an input without stacks, only own work can be matched, and libraries are not folded.
            let is_kept =
                |&site: &SiteId| if self.have_stacks { counts.is_own(site) } else { callee.is_none() };
            let Some((site, caller)) = tree.site(node).filter(is_kept).zip(tree.caller(node)) else {
                return NO_KEY;
            };
            // A site nearly always calls what it called last time.
            let (key, last) = (Key::Site(names[caller.index()], callee), &mut last[site.index()]);
            last.take_if(|(known, _)| *known != key);
            last.get_or_insert_with(|| (key, self.keys.insert_full(key).0 as u32)).1
        };
        let of_node = (ROOT..tree.end(ROOT)).map(key_of).collect();
        let whole = frames.function_ids().filter(|_| !self.have_stacks);
        let stated = whole
            .map(|function| (self.keys.insert_full(Key::Function(names[function.index()])).0, function))
            .collect();
        Keyed { counts, names, of_node, stated }
    }

    fn name(&mut self, counts: &Counts, function: FunctionId) -> Name {
        let location = counts.profile.frames.function_location(function);
        let file = location.file.rsplit(['/', '\\']).next().filter(|_| self.have_files).unwrap_or_default();
        let parts = names::parts(location.name);
        let kept = match () {
            _ if self.is_one_format => parts.len(),
            _ if file.is_empty() => 2,
            _ => 1,
        };
        let name = format!("{file}:{}", parts[parts.len().saturating_sub(kept)..].join("."));
        self.names.insert_full(name).0 as u32
    }
}

/// A function or line of one side, as it can be found on any.
pub struct Wanted {
    functions: HashSet<Name>,
    keys: HashSet<u32>,
}

impl Keyed<'_> {
    pub fn key_of(&self, node: NodeId) -> Option<usize> {
        Some(self.of_node[node]).filter(|&key| key != NO_KEY).map(|key| key as usize)
    }

    /// The total of each of `keys` keys in a region, its top nodes included.
    pub fn totals(&self, region: &Region, keys: usize) -> Vec<Tally> {
        let mut totals = self.counts.once_per_sample(region, keys, |node| self.key_of(node));
        // Overloads may call each other, so their totals cannot be added.
        for &(key, function) in &self.stated {
            let total = self.counts.function_totals()[function.index()];
            if total.weight > totals[key].weight {
                totals[key] = total;
            }
        }
        totals
    }

    /// For each of these keys, the subject that holds most of it.
    pub fn subjects(&self, keys: &[usize]) -> Vec<Option<Subject>> {
        let tree = &self.counts.tree;
        let mut weights = vec![std::collections::BTreeMap::<Subject, f64>::new(); keys.len()];
        let mut slots = vec![None; keys.iter().max().map_or(0, |key| key + 1)];
        keys.iter().enumerate().for_each(|(slot, &key)| slots[key] = Some(slot));
        let mut add = |key: usize, subject, weight: f64| {
            if let Some(&Some(slot)) = slots.get(key).filter(|_| weight > 0.0) {
                *weights[slot].entry(subject).or_default() += weight;
            }
        };
        for (node, key, site) in
            tree.below(ROOT).filter_map(|node| Some((node, self.key_of(node)?, tree.site(node)?)))
        {
            add(key, Subject::Site(site), self.counts.tally(node).weight);
        }
        for &(key, function) in &self.stated {
            add(key, Subject::Function(function), self.counts.function_totals()[function.index()].weight);
        }
        weights
            .into_iter()
            .map(|weights| weights.into_iter().max_by(|a, b| a.1.total_cmp(&b.1)).map(|(subject, _)| subject))
            .collect()
    }

    /// This side's spelling of a function.
    pub fn function_named(&self, name: Name) -> Option<FunctionId> {
        self.names.iter().position(|&found| found == name).map(|index| FunctionId(index as u32))
    }

    pub fn wanted(&self, target: &Target) -> Wanted {
        let tree = &self.counts.tree;
        let name = |subject: &Subject| {
            if let Subject::Function(function) = subject { Some(self.names[function.index()]) } else { None }
        };
        let keys =
            tree.below(ROOT).filter(|&node| target.is_site_of(tree, node)).map(|node| self.of_node[node]);
        Wanted {
            functions: target.subjects.iter().filter_map(name).collect(),
            keys: keys.filter(|&key| key != NO_KEY).collect(),
        }
    }

    /// The outermost occurrences of something wanted, and its total.
    pub fn find(&self, wanted: &Wanted) -> (Vec<NodeId>, Tally) {
        let tree = &*self.counts.tree;
        let is_named = |function: FunctionId| wanted.functions.contains(&self.names[function.index()]);
        let holds =
            |node| wanted.keys.contains(&self.of_node[node]) || tree.function(node).is_some_and(is_named);
        let region: Vec<_> = tree.outermost(tree.below(ROOT), holds).collect();
        let stated = self
            .stated
            .iter()
            .filter(|&&(_, function)| is_named(function))
            .map(|&(_, function)| self.counts.function_totals()[function.index()]);
        let total = stated.max_by(|a, b| a.weight.total_cmp(&b.weight));
        let total = total.unwrap_or_else(|| self.counts.union(region.iter().copied()));
        (region, total)
    }
}
