//! Takes the lists of stacks out of the JSON as it streams past. They are nearly all of a sampled
//! file, so they go straight into prefix trees, and only the rest is held and given to the parser.

use crate::profile::{FrameId, StackId, Stacks};
use crate::read::{Fault, Position, json, limits};
use serde::Deserialize;
use std::io::{BufRead, BufReader, Read};

/// Stacks whose `FrameId`s are indices into the file's frames, which may come later in it.
#[derive(Default)]
pub struct Tree {
    pub stacks: Stacks,
    /// Each sample's stack.
    pub leaves: Vec<StackId>,
}

/// The JSON with each `"samples": [[...], ...]` turned into `"samples": [N]`, for the Nth tree.
pub struct Outline {
    text: String,
    /// Where in the text each list was, and how many bytes shorter it has become.
    cuts: Vec<(u64, u64)>,
}

impl Outline {
    pub fn read(input: impl Read) -> Result<(Outline, Vec<Tree>), Fault> {
        let mut pieces = Pieces { reader: BufReader::with_capacity(128 << 10, input), offset: 0 };
        let (mut text, mut cuts, mut trees) = (Vec::new(), Vec::new(), Vec::new());
        while pieces.append_to(&mut text)? {
            let Some(start) = first_stack(&text) else { continue };
            let (first, from) = (text.split_off(start), pieces.offset);
            let (tree, line_ends) = read_tree(&first, &mut pieces)?;
            // Line ends stay, so that a fault further on is placed at its own line.
            text.extend(format!("{}{}]", trees.len(), "\n".repeat(line_ends)).bytes());
            let length = first.len() as u64 + pieces.offset - from;
            cuts.push((start as u64, length.saturating_sub((text.len() - start) as u64)));
            trees.push(tree);
        }
        Ok((Outline { text: json::into_text(text), cuts }, trees))
    }

    pub fn parse<'a, T: Deserialize<'a>>(&'a self) -> Result<T, Fault> {
        json::parse(&self.text).map_err(|fault| {
            let Some(Position::Byte(byte)) = fault.position else { return fault };
            let cut: u64 =
                self.cuts.iter().filter(|(start, _)| *start < byte).map(|(_, length)| length).sum();
            Fault { position: Some(Position::Byte(byte + cut)), ..fault }
        })
    }
}

/// The input, cut after each `]`.
struct Pieces<R> {
    reader: BufReader<R>,
    offset: u64,
}

impl<R: Read> Pieces<R> {
    fn append_to(&mut self, bytes: &mut Vec<u8>) -> Result<bool, Fault> {
        let room = limits::WHOLE_BYTES - bytes.len().min(limits::WHOLE_BYTES as usize) as u64;
        let read = (&mut self.reader).take(room).read_until(b']', bytes);
        let length = read.map_err(|error| self.place(error.into()))?;
        self.offset += length as u64;
        if length as u64 == room {
            return Err(crate::read::input::too_large());
        }
        Ok(length > 0)
    }

    fn place(&self, fault: Fault) -> Fault {
        fault.at(Position::Byte(self.offset))
    }
}

/// Where the stack starts, if the text ends with the first one of a list of samples.
fn first_stack(text: &[u8]) -> Option<usize> {
    let start =
        memchr::memrchr2(b'[', b']', text.strip_suffix(b"]")?).filter(|&start| text[start] == b'[')?;
    let tokens: [&[u8]; 3] = [b"[", b":", b"\"samples\""];
    let before =
        tokens.iter().try_fold(&text[..start], |text, token| text.trim_ascii_end().strip_suffix(*token))?;
    (!before.ends_with(b"\\")).then_some(start)
}

/// Reads to the end of a list of stacks, and counts the line ends in it.
fn read_tree(first: &[u8], pieces: &mut Pieces<impl Read>) -> Result<(Tree, usize), Fault> {
    let (mut tree, mut line_ends, mut previous) = (Tree::default(), 0, Previous::default());
    let mut piece = [b",", first].concat();
    loop {
        line_ends += memchr::memchr_iter(b'\n', &piece).count();
        let Some(content) = piece.strip_suffix(b"]").map(<[u8]>::trim_ascii_start) else {
            return Err(pieces.place(json::cut_short()));
        };
        if content.is_empty() {
            return Ok((tree, line_ends));
        }
        let numbers = content.strip_prefix(b",").and_then(|rest| rest.trim_ascii_start().strip_prefix(b"["));
        let leaf = numbers.and_then(|numbers| previous.advance(numbers, &mut tree.stacks));
        tree.leaves
            .push(leaf.ok_or_else(|| pieces.place(Fault::new("a sample is not a list of frame numbers")))?);
        piece.clear();
        pieces.append_to(&mut piece)?;
    }
}

/// The last stack read. The next usually shares its outer frames, which then need no parsing.
#[derive(Default)]
struct Previous {
    text: Vec<u8>,
    /// Each caller's stack, with the offset in the text after its comma.
    callers: Vec<(usize, StackId)>,
}

impl Previous {
    fn advance(&mut self, text: &[u8], stacks: &mut Stacks) -> Option<StackId> {
        let words = self.text.as_chunks::<8>().0.iter().zip(text.as_chunks::<8>().0);
        let shared = 8 * words.take_while(|(old, new)| old == new).count();
        self.callers.truncate(self.callers.partition_point(|&(end, _)| end <= shared));
        self.text.clear();
        self.text.extend_from_slice(text);
        let (start, mut stack) = self.callers.last().copied().unwrap_or_default();
        let mut rest = text[start..].trim_ascii();
        if rest.is_empty() {
            return (start == 0).then_some(stack);
        }
        let end = text.trim_ascii_end().len();
        loop {
            stack = stacks.push(stack, FrameId(take_number(&mut rest)?));
            match rest.trim_ascii_start() {
                [] => return Some(stack),
                [b',', after @ ..] => {
                    self.callers.push((end - after.len(), stack));
                    rest = after.trim_ascii_start();
                }
                _ => return None,
            }
        }
    }
}

/// Up to nine digits, which cannot overflow.
#[inline]
fn take_number(text: &mut &[u8]) -> Option<u32> {
    let (mut number, mut length) = (0, 0);
    while let Some(digit @ b'0'..=b'9') = text.get(length).filter(|_| length < 9) {
        (number, length) = (number * 10 + u32::from(digit - b'0'), length + 1);
    }
    *text = &text[length..];
    (length > 0).then_some(number)
}
