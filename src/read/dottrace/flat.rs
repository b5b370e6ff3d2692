//! Functions whose stacks the report does not give.

use super::{Cost, Listed};
use crate::profile::{Builder, Detail, FunctionTotal, Location, Sample, StackId, Tally};
use foldhash::fast::RandomState;
use indexmap::IndexMap;

/// Fills a profile from a report that has no stacks at all.
pub fn fill(builder: &mut Builder, functions: &[Listed]) {
    builder.capture.detail = Detail::Flat;
    builder.capture.note(
        "This report has no call stacks. For callers and fixes, put PrintCallstacks=\"Full\" on each <Pattern>.",
    );
    let costs = by_name(builder, functions.iter());
    let own: f64 = costs.values().map(|cost| cost.own).sum();
    let totals = costs.values().map(|cost| cost.total);
    let largest = totals.max_by(|a, b| a.weight.total_cmp(&b.weight)).unwrap_or_default();
    let unlisted = (largest.weight - own).max(0.0);
    if unlisted > functions.len() as f64 / 2.0 {
        builder.capture.scope =
            Some("the time of the largest listed function, which the run may exceed".into());
    }

    // Only inclusive samples are stated, so self time is taken to hold them at the largest one's rate.
    let count_in = |time: f64| (time * largest.count as f64 / largest.weight).round() as u64;
    let mut before = 0.0;
    let mut push = |builder: &mut Builder, stack, weight| {
        let count = count_in(before + weight) - count_in(before);
        before += weight;
        builder.samples.push(Sample { weight, ..Sample::repeated(stack, count) });
    };
    for (name, mut cost) in costs {
        cost.total.count = cost.total.count.min(count_in(own + unlisted));
        add_row(builder, name, cost);
        let frame = builder.frames.intern(Location::named(name));
        let stack = builder.stacks.intern([frame]);
        push(builder, stack, cost.own);
    }
    if unlisted > 0.0 {
        push(builder, StackId::EMPTY, unlisted);
    }
}

pub fn add_row(builder: &mut Builder, name: &str, cost: Cost) {
    let function = builder.frames.intern_function(Location::named(name));
    builder.table.functions.push(FunctionTotal { function, inclusive: cost.total, self_weight: cost.own });
}

/// The cost of each name, with recursion counted once.
pub fn by_name<'a>(
    builder: &mut Builder,
    functions: impl Iterator<Item = &'a Listed>,
) -> IndexMap<&'a str, Cost, RandomState> {
    let mut costs = IndexMap::<&str, Cost, RandomState>::default();
    let mut has_overloads = false;
    for function in functions {
        let cost = without_recursion(function);
        let merge = |merged: &mut Cost| {
            // Overloads may call each other, so their totals must not be added.
            has_overloads = true;
            merged.own += cost.own;
            let weight = merged.total.weight.max(cost.total.weight).max(merged.own);
            merged.total = Tally { weight, count: merged.total.count.max(cost.total.count) };
        };
        costs.entry(&function.name).and_modify(merge).or_insert(cost);
    }
    if has_overloads {
        builder.capture.note(
            "Overloads share a name here, so their inclusive time is a lower bound. \
             Reporter's --save-signature tells them apart.",
        );
    }
    costs
}

fn without_recursion(function: &Listed) -> Cost {
    let Cost { mut total, own } = function.cost;
    if function.instance_time > total.weight {
        total.count = (total.count as f64 * total.weight / function.instance_time).round() as u64;
    }
    Cost { total, own }
}
