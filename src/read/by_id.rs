//! Values by the ids that an input gives them.

use foldhash::HashMap;

/// Profilers count ids up from 0 or 1, so they index a list. Only an edited file has large gaps.
pub struct ById<T> {
    listed: Vec<Option<T>>,
    beyond: HashMap<u64, T>,
    count: u64,
}

impl<T> Default for ById<T> {
    fn default() -> Self {
        ById { listed: Vec::new(), beyond: HashMap::default(), count: 0 }
    }
}

impl<T: Copy> ById<T> {
    pub fn insert(&mut self, id: u64, value: T) {
        self.count += 1;
        if id >= 4 * self.count {
            self.beyond.insert(id, value);
            return;
        }
        let index = id as usize;
        self.listed.resize(self.listed.len().max(index + 1), None);
        self.listed[index] = Some(value);
    }

    #[inline]
    pub fn get(&self, id: u64) -> Option<T> {
        let listed = usize::try_from(id).ok().and_then(|index| *self.listed.get(index)?);
        listed.or_else(|| self.beyond.get(&id).copied())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_last_value_holds_whatever_the_gaps() {
        let mut values = ById::default();
        for (id, value) in [(9, 'a'), (u64::MAX, 'b'), (0, 'c'), (9, 'd')] {
            values.insert(id, value);
        }
        assert_eq!([9, u64::MAX, 0, 1].map(|id| values.get(id)), [Some('d'), Some('b'), Some('c'), None]);
    }
}
