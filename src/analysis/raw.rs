//! Views that go through the samples one by one: threads, and the samples themselves.

use super::{Counts, Region, Rows, SampleRow, Site, ThreadRow};
use crate::profile::{FrameId, StackId, Tally, Thread};
use crate::select::{Activity, Fate, time_span};
use foldhash::{HashMap, HashSet};
use std::collections::BTreeMap;

pub fn threads(counts: &Counts, rows: Rows) -> Vec<ThreadRow> {
    #[derive(Default, Clone)]
    struct Seen {
        all: Tally,
        activities: BTreeMap<Activity, f64>,
        stacks: HashMap<StackId, f64>,
    }
    let profile = counts.profile;
    let mut threads = vec![Seen::default(); profile.threads.len()];
    for (sample, &fate) in profile.samples.iter().zip(&counts.weights.fates) {
        let (Fate::Counted(activity) | Fate::SetAside(activity)) = fate else { continue };
        let seen = &mut threads[sample.thread.index()];
        seen.all += Tally { weight: sample.weight, count: sample.count };
        *seen.activities.entry(activity).or_default() += sample.weight;
        *seen.stacks.entry(sample.stack).or_default() += sample.weight;
    }
    let mut order: Vec<_> = (0..threads.len()).filter(|&index| threads[index].all.weight > 0.0).collect();
    order.retain(|&index| {
        rows.filter.is_none_or(|filter| filter.is_match(thread_label(&profile.threads[index])))
    });
    order.sort_by(|&a, &b| counts.weights.threads[b].weight.total_cmp(&counts.weights.threads[a].weight));
    let row = |index: usize| {
        let Seen { all, activities, stacks } = &threads[index];
        let mut activities: Vec<_> =
            activities.iter().map(|(&activity, weight)| (activity, weight / all.weight)).collect();
        activities.sort_by(|a, b| b.1.total_cmp(&a.1));
        let usual = stacks
            .iter()
            .max_by_key(|&(&stack, weight)| (weight.to_bits(), stack))
            .map(|(&stack, _)| profile.stacks.leaf_first(stack));
        let usual = usual
            .and_then(|mut frames| frames.clone().find(|&frame| counts.own.has(frame)).or(frames.next()));
        ThreadRow {
            id: profile.threads[index].id.clone(),
            name: profile.threads[index].name.clone(),
            stacks: all.count,
            share: counts.share(counts.weights.threads[index]),
            activities,
            usually_at: usual.map(|frame| counts.describe_frame(frame)),
        }
    };
    order.into_iter().take(rows.most).map(row).collect()
}

pub fn thread_label(thread: &Thread) -> &str {
    if thread.name.is_empty() { &thread.id } else { &thread.name }
}

/// The rows of the counted samples below a region, in order.
pub fn rows_in(counts: &Counts, region: &Region) -> Vec<usize> {
    let stacks: HashSet<_> =
        region.iter().flat_map(|&node| &counts.tree.leaves[counts.tree.leaf_range(node)]).collect();
    let is_inside = |&row: &usize| {
        matches!(counts.weights.fates[row], Fate::Counted(_))
            && stacks.contains(&counts.profile.samples.get(row).stack)
    };
    (0..counts.profile.samples.len()).filter(is_inside).collect()
}

/// The samples in these rows.
pub fn samples(counts: &Counts, rows: impl IntoIterator<Item = usize>) -> impl Iterator<Item = SampleRow> {
    let profile = counts.profile;
    let start = time_span(profile).map_or(0.0, |(start, _)| start);
    let mut moments = profile.samples.moments().peekable();
    rows.into_iter().filter_map(move |row| {
        while moments.next_if(|(_, rows)| rows.end <= row).is_some() {}
        let (sample, fate) = (profile.samples.get(row), counts.weights.fates[row]);
        let (Fate::Counted(activity) | Fate::SetAside(activity)) = fate else { return None };
        Some(SampleRow {
            number: row + 1,
            thread: Some(thread_label(&profile.threads[sample.thread.index()]).to_owned())
                .filter(|label| !label.is_empty()),
            time: moments.peek().and_then(|(time, _)| *time).map(|time| time - start),
            weight: sample.weight,
            activity,
            counted: matches!(fate, Fate::Counted(_)),
            frames: folded_frames(counts, sample.stack),
        })
    })
}

/// The own frames of a stack, and the first library frame that each calls. With none, every frame.
fn folded_frames(counts: &Counts, stack: StackId) -> Vec<Site> {
    let frames: Vec<FrameId> = counts.profile.stacks.leaf_first(stack).collect();
    let is_own = |index: usize| frames.get(index).is_some_and(|&frame| counts.own.has(frame));
    let has_own = (0..frames.len()).any(is_own);
    let shown = (0..frames.len()).filter(|&index| !has_own || is_own(index) || is_own(index + 1));
    shown.map(|index| counts.describe_frame(frames[index])).collect()
}
