//! Addresses in Linux binaries to stacks, names and lines.
//!
//! Nothing here touches a process. Describe its code as an [`AddressSpace`] of [`Binary`] files,
//! [`unwind`] from some [`Registers`] over any [`Memory`], live or saved, and give the addresses
//! that come out to each binary's [`Symbols`].

mod binary;
mod call_frames;
mod memory;
mod space;
mod symbols;
mod unwind;

#[cfg_attr(target_arch = "x86_64", path = "x86_64.rs")]
#[cfg_attr(target_arch = "aarch64", path = "aarch64/mod.rs")]
mod processor;

pub use binary::Binary;
pub use memory::{Memory, SavedStack};
pub use space::{AddressSpace, Mapping};
pub use symbols::{SourceFrame, Symbols};
pub use unwind::{Cursor, Outcome, Registers, Step, unwind, unwind_with};
