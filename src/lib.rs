//! Names the line to fix, and how much faster the program will get.
//!
//! A statement that is on the stack in a fraction *f* of the samples costs *f* of the time. If that
//! time went away, the program would run 1/(1−*f*) times as fast.
//!
//! ```
//! let profile = stackfrac::read_bytes(b"main (a.c:9);scan (a.c:4);strlen 5\nmain (a.c:12) 1\n")?;
//! let report = stackfrac::analyze(&profile, &stackfrac::Query::default())?;
//! let fix = &report.fixes[0];
//! assert_eq!((fix.lines[0].site.line, fix.share.samples), (Some(4), Some(5)));
//! println!("{report}");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

#![warn(missing_docs)]

// In the order in which data flows. No module imports a later one.
mod profile;

mod stats;

#[cfg(unwinder)]
#[cfg_attr(not(recorder), allow(dead_code, unused_imports, reason = "perf.data needs only part of it"))]
mod native;

mod read;

mod store;

#[cfg(recorder)]
mod record;

mod select;

mod analysis;

mod source;

mod render;

#[cfg(feature = "browse")]
mod browse;

#[doc(hidden)]
pub mod cli;

pub use analysis::{Query, Report, View};
pub use profile::Profile;
pub use read::{ReadError, ReadOptions, read, read_bytes, read_with};
pub use select::{QueryError, Scope};

use analysis::Question;
use analysis::compare::{Runs, Side};
use source::Sources;

/// The parts of a [`Report`].
pub mod report {
    pub use crate::analysis::compare::{Change, Comparison, Mode, Verdict};
    pub use crate::analysis::{
        Branch, Butterfly, Doubt, Fix, FixLine, Gain, Next, Operation, Role, Row, SampleRow, Share, Site,
        Summary, ThreadRow, ViewRows, WhatIf,
    };
    pub use crate::profile::Clock;
    pub use crate::select::{Activity, SetAside};
}

/// Compares runs of a program, and reports the later ones with the [`Report::comparison`] filled in.
///
/// `same_work` says that both sides cover the same work, where the inputs do not.
pub fn compare(
    before: Vec<Profile>,
    after: Vec<Profile>,
    query: &Query,
    same_work: bool,
) -> Result<Report, QueryError> {
    let (before, after, question) = (Runs::new(before)?, Runs::new(after)?, Question::new(query)?);
    let mut report =
        compared(&[Side::new(&before, &question)?, Side::new(&after, &question)?], &question, same_work)?;
    Sources::new(after.pooled(), query.source_root.as_deref()).attach(report.sites_mut());
    Ok(report)
}

fn compared<'a>(
    [before, after]: &'a [Side<'a>; 2],
    question: &Question,
    same_work: bool,
) -> Result<Report, QueryError> {
    let mut report = analysis::compare::report(before, after, question, same_work)?;
    // The files have been edited since the baseline, so only the text that it kept is its own.
    let changes = report.comparison.iter_mut().flat_map(|comparison| &mut comparison.changes);
    let (old, new): (Vec<_>, Vec<_>) = changes.partition(|change| change.before > 0.0);
    Sources::new(before.pooled.profile, None).attach(old.into_iter().map(|change| &mut change.site));
    Sources::new(after.pooled.profile, question.query.source_root.as_deref())
        .attach(new.into_iter().map(|change| &mut change.site));
    Ok(report)
}

/// Puts a query to a profile.
pub fn analyze(profile: &Profile, query: &Query) -> Result<Report, QueryError> {
    let question = Question::new(query)?;
    let mut report = question.report(&question.counts(profile)?)?;
    Sources::new(profile, query.source_root.as_deref()).attach(report.sites_mut());
    Ok(report)
}
