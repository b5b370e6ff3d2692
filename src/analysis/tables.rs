//! Flat tables: functions, sites, self time and modules.

use super::{Counts, Region, Row, Site, Subject, stated};
use crate::profile::{Detail, FunctionId, Location, Tally, TextId, UNKNOWN, names};
use crate::select::{NodeId, SiteId};
use foldhash::fast::RandomState;
use indexmap::IndexSet;
use regex::Regex;

/// Which rows of a table to give.
#[derive(Clone, Copy)]
pub struct Rows<'a> {
    pub most: usize,
    pub filter: Option<&'a Regex>,
    pub own_only: bool,
}

impl Rows<'_> {
    pub const ALL: Rows<'static> = Rows { most: usize::MAX, filter: None, own_only: false };

    pub fn admits(&self, site: &Site) -> bool {
        let place =
            || format!("{}:{}", site.file.as_deref().unwrap_or_default(), site.line.unwrap_or_default());
        let is_found = |filter: &Regex| {
            [Some(&site.function), site.callee.as_ref(), site.module.as_ref()]
                .into_iter()
                .flatten()
                .any(|text| filter.is_match(text))
                || site.file.is_some() && filter.is_match(&place())
        };
        (site.own || !self.own_only) && self.filter.is_none_or(is_found)
    }

    /// The largest of some totals, as rows. Only those that are given get an interval.
    fn pick(&self, counts: &Counts, totals: &[Tally], describe: impl Fn(usize) -> (Site, f64)) -> Vec<Row> {
        let mut order: Vec<_> =
            (0..totals.len()).filter(|&index| totals[index] != Tally::default()).collect();
        let by_size = |a: &usize, b: &usize| totals[*b].weight.total_cmp(&totals[*a].weight).then(a.cmp(b));
        // Most tables are cut short, so the long tail is sorted only if it is reached.
        let head = order.len().min(self.most.saturating_mul(4));
        if head < order.len() {
            order.select_nth_unstable_by(head, by_size);
        }
        let (head, tail) = order.split_at_mut(head);
        let sorted = [head, tail].into_iter().flat_map(|part| {
            part.sort_unstable_by(by_size);
            part.iter().copied()
        });
        let admitted =
            sorted.map(|index| (index, describe(index))).filter(|(_, (site, _))| self.admits(site));
        let row = |(index, (site, self_amount)): (usize, (Site, f64))| Row {
            site,
            share: counts.share(totals[index]),
            self_amount,
        };
        admitted.take(self.most).map(row).collect()
    }
}

/// For each key, the weight of the region's samples whose leaf has it.
fn self_amounts(
    counts: &Counts,
    region: &Region,
    keys: usize,
    key: impl Fn(NodeId) -> Option<usize>,
) -> Vec<f64> {
    let (tree, mut amounts) = (&counts.tree, vec![0.0; keys]);
    let leaves = region.iter().flat_map(|&top| tree.below(top)).filter(|&node| tree.frame(node).is_none());
    for (key, leaf) in leaves.filter_map(|leaf| Some((key(leaf)?, leaf))) {
        amounts[key] += counts.tally(leaf).weight;
    }
    amounts
}

/// Totals inside a region, or the remembered ones of the whole profile.
fn totals_in<'a>(
    counts: &Counts,
    region: &Region,
    whole: &'a [Tally],
    key: impl Fn(NodeId) -> Option<usize>,
) -> std::borrow::Cow<'a, [Tally]> {
    if region == super::EVERYTHING {
        whole.into()
    } else {
        counts.once_per_sample(region, whole.len(), key).into()
    }
}

pub fn functions(counts: &Counts, region: &Region, rows: Rows) -> Vec<Row> {
    let function = |node| counts.tree.caller(node).map(FunctionId::index);
    let totals = totals_in(counts, region, counts.function_totals(), function);
    let mut amounts = self_amounts(counts, region, totals.len(), function);
    counts.profile.table.functions.iter().for_each(|row| amounts[row.function.index()] = row.self_weight);
    rows.pick(counts, &totals, |index| {
        (counts.describe(Subject::Function(FunctionId(index as u32))), amounts[index])
    })
}

/// As `functions`. A name that several modules define, like `main` in a capture of several programs,
/// also gets a row without a module for all of them together, which is what a focus on it counts.
pub fn functions_and_namesakes(counts: &Counts, region: &Region, rows: Rows) -> Vec<Row> {
    let (tree, frames) = (&counts.tree, &counts.profile.frames);
    let name_of = |id: FunctionId| frames.function(id).name.index();
    let (mut first_module, mut is_shared) =
        (vec![None; frames.text_count()], vec![false; frames.text_count()]);
    for (id, module) in frames.function_ids().map(|id| (id, frames.function(id).module)) {
        is_shared[name_of(id)] |=
            *first_module[name_of(id)].get_or_insert(module) != module && frames.name(id) != UNKNOWN;
    }
    let mut table = functions(counts, region, rows);
    if counts.profile.capture.detail == Detail::Stacks && is_shared.contains(&true) {
        let shared = |node| tree.function(node).map(name_of).filter(|&name| is_shared[name]);
        let amounts = self_amounts(counts, region, is_shared.len(), |leaf| tree.caller(leaf).map(name_of));
        let describe = |name: usize| {
            (Site { function: frames.text(TextId(name as u32)).to_owned(), ..Site::default() }, amounts[name])
        };
        table.extend(rows.pick(counts, &counts.once_per_sample(region, is_shared.len(), shared), describe));
        table.sort_by(|a, b| b.share.amount.total_cmp(&a.share.amount));
        table.truncate(rows.most);
    }
    table
}

pub fn sites(counts: &Counts, region: &Region, rows: Rows) -> Vec<Row> {
    let site = |node| counts.tree.site(node).map(SiteId::index);
    let mut totals = totals_in(counts, region, counts.site_totals(), site);
    let (amounts, calls) = (self_amounts(counts, region, totals.len(), site), &counts.profile.table.calls);
    if !calls.is_empty() {
        totals.to_mut().extend(calls.iter().map(|call| call.tally));
    }
    rows.pick(counts, &totals, |index| match amounts.get(index) {
        Some(&amount) => (counts.describe(Subject::Site(SiteId(index as u32))), amount),
        None => (stated::call_site(counts, calls[index - amounts.len()]), 0.0),
    })
}

/// Each sample charged to its innermost own site or, if it has none, to its innermost site.
pub fn self_time(counts: &Counts, region: &Region, rows: Rows) -> Vec<Row> {
    let tree = &counts.tree;
    let mut totals = vec![Tally::default(); tree.sites.len()];
    for &top in region {
        counts.for_each_leaf(top.max(1)..tree.end(top), |leaf, own| {
            if let Some(site) = tree.site(own.unwrap_or(leaf)) {
                totals[site.index()] += counts.tally(leaf);
            }
        });
    }
    let describe =
        |index: usize| (counts.describe(Subject::Site(SiteId(index as u32))), totals[index].weight);
    Rows { own_only: false, ..rows }.pick(counts, &totals, describe)
}

pub fn modules(counts: &Counts, region: &Region, rows: Rows) -> Vec<Row> {
    let (tree, frames) = (&counts.tree, &counts.profile.frames);
    let mut modules = IndexSet::<String, RandomState>::default();
    let mut is_own = Vec::new();
    let number = |function: FunctionId| {
        let (index, is_new) = modules.insert_full(module_of(frames.function_location(function)));
        is_own.extend(is_new.then_some(false));
        is_own[index] |= counts.own.has_function(function);
        index
    };
    let numbers: Vec<_> = frames.function_ids().map(number).collect();
    let module = |node| tree.caller(node).map(|function| numbers[function.index()]);
    let totals = counts.once_per_sample(region, modules.len(), module);
    let amounts = self_amounts(counts, region, modules.len(), module);
    let describe = |index: usize| {
        let name = &modules[index];
        (
            Site {
                function: name.clone(),
                module: Some(name.clone()),
                own: is_own[index],
                ..Site::default()
            },
            amounts[index],
        )
    };
    Rows { own_only: false, ..rows }.pick(counts, &totals, describe)
}

/// Where the input names no module, the source folder or the namespace is the nearest thing.
fn module_of(location: Location) -> String {
    if let Some(module) = location.module.rsplit(['/', '\\']).next().filter(|module| !module.is_empty()) {
        return module.to_owned();
    }
    if let Some((folder, _)) = location.file.rsplit_once(['/', '\\']) {
        return folder.to_owned();
    }
    let parts = names::parts(location.name);
    match parts.len() {
        1 if location.file.is_empty() => "[no module]".to_owned(),
        1 => location.file.to_owned(),
        length => parts[..(length - 2).max(1)].join("."),
    }
}
