//! A table's cells as typed rows, whichever syntax they came in.

use super::columns::{Column, Columns};
use super::numbers::{self, Locale, Readings};
use crate::profile::{Builder, FrameId, Location, Sample, Tally, TextId, UNKNOWN, Unit};
use crate::read::memo::Memo;
use crate::read::{Fault, excerpt};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Function,
    /// The top of a call tree.
    Process,
    Caller,
    Callee,
}

pub struct Row {
    pub kind: Kind,
    pub level: u32,
    pub frame: FrameId,
    pub process: TextId,
    /// Where the table has only one of the two costs, the inclusive is the exclusive, or the exclusive is 0.
    pub inclusive: f64,
    pub exclusive: f64,
    /// The share of the run that `inclusive` is.
    pub percent: Option<f64>,
}

/// One table, and the profile that is made from it.
pub struct View {
    pub columns: Columns,
    pub rows: Vec<Row>,
    pub builder: Builder,
}

impl View {
    pub fn tally(&self, weight: f64) -> Tally {
        Tally { weight, count: if self.builder.capture.unit == Unit::Samples { weight as u64 } else { 0 } }
    }

    pub fn push(&mut self, sample: Sample, weight: f64) {
        if weight > 0.0 {
            self.builder.samples.push(Sample { weight, count: self.tally(weight).count, ..sample });
        }
    }
}

/// A view being read. Its costs wait for the last row, which may be the one to show the decimal mark.
pub struct ViewReader {
    view: View,
    costs: Vec<(Readings, Readings, Option<Readings>)>,
    locale: Locale,
    frames: Memo<FrameId>,
}

impl ViewReader {
    pub fn new(titles: &[String], event: Option<&str>) -> Result<Self, Fault> {
        let mut builder = Builder::default();
        let columns = Columns::new(titles, event, &mut builder.capture)?;
        let view = View { columns, rows: Vec::new(), builder };
        let (costs, locale, frames) = Default::default();
        Ok(ViewReader { view, costs, locale, frames })
    }

    pub fn has(&self, column: Column) -> bool {
        self.view.columns.has(column)
    }

    /// The number of cells up to the last one that is read.
    pub fn width(&self) -> usize {
        self.view.columns.width()
    }

    /// Adds the row whose cells `cell_at` gives.
    pub fn add<'a>(&mut self, cell_at: impl Fn(usize) -> &'a str, line: Option<u64>) -> Result<(), Fault> {
        let View { columns, rows, builder } = &mut self.view;
        let cell = |column| columns.place(column).map(|place| cell_at(place).trim());
        let text = |column| cell(column).unwrap_or_default();

        let (depth, name) = split_depth(text(Column::Function));
        let level = cell(Column::Level).map_or(Ok(depth), numbers::index)?;
        let kind = match cell(Column::Kind) {
            Some(kind) => parse_kind(kind)?,
            None if is_process(name, cell(Column::Level).map(|_| level), cell(Column::Module)) => {
                Kind::Process
            }
            None => Kind::Function,
        };
        let cells =
            [name, text(Column::Module), text(Column::File), text(Column::Line), text(Column::FirstLine)];
        let frame = self.frames.get(cells, || builder.frames.intern(location(cells)));
        let process = builder.frames.intern_text(text(Column::Process));
        rows.push(Row { kind, level, frame, process, inclusive: 0.0, exclusive: 0.0, percent: None });

        let (amount, share) = match columns.has(Column::Inclusive) {
            true => (Column::Inclusive, Column::InclusivePercent),
            false => (Column::Exclusive, Column::ExclusivePercent),
        };
        let (inclusive, percent) = split_percent(text(amount));
        let percent = percent.or(cell(share)).filter(|percent| !percent.is_empty());
        let percent = percent.map(|percent| self.locale.read(split_percent(percent).0, line)).transpose()?;
        let mut read = |amount| match columns.measure.is_whole() && !columns.only_percent {
            true => numbers::whole(amount),
            false => self.locale.read(amount, line),
        };
        let exclusive = split_percent(cell(Column::Exclusive).unwrap_or("0")).0;
        self.costs.push((read(inclusive)?, read(exclusive)?, percent));
        Ok(())
    }

    pub fn finish(self) -> Result<View, Fault> {
        let (mut view, value) = (self.view, self.locale.settle()?);
        for (row, (inclusive, exclusive, percent)) in view.rows.iter_mut().zip(self.costs) {
            (row.inclusive, row.exclusive, row.percent) =
                (value(inclusive), value(exclusive), percent.map(&value));
        }
        let has_decimals = view.rows.iter().any(|row| row.inclusive.fract() != 0.0);
        view.columns.describe(has_decimals, &mut view.builder.capture);
        Ok(view)
    }
}

/// What compilers give as the line of code that has no source.
const HIDDEN_LINE: u32 = 0xfeefee;

/// A copied name starts with a bar for each level, then a `+` or `-`.
fn split_depth(cell: &str) -> (u32, &str) {
    let name = cell.trim_start_matches(|c: char| c == '|' || c.is_whitespace());
    let depth = cell[..cell.len() - name.len()].matches('|').count() as u32;
    let unmarked = name.strip_prefix(['+', '-']).filter(|rest| rest.starts_with(char::is_whitespace));
    (depth, unmarked.unwrap_or(name).trim_start())
}

/// The parts of `346 (10,81 %)`, or the number in `10.81%`.
fn split_percent(cell: &str) -> (&str, Option<&str>) {
    let number = |text| str::trim_end_matches(text, |c: char| matches!(c, '%' | ')') || c.is_whitespace());
    match cell.split_once('(') {
        Some((amount, percent)) => (number(amount), Some(number(percent))),
        None => (number(cell), None),
    }
}

fn parse_kind(text: &str) -> Result<Kind, Fault> {
    match text.to_ascii_lowercase().as_str() {
        "root" | "0" => Ok(Kind::Function),
        "caller" | "1" => Ok(Kind::Caller),
        "callee" | "2" => Ok(Kind::Callee),
        _ => Err(Fault::new(format!("the row's type is {}, not Root, Caller or Callee", excerpt(text)))),
    }
}

fn is_process(name: &str, level: Option<u32>, module: Option<&str>) -> bool {
    let is_program = || module == Some("") || name.to_ascii_lowercase().ends_with(".exe");
    name.contains("(PID") || level == Some(0) && is_program()
}

fn location([name, module, file, line, first_line]: [&str; 5]) -> Location<'_> {
    let number = |text| numbers::index(text).ok().filter(|&line| line != HIDDEN_LINE).unwrap_or(0);
    let file = if file == "<Unknown>" { "" } else { file };
    Location { file, line: number(line), first_line: number(first_line), ..locate(name, module) }
}

/// The function and module in `Parse`, `app.dll!Parse`, `[External Call] ntdll.dll!0x7ff8` or `[ntdll.dll]`.
fn locate<'a>(name: &'a str, module: &'a str) -> Location<'a> {
    let is_file_name = |text: &str| text.chars().all(|c| c.is_alphanumeric() || "._-".contains(c));
    let is_binary = |text: &str| {
        let extension = text.rsplit_once('.').map_or("", |(_, extension)| extension);
        ["dll", "exe", "sys"].iter().any(|known| extension.eq_ignore_ascii_case(known))
    };
    let name = name.strip_prefix("[External Call]").map_or(name, str::trim_start);
    let with_module =
        name.split_once('!').filter(|(file, _)| is_file_name(file) && !file.ends_with("operator"));
    let bracketed = || name.strip_prefix('[')?.strip_suffix(']').map(|file| (file, ""));
    let with_address = || name.rfind("0x").map(|at| name.split_at(at));
    let unresolved = || bracketed().or_else(with_address).filter(|(file, _)| is_binary(file));
    let (prefix, name) = with_module.or_else(unresolved).unwrap_or(("", name));
    let is_address =
        name.strip_prefix("0x").is_some_and(|hex| hex.bytes().all(|byte| byte.is_ascii_hexdigit()));
    let module = if matches!(module, "" | "UNKNOWN" | "[Unknown Code]") { prefix } else { module };
    Location { module, ..Location::named(if is_address || name.is_empty() { UNKNOWN } else { name }) }
}
