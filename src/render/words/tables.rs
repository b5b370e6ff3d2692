//! The titles of tables, and the rows that are more than a site and its figures.

use crate::analysis::{Branch, Operation, SampleRow, Summary, ThreadRow};
use crate::render::figures::{amount_in, counted, grouped, percent};

pub const OPERATIONS_TITLE: &str = "Operations, each with its largest self times";

pub fn inclusive_title(rows: &str) -> String {
    format!("{rows}, by the share of the total that holds them")
}

pub fn self_time_title(summary: &Summary) -> &'static str {
    if summary.has_stacks { "Self time, with library calls charged to their caller" } else { "Self time" }
}

pub fn operation(operation: &Operation) -> &str {
    operation.pattern.as_deref().unwrap_or("everything else")
}

/// `80% running` and so on, largest first.
pub fn activities(thread: &ThreadRow) -> impl Iterator<Item = String> {
    thread.activities.iter().map(|(activity, part)| format!("{} {}", percent(*part), activity.label()))
}

/// `Sample 3, at 0.120 s, main, running`
pub fn sample(sample: &SampleRow, summary: &Summary) -> String {
    let weight = match summary.unit.as_str() {
        "samples" => format!("seen {}", counted(sample.weight as u64, "time")),
        unit => amount_in(sample.weight, unit),
    };
    let facts = [
        Some(format!("Sample {}", grouped(sample.number as u64))),
        sample.time.map(|time| format!("at {time:.3} s")),
        sample.thread.clone(),
        Some(sample.activity.label().to_owned()),
        (sample.weight != 1.0).then_some(weight),
        (!sample.counted).then(|| "set aside".to_owned()),
    ];
    facts.into_iter().flatten().collect::<Vec<_>>().join(", ")
}

/// Each branch with its depth, followed by those beyond it.
pub fn in_order(branches: &[Branch]) -> impl Iterator<Item = (usize, &Branch)> {
    let mut waiting: Vec<_> = branches.iter().rev().map(|branch| (0, branch)).collect();
    std::iter::from_fn(move || {
        let (depth, branch) = waiting.pop()?;
        waiting.extend(branch.next.branches().iter().rev().map(|next| (depth + 1, next)));
        Some((depth, branch))
    })
}
