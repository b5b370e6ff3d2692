//! The run from left to right: what each thread was doing, and when each fix was on the stack.

use super::{Counts, Fix, Region};
use crate::profile::{Detail, Sample, Unit};
use crate::select::{Activity, Fate, time_span};
use std::ops::Range;

/// The equal stretches into which the run is cut.
pub const COLUMNS: usize = 300;
/// The states of a thread, in the order of `ThreadLane::columns`.
pub const STATES: [&str; 4] = ["running", "blocked outside", "waiting for a thread", "waiting for work"];
/// Each stack keeps its fixes as the bits of a number.
const MOST_FIXES: usize = u8::BITS as usize;

#[derive(Debug)]
pub struct Timeline {
    /// The seconds from edge to edge. `None` where the samples have an order but no times.
    pub seconds: Option<f64>,
    /// The moments that the program named, each with its place from 0 to 1.
    pub marks: Vec<(f64, String)>,
    /// For each of the first fixes, its part of the counted time in each column.
    pub fixes: Vec<Vec<f64>>,
    /// The threads that count most, in that order.
    pub threads: Vec<ThreadLane>,
    pub more_threads: usize,
}

#[derive(Debug)]
pub struct ThreadLane {
    /// Its index in the profile.
    pub thread: usize,
    /// Its part of the total.
    pub fraction: f64,
    /// The part of each column that it spent in each of `STATES`. The rest was not sampled.
    pub columns: Vec<[f64; STATES.len()]>,
}

/// `None` where the input has no order. `fixes` are those found below `region`.
pub fn timeline(counts: &Counts, region: &Region, fixes: &[Fix], most_threads: usize) -> Option<Timeline> {
    let (profile, fates) = (counts.profile, &counts.weights.fates);
    let ruler = Ruler::new(counts)?;
    let fixes = &fixes[..fixes.len().min(MOST_FIXES)];
    let held = fixes_held(counts, region, fixes);
    let (mut threads, more_threads) = lanes(counts, most_threads);
    let mut lane_of = vec![None; profile.threads.len()];
    threads.iter().enumerate().for_each(|(lane, thread)| lane_of[thread.thread] = Some(lane));
    let (mut counted, mut active) = (vec![0.0; COLUMNS], vec![vec![0.0; COLUMNS]; fixes.len()]);

    for (span, rows) in ruler.spans(counts) {
        let workers = rows.clone().filter(|&row| matches!(fates[row], Fate::Counted(_))).count();
        let each = if counts.weights.shares_pauses { 1.0 / workers.max(1) as f64 } else { 1.0 };
        for row in rows {
            let (Fate::Counted(activity) | Fate::SetAside(activity)) = fates[row] else { continue };
            let sample = profile.samples.get(row);
            for (column, part) in ruler.columns(&span) {
                if let Some((lane, state)) = lane_of[sample.thread.index()].zip(state(activity)) {
                    threads[lane].columns[column][state] += part;
                }
                if matches!(fates[row], Fate::Counted(_)) {
                    counted[column] += part * each;
                    let holders = (0..fixes.len()).filter(|fix| held[sample.stack.index()] >> fix & 1 == 1);
                    holders.for_each(|fix| active[fix][column] += part * each);
                }
            }
        }
    }
    for column in threads.iter_mut().flat_map(|thread| &mut thread.columns) {
        let sum = column.iter().sum::<f64>().max(1.0);
        *column = column.map(|part| part / sum);
    }
    for (part, counted) in active.iter_mut().flat_map(|fix| fix.iter_mut().zip(&counted)) {
        *part /= counted.max(f64::MIN_POSITIVE);
    }
    let seconds = ruler.has_times.then_some(ruler.length);
    let marks = profile.capture.run.marks.iter().filter(|_| ruler.has_times);
    let marks =
        marks.map(|(time, name)| (((time - ruler.start) / ruler.length).clamp(0.0, 1.0), name.clone()));
    Some(Timeline { seconds, marks: marks.collect(), fixes: active, threads, more_threads })
}

fn state(activity: Activity) -> Option<usize> {
    match activity {
        Activity::Running => Some(0),
        Activity::Asleep | Activity::Blocked | Activity::WaitingForChild => Some(1),
        Activity::WaitingForThread => Some(2),
        Activity::WaitingForWork | Activity::Idle => Some(3),
        Activity::Observing => None,
    }
}

/// Empty lanes for the threads that count most, and the number of other threads.
fn lanes(counts: &Counts, most: usize) -> (Vec<ThreadLane>, usize) {
    let mut is_seen = vec![false; counts.profile.threads.len()];
    for (sample, &fate) in counts.profile.samples.iter().zip(&counts.weights.fates) {
        is_seen[sample.thread.index()] |= fate != Fate::Excluded;
    }
    let fraction = |thread: usize| counts.fraction(counts.weights.threads[thread]);
    let mut seen: Vec<_> = (0..is_seen.len()).filter(|&thread| is_seen[thread]).collect();
    seen.sort_by(|&a, &b| fraction(b).total_cmp(&fraction(a)));
    let more = seen.drain(most.min(seen.len())..).count();
    let lane = |thread| ThreadLane {
        thread,
        fraction: fraction(thread),
        columns: vec![Default::default(); COLUMNS],
    };
    (seen.into_iter().map(lane).collect(), more)
}

/// For each stack, a bit for each fix that it holds.
fn fixes_held(counts: &Counts, region: &Region, fixes: &[Fix]) -> Vec<u8> {
    let tree = &*counts.tree;
    let mut of_site = vec![0_u8; tree.sites.len()];
    for (number, fix) in fixes.iter().enumerate() {
        fix.counted_sites.iter().for_each(|site| of_site[site.index()] |= 1 << number);
    }
    let (mut held, mut path) = (vec![0; counts.profile.stacks.count()], Vec::new());
    for node in region.iter().flat_map(|&top| tree.below(top)) {
        while path.pop_if(|(end, _)| *end <= node).is_some() {}
        let above = path.last().map_or(0, |&(_, bits)| bits);
        let bits = above | tree.site(node).map_or(0, |site| of_site[site.index()]);
        path.extend((bits != above).then(|| (tree.end(node), bits)));
        if tree.frame(node).is_none() {
            held[tree.leaves[tree.leaf_range(node).start].index()] = bits;
        }
    }
    held
}

/// Places the samples on an axis: of seconds or, without times, of samples.
struct Ruler {
    has_times: bool,
    start: f64,
    length: f64,
    /// What a moment lasts if nothing else says so.
    usual: f64,
}

impl Ruler {
    fn new(counts: &Counts) -> Option<Self> {
        let (profile, samples) = (counts.profile, &counts.profile.samples);
        let times = time_span(profile).filter(|(start, end)| end > start);
        let has_order = times.is_some() || profile.capture.ordered;
        if !has_order || profile.capture.detail != Detail::Stacks {
            return None;
        }
        let (start, end) = times.unwrap_or_default();
        let moments = samples.moments().count();
        let usual = profile.capture.period.unwrap_or((end - start) / moments as f64);
        let ruler = Ruler { has_times: times.is_some(), start, length: 0.0, usual };
        let length = ruler.spans(counts).map(|(span, _)| span.end).fold(start, f64::max) - start;
        (moments > 1 && length.is_normal()).then_some(Ruler { length, ..ruler })
    }

    /// Each moment's stretch of the axis, and its rows. A pause stands for the time up to the next.
    fn spans(&self, counts: &Counts) -> impl Iterator<Item = (Range<f64>, Range<usize>)> {
        let (samples, capture) = (&counts.profile.samples, &counts.profile.capture);
        let (mut moments, mut reached) = (samples.moments().peekable(), self.start);
        std::iter::from_fn(move || {
            let (time, rows) = moments.next()?;
            let Sample { weight, count, .. } = samples.get(rows.start);
            let start = time.filter(|_| self.has_times).unwrap_or(reached);
            let next = moments.peek().and_then(|(next, _)| *next).filter(|&next| next > start);
            reached = match (self.has_times, samples.has_pauses()) {
                (false, true) => start + 1.0,
                (false, false) => start + weight,
                (true, true) => next.unwrap_or(start + self.usual),
                (true, false) if capture.unit == Unit::Milliseconds => start + weight / 1e3,
                (true, false) => start + self.usual * count as f64,
            };
            Some((start..reached, rows))
        })
    }

    /// The columns that a stretch covers, each with the part of it that is covered.
    fn columns(&self, span: &Range<f64>) -> impl Iterator<Item = (usize, f64)> + use<> {
        let [from, to] = [span.start, span.end].map(|at| (at - self.start) / self.length * COLUMNS as f64);
        let covered = move |column: usize| to.min(column as f64 + 1.0) - from.max(column as f64);
        (from as usize..(to.ceil() as usize).min(COLUMNS)).map(move |column| (column, covered(column)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::analysis::{EVERYTHING, Query, Question};
    use crate::profile::{Profile, Thread, ThreadId};

    fn timeline_of(profile: &Profile) -> Option<(Timeline, Vec<Fix>)> {
        let query = Query::default();
        let question = Question::new(&query).unwrap();
        let counts = question.counts(profile).unwrap();
        let fixes = question.fixes(&counts, EVERYTHING, true);
        Some((timeline(&counts, EVERYTHING, &fixes, 1)?, fixes))
    }

    #[test]
    fn a_fix_is_active_where_its_samples_are_even_on_lines_that_it_does_not_list() {
        let load = (0..30).map(|sample| format!("main (a.c:{});load (a.c:20) 1\n", 1 + sample % 5));
        let folded = load.collect::<String>() + &"main (a.c:9);save (a.c:30) 1\n".repeat(10);
        let mut profile = crate::read_bytes(folded.as_bytes()).unwrap();
        profile.capture.ordered = true;
        let (timeline, fixes) = timeline_of(&profile).unwrap();
        assert_eq!((timeline.seconds, fixes.len()), (None, 2));
        let rounded = |fix: usize| timeline.fixes[fix].iter().map(|part| part.round()).collect::<Vec<_>>();
        assert_eq!(rounded(0), [vec![1.0; 225], vec![0.0; 75]].concat());
        assert_eq!(rounded(1), [vec![0.0; 225], vec![1.0; 75]].concat());
    }

    #[test]
    fn samples_take_their_own_time_and_threads_that_do_not_fit_are_counted() {
        let mut profile = crate::read_bytes(b"main 1\nmain;nanosleep 2\nwork 1\n").unwrap();
        profile.capture.unit = Unit::Milliseconds;
        profile.threads.push(Thread { id: "other".into(), ..Thread::default() });
        let untimed = std::mem::take(&mut profile.samples);
        for (sample, (thread, time)) in untimed.iter().zip([(0, 0.0), (0, 1.0), (1, 0.0)]) {
            let (weight, thread) = (1e3 * sample.weight, ThreadId(thread));
            profile.samples.push(Sample { weight, thread, time: Some(time), ..sample });
        }
        let (timeline, _) = timeline_of(&profile).unwrap();
        assert_eq!((timeline.seconds, timeline.more_threads), (Some(3.0), 1));
        let states = |column: usize| timeline.threads[0].columns[column].map(f64::round);
        assert_eq!([states(99), states(100)], [[1.0, 0.0, 0.0, 0.0], [0.0, 1.0, 0.0, 0.0]]);
    }

    #[test]
    fn merged_stacks_have_no_timeline() {
        assert!(timeline_of(&crate::read_bytes(b"main;a 12\nmain;b 8\n").unwrap()).is_none());
    }
}
