//! The Call Tree view: rows in the order of a walk, each with its depth.

use super::columns::Column;
use super::rows::{Kind, Row, View};
use crate::profile::{CUT_OFF, Location, Sample, StackId, ThreadId, UNKNOWN, UNREPORTED, Unit};
use std::collections::BTreeSet;

/// The CPU Usage tool's Modules and Functions views are copied in the same way as its call tree,
/// but have at most two levels, and functions that call each other stand side by side in them.
pub fn is_copied_tree(view: &View) -> bool {
    let functions = || view.rows.iter().filter(|row| row.kind == Kind::Function);
    let levels: BTreeSet<_> = functions().map(|row| row.level).collect();
    let fits_its_parent = || {
        let mut room = f64::INFINITY;
        functions().all(|row| {
            let is_parent = Some(&row.level) == levels.first();
            room = if is_parent { row.inclusive - row.exclusive } else { room - row.inclusive };
            room >= -1.0
        })
    };
    levels.len() > 2 || levels.len() == 2 && !view.columns.has(Column::Name) && fits_its_parent()
}

/// A row whose callees are still being read.
struct Open {
    row: usize,
    sample: Sample,
    /// The weight and the number of the rows directly below it.
    below: f64,
    callees: u32,
}

#[derive(Default)]
struct Findings {
    gaps: usize,
    overfull: usize,
    hides_callees: bool,
}

pub fn fill(view: &mut View) {
    view.builder.capture.format = "Visual Studio call tree";
    let has_processes = view.rows.iter().filter(|row| row.kind == Kind::Process).count() > 1;
    let (mut path, mut findings) = (Vec::<Open>::new(), Findings::default());
    for row in 0..view.rows.len() {
        let Row { kind, level, frame, .. } = view.rows[row];
        close_down_to(level, view, &mut path, &mut findings);
        let mut sample = path.last().map_or(Sample::of(StackId::EMPTY), |caller| caller.sample);
        let missing = match path.last() {
            Some(caller) => (level - view.rows[caller.row].level > 1).then_some(UNKNOWN),
            None => (level > 1).then_some(CUT_OFF),
        };
        findings.gaps += usize::from(missing == Some(UNKNOWN));
        if kind == Kind::Function {
            let missing = missing.map(|name| view.builder.frames.intern(Location::named(name)));
            for frame in missing.into_iter().chain([frame]) {
                sample.stack = view.builder.stacks.push(sample.stack, frame);
            }
        } else if has_processes {
            sample.thread = process_thread(view, row);
        }
        path.push(Open { row, sample, below: 0.0, callees: 0 });
    }
    close_down_to(0, view, &mut path, &mut findings);
    findings.explain(view);
}

/// The table merges each process's threads.
fn process_thread(view: &mut View, row: usize) -> ThreadId {
    let name = view.builder.frames.location(view.rows[row].frame).name.to_owned();
    let id = format!("{name} {}", view.builder.frames.text(view.rows[row].process));
    view.builder.thread(id.trim_end(), |thread| thread.process = name)
}

/// Pushes the samples of the open rows at `level` or deeper. What a row's callees and its own cost
/// leave of its inclusive cost is either rounding, or belongs to rows that are not in the table.
fn close_down_to(level: u32, view: &mut View, path: &mut Vec<Open>, findings: &mut Findings) {
    // Times in milliseconds and percentages have two decimals; all else is exact.
    let is_rounded = view.columns.only_percent || view.builder.capture.unit == Unit::Milliseconds;
    while let Some(open) = path.pop_if(|open| view.rows[open.row].level >= level) {
        let Row { inclusive, mut exclusive, .. } = view.rows[open.row];
        let mut rest = inclusive - exclusive - open.below;
        let rounding = if is_rounded { 0.005 * f64::from(open.callees + 2) + 1e-9 } else { 0.0 };
        findings.overfull +=
            usize::from(view.columns.has(Column::Inclusive) && -rest > 0.01 * inclusive + 1.0);
        if rest <= rounding || !view.columns.has(Column::Exclusive) {
            exclusive += std::mem::take(&mut rest).max(0.0);
        }
        view.push(open.sample, exclusive);
        if rest > 0.0 {
            findings.hides_callees = true;
            let marker = view.builder.frames.intern(Location::named(UNREPORTED));
            let stack = view.builder.stacks.push(open.sample.stack, marker);
            view.push(Sample { stack, ..open.sample }, rest);
        }
        if let Some(caller) = path.last_mut() {
            caller.below += exclusive + rest + open.below;
            caller.callees += 1;
        }
    }
}

impl Findings {
    fn explain(&self, view: &mut View) {
        let (Findings { gaps, overfull, hides_callees }, capture) = (self, &mut view.builder.capture);
        if *hides_callees {
            capture.note(format!(
                "Some rows' callees are not in the table, and count as {UNREPORTED}. \
                 Expand the whole tree before copying or exporting it."
            ));
        }
        if *gaps > 0 {
            capture.warn(format!("rows whose caller is missing, put under the nearest row above: {gaps}"));
        }
        if *overfull > 0 {
            capture.warn(format!(
                "rows that cost less than their callees: {overfull}; a call tree must not be sorted or filtered"
            ));
        }
    }
}
