//! The lines above every report: what the total is, and what it leaves out.

use super::comparison;
use crate::analysis::{Report, Summary};
use crate::profile::Clock;
use crate::render::figures::{amount, amount_in, counted, duration, percent};
use crate::select::IDLE_PAUSES;

/// The total of one profile, or those before and after.
pub fn totals(report: &Report) -> Vec<String> {
    let now = total(&report.summary);
    match &report.comparison {
        Some(comparison) => {
            vec![format!("Before: {}", total(&comparison.baseline)), format!("After:  {now}")]
        }
        None => vec![now],
    }
}

/// The caveats of a report's comparison, then those of its profile.
pub fn caveats_of(report: &Report) -> Vec<String> {
    report.comparison.iter().flat_map(comparison::caveats).chain(caveats(&report.summary)).collect()
}

/// `477 samples, 1 thread. Own code: /home/dev/app`
pub fn total(summary: &Summary) -> String {
    let is_shared = summary.unit == "samples"
        && summary.samples.is_some_and(|stacks| stacks as f64 > summary.total + 0.5);
    let mut text = match summary.unit.as_str() {
        "samples" => counted(summary.total.round() as u64, if is_shared { "pause" } else { "sample" }),
        "%" => "Percentages".to_owned(),
        unit => amount_in(summary.total, unit),
    };
    let clock = summary.clock.map(|clock| if clock == Clock::Wall { "wall clock" } else { "CPU time" });
    let event = summary
        .event
        .as_deref()
        .filter(|&event| !event.starts_with(&summary.unit) && !matches!(event, "cpu" | "wall"));
    match (clock, event) {
        (Some(clock), Some(event)) => text += &format!(" of {clock} ({event})"),
        (Some(what), None) | (None, Some(what)) => text += &format!(" of {what}"),
        (None, None) => {}
    }
    let stacks = summary.samples.filter(|_| summary.unit != "samples" || is_shared);
    let facts = [
        stacks.map(|stacks| counted(stacks, if is_shared { "working stack" } else { "sample" })),
        summary
            .n
            .filter(|&n| {
                n.round() < 0.9 * summary.samples.unwrap_or(0) as f64 && (n - summary.total).abs() > 0.5
            })
            .map(|n| format!("worth {} independent", amount(n.round()))),
        summary.threads.map(|threads| counted(threads as u64, "thread")),
        summary.seconds.map(duration),
    ];
    facts.iter().flatten().for_each(|fact| text += &format!(", {fact}"));
    text.push('.');
    summary.own_code.iter().for_each(|own| text += &format!(" Own code: {own}"));
    text
}

/// What a reader must know to trust the figures, a sentence each.
pub fn caveats(summary: &Summary) -> Vec<String> {
    let mut caveats: Vec<_> =
        summary.scope.iter().map(|scope| format!("The total is {}.", scope.trim_end_matches('.'))).collect();
    let (pauses, stacks): (Vec<_>, Vec<_>) =
        summary.set_aside.iter().partition(|aside| aside.reason == IDLE_PAUSES);
    // With one thread, its waits and the idle pauses are the same thing.
    if !stacks.is_empty() && (pauses.is_empty() || summary.threads != Some(1)) {
        let reasons: Vec<_> =
            stacks.iter().map(|aside| format!("{} {}", percent(aside.fraction), aside.reason)).collect();
        caveats.push(format!("Set aside, of all threads' time: {}.", reasons.join(", ")));
    }
    caveats.extend(pauses.iter().map(|idle| {
        format!("In {} of the pauses nobody worked; they are not in the total.", percent(idle.fraction))
    }));
    if summary.confidence != 0.95 && summary.n.is_some() {
        caveats.push(format!("Intervals have {}% confidence.", (summary.confidence * 1e6).round() / 1e4));
    }
    caveats.extend(summary.notes.iter().cloned());
    caveats
}
