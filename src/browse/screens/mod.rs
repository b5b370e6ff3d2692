//! The screens. Each puts one question to a study, and words the answer as a sheet.

mod butterfly;
mod fixes;
mod samples;
mod table;
mod threads;

pub use butterfly::neighbour;
pub use table::Table;

use super::keys::{KEYS, Keys};
use super::marks::Marks;
use super::sheet::{Entry, PLACE, PLAIN, Phrase, Sheet, phrase};
use super::study::{Studies, Study};
use crate::analysis::Site;
use crate::select::QueryError;
use crate::source::Sources;
use ratatui::style::Style;

#[derive(Clone, PartialEq)]
pub enum Screen {
    Fixes,
    WhatIf,
    Butterfly(Vec<Site>),
    Table(Table),
    /// One of the samples that hold any of the sites, or one of all if there are no sites.
    Samples {
        sites: Vec<Site>,
        index: isize,
    },
    Threads,
    Help,
}

/// What the screens draw on.
pub struct Material<'a, 'p> {
    pub study: &'a Study<'p>,
    pub marks: &'a Marks<'p>,
    pub sources: &'a Sources<'p>,
}

impl Material<'_, '_> {
    fn entry(&self, lead: Vec<Phrase>, mut site: Site, style: Style) -> Entry {
        self.sources.attach([&mut site]);
        Entry::of_site(lead, site, style)
    }
}

impl Screen {
    pub fn sheet<'p>(
        &self,
        material: &Material<'_, 'p>,
        studies: &mut Studies<'p>,
    ) -> Result<Sheet, QueryError> {
        match self {
            Screen::Fixes => fixes::list(material),
            Screen::WhatIf => fixes::what_if(material),
            Screen::Butterfly(sites) => butterfly::sheet(material, sites),
            Screen::Table(table) => table.sheet(material),
            Screen::Samples { sites, index } => samples::sheet(material, sites, *index),
            Screen::Threads => threads::sheet(material.study, studies),
            Screen::Help => Ok(help()),
        }
    }

    /// The keys that matter most here, each with a word for it.
    pub fn hints(&self) -> &'static [(&'static str, &'static str)] {
        match self {
            Screen::Fixes => &[
                ("Enter", "butterfly"),
                ("Space", "mark"),
                ("/", "search"),
                ("s", "samples"),
                ("e", "edit"),
                ("t", "threads"),
            ],
            Screen::WhatIf => &[("Space", "mark"), ("c", "clear"), ("Enter", "butterfly"), ("←", "back")],
            Screen::Butterfly(_) => &[
                ("Enter", "focus"),
                ("u", "up"),
                ("d", "down"),
                ("←", "back"),
                ("Space", "mark"),
                ("s", "samples"),
                ("e", "edit"),
            ],
            Screen::Table(_) => {
                &[("Enter", "butterfly"), ("f", "sites or functions"), ("/", "search"), ("←", "back")]
            }
            Screen::Samples { .. } => {
                &[("n", "next"), ("p", "previous"), ("Enter", "butterfly"), ("←", "back")]
            }
            Screen::Threads => &[("Enter", "choose"), ("Space", "add or remove"), ("←", "back")],
            Screen::Help => &[("←", "back")],
        }
    }
}

fn help() -> Sheet {
    let mut sheet = Sheet::new("Keys");
    for Keys(name, meaning, ..) in KEYS {
        let cells = [phrase(meaning, PLAIN), Phrase::default(), Phrase::default()];
        sheet.push(Entry { lead: vec![phrase(format!("{name:12}"), PLACE)], cells, ..Entry::default() });
    }
    sheet
}
