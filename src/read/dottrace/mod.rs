//! dotTrace Reporter XML: the functions that a pattern matched, each with its nodes in the call tree.
//!
//! ```text
//! <Report>
//!   <Function FQN="Shop.Cart.Price" TotalTime="90" OwnTime="83" Samples="18" Instances="1">
//!     <Instance CallStack="Shop.Program.Main/Shop.Cart.Price" TotalTime="90" OwnTime="83" Samples="18" />
//! ```

mod flat;
mod paths;
#[cfg(test)]
mod tests;
mod tree;

use super::xml::{self, Element, Visitor};
use super::*;
use crate::profile::{Builder, StackId, Tally, Unit};
use paths::Paths;

pub const FORMAT: Format = Format { label: "dotTrace XML", detect, read, advice: HOW_TO_REPORT };

pub const HOW_TO_REPORT: &str = "Make a report with `Reporter.exe report SNAPSHOT.dtp --pattern=pattern.xml \
    --save-to=report.xml`, where pattern.xml holds \
    <Patterns><Pattern PrintCallstacks=\"Full\">.*</Pattern></Patterns>.";

fn detect(head: &Head) -> bool {
    match xml::root(head) {
        Some("Report") => head.text.contains("FQN") || head.is_whole() && !head.text.contains("FunctionName"),
        Some("Patterns") => head.text.contains("<Pattern"),
        _ => false,
    }
}

fn read(input: &mut Input) -> Result<Profile, Fault> {
    let report = xml::visit(input, Report::default())?;
    if report.functions.is_empty() {
        return Err(Fault::new("the report lists no functions, so its pattern matched none"));
    }
    let mut builder = Builder::default();
    builder.capture.unit = Unit::Milliseconds;
    if report.lacks_samples {
        let reason = "a tracing or line-by-line report counts calls, not samples";
        builder.capture.uncounted = Some(reason.into());
    }
    match report.instances.is_empty() {
        true => flat::fill(&mut builder, &report.functions),
        false => tree::fill(&mut builder, report),
    }
    Ok(builder.finish())
}

/// The file's content, as it states it.
#[derive(Default)]
struct Report {
    functions: Vec<Listed>,
    /// The instances that have a call stack.
    instances: Vec<Instance>,
    paths: Paths,
    lacks_samples: bool,
    in_function: bool,
}

/// A `Function` element. Without signatures, overloads are several of one name.
struct Listed {
    name: String,
    /// The time counts recursion once, but the samples count it at every depth.
    cost: Cost,
    /// The sum of its instances' total times, which exceeds its own total if it is recursive.
    instance_time: f64,
    /// The sum of its instances that have no call stack.
    stackless: Cost,
    has_stacks: bool,
}

struct Instance {
    path: StackId,
    /// Its row in `Report::functions`.
    function: u32,
    /// The slashes in its call stack that are part of its name.
    slashes: u32,
    cost: Cost,
}

#[derive(Default, Clone, Copy)]
struct Cost {
    total: Tally,
    own: f64,
}

impl std::ops::AddAssign for Cost {
    fn add_assign(&mut self, other: Cost) {
        self.total += other.total;
        self.own += other.own;
    }
}

impl Visitor for Report {
    fn start(&mut self, element: &Element) -> Result<(), Fault> {
        match element.name {
            "Instance" => self.add_instance(element),
            "Function" => self.add_function(element),
            "Patterns" => Err(Fault::new("this is the pattern file that Reporter takes, not its report")),
            _ => Ok(()),
        }
    }

    fn end(&mut self, name: &str) -> Result<(), Fault> {
        self.in_function &= name != "Function";
        Ok(())
    }
}

impl Report {
    fn add_function(&mut self, element: &Element) -> Result<(), Fault> {
        let name = function_name(element.require("FQN")?).into_owned();
        let (cost, stackless) = (self.cost(element)?, Cost::default());
        self.functions.push(Listed { name, cost, instance_time: 0.0, stackless, has_stacks: false });
        self.in_function = true;
        Ok(())
    }

    fn add_instance(&mut self, element: &Element) -> Result<(), Fault> {
        let cost = self.cost(element)?;
        let row = self.functions.len().saturating_sub(1);
        let Some(function) = self.functions.get_mut(row).filter(|_| self.in_function) else {
            return Err(Fault::new("an <Instance> stands outside any <Function>"));
        };
        function.instance_time += cost.total.weight;
        let Some(stack) = element.get("CallStack").filter(|stack| !stack.is_empty()) else {
            function.stackless += cost;
            return Ok(());
        };
        function.has_stacks = true;
        let path = self.paths.intern(stack);
        let slashes = self.paths.slashes_in_leaf(path, &function.name);
        self.instances.push(Instance { path, function: row as u32, slashes, cost });
        Ok(())
    }

    fn cost(&mut self, element: &Element) -> Result<Cost, Fault> {
        let amount = |key| element.require(key).and_then(|text| parse_amount(key, text));
        let samples = element.get("Samples").map(|text| parse_amount("Samples", text)).transpose()?;
        self.lacks_samples |= samples.is_none();
        let total = Tally { weight: amount("TotalTime")?, count: samples.unwrap_or(0.0) as u64 };
        Ok(Cost { total, own: amount("OwnTime")? })
    }
}

/// With signatures saved, even pseudo-frames such as `[Native code]` get a `()`.
fn function_name(escaped: &str) -> std::borrow::Cow<'_, str> {
    let bare = escaped.strip_suffix("()").filter(|name| is_pseudo_frame(name));
    xml::unescape(bare.unwrap_or(escaped))
}

fn is_pseudo_frame(name: &str) -> bool {
    name.starts_with('[')
}

fn parse_amount(key: &str, text: &str) -> Result<f64, Fault> {
    let text = text.trim_ascii();
    if text.starts_with(['+', '-']) {
        let problem = format!("{key} has a sign, as in the differences that `Reporter.exe compare` writes");
        return Err(Fault::new(problem).next_step(
            "No fraction follows from a difference. Run `Reporter.exe report` on each snapshot, \
             then `stackfrac before.xml --compare after.xml`.",
        ));
    }
    // A comma before three digits could as well mark thousands.
    let with_decimal_comma = || {
        let (whole, decimals) = text.split_once(',').filter(|(_, decimals)| decimals.len() != 3)?;
        format!("{whole}.{decimals}").parse().ok()
    };
    let amount = text.parse::<f64>().ok().or_else(with_decimal_comma).filter(|amount| amount.is_finite());
    amount.ok_or_else(|| Fault::new(format!("{key} is {}, which is not a plain number", excerpt(text))))
}
