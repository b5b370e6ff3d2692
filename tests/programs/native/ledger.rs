//! usage: ledger SECONDS
//! Formats, sorts and counts entries: optimised Rust with many inlined calls.

use std::collections::BTreeMap;
use std::hint::black_box;
use std::time::{Duration, Instant};

fn entries(seed: u64) -> Vec<String> {
    (0..2000).map(|index: u64| format!("{}-{index}", seed.wrapping_mul(index) % 97)).collect()
}

fn tally(mut entries: Vec<String>) -> BTreeMap<String, usize> {
    entries.sort(); // sorts
    let mut totals = BTreeMap::new();
    for entry in &entries {
        *totals.entry(entry.split('-').take(1).collect()).or_default() += entry.len();
    }
    totals
}

fn main() {
    let seconds = std::env::args().nth(1).and_then(|word| word.parse().ok()).expect("seconds");
    let (start, mut seed) = (Instant::now(), 1);
    while start.elapsed() < Duration::from_secs_f64(seconds) {
        seed += black_box(tally(entries(seed))).len() as u64; // tallies
    }
    println!("ended {}", std::time::UNIX_EPOCH.elapsed().expect("a clock").as_secs_f64());
}
