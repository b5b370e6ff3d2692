//! Annotated source: the text around the sampled lines, with each one's fraction in the margin.
//! A page is made to be passed on, so it holds no more of a file than that.

use super::cells::text;
use crate::analysis::margin::margin;
use crate::analysis::{Counts, Site, Subject};
use crate::render::figures::percent;
use crate::render::labels;
use crate::source::{SourceFile, Sources};
use foldhash::fast::RandomState;
use indexmap::IndexMap;
use serde::Serialize;
use std::collections::{BTreeMap, BTreeSet};

/// The lines shown above and below a sampled one.
const CONTEXT: u32 = 12;
const WIDEST_LINE: usize = 200;
const MOST_BYTES: usize = 1 << 20;

#[derive(Serialize)]
pub struct Listing {
    path: String,
    /// Why it has only the sampled lines, if so.
    note: &'static str,
    /// Each line's number, text and figures.
    lines: Vec<(u32, String, Option<Margin>)>,
}

#[derive(Serialize)]
struct Margin {
    fraction: f32,
    percent: String,
    entry: Option<usize>,
}

pub struct Listings<'a> {
    pub files: IndexMap<&'a str, Listing, RandomState>,
    /// The files that were found, but for whose text there was no room.
    pub files_left_out: usize,
}

/// The entry and site of each line in a file.
type Sampled<'a> = BTreeMap<u32, (usize, &'a Site)>;

impl<'a> Listings<'a> {
    /// `sites` are the entries. The first `leading` of them get their files listed, in that order.
    pub fn new(counts: &Counts, sources: &Sources, sites: &'a [Site], leading: usize) -> Self {
        let mut files = IndexMap::<&str, Sampled, RandomState>::default();
        for (entry, site) in sites.iter().enumerate() {
            let Some((file, line)) = site.file.as_deref().zip(site.line) else { continue };
            if entry < leading || files.contains_key(file) {
                files.entry(file).or_default().insert(line, (entry, site));
            }
        }
        let (mut bytes, mut files_left_out) = (0, 0);
        let list = |(path, sampled): (&'a str, Sampled)| {
            let is_own = sampled.values().any(|(_, site)| site.own);
            let (note, lines) = match is_own.then(|| sources.file(path)).flatten() {
                None if !is_own => ("Library code: only the sampled lines", alone(counts, &sampled)),
                None => ("No source; see --source-root", alone(counts, &sampled)),
                Some(file) if !sampled.keys().all(|&line| file.is_as_sampled(line)) => {
                    ("The file has changed: only the sampled lines", alone(counts, &sampled))
                }
                Some(_) if bytes > MOST_BYTES => {
                    files_left_out += 1;
                    ("No room for more source: only the sampled lines", alone(counts, &sampled))
                }
                Some(file) => ("", in_context(counts, path, &file, &sampled)),
            };
            bytes += lines.iter().map(|(_, text, _)| text.len() + 16).sum::<usize>();
            (path, Listing { path: text(labels::short_path(path), 120), note, lines })
        };
        Listings { files: files.into_iter().map(list).collect(), files_left_out }
    }

    /// The listing and line of a site.
    pub fn find(&self, site: &Site) -> Option<(usize, u32)> {
        self.files.get_index_of(site.file.as_deref()?).zip(site.line)
    }
}

fn figures(fraction: f64, entry: Option<usize>) -> Margin {
    Margin { fraction: fraction as f32, percent: percent(fraction), entry }
}

/// The sampled lines, each with the text that is known of it, or else the call that it makes.
fn alone(counts: &Counts, sampled: &Sampled) -> Vec<(u32, String, Option<Margin>)> {
    let line = |(&number, &(entry, site)): (&u32, &(usize, &Site))| {
        let shown = site.source.clone().unwrap_or_else(|| labels::call(site));
        let fraction = |subject: Subject| counts.fraction(counts.total_of(subject));
        (number, text(&shown, WIDEST_LINE), site.subject.map(|it| figures(fraction(it), Some(entry))))
    };
    sampled.iter().map(line).collect()
}

fn in_context(
    counts: &Counts,
    path: &str,
    file: &SourceFile,
    sampled: &Sampled,
) -> Vec<(u32, String, Option<Margin>)> {
    let around = |&line: &u32| line.saturating_sub(CONTEXT).max(1)..=line.saturating_add(CONTEXT);
    let fractions: BTreeMap<_, _> = margin(counts, path).iter().map(|it| (it.line, it.fraction)).collect();
    let line = |number: u32| {
        let source = file.line(number)?.replace('\t', "    ");
        let entry = sampled.get(&number).map(|&(entry, _)| entry);
        Some((number, text(&source, WIDEST_LINE), fractions.get(&number).map(|&it| figures(it, entry))))
    };
    sampled.keys().flat_map(around).collect::<BTreeSet<_>>().into_iter().filter_map(line).collect()
}
