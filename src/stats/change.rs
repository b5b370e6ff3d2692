//! Whether a cost changed between two profiles.

use super::{beta, clopper_pearson};
use statrs::distribution::{ContinuousCDF, Normal, StudentsT};
use statrs::function::factorial::ln_binomial;

/// A cost as a count of observations, each of which stands for `each` of it.
#[derive(Debug, Clone, Copy)]
pub struct Seen {
    pub count: f64,
    pub each: f64,
}

/// The p-value against "neither cost is more than `margin` times the other". Given their sum, two
/// Poisson counts are binomial, so the test is exact.
pub fn rate_change(before: Seen, after: Seen, margin: f64) -> f64 {
    let at_least = |larger: Seen, smaller: Seen| {
        let chance = margin / larger.each / (margin / larger.each + 1.0 / smaller.each);
        if larger.count <= 0.0 { 1.0 } else { beta::below(larger.count, smaller.count + 1.0, chance) }
    };
    (2.0 * at_least(before, after).min(at_least(after, before))).min(1.0)
}

/// The interval of the cost before over the cost after, from the same binomial.
pub fn rate_ratio_interval(before: Seen, after: Seen, confidence: f64) -> [f64; 2] {
    let both = before.count + after.count;
    clopper_pearson(before.count / both, both, confidence)
        .map(|share| share / (1.0 - share) * before.each / after.each)
}

/// Fisher's test that `k` of `n` is the same share on both sides: twice the smaller tail.
pub fn share_change([k1, n1]: [u64; 2], [k2, n2]: [u64; 2]) -> f64 {
    /// With this variance the hypergeometric distribution is as good as normal.
    const NEARLY_NORMAL: f64 = 1e3;
    let (hits, all) = (k1 + k2, n1 + n2);
    let share = hits as f64 / all as f64;
    let variance = share * (1.0 - share) * n1 as f64 * n2 as f64 / (all as f64 - 1.0);
    let mean = share * n1 as f64;
    if variance >= NEARLY_NORMAL {
        return (2.0 * Normal::standard().sf(((k1 as f64 - mean).abs() - 0.5) / variance.sqrt())).min(1.0);
    }
    // In logarithms, since the coefficients overflow from about a thousand samples.
    let chance = |k: u64| (ln_binomial(n1, k) + ln_binomial(n2, hits - k) - ln_binomial(all, hits)).exp();
    let matters = |&chance: &f64| chance > 1e-300;
    let tail: f64 = match k1 as f64 >= mean {
        true => (k1..=hits.min(n1)).map(chance).take_while(matters).sum(),
        false => (hits.saturating_sub(n2)..=k1).rev().map(chance).take_while(matters).sum(),
    };
    (2.0 * tail).min(1.0)
}

/// Which of these tests hold, with a chance of at most `alpha` that any does so falsely (Holm).
pub fn holm(p_values: &[f64], alpha: f64) -> Vec<bool> {
    let mut order: Vec<_> = (0..p_values.len()).collect();
    order.sort_by(|&a, &b| p_values[a].total_cmp(&p_values[b]));
    let mut holds = vec![false; p_values.len()];
    let passing = order
        .iter()
        .enumerate()
        .take_while(|&(rank, &test)| p_values[test] <= alpha / (order.len() - rank) as f64);
    passing.for_each(|(_, &test)| holds[test] = true);
    holds
}

/// The interval of the ratio of two sets of run times: Welch's, on their logarithms.
pub fn run_ratio_interval(before: &[f64], after: &[f64], confidence: f64) -> [f64; 2] {
    let squared_error = |times: &[f64]| {
        let logs: Vec<_> = times.iter().map(|time| time.ln()).collect();
        (mean_and_variance(&logs).1 / times.len() as f64, times.len() as f64 - 1.0)
    };
    let ((a, a_freedom), (b, b_freedom)) = (squared_error(before), squared_error(after));
    let freedom = (a + b).powi(2) / (a * a / a_freedom + b * b / b_freedom);
    // Runs that all took the same time leave no distribution, and no spread.
    let t = StudentsT::new(0.0, 1.0, freedom).map_or(0.0, |t| t.inverse_cdf((1.0 + confidence) / 2.0));
    let (ratio, spread) =
        (mean_and_variance(before).0 / mean_and_variance(after).0, (t * (a + b).sqrt()).exp());
    [ratio / spread, ratio * spread]
}

/// How many times more the counts of repeated runs vary than sampling alone would make them.
pub fn dispersion(counts: &[f64]) -> f64 {
    let (mean, variance) = mean_and_variance(counts);
    if mean > 0.0 { (variance / mean).max(1.0) } else { 1.0 }
}

fn mean_and_variance(values: &[f64]) -> (f64, f64) {
    let mean = values.iter().sum::<f64>() / values.len() as f64;
    (mean, values.iter().map(|value| (value - mean).powi(2)).sum::<f64>() / (values.len() as f64 - 1.0))
}

/// Expected values are SciPy's `binomtest`, `fisher_exact` and `ttest_ind`.
#[cfg(test)]
mod tests {
    use super::*;

    fn assert_near(found: f64, expected: f64, tolerance: f64) {
        assert!((found / expected - 1.0).abs() < tolerance, "{found}, expected {expected}");
    }

    #[test]
    fn counts_are_tested_against_the_margin_at_their_own_rates() {
        let seen = |count, each| Seen { count, each };
        assert_near(rate_change(seen(60.0, 1.0), seen(20.0, 1.0), 1.25), 5.090849e-04, 1e-5);
        assert_near(rate_change(seen(12.0, 10.0), seen(300.0, 1.0), 1.25), 1.374105e-02, 1e-5);
        assert_near(rate_change(seen(6.0, 1.0), seen(0.0, 1.0), 1.25), 5.880239e-02, 1e-5);
        assert_eq!(rate_change(seen(110.0, 1.0), seen(100.0, 1.0), 1.25), 1.0);
    }

    #[test]
    fn fishers_test_is_right_from_small_to_large_tables() {
        assert_near(share_change([10, 20], [1, 20]), 3.342052e-03, 1e-05);
        assert_near(share_change([300, 1000], [100, 1000]), 9.493769e-30, 1e-05);
        assert_near(share_change([2, 15], [9, 12]), 3.697223e-03, 1e-05);
        assert_near(share_change([50500, 1000000], [50000, 1000000]), 1.062778e-01, 0.01);
    }

    #[test]
    fn holm_stops_at_the_first_test_that_fails() {
        assert_eq!(holm(&[0.04, 0.001, 0.03, 0.016], 0.05), [false, true, false, true]);
    }

    #[test]
    fn runs_give_welchs_interval() {
        let [low, high] = run_ratio_interval(&[10.0, 11.0, 12.0], &[5.0, 5.2, 5.1, 4.9], 0.95);
        assert_near(high / low, 1.524785, 1e-4);
        assert_eq!(run_ratio_interval(&[4.0; 3], &[2.0; 3], 0.95), [2.0, 2.0]);
    }
}
