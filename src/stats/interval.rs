//! How sure a fraction is, and the speedup that follows from it.

use super::beta;

/// The Clopper–Pearson interval of a `fraction` seen in `n` observations. Neither `n` nor
/// `fraction * n` need be whole, since observations may have uneven weights.
pub fn clopper_pearson(fraction: f64, n: f64, confidence: f64) -> [f64; 2] {
    let tail = (1.0 - confidence) / 2.0;
    let low_end = |k: f64| if k < 1e-6 { 0.0 } else { beta::quantile(k, n - k + 1.0, tail) };
    let k = fraction * n;
    let high = if n - k < 1e-6 { 1.0 } else { beta::quantile(k + 1.0, n - k, 1.0 - tail) };
    [low_end(k).min(fraction), high.max(fraction)]
}

/// How many times as fast a program runs without `fraction` of its time. `None` is unbounded.
pub fn speedup(fraction: f64) -> Option<f64> {
    (fraction < 1.0).then(|| 1.0 / (1.0 - fraction))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Expected values are SciPy's `beta.ppf`.
    #[test]
    fn intervals_match_scipy_from_tiny_to_huge_counts() {
        for (k, n, confidence, low, high) in [
            (5.0, 20.0, 0.95, 0.086571469101, 0.49104587171),
            (0.0, 3.0, 0.95, 0.0, 0.70759822618),
            (1.0, 1.0, 0.95, 0.025, 1.0),
            (20.0, 20.0, 0.95, 0.83156652902, 1.0),
            (2.0, 3.0, 0.99, 0.041400150716, 0.99833054781),
            (0.5, 3.0, 0.95, 0.00015063602544, 0.82326390287),
            (54.5, 88.0, 0.95, 0.5095745942, 0.72078975795),
            (215.0, 477.0, 0.8, 0.42068584604, 0.48108829498),
            (1.0, 10000000.0, 0.95, 2.5317807952e-09, 5.571642117e-07),
            (5.0, 10000000.0, 0.95, 1.623486583e-07, 1.1668328189e-06),
            (9000.0, 20000.0, 0.5, 0.44760391913, 0.45239928791),
            (10000.0, 1000000000.0, 0.95, 9.8049534186e-06, 1.0197950615e-05),
            (250000001.0, 1000000000.0, 0.95, 0.24997316331, 0.25002684014),
            (500000000.0, 1000000000.0, 0.5, 0.49998933488, 0.50001066512),
            (12.0, 10000000000000.0, 0.95, 6.2005751087e-13, 2.0961585048e-12),
            (999990.0, 1000000.0, 0.999, 0.99997474463, 0.99999730096),
        ] {
            let found = clopper_pearson(k / n, n, confidence);
            let error = f64::max((found[0] - low).abs(), (found[1] - high).abs()) / (high - low);
            assert!(error < 1e-4, "{k}/{n}: {found:?}, expected {low} to {high}");
        }
    }

    #[test]
    fn a_cost_in_every_sample_has_no_bounded_speedup() {
        assert_eq!(speedup(1.0), None);
        assert_eq!(speedup(0.75), Some(4.0));
    }
}
