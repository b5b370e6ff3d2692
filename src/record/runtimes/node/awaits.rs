//! Gives the time in which the event loop is idle to the `await`s that are outstanding.
//!
//! Finding them takes milliseconds, for which pauses must not wait. So another thread searches, and the
//! idle pauses get their stacks afterwards.

use super::frames::Names;
use super::suspended::{Chain, Search};
use crate::profile::{StackId, State};
use crate::record::{Place, Recorder, ThreadNumber};
use nix::time::ClockId;
use std::ops::Range;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::time::Duration;

/// The search rests this many times as long as it used a processor.
const REST: u32 = 4;

/// A stretch of time in which the main thread has stayed blocked in its event loop.
#[derive(Clone)]
pub struct Idle {
    /// Goes up with each stretch.
    pub number: u64,
    pub thread: ThreadNumber,
    /// Its native stack, outermost first.
    pub places: Vec<Place>,
}

pub struct Awaits {
    questions: Sender<u64>,
    answers: Receiver<(u64, Vec<Chain>)>,
    /// The last stretch that was asked about, and the last that a search began after.
    asked: u64,
    answered: u64,
    /// The chains of that search, named.
    chains: Vec<Vec<Place>>,
    /// The pauses without a stack, in order. The last has no end until the next pause.
    owed: Vec<(Range<Duration>, Idle)>,
}

impl Awaits {
    pub fn start(mut search: Search) -> Awaits {
        let ((questions, asked), (answer, answers)) = (channel(), channel());
        let worked = || ClockId::CLOCK_THREAD_CPUTIME_ID.now().map_or(Duration::ZERO, Duration::from);
        std::thread::spawn(move || {
            while let Ok(first) = asked.recv() {
                let (start, number) = (worked(), asked.try_iter().last().unwrap_or(first));
                answer.send((number, search.chains())).ok();
                std::thread::sleep((worked() - start) * REST);
            }
        });
        Awaits { questions, answers, asked: 0, answered: 0, chains: Vec::new(), owed: Vec::new() }
    }

    /// Called in every pause.
    pub fn sample(&mut self, idle: Option<&Idle>, names: &mut Names, recorder: &mut Recorder) {
        self.end_last(recorder.moment());
        if let Some(idle) = idle.filter(|idle| idle.number > self.asked) {
            self.asked = idle.number;
            self.questions.send(idle.number).ok();
            if recorder.options.manual
                && let Ok(answer) = self.answers.recv()
            {
                self.accept(answer, names, recorder);
            }
        }
        self.collect(names, recorder);
        match idle {
            Some(idle) if idle.number <= self.answered => {
                let stack = self.stack(idle, recorder);
                recorder.sample(idle.thread, stack, State::Blocked);
            }
            Some(idle) => self.owed.push((recorder.moment()..Duration::MAX, idle.clone())),
            None => {}
        }
    }

    /// Takes in the searches that have ended.
    pub fn collect(&mut self, names: &mut Names, recorder: &mut Recorder) {
        while let Ok(answer) = self.answers.try_recv() {
            self.accept(answer, names, recorder);
        }
        self.pay(recorder);
    }

    /// The pauses that no search was in time for get their native stacks.
    pub fn finish(&mut self, recorder: &mut Recorder) {
        self.end_last(recorder.now());
        self.pay(recorder);
        (self.answered, self.chains) = (u64::MAX, Vec::new());
        self.pay(recorder);
    }

    fn end_last(&mut self, end: Duration) {
        self.owed.last_mut().into_iter().for_each(|(time, _)| time.end = time.end.min(end));
    }

    fn accept(&mut self, answer: (u64, Vec<Chain>), names: &mut Names, recorder: &mut Recorder) {
        self.pay(recorder);
        (self.answered, self.chains) = (answer.0, Vec::new());
        for chain in answer.1 {
            let calls = chain.into_iter().filter_map(|call| names.of_suspended(call, recorder));
            let calls: Vec<_> = calls.map(|named| named[0]).collect();
            // Node's loader and some packages have calls that stay suspended for the whole run.
            if calls.iter().any(|call| call.is_own) {
                self.chains.push(calls.iter().map(|call| call.place).collect());
            }
        }
    }

    fn pay(&mut self, recorder: &mut Recorder) {
        let is_due =
            |(time, idle): &(Range<Duration>, Idle)| idle.number <= self.answered && time.end < Duration::MAX;
        let due = self.owed.partition_point(is_due);
        for (time, idle) in self.owed.drain(..due).collect::<Vec<_>>() {
            let stack = self.stack(&idle, recorder);
            recorder.span(time, idle.thread, stack, State::Blocked);
        }
    }

    /// Chains that wait at once share the time, by chance. The innermost native frame tells how they wait.
    fn stack(&self, idle: &Idle, recorder: &mut Recorder) -> StackId {
        match fastrand::choice(&self.chains) {
            Some(chain) => recorder.stack(chain.iter().chain(idle.places.last()).copied()),
            None => recorder.stack(idle.places.iter().copied()),
        }
    }
}
