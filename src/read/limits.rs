//! The sizes past which an input is refused, each far above what profilers write.

/// One line, or one record of a line format.
pub const LINE_BYTES: usize = 64 << 20;
/// An input that its reader must hold whole, once unpacked.
pub const WHOLE_BYTES: u64 = 1 << 30;
/// A compressed input that is streamed, once unpacked.
pub const UNPACKED_BYTES: u64 = 64 << 30;
/// The frames of one stack.
pub const DEPTH: usize = 1_000_000;
/// The total weight, so that sums stay finite.
pub const WEIGHT: f64 = 1e30;
