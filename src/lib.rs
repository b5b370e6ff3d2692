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

// In the order in which data flows. No module imports a later one.
mod profile;

mod stats;

#[cfg(all(feature = "native", target_os = "linux"))]
mod native;

mod read;

mod store;

#[cfg(all(feature = "record", target_os = "linux"))]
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

/// The parts of a [`Report`].
pub mod report {
    pub use crate::analysis::{
        Branch, Butterfly, Doubt, Fix, FixLine, Gain, Next, Operation, Role, Row, SampleRow, Share, Site,
        Summary, ThreadRow, ViewRows, WhatIf,
    };
    pub use crate::profile::Clock;
    pub use crate::select::{Activity, SetAside};
}

/// Puts a query to a profile.
pub fn analyze(profile: &Profile, query: &Query) -> Result<Report, QueryError> {
    let question = analysis::Question::new(query)?;
    let mut report = question.report(&question.counts(profile)?)?;
    source::Sources::new(profile, query.source_root.as_deref()).attach(report.sites_mut());
    Ok(report)
}
