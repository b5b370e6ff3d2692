//! The samples of a profile, in order, stored by column.

use super::{StackId, id};
use std::ops::Range;

id! {
    /// A thread. The default is the one that stands in where the input names none.
    ThreadId
}

#[derive(Debug, Default, Clone, PartialEq, Eq)]
pub struct Thread {
    /// What identifies it across samples, usually the system's thread id. Unique in a profile.
    pub id: String,
    pub name: String,
    /// The process that it belongs to, where the input tells processes apart.
    pub process: String,
    /// Whether the input marks it as the first thread of the program.
    pub is_main: bool,
}

/// What the input says that a thread was doing. Its frames are better evidence.
#[derive(Debug, Default, Clone, Copy, PartialEq, Eq)]
pub enum State {
    #[default]
    Unknown,
    Running,
    /// Off the CPU for any reason: asleep, in I/O, or waiting for a lock.
    Blocked,
    /// Known to wait for another thread: for a lock, a channel or the interpreter.
    Waiting,
    /// Taking the dump. It is no cost of the program.
    Observer,
}

/// One thread's stack at one moment, or several such with one stack.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Sample {
    pub stack: StackId,
    /// Its cost in the profile's unit: finite, and not negative.
    pub weight: f64,
    /// The number of observations that it stands for.
    pub count: u64,
    pub thread: ThreadId,
    /// In seconds, from any origin. A sample in a pause has the time of the pause.
    pub time: Option<f64>,
    pub state: State,
}

impl Sample {
    /// One observation of a stack.
    pub fn of(stack: StackId) -> Self {
        Sample::repeated(stack, 1)
    }

    /// A stack that was observed `count` times.
    pub fn repeated(stack: StackId, count: u64) -> Self {
        let (thread, state) = Default::default();
        Sample { stack, weight: count as f64, count, thread, time: None, state }
    }
}

/// One moment at which all threads were sampled.
#[derive(Debug, Clone, Copy, PartialEq)]
struct Pause {
    first_sample: usize,
    time: Option<f64>,
}

/// A column that takes no room while all its values are equal, as most are in most inputs.
#[derive(Debug, Default, Clone)]
pub struct Column<T> {
    /// Rows past the end have the last value.
    values: Vec<T>,
}

impl<T: Copy + PartialEq> Column<T> {
    pub fn set_last(&mut self, row: usize, value: T) {
        let last = self.values.last().copied();
        if last != Some(value) {
            self.values.resize(row, last.unwrap_or(value));
            self.values.push(value);
        }
    }

    pub fn is_even(&self) -> bool {
        self.values.len() <= 1
    }

    pub fn get(&self, row: usize) -> T {
        self.values[row.min(self.values.len() - 1)]
    }
}

/// Stands for no time in the column, at half the size of an `Option`.
const NO_TIME: f64 = f64::NEG_INFINITY;

#[derive(Debug, Default, Clone)]
pub struct Samples {
    stacks: Vec<StackId>,
    weights: Column<f64>,
    counts: Column<u64>,
    threads: Column<ThreadId>,
    times: Column<f64>,
    states: Column<State>,
    pauses: Vec<Pause>,
}

impl Samples {
    #[inline]
    pub fn push(&mut self, sample: Sample) {
        let row = self.stacks.len();
        self.stacks.push(sample.stack);
        self.weights.set_last(row, sample.weight);
        self.counts.set_last(row, sample.count);
        self.threads.set_last(row, sample.thread);
        self.times.set_last(row, sample.time.unwrap_or(NO_TIME));
        self.states.set_last(row, sample.state);
    }

    pub fn reweigh(&mut self, weight: impl Fn(usize) -> f64) {
        self.weights = Column::default();
        (0..self.len()).for_each(|row| self.weights.set_last(row, weight(row)));
    }

    /// Starts a pause: the samples up to the next one were taken at one moment. A profile has
    /// either no pauses or all its samples in pauses.
    pub fn begin_pause(&mut self, time: Option<f64>) {
        let first_sample = self.stacks.len();
        self.pauses.pop_if(|empty| empty.first_sample == first_sample);
        self.pauses.push(Pause { first_sample, time });
    }

    pub fn len(&self) -> usize {
        self.stacks.len()
    }

    pub fn is_empty(&self) -> bool {
        self.stacks.is_empty()
    }

    #[inline(always)]
    pub fn get(&self, row: usize) -> Sample {
        Sample {
            stack: self.stacks[row],
            weight: self.weights.get(row),
            count: self.counts.get(row),
            thread: self.threads.get(row),
            time: Some(self.times.get(row)).filter(|&time| time != NO_TIME),
            state: self.states.get(row),
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = Sample> + Clone {
        (0..self.len()).map(|row| self.get(row))
    }

    pub fn has_pauses(&self) -> bool {
        !self.pauses.is_empty()
    }

    /// Each moment's time and rows: the pauses, or else every sample by itself.
    pub fn moments(&self) -> impl Iterator<Item = (Option<f64>, Range<usize>)> {
        let ends = self.pauses.iter().skip(1).map(|next| next.first_sample).chain([self.len()]);
        let pauses = self.pauses.iter().zip(ends);
        let pauses = pauses.map(|(pause, end)| (pause.time, pause.first_sample..end));
        let alone = if self.has_pauses() { 0..0 } else { 0..self.len() };
        let alone = alone.map(|row| (self.get(row).time, row..row + 1));
        pauses.filter(|(_, rows)| !rows.is_empty()).chain(alone)
    }
}
