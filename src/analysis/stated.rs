//! Answers for inputs without stacks, which only state totals for functions and pairs of them.
//! Overlaps between those totals are unknown, so no union is ever formed.

use super::{
    Branch, Butterfly, Counts, EVERYTHING, Fix, FixLine, Next, Role, Row, Rows, Site, Subject, Target, tables,
};
use crate::profile::{Call, FunctionId, Tally, names};
use crate::select::is_wait;
use crate::stats::speedup;

pub fn call_site(counts: &Counts, call: Call) -> Site {
    let callee = Some(counts.profile.frames.name(call.callee).to_owned());
    Site { callee, subject: None, ..counts.describe(Subject::Function(call.caller)) }
}

/// The costs that such a table does show: a function's own work, and own code's calls of libraries.
pub fn fixes(counts: &Counts) -> impl Iterator<Item = Fix> {
    let calls = &counts.profile.table.calls;
    let is_own = |function| counts.own.has_function(function);
    let waits = |function| !is_own(function) && is_wait(counts.profile.frames.function_location(function));
    let is_cost = |row: &Row| match row.site.subject {
        Some(Subject::Site(site)) => {
            (row.site.own || calls.is_empty())
                && !names::is_pseudo(&row.site.function)
                && !waits(counts.tree.home(site))
        }
        _ => false,
    };
    let mut costs = tables::self_time(counts, EVERYTHING, Rows { most: 200, ..Rows::ALL });
    costs.retain(is_cost);
    // A library that calls back into own code only passes the time on.
    let calls_back: foldhash::HashSet<FunctionId> =
        calls.iter().filter(|call| is_own(call.callee)).map(|call| call.caller).collect();
    let into_library = calls
        .iter()
        .filter(|call| is_own(call.caller) && !is_own(call.callee) && !calls_back.contains(&call.callee));
    costs.extend(into_library.map(|&call| Row {
        site: call_site(counts, call),
        share: counts.share(call.tally),
        self_amount: 0.0,
    }));
    costs.retain(|row| row.share.samples != Some(1) && row.share.fraction >= super::fixes::LEAST_SHARE);
    costs.sort_by(|a, b| b.share.amount.total_cmp(&a.share.amount));

    // Self times never overlap, so they alone can be added up.
    let mut together = Some(0.0);
    costs.into_iter().map(move |Row { site, share, .. }| {
        together = together.filter(|_| site.callee.is_none()).map(|sum| (sum + share.fraction).min(1.0));
        Fix {
            beneath: Some(
                site.callee
                    .as_ref()
                    .map_or("its own work".into(), |callee| format!("in {}", names::short(callee))),
            ),
            lines: vec![FixLine { site, role: Role::Lead, fraction: share.fraction }],
            more_siblings: 0,
            counted_sites: Vec::new(),
            cumulative_speedup: together.filter(|_| share.speedup.is_some()).and_then(speedup),
            cumulative_fraction: together,
            share,
        }
    })
}

/// The largest match, with its callers and callees one level deep.
pub fn butterfly(counts: &Counts, target: &Target, most: usize) -> Butterfly {
    // Calls are stated for whole functions.
    let whole = |&subject: &Subject| Subject::Function(subject.function(&counts.tree));
    let target = &Target::new(counts, target.subjects.iter().map(whole).collect());
    let matches = super::butterfly::matches(counts, target, most);
    let largest = matches[0].site.subject;
    let branches = |side: fn(&Call) -> FunctionId, next: fn(Vec<Branch>) -> Next| {
        let calls =
            counts.profile.table.calls.iter().filter(|call| Some(Subject::Function(side(call))) == largest);
        let mut calls: Vec<_> = calls.copied().collect();
        calls.sort_by(|a, b| b.tally.weight.total_cmp(&a.tally.weight));
        let branch = |call: Call| Branch {
            site: call_site(counts, call),
            share: counts.share(call.tally),
            recursive: false,
            next: next(Vec::new()),
        };
        calls.into_iter().filter(|call| call.tally != Tally::default()).take(most).map(branch).collect()
    };
    Butterfly {
        share: matches[0].share,
        is_union: false,
        match_count: target.subjects.len(),
        callers: branches(|call| call.callee, Next::Callers),
        callees: branches(|call| call.caller, Next::Callees),
        matches,
    }
}
