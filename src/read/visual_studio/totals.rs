//! The views without stacks: functions, lines, and callers and callees.

use super::columns::Column;
use super::rows::{Kind, Row, View};
use crate::profile::{Call, Detail, FunctionId, FunctionTotal, Location, Sample};
use crate::read::Fault;
use foldhash::fast::RandomState;
use indexmap::IndexMap;

type Map<K, V> = IndexMap<K, V, RandomState>;

const HOW_TO_GET_STACKS: &str = "This table has no stacks. For those, give the report's Call Tree view.";

pub fn fill_functions(view: &mut View) {
    drop_total(view);
    keep_functions(view);
    fill_flat(view, "Visual Studio function summary");
}

/// The Line and IP views, which have self time alone.
pub fn fill_lines(view: &mut View) {
    let by_instruction = view.columns.has(Column::Instruction);
    fill_flat(view, if by_instruction { "Visual Studio IP summary" } else { "Visual Studio line summary" });
}

/// Each function's row is followed by those of its callers and callees, so most calls come twice.
pub fn fill_calls(view: &mut View) -> Result<(), Fault> {
    fill_flat(view, "Visual Studio caller/callee summary");
    view.builder.capture.detail = Detail::Calls;
    let (mut from_callers, mut from_callees) = (Map::<_, f64>::default(), Map::<_, f64>::default());
    let mut current = None;
    for row in &view.rows {
        let function = function_of(view, row);
        match (row.kind, current) {
            (Kind::Function | Kind::Process, _) => current = Some(function),
            (Kind::Caller, Some(root)) => *from_callers.entry((function, root)).or_default() += row.inclusive,
            (Kind::Callee, Some(root)) => *from_callees.entry((root, function)).or_default() += row.inclusive,
            (_, None) => return Err(Fault::new("a Caller or Callee row comes before any Root row")),
        }
    }
    from_callers.extend(from_callees);
    let totals = view.builder.table.functions.iter();
    let totals: Map<_, _> = totals.map(|row| (row.function, row.inclusive.weight)).collect();
    for ((caller, callee), weight) in from_callers {
        // Under recursion a call is counted more than once, unlike the functions at its ends.
        let weight = [caller, callee].iter().filter_map(|end| totals.get(end)).fold(weight, |a, &b| a.min(b));
        let tally = view.tally(weight);
        view.builder.table.calls.push(Call { caller, callee, tally });
    }
    Ok(())
}

/// A spreadsheet may have added a last row that sums the others.
fn drop_total(view: &mut View) {
    let Some((last, others)) = view.rows.split_last() else { return };
    let sum: f64 = others.iter().map(|row| row.exclusive).sum();
    let name = view.builder.frames.location(last.frame).name.to_lowercase();
    if matches!(name.as_str(), "total" | "grand total" | "sum") && (last.exclusive - sum).abs() <= 1e-6 * sum
    {
        view.rows.pop();
    }
}

/// Of copied rows, only the deepest are functions. Any above them are their modules.
fn keep_functions(view: &mut View) {
    let deepest = view.rows.iter().map(|row| row.level).max().unwrap_or(0);
    let (frames, mut module) = (&mut view.builder.frames, String::new());
    for row in view.rows.iter_mut().filter(|row| row.kind == Kind::Function) {
        let location = frames.location(row.frame);
        if row.level < deepest {
            module = location.name.to_owned();
        } else if location.module.is_empty() && !module.is_empty() {
            let name = location.name.to_owned();
            row.frame = frames.intern(Location { module: &module, ..Location::named(&name) });
        }
    }
    view.rows.retain(|row| row.level == deepest || row.kind == Kind::Process);
}

fn fill_flat(view: &mut View, label: &'static str) {
    let capture = &mut view.builder.capture;
    (capture.format, capture.detail) = (label, Detail::Flat);
    capture.note(HOW_TO_GET_STACKS);
    if !view.columns.has(Column::Inclusive) {
        capture.note("It has self time only, so no figure includes callees.");
    }
    // Namesakes in one process may call each other, so their inclusive costs must not be added.
    let mut by_process = Map::<_, (f64, f64)>::default();
    for index in 0..view.rows.len() {
        let row @ &Row { kind: Kind::Function, frame, inclusive, exclusive, process, .. } = &view.rows[index]
        else {
            continue;
        };
        let (most, own) = by_process.entry((function_of(view, row), process)).or_default();
        *own += exclusive;
        *most = most.max(inclusive).max(*own);
        let stack = view.builder.stacks.intern([frame]);
        view.push(Sample::of(stack), exclusive);
    }
    let mut totals = Map::<_, (f64, f64)>::default();
    for ((function, _), (inclusive, own)) in by_process {
        let total = totals.entry(function).or_default();
        *total = (total.0 + inclusive, total.1 + own);
    }
    for (function, (inclusive, self_weight)) in totals {
        let inclusive = view.tally(inclusive);
        view.builder.table.functions.push(FunctionTotal { function, inclusive, self_weight });
    }
}

fn function_of(view: &View, row: &Row) -> FunctionId {
    view.builder.frames.frame(row.frame).function
}
