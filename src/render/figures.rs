//! Numbers as people read them: no more digits than the evidence has.

use super::labels::{fitted, harmless};
use crate::analysis::{Gain, Share, Summary, WhatIf};
use serde::Serialize;

/// A share in words. What is not known of it is empty.
#[derive(Serialize)]
pub struct Figures {
    pub fraction: f32,
    pub percent: String,
    /// `(41–50%)`
    pub interval: String,
    /// `215/477`, or `2,760 ms`
    pub evidence: String,
    /// `1.8× (1.7–2.0×)`
    pub speedup: String,
}

impl Figures {
    pub fn new(share: &Share, summary: &Summary) -> Self {
        let evidence = match summary.unit.as_str() {
            "samples" => format!("{}/{}", amount(share.amount), amount(summary.total)),
            "%" => String::new(),
            unit => amount_in(share.amount, unit),
        };
        Figures {
            fraction: share.fraction as f32,
            percent: percent(share.fraction),
            interval: share.interval.map(interval).unwrap_or_default(),
            evidence,
            speedup: speedup(share.speedup, share.speedup_interval),
        }
    }

    /// `45% (41–50%)`
    pub fn share(&self) -> String {
        format!("{} {}", self.percent, self.interval).trim_end().to_owned()
    }
}

/// The summary by which to word the fixes and the view. After a what-if they are shares of what is left.
pub fn left(summary: &Summary, what_if: Option<&WhatIf>) -> Summary {
    let total = what_if.map_or(summary.total, |what_if| what_if.total);
    Summary { total, n: summary.n.map(|n| n * total / summary.total), ..summary.clone() }
}

/// A whole number with its thousands grouped.
pub fn grouped(number: u64) -> String {
    let digits = number.to_string();
    let groups: Vec<_> = digits.as_bytes().rchunks(3).rev().map(String::from_utf8_lossy).collect();
    groups.join(",")
}

/// An amount, with a decimal only where it is small and has one.
pub fn amount(value: f64) -> String {
    match value {
        _ if value >= 100.0 || (value - value.round()).abs() < 1e-6 => grouped(value.round() as u64),
        _ if value >= 1.0 => format!("{value:.1}"),
        _ => format!("{value:.3}"),
    }
}

/// `2,760 ms`. A profile may name the unit.
pub fn amount_in(value: f64, unit: &str) -> String {
    format!("{} {}", amount(value), fitted(&harmless(unit), 40, false))
}

pub fn counted(number: u64, noun: &str) -> String {
    format!("{} {noun}{}", grouped(number), if number == 1 { "" } else { "s" })
}

pub fn duration(seconds: f64) -> String {
    match seconds {
        _ if seconds < 0.01 => format!("{:.1} ms", seconds * 1e3),
        _ if seconds < 1.0 => format!("{:.0} ms", seconds * 1e3),
        _ if seconds < 100.0 => format!("{seconds:.2} s"),
        _ => format!("{} s", amount(seconds)),
    }
}

/// Seconds since 1970 as `2027-01-02 16:45 UTC`.
pub fn date(seconds: u64) -> String {
    /// The last moment that has a four-digit year.
    const LATEST: u64 = 253_402_300_799;
    let time = std::time::UNIX_EPOCH + std::time::Duration::from_secs(seconds.min(LATEST));
    let stamp = humantime::format_rfc3339_seconds(time).to_string();
    format!("{} {} UTC", &stamp[..10], &stamp[11..16])
}

/// A fraction in percent, without the sign. It reads 0 or 100 only if it is.
fn percent_digits(fraction: f64) -> String {
    match fraction * 100.0 {
        percent if percent == 0.0 || percent >= 100.0 || (9.95..99.5).contains(&percent) => {
            format!("{percent:.0}")
        }
        percent if percent < 0.05 => "<0.1".to_owned(),
        percent => format!("{:.1}", percent.min(99.9)),
    }
}

pub fn percent(fraction: f64) -> String {
    percent_digits(fraction) + "%"
}

/// An amount as a percentage of the total.
pub fn percent_of(amount: f64, summary: &Summary) -> String {
    percent((amount / summary.total).min(1.0))
}

fn interval(ends: [f64; 2]) -> String {
    // A narrow interval needs more digits to show that it has two ends.
    let finer = |decimals: usize| ends.map(|end| format!("{:.decimals$}", end * 100.0));
    let mut spellings = std::iter::once(ends.map(percent_digits)).chain((1..=4).map(finer));
    let [low, high] = spellings.find(|[low, high]| low != high).unwrap_or_else(|| finer(4));
    format!("({low}–{high}%)")
}

/// `1.8×`
pub fn times(ratio: f64) -> String {
    match ratio {
        _ if ratio < 1.495 => format!("{ratio:.2}×"),
        _ if ratio < 9.95 => format!("{ratio:.1}×"),
        _ => grouped(ratio.round() as u64) + "×",
    }
}

/// `1.8× (1.7–2.0×)`, or the lower bound alone where there is no upper one.
pub fn speedup(value: Option<f64>, interval: Option<[Option<f64>; 2]>) -> String {
    match (value, interval) {
        (Some(value), Some([Some(low), Some(high)])) => {
            let decimals = match high - low {
                width if width < 0.01 => 3,
                width if width < 0.15 || value < 1.495 => 2,
                _ => 1,
            };
            let digits = |ratio: f64| {
                if ratio < 9.95 { format!("{ratio:.decimals$}") } else { grouped(ratio.round() as u64) }
            };
            format!("{}× ({}–{}×)", digits(value), digits(low), digits(high))
        }
        (_, Some([Some(low), _])) => format!("at least {}", times(low)),
        (Some(value), _) => times(value),
        (None, _) => String::new(),
    }
}

/// What follows a speedup, to say what it is a speedup of.
pub fn gain(gain: Gain) -> &'static str {
    match gain {
        Gain::ThreadTime => " less thread time",
        Gain::CpuTime => " less CPU time",
        Gain::RunTime | Gain::None => "",
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_fraction_never_rounds_to_nothing_or_everything() {
        assert_eq!(
            [0.0, 0.0001, 0.0866, 0.25, 0.9996, 1.0, 1.5].map(percent),
            ["0%", "<0.1%", "8.7%", "25%", "99.9%", "100%", "150%"]
        );
    }

    #[test]
    fn an_unbounded_speedup_reads_as_its_lower_bound() {
        assert_eq!(speedup(None, Some([Some(5.937), None])), "at least 5.9×");
        assert_eq!(speedup(Some(4.0 / 3.0), Some([Some(1.0948), Some(1.9648)])), "1.33× (1.09–1.96×)");
    }
}
