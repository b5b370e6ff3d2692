//! The sentences and titles that every output shares. They may hold text from a profile as it came.

pub mod comparison;
pub mod fixes;
pub mod header;
pub mod tables;
