//! Sites or functions by their share, narrowed by a search.

use super::Material;
use crate::analysis::{EVERYTHING, Question, Rows, tables};
use crate::browse::sheet::*;
use crate::render::figures::percent_of;
use crate::select::{QueryError, pattern};

/// Every row needs an interval, so a long table is fetched as the cursor gets to it.
const PAGE: usize = 60;

#[derive(Clone, Default, PartialEq)]
pub struct Table {
    pub by_function: bool,
    pub search: String,
    /// The pages fetched after the first.
    pub more_pages: usize,
}

impl Table {
    pub(super) fn sheet(&self, material: &Material) -> Result<Sheet, QueryError> {
        let (study, summary) = (material.study, &material.study.summary);
        let question = Question::new(&study.query)?;
        // Half-typed text such as `parse(` is no regular expression, and is meant literally.
        let search =
            pattern::regex(&self.search).or_else(|_| pattern::regex(&regex::escape(&self.search)))?;
        let most = PAGE * (1 + self.more_pages);
        let rows = match self.search.is_empty() {
            true => Rows { most, own_only: study.has_stacks(), ..question.rows(most) },
            false => Rows { most, filter: Some(&search), own_only: false },
        };
        let (name, rows) = match self.by_function {
            true => ("Functions", tables::functions(&study.counts, EVERYTHING, rows)),
            false => ("Sites", tables::sites(&study.counts, EVERYTHING, rows)),
        };
        let title =
            if self.search.is_empty() { name.into() } else { format!("{name} that match {}", self.search) };
        let mut sheet = Sheet { is_cut_short: rows.len() == most, ..Sheet::new(title) };
        match rows.is_empty() {
            true => sheet.prose("Nothing matches.", PLAIN),
            false => sheet.prose(&format!("{:GAUGE_WIDTH$} self", "total"), FAINT),
        }
        for row in rows {
            let mut lead = gauge(row.share.fraction);
            lead.push(phrase(format!("{:>5}  ", percent_of(row.self_amount, summary)), PLAIN));
            sheet.push(material.entry(lead, row.site, PLAIN).with_share(&row.share, summary));
        }
        Ok(sheet)
    }
}
