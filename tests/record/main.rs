//! `stackfrac record` on real programs, built with the system's C compiler.
//!
//! The tests assert only what holds on a busy machine too: shares are compared with the program's own
//! measurement, and they wait for events and not for a time.
#![cfg(recorder)]

mod configurations;
mod control;
mod sandbox;
mod stacks;
mod stress;
mod transfers;
mod unnoticed;
