//! The file as it is written, with the old nested layout turned into the present flat one.

use super::nodes::Nodes;
use crate::read::{Fault, json};
use serde::Deserialize;
use serde_json::value::RawValue;
use std::borrow::Cow;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Document {
    #[serde(default)]
    pub nodes: Nodes,
    /// The root in the old layout, in which nodes hold their children.
    pub head: Option<Box<RawValue>>,
    /// The id of each sample's leaf.
    #[serde(default)]
    pub samples: Vec<u64>,
    /// The microseconds before each sample.
    #[serde(default)]
    pub time_deltas: Vec<f64>,
    /// The old layout's absolute microseconds.
    #[serde(default)]
    pub timestamps: Vec<f64>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct WrittenNode<'a> {
    pub id: u64,
    #[serde(borrow)]
    pub call_frame: CallFrame<'a>,
    #[serde(default)]
    pub hit_count: u64,
    #[serde(default)]
    pub children: Vec<u64>,
    pub parent: Option<u64>,
    #[serde(default)]
    pub position_ticks: Vec<Ticks>,
}

#[derive(Deserialize, PartialEq, Eq, Hash)]
#[serde(rename_all = "camelCase")]
pub struct CallFrame<'a> {
    #[serde(borrow, default)]
    pub function_name: Cow<'a, str>,
    #[serde(borrow, default)]
    pub url: Cow<'a, str>,
    /// Where the function starts, from 0.
    pub line_number: Option<i32>,
    pub column_number: Option<i32>,
}

/// The samples that a node had as the leaf at one line, counted from 1.
#[derive(Deserialize)]
pub struct Ticks {
    pub line: i64,
    pub ticks: u64,
}

/// A node of the old layout, with positions among the flattened objects for its children.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct OldNode {
    id: Option<u64>,
    function_name: Option<String>,
    #[serde(default)]
    url: String,
    /// From 1.
    line_number: Option<i32>,
    #[serde(default)]
    hit_count: u64,
    #[serde(default)]
    children: Vec<usize>,
}

/// The nodes under `head`.
pub fn unnest(head: &RawValue) -> Result<Nodes, Fault> {
    let (mut nodes, mut ids) = (Nodes::default(), Vec::new());
    for_each_object(head.get(), |object| {
        let old: OldNode =
            json::parse(object).map_err(|fault| Fault::new(format!("under `head`: {}", fault.problem)))?;
        let id = old.id.unwrap_or(ids.len() as u64);
        let children = old.children.iter().map(|&child| json::entry(&ids, child, "node").copied());
        let children = children.collect::<Result<_, _>>()?;
        ids.push(id);
        if let Some(name) = old.function_name {
            let line_number = old.line_number.map(|line| line.saturating_sub(1));
            let call_frame = CallFrame {
                function_name: name.into(),
                url: old.url.into(),
                line_number,
                column_number: None,
            };
            nodes.push(WrittenNode {
                id,
                call_frame,
                hit_count: old.hit_count,
                children,
                parent: None,
                position_ticks: vec![],
            });
        }
        Ok(())
    })?;
    Ok(nodes)
}

/// Visits the objects in valid JSON, innermost first, each with the objects inside it replaced by
/// their positions in that order. The parser recurses, so it cannot be given a deep tree whole.
fn for_each_object(json: &str, mut visit: impl FnMut(&str) -> Result<(), Fault>) -> Result<(), Fault> {
    let (mut open, mut starts, mut visited) = (String::new(), Vec::new(), 0_usize);
    let (mut is_quoted, mut is_escaped) = (false, false);
    for character in json.chars() {
        open.push(character);
        match character {
            _ if is_escaped => is_escaped = false,
            '\\' => is_escaped = true,
            '"' => is_quoted = !is_quoted,
            '{' if !is_quoted => starts.push(open.len() - 1),
            '}' if !is_quoted => {
                let start = starts.pop().unwrap_or_default();
                visit(&open[start..])?;
                open.replace_range(start.., &visited.to_string());
                visited += 1;
            }
            _ => {}
        }
    }
    Ok(())
}
