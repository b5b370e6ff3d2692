//! The call graph, for Graphviz.

use super::tidy;
use crate::analysis::{CallGraph, Row, Share};
use crate::render::figures::percent;
use crate::render::labels::{self, fitted, harmless};
use petgraph::dot::{Config, Dot};
use petgraph::graph::{EdgeReference, NodeIndex};
use petgraph::visit::EdgeRef;
use std::io::{self, Write};

pub fn write(out: &mut dyn Write, graph: &CallGraph, unit: &str) -> io::Result<()> {
    let unit = harmless(unit);
    let figures = |share: &Share| format!("{} {unit} ({})", tidy(share.amount), percent(share.fraction));
    let node = |_, row: &Row| {
        format!("{}\n{}", fitted(&harmless(&labels::function(&row.site)), 60, false), figures(&row.share))
    };
    // petgraph escapes the labels, so nothing from the profile goes into an attribute of ours.
    let labelled = graph.map(node, |_, share| figures(share));
    let weight =
        |_, edge: EdgeReference<String>| format!("penwidth = {:.1}", 1.0 + 5.0 * graph[edge.id()].fraction);
    let shape = |_, (node, _): (NodeIndex, _)| {
        format!("shape = box {}", if graph[node].site.own { "" } else { "color = gray" })
    };
    write!(out, "{}", Dot::with_attr_getters(&labelled, &[] as &[Config], &weight, &shape))
}
