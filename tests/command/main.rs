//! The command and the library, tested as their users meet them.

mod compare;
mod coverage;
mod docs;
mod formats;
mod hard_inputs;
mod oracle;
mod outputs;
mod questions;
mod ranking;
mod rounds;
mod scratch;
mod threads;
mod worked;
