//! When to pause: at random while collection is on.
//!
//! The gaps are exponential, so the pauses cannot fall in step with the program, and each is measured
//! from when the last was due, so that a slow pause does not make its part of the run count less.

use super::Options;
use std::time::Duration;

/// With `--samples N`, the rate halves whenever this many times N pauses would cover the run so far.
const OVERSAMPLING: f64 = 4.0;

pub struct Clock {
    /// The mean gap, in seconds.
    period: f64,
    samples: Option<u32>,
    next: Duration,
    on_since: Option<Duration>,
    collected_before: Duration,
    random: fastrand::Rng,
}

impl Clock {
    /// A clock with collection off.
    pub fn new(options: &Options, random: fastrand::Rng) -> Clock {
        let (period, samples) = (1.0 / options.rate, options.samples);
        let mut clock = Clock {
            period,
            samples,
            next: Duration::ZERO,
            on_since: None,
            collected_before: Duration::ZERO,
            random,
        };
        clock.next = clock.gap();
        clock
    }

    fn gap(&mut self) -> Duration {
        Duration::from_secs_f64(-(1.0 - self.random.f64()).ln() * self.period)
    }

    pub fn period(&self) -> f64 {
        self.period
    }

    /// When the next pause is due. The clock ticks also while collection is off.
    pub fn next(&self) -> Duration {
        self.next
    }

    /// Uses up the next moment, if it has come.
    pub fn take_due(&mut self, now: Duration) -> Option<Duration> {
        let due = Some(self.next).filter(|&due| due <= now)?;
        let enough = self.samples.map_or(f64::INFINITY, |samples| OVERSAMPLING * f64::from(samples));
        if self.collected(due).as_secs_f64() > 2.0 * enough * self.period {
            self.period *= 2.0;
        }
        self.next = due + self.gap();
        Some(due)
    }

    pub fn is_on(&self) -> bool {
        self.on_since.is_some()
    }

    pub fn turn(&mut self, on: bool, now: Duration) {
        self.collected_before = self.collected(now);
        self.on_since = on.then_some(now);
    }

    /// Leaves out a stretch in which stackfrac itself was suspended.
    pub fn skip(&mut self, from: Duration, to: Duration) {
        let was_on = self.is_on();
        self.turn(false, from);
        self.turn(was_on, to);
        self.next = to + self.gap();
    }

    pub fn collected(&self, now: Duration) -> Duration {
        self.collected_before + self.on_since.map_or(Duration::ZERO, |since| now.saturating_sub(since))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn moments(options: Options, seconds: u64) -> Vec<f64> {
        let mut clock = Clock::new(&options, fastrand::Rng::with_seed(1));
        clock.turn(true, Duration::ZERO);
        std::iter::from_fn(|| clock.take_due(Duration::from_secs(seconds)))
            .map(|due| due.as_secs_f64())
            .collect()
    }

    #[test]
    fn pauses_keep_their_rate_and_miss_the_beat_of_a_program_with_the_same_period() {
        let moments = moments(Options { rate: 100.0, ..Options::default() }, 100);
        assert!((9700..10300).contains(&moments.len()), "{}", moments.len());
        let in_first_quarter = moments.iter().filter(|&&time| (time * 100.0).fract() < 0.25).count();
        assert!((2350..2650).contains(&in_first_quarter), "{in_first_quarter}");
    }

    #[test]
    fn a_fixed_number_of_samples_needs_few_pauses_in_an_hour() {
        let moments = moments(Options { rate: 1000.0, samples: Some(20), ..Options::default() }, 3600);
        assert!(moments.len() < 1500, "{}", moments.len());
        assert!(moments.iter().filter(|&&time| time > 1800.0).count() >= 20);
    }
}
