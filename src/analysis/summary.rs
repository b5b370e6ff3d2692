//! What the total is, and what was set aside, cut off or unresolved.

use super::{Counts, Gain, Summary};
use crate::profile::{CUT_OFF, Clock, Detail, Tally, UNKNOWN, names};
use crate::select::{Fate, NodeId, ROOT, time_span};

/// Smaller gaps in a profile are not worth a line.
const WORTH_A_NOTE: f64 = 0.05;

const MOST_EVENTS_NAMED: usize = 8;

pub fn summary(counts: &Counts) -> Summary {
    let (profile, capture) = (counts.profile, &counts.profile.capture);
    let mut seen = vec![false; profile.threads.len()];
    let chosen =
        profile.samples.iter().zip(&counts.weights.fates).filter(|(_, fate)| **fate != Fate::Excluded);
    chosen.for_each(|(sample, _)| seen[sample.thread.index()] = true);
    let named = seen[1..].iter().filter(|&&seen| seen).count();
    let has_stacks = capture.detail == Detail::Stacks;
    let is_one_thread = counts.is_one_thread && has_stacks && capture.scope.is_none();
    let gain = match capture.clock {
        _ if !capture.unit.measures_time() => Gain::None,
        Some(Clock::Cpu) => Gain::CpuTime,
        _ if is_one_thread || counts.weights.shares_pauses => Gain::RunTime,
        _ => Gain::ThreadTime,
    };
    Summary {
        schema: 1,
        format: capture.format.to_owned(),
        unit: capture.unit.name().to_owned(),
        clock: capture.clock,
        total: counts.total.weight,
        n: counts.observations,
        samples: counts.samples(counts.total),
        pauses: counts.observations.map(|_| counts.weights.moments),
        threads: if named > 0 { Some(named) } else { is_one_thread.then_some(1) },
        seconds: capture
            .run
            .seconds
            .or(time_span(profile).map(|(start, end)| end - start))
            .filter(|&seconds| seconds > 0.0),
        command: capture.run.command.clone(),
        scope: match &counts.choice {
            Some(choice) => {
                Some(format!("{}{choice}", capture.scope.as_deref().unwrap_or("the part of the run")))
            }
            None => capture.scope.clone(),
        },
        event: capture.event.clone(),
        gain,
        own_code: counts.own.description.clone(),
        has_lines: counts
            .tree
            .sites
            .iter()
            .any(|site| counts.own.has(site.frame) && profile.frames.frame(site.frame).line > 0),
        has_stacks,
        set_aside: counts.weights.set_aside.clone(),
        notes: notes(counts),
        warnings: capture.warnings.clone(),
        confidence: counts.confidence,
    }
}

fn notes(counts: &Counts) -> Vec<String> {
    let (capture, tree, frames) = (&counts.profile.capture, &*counts.tree, &counts.profile.frames);
    let mut notes = capture.notes.clone();
    notes.extend(
        capture.uncounted.iter().map(|reason| format!("No intervals: {}.", reason.trim_end_matches('.'))),
    );
    if !capture.other_events.is_empty() {
        let (named, more) = capture.other_events.split_at(capture.other_events.len().min(MOST_EVENTS_NAMED));
        let more = if more.is_empty() { String::new() } else { format!(" and {} more", more.len()) };
        notes.push(format!("Not counted: {}{more}. Choose one with --event.", named.join(", ")));
    }
    if counts.own.is_missing {
        notes.push(
            "Little or no own code was found, so library code is ranked. Name yours with --own.".into(),
        );
    }
    let percent = |tally: Tally| {
        let percent = 100.0 * counts.fraction(tally);
        format!("{percent:.*}%", usize::from(percent < 10.0))
    };
    let is_named =
        |node: NodeId, name| tree.function(node).is_some_and(|function| frames.name(function) == name);
    let cut_off: Tally =
        tree.children(ROOT).filter(|&node| is_named(node, CUT_OFF)).map(|node| counts.tally(node)).sum();
    if cut_off.weight > 0.0 {
        notes.push(format!(
            "{} is in stacks that were cut off, so outer callers are undercounted.",
            percent(cut_off)
        ));
    }
    if frames.find_text(UNKNOWN).is_some() {
        let is_unresolved =
            |&node: &NodeId| tree.frame(node).is_none() && is_named(tree.parent(node), UNKNOWN);
        let unresolved: Tally = tree.below(ROOT).filter(is_unresolved).map(|leaf| counts.tally(leaf)).sum();
        if counts.fraction(unresolved) >= WORTH_A_NOTE {
            notes.push(format!("{} ends in code without symbols.", percent(unresolved)));
        }
    }
    let waits = counts
        .weights
        .waits
        .values()
        .filter(|(activity, _)| activity.is_waiting() && counts.counts_idle_waits());
    let waiting = Tally { weight: waits.map(|(_, weight)| weight).sum(), count: 0 };
    if counts.fraction(waiting) >= WORTH_A_NOTE {
        notes.push(format!(
            "{} is waiting for other threads or for work, which is in the total but is no fix.",
            percent(waiting)
        ));
    }
    let outside = counts.outside_own_code();
    if counts.fraction(outside) >= WORTH_A_NOTE && capture.detail == Detail::Stacks {
        notes.push(match largest_outside(counts) {
            Some(name) => format!(
                "{} has no own code on the stack, most of all {name}. --all-code ranks that too.",
                percent(outside)
            ),
            None => format!("{} has no stack.", percent(outside)),
        });
    }
    notes
}

/// The function with the most self time among the stacks that hold no own code.
fn largest_outside(counts: &Counts) -> Option<String> {
    let (tree, frames) = (&counts.tree, &counts.profile.frames);
    let mut amounts = vec![0.0; frames.function_ids().len()];
    counts.for_each_leaf(tree.below(ROOT), |leaf, own| {
        if let (Some(site), None) = (tree.site(leaf), own) {
            amounts[tree.home(site).index()] += counts.tally(leaf).weight;
        }
    });
    let largest =
        frames.function_ids().max_by(|a, b| f64::total_cmp(&amounts[a.index()], &amounts[b.index()]))?;
    (amounts[largest.index()] > 0.0).then(|| names::short(frames.name(largest)))
}
