//! Makes each distinct frame once, for readers that work on one thread.

use foldhash::HashMap;
use foldhash::quality::RandomState;
use std::hash::{BuildHasher, Hash};

/// As in `chunks::Spellings`, a key is known by its 64-bit hash. No key is kept.
pub struct Memo<T> {
    hasher: RandomState,
    values: HashMap<u64, T>,
}

impl<T> Default for Memo<T> {
    fn default() -> Self {
        Memo { hasher: RandomState::default(), values: HashMap::default() }
    }
}

impl<T: Copy> Memo<T> {
    /// What `make` gave when this key first came.
    #[inline]
    pub fn get(&mut self, key: impl Hash, make: impl FnOnce() -> T) -> T {
        *self.values.entry(self.hasher.hash_one(key)).or_insert_with(make)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keys_differ_by_where_their_parts_meet() {
        let (mut memo, mut made) = (Memo::default(), 0..);
        let keys = [("ab", ""), ("a", "b"), ("", "ab"), ("b", "a"), ("a", "b")];
        assert_eq!(keys.map(|key| memo.get(key, || made.next().unwrap())), [0, 1, 2, 3, 1]);
    }
}
