//! Which column holds what. The order and choice of columns vary, so they are found by title.

use crate::profile::{Capture, Clock, Unit};
use crate::read::{Fault, choose_event};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Column {
    Level,
    /// Root, Caller or Callee.
    Kind,
    Function,
    /// The Modules view's title for a column of both modules and functions.
    Name,
    Module,
    File,
    FirstLine,
    Line,
    Instruction,
    Process,
    Inclusive,
    Exclusive,
    InclusivePercent,
    ExclusivePercent,
}

const COLUMNS: usize = Column::ExclusivePercent as usize + 1;

/// What a pair of inclusive and exclusive columns measures. The first that a table has is read.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Measure {
    Samples,
    CpuTime,
    ElapsedTime,
    ApplicationTime,
    BlockedTime,
    Bytes,
    Allocations,
}

impl Measure {
    fn name(self) -> &'static str {
        match self {
            Measure::Samples => "samples",
            Measure::CpuTime => "CPU time",
            Measure::ElapsedTime => "elapsed time",
            Measure::ApplicationTime => "application time",
            Measure::BlockedTime => "blocked time",
            Measure::Bytes => "bytes",
            Measure::Allocations => "allocations",
        }
    }

    pub fn is_whole(self) -> bool {
        matches!(self, Measure::Samples | Measure::Bytes | Measure::Allocations)
    }
}

/// A title's column, and its measure if it is one of costs.
fn recognise(title: &str) -> Option<(Column, Option<Measure>)> {
    let letters = title.chars().filter(|&c| c.is_alphanumeric() || c == '%');
    let key = String::from_iter(letters).to_lowercase().replace("percent", "%");
    let column = match key.as_str() {
        "level" | "ebene" => Column::Level,
        "type" | "typ" => Column::Kind,
        "functionname" | "funktionsname" => Column::Function,
        "name" => Column::Name,
        "modulename" | "module" | "modulname" => Column::Module,
        "sourcefile" | "sourcefilename" | "quelldatei" => Column::File,
        "functionlinenumber" | "linenumber" | "funktionszeilennummer" => Column::FirstLine,
        "sourcelinebegin" => Column::Line,
        "instructionaddress" => Column::Instruction,
        "processid" | "pid" => Column::Process,
        _ => return recognise_cost(&key).map(|(column, measure)| (column, Some(measure))),
    };
    Some((column, None))
}

fn recognise_cost(key: &str) -> Option<(Column, Measure)> {
    let without =
        |words: [&str; 4]| words.iter().find(|word| key.contains(*word)).map(|word| key.replace(word, ""));
    let (rest, amount, percent) = match without(["inclusive", "incl", "inklusive", "total"]) {
        Some(rest) => (rest, Column::Inclusive, Column::InclusivePercent),
        None => (
            without(["exclusive", "excl", "exklusive", "self"])?,
            Column::Exclusive,
            Column::ExclusivePercent,
        ),
    };
    let measure = match rest.trim_end_matches('%') {
        // These cells hold the amount and then its percentage.
        "cpuunit" | "cpums" => return Some((amount, Measure::CpuTime)),
        "cpu" => Measure::CpuTime,
        "samples" | "samplings" | "samplingsin" => Measure::Samples,
        "elapsedtime" | "elapsedtimemsec" => Measure::ElapsedTime,
        "applicationtime" | "applicationtimemsec" => Measure::ApplicationTime,
        "blockedtime" => Measure::BlockedTime,
        "bytes" => Measure::Bytes,
        "allocations" => Measure::Allocations,
        _ => return None,
    };
    Some((if rest.ends_with('%') { percent } else { amount }, measure))
}

/// Whether these are the titles of one of the profiler's tables, with or without costs.
pub fn is_header(titles: &[String]) -> bool {
    let known: Vec<_> = titles.iter().filter_map(|title| recognise(title)).collect();
    known.len() >= 2 && known.iter().any(|&(column, measure)| column == Column::Function || measure.is_some())
}

/// The place of each column in a row.
pub struct Columns {
    places: [Option<usize>; COLUMNS],
    pub measure: Measure,
    /// Whether the costs are given only as percentages, which then stand in for the amounts.
    pub only_percent: bool,
}

impl Columns {
    pub fn new(titles: &[String], event: Option<&str>, capture: &mut Capture) -> Result<Self, Fault> {
        let known: Vec<_> = titles.iter().map(|title| recognise(title)).collect();
        let mut measures: Vec<_> = known.iter().flatten().filter_map(|&(_, measure)| measure).collect();
        measures.sort();
        measures.dedup();
        if measures.is_empty() {
            return Err(Fault::new("this Visual Studio table has no column of samples or time"));
        }
        let names: Vec<_> = measures.iter().map(|measure| measure.name()).collect();
        let measure = match measures[..] {
            [only] if event.is_none() => only,
            _ => measures[choose_event(&names, event, 0, capture)?],
        };
        let mut columns = Columns { places: [None; COLUMNS], measure, only_percent: false };
        for (place, known) in known.into_iter().enumerate() {
            if let Some((column, _)) = known.filter(|(_, of)| of.is_none_or(|of| of == measure)) {
                columns.places[column as usize].get_or_insert(place);
            }
        }
        columns.settle().map(|()| columns)
    }

    /// Checks that the table can be read, and fills in for the columns that it lacks.
    fn settle(&mut self) -> Result<(), Fault> {
        use Column::*;
        if !self.has(Function) {
            // The Process, Thread and Module summaries name things with costs too.
            let name = self.place(Name).filter(|_| self.measure == Measure::CpuTime || self.has(Module));
            let problem = "this Visual Studio table names no functions";
            self.places[Function as usize] = Some(name.ok_or_else(|| Fault::new(problem))?);
        }
        let has_both_percentages = self.has(InclusivePercent) && self.has(ExclusivePercent);
        self.only_percent = !self.has(Exclusive) && (has_both_percentages || !self.has(Inclusive));
        if self.only_percent {
            self.places[Inclusive as usize] = self.place(InclusivePercent);
            self.places[Exclusive as usize] = self.place(ExclusivePercent);
        }
        Ok(())
    }

    pub fn place(&self, column: Column) -> Option<usize> {
        self.places[column as usize]
    }

    pub fn has(&self, column: Column) -> bool {
        self.place(column).is_some()
    }

    pub fn width(&self) -> usize {
        self.places.iter().flatten().max().map_or(0, |last| last + 1)
    }

    /// Says what the numbers mean. The command line writes times as whole processor ticks, and the
    /// IDE as milliseconds with decimals.
    pub fn describe(&self, has_decimals: bool, capture: &mut Capture) {
        use Measure::*;
        capture.unit = match self.measure {
            Bytes | Allocations if self.only_percent => Unit::Other("%".into()),
            Bytes | Allocations => Unit::Other(self.measure.name().into()),
            _ if self.only_percent => Unit::Work("%".into()),
            Samples => Unit::Samples,
            _ if self.measure == CpuTime || has_decimals => Unit::Milliseconds,
            _ => Unit::Work("ticks".into()),
        };
        capture.clock = match self.measure {
            Samples | CpuTime => Some(Clock::Cpu),
            ElapsedTime => Some(Clock::Wall),
            _ => None,
        };
        let uncounted = match self.measure {
            Samples if self.only_percent => "the table has percentages but no column of samples",
            Samples => return,
            CpuTime => "the CPU Usage tool gives times, not counts of samples",
            _ => "an instrumented run is measured, not sampled",
        };
        capture.uncounted = Some(uncounted.into());
    }
}
