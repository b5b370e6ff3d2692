//! Intervals, speedups and tests of change: numbers in, numbers out.

mod beta;
pub mod change;
mod interval;
mod likelihood;
mod plan;

pub use interval::{clopper_pearson, speedup};
pub use likelihood::relative_likelihood;
pub use plan::{chance_of_seeing_twice, samples_to_see_twice};
