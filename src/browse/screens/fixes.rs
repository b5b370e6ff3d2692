//! The fix list, of the whole run or of what the marks would leave.

use super::Material;
use crate::analysis::{
    Counts, Doubt, EVERYTHING, Fix, Question, Report, Role, Site, Subject, Summary, fixes,
};
use crate::browse::sheet::*;
use crate::render::figures::{amount, counted, percent, ratio};
use crate::render::{self, Page, labels};
use crate::select::QueryError;

const USUAL_FIXES: usize = 6;
const INDENT: usize = 3;

pub fn list(material: &Material) -> Result<Sheet, QueryError> {
    let (mut sheet, summary) = (Sheet::new("Fixes"), &material.study.summary);
    summary.warnings.iter().for_each(|warning| sheet.prose(&format!("Warning: {warning}"), CAUTION));
    header(summary).iter().skip(1).for_each(|caveat| sheet.prose(caveat, FAINT));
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
    sheet.heading("If these went away");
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
                "these would remain, in the {} {} left",
                amount(saved.total),
                study.summary.unit
            ));
            sheet.start_here();
            push_fixes(&mut sheet, material, left)?;
        }
        (Some(_), None) => sheet.heading("nothing would remain."),
        (None, _) => sheet.heading("nothing would change: no sample that counts now holds them."),
    }
    Ok(sheet)
}

fn push_fixes(sheet: &mut Sheet, material: &Material, counts: &Counts) -> Result<(), QueryError> {
    let (study, summary) = (material.study, &material.study.summary);
    let question = Question::new(&study.query)?;
    let rows = question.rows(USUAL_FIXES);
    let found: Vec<_> = if study.has_stacks() {
        let is_wanted = |(fix, _): &(Fix, _)| fix.lines.iter().any(|line| rows.admits(&line.site));
        fixes::fixes(counts, EVERYTHING).filter(is_wanted).take(rows.most).collect()
    } else {
        question
            .fixes(counts, EVERYTHING, summary.has_lines)
            .into_iter()
            .map(|fix| (fix, Vec::new()))
            .collect()
    };
    if let Some(doubt) =
        fixes::doubt(counts, found.first().map(|(fix, _)| fix)).filter(|_| rows.filter.is_none())
    {
        sheet.gap();
        paragraph(summary, Some(doubt), 1).iter().for_each(|sentence| sheet.prose(sentence, CAUTION));
    }
    if found.is_empty() {
        sheet.prose("There is no fix to list. Press l for all the statements.", PLAIN);
    }
    for (index, (fix, sites)) in found.into_iter().enumerate() {
        let siblings = sites.into_iter().skip(1).map(|site| counts.describe(Subject::Site(site))).collect();
        sheet.gap();
        sheet.rows.push(Row::Text(headline(&fix, index, counts.total.weight, summary), INDENT));
        push_lines(sheet, material, fix, siblings);
    }
    Ok(())
}

fn headline(fix: &Fix, index: usize, total: f64, summary: &Summary) -> Vec<Phrase> {
    let outcome = match fix.cumulative_speedup {
        _ if index == 0 => " if this went away".to_owned(),
        Some(together) => format!("; with those above: {}×", ratio(together)),
        None => String::new(),
    };
    let mut phrases = vec![phrase(format!("{:<INDENT$}", index + 1), STRONG)];
    phrases.extend(share_phrases(&fix.share, total, summary, &outcome));
    phrases.extend(fix.beneath.iter().map(|beneath| phrase(labels::fitted(beneath, 60, false), CAUTION)));
    phrases
}

/// A mark on the first line takes its `siblings` along, as the fix's figures do.
fn push_lines(sheet: &mut Sheet, material: &Material, fix: Fix, mut siblings: Vec<Site>) {
    let last_sibling = fix.lines.iter().rposition(|line| line.role == Role::Sibling);
    for (position, line) in fix.lines.into_iter().enumerate() {
        let (marker, style) = match line.role {
            Role::Lead => ('▸', STRONG),
            Role::Sibling => ('+', STRONG),
            Role::Callee => ('└', PLAIN),
            Role::Caller => ('↑', PLAIN),
        };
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

/// What the total is, then the caveats, a sentence each.
pub fn header(summary: &Summary) -> Vec<String> {
    paragraph(summary, None, 0)
}

/// One paragraph of the command's own text, unwrapped: the header comes first, then the doubt.
fn paragraph(summary: &Summary, doubt: Option<Doubt>, index: usize) -> Vec<String> {
    let (fixes, functions, sites, self_time, focus, operations, what_if, view, next_focus) =
        Default::default();
    let summary = summary.clone();
    let report = Report {
        summary,
        doubt,
        fixes,
        functions,
        sites,
        self_time,
        focus,
        operations,
        what_if,
        view,
        next_focus,
        comparison: None,
    };
    let mut page = Page::new(u16::MAX.into(), None);
    render::report(&mut page, &report);
    let text = anstream::adapter::strip_str(&page.text).to_string();
    text.split("\n\n").nth(index).unwrap_or_default().lines().map(str::to_owned).collect()
}
