//! The sizes past which an input is refused, each far above what profilers write.

use super::Fault;
use crate::profile::Builder;

/// One line, or one record of a line format.
pub const LINE_BYTES: usize = 64 << 20;
/// An input that its reader must hold whole, once unpacked.
pub const WHOLE_BYTES: u64 = 1 << 30;
/// What any compressed input may unpack to.
pub const UNPACKED_BYTES: u64 = 128 << 20;
/// What each byte of a compressed input adds to that, so that a small file is never much work.
pub const UNPACKED_PER_BYTE: u64 = 200;
/// A C++ name once demangled. A longer one stays mangled.
pub const DEMANGLED_BYTES: usize = 256 << 10;
/// The frames of one stack.
pub const DEPTH: usize = 1_000_000;
/// The calls inlined at one address, which any number of stacks can repeat at the cost of a byte.
pub const INLINED: usize = 1000;
/// The samples of a profile.
pub const SAMPLES: usize = 50_000_000;
/// The distinct stacks of a profile, with all their prefixes.
pub const STACKS: usize = 50_000_000;
/// The total weight, so that sums stay finite.
pub const WEIGHT: f64 = 1e30;

/// Readers call this as they go, so that they stop before the memory is gone.
#[inline]
pub fn check_size(builder: &Builder) -> Result<(), Fault> {
    check_counts(builder.samples.len(), builder.stacks.count())
}

#[inline]
pub fn check_counts(samples: usize, stacks: usize) -> Result<(), Fault> {
    match (samples > SAMPLES, stacks > STACKS) {
        (true, _) => Err(too_many(SAMPLES, "samples")),
        (_, true) => Err(too_many(STACKS, "distinct stacks")),
        _ => Ok(()),
    }
}

pub fn check_depth(depth: usize) -> Result<(), Fault> {
    match depth > DEPTH {
        true => Err(Fault::new(format!("a stack is deeper than the limit of {DEPTH} frames"))),
        false => Ok(()),
    }
}

pub fn check_inlined(calls: usize) -> Result<(), Fault> {
    match calls > INLINED {
        true => Err(Fault::new(format!("an address has more than the limit of {INLINED} inlined calls"))),
        false => Ok(()),
    }
}

#[cold]
fn too_many(limit: usize, things: &str) -> Fault {
    Fault::new(format!("it has more than the limit of {} million {things}", limit / 1_000_000))
        .next_step("Capture a shorter run, or at a lower rate.")
}
