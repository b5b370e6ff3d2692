//! Instruments' `time-profile` and `cpu-profile` tables, as `xctrace export` writes them.
//!
//! ```text
//! <row><sample-time id="21">649439375</sample-time><thread ref="2"/><weight ref="9"/>
//!   <backtrace id="23"><frame id="24" name="price"><binary ref="13"/></frame><frame ref="19"/></backtrace></row>
//! ```
//!
//! A row is a sample. Any value is written once with an `id`, and from then on as a `ref` to it.

#[cfg(test)]
mod tests;
mod values;

use super::xml::{self, Element, Visitor};
use super::*;
use crate::profile::{Builder, Clock, Sample, StackId, State, Unit};
use values::{Value, Values};

pub const FORMAT: Format = Format { label: "xctrace XML", detect, read, advice: HOW_TO_EXPORT };

pub const HOW_TO_EXPORT: &str = "Run `xctrace export --input NAME.trace --output profile.xml --xpath \
    '/trace-toc/run[@number=\"1\"]/data/table[@schema=\"time-profile\"]'` and give profile.xml.";

/// The tables whose rows are samples with named frames.
const PROFILES: [&str; 3] = ["time-profile", "cpu-profile", "counters-profile"];

fn detect(head: &Head) -> bool {
    matches!(xml::root(head), Some("trace-query-result" | "trace-toc"))
}

fn read(input: &mut Input) -> Result<Profile, Fault> {
    let wanted = input.event;
    let export = Export { wanted: wanted.map(str::to_lowercase), ..Export::default() };
    let Export { mut builder, tables, chosen, weights, has_blocked, is_unordered, .. } =
        xml::visit(input, export)?;
    let mut names: Vec<_> =
        tables.iter().map(String::as_str).filter(|name| PROFILES.contains(name)).collect();
    let Some(&first) = names.first() else {
        let found = tables.first().map_or("no rows".into(), |name| format!("the table {}", excerpt(name)));
        return Err(Fault::new(format!(
            "this export has {found}, and no time-profile or cpu-profile samples"
        )));
    };
    let (capture, read) = (&mut builder.capture, chosen.map_or(first, |table| &tables[table]));
    if names.iter().filter(|&&name| name == read).count() > 1 {
        capture.warn(format!("it has several {read} tables, and only the first was read"));
    }
    names.sort_by_key(|&name| (name != read, name));
    names.dedup();
    choose_event(&names, wanted, 0, capture)?;
    capture.ordered = !is_unordered;
    capture.clock = Some(if has_blocked { Clock::Wall } else { Clock::Cpu });
    match weights {
        Weights::None => {}
        Weights::Even(ms) => capture.period = Some(ms / 1000.0),
        Weights::Uneven(unit) => capture.unit = unit,
    }
    Ok(builder.finish())
}

#[derive(Default)]
struct Export {
    wanted: Option<String>,
    builder: Builder,
    values: Values,
    /// The schema of the table being read. A further table of one schema does not repeat it.
    schema: String,
    is_new_table: bool,
    /// The schema of each table that has rows, and the one whose rows are kept.
    tables: Vec<String>,
    chosen: Option<usize>,
    row: Row,
    last_time: Option<f64>,
    weights: Weights,
    has_blocked: bool,
    is_unordered: bool,
}

struct Row {
    sample: Sample,
    /// `Milliseconds`, `Cycles` or `Events`.
    weight: Option<Value>,
}

impl Default for Row {
    fn default() -> Self {
        Row { sample: Sample::of(StackId::EMPTY), weight: None }
    }
}

#[derive(Default)]
enum Weights {
    #[default]
    None,
    /// Every row so far stands for these milliseconds, and weighs one sample.
    Even(f64),
    Uneven(Unit),
}

impl Visitor for Export {
    fn start(&mut self, element: &Element) -> Result<(), Fault> {
        match element.name {
            "row" => self.start_row(),
            "node" => self.is_new_table = true,
            "schema" => self.schema = element.require("name")?.to_owned(),
            "trace-toc" => {
                return Err(Fault::new("this is a trace's table of contents, which holds no samples"));
            }
            "text-addresses" if self.is_in_chosen_table() => {
                return Err(Fault::new(
                    "the stacks are bare addresses, as older versions of Xcode export them",
                )
                .next_step("Export the trace again with Xcode 15 or later."));
            }
            _ => {
                let value = self.values.start(element, &mut self.builder)?;
                self.fill_row(value);
            }
        }
        Ok(())
    }

    fn end(&mut self, name: &str) -> Result<(), Fault> {
        match name {
            "row" if self.is_in_chosen_table() => self.add_row(),
            _ => {
                let value = self.values.end(name, &mut self.builder);
                self.fill_row(value);
            }
        }
        Ok(())
    }
}

impl Export {
    fn start_row(&mut self) {
        self.row = Row::default();
        if std::mem::take(&mut self.is_new_table) {
            let is_wanted = self.wanted.as_ref().is_none_or(|wanted| self.schema.contains(wanted));
            if is_wanted && PROFILES.contains(&self.schema.as_str()) {
                self.chosen.get_or_insert(self.tables.len());
            }
            self.tables.push(self.schema.clone());
        }
    }

    fn is_in_chosen_table(&self) -> bool {
        self.chosen.is_some_and(|table| table + 1 == self.tables.len())
    }

    fn fill_row(&mut self, value: Option<Value>) {
        let sample = &mut self.row.sample;
        match value {
            Some(Value::Seconds(time)) => sample.time = Some(time),
            Some(Value::Thread(thread)) => sample.thread = thread,
            Some(Value::State(state)) => sample.state = state,
            Some(Value::Stack(stack)) => sample.stack = stack,
            Some(Value::Milliseconds(_) | Value::Cycles(_) | Value::Events(_)) => self.row.weight = value,
            _ => {}
        }
    }

    fn add_row(&mut self) {
        let mut sample = self.row.sample;
        match (self.row.weight, &self.weights) {
            (Some(Value::Milliseconds(ms)), Weights::None) => self.weights = Weights::Even(ms),
            (Some(Value::Milliseconds(ms)), &Weights::Even(even)) if ms == even => {}
            (Some(Value::Milliseconds(ms)), _) => sample.weight = self.uneven(ms, || Unit::Milliseconds),
            (Some(Value::Cycles(n)), _) => sample.weight = self.uneven(n, || Unit::Work("cycles".into())),
            (Some(Value::Events(n)), _) => sample.weight = self.uneven(n, || Unit::Other("events".into())),
            (_, Weights::Uneven(_)) => sample.weight = 0.0,
            _ => {}
        }
        self.has_blocked |= sample.state == State::Blocked;
        self.is_unordered |= sample.time < self.last_time;
        self.last_time = sample.time;
        self.builder.samples.push(sample);
    }

    /// Gives back `weight`, after changing the earlier rows from samples to its unit.
    fn uneven(&mut self, weight: f64, unit: impl FnOnce() -> Unit) -> f64 {
        let earlier = match self.weights {
            Weights::Uneven(_) => return weight,
            Weights::Even(ms) => ms,
            Weights::None => 0.0,
        };
        let counted = std::mem::take(&mut self.builder.samples);
        counted.iter().for_each(|sample| self.builder.samples.push(Sample { weight: earlier, ..sample }));
        self.weights = Weights::Uneven(unit());
        weight
    }
}
