//! What stackfrac keeps on disk: recordings, rounds and configurations.

pub mod config;
pub mod project;
#[cfg(recorder)]
pub mod recording;
pub mod rounds;
pub mod saved;
