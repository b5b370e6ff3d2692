//! `--fail-if-slower`: the gate for continuous integration.

use super::output;
use crate::analysis::compare::{Comparison, Mode};
use crate::render::figures::percent;
use crate::render::labels;
use anyhow::{Result, bail};
use std::process::ExitCode;

/// The gate's answer and what to say of it.
pub enum Gate {
    Passed(Option<String>),
    Failed(String),
    CannotTell(&'static str),
}

/// `10%` or `10`, as a fraction.
pub fn limit(text: &str) -> Result<f64, &'static str> {
    let percent =
        text.trim_end_matches('%').parse::<f64>().ok().filter(|percent| (0.0..1e6).contains(percent));
    percent.map(|percent| percent / 100.0).ok_or("give a percentage, such as 10%")
}

pub fn judge(comparison: &Comparison, limit: f64) -> Gate {
    let slowdown = comparison.after / comparison.before - 1.0;
    let (by, allowed) = (
        format!("{:.0}%", slowdown * 100.0),
        if limit < 1.0 { percent(limit) } else { format!("{:.0}%", limit * 100.0) },
    );
    match comparison.is_slower_by(limit) {
        Some(true) => {
            let lines = comparison.causes().filter(|change| !change.verdict.is_better()).take(5);
            let lines: Vec<_> = lines.map(|change| format!("{} {}", labels::place(&change.site), labels::call(&change.site)).trim().to_owned()).collect();
            let blame = if lines.is_empty() { "No one line is responsible.".to_owned() } else { format!("Responsible: {}", lines.join("; ")) };
            Gate::Failed(format!("Slower by {by}, and surely by more than the {allowed} allowed. {blame}"))
        }
        Some(false) => Gate::Passed((slowdown > limit).then(|| format!("slower by {by}, but noise could put that under {allowed}. Three or more runs a side would tell."))),
        None if comparison.mode == Mode::SharesOnly => Gate::CannotTell("these inputs give shares and no times. If both cover the same work at one rate, add --same-work."),
        None if comparison.speedup.is_none() => Gate::CannotTell("these inputs do not measure time."),
        None => Gate::CannotTell("these inputs count no samples, so their noise is unknown. Give three or more runs a side."),
    }
}

pub fn conclude(gate: Gate) -> Result<ExitCode> {
    match gate {
        Gate::Passed(doubt) => doubt.iter().for_each(|doubt| output::warning(doubt)),
        Gate::Failed(message) => {
            output::say(&message);
            return Ok(ExitCode::from(1));
        }
        Gate::CannotTell(reason) => bail!("--fail-if-slower cannot tell: {reason}"),
    }
    Ok(ExitCode::SUCCESS)
}
