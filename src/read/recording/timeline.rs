//! The pauses of a recording and what each thread did in them, kept as small as the file has them
//! until it is known which pauses are wanted.

use std::collections::BTreeMap;
use std::ops::Range;

/// What a thread was doing.
#[derive(Debug, Clone, Copy)]
pub struct Activity {
    pub thread: u32,
    pub stack: u32,
    pub state: u32,
}

#[derive(Default)]
pub struct Timeline {
    /// Each pause's time, in order.
    pub times: Vec<u64>,
    /// The seconds that the pauses up to and with each one stand for.
    covered: Vec<f64>,
    /// Activities with the pauses that they lasted.
    stretches: Vec<(Range<usize>, Activity)>,
    /// Each thread's stretch that has not ended.
    open: BTreeMap<u32, usize>,
    spans: Vec<(Range<u64>, Activity)>,
}

impl Timeline {
    pub fn pause(&mut self, after: u64, period: f64) {
        self.times.push(self.now().saturating_add(after));
        self.covered.push(self.seconds() + period);
    }

    pub fn now(&self) -> u64 {
        self.times.last().copied().unwrap_or(0)
    }

    /// The time collected, going by the rate.
    pub fn seconds(&self) -> f64 {
        self.covered.last().copied().unwrap_or(0.0)
    }

    /// Changes a thread's activity from the latest pause on.
    pub fn change(&mut self, activity: Activity) {
        let pause = self.times.len() - 1;
        if let Some(ended) = self.open.remove(&activity.thread) {
            self.stretches[ended].0.end = pause;
        }
        if activity.stack != 0 {
            self.open.insert(activity.thread, self.stretches.len());
            self.stretches.push((pause..usize::MAX, activity));
        }
    }

    pub fn span(&mut self, time: Range<u64>, activity: Activity) {
        self.spans.push((time, activity));
    }

    /// Turns everything into stretches of pauses, in order, and gives the number of samples in them.
    pub fn close(&mut self) -> u64 {
        let pause_from = |time| self.times.partition_point(|&pause| pause < time);
        let late =
            self.spans.drain(..).map(|(time, what)| (pause_from(time.start)..pause_from(time.end), what));
        self.stretches.extend(late);
        self.stretches.iter_mut().for_each(|(pauses, _)| pauses.end = pauses.end.min(self.times.len()));
        self.stretches.sort_by_key(|(pauses, _)| pauses.start);
        self.stretches.iter().map(|(pauses, _)| pauses.len() as u64).sum()
    }

    /// At most `count` pauses at even steps of the time collected, whatever the rate was then.
    pub fn spread(&self, count: usize) -> Vec<usize> {
        let all = self.times.len();
        if count >= all {
            return (0..all).collect();
        }
        let mut next = 0;
        let pick = |step: usize| {
            let share = (step as f64 + 0.5) / count as f64;
            let nearest = match self.seconds() {
                0.0 => (share * all as f64) as usize,
                seconds => self.covered.partition_point(|&covered| covered < share * seconds),
            };
            let pause = nearest.max(next).min(all - (count - step));
            next = pause + 1;
            pause
        };
        (0..count).map(pick).collect()
    }

    /// The number of samples in some pauses, which must be in order.
    pub fn samples_in(&self, pauses: &[usize]) -> usize {
        let before = |end| pauses.partition_point(|&pause| pause < end);
        self.stretches.iter().map(|(lasted, _)| before(lasted.end).saturating_sub(before(lasted.start))).sum()
    }

    /// Gives `visit` the time and the activities of some pauses, which must be in order.
    pub fn replay(&self, pauses: &[usize], mut visit: impl FnMut(u64, &mut dyn Iterator<Item = Activity>)) {
        let mut coming = self.stretches.iter().peekable();
        let mut current = BTreeMap::new();
        for &pause in pauses {
            while let Some((pauses, activity)) = coming.next_if(|(pauses, _)| pauses.start <= pause) {
                if pauses.end > pause {
                    current.insert(activity.thread, (pauses.end, *activity));
                }
            }
            current.retain(|_, (end, _)| *end > pause);
            visit(self.times[pause], &mut current.values().map(|(_, activity)| *activity));
        }
    }
}
