//! The table of runtimes. A process that none of them recognises gives native stacks.

mod dotnet;
mod fields;
mod go;
mod jvm;
mod node;
mod python;
mod recent;
mod symbols;

use super::{Runtime, Walk};
use crate::native::Outcome;

/// The first that recognises a process gets it.
pub const RUNTIMES: &[Runtime] =
    &[dotnet::RUNTIME, jvm::RUNTIME, node::RUNTIME, python::RUNTIME, go::RUNTIME];

/// The walk of a thread that gives no native stack.
const LEFT_OUT: Walk = Walk { addresses: Vec::new(), outcome: Outcome::Whole };
/// Marks a number that a runtime passes from its walk to its naming in place of an address. No code
/// lies so high.
const TOKEN: u64 = 1 << 63;
