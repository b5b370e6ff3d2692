//! How likely each speedup is: one curve for each fix, over one logarithmic axis.

use super::cells::length;
use crate::analysis::Share;
use crate::stats::{clopper_pearson, relative_likelihood};

const STEPS: usize = 40;
const ROUND_SPEEDUPS: [f64; 16] =
    [1.0, 1.01, 1.02, 1.05, 1.1, 1.2, 1.5, 2.0, 3.0, 5.0, 10.0, 20.0, 50.0, 100.0, 1e3, 1e6];
/// The part of the axis that a tick's label needs.
const TICK_ROOM: f64 = 0.13;

/// Speedups from 1 up, placed from 0 to 1.
pub struct Axis {
    /// The logarithm of the speedup at the right edge.
    reach: f64,
}

/// Paths in a square of 100 units.
pub struct Curve {
    pub whole: String,
    /// The part inside the interval.
    pub inside: String,
}

impl Axis {
    /// An axis with room for these intervals. One that is open or very wide runs off the edge.
    pub fn new<'a>(shares: impl Iterator<Item = &'a Share>) -> Self {
        let end = |share: &Share| {
            let [low, high] = share.speedup_interval?;
            Some(high.unwrap_or(f64::INFINITY).min(8.0 * share.speedup.or(low)?))
        };
        Axis { reach: 1.2 * shares.filter_map(end).fold(1.02, f64::max).ln() }
    }

    pub fn ticks(&self) -> Vec<(String, String)> {
        let mut free_from = 0.0;
        let tick = |speedup: f64| {
            let place = speedup.ln() / self.reach;
            (place >= free_from && place < 0.94).then(|| {
                free_from = place + TICK_ROOM;
                (length(place), format!("{speedup}×"))
            })
        };
        ROUND_SPEEDUPS.into_iter().filter_map(tick).collect()
    }

    /// `None` where the share has no interval or no speedup.
    pub fn curve(&self, share: &Share, observations: f64) -> Option<Curve> {
        let interval = share.speedup_interval.and(share.interval)?;
        let area = |ends: [f64; 2]| {
            let [from, to] = ends.map(|fraction| (-(1.0 - fraction).ln() / self.reach).min(1.0));
            let point = |step: usize| {
                let place = from + (to - from) * step as f64 / STEPS as f64;
                let candidate = 1.0 - (-place * self.reach).exp();
                let height = relative_likelihood(candidate, share.fraction, observations);
                format!("L{:.2} {:.1}", 100.0 * place, 100.0 - 96.0 * height)
            };
            let points: String = (0..=STEPS).map(point).collect();
            format!("M{:.2} 100{points}V100", 100.0 * from)
        };
        Some(Curve {
            whole: area(clopper_pearson(share.fraction, observations, 0.9999)),
            inside: area(interval),
        })
    }
}
