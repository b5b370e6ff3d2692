//! What a comparison found, as plain data.

use crate::analysis::{Gain, Share, Site, Summary};
use serde::Serialize;

/// Two profiles, or two sets of runs, side by side.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Comparison {
    /// What could be compared.
    pub mode: Mode,
    /// The unit of every `before` and `after`: "fraction" where only shares are compared.
    pub unit: String,
    /// The total of the baseline: of one run, on average.
    pub before: f64,
    /// The total afterwards.
    pub after: f64,
    /// The runs before and after.
    pub runs: [usize; 2],
    /// `before` over `after`. Below 1, it got slower.
    pub speedup: Option<f64>,
    /// Its interval: from the runs if each side has three, else from the samples.
    pub speedup_interval: Option<[f64; 2]>,
    /// What the speedup is a speedup of.
    pub gain: Gain,
    /// Whether the total changed.
    pub verdict: Verdict,
    /// The baseline's share of the costs that are gone or less, whose speedup was the prediction.
    pub predicted: Option<Share>,
    /// The sites that moved: causes first, then what follows from them, then the unclear.
    pub changes: Vec<Change>,
    /// The focus and the operations, each with its pattern as the function.
    pub parts: Vec<Change>,
    /// What had to be assumed.
    pub notes: Vec<String>,
    /// The denominator of the baseline.
    pub baseline: Summary,
}

/// What two profiles can be compared by.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Mode {
    /// Both cover the same work, so their times are compared.
    SameWork,
    /// They cover unknown amounts of work, so only their shares are.
    SharesOnly,
}

/// One site, before and after.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Change {
    /// The site, at the baseline's line unless it is new.
    #[serde(flatten)]
    pub site: Site,
    /// Its line afterwards.
    pub after_line: Option<u32>,
    /// Its cost in the baseline.
    pub before: f64,
    /// Its cost afterwards.
    pub after: f64,
    /// Whether it changed beyond noise.
    pub verdict: Verdict,
    /// Whether it changed only because one of its callers or callees did.
    pub follows: bool,
}

/// How a cost changed.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    /// It is no longer seen.
    Gone,
    /// It was not seen before.
    New,
    /// It shrank beyond noise.
    Less,
    /// It grew beyond noise.
    More,
    /// Noise could explain the difference.
    Unclear,
}

impl Verdict {
    /// Whether it is `Gone` or `Less`.
    pub fn is_better(self) -> bool {
        matches!(self, Verdict::Gone | Verdict::Less)
    }
}

impl Comparison {
    /// The changes that are beyond noise and do not follow from another.
    pub fn causes(&self) -> impl Iterator<Item = &Change> {
        self.changes.iter().filter(|change| change.verdict != Verdict::Unclear && !change.follows)
    }

    /// Whether the total surely grew by more than this fraction. `None` if the inputs cannot tell.
    pub fn is_slower_by(&self, fraction: f64) -> Option<bool> {
        self.speedup_interval.map(|[_, at_best]| 1.0 / at_best > 1.0 + fraction)
    }
}

/// The rounds of one command, oldest first.
#[derive(Debug, Clone, Serialize)]
pub struct History {
    pub schema: u32,
    pub name: String,
    pub rounds: Vec<RoundRow>,
}

#[derive(Debug, Clone, Serialize)]
pub struct RoundRow {
    pub number: u32,
    /// When it was taken, in seconds since 1970.
    pub started: Option<u64>,
    pub commit: Option<String>,
    /// The time of one run, on average.
    pub seconds: Option<f64>,
    pub summary: Summary,
    /// Against the round before.
    pub comparison: Option<Comparison>,
    /// The speedup since the first round of the same work.
    pub compounded: Option<f64>,
}
