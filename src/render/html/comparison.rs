//! Before and after.

use super::cells::{Label, length, text};
use crate::analysis::compare::{Change, Comparison, Mode, Verdict};
use crate::render::words::comparison::{outcome, prediction, quantity, verdict_word};
use askama::Template;

const MOST_CHANGES: usize = 40;

#[derive(Template)]
#[template(path = "comparison.html", config = "src/render/html/askama.toml")]
pub struct Changes {
    outcome: String,
    verdict: &'static str,
    prediction: Option<String>,
    /// The total, the focus and operations, and the causes.
    main: Vec<Row>,
    /// What follows from the causes, and what is unclear.
    others: Vec<Row>,
    more: usize,
}

struct Row {
    label: Label,
    /// Its line afterwards, if that is another.
    moved: Option<u32>,
    verdict: &'static str,
    /// The amount and the bar's length, before and after.
    before: (String, String),
    after: (String, String),
}

impl Changes {
    pub fn new(comparison: &Comparison) -> Self {
        let longest = comparison.before.max(comparison.after).max(f64::MIN_POSITIVE);
        let side = |value: f64| (text(&quantity(value, comparison), 80), length(value / longest));
        let row = |label, verdict, before, after| Row {
            label,
            moved: None,
            verdict: verdict_word(verdict),
            before: side(before),
            after: side(after),
        };
        let part = |it: &Change| row(Label::named(&it.site.function), it.verdict, it.before, it.after);
        let site = |it: &Change| Row {
            moved: it.after_line.filter(|&line| Some(line) != it.site.line),
            ..row(Label::new(&it.site), it.verdict, it.before, it.after)
        };
        let total = (comparison.mode == Mode::SameWork).then(|| {
            row(Label::named("The whole run"), comparison.verdict, comparison.before, comparison.after)
        });
        let shown = &comparison.changes[..comparison.changes.len().min(MOST_CHANGES)];
        let (others, causes): (Vec<_>, Vec<_>) =
            shown.iter().partition(|change| change.follows || change.verdict == Verdict::Unclear);
        let parts = comparison.parts.iter().map(part);
        Changes {
            outcome: text(&outcome(comparison), 300),
            verdict: verdict_word(comparison.verdict),
            prediction: prediction(comparison),
            main: total.into_iter().chain(parts).chain(causes.into_iter().map(site)).collect(),
            others: others.into_iter().map(site).collect(),
            more: comparison.changes.len() - shown.len(),
        }
    }
}
