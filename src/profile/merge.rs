//! Several profiles of one kind as one.

use super::*;
use foldhash::fast::RandomState;
use indexmap::IndexMap;

impl Profile {
    /// The samples of all `parts`, one after another. They must share a unit and a level of detail.
    pub(crate) fn concatenate(parts: &[Profile]) -> Profile {
        let mut whole = Builder::default();
        let paused = parts.iter().any(|part| part.samples.has_pauses());
        for (index, part) in parts.iter().enumerate() {
            match index {
                0 => whole.capture = part.capture.clone(),
                _ => whole.capture.extend(&part.capture),
            }
            whole.append(part, paused);
        }
        whole.table.add_up_equal_rows();
        whole.finish()
    }
}

impl Capture {
    /// Keeps what holds for both captures.
    fn extend(&mut self, other: &Capture) {
        self.clock = self.clock.filter(|_| self.clock == other.clock);
        self.period = self.period.filter(|_| self.period == other.period);
        self.ordered &= other.ordered;
        self.whole_run &= other.whole_run;
        self.uncounted = self.uncounted.take().or_else(|| other.uncounted.clone());
        self.scope = self.scope.take().or_else(|| other.scope.clone());
        self.run.seconds = self.run.seconds.zip(other.run.seconds).map(|(a, b)| a + b);
        other.notes.iter().for_each(|note| self.note(note));
        other.warnings.iter().for_each(|warning| self.warn(warning));
    }
}

impl Builder {
    fn append(&mut self, part: &Profile, paused: bool) {
        let from = &part.frames;
        let intern = |id| self.frames.intern_function(from.function_location(id));
        let functions: Vec<_> = from.function_ids().map(intern).collect();
        let intern = |id| {
            let Frame { function, file, line } = from.frame(id);
            let file = self.frames.intern_text(from.text(file));
            self.frames.intern_frame(Frame { function: functions[function.index()], file, line })
        };
        let frames: Vec<_> = from.ids().map(intern).collect();
        let stacks =
            part.stacks.fold(StackId::EMPTY, |caller, id| self.stacks.push(caller, frames[id.index()]));
        let intern = |thread: &Thread| self.thread(&thread.id, |new| *new = thread.clone());
        let threads: Vec<_> = part.threads.iter().map(intern).collect();

        for (time, rows) in part.samples.moments() {
            if paused {
                self.samples.begin_pause(time);
            }
            for sample in rows.map(|row| part.samples.get(row)) {
                let (stack, thread) = (stacks[sample.stack.index()], threads[sample.thread.index()]);
                self.samples.push(Sample { stack, thread, ..sample });
            }
        }
        for ((file, line), text) in &part.source_lines {
            let file = self.frames.intern_text(from.text(*file));
            self.source_lines.insert((file, *line), text.clone());
        }
        let moved = |function: FunctionId| functions[function.index()];
        let totals = part.table.functions.iter();
        let totals = totals.map(|&row| FunctionTotal { function: moved(row.function), ..row });
        self.table.functions.extend(totals);
        let calls = part.table.calls.iter();
        let calls = calls.map(|&row| Call { caller: moved(row.caller), callee: moved(row.callee), ..row });
        self.table.calls.extend(calls);
    }
}

impl Table {
    fn add_up_equal_rows(&mut self) {
        let mut functions = IndexMap::<_, FunctionTotal, RandomState>::default();
        for row in self.functions.drain(..) {
            let add = |sum: &mut FunctionTotal| {
                sum.inclusive += row.inclusive;
                sum.self_weight += row.self_weight;
            };
            functions.entry(row.function).and_modify(add).or_insert(row);
        }
        self.functions.extend(functions.into_values());
        let mut calls = IndexMap::<_, Call, RandomState>::default();
        for row in self.calls.drain(..) {
            calls.entry((row.caller, row.callee)).and_modify(|sum| sum.tally += row.tally).or_insert(row);
        }
        self.calls.extend(calls.into_values());
    }
}
