//! Sibling lines as one call: those of one function that call the same thing are one cost.

use crate::analysis::Counts;
use crate::profile::{FunctionId, names};
use crate::select::SiteId;
use foldhash::HashMap;

/// For each own site, the first of its siblings, which stands for them all.
pub fn representatives(counts: &Counts) -> Vec<Option<SiteId>> {
    let frames = &counts.profile.frames;
    let copies = copies(counts);
    let mut firsts = HashMap::default();
    let representative = |site: SiteId| {
        let callee = counts.callee(site).filter(|&callee| !names::is_pseudo(frames.name(callee)));
        let key =
            callee.map(|callee| (counts.tree.home(site), copies.get(&callee).copied().unwrap_or(callee)));
        key.map_or(site, |key| *firsts.entry(key).or_insert(site))
    };
    let mut representative = representative;
    counts.tree.site_ids().map(|site| counts.is_own(site).then(|| representative(site))).collect()
}

/// Maps a C++ type's constructors to its destructor: a copy, and its end at the closing brace, go
/// away together.
fn copies(counts: &Counts) -> HashMap<FunctionId, FunctionId> {
    let frames = &counts.profile.frames;
    let type_of = |id: FunctionId| Some((names::constructed_type(&names::parts(frames.name(id)))?, id));
    let destructors: HashMap<_, _> =
        frames.function_ids().filter(|&id| frames.name(id).contains('~')).filter_map(type_of).collect();
    if destructors.is_empty() {
        return HashMap::default();
    }
    frames
        .function_ids()
        .filter_map(type_of)
        .filter_map(|(name, id)| Some((id, *destructors.get(name)?)))
        .collect()
}
