//! The file as it is written, once its stacks have been taken out.

use serde::Deserialize;
use serde::de::{self, Deserializer, Visitor};
use std::borrow::Cow;
use std::fmt;

#[derive(Deserialize)]
pub struct Document<'a> {
    pub exporter: Option<String>,
    #[serde(borrow)]
    pub shared: Shared<'a>,
    pub profiles: Vec<Track>,
}

#[derive(Deserialize)]
pub struct Shared<'a> {
    #[serde(borrow)]
    pub frames: Vec<Frame<'a>>,
}

#[derive(Deserialize)]
pub struct Frame<'a> {
    #[serde(borrow)]
    pub name: Cow<'a, str>,
    #[serde(borrow)]
    file: Option<Text<'a>>,
    line: Option<Number>,
}

/// serde borrows a `Cow` only where it is a field's whole type.
#[derive(Deserialize)]
struct Text<'a>(#[serde(borrow)] Cow<'a, str>);

impl Frame<'_> {
    pub fn file(&self) -> &str {
        self.file.as_ref().map_or("", |file| &file.0)
    }

    pub fn line(&self) -> u32 {
        self.line.map_or(0, |line| line.0 as u32)
    }
}

/// One entry of `profiles`, usually a thread. It has either samples and weights, or events.
#[derive(Deserialize)]
pub struct Track {
    pub name: Option<String>,
    pub unit: Option<String>,
    /// The number of its list of stacks, if it has one.
    #[serde(default)]
    pub samples: Vec<usize>,
    #[serde(default)]
    pub weights: Vec<Number>,
    #[serde(default)]
    pub events: Vec<Event>,
}

#[derive(Deserialize)]
pub struct Event {
    #[serde(rename = "type")]
    pub action: Action,
    pub frame: Number,
    pub at: Number,
}

#[derive(Deserialize)]
pub enum Action {
    #[serde(rename = "O")]
    Open,
    #[serde(rename = "C")]
    Close,
}

/// A number, which old versions of dotnet-trace wrote as a string.
#[derive(Clone, Copy, PartialEq)]
pub struct Number(pub f64);

impl<'de> Deserialize<'de> for Number {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(NumberVisitor).map(Number)
    }
}

struct NumberVisitor;

impl Visitor<'_> for NumberVisitor {
    type Value = f64;

    fn expecting(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str("a number")
    }

    fn visit_u64<E>(self, number: u64) -> Result<f64, E> {
        Ok(number as f64)
    }

    fn visit_i64<E>(self, number: i64) -> Result<f64, E> {
        Ok(number as f64)
    }

    fn visit_f64<E>(self, number: f64) -> Result<f64, E> {
        Ok(number)
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<f64, E> {
        let number = text.replace(',', ".").parse().ok().filter(|number: &f64| number.is_finite());
        number.ok_or_else(|| E::invalid_value(de::Unexpected::Str(text), &self))
    }
}
