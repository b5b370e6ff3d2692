//! The fix list, of the whole run or of what the marks would leave.

use super::Material;
use crate::analysis::{Counts, EVERYTHING, Fix, Question, Role, Site, Subject, Summary, fixes};
use crate::browse::sheet::*;
use crate::render::figures::{amount, counted, percent};
use crate::render::{self, header, labels};
use crate::select::QueryError;

const USUAL_FIXES: usize = 5;
const INDENT: usize = 3;

pub fn list(material: &Material) -> Result<Sheet, QueryError> {
    let (mut sheet, summary) = (Sheet::new("Fixes"), &material.study.summary);
    summary.warnings.iter().for_each(|warning| sheet.prose(&format!("Warning: {warning}"), CAUTION));
    header::caveats(summary).iter().for_each(|caveat| sheet.prose(caveat, FAINT));
    push_fixes(&mut sheet, material, &material.study.counts)?;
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
        push_more(&mut sheet, mark.sites.len() - 1, "marked with it");
    }
    match (&marks.saved, &marks.left) {
        (Some(saved), Some(left)) => {
            sheet.heading(&format!(
                "These would remain, in the {} {} left",
                amount(saved.total),
                study.summary.unit
            ));
            sheet.start_here();
            push_fixes(&mut sheet, material, left)?;
        }
        (Some(_), None) => sheet.heading("Nothing would remain."),
        (None, _) => sheet.heading("Nothing would change: no sample that counts now holds them."),
    }
    Ok(sheet)
}

fn push_fixes(sheet: &mut Sheet, material: &Material, counts: &Counts) -> Result<(), QueryError> {
    let (study, summary) = (material.study, &material.study.summary);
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
        sheet.prose(&render::doubt(&doubt), CAUTION);
    }
    if found.is_empty() {
        sheet.prose("There is no fix to list. Press l for all the statements.", PLAIN);
    }
    for (index, fix) in found.into_iter().enumerate() {
        let siblings =
            fix.counted_sites.iter().skip(1).map(|&site| counts.describe(Subject::Site(site))).collect();
        sheet.gap();
        sheet.rows.push(Row::Text(headline(&fix, index, counts.total.weight, summary), INDENT));
        push_lines(sheet, material, fix, siblings);
    }
    Ok(())
}

fn headline(fix: &Fix, index: usize, total: f64, summary: &Summary) -> Vec<Phrase> {
    let mut phrases = vec![phrase(format!("{:<INDENT$}", index + 1), STRONG)];
    phrases.extend(share_phrases(&fix.share, total, summary, &render::fixes::outcome(fix, index, summary)));
    phrases.extend(fix.beneath.iter().map(|beneath| phrase(labels::fitted(beneath, 60, false), CAUTION)));
    phrases
}

/// A mark on the first line takes its `siblings` along, as the fix's figures do.
fn push_lines(sheet: &mut Sheet, material: &Material, fix: Fix, mut siblings: Vec<Site>) {
    let last_sibling = fix.lines.iter().rposition(|line| line.role == Role::Sibling);
    for (position, line) in fix.lines.into_iter().enumerate() {
        let style = if matches!(line.role, Role::Lead | Role::Sibling) { STRONG } else { PLAIN };
        let marker = render::fixes::marker(line.role);
        let mut entry =
            material.entry(vec![phrase(format!("{:INDENT$}{marker} ", ""), PLAIN)], line.site, style);
        entry.detail.insert(0, phrase(format!("{}   ", percent(line.fraction)), STRONG));
        entry.sites.append(&mut siblings);
        sheet.push(entry);
        if Some(position) == last_sibling {
            push_more(sheet, fix.more_siblings, "with the same call");
        }
    }
}

fn push_more(sheet: &mut Sheet, lines: usize, which: &str) {
    if lines > 0 {
        sheet.prose(&format!("{:INDENT$}+ {} {which}", "", counted(lines as u64, "more line")), FAINT);
    }
}
