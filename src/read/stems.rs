//! Skips the outer part of a stack that a worker has read before.
//!
//! Text formats spell out every stack in full, so most of their bytes repeat a stem: the start of an
//! earlier stack. A reader cuts each stack into blocks of whole frames, outermost first. The blocks up to
//! each cut are known by a fingerprint, and only those past the longest known stem are parsed.

use foldhash::HashMap;
use foldhash::quality::RandomState;
use std::hash::BuildHasher;
use std::ops::Range;

/// Past this many, all are forgotten, which bounds their memory. It also keeps the chance that two
/// fingerprints meet below one in a million for ten gigabytes of input.
const MOST_STEMS: usize = 200_000;
/// The step that ends a block. Any other is a reader's number for a frame.
const END_OF_BLOCK: u32 = u32::MAX;

/// `T` is what a stem adds up to, such as a `StackId`.
pub struct Stems<T> {
    hasher: RandomState,
    numbers: HashMap<u64, u32>,
    /// By number. The first is the empty stem, and scanning runs ahead of this.
    values: Vec<T>,
    scanned: u32,
    /// The steps of the current chunk's trails.
    steps: Vec<u32>,
    fingerprints: Vec<u64>,
}

/// A scanned stack: a stem, and the steps that go on from it.
pub struct Trail {
    stem: u32,
    steps: Range<usize>,
}

impl<T: Default> Default for Stems<T> {
    fn default() -> Self {
        let (hasher, numbers, steps, fingerprints) = Default::default();
        Stems { hasher, numbers, values: vec![T::default()], scanned: 0, steps, fingerprints }
    }
}

impl<T: Copy> Stems<T> {
    pub fn begin_chunk(&mut self) {
        self.steps.clear();
        if self.numbers.len() > MOST_STEMS {
            self.numbers.clear();
            self.values.truncate(1);
            self.scanned = 0;
        }
    }

    /// `number` appends the numbers of a new block's frames, outermost first. If it fails, the stack
    /// is none, and nothing is kept of it.
    pub fn scan<'a>(
        &mut self,
        blocks: impl Iterator<Item = &'a [u8]> + Clone,
        mut number: impl FnMut(&'a [u8], &mut Vec<u32>) -> Option<()>,
    ) -> Option<Trail> {
        self.fingerprints.clear();
        blocks.clone().fold(0, |outer, block| {
            let fingerprint = self.hasher.hash_one((outer, block));
            self.fingerprints.push(fingerprint);
            fingerprint
        });
        let known = |(index, fingerprint)| Some((index + 1, *self.numbers.get(fingerprint)?));
        let (skipped, stem) = self.fingerprints.iter().enumerate().rev().find_map(known).unwrap_or_default();
        let (start, new) = (self.steps.len(), &self.fingerprints[skipped..]);
        if !new.is_empty() {
            for block in blocks.skip(skipped) {
                number(block, &mut self.steps)?;
                self.steps.push(END_OF_BLOCK);
            }
        }
        for &fingerprint in new {
            self.scanned += 1;
            self.numbers.insert(fingerprint, self.scanned);
        }
        Some(Trail { stem, steps: start..self.steps.len() })
    }

    /// What a stack adds up to. Later trails build on earlier ones, so each must be followed, in order.
    #[inline]
    pub fn follow(&mut self, trail: &Trail, mut step: impl FnMut(T, u32) -> T) -> T {
        let mut value = self.values[trail.stem as usize];
        for &number in &self.steps[trail.steps.clone()] {
            match number {
                END_OF_BLOCK => self.values.push(value),
                _ => value = step(value, number),
            }
        }
        value
    }
}

/// The parts of a list, each of at least `bytes` unless it is the last, without the separators between
/// them. `separator` finds the first one that may be cut at in what follows those bytes.
pub fn blocks(
    list: &[u8],
    bytes: usize,
    separator: impl Fn(&[u8]) -> Option<usize> + Clone,
) -> impl Iterator<Item = &[u8]> + Clone {
    let mut rest = Some(list);
    std::iter::from_fn(move || {
        let text = rest?;
        let cut = text.get(bytes..).and_then(&separator).map(|offset| bytes + offset);
        rest = cut.map(|cut| &text[cut + 1..]);
        Some(&text[..cut.unwrap_or(text.len())])
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::profile::{FrameId, StackId, Stacks};

    #[test]
    fn stacks_come_out_as_if_each_was_read_in_full() {
        let mut random = fastrand::Rng::with_seed(1);
        let (mut stems, mut stacks) = (Stems::<StackId>::default(), Stacks::default());
        let mut was_reset = false;
        for _ in 0..60 {
            let mut list = || Vec::from_iter((0..random.usize(1..60)).map(|_| random.u8(b'a'..=b'c')));
            let lists: Vec<_> = (0..1000).map(|_| list()).collect();
            stems.begin_chunk();
            was_reset |= stems.scanned == 0 && stacks.count() > 1;
            let mut scan = |list| {
                let blocks = blocks(list, 3, |rest| memchr::memchr(b'c', rest));
                stems.scan(blocks, |block, steps| {
                    steps.extend(block.iter().filter(|&&byte| byte != b'c').map(|&byte| u32::from(byte)));
                    Some(())
                })
            };
            let trails: Vec<_> = lists.iter().map(|list| scan(list).unwrap()).collect();
            for (list, trail) in lists.iter().zip(trails) {
                let found = stems.follow(&trail, |stack, frame| stacks.push(stack, FrameId(frame)));
                let frames = list.iter().filter(|&&byte| byte != b'c').map(|&byte| FrameId(byte.into()));
                assert_eq!(found, stacks.intern(frames));
            }
        }
        assert!(was_reset);
    }
}
