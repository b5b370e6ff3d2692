//! Reads a line format on all cores, with the same result for any number of them.
//!
//! Workers take turns to cut the next chunk of whole records off the input, scan their chunks side
//! by side, and then take turns, in the chunks' order, to add what they found to the result.

use super::input::line_too_long;
use super::{Fault, Position, limits};
use foldhash::HashMap;
use foldhash::quality::RandomState;
use std::hash::BuildHasher;
use std::io::Read;
use std::ops::Range;
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};

/// Small enough to stay in a core's cache between being read and being scanned.
const CHUNK_BYTES: usize = 256 << 10;
/// Reading and adding are serial, so more workers than this only cost memory.
const MOST_WORKERS: usize = 4;

/// One worker's state. It lives across chunks, so it can remember the text that it has seen.
pub trait Scanner: Default {
    /// What the chunks add up to.
    type Result: Send;

    /// The length of the longest prefix of `bytes` that holds only whole records.
    fn whole_records(bytes: &[u8]) -> usize;

    /// Does the work that needs nothing from other chunks.
    fn scan(&mut self, chunk: &[u8]) -> Result<(), ChunkFault>;

    /// Adds the chunk that was just scanned.
    fn commit(&mut self, chunk: &[u8], result: &mut Self::Result) -> Result<(), ChunkFault>;
}

/// A fault, and the offset in the chunk at which it was found.
pub type ChunkFault = (usize, Fault);

pub fn read_chunks<S: Scanner>(input: impl Read + Send, result: S::Result) -> Result<S::Result, Fault> {
    let job = Job {
        source: Mutex::new(Source { input, carried: Vec::new(), taken: 0, ended: false }),
        sink: Mutex::new(Sink { result, committed: 0, lines: 0, fault: None }),
        turn: Condvar::new(),
    };
    std::thread::scope(|scope| {
        let (mut scanner, mut buffer) = (S::default(), Vec::new());
        // A small input is done in one chunk, and is not worth starting threads for.
        if job.step(&mut scanner, &mut buffer) && !lock(&job.source).ended {
            let cores = std::thread::available_parallelism().map_or(1, usize::from);
            for _ in 1..cores.min(MOST_WORKERS) {
                scope.spawn(|| job.work(S::default(), Vec::new()));
            }
            job.work(scanner, buffer);
        }
    });
    let sink = job.sink.into_inner().unwrap_or_else(PoisonError::into_inner);
    sink.fault.map_or(Ok(sink.result), Err)
}

/// The length of the whole lines at the start of `bytes`.
pub fn whole_lines(bytes: &[u8]) -> usize {
    memchr::memrchr(b'\n', bytes).map_or(0, |end| end + 1)
}

struct Job<R, T> {
    source: Mutex<Source<R>>,
    sink: Mutex<Sink<T>>,
    turn: Condvar,
}

struct Source<R> {
    input: R,
    /// The start of the record that the last chunk ended in.
    carried: Vec<u8>,
    taken: u64,
    ended: bool,
}

struct Sink<T> {
    result: T,
    committed: u64,
    lines: u64,
    fault: Option<Fault>,
}

impl<R: Read, T> Job<R, T> {
    fn work<S: Scanner<Result = T>>(&self, mut scanner: S, mut buffer: Vec<u8>) {
        while self.step(&mut scanner, &mut buffer) {}
    }

    /// Handles one chunk, and says whether to go on.
    fn step<S: Scanner<Result = T>>(&self, scanner: &mut S, buffer: &mut Vec<u8>) -> bool {
        let mut source = lock(&self.source);
        if source.ended {
            return false;
        }
        let number = source.taken;
        source.taken += 1;
        let length = source.fill(buffer, S::whole_records);
        source.ended |= length.is_err();
        drop(source);

        let _wake_the_next = Turn(self, number);
        let chunk = &buffer[..*length.as_ref().unwrap_or(&0)];
        let scanned = length.map_err(|fault| (0, fault)).and_then(|_| scanner.scan(chunk));
        let lines = count_lines(chunk);

        let mut sink = self.await_turn(number);
        if sink.fault.is_none()
            && let Err((offset, fault)) = scanned.and_then(|()| scanner.commit(chunk, &mut sink.result))
        {
            let line = sink.lines + count_lines(&chunk[..offset.min(chunk.len())]) + 1;
            sink.fault = Some(fault.at(Position::Line(line)));
        }
        sink.lines += lines;
        sink.fault.is_none()
    }
}

impl<R, T> Job<R, T> {
    fn await_turn(&self, number: u64) -> MutexGuard<'_, Sink<T>> {
        let sink = self.turn.wait_while(lock(&self.sink), |sink| sink.committed < number);
        sink.unwrap_or_else(PoisonError::into_inner)
    }
}

/// Passes the turn on when dropped, so that a worker that panics cannot leave the others waiting.
struct Turn<'a, R, T>(&'a Job<R, T>, u64);

impl<R, T> Drop for Turn<'_, R, T> {
    fn drop(&mut self) {
        self.0.await_turn(self.1).committed += 1;
        self.0.turn.notify_all();
    }
}

impl<R: Read> Source<R> {
    /// Puts the next whole records at the start of `buffer`, and gives their length.
    fn fill(&mut self, buffer: &mut Vec<u8>, whole_records: fn(&[u8]) -> usize) -> Result<usize, Fault> {
        let mut filled = self.carried.len();
        let mut wanted = filled + CHUNK_BYTES;
        buffer.resize(buffer.len().max(wanted), 0);
        buffer[..filled].copy_from_slice(&self.carried);
        loop {
            while filled < wanted {
                match self.input.read(&mut buffer[filled..wanted])? {
                    0 => {
                        self.ended = true;
                        return Ok(filled);
                    }
                    length => filled += length,
                }
            }
            let length = whole_records(&buffer[..filled]);
            if length > 0 {
                self.carried.clear();
                self.carried.extend_from_slice(&buffer[length..filled]);
                return Ok(length);
            }
            if filled >= limits::LINE_BYTES {
                return Err(line_too_long());
            }
            wanted = (filled * 2).min(limits::LINE_BYTES);
            buffer.resize(buffer.len().max(wanted), 0);
        }
    }
}

pub fn count_lines(bytes: &[u8]) -> u64 {
    memchr::memchr_iter(b'\n', bytes).count() as u64
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// The distinct pieces of text that one worker has met, so that each is parsed only once.
///
/// A text is known by its 64-bit hash, since fetching the text to compare it would double the cost. Among
/// a million texts, two share a hash once in forty million runs.
pub struct Spellings<T> {
    hasher: RandomState,
    numbers: HashMap<u64, u32>,
    texts: Vec<u8>,
    /// Where each text is in `texts`.
    places: Vec<Range<usize>>,
    meanings: Vec<Option<T>>,
}

impl<T> Default for Spellings<T> {
    fn default() -> Self {
        let (hasher, numbers, texts, places, meanings) = Default::default();
        Spellings { hasher, numbers, texts, places, meanings }
    }
}

impl<T: Copy> Spellings<T> {
    /// This worker's number for a text. For use while scanning.
    #[inline]
    pub fn number(&mut self, text: &[u8]) -> u32 {
        let fingerprint = self.hasher.hash_one(text);
        self.numbers.get(&fingerprint).copied().unwrap_or_else(|| self.add(fingerprint, text))
    }

    #[cold]
    fn add(&mut self, fingerprint: u64, text: &[u8]) -> u32 {
        let number = self.meanings.len() as u32;
        self.numbers.insert(fingerprint, number);
        self.places.push(self.texts.len()..self.texts.len() + text.len());
        self.texts.extend_from_slice(text);
        self.meanings.push(None);
        number
    }

    /// What a numbered text means, parsed on first use. For use while committing.
    #[inline]
    pub fn meaning(&mut self, number: u32, parse: impl FnOnce(&[u8]) -> T) -> T {
        let text = || &self.texts[self.places[number as usize].clone()];
        *self.meanings[number as usize].get_or_insert_with(|| parse(text()))
    }
}
