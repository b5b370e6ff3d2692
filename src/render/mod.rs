//! Results to text, Markdown, JSON and HTML, and a profile to other formats.
//!
//! `figures`, `labels` and `words` say everything once. The rest, like the terminal view, only lay it out.

pub mod export;
pub mod figures;
pub mod html;
pub mod json;
pub mod labels;
pub mod markdown;
pub mod shell;
pub mod text;
pub mod words;
