//! How many samples it takes to find a cost. One sighting proves nothing; two do.

use super::beta;

/// The probability that a cost of this fraction is in at least two of `samples` samples.
pub fn chance_of_seeing_twice(cost: f64, samples: u64) -> f64 {
    if samples < 2 { 0.0 } else { beta::below(2.0, samples as f64 - 1.0, cost) }
}

/// The fewest samples in which a cost of this fraction is seen twice with this probability.
pub fn samples_to_see_twice(cost: f64, probability: f64) -> u64 {
    let (mut too_few, mut enough) = (1, 2);
    while chance_of_seeing_twice(cost, enough) < probability && enough < 1 << 40 {
        (too_few, enough) = (enough, enough * 2);
    }
    while enough - too_few > 1 {
        let middle = too_few.midpoint(enough);
        *(if chance_of_seeing_twice(cost, middle) < probability { &mut too_few } else { &mut enough }) =
            middle;
    }
    enough
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cost_of_ninety_percent_is_in_two_of_three_samples() {
        assert!((chance_of_seeing_twice(0.9, 3) - 0.972).abs() < 1e-12);
    }

    #[test]
    fn the_samples_needed_are_the_fewest_that_reach_the_probability() {
        // 1 - 0.9^n - n 0.1 0.9^(n-1) is 0.9476 at 45 and 0.9520 at 46.
        assert_eq!(samples_to_see_twice(0.1, 0.95), 46);
        assert_eq!(samples_to_see_twice(1.0, 0.95), 2);
    }
}
