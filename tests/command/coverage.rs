//! The 95% intervals hold the true fraction at least 95% of the time, by simulation.

use crate::scratch::report;
use crate::threads::pauses;
use fastrand::Rng;

const TRIALS: usize = 150;

/// The share of trials, over sizes and fractions, whose interval for `cost` holds the truth.
/// `simulate` gives a profile of that many observations, and the true fraction.
fn assert_covered(must_be_seen: bool, simulate: impl Fn(&mut Rng, usize, f64) -> (String, f64)) {
    let mut random = Rng::with_seed(7);
    for n in [3, 5, 10, 20, 40] {
        let is_covered = |trial: usize| {
            let (profile, truth) = simulate(&mut random, n, [0.1, 0.35, 0.8][trial % 3]);
            let report = report(&profile);
            let interval = |name| {
                report
                    .functions
                    .iter()
                    .find(|row| row.site.function == name)
                    .map(|row| row.share.interval.unwrap())
            };
            // A cost that was never seen has no row, and its interval mirrors that of the rest.
            let unseen = || (!must_be_seen).then(|| [0.0, 1.0 - interval("rest").unwrap()[0]]);
            interval("cost").or_else(unseen).map(|[low, high]| low <= truth && truth <= high)
        };
        let trials: Vec<_> = (0..TRIALS * 3).filter_map(is_covered).collect();
        let coverage = trials.iter().filter(|&&is_covered| is_covered).count() as f64 / trials.len() as f64;
        println!("{n} observations: {coverage:.3}");
        assert!(coverage >= 0.95, "{n} observations: {coverage}");
    }
}

#[test]
fn with_one_thread() {
    assert_covered(false, |random, n, fraction| {
        (
            (0..n).map(|_| if random.f64() < fraction { "main;cost 1\n" } else { "main;rest 1\n" }).collect(),
            fraction,
        )
    });
}

#[test]
fn with_threads_that_move_in_step_or_alone() {
    for in_step in [true, false] {
        assert_covered(false, |random, n, fraction| {
            let pause = |_| {
                let (shared, workers) = (random.f64(), random.usize(1..5));
                let stack = |draw: f64| if draw < fraction { "run:1 cost:2" } else { "run:3 rest:4" };
                ["w1", "w2", "w3", "w4"][..workers]
                    .iter()
                    .map(|&name| (name, stack(if in_step { shared } else { random.f64() })))
                    .collect()
            };
            (pauses(n, true, pause), fraction)
        });
    }
}

#[test]
fn with_uneven_weights_that_depend_on_the_stack_or_not() {
    for heavier in [1.0, 3.0] {
        // No sample shows how heavy the samples of a cost that was never seen would have been.
        assert_covered(heavier > 1.0, |random, n, chance| {
            let record = |index| {
                let is_cost = random.f64() < chance;
                let period = (f64::from(random.u32(200..1800)) * if is_cost { heavier } else { 1.0 }) as u32;
                format!(
                    "app 7 1.{index:06}: {period} cycles:\n\t1 {} (/app/app)\n\n",
                    if is_cost { "cost" } else { "rest" }
                )
            };
            ((0..n).map(record).collect(), chance * heavier / (chance * heavier + 1.0 - chance))
        });
    }
}
