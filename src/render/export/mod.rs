//! A profile in the formats of other tools.

mod dot;
mod folded;
mod pprof;
mod speedscope;

use crate::analysis::Counts;
use crate::profile::{StackId, Tally};
use std::io::{self, Write};

#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum ExportFormat {
    /// For inferno and flamegraph.pl
    Folded,
    /// For `go tool pprof`
    Pprof,
    /// For speedscope, with threads and order
    Speedscope,
    /// The call graph, for Graphviz
    Dot,
}

/// Stands for a sample without frames, which other tools would drop.
const NO_STACK: &str = "[no stack]";

/// `most_functions` limits the call graph, which is the only format that is drawn whole.
pub fn write(
    out: &mut dyn Write,
    counts: &Counts,
    format: ExportFormat,
    most_functions: usize,
) -> io::Result<()> {
    match format {
        ExportFormat::Folded => folded::write(out, counts),
        ExportFormat::Pprof => pprof::write(out, counts),
        ExportFormat::Speedscope => speedscope::write(out, counts),
        ExportFormat::Dot => dot::write(
            out,
            &crate::analysis::call_graph(counts, most_functions),
            counts.profile.capture.unit.name(),
        ),
    }
}

/// Each distinct stack with its tally.
fn stacks<'a>(counts: &'a Counts) -> impl Iterator<Item = (StackId, Tally)> + 'a {
    let stacks = counts.tree.leaves.iter().enumerate().map(|(leaf, &stack)| (stack, counts.leaf_tally(leaf)));
    stacks.filter(|(_, tally)| tally.weight > 0.0)
}

/// Differences of running sums carry rounding errors, which are no part of the data.
fn tidy(weight: f64) -> f64 {
    if weight < 1e9 { (weight * 1e6).round() / 1e6 } else { weight }
}
