//! PerfView's saved stacks: XML, plain or zipped, and its JSON twin.
//!
//! ```text
//! <Frame ID="4">shop!Cart.Price</Frame>
//! <Stack ID="7" CallerID="6" FrameID="4" />
//! <Sample ID="0" Time="455.785" StackID="7" />
//! ```
//!
//! In the short form, each `Sample` holds its own frames instead, one a line and innermost first.

mod stacks;
#[cfg(test)]
mod tests;

use super::by_id::ById;
use super::unpacked::Unpacked;
use super::xml::{self, Element, Visitor};
use super::*;
use serde::Deserialize;
use stacks::{Node, Piece, Stacks};
use std::io::Cursor;

pub const FORMAT: Format = Format { label: "PerfView stacks", detect, read, advice: HOW_TO_SAVE };

pub const HOW_TO_SAVE: &str = "In PerfView, open CPU Stacks or Thread Time Stacks, look up symbols, and \
    choose File > Save View As to write a .perfView.xml.zip.";

/// PerfView writes one.
const MOST_ZIP_ENTRIES: usize = 100;

fn detect(head: &Head) -> bool {
    is_zip(head) || is_xml(head) || is_json(head)
}

fn is_zip(head: &Head) -> bool {
    head.bytes.starts_with(b"PK\x03\x04")
}

fn is_xml(head: &Head) -> bool {
    matches!(xml::root(head), Some("StackWindow" | "StackSource"))
}

fn is_json(head: &Head) -> bool {
    head.text
        .trim_start()
        .strip_prefix('{')
        .is_some_and(|rest| rest.trim_start().starts_with("\"StackSource\""))
}

fn read(input: &mut Input) -> Result<Profile, Fault> {
    if input.with_head(is_zip) { read_zip(&input.read_whole()?) } else { read_unzipped(input) }
}

fn read_zip(bytes: &[u8]) -> Result<Profile, Fault> {
    let damaged = |error| {
        Fault::new(format!("the zip file cannot be opened: {error}")).next_step("Copy or save it again.")
    };
    let mut archive = zip::ZipArchive::new(Cursor::new(bytes)).map_err(damaged)?;
    for index in 0..archive.len().min(MOST_ZIP_ENTRIES) {
        let entry = archive.by_index(index).map_err(damaged)?;
        let entry = Unpacked::new(entry, |_| bytes.len() as u64);
        let mut input = Input::decode(Box::new(entry), None, None)?;
        if input.with_head(|head| is_xml(head) || is_json(head)) {
            return read_unzipped(&mut input);
        }
    }
    let step = format!("If it holds a profile of another kind, unpack it. For a .etl.zip: {HOW_TO_SAVE}");
    Err(Fault::new("this zip file holds no saved PerfView stacks").next_step(step))
}

fn read_unzipped(input: &mut Input) -> Result<Profile, Fault> {
    match input.with_head(is_json) {
        true => read_json(&json::read_text(input)?),
        false => Ok(xml::visit(input, Source::default())?.stacks.finish()),
    }
}

/// The tables that samples refer to. A stack may refer to a later one.
#[derive(Default)]
struct Source {
    stacks: Stacks,
    frames: ById<Piece>,
    links: ById<Link>,
}

#[derive(Clone, Copy)]
enum Link {
    Stated {
        caller: i32,
        frame: i32,
    },
    /// On the way from a sample to its outermost frame.
    Following,
    Resolved(Node),
}

impl Visitor for Source {
    fn start(&mut self, element: &Element) -> Result<(), Fault> {
        let id = |key| element.require(key).and_then(|text| parse::<i32>(key, text));
        match element.name {
            "Frame" => {
                let piece = self.stacks.piece(&xml::unescape(element.text));
                self.frames.insert(id("ID")? as u64, piece);
            }
            "Stack" => {
                self.links.insert(
                    id("ID")? as u64,
                    Link::Stated { caller: id("CallerID")?, frame: id("FrameID")? },
                );
            }
            "Sample" => {
                let node = match element.get("StackID") {
                    Some(_) => self.resolve(id("StackID")?)?,
                    None => self.stacks.spelled_out(xml::unescape(element.text).split(['\r', '\n'])),
                };
                let number = |key| element.get(key).map(|text| parse(key, text)).transpose();
                self.stacks.add_sample(node, number("Time")?, number("Metric")?)?;
            }
            _ => {}
        }
        Ok(())
    }
}

impl Source {
    fn resolve(&mut self, mut id: i32) -> Result<Node, Fault> {
        let mut pending = Vec::new();
        let mut node = loop {
            let Some(link) = self.links.get(id as u64) else {
                match id {
                    -1 => break Node::default(),
                    _ => {
                        return Err(Fault::new(format!("this sample needs stack {id}, which is not listed")));
                    }
                }
            };
            match link {
                Link::Resolved(node) => break node,
                Link::Following => return Err(Fault::new(format!("stack {id} is its own caller"))),
                Link::Stated { caller, frame } => {
                    self.links.insert(id as u64, Link::Following);
                    pending.push((id, frame));
                    id = caller;
                }
            }
        };
        for (id, frame) in pending.into_iter().rev() {
            let missing = || Fault::new(format!("stack {id} needs frame {frame}, which is not listed"));
            node = self.stacks.extend(node, self.frames.get(frame as u64).ok_or_else(missing)?);
            self.links.insert(id as u64, Link::Resolved(node));
        }
        Ok(node)
    }
}

fn parse<T: std::str::FromStr>(key: &str, text: &str) -> Result<T, Fault> {
    let fault = |_| Fault::new(format!("{key} is {}, which is not a plain number", excerpt(text)));
    text.trim_ascii().parse().map_err(fault)
}

fn read_json(text: &str) -> Result<Profile, Fault> {
    #[derive(Deserialize)]
    #[serde(rename_all = "PascalCase")]
    struct File {
        stack_source: Samples,
    }
    #[derive(Deserialize)]
    #[serde(rename_all = "PascalCase")]
    struct Samples {
        samples: Vec<Sample>,
    }
    /// Its numbers may be in quotes.
    #[derive(Deserialize)]
    #[serde(rename_all = "PascalCase")]
    struct Sample {
        time: Option<Box<serde_json::value::RawValue>>,
        metric: Option<Box<serde_json::value::RawValue>>,
        stack: Vec<String>,
    }
    let file: File = json::parse(text)?;
    let mut stacks = Stacks::default();
    for sample in file.stack_source.samples {
        let [time, metric] = [("Time", sample.time), ("Metric", sample.metric)]
            .map(|(key, raw)| raw.map(|raw| parse(key, raw.get().trim_matches('"'))).transpose());
        let node = stacks.spelled_out(sample.stack.iter().map(String::as_str));
        stacks.add_sample(node, time?, metric?)?;
    }
    Ok(stacks.finish())
}
