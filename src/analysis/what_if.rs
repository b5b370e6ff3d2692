//! The run with some costs gone or cut, and its time split by operation.

use super::{Counts, Operation, Rows, Target, WhatIf, tables};
use crate::profile::Tally;
use crate::select::{QueryError, ROOT};
use crate::stats::clopper_pearson;

/// A cost, and the part of it that goes.
pub struct Cut {
    pub label: String,
    pub target: Target,
    pub part: f64,
}

impl Cut {
    /// `PATTERN` or `PATTERN=N%`.
    pub fn parse(counts: &Counts, text: &str) -> Result<Self, QueryError> {
        let percent = text
            .rsplit_once('=')
            .and_then(|(pattern, part)| Some((pattern, part.trim_end_matches('%').parse::<f64>().ok()?)));
        let (pattern, percent) = percent.unwrap_or((text, 100.0));
        if !(percent > 0.0 && percent <= 100.0) {
            return Err(QueryError::Unanswerable(format!(
                "in {text:?}, the cut must be above 0% and at most 100%."
            )));
        }
        Ok(Cut { label: pattern.to_owned(), target: Target::parse(counts, pattern)?, part: percent / 100.0 })
    }
}

/// What the cuts save, and the counts of what is left, if anything is.
pub fn what_if<'p>(counts: &Counts<'p>, cuts: &[Cut]) -> (WhatIf, Option<Counts<'p>>) {
    let tree = &counts.tree;
    let mut factors = vec![1.0; tree.leaves.len()];
    for cut in cuts {
        let leaves = cut.target.region(tree).into_iter().flat_map(|node| tree.leaf_range(node));
        leaves.for_each(|leaf| factors[leaf] *= 1.0 - cut.part);
    }
    let left = counts.scaled(&factors);
    let touched = counts
        .union(tree.outermost(tree.below(ROOT), |node| cuts.iter().any(|cut| cut.target.holds(tree, node))));
    let saved = Tally { weight: (counts.total - left.total).weight, ..touched };
    // No sample loses more than `deepest` of its weight, so the interval of a proportion scales to it.
    let deepest = 1.0 - cuts.iter().map(|cut| 1.0 - cut.part).product::<f64>();
    let fraction = counts.fraction(saved);
    let interval =
        |n| clopper_pearson((fraction / deepest).min(1.0), n, counts.confidence).map(|end| end * deepest);
    let result = WhatIf {
        cuts: cuts.iter().map(|cut| (cut.label.clone(), cut.part)).collect(),
        share: counts.share_with(saved, fraction, counts.observations.map(interval)),
        total: left.total.weight,
        total_samples: counts.samples(left.total),
    };
    (result, (fraction < 1.0).then(|| Counts::new(left, counts.confidence)))
}

/// Each operation's share with its hot spots, then the time outside all of them.
pub fn operations(counts: &Counts, patterns: &[String], rows: Rows) -> Result<Vec<Operation>, QueryError> {
    let (mut operations, mut all) = (Vec::new(), Vec::new());
    for pattern in patterns {
        let region = Target::parse(counts, pattern)?.region(&counts.tree);
        let share = counts.share(counts.union(region.iter().copied()));
        operations.push(Operation {
            pattern: Some(pattern.clone()),
            share,
            hot_spots: tables::self_time(counts, &region, rows),
        });
        all.extend(region);
    }
    if !operations.is_empty() {
        all.sort_unstable();
        operations.push(Operation {
            pattern: None,
            share: counts.share(counts.total - counts.union(all)),
            hot_spots: Vec::new(),
        });
    }
    Ok(operations)
}
