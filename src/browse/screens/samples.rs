//! The raw samples, one at a time.

use super::Material;
use crate::analysis::{EVERYTHING, Site, Subject, raw};
use crate::browse::sheet::*;
use crate::render::figures::grouped;
use crate::render::{labels, words};
use crate::select::QueryError;

/// `index` goes round, so that the last sample comes before the first.
pub fn sheet(material: &Material, sites: &[Site], index: isize) -> Result<Sheet, QueryError> {
    let (study, counts) = (material.study, &material.study.counts);
    study.need_stacks("Raw samples")?;
    let region =
        if sites.is_empty() { EVERYTHING.to_vec() } else { study.target(sites)?.region(&counts.tree) };
    let rows = raw::rows_in(counts, &region);
    let index = index.rem_euclid(rows.len().max(1) as isize) as usize;
    let sample = raw::samples(counts, rows.get(index).copied())
        .next()
        .ok_or_else(|| QueryError::Unanswerable("No stack in the input holds that.".into()))?;

    let holding = sites.first().map(|site| format!(" with {}", labels::function_and_place(site)));
    let position = format!("Stack {} of {}", grouped(index as u64 + 1), grouped(rows.len() as u64));
    let mut sheet = Sheet::new(position + &holding.unwrap_or_default());
    sheet.prose(&words::tables::sample(&sample, &study.summary), STRONG);
    sheet.prose("Outermost frame first", FAINT);
    for frame in sample.frames.into_iter().rev() {
        let is_held = sites.first().is_some_and(|site| is_at(&frame, site));
        if is_held && sheet.start == 0 {
            sheet.start_here();
        }
        let (marker, style) = if is_held { ("▸ ", STRONG) } else { ("  ", PLAIN) };
        sheet.push(material.entry(vec![phrase(marker, PLAIN)], frame, style));
    }
    Ok(sheet)
}

fn is_at(frame: &Site, site: &Site) -> bool {
    match (site.subject, &site.file, site.line) {
        (Some(Subject::Function(_)), ..) | (_, _, None) => frame.function == site.function,
        (_, None, line) => frame.function == site.function && frame.line == line,
        (_, file, line) => frame.file == *file && frame.line == line,
    }
}
