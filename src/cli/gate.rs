//! `--fail-if-slower`: the gate for continuous integration.

use super::output;
use crate::analysis::compare::{Change, Comparison, Mode};
use crate::render::figures::percent;
use crate::render::labels;
use anyhow::{Result, bail};
use std::process::ExitCode;

/// The lines that a failure names.
const MOST_LINES: usize = 5;

/// `10%` or `10`, as a fraction.
pub fn limit(text: &str) -> Result<f64, &'static str> {
    let percent =
        text.trim_end_matches('%').parse::<f64>().ok().filter(|percent| (0.0..1e6).contains(percent));
    percent.map(|percent| percent / 100.0).ok_or("give a percentage, such as 10%")
}

pub fn judge(comparison: &Comparison, limit: f64) -> Result<ExitCode> {
    let Some(is_surely_slower) = comparison.is_slower_by(limit) else {
        bail!("--fail-if-slower cannot tell: {}", what_is_missing(comparison));
    };
    let slowdown = comparison.after / comparison.before - 1.0;
    let (by, allowed) = (percent(slowdown), percent(limit));
    if is_surely_slower {
        let blame = blame(comparison);
        output::say(&format!("Slower by {by}, and surely by more than the {allowed} allowed. {blame}"));
        return Ok(ExitCode::from(1));
    }
    if slowdown > limit {
        output::warning(&format!(
            "slower by {by}, but noise could put that under {allowed}. More runs a side would tell."
        ));
    }
    Ok(ExitCode::SUCCESS)
}

fn what_is_missing(comparison: &Comparison) -> &'static str {
    match (comparison.mode, comparison.speedup) {
        (Mode::SharesOnly, _) => {
            "these inputs give shares and no times. If both cover the same work at one rate, add --same-work."
        }
        (_, None) => "these inputs do not measure time.",
        _ => "these inputs count no samples, so their noise is unknown. Give three or more runs a side.",
    }
}

fn blame(comparison: &Comparison) -> String {
    let line = |change: &Change| {
        format!("{} {}", labels::place(&change.site), labels::call(&change.site)).trim().to_owned()
    };
    let worse = comparison.causes().filter(|change| !change.verdict.is_better());
    match worse.take(MOST_LINES).map(line).collect::<Vec<_>>() {
        lines if lines.is_empty() => "No one line is responsible.".to_owned(),
        lines => format!("Responsible: {}", lines.join("; ")),
    }
}
