//! The lines that the user supposes fixed, and what that would gain.

use super::study::Study;
use crate::analysis::{Counts, Cut, Site, Subject, WhatIf, what_if};
use crate::render::labels;
use crate::select::QueryError;
use foldhash::HashSet;

/// One cost: a line with its siblings, or whatever a pattern matched.
pub struct Mark {
    pub sites: Vec<Site>,
    /// The part of the cost that goes.
    pub part: f64,
}

#[derive(Default)]
pub struct Marks<'p> {
    pub marks: Vec<Mark>,
    /// What the marks save together. `None` if no sample that counts holds one.
    pub saved: Option<WhatIf>,
    /// The run without them, unless that is nothing.
    pub left: Option<Counts<'p>>,
    subjects: HashSet<Subject>,
}

impl<'p> Marks<'p> {
    /// The marks that `--what-if` asks for.
    pub fn of_query(study: &Study<'p>) -> Result<Self, QueryError> {
        let mark = |text: &String| {
            study.need_stacks("What-ifs")?;
            let cut = Cut::parse(&study.counts, text)?;
            Ok(Mark { sites: study.sites_of(&cut.target), part: cut.part })
        };
        let marks = study.query.what_if.iter().map(mark).collect::<Result<_, QueryError>>()?;
        let mut marks = Marks { marks, ..Marks::default() };
        marks.recount(study);
        Ok(marks)
    }

    pub fn has(&self, study: &Study, site: &Site) -> bool {
        !self.subjects.is_empty()
            && study.subject(site).is_some_and(|subject| self.subjects.contains(&subject))
    }

    /// Marks these sites as one cost or, if the first is marked, takes that mark away.
    pub fn toggle(&mut self, study: &Study<'p>, sites: &[Site]) -> Result<(), QueryError> {
        study.need_stacks("What-ifs")?;
        let first = Some(study.target(sites)?.subjects[0]);
        match self.marks.iter().position(|mark| mark.sites.iter().any(|site| study.subject(site) == first)) {
            Some(index) => _ = self.marks.remove(index),
            None => self.marks.push(Mark { sites: sites.to_vec(), part: 1.0 }),
        }
        self.recount(study);
        Ok(())
    }

    pub fn recount(&mut self, study: &Study<'p>) {
        let cut = |mark: &Mark| {
            let target = study.target(&mark.sites).ok()?;
            Some(Cut { label: labels::function(&mark.sites[0]), target, part: mark.part })
        };
        let cuts: Vec<_> = self.marks.iter().filter_map(cut).collect();
        self.subjects = cuts.iter().flat_map(|cut| cut.target.subjects.iter().copied()).collect();
        let (saved, left) = (!cuts.is_empty()).then(|| what_if(&study.counts, &cuts)).unzip();
        (self.saved, self.left) = (saved, left.flatten());
    }
}
