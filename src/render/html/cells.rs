//! Sites and shares in the words of the terminal, ready for a template or the script.

use crate::analysis::{Share, Site, Summary};
use crate::render::{figures, labels};
use serde::Serialize;

/// Text from a profile or a source file, harmless and no wider than `most`.
pub fn text(text: &str, most: usize) -> String {
    labels::fitted(&labels::harmless(text), most, false).into_owned()
}

pub fn sentences(sentences: impl IntoIterator<Item = String>) -> Vec<String> {
    sentences.into_iter().map(|sentence| text(&sentence, 1000)).collect()
}

/// A place or a length from 0 to 1, as an SVG attribute. The page's policy allows no inline styles.
pub fn length(fraction: f64) -> String {
    format!("{:.2}%", 100.0 * fraction)
}

#[derive(Serialize)]
pub struct Label {
    pub name: String,
    /// The function and file as the profile spells them.
    pub title: String,
    pub place: String,
    pub source: String,
    pub own: bool,
}

impl Label {
    pub fn new(site: &Site) -> Self {
        Label {
            name: text(&labels::call(site), 160),
            title: text(&site.function, 300),
            place: text(&labels::place(site), 120),
            source: text(site.source.as_deref().unwrap_or_default(), 200),
            own: site.own,
        }
    }

    /// A row that is about a pattern and not a site.
    pub fn named(name: &str) -> Self {
        let (title, place, source) = Default::default();
        Label { name: text(name, 160), title, place, source, own: true }
    }
}

#[derive(Serialize)]
pub struct Figures {
    pub fraction: f32,
    pub percent: String,
    pub interval: String,
    pub evidence: String,
    /// Empty where the unit is not time, or nothing is known of it.
    pub speedup: String,
}

impl Figures {
    pub fn new(share: &Share, total: f64, summary: &Summary) -> Self {
        let is_bounded = share.speedup.is_some() || share.speedup_interval.is_some();
        Figures {
            fraction: share.fraction as f32,
            percent: figures::percent(share.fraction),
            interval: figures::interval(share),
            evidence: text(&figures::evidence(share, total, &summary.unit), 80),
            speedup: if is_bounded { figures::speedup_of(share, summary) } else { String::new() },
        }
    }

    pub fn width(&self) -> String {
        length(self.fraction.into())
    }
}

/// A label that leads to a butterfly.
pub struct Link {
    pub label: Label,
    /// Its place among the explorer's entries.
    pub entry: Option<usize>,
}
