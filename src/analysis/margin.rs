//! The share of each sampled line of a file, for the margin beside its source.
