//! Wall-clock samples as pauses. async-profiler visits the threads a few at a time within each
//! interval, and writes a run of samples of one idle thread as one event.

use crate::profile::{Builder, Sample, ThreadId};
use foldhash::HashMap;

/// Past this many samples, runs are kept whole and the profile has no pauses.
const MOST_SAMPLES: u64 = 10_000_000;

/// Adds samples, which are in order of time, with one pause for each interval.
pub fn push_as_pauses(samples: &[Sample], profile: &mut Builder) {
    let period = period(samples);
    profile.capture.period = period;
    let total: u64 = samples.iter().map(|sample| sample.count).sum();
    let Some(period) = period.filter(|_| total <= MOST_SAMPLES) else {
        return samples.iter().for_each(|&sample| profile.samples.push(sample));
    };
    let start = time(&samples[0]);
    let mut next_tick_of = HashMap::<ThreadId, u64>::default();
    let mut ticks = Vec::new();
    let (mut tick, mut tick_start) = (0, start);
    for (index, sample) in samples.iter().enumerate() {
        // Each interval is measured from its own first sample, because the sampler's clock drifts.
        let intervals = ((time(sample) - tick_start) / period + 0.05) as u32;
        if intervals > 0 {
            (tick, tick_start) = (tick + u64::from(intervals), time(sample));
        }
        let next = next_tick_of.entry(sample.thread).or_default();
        let first = tick.max(*next);
        *next = first + sample.count;
        ticks.extend((first..*next).map(|tick| (tick, index)));
    }
    ticks.sort_unstable();
    for pause in ticks.chunk_by(|a, b| a.0 == b.0) {
        let time = Some(start + pause[0].0 as f64 * period);
        profile.samples.begin_pause(time);
        for &(_, index) in pause {
            profile.samples.push(Sample { weight: 1.0, count: 1, time, ..samples[index] });
        }
    }
}

/// The median time between two samples of one thread. With many threads it is longer than the
/// interval that was asked for.
fn period(samples: &[Sample]) -> Option<f64> {
    let mut latest = HashMap::default();
    let gap = |sample: &Sample| {
        let before = latest.insert(sample.thread, *sample)?;
        Some((time(sample) - time(&before)) / before.count.max(1) as f64)
    };
    let mut gaps: Vec<f64> = samples.iter().filter_map(gap).collect();
    gaps.sort_unstable_by(f64::total_cmp);
    gaps.get(gaps.len() / 2).copied().filter(|&gap| gap > 0.0)
}

fn time(sample: &Sample) -> f64 {
    sample.time.unwrap_or_default()
}
