//! Takes the lists of stacks out of the JSON as it streams past. They are nearly all of a sampled
//! file, so they go straight into a prefix tree, and only the rest is held and given to the parser.

use crate::profile::{FrameId, StackId, Stacks};
use crate::read::chunks::{ChunkFault, Scanner, count_lines, read_chunks};
use crate::read::stems::{Stems, Trail, blocks};
use crate::read::{Fault, Input, Position, json, limits};
use memchr::{memchr, memchr_iter, memrchr, memrchr3};
use serde::Deserialize;

/// About a dozen frame numbers.
const BLOCK_BYTES: usize = 64;

/// Stacks whose `FrameId`s are indices into the file's frames, which may come later in it.
#[derive(Default)]
pub struct Lists {
    pub stacks: Stacks,
    /// The stacks of each list of samples.
    pub leaves: Vec<Vec<StackId>>,
}

/// The JSON with each `"samples": [[...], ...]` turned into `"samples": [N]`, for the Nth list.
pub struct Outline {
    text: String,
    /// Places in the text, each with the offset in the input that it stands for.
    offsets: Vec<(usize, u64)>,
}

impl Outline {
    pub fn read(input: &mut Input) -> Result<(Outline, Lists), Fault> {
        let split = read_chunks::<ListScanner>(input, Split::default())?;
        if split.is_in_list {
            return Err(json::cut_short().at(Position::Byte(split.offset)));
        }
        Ok((Outline { text: json::into_text(split.text), offsets: split.offsets }, split.lists))
    }

    pub fn parse<'a, T: Deserialize<'a>>(&'a self) -> Result<T, Fault> {
        json::parse(&self.text).map_err(|fault| {
            let Some(Position::Byte(byte)) = fault.position else { return fault };
            let before = self.offsets.iter().rfind(|&&(place, _)| place as u64 <= byte);
            let byte = before.map_or(byte, |&(place, offset)| offset + byte - place as u64);
            Fault { position: Some(Position::Byte(byte)), ..fault }
        })
    }
}

/// What the chunks add up to.
#[derive(Default)]
struct Split {
    lists: Lists,
    samples: usize,
    text: Vec<u8>,
    offsets: Vec<(usize, u64)>,
    is_in_list: bool,
    /// How much of the input has been taken.
    offset: u64,
}

impl Split {
    fn take(&mut self, bytes: &[u8]) {
        self.offset += bytes.len() as u64;
        match self.is_in_list {
            // Line ends stay, so that a fault further on is placed at its own line.
            true => self.text.resize(self.text.len() + count_lines(bytes) as usize, b'\n'),
            false => self.text.extend_from_slice(bytes),
        }
    }

    fn is_at_first_stack(&self) -> bool {
        let tokens: [&[u8]; 3] = [b"[", b":", b"\"samples\""];
        let before =
            tokens.iter().try_fold(&self.text[..], |text, token| text.trim_ascii_end().strip_suffix(*token));
        before.is_some_and(|before| !before.ends_with(b"\\"))
    }

    fn begin_list(&mut self) {
        self.text.extend(self.lists.leaves.len().to_string().bytes());
        self.lists.leaves.push(Vec::new());
        self.is_in_list = true;
    }

    fn end_list(&mut self) {
        self.offsets.push((self.text.len(), self.offset));
        self.is_in_list = false;
    }
}

/// A chunk does not show whether it starts within a list of samples, so whatever looks like a stack is
/// scanned as one.
#[derive(Default)]
struct ListScanner {
    stems: Stems<StackId>,
    pieces: Vec<Piece>,
}

/// The text from one `]` to the next.
struct Piece {
    kind: Kind,
    /// Where its `]` is.
    close: usize,
    trail: Option<Trail>,
}

enum Kind {
    /// `...[[1,2]`, with the offset of the second bracket.
    First(usize),
    /// `,[1,2]`
    Next,
    /// `]`
    End,
    Other,
}

impl Scanner for ListScanner {
    type Result = Split;

    /// No stack holds a `}` or a `.`, and tables of frames, events or weights can go far without a `]`.
    fn whole_records(bytes: &[u8]) -> usize {
        memrchr3(b']', b'}', b'.', bytes).map_or(0, |last| last + 1)
    }

    fn scan(&mut self, chunk: &[u8]) -> Result<(), ChunkFault> {
        self.stems.begin_chunk();
        self.pieces.clear();
        let mut start = 0;
        for close in memchr_iter(b']', chunk) {
            let text = &chunk[start..close];
            let open = memrchr(b'[', text);
            let kind = match (open, text[..open.unwrap_or(text.len())].trim_ascii()) {
                (Some(_), b",") => Kind::Next,
                (Some(open), [.., b'[']) => Kind::First(start + open),
                (None, []) => Kind::End,
                _ => Kind::Other,
            };
            let stack =
                open.filter(|_| !matches!(kind, Kind::Other)).map(|open| text[open + 1..].trim_ascii());
            let trail = stack.and_then(|stack| {
                let blocks = blocks(stack, BLOCK_BYTES, |rest| memchr(b',', rest));
                self.stems.scan(blocks.filter(|_| !stack.is_empty()), numbers)
            });
            self.pieces.push(Piece { kind, close, trail });
            start = close + 1;
        }
        Ok(())
    }

    fn commit(&mut self, chunk: &[u8], split: &mut Split) -> Result<(), ChunkFault> {
        let mut taken = 0;
        for &Piece { ref kind, close, ref trail } in &self.pieces {
            let push = |stack, number| split.lists.stacks.push(stack, FrameId(number));
            let leaf = trail.as_ref().map(|trail| self.stems.follow(trail, push));
            let leaf = match (split.is_in_list, kind) {
                (true, Kind::Next) => leaf,
                (true, Kind::End) => {
                    split.take(&chunk[std::mem::replace(&mut taken, close)..close]);
                    split.end_list();
                    continue;
                }
                (true, _) => None,
                (false, &Kind::First(open)) => {
                    split.take(&chunk[std::mem::replace(&mut taken, open)..open]);
                    if !split.is_at_first_stack() {
                        continue;
                    }
                    split.begin_list();
                    leaf
                }
                (false, _) => continue,
            };
            let Some((leaf, list)) = leaf.zip(split.lists.leaves.last_mut()) else {
                return Err(not_a_stack(split.offset + (close + 1 - taken) as u64));
            };
            list.push(leaf);
            split.samples += 1;
        }
        split.take(&chunk[taken..]);
        if split.is_in_list && chunk.ends_with(b"}") | chunk.ends_with(b".") {
            return Err(not_a_stack(split.offset));
        }
        let checked = match split.text.len() as u64 > limits::WHOLE_BYTES {
            true => Err(crate::read::input::too_large()),
            false => limits::check_counts(split.samples, split.lists.stacks.count()),
        };
        checked.map_err(|fault| (0, fault.at(Position::Byte(split.offset))))
    }
}

fn not_a_stack(offset: u64) -> ChunkFault {
    (0, Fault::new("a sample is not a list of frame numbers").at(Position::Byte(offset)))
}

fn numbers(block: &[u8], found: &mut Vec<u32>) -> Option<()> {
    let mut rest = block.trim_ascii_start();
    loop {
        found.push(take_number(&mut rest)?);
        rest = match rest.trim_ascii_start() {
            [] => return Some(()),
            [b',', after @ ..] => after.trim_ascii_start(),
            _ => return None,
        };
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
