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

/// Maps what copies a type to what destroys it: a copy, and its end at the closing brace, go away
/// together.
fn copies(counts: &Counts) -> HashMap<FunctionId, FunctionId> {
    let frames = &counts.profile.frames;
    let destroyed = |id: FunctionId| {
        let name = frames.name(id);
        let in_rust = name
            .strip_prefix("core::ptr::drop_in_place")
            .map(|generic| names::base(generic.trim_start_matches([':', '<']).trim_end_matches('>')));
        let in_cpp = || name.contains('~').then(|| names::constructed_type(&names::parts(name))).flatten();
        Some((in_rust.or_else(in_cpp)?, id))
    };
    let destructors: HashMap<_, _> = frames.function_ids().filter_map(destroyed).collect();
    if destructors.is_empty() {
        return HashMap::default();
    }
    let made = |id: FunctionId| match &names::parts(frames.name(id))[..] {
        &[.., owner, "clone"] => Some(owner),
        parts => names::constructed_type(parts),
    };
    frames.function_ids().filter_map(|id| Some((id, *destructors.get(made(id)?)?))).collect()
}
