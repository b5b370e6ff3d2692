//! What a user is told when an input cannot be read: the file, the position and the next step.

use std::{fmt, io};

/// A place in an input. Bytes are counted after unpacking and decoding.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Position {
    Line(u64),
    Byte(u64),
}

/// What a reader found wrong. The file's name is added later.
#[derive(Debug)]
pub struct Fault {
    pub position: Option<Position>,
    pub problem: String,
    /// Without it, the format's own advice on capturing is given.
    pub next_step: Option<String>,
}

impl Fault {
    pub fn new(problem: impl fmt::Display) -> Self {
        Fault { position: None, problem: problem.to_string(), next_step: None }
    }

    /// Sets the position, unless a more exact one is known.
    pub fn at(self, position: Position) -> Self {
        Fault { position: self.position.or(Some(position)), ..self }
    }

    pub fn next_step(self, step: impl Into<String>) -> Self {
        Fault { next_step: Some(step.into()), ..self }
    }
}

impl From<io::Error> for Fault {
    fn from(error: io::Error) -> Self {
        let step = match error.kind() {
            io::ErrorKind::UnexpectedEof => "The file is cut short. Copy or capture it again.",
            io::ErrorKind::NotFound => "Check the path.",
            io::ErrorKind::QuotaExceeded => "If it really is a profile, unpack it and give the result.",
            _ => "Check that the file is readable and whole.",
        };
        Fault::new(error).next_step(step)
    }
}

/// An input that could not be read. It prints as the file, the position, the problem and what to do.
#[derive(Debug, thiserror::Error)]
pub struct ReadError {
    pub(crate) file: String,
    pub(crate) fault: Fault,
}

impl fmt::Display for ReadError {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.file)?;
        match self.fault.position {
            Some(Position::Line(line)) => write!(out, ", line {line}")?,
            Some(Position::Byte(byte)) => write!(out, ", byte {byte}")?,
            None => {}
        }
        write!(out, ": {}", self.fault.problem)?;
        self.fault.next_step.iter().try_for_each(|step| write!(out, "\n{step}"))
    }
}

/// The start of some input text, to quote in a message.
pub fn excerpt(text: &str) -> String {
    const LENGTH: usize = 60;
    match text.char_indices().nth(LENGTH) {
        Some((end, _)) => format!("{:?}…", &text[..end]),
        None => format!("{text:?}"),
    }
}
