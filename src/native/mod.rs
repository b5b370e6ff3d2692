//! Addresses in Linux binaries to stacks, names and lines.
