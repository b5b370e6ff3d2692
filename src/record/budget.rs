//! Keeps a recurring chore to a small share of the time, however long it takes each time.

use std::time::Instant;

/// The chore rests this many times as long as it worked.
const REST: u32 = 50;

#[derive(Default)]
pub struct Budget {
    rests_until: Option<Instant>,
}

impl Budget {
    /// Does the chore, unless it was done too recently.
    pub fn spend<T>(&mut self, chore: impl FnOnce() -> T) -> Option<T> {
        let start = Instant::now();
        if self.rests_until.is_some_and(|end| start < end) {
            return None;
        }
        let cpu = cpu_time();
        let result = chore();
        self.rests_until = Some(start + (cpu_time() - cpu) * REST);
        Some(result)
    }
}

/// Time that this thread spent waiting for a processor is not the chore's cost.
fn cpu_time() -> std::time::Duration {
    nix::time::ClockId::CLOCK_THREAD_CPUTIME_ID.now().map(Into::into).unwrap_or_default()
}
