//! A report as one self-contained page.
//!
//! The templates draw whatever stands still, so that it can be read without a script. The script draws
//! the butterfly, the source and the flame graph from the finished figures in `explorer`.

mod cells;
mod comparison;
mod explorer;
mod fixes;
mod history;
mod listing;
mod plot;
mod report;
mod timeline;

use crate::analysis::compare::History;
use crate::analysis::{Counts, Question, Report};
use crate::source::Sources;
use askama::Template;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{self, Write};

const STYLE: &str = concat!(include_str!("style/page.css"), include_str!("style/parts.css"));
const THEME_SCRIPT: &str = include_str!("script/theme.js");
/// The files share one scope, and `main.js` starts them.
const EXPLORER_SCRIPT: &str = concat!(
    include_str!("script/data.js"),
    include_str!("script/butterfly.js"),
    include_str!("script/listing.js"),
    include_str!("script/flame.js"),
    include_str!("script/main.js"),
);

/// `report` answers `question` about `counts`. In a comparison, both are of the later profile.
pub fn report(
    out: &mut dyn Write,
    report: &Report,
    counts: &Counts,
    question: &Question,
    sources: &Sources,
) -> io::Result<()> {
    let body = report::Body::new(report, counts, question, sources).map_err(io::Error::other)?;
    write(out, &body.title, &body, &[THEME_SCRIPT, EXPLORER_SCRIPT])
}

pub fn history(out: &mut dyn Write, history: &History) -> io::Result<()> {
    let body = history::Body::new(history);
    write(out, &body.title, &body, &[THEME_SCRIPT])
}

#[derive(Template)]
#[template(path = "page.html", config = "src/render/html/askama.toml")]
struct Page<'a> {
    title: &'a str,
    body: &'a str,
    scripts: &'a [&'a str],
    /// What the page's policy asks of a style or script.
    nonce: String,
}

fn write(out: &mut dyn Write, title: &str, body: &impl Template, scripts: &[&str]) -> io::Result<()> {
    let body = body.render().map_err(io::Error::other)?;
    // No name in the body can hold the body's own hash, and the same report still gives the same bytes.
    let mut hasher = DefaultHasher::new();
    (title, &body).hash(&mut hasher);
    Page { title, body: &body, scripts, nonce: format!("{:016x}", hasher.finish()) }.write_into(out)
}
