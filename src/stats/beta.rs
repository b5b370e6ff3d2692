//! The beta distribution, right and quick for counts of any size.
//!
//! statrs's own quantile does not return for some large counts, and its distribution function is
//! wrong near the mean when both counts are huge, so both are wrapped here.

use statrs::distribution::{ContinuousCDF, Normal};
use statrs::function::beta::{beta_reg, ln_beta};

/// From here on, a normal with a skewness term is exact to a millionth of an interval's width.
const NEARLY_NORMAL: f64 = 1e4;
/// Past this `b`, logarithms of factorials lose their digits, and only the scale changes.
const NEARLY_GAMMA: f64 = 1e10;

pub fn normal_quantile(p: f64) -> f64 {
    Normal::standard().inverse_cdf(p)
}

/// The `x` below which Beta(`a`, `b`) has probability `p`.
pub fn quantile(a: f64, b: f64, p: f64) -> f64 {
    if a > b {
        return 1.0 - quantile(b, a, 1.0 - p);
    }
    let (mean, deviation, skewness) = moments(a, b);
    let z = normal_quantile(p);
    let guess = mean + deviation * (z + skewness * (z * z - 1.0) / 6.0);
    if a >= NEARLY_NORMAL {
        return guess;
    }
    if b > NEARLY_GAMMA {
        return quantile(a, NEARLY_GAMMA, p) * (a + NEARLY_GAMMA) / (a + b);
    }
    // Newton's method, which falls back on bisection whenever it leaves the bracket.
    let (mut low, mut high) = (0.0, 1.0);
    let mut x = if guess > 0.0 && guess < 1.0 { guess } else { mean };
    let scale = ln_beta(a, b);
    for _ in 0..100 {
        let excess = beta_reg(a, b, x) - p;
        *(if excess > 0.0 { &mut high } else { &mut low }) = x;
        let density = ((a - 1.0) * x.ln() + (b - 1.0) * (-x).ln_1p() - scale).exp();
        let newton = x - excess / density;
        let next = if newton > low && newton < high { newton } else { (low + high) / 2.0 };
        if excess == 0.0 || (next - x).abs() <= 1e-9 * x.min(deviation) {
            break;
        }
        x = next;
    }
    x
}

/// The probability that Beta(`a`, `b`) is below `x`.
pub fn below(a: f64, b: f64, x: f64) -> f64 {
    if a.min(b) < NEARLY_NORMAL {
        return beta_reg(a, b, x);
    }
    let (mean, deviation, skewness) = moments(a, b);
    let z = ((x - mean) / deviation).clamp(-30.0, 30.0);
    Normal::standard().cdf(z - skewness * (z * z - 1.0) / 6.0)
}

fn moments(a: f64, b: f64) -> (f64, f64, f64) {
    let sum = a + b;
    let deviation = (a / sum * (b / sum) / (sum + 1.0)).sqrt();
    let skewness = 2.0 * (b - a) / (sum + 2.0) * ((sum + 1.0) / a / b).sqrt();
    (a / sum, deviation, skewness)
}
