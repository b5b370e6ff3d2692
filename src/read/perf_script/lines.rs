//! Finds where stacks and their addresses start and end.

use super::frame::{self, INLINED};
use super::header::Header;
use crate::read::chunks::whole_lines;
use crate::read::input::text;

/// Several frames with their modules.
const BLOCK_BYTES: usize = 384;

pub fn is_header(line: &[u8]) -> bool {
    !line.starts_with(b"\t") && Header::parse(&text(line)).is_certain()
}

/// Indentation alone does not tell, as the headers of samples without call graphs are padded too.
#[inline]
pub fn is_stack_line(line: &[u8]) -> bool {
    line.starts_with(b"\t") || frame::is_frame(line) && !is_header(line)
}

#[inline]
pub fn is_source_line(line: &[u8]) -> bool {
    frame::is_source_line(line) && !is_header(line)
}

/// A position among the lines of a text.
pub struct Lines<'a> {
    pub text: &'a [u8],
    /// Without white space at its end, and empty past the last line.
    pub current: &'a [u8],
    start: usize,
    next_start: usize,
}

impl<'a> Lines<'a> {
    pub fn new(text: &'a [u8]) -> Self {
        let mut lines = Lines { text, current: &[], start: 0, next_start: 0 };
        lines.advance();
        lines
    }

    pub fn is_done(&self) -> bool {
        self.start == self.text.len()
    }

    #[inline]
    pub fn advance(&mut self) {
        self.start = self.next_start;
        let rest = &self.text[self.start..];
        self.next_start += memchr::memchr(b'\n', rest).map_or(rest.len(), |end| end + 1);
        self.current = self.text[self.start..self.next_start].trim_ascii_end();
    }

    /// The frames from here on, with their source lines.
    pub fn take_stack(&mut self) -> &'a [u8] {
        let start = self.start;
        while is_stack_line(self.current) {
            self.advance();
            if self.current.starts_with(b"\t") {
                self.next_start = self.start + tabbed_lines(&self.text[self.start..]);
                self.advance();
            }
            while is_source_line(self.current) {
                self.advance();
            }
        }
        &self.text[start..self.start]
    }

    /// The current frame of a stack, with its source line and the frames that it was inlined into.
    #[inline]
    fn take_address(&mut self) -> &'a [u8] {
        let (start, first) = (self.start, self.current);
        loop {
            let mut end = self.start + self.current.len();
            self.advance();
            while frame::is_source_line(self.current) {
                end = self.start + self.current.len();
                self.advance();
            }
            let piece = &self.text[start..end];
            if !piece.ends_with(INLINED.as_bytes()) || frame::address(self.current) != frame::address(first) {
                return piece;
            }
        }
    }
}

/// The text of each address in a stack, innermost first.
pub fn addresses(stack: &[u8]) -> impl Iterator<Item = &[u8]> {
    let mut lines = Lines::new(stack);
    std::iter::from_fn(move || (!lines.is_done()).then(|| lines.take_address()))
        .filter(|text| !text.is_empty())
}

/// A stack in parts that hold whole addresses, outermost first.
pub fn blocks(mut stack: &[u8]) -> impl Iterator<Item = &[u8]> + Clone {
    std::iter::from_fn(move || {
        let mut cut = whole_lines(&stack[..stack.len().saturating_sub(BLOCK_BYTES)]);
        let is_within_an_address =
            |cut: usize| stack[cut] != b'\t' || stack[..cut].trim_ascii_end().ends_with(INLINED.as_bytes());
        while cut > 0 && is_within_an_address(cut) {
            cut = whole_lines(&stack[..cut - 1]);
        }
        stack.split_off(cut..).filter(|block| !block.is_empty())
    })
}

/// The length of the first line, and of those after it that are a tab and more. They are nearly all of
/// the input, so the search is written for the compiler to vectorise.
fn tabbed_lines(text: &[u8]) -> usize {
    const WIDTH: usize = 64;
    let ends_them = |[end, tab, more]: [u8; 3]| (end == b'\n') & ((tab != b'\t') | (more < b' '));
    let mut start = 0;
    while let Some(window) = text[start..].first_chunk::<{ WIDTH + 2 }>()
        && !(0..WIDTH)
            .fold(false, |found, at| found | ends_them([window[at], window[at + 1], window[at + 2]]))
    {
        start += WIDTH;
    }
    let byte = |at: usize| text.get(at).copied().unwrap_or_default();
    let mut ends = memchr::memchr_iter(b'\n', &text[start..]).map(|at| start + at);
    ends.find(|&at| ends_them([b'\n', byte(at + 1), byte(at + 2)])).map_or(text.len(), |at| at + 1)
}
