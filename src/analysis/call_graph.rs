//! The largest functions and the calls between them, each counted once a sample.

use super::{Counts, EVERYTHING, Row, Rows, Share, Subject, tables};
use crate::select::{NodeId, ROOT};
use foldhash::fast::RandomState;
use indexmap::IndexSet;
use petgraph::graph::DiGraph;

pub type CallGraph = DiGraph<Row, Share>;

pub fn call_graph(counts: &Counts, most_functions: usize) -> CallGraph {
    let (tree, mut graph) = (&counts.tree, CallGraph::new());
    let mut vertices = vec![None; counts.profile.frames.function_ids().len()];
    for row in tables::functions(counts, EVERYTHING, Rows { most: most_functions, ..Rows::ALL }) {
        if let Some(Subject::Function(function)) = row.site.subject {
            vertices[function.index()] = Some(graph.add_node(row));
        }
    }
    let call =
        |node: NodeId| Some((vertices[tree.caller(node)?.index()]?, vertices[tree.function(node)?.index()]?));
    let calls: IndexSet<_, RandomState> = tree.below(ROOT).filter_map(call).collect();
    let totals = counts.once_per_sample(EVERYTHING, calls.len(), |node| calls.get_index_of(&call(node)?));
    for (&(caller, callee), total) in calls.iter().zip(totals) {
        graph.add_edge(caller, callee, counts.share(total));
    }
    graph
}
