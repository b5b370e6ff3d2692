//! A running program to samples.
