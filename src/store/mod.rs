//! What stackfrac keeps on disk: recordings, rounds and configurations.
