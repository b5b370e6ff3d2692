//! Sites in the words of the terminal, ready for a template or the script.

use crate::analysis::Site;
use crate::render::figures::Figures;
use crate::render::labels;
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

impl Figures {
    /// The length of its bar.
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
