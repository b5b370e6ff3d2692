//! Questions put to a selection, answered as plain structs.

mod butterfly;
mod call_graph;
mod call_tree;
mod callees;
pub mod compare;
mod counts;
pub mod fixes;
pub mod flame;
pub mod margin;
pub mod neighbours;
mod query;
pub mod raw;
mod report;
mod stated;
mod summary;
pub mod tables;
mod target;
pub mod timeline;
mod what_if;

pub use butterfly::butterfly;
pub use call_graph::{CallGraph, call_graph};
pub use counts::{Counts, EVERYTHING, Region};
pub use query::{Query, Question, View};
pub use report::*;
pub use summary::summary;
pub use tables::Rows;
pub use target::{Subject, Target, pattern_for};
pub use what_if::{Cut, operations, what_if};
