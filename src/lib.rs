//! Names the line to fix, and how much faster the program will get.

mod profile;

#[cfg(all(feature = "native", target_os = "linux"))]
mod native;
mod read;
#[cfg(all(feature = "record", target_os = "linux"))]
mod record;
mod store;

pub use profile::Profile;
pub use read::{ReadError, ReadOptions, read, read_bytes, read_with};
