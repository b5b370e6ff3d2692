//! For formats in which a line's meaning depends on those before it. Other cores read, decode and
//! split the input meanwhile.

use super::chunks::{ChunkFault, Scanner, read_chunks, whole_lines};
use super::terminal::as_shown;
use super::{Fault, Input, input};
use memchr::memchr_iter;
use std::marker::PhantomData;

/// Gives `visit` each line as a terminal shows it. A fault is placed at that line.
pub fn for_each_line<F>(input: &mut Input, visit: F) -> Result<(), Fault>
where
    F: FnMut(&str) -> Result<(), Fault> + Send,
{
    read_chunks::<Lines<F>>(input, visit).map(drop)
}

struct Lines<F> {
    /// The chunk's lines, one after another, and where each ends.
    shown: String,
    ends: Vec<usize>,
    visitor: PhantomData<F>,
}

impl<F> Default for Lines<F> {
    fn default() -> Self {
        Lines { shown: String::new(), ends: Vec::new(), visitor: PhantomData }
    }
}

impl<F: FnMut(&str) -> Result<(), Fault> + Send> Scanner for Lines<F> {
    type Result = F;

    fn whole_records(bytes: &[u8]) -> usize {
        whole_lines(bytes)
    }

    fn scan(&mut self, chunk: &[u8]) -> Result<(), ChunkFault> {
        self.shown.clear();
        self.ends.clear();
        let (text, mut start, mut buffer) = (input::text(chunk), 0, String::new());
        let unfinished = chunk.last().filter(|&&last| last != b'\n').map(|_| text.len());
        for end in memchr_iter(b'\n', text.as_bytes()).chain(unfinished) {
            self.shown.push_str(as_shown(&text[start..end], &mut buffer));
            self.ends.push(self.shown.len());
            start = end + 1;
        }
        Ok(())
    }

    fn commit(&mut self, chunk: &[u8], visit: &mut F) -> Result<(), ChunkFault> {
        let mut start = 0;
        for (index, &end) in self.ends.iter().enumerate() {
            let offset = || memchr_iter(b'\n', chunk).nth(index).unwrap_or(chunk.len());
            visit(&self.shown[start..end]).map_err(|fault| (offset(), fault))?;
            start = end;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::read::Position;

    fn visit(bytes: &[u8], visit: impl FnMut(&str) -> Result<(), Fault> + Send) -> Result<(), Fault> {
        for_each_line(&mut Input::open(Box::new(bytes), None, None).unwrap(), visit)
    }

    #[test]
    fn lines_come_in_order_across_chunks_and_the_last_needs_no_ending() {
        let mut expected: Vec<_> = (0..200_000).map(|number| number.to_string()).collect();
        let bytes = [expected.join(" \r\n").as_bytes(), b"\n\n\xff"].concat();
        expected.extend([String::new(), "\u{fffd}".into()]);
        let mut seen = Vec::new();
        visit(&bytes, |line| {
            seen.push(line.to_owned());
            Ok(())
        })
        .unwrap();
        assert!(seen == expected);
    }

    #[test]
    fn a_fault_is_placed_at_its_line() {
        for ending in ["", "\n", "\nfine\n"] {
            let text = format!("{}bad{ending}", "fine\n".repeat(200_000));
            let fault =
                visit(text.as_bytes(), |line| if line == "bad" { Err(Fault::new("")) } else { Ok(()) });
            assert_eq!(fault.unwrap_err().position, Some(Position::Line(200_001)));
        }
    }
}
