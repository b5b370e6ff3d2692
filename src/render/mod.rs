//! Results to text, JSON and HTML, and a profile to other formats. Nothing here computes.

mod columns;
pub mod comparison;
pub mod export;
pub mod figures;
pub mod fixes;
pub mod header;
pub mod html;
pub mod json;
pub mod labels;
pub mod markdown;
mod tables;
mod text;

pub use text::{Page, doubt, report};
