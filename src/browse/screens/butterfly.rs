//! The focus between its callers and callees, in the order of a stack: up is always outwards.

use super::Material;
use crate::analysis::{self, Branch, Butterfly, Question, Site};
use crate::browse::keys::Way;
use crate::browse::sheet::*;
use crate::browse::study::Study;
use crate::profile::Detail;
use crate::render::labels;
use crate::render::words::{fixes::if_gone, tables::in_order};
use crate::select::QueryError;

const USUAL_BRANCHES: usize = 12;
const DEEPER_BRANCHES: usize = 6;
const DEEPEST_INDENT: usize = 8;

pub fn sheet(material: &Material, sites: &[Site]) -> Result<Sheet, QueryError> {
    let summary = &material.study.summary;
    let most = Question::new(&material.study.query)?.rows(USUAL_BRANCHES).most;
    // One branch more than is shown tells whether any were left out.
    let found = butterfly(material.study, sites, most.saturating_add(1), DEEPER_BRANCHES)?;
    let first = &found.matches[0].site;
    let mut sheet = Sheet::new(format!("Butterfly of {}", labels::function_and_place(first)));
    let is_flat = material.study.counts.profile.capture.detail == Detail::Flat;
    let heading = |name: &str, branches: &[Branch]| match branches.len() {
        0 if is_flat => format!("{name} are not in this input"),
        0 => format!("No {}", name.to_lowercase()),
        length if length > most => format!("{name}, the largest {most}"),
        _ => name.to_owned(),
    };
    let half = |branches: &[Branch], way| {
        let shown = in_order(&branches[..branches.len().min(most)]);
        shown
            .map(|(depth, branch)| branch_entry(material, branch, way, depth))
            .collect::<Vec<_>>()
            .into_iter()
    };

    sheet.prose(&heading("Callers", &found.callers), FAINT);
    half(&found.callers, Way::Up).rev().for_each(|entry| sheet.push(entry));
    sheet.gap();
    match found.match_count {
        1 => sheet.prose("Focus", FAINT),
        count if found.is_union => sheet.prose(&format!("Focus: {count} matches, counted together"), FAINT),
        count => sheet.prose(&format!("Focus: the largest of {count} matches"), FAINT),
    }
    sheet.start_here();
    for row in &found.matches {
        let entry = material.entry(gauge(row.share.fraction), row.site.clone(), STRONG);
        sheet.push(if found.match_count > 1 { entry.with_share(&row.share, summary) } else { entry });
    }
    let mut figures = vec![phrase("  ", PLAIN)];
    figures.extend(share_phrases(&found.share, summary, &if_gone(summary)));
    sheet.rows.push(Row::Text(figures, 2));
    sheet.gap();
    sheet.prose(&heading("Callees", &found.callees), FAINT);
    half(&found.callees, Way::Down).for_each(|entry| sheet.push(entry));
    Ok(sheet)
}

/// The largest caller or callee of a site, other than itself.
pub fn neighbour(study: &Study, site: &Site, way: Way) -> Result<Site, QueryError> {
    let found = butterfly(study, std::slice::from_ref(site), 2, 0)?;
    let (branches, name) = if way == Way::Up { (found.callers, "caller") } else { (found.callees, "callee") };
    let mut sites = branches.iter().map(|branch| destination(branch, way));
    let other = sites.find(|other| study.subject(other) != study.subject(site));
    other.ok_or_else(|| QueryError::Unanswerable(format!("It has no {name}.")))
}

fn butterfly(study: &Study, sites: &[Site], most: usize, deeper: usize) -> Result<Butterfly, QueryError> {
    Ok(analysis::butterfly(&study.counts, &study.target(sites)?, most, deeper))
}

/// Where a branch leads. A call that the input only states is named after its caller.
fn destination(branch: &Branch, way: Way) -> Site {
    match (&branch.site.subject, &branch.site.callee, way) {
        (None, Some(callee), Way::Down) => Site { function: callee.clone(), ..Site::default() },
        _ => branch.site.clone(),
    }
}

fn branch_entry(material: &Material, branch: &Branch, way: Way, depth: usize) -> Entry {
    let mut lead = gauge(branch.share.fraction);
    if depth > 0 {
        let joint = if way == Way::Up { '┌' } else { '└' };
        lead.push(phrase(format!("{}{joint} ", " ".repeat((depth - 1).min(DEEPEST_INDENT))), FAINT));
    }
    let entry = material.entry(lead, branch.site.clone(), PLAIN);
    Entry {
        sites: vec![destination(branch, way)],
        ..entry.with_share(&branch.share, &material.study.summary)
    }
}
