//! The fix list, of the whole run or of what the marks would leave.

use super::Material;
use crate::analysis::{Counts, EVERYTHING, Fix, Question, Site, Subject, Summary, fixes};
use crate::browse::sheet::*;
use crate::render::figures::{self, counted, percent};
use crate::render::words::{fixes as words, header};
use crate::select::QueryError;

const USUAL_FIXES: usize = 5;
const INDENT: usize = 3;

pub fn list(material: &Material) -> Result<Sheet, QueryError> {
    let (mut sheet, summary) = (Sheet::new("Fixes"), &material.study.summary);
    summary.warnings.iter().for_each(|warning| sheet.prose(&format!("Warning: {warning}"), CAUTION));
    header::caveats(summary).iter().for_each(|caveat| sheet.prose(caveat, FAINT));
    push_fixes(&mut sheet, material, &material.study.counts, summary)?;
    Ok(sheet)
}

pub fn what_if(material: &Material) -> Result<Sheet, QueryError> {
    let (mut sheet, Material { study, marks, .. }) = (Sheet::new("What if"), material);
    study.need_stacks("What-ifs")?;
    if marks.marks.is_empty() {
        sheet.prose("Nothing is marked. Space marks the selected line as fixed.", PLAIN);
        return Ok(sheet);
    }
    sheet.heading("Supposed gone");
    for mark in &marks.marks {
        let part = if mark.part < 1.0 { format!("{} of ", percent(mark.part)) } else { String::new() };
        let entry = material.entry(
            vec![phrase(format!("{:INDENT$}  {part}", ""), PLAIN)],
            mark.sites[0].clone(),
            PLAIN,
        );
        sheet.push(entry);
        if let others @ 1.. = mark.sites.len() as u64 - 1 {
            sheet.prose(&format!("{:INDENT$}+ {} marked with it", "", counted(others, "more line")), FAINT);
        }
    }
    match (&marks.saved, &marks.left) {
        (Some(saved), Some(left)) => {
            sheet.heading(&format!("Fixes in {}", words::what_is_left(saved, &study.summary)));
            sheet.start_here();
            push_fixes(&mut sheet, material, left, &figures::left(&study.summary, Some(saved)))?;
        }
        (Some(_), None) => sheet.heading("Nothing would remain."),
        (None, _) => sheet.heading("Nothing would change: no sample that counts now holds them."),
    }
    Ok(sheet)
}

fn push_fixes(
    sheet: &mut Sheet,
    material: &Material,
    counts: &Counts,
    summary: &Summary,
) -> Result<(), QueryError> {
    let study = material.study;
    let question = Question::new(&study.query)?;
    let rows = question.rows(USUAL_FIXES);
    let found: Vec<_> = if study.has_stacks() {
        let is_wanted = |fix: &Fix| fix.lines.iter().any(|line| rows.admits(&line.site));
        fixes::fixes(counts, EVERYTHING).filter(is_wanted).take(rows.most).collect()
    } else {
        question.fixes(counts, EVERYTHING, summary.has_lines)
    };
    if let Some(doubt) = fixes::doubt(counts, found.first()).filter(|_| rows.filter.is_none()) {
        sheet.gap();
        sheet.prose(&words::doubt(&doubt), CAUTION);
    }
    if found.is_empty() {
        sheet.prose("There is no fix to list. Press l for all the sites.", PLAIN);
    }
    for (index, fix) in found.into_iter().enumerate() {
        let siblings =
            fix.counted_sites.iter().skip(1).map(|&site| counts.describe(Subject::Site(site))).collect();
        sheet.gap();
        sheet.rows.push(Row::Text(headline(&fix, index, summary), INDENT));
        push_lines(sheet, material, fix, siblings);
    }
    Ok(())
}

fn headline(fix: &Fix, index: usize, summary: &Summary) -> Vec<Phrase> {
    let mut phrases = vec![phrase(format!("{:<INDENT$}", format!("{} ", index + 1)), STRONG)];
    phrases.extend(share_phrases(&fix.share, summary, &words::outcome(fix, index, summary)));
    phrases.extend(words::beneath(fix).map(|beneath| phrase(beneath, CAUTION)));
    phrases
}

/// A mark on the first line takes its `siblings` along, as the fix's figures do.
fn push_lines(sheet: &mut Sheet, material: &Material, fix: Fix, mut siblings: Vec<Site>) {
    let more = words::more_siblings(&fix);
    for (position, line) in fix.lines.into_iter().enumerate() {
        let style = if words::leads(line.role) { STRONG } else { PLAIN };
        let marker = words::marker(line.role);
        let mut entry =
            material.entry(vec![phrase(format!("{:INDENT$}{marker} ", ""), PLAIN)], line.site, style);
        entry.detail.insert(0, phrase(format!("{}   ", percent(line.fraction)), STRONG));
        entry.sites.append(&mut siblings);
        sheet.push(entry);
        if let Some((_, more)) = more.as_ref().filter(|(after, _)| *after == position) {
            sheet.prose(&format!("{:INDENT$}{more}", ""), FAINT);
        }
    }
}
