//! Folded stacks.

use super::{NO_STACK, stacks, tidy};
use crate::analysis::Counts;
use crate::profile::{Location, Unit};
use crate::read::folded::UNIT_COMMENT;
use crate::render::labels::harmless;
use std::io::{self, Write};

pub fn write(out: &mut dyn Write, counts: &Counts) -> io::Result<()> {
    let profile = counts.profile;
    // Without this, whole milliseconds would be read back as samples, with intervals to match.
    match &profile.capture.unit {
        Unit::Samples if counts.observations.is_some() => {}
        unit => writeln!(
            out,
            "{UNIT_COMMENT}{}{}",
            harmless(unit.name()),
            if unit.measures_time() { "" } else { ", not time" }
        )?,
    }
    let spell = |location: Location| match location {
        Location { line: 0, file, name, .. } if file.contains('.') => format!("{name} ({file})"),
        _ => location.to_string(),
    };
    // The format has no escapes, and a line that starts with `#` is a comment.
    let safe = |text: String| harmless(&text).replace(';', ",").trim_start_matches('#').to_owned();
    let texts: Vec<_> =
        profile.frames.ids().map(|frame| safe(spell(profile.frames.location(frame)))).collect();
    let mut frames = Vec::new();
    for (stack, tally) in stacks(counts) {
        frames.clear();
        frames.extend(profile.stacks.leaf_first(stack).map(|frame| texts[frame.index()].as_str()));
        frames.reverse();
        writeln!(
            out,
            "{} {}",
            if frames.is_empty() { NO_STACK.to_owned() } else { frames.join(";") },
            tidy(tally.weight)
        )?;
    }
    Ok(())
}
