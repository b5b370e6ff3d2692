//! How well each possible fraction explains what was seen.

/// The binomial likelihood of `candidate`, relative to that of the `fraction` seen in `n`
/// observations: 1 there, and less on either side. It needs no prior, and is the same curve
/// whether it is drawn over fractions or over speedups.
pub fn relative_likelihood(candidate: f64, fraction: f64, n: f64) -> f64 {
    let term = |seen: f64, supposed: f64| if seen > 0.0 { seen * (supposed / seen).ln() } else { 0.0 };
    (n * (term(fraction, candidate) + term(1.0 - fraction, 1.0 - candidate))).exp().min(1.0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_is_the_ratio_of_two_binomial_probabilities() {
        let chance = |fraction: f64| fraction.powi(5) * (1.0 - fraction).powi(15);
        for candidate in [0.0, 0.1, 0.25, 0.5, 1.0] {
            let expected = chance(candidate) / chance(0.25);
            assert!((relative_likelihood(candidate, 0.25, 20.0) - expected).abs() < 1e-12);
        }
    }

    #[test]
    fn a_cost_in_every_sample_is_likelier_the_larger_it_is() {
        assert!((relative_likelihood(0.5, 1.0, 3.0) - 0.125).abs() < 1e-12);
        assert_eq!(relative_likelihood(1.0, 1.0, 3.0), 1.0);
    }

    #[test]
    fn with_huge_counts_it_is_a_normal_curve() {
        let deviation = (0.25 * 0.75 / 1e9_f64).sqrt();
        assert!((relative_likelihood(0.25 + deviation, 0.25, 1e9) - (-0.5_f64).exp()).abs() < 1e-3);
    }
}
