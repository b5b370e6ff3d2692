//! Where a process has the symbols of a runtime's binary.

use crate::native::Binary;
use std::ops::Range;

/// The extent of each wanted symbol, in a binary whose addresses the loader moved by `bias`.
pub fn loaded_symbols(
    binary: &Binary,
    bias: u64,
    is_wanted: impl Fn(&str) -> bool,
) -> impl Iterator<Item = (&str, Range<u64>)> {
    let symbols = binary.symbols(is_wanted).into_iter();
    symbols.map(move |(name, extent)| (name, extent.start.wrapping_add(bias)..extent.end.wrapping_add(bias)))
}
