//! What is known of addresses that a runtime uses again without telling.

use foldhash::HashMap;
use std::time::{Duration, Instant};

/// Short beside the time in which code is collected and replaced, and long beside that of learning it.
const LIFETIME: Duration = Duration::from_secs(1);

pub struct Recent<K, V> {
    pub known: HashMap<K, V>,
    since: Instant,
}

impl<K, V> Default for Recent<K, V> {
    fn default() -> Self {
        Recent { known: HashMap::default(), since: Instant::now() }
    }
}

impl<K, V> Recent<K, V> {
    /// Called before each pause.
    pub fn forget_old(&mut self) {
        if self.since.elapsed() > LIFETIME {
            *self = Recent::default();
        }
    }
}
