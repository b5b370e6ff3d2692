//! Numbers texts and values in the order of their first use. With a hundred thousand functions nearly
//! every step of a lookup misses the cache, so these take as few steps as they can.

use foldhash::HashMap;
use foldhash::quality::RandomState;
use std::hash::{BuildHasher, Hash};

/// A text is known by its 64-bit hash. Among a million, two share one once in forty million runs.
#[derive(Debug, Clone)]
pub struct Texts {
    hasher: RandomState,
    numbers: HashMap<u64, u32>,
    joined: String,
    /// Where each text starts in `joined`, and the last one ends.
    bounds: Vec<usize>,
}

/// With the empty text as number 0.
impl Default for Texts {
    fn default() -> Self {
        let (hasher, numbers, joined) = Default::default();
        let mut texts = Texts { hasher, numbers, joined, bounds: vec![0] };
        texts.number("");
        texts
    }
}

impl Texts {
    pub fn number(&mut self, text: &str) -> u32 {
        *self.numbers.entry(self.hasher.hash_one(text)).or_insert_with(|| {
            self.joined.push_str(text);
            self.bounds.push(self.joined.len());
            self.bounds.len() as u32 - 2
        })
    }

    pub fn find(&self, text: &str) -> Option<u32> {
        self.numbers.get(&self.hasher.hash_one(text)).copied()
    }

    pub fn get(&self, number: usize) -> &str {
        &self.joined[self.bounds[number]..self.bounds[number + 1]]
    }

    pub fn count(&self) -> usize {
        self.bounds.len() - 1
    }
}

/// Each item has an owner, as a function has a name. An owner's first item is found without hashing.
#[derive(Debug, Clone)]
pub struct Numbered<T> {
    pub items: Vec<T>,
    firsts: Vec<Option<u32>>,
    others: HashMap<T, u32>,
}

impl<T> Default for Numbered<T> {
    fn default() -> Self {
        Numbered { items: Vec::new(), firsts: Vec::new(), others: HashMap::default() }
    }
}

impl<T: Copy + Eq + Hash> Numbered<T> {
    pub fn number(&mut self, item: T, owner: usize) -> u32 {
        self.firsts.resize(self.firsts.len().max(owner + 1), None);
        let new = self.items.len() as u32;
        let number = match self.firsts[owner] {
            None => *self.firsts[owner].insert(new),
            Some(first) if self.items[first as usize] == item => first,
            Some(_) => *self.others.entry(item).or_insert(new),
        };
        if number == new {
            self.items.push(item);
        }
        number
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_are_places_in_a_list_of_first_uses() {
        let mut random = fastrand::Rng::with_seed(1);
        let (mut texts, mut pairs, mut list) = (Texts::default(), Numbered::default(), Vec::new());
        for _ in 0..2000 {
            let pair = (random.usize(..40), random.usize(..5));
            if !list.contains(&pair) {
                list.push(pair);
            }
            let (place, text) = (list.iter().position(|&it| it == pair).unwrap(), format!("é{pair:?}"));
            assert_eq!(pairs.number(pair, pair.0) as usize, place);
            assert_eq!(texts.number(&text) as usize, place + 1);
            assert_eq!((texts.get(place + 1), texts.find(&text)), (&*text, Some(place as u32 + 1)));
        }
        assert_eq!((texts.count(), texts.find(""), texts.find("é")), (list.len() + 1, Some(0), None));
        assert_eq!(pairs.items, list);
    }
}
