//! Keeps late pauses from favouring waits.
//!
//! On a busy machine stackfrac tends to get a processor just when a thread of the program gives one
//! up, so a late pause finds that thread blocked though it ran when the pause was due. The kernel counts
//! how long each thread ran or was ready to. While the samples fall short of that share, a late pause
//! that finds a thread newly blocked takes its last running stack instead.

use crate::profile::{StackId, State};
use crate::record::ThreadNumber;
use std::time::Duration;

/// Waking from an idle processor takes less.
const LATE: Duration = Duration::from_micros(300);

/// The clocks of a recording at one pause, and one of a thread.
#[derive(Clone, Copy)]
pub struct Reading {
    pub now: Duration,
    /// When the pause was due.
    pub due: Duration,
    /// The seconds that all earlier pauses stand for.
    pub covered: f64,
    /// Changes whenever collection has been off.
    pub stretch: u32,
    /// For how long the thread has run or waited for a processor.
    pub busy: Duration,
}

pub type Shown = ((ThreadNumber, StackId), State);

#[derive(Default)]
pub struct Ledger {
    first: Option<Reading>,
    /// The seconds for which the thread was shown running, and since when it is now.
    shown_running: f64,
    running_since: Option<f64>,
    last_running: Option<Shown>,
}

impl Ledger {
    /// What to show of a thread that has run since the last pause.
    pub fn settle(&mut self, seen: Shown, reading: Reading) -> Shown {
        let Some(first) = self.first.filter(|first| first.stretch == reading.stretch) else {
            *self = Ledger { first: Some(reading), ..Ledger::default() };
            return self.show(seen, reading);
        };
        self.shown_running += self.running_since.map_or(0.0, |since| reading.covered - since);
        let busy_share = reading.busy.saturating_sub(first.busy).div_duration_f64(reading.now - first.now);
        let falls_short = self.shown_running < busy_share * (reading.covered - first.covered);
        let is_doubtful = seen.1 == State::Blocked && reading.now > reading.due + LATE;
        self.show(self.last_running.filter(|_| is_doubtful && falls_short).unwrap_or(seen), reading)
    }

    fn show(&mut self, shown: Shown, reading: Reading) -> Shown {
        let is_running = shown.1 == State::Running;
        self.running_since = is_running.then_some(reading.covered);
        self.last_running = is_running.then_some(shown).or(self.last_running);
        shown
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::store::recording::Writer;

    /// The share shown running of a thread that is busy 70% of the time, but seen so in every other pause.
    fn running_share(lateness: Duration) -> f64 {
        let thread = Writer::new(std::io::sink(), Default::default()).thread(Default::default());
        let mut ledger = Ledger::default();
        let shown = (0..1000).map(|pause| {
            let due = Duration::from_millis(10) * pause;
            let now = due + lateness;
            let reading =
                Reading { now, due, covered: due.as_secs_f64(), stretch: 0, busy: now.mul_f64(0.7) };
            let state = if pause % 2 == 0 { State::Running } else { State::Blocked };
            ledger.settle(((thread, StackId(1)), state), reading).1
        });
        shown.filter(|&state| state == State::Running).count() as f64 / 1000.0
    }

    #[test]
    fn only_late_pauses_are_brought_in_line_with_the_kernels_count() {
        assert!((running_share(Duration::from_millis(2)) - 0.7).abs() < 0.01);
        assert_eq!(running_share(Duration::from_micros(50)), 0.5);
    }
}
