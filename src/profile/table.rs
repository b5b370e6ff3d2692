//! Totals that an input states and that its samples cannot give.

use super::FunctionId;
use std::iter::Sum;
use std::ops::{Add, AddAssign, Sub};

/// The weight of some samples, and how many they are.
#[derive(Debug, Default, Clone, Copy, PartialEq)]
pub struct Tally {
    pub weight: f64,
    pub count: u64,
}

impl Add for Tally {
    type Output = Tally;
    fn add(self, other: Tally) -> Tally {
        Tally { weight: self.weight + other.weight, count: self.count.saturating_add(other.count) }
    }
}

impl AddAssign for Tally {
    fn add_assign(&mut self, other: Tally) {
        *self = *self + other;
    }
}

/// Stops at zero, since stated totals are rounded and may miss the sum of their parts.
impl Sub for Tally {
    type Output = Tally;
    fn sub(self, other: Tally) -> Tally {
        let weight = (self.weight - other.weight).max(0.0);
        Tally { weight, count: self.count.saturating_sub(other.count) }
    }
}

impl Sum for Tally {
    fn sum<I: Iterator<Item = Tally>>(tallies: I) -> Tally {
        tallies.fold(Tally::default(), Add::add)
    }
}

/// In an input without stacks, the samples are one frame deep and hold self time (an empty stack
/// holds any time that the input does not list), and inclusive figures stand here. An input with
/// stacks lists only the functions that it could not place in one.
#[derive(Debug, Default, Clone)]
pub struct Table {
    /// At most one row for each function.
    pub functions: Vec<FunctionTotal>,
    /// At most one row for each pair.
    pub calls: Vec<Call>,
}

#[derive(Debug, Clone, Copy)]
pub struct FunctionTotal {
    pub function: FunctionId,
    /// With recursion counted once.
    pub inclusive: Tally,
    pub self_weight: f64,
}

/// The cost of `callee` when `caller` called it.
#[derive(Debug, Clone, Copy)]
pub struct Call {
    pub caller: FunctionId,
    pub callee: FunctionId,
    pub tally: Tally,
}
