//! The loop of a recording: sleep, do what was asked, pause.

use super::clock::Clock;
use super::control::{Controls, Request};
use super::family::Family;
use super::naming::debug_advice;
use super::program::{Program, suspend_self};
use super::status::{Status, is_in_foreground};
use super::{Ending, Recorder, Summary};
use crate::read::excerpt;
use crate::read::recording::format::{End, Entry, Mark};
use crate::store::recording::microseconds;
use nix::sys::signal::Signal;
use nix::unistd::Pid;
use std::time::Duration;

/// The longest sleep: how soon a runtime, a request or the end of an attached process is noticed.
const TICK: Duration = Duration::from_millis(20);
/// How much is lost if stackfrac is killed.
const FLUSH: Duration = Duration::from_millis(100);
/// How long an interrupted program has to end, and its runtime to write its data, before the report.
const GRACE: Duration = Duration::from_secs(3);

pub struct Session<'a> {
    recorder: Recorder,
    program: &'a mut Program,
    controls: Controls<'a>,
    show_pause: &'a (dyn Fn() + Sync),
    family: Family,
    clock: Clock,
    status: Status,
    /// When collection starts, until it has.
    starts_at: Option<Duration>,
    was_ever_off: bool,
    written_period: f64,
    /// When the loop last went to sleep, and when it last flushed.
    slept_at: Duration,
    flushed_at: Duration,
    /// The pauses that were taken, and those written: a late one is written for each that fell due.
    taken: u64,
    written: u64,
}

impl<'a> Session<'a> {
    pub fn new(
        recorder: Recorder,
        program: &'a mut Program,
        controls: Controls<'a>,
        show_pause: &'a (dyn Fn() + Sync),
    ) -> Session<'a> {
        let options = &recorder.options;
        Session {
            family: Family::of(program.pid, program.is_launched(), options.children),
            clock: Clock::new(options, fastrand::Rng::new()),
            status: Status::new(options.quiet || options.manual),
            starts_at: (!options.paused && !options.manual).then_some(options.delay),
            was_ever_off: options.paused || options.manual || !options.delay.is_zero(),
            written_period: 0.0,
            slept_at: Duration::ZERO,
            flushed_at: Duration::ZERO,
            taken: 0,
            written: 0,
            recorder,
            program,
            controls,
            show_pause,
        }
    }

    pub fn run(mut self) -> Summary {
        let ending = loop {
            if let Some(ending) = self.turn() {
                break ending;
            }
        };
        self.clock.turn(false, self.recorder.now());
        self.status.clear();
        if matches!(ending, Ending::Interrupted) && self.program.is_launched() {
            self.await_end();
        }
        self.finish(ending)
    }

    fn turn(&mut self) -> Option<Ending> {
        self.slept_at = self.recorder.now();
        if let Some(start) = self.starts_at.take_if(|start| *start <= self.slept_at) {
            self.clock.turn(true, start);
        }
        self.recorder.release_stragglers();
        if self.program.has_ended() {
            return Some(Ending::ProgramEnded);
        }
        let wake_at = self.clock.next().min(self.starts_at.unwrap_or(Duration::MAX));
        let sleep = wake_at.saturating_sub(self.slept_at).min(TICK).min(self.time_left());
        for request in self.controls.wait(sleep, self.recorder.transfers.watched()) {
            if let Some(ending) = self.obey(request) {
                return Some(ending);
            }
        }
        self.pause_if_due();
        if self.recorder.now() >= self.flushed_at + FLUSH
            && let Err(error) = self.tend()
        {
            return Some(Ending::WriteFailed(error));
        }
        self.time_left().is_zero().then_some(Ending::Enough)
    }

    fn time_left(&self) -> Duration {
        let (now, options) = (self.recorder.now(), &self.recorder.options);
        let used = if options.manual { now } else { self.clock.collected(now) };
        options.duration.map_or(Duration::MAX, |duration| duration.saturating_sub(used))
    }

    fn obey(&mut self, request: Request) -> Option<Ending> {
        let now = self.recorder.now();
        match request {
            Request::Collect(on) => self.collect(on),
            Request::Toggle => self.collect(!self.clock.is_on()),
            Request::Mark(name) => {
                // The program wrote it before the pause that is now due.
                let time = microseconds(now.min(self.clock.next()));
                self.recorder.writer.lock().write(Entry::Mark(Mark { time, name }));
            }
            Request::Pause => return self.pause_by_hand(),
            Request::Quit => return Some(Ending::Enough),
            Request::Signal(signal, sender) => return self.receive(signal, sender),
            Request::Unknown(line) => self.recorder.warn(format!(
                "The control file had the line {}. It takes `start`, `stop` and `mark NAME`.",
                excerpt(&line)
            )),
        }
        None
    }

    fn collect(&mut self, on: bool) {
        if !self.recorder.options.manual {
            self.starts_at = None;
            self.was_ever_off |= !on;
            self.recorder.stretch += u32::from(on != self.clock.is_on());
            self.clock.turn(on, self.recorder.now());
        }
    }

    fn receive(&mut self, signal: Signal, sender: Option<Pid>) -> Option<Ending> {
        use Signal::*;
        // What the terminal sends, the program gets by itself.
        if !matches!(signal, SIGCHLD | SIGXFSZ) && sender.is_some_and(|sender| sender != self.program.pid) {
            self.program.signal(signal);
        }
        match signal {
            SIGINT | SIGTERM => return Some(Ending::Interrupted),
            SIGQUIT if !self.program.is_launched() => return Some(Ending::Interrupted),
            SIGTSTP => self.suspend(),
            SIGCHLD if self.program.has_suspended_itself() && is_in_foreground() => self.suspend(),
            SIGCONT => self.skip_since(self.slept_at.min(self.clock.next())),
            _ => {}
        }
        None
    }

    fn suspend(&mut self) {
        self.status.clear();
        self.recorder.release_all();
        let from = self.recorder.now();
        suspend_self();
        self.skip_since(from);
    }

    fn skip_since(&mut self, from: Duration) {
        self.slept_at = self.recorder.now();
        self.clock.skip(from, self.slept_at);
        self.recorder.stretch += 1;
    }

    fn pause_if_due(&mut self) {
        let (moment, now) = (self.clock.next(), self.recorder.now());
        let is_due = moment <= now;
        if is_due || now >= self.slept_at + TICK {
            self.family.update(&mut self.recorder);
        }
        if is_due && self.clock.is_on() {
            self.take_pause(moment);
        }
        // Dropping the moments that passed meanwhile would undercount whatever makes pauses late.
        let until = if is_due { self.recorder.now() } else { now };
        while let (period, Some(moment)) = (self.clock.period(), self.clock.take_due(until)) {
            if self.clock.is_on() {
                self.write_pause(moment, period);
            }
        }
    }

    fn take_pause(&mut self, moment: Duration) {
        self.recorder.begin_pause(moment);
        self.family.sample(&mut self.recorder);
        self.taken += 1;
    }

    fn write_pause(&mut self, moment: Duration, period: f64) {
        if std::mem::replace(&mut self.written_period, period) != period {
            self.recorder.writer.lock().write(Entry::Period(period));
        }
        self.recorder.write_pause(moment);
        self.recorder.covered += period;
        self.written += 1;
    }

    fn pause_by_hand(&mut self) -> Option<Ending> {
        let moment = self.recorder.now();
        self.family.update(&mut self.recorder);
        self.take_pause(moment);
        self.write_pause(moment, 0.0);
        self.recorder.namer.catch_up();
        if let Err(error) = self.tend() {
            return Some(Ending::WriteFailed(error));
        }
        (self.show_pause)();
        self.recorder
            .options
            .samples
            .is_some_and(|wanted| self.taken >= wanted.into())
            .then_some(Ending::Enough)
    }

    fn tend(&mut self) -> std::io::Result<()> {
        self.flushed_at = self.recorder.now();
        self.family.tend(&mut self.recorder);
        self.status.show(|| {
            let (seconds, threads) =
                (self.clock.collected(self.flushed_at), self.recorder.threads_in_pause());
            let state = if self.clock.is_on() { "recording" } else { "not collecting" };
            let plural = if threads == 1 { "" } else { "s" };
            format!("{state} {}s, {} pauses, {threads} thread{plural}", seconds.as_secs(), self.written)
        });
        self.recorder.writer.lock().flush()
    }

    /// Gives an interrupted program a moment to end. Another interruption cuts it short.
    fn await_end(&mut self) {
        let deadline = self.recorder.now() + GRACE;
        while !self.program.has_ended() && self.recorder.now() < deadline {
            self.recorder.release_stragglers();
            let requests = self.controls.wait(TICK, self.recorder.transfers.watched()).into_iter();
            if requests.filter_map(|request| self.obey(request)).next().is_some() {
                break;
            }
        }
    }

    fn finish(self, mut ending: Ending) -> Summary {
        let Session { mut recorder, program, family, clock, taken, written, .. } = self;
        recorder.release_all();
        family.finish(&mut recorder);
        recorder.release_all();
        for module in recorder.namer.catch_up() {
            let advice = debug_advice(&module, recorder.has_runtime);
            advice.into_iter().for_each(|advice| recorder.warn(advice));
        }
        if written > 2 * taken + 20 && recorder.options.samples.is_none() {
            recorder.warn(format!(
                "Only {taken} of {written} pauses were taken in time; the others repeat the nearest, so \
                 intervals are too narrow. Use a lower --rate, or a quieter machine."
            ));
        }
        let ran_through = matches!(ending, Ending::ProgramEnded) && program.has_exited();
        let collected = microseconds(clock.collected(recorder.now()));
        let mut writer = recorder.writer.lock();
        let whole_run = ran_through && !self.was_ever_off;
        let status = program.status().filter(|_| whole_run).map(u32::from);
        writer.write(Entry::End(End { collected, whole_run, status }));
        if let Err(error) = writer.flush() {
            ending = Ending::WriteFailed(error);
        }
        drop(writer);
        Summary {
            ending,
            status: program.status(),
            pauses: written,
            has_samples: recorder.has_samples,
            seconds: collected as f64 / 1e6,
            warnings: recorder.warnings,
        }
    }
}
