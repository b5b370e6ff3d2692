//! The table of runtimes. A process that none of them recognises gives native stacks.

mod dotnet;
mod go;
mod jvm;
mod node;
mod python;

use super::Runtime;

/// The first that recognises a process gets it.
pub const RUNTIMES: &[Runtime] =
    &[dotnet::RUNTIME, jvm::RUNTIME, node::RUNTIME, python::RUNTIME, go::RUNTIME];
