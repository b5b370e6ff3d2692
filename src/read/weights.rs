//! Numbers in files that do not say what they are: counts of samples, or periods and times.

use crate::profile::{Builder, Samples, Unit};

/// No sampler sees even its rarest stack this often, while periods and nanoseconds start here.
const LEAST_PERIOD: f64 = 1000.0;
/// Among this many stacks, real counts would not all share a factor.
const MANY_STACKS: usize = 20;

/// The weights stay counts of samples unless they evidently are not.
pub fn explain(builder: &mut Builder) {
    if let Some(sign) = sign_of_time(&builder.samples) {
        builder.capture.unit = Unit::Work("units".into());
        builder.capture.uncounted =
            Some(format!("{sign}, so they are periods or times and not counts of samples"));
    }
}

fn sign_of_time(samples: &Samples) -> Option<&'static str> {
    let weights = || samples.iter().map(|sample| sample.weight).filter(|&weight| weight > 0.0);
    // A profile of one stack has no rare one.
    let least = if samples.len() > 1 { LEAST_PERIOD } else { LEAST_PERIOD * LEAST_PERIOD };
    let first = weights().next();
    let uneven = || weights().any(|weight| Some(weight) != first);
    let factor =
        || weights().try_fold(0, |factor, weight| Some(gcd(factor, weight as u64)).filter(|&f| f > 1));
    if weights().any(|weight| weight.fract() != 0.0) {
        Some("the numbers are not whole")
    } else if weights().all(|weight| weight >= least) {
        Some("every number is 1,000 or more")
    } else {
        (samples.len() >= MANY_STACKS && uneven() && factor().is_some())
            .then_some("the numbers share a factor")
    }
}

fn gcd(a: u64, b: u64) -> u64 {
    if b == 0 { a } else { gcd(b, a % b) }
}
