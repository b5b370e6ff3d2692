//! The lines at which one cost can be removed, and which of them is the likeliest.

use super::NEARLY_ALL;
use super::outline::{CallId, Outline};
use crate::analysis::{Counts, Role};
use crate::profile::names;
use foldhash::HashMap;

/// With less than this from any one calling function, a call is reached by many paths.
const ONE_PATH: f64 = 0.6;

pub struct Chain {
    pub lead: CallId,
    /// The other calls worth showing, the most useful first.
    pub others: Vec<(CallId, Role)>,
}

/// The chain that ends in `anchor`.
pub fn chain(counts: &Counts, outline: &Outline, anchor: CallId) -> Chain {
    let calls = &outline.calls;
    let mut members: Vec<_> = calls[anchor].same_above.iter().map(|&call| CallId::from(call)).collect();
    members.sort_by_key(|&call| (calls[call].depth, call));
    members.push(anchor);

    // Where many paths meet, the call is made again and again, and one edit serves them all.
    // Otherwise the innermost line does the work, unless it is code that nobody calls by name.
    let meeting = members
        .iter()
        .position(|&call| has_many_paths(counts, outline, call) && !is_implicit(counts, outline, call));
    let innermost = || members.iter().rposition(|&call| !is_implicit(counts, outline, call));
    let position = meeting.or_else(innermost).unwrap_or(0);
    let lead = members[position];

    let hot_lines =
        calls[anchor].parts.iter().filter(|_| calls[anchor].calls_a_leaf()).map(|&(line, _)| line);
    let below = &if lead == anchor { hot_lines.collect() } else { members[position + 1..].to_vec() };
    let mut callees = below
        .first()
        .into_iter()
        .chain(below.get(1..).and_then(<[_]>::last))
        .map(|&call| (call, Role::Callee));
    let weight = calls[lead].tally.weight;
    let callers = std::iter::successors(Some(lead), |&call| {
        main_caller(outline, call, weight).filter(|_| calls[call].tally.weight >= NEARLY_ALL * weight)
    })
    .skip(1)
    .take(2);
    let mut callers =
        callers.filter(|call| !below.contains(call) && *call != lead).map(|call| (call, Role::Caller));
    let mut others: Vec<_> = callees.next().into_iter().collect();
    if meeting.is_some() || lead == anchor {
        others.extend(callees.next());
    }
    others.extend(callers.by_ref().chain(callees));
    others.dedup();
    others.truncate(2);
    // Callees are shown under the lead, and callers after them.
    others.sort_by_key(|&(_, role)| role == Role::Caller);
    Chain { lead, others }
}

fn has_many_paths(counts: &Counts, outline: &Outline, call: CallId) -> bool {
    let mut by_function = HashMap::<_, f64>::default();
    for (caller, weight) in &outline.calls[call].callers {
        *by_function.entry(caller.map(|site| counts.tree.home(site))).or_default() += weight;
    }
    by_function.values().all(|&weight| weight < ONE_PATH * outline.calls[call].tally.weight)
}

/// Operators, constructors, accessors and closures do what their use asks for, so the edit belongs
/// where they are used.
fn is_implicit(counts: &Counts, outline: &Outline, call: CallId) -> bool {
    let parts = names::parts(counts.profile.frames.name(counts.tree.home(outline.calls[call].sites[0])));
    let base = parts[parts.len() - 1];
    let is_special =
        base.starts_with("__") && base.ends_with("__") && !matches!(base, "__init__" | "__call__");
    is_special
        || names::is_closure(base)
        || names::constructed_type(&parts).is_some()
        || ["operator", "op_"].iter().any(|prefix| base.starts_with(prefix))
        || matches!(base, "clone" | "drop" | "equals" | "hashCode" | "Equals" | "GetHashCode")
}

/// The line that makes most of a call's calls, if it has much to do with a cost of this weight.
fn main_caller(outline: &Outline, call: CallId, cost: f64) -> Option<CallId> {
    let callers = outline.calls[call]
        .callers
        .iter()
        .filter_map(|(&site, &weight)| Some((outline.call_of(site?)?, weight)));
    let mut by_call = std::collections::BTreeMap::<CallId, f64>::new();
    callers.for_each(|(caller, weight)| *by_call.entry(caller).or_default() += weight);
    let (caller, weight) = by_call.into_iter().max_by(|a, b| a.1.total_cmp(&b.1))?;
    (weight >= cost / 3.0 && weight.min(cost) >= outline.calls[caller].tally.weight / 2.0).then_some(caller)
}
