//! Results to text, JSON and HTML, and a profile to other formats. Nothing here computes.

mod columns;
pub mod figures;
mod fixes;
mod header;
pub mod json;
pub mod labels;
mod tables;
mod text;

pub use text::{Page, report};
