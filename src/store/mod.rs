//! What stackfrac keeps on disk: recordings, rounds and configurations.

pub mod config;
pub mod recording;
