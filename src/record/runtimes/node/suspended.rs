//! Finds the async functions that are suspended at an `await`, and which of them awaits which.
//!
//! V8 keeps no list of them, so its heap is searched for objects with their map.

use super::code::Engine;
use super::heap::{MAP_TYPE, Value};
use foldhash::{HashMap, HashSet};
use memchr::memmem;

/// V8's pages have this size and alignment, and start with a header.
const PAGE_BYTES: u64 = 256 << 10;
/// A larger heap takes so long to search that the answer would be about another moment.
const MAX_PAGES: usize = 2048;
const MAX_CONTEXTS: usize = 16;
const MAX_CHAINS: usize = 64;
const MAX_LINKS: usize = 200;

// The fields of a call of an async function.
const FUNCTION: u64 = 24;
const OFFSET: u64 = 48;
/// Negative while it executes, and afterwards.
const CONTINUATION: u64 = 64;
const RESULT: u64 = 80;

const PROMISE_REACTIONS: u64 = 24;
const REACTION_HANDLER: u64 = 24;
const REACTION_RESULT: u64 = 32;
const CAPABILITY_PROMISE: u64 = 8;
/// The slots in which the context of a built-in handler holds what it resumes or resolves.
const CONTEXT_SLOTS: [u64; 2] = [32, 40];

/// Functions, each with its offset in its bytecode. Each awaits the next.
pub type Chain = Vec<(Value, Value)>;

pub struct Search {
    engine: Engine,
    /// The maps of async calls: each context has one.
    maps: HashSet<Value>,
    page: Vec<u8>,
}

impl Search {
    pub fn new(engine: Engine) -> Search {
        Search { engine, maps: HashSet::default(), page: vec![0; PAGE_BYTES as usize] }
    }

    /// A chain for each suspended call that awaits no other, or a random choice of them.
    pub fn chains(&mut self) -> Vec<Chain> {
        let calls = self.calls();
        let Engine { heap, .. } = &self.engine;
        let awaiter = |&call: &Value| Some((call, self.awaiter(call, &calls)?));
        let awaiters: HashMap<_, _> = calls.iter().filter_map(awaiter).collect();
        let outer: HashSet<_> = awaiters.values().copied().collect();
        let innermost = fastrand::choose_multiple(calls.difference(&outer), MAX_CHAINS);
        let position =
            |call| Some((self.engine.shared_of(heap.field(call, FUNCTION)?)?, heap.field(call, OFFSET)?));
        let chain = |&call: &Value| {
            let outwards = std::iter::successors(Some(call), |call| awaiters.get(call).copied());
            let outwards: Vec<_> = outwards.take(MAX_LINKS).filter_map(position).collect();
            outwards.into_iter().rev().collect()
        };
        innermost.into_iter().map(chain).collect()
    }

    fn calls(&mut self) -> HashSet<Value> {
        let pages = self.pages();
        let (mut calls, maps) = self.search(&pages);
        if maps != self.maps {
            self.maps = maps;
            calls = self.search(&pages).0;
        }
        let heap = self.engine.heap;
        let is_suspended = |call| heap.field(call, CONTINUATION).and_then(Value::integer) >= Some(0);
        let has_function =
            |call| heap.field(call, FUNCTION).and_then(|it| self.engine.shared_of(it)).is_some();
        calls.into_iter().filter(|&call| is_suspended(call) && has_function(call)).collect()
    }

    /// The objects that have one of the maps known so far, and the maps that there are now.
    fn search(&mut self, pages: &[u64]) -> (Vec<Value>, HashSet<Value>) {
        let Search { engine: Engine { heap, layout }, maps: known, page } = self;
        let (mut calls, mut maps) = (Vec::new(), HashSet::default());
        for &start in pages {
            let length = heap.fill(start, page);
            let objects = |field: &[u8], offset: u64| {
                let found = memmem::find_iter(&page[..length], field).map(|at| start + at as u64 - offset);
                found.filter(|address| address % 8 == 0).map(Value::at).collect::<Vec<_>>()
            };
            calls.extend(known.iter().take(MAX_CONTEXTS).flat_map(|map| objects(&map.0.to_le_bytes(), 0)));
            let candidates = objects(&layout.types.async_call.to_le_bytes(), MAP_TYPE).into_iter();
            maps.extend(candidates.filter(|&map| heap.is(map, layout.types.map)));
        }
        (calls, maps)
    }

    /// What may be pages of the heap: writable memory without a file, suitably aligned and in use.
    fn pages(&self) -> Vec<u64> {
        let heap = self.engine.heap;
        let maps = std::fs::read(format!("/proc/{}/maps", heap.0)).unwrap_or_default();
        let anonymous = |line: &str| {
            let [range, "rw-p", _, _, "0"] = line.split_whitespace().collect::<Vec<_>>()[..] else {
                return None;
            };
            let [start, end] = <[_; 2]>::from(range.split_once('-')?).map(|hex| u64::from_str_radix(hex, 16));
            Some((start.ok()?.next_multiple_of(PAGE_BYTES)..end.ok()?).step_by(PAGE_BYTES as usize))
        };
        let maps = String::from_utf8_lossy(&maps);
        let aligned = maps.lines().filter_map(anonymous).flatten().take(16 * MAX_PAGES);
        let pages: Vec<_> =
            aligned.filter(|&page| heap.array(page).is_some_and(|it| it != [0; 16])).collect();
        if pages.len() <= MAX_PAGES { pages } else { Vec::new() }
    }

    /// The call that goes on when this one returns, also through `then`, `Promise.all` and the like.
    fn awaiter(&self, call: Value, calls: &HashSet<Value>) -> Option<Value> {
        const MAX_PROMISES: usize = 16;
        let Engine { heap, layout } = &self.engine;
        let promise_in = |value: Value| match heap.type_of(value)? {
            kind if kind == layout.types.capability => heap.field(value, CAPABILITY_PROMISE),
            kind => (kind == layout.types.promise).then_some(value),
        };
        let mut promise = heap.field(call, RESULT)?;
        for _ in 0..MAX_PROMISES {
            let reaction =
                heap.field(promise, PROMISE_REACTIONS).filter(|&it| heap.is(it, layout.types.reaction))?;
            let handler = heap.field(reaction, REACTION_HANDLER)?;
            let is_built_in =
                self.engine.shared_of(handler).is_some_and(|it| self.engine.script_of(it).is_none());
            let context = heap.field(handler, layout.function_context).filter(|_| is_built_in);
            let held = CONTEXT_SLOTS.map(|slot| heap.field(context?, slot));
            if let Some(awaiter) = held[0].filter(|held| calls.contains(held)) {
                return Some(awaiter);
            }
            promise = held
                .into_iter()
                .chain([heap.field(reaction, REACTION_RESULT)])
                .flatten()
                .find_map(promise_in)?;
        }
        None
    }
}
