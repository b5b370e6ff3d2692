//! A report as one self-contained page.

use crate::analysis::compare::History;
use crate::analysis::{Counts, Question, Report};
use crate::source::Sources;
use std::io::{self, Write};

/// `report` answers `question` about `counts`. In a comparison, both are of the later profile.
pub fn report(_: &mut dyn Write, _: &Report, _: &Counts, _: &Question, _: &Sources) -> io::Result<()> {
    Err(io::Error::other("the page is not written yet"))
}

pub fn history(_: &mut dyn Write, _: &History) -> io::Result<()> {
    Err(io::Error::other("the page is not written yet"))
}
