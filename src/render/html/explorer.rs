//! What the script shows: sites and functions with their butterflies, and the flame graph.
//! `script/data.js` has the same types.

use super::cells::Label;
use super::listing::{Listing, Listings};
use crate::analysis::flame::{self, Flame, FlameBox};
use crate::analysis::neighbours::{Neighbours, largest, neighbours};
use crate::analysis::{Counts, Site, Subject, Summary, margin};
use crate::profile::Tally;
use crate::render::figures::{Figures, counted, grouped, percent};
use crate::render::words::fixes::if_gone;
use crate::source::Sources;
use foldhash::HashMap;
use foldhash::fast::RandomState;
use indexmap::{IndexMap, IndexSet};
use serde::Serialize;

// These keep the page of a huge profile small, and quick to write and to open.
const MOST_OWN: usize = 600;
const MOST_LIBRARY: usize = 200;
const MOST_NEIGHBOURS: usize = 12;
const MOST_BOXES: usize = 5000;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Explorer {
    pub entries: Vec<Entry>,
    /// The entries' and boxes' figures. Many are the same, so each is given once.
    figures: Vec<Figures>,
    /// The first entries' butterflies. The others have none.
    pub butterflies: Vec<Butterfly>,
    /// Each as its entry, figures, parent, depth and start.
    pub boxes: Vec<(usize, usize, Option<usize>, usize, f32)>,
    pub listings: Vec<Listing>,
    /// The words after a speedup.
    outcome: String,
    #[serde(skip)]
    pub left_out: Vec<String>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Entry {
    #[serde(flatten)]
    label: Label,
    figures: usize,
    /// The function that it is, or is in.
    home: u32,
    is_function: bool,
    /// That of the fix that it leads, or 0.
    colour: usize,
    /// Its listing and line.
    at: Option<(usize, u32)>,
}

#[derive(Serialize)]
pub struct Butterfly {
    callers: Wing,
    callees: Wing,
}

#[derive(Serialize)]
struct Wing {
    /// Each as its entry and figures.
    steps: Vec<(usize, usize)>,
    more: usize,
}

/// Numbers the subjects and figures that the page mentions.
pub struct Catalog<'a> {
    counts: &'a Counts<'a>,
    summary: &'a Summary,
    subjects: IndexSet<Subject, RandomState>,
    figures: IndexMap<u64, Figures, RandomState>,
    /// The colour of each entry that leads a fix.
    pub colours: HashMap<usize, usize>,
}

impl<'a> Catalog<'a> {
    pub fn new(counts: &'a Counts<'a>, summary: &'a Summary) -> Self {
        let (subjects, figures, colours) = Default::default();
        Catalog { counts, summary, subjects, figures, colours }
    }

    /// The entry of a site, which is sure to get a butterfly. Without stacks only functions have one.
    pub fn link(&mut self, site: &Site) -> Option<usize> {
        let frames = &self.counts.profile.frames;
        let subject = match site.subject {
            Some(Subject::Site(site)) if !self.summary.has_stacks => {
                Subject::Function(self.counts.tree.home(site))
            }
            Some(subject) => subject,
            None => Subject::Function(frames.function_ids().find(|&id| frames.name(id) == site.function)?),
        };
        Some(self.entry(subject))
    }

    fn entry(&mut self, subject: Subject) -> usize {
        self.subjects.insert_full(subject).0
    }

    fn figures(&mut self, tally: Tally) -> usize {
        let entry = self.figures.entry(tally.weight.to_bits());
        let index = entry.index();
        entry.or_insert_with(|| Figures::new(&self.counts.share(tally), self.summary));
        index
    }

    pub fn finish(mut self, sources: &Sources) -> Explorer {
        let counts = self.counts;
        let is_whole = self.add_largest();
        let centres: Vec<_> = self.subjects.iter().copied().collect();
        let butterfly = |Neighbours { callers, callees }| Butterfly {
            callers: self.wing(&callers),
            callees: self.wing(&callees),
        };
        let butterflies: Vec<_> = neighbours(counts, &centres).into_iter().map(butterfly).collect();
        let flame = if self.summary.has_stacks { flame::flame(counts, MOST_BOXES) } else { Flame::default() };
        let packed = |&FlameBox { site, tally, parent, depth, start }: &FlameBox| {
            (self.entry(Subject::Site(site)), self.figures(tally), parent, depth, start as f32)
        };
        let boxes = flame.boxes.iter().map(packed).collect();

        let mut sites: Vec<_> = self.subjects.iter().map(|&subject| counts.describe(subject)).collect();
        sources.attach(&mut sites[..centres.len()]);
        let listings = Listings::new(counts, sources, &sites, centres.len());
        let entries = sites.iter().enumerate().map(|(index, site)| self.describe(index, site, &listings));
        Explorer {
            entries: entries.collect(),
            figures: self.figures.into_values().collect(),
            left_out: left_out((!is_whole).then_some(centres.len()), &flame, listings.files_left_out),
            butterflies,
            boxes,
            listings: listings.files.into_values().collect(),
            outcome: if_gone(self.summary),
        }
    }

    /// Adds the subjects that get a butterfly unasked, and tells whether that is all of them.
    fn add_largest(&mut self) -> bool {
        let (counts, has_stacks) = (self.counts, self.summary.has_stacks);
        let mut add = |subjects: &mut dyn Iterator<Item = Subject>, most: usize| {
            let largest = largest(counts, subjects, most + 1);
            self.subjects.extend(largest.iter().take(most));
            largest.len() <= most
        };
        let functions = counts.profile.frames.function_ids();
        if !has_stacks {
            return add(&mut functions.map(Subject::Function), MOST_OWN + MOST_LIBRARY);
        }
        let sites = |own| counts.tree.site_ids().filter(move |&site| counts.is_own(site) == own);
        let libraries = functions.filter(|&function| !counts.own.has_function(function));
        add(&mut sites(true).map(Subject::Site), MOST_OWN)
            & add(&mut sites(false).map(Subject::Site), MOST_LIBRARY)
            & add(&mut libraries.map(Subject::Function), MOST_LIBRARY)
    }

    fn wing(&mut self, steps: &[(Subject, Tally)]) -> Wing {
        let step = |&(subject, tally): &(Subject, Tally)| (self.entry(subject), self.figures(tally));
        Wing {
            steps: steps.iter().take(MOST_NEIGHBOURS).map(step).collect(),
            more: steps.len().saturating_sub(MOST_NEIGHBOURS),
        }
    }

    fn describe(&mut self, index: usize, site: &Site, listings: &Listings) -> Entry {
        let (counts, subject) = (self.counts, self.subjects[index]);
        let (home, at) = match subject {
            Subject::Site(id) => (counts.tree.home(id), listings.find(site)),
            Subject::Function(function) if site.own && self.summary.has_lines => {
                let heaviest = margin::heaviest_site(counts, function);
                (function, heaviest.and_then(|site| listings.find(&counts.describe(Subject::Site(site)))))
            }
            Subject::Function(function) => (function, None),
        };
        Entry {
            label: Label::new(site),
            figures: self.figures(counts.total_of(subject)),
            home: home.0,
            is_function: matches!(subject, Subject::Function(_)),
            colour: self.colours.get(&index).copied().unwrap_or(0),
            at,
        }
    }
}

fn left_out(butterflies: Option<usize>, flame: &Flame, files: usize) -> Vec<String> {
    let sentences = [
        butterflies.map(|count| {
            let count = grouped(count as u64);
            format!("Only {count} of the largest lines and functions have a butterfly; --focus shows any.")
        }),
        flame.largest_left_out.map(|largest| {
            let (count, largest) = (grouped(flame.boxes.len() as u64), percent(largest));
            format!("The flame graph has the {count} largest boxes. The next would hold {largest}.")
        }),
        flame.is_cut_short.then(|| format!("The flame graph ends {} calls deep.", flame::DEEPEST)),
        (files > 0)
            .then(|| format!("Only the sampled lines of {} are shown.", counted(files as u64, "file"))),
    ];
    sentences.into_iter().flatten().collect()
}
