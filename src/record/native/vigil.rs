//! Keeps a thread's processor awake while the thread is stopped.
//!
//! A processor that falls idle takes longer to wake than the rest of the stop lasts, most of all a virtual
//! one, and the scheduler may then move the thread onto the recorder's. So a thread of the lowest priority
//! spins there meanwhile. It gives way at once to any other.

use crate::record::process::Stat;
use crate::record::scheduling;
use nix::unistd::Pid;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, LazyLock};
use std::thread::{self, Thread};
use std::time::{Duration, Instant};

/// What is wanted, if not the number of a processor.
const REST: usize = usize::MAX;
const END: usize = REST - 1;
/// Beside a longer stop, the waking does not matter.
const LONGEST: Duration = Duration::from_micros(300);

#[derive(Default)]
pub struct Vigil {
    wanted: Arc<AtomicUsize>,
    spinner: Option<Thread>,
}

impl Vigil {
    /// On a busy machine no processor falls idle, and the spinner would starve and hold up stackfrac's exit.
    pub fn begin(&mut self, thread: Pid) {
        let Some(Ok(Stat { processor, .. })) = is_machine_quiet().then(|| Stat::of(thread)) else { return };
        self.wanted.store(processor, Relaxed);
        if self.spinner.is_none() {
            let wanted = self.wanted.clone();
            let started = thread::Builder::new().spawn(move || keep(&wanted));
            self.spinner = started.ok().map(|handle| handle.thread().clone());
        }
        self.spinner.iter().for_each(Thread::unpark);
    }

    pub fn end(&self) {
        self.wanted.store(REST, Relaxed);
    }
}

impl Drop for Vigil {
    fn drop(&mut self) {
        self.wanted.store(END, Relaxed);
        self.spinner.iter().for_each(Thread::unpark);
    }
}

/// Whether there is a processor for every thread that can run, but for the spinner.
fn is_machine_quiet() -> bool {
    static PROCESSORS: LazyLock<usize> =
        LazyLock::new(|| thread::available_parallelism().map_or(0, usize::from));
    let load = std::fs::read_to_string("/proc/loadavg").unwrap_or_default();
    let runnable = load.split([' ', '/']).nth(3).and_then(|count| count.parse::<usize>().ok());
    *PROCESSORS > 1 && runnable.is_some_and(|runnable| runnable <= *PROCESSORS + 1)
}

fn keep(wanted: &AtomicUsize) {
    if !scheduling::run_only_when_idle() {
        return;
    }
    let mut place = REST;
    loop {
        match wanted.load(Relaxed) {
            END => return,
            REST => {}
            processor => {
                if std::mem::replace(&mut place, processor) != processor {
                    scheduling::stay_on(processor);
                }
                let start = Instant::now();
                while wanted.load(Relaxed) == processor && start.elapsed() < LONGEST {}
            }
        }
        thread::park();
    }
}
