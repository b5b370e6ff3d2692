//! The words of the fix list and of a what-if.

use crate::analysis::{Doubt, Fix, Gain, Report, Role, Summary, WhatIf};
use crate::render::figures::{Figures, amount_in, counted, gain, percent, times};
use crate::render::labels::fitted;

pub fn title(report: &Report) -> &'static str {
    match (&report.focus, &report.comparison) {
        (Some(_), _) => "Fixes inside it",
        (None, Some(_)) => "What to fix next",
        (None, None) => "What to fix",
    }
}

pub fn marker(role: Role) -> char {
    match role {
        Role::Lead => '▸',
        Role::Sibling => '+',
        Role::Callee => '└',
        Role::Caller => '↑',
    }
}

/// Whether the figures of a fix count the lines with this role.
pub fn leads(role: Role) -> bool {
    matches!(role, Role::Lead | Role::Sibling)
}

/// The siblings that have no row, and the position of the line that they follow.
pub fn more_siblings(fix: &Fix) -> Option<(usize, String)> {
    let last = fix.lines.iter().rposition(|line| leads(line.role)).filter(|_| fix.more_siblings > 0)?;
    Some((last, format!("+ {} with the same call", counted(fix.more_siblings as u64, "more line"))))
}

/// What the time goes into, short enough to end a headline.
pub fn beneath(fix: &Fix) -> Option<String> {
    fix.beneath.as_ref().map(|beneath| fitted(beneath, 60, false).into_owned())
}

/// The words after a speedup.
pub fn if_gone(summary: &Summary) -> String {
    format!("{} if this went away", gain(summary.gain))
}

/// The words after the speedup of the fix at `index`.
pub fn outcome(fix: &Fix, index: usize, summary: &Summary) -> String {
    let above = if index == 1 { "1".to_owned() } else { format!("1–{index}") };
    match (index, fix.cumulative_speedup, fix.cumulative_fraction) {
        (0, ..) if summary.gain == Gain::RunTime => " if this time went away".to_owned(),
        (0, ..) => if_gone(summary),
        (_, Some(together), _) => format!("; together with {above}: {}", times(together)),
        (_, None, Some(_)) => format!("; together with {above}: all the time"),
        (_, None, None) => String::new(),
    }
}

pub fn doubt(doubt: &Doubt) -> String {
    let more = match (doubt.could_have_missed.map(percent), doubt.samples_to_settle) {
        (Some(missed), Some(samples)) => {
            let samples = counted(samples, "sample");
            format!(" A cost as large as {missed} could have been missed; {samples} would settle it.")
        }
        (Some(missed), None) => format!(" No single cost is likely to take more than {missed}."),
        (None, _) => String::new(),
    };
    format!("Nothing stands out.{more}")
}

pub fn what_if_title(what_if: &WhatIf) -> String {
    let clause = |(pattern, part): &(String, f64)| {
        if *part == 1.0 {
            format!("{pattern} went away")
        } else {
            format!("{pattern} took {} less", percent(*part))
        }
    };
    let clauses: Vec<_> = what_if.cuts.iter().map(clause).collect();
    format!("If {}", clauses.join(" and "))
}

/// `18% (16–20%) saved` and, if it has one, `1.22× (1.19–1.25×) less thread time`.
pub fn what_if_effect(what_if: &WhatIf, summary: &Summary) -> (String, Option<String>) {
    let figures = Figures::new(&what_if.share, summary);
    let speedup = (!figures.speedup.is_empty()).then(|| format!("{}{}", figures.speedup, gain(summary.gain)));
    (format!("{} saved", figures.share()), speedup)
}

/// `the 50 samples that would be left`
pub fn what_is_left(what_if: &WhatIf, summary: &Summary) -> String {
    format!("the {} that would be left", amount_in(what_if.total, &summary.unit))
}
