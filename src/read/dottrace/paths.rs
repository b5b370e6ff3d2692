//! `CallStack` values as a prefix tree.
//!
//! A report spells out the whole stack of every node, so nearly all its bytes repeat a prefix seen
//! before. Prefixes are therefore known by a fingerprint, and a stack costs one pass of a hash
//! function and a few look-ups instead of a look-up for each frame.

use super::function_name;
use crate::profile::{FrameId, Frames, StackId, Stacks, TextId};
use foldhash::HashMap;
use foldhash::quality::RandomState;
use memchr::{memchr_iter, memrchr_iter};
use std::hash::BuildHasher;

/// The text is hashed in blocks, so that the fingerprint of any prefix takes at most one more.
const BLOCK_BYTES: usize = 256;

/// A prefix's hash, in halves so that the table's rows need no padding. Among a million prefixes, two
/// share one once in forty million runs.
type Fingerprint = [u32; 2];

#[derive(Default)]
pub struct Paths {
    /// Its frames are the numbers of texts in `pieces`.
    tree: Stacks,
    pieces: Frames,
    known: HashMap<Fingerprint, StackId>,
    hasher: RandomState,
    /// For the current stack, the hash of its first 0, 1, 2... blocks.
    block_hashes: Vec<u64>,
}

impl Paths {
    /// The node of an escaped `CallStack`, split at every slash.
    pub fn intern(&mut self, stack: &str) -> StackId {
        let bytes = stack.as_bytes();
        self.hash_blocks(bytes);
        let known = |end| Some((*self.known.get(&self.fingerprint(&bytes[..end]))?, end + 1));
        let longest = std::iter::once(bytes.len()).chain(memrchr_iter(b'/', bytes)).find_map(known);
        let (mut path, mut start) = longest.unwrap_or((StackId::EMPTY, 0));
        while let Some(rest) = bytes.get(start..) {
            let end = start + memchr::memchr(b'/', rest).unwrap_or(rest.len());
            let piece = self.pieces.intern_text(&function_name(&stack[start..end]));
            path = self.tree.push(path, FrameId(piece.0));
            self.known.insert(self.fingerprint(&bytes[..end]), path);
            start = end + 1;
        }
        path
    }

    fn hash_blocks(&mut self, bytes: &[u8]) {
        let mut hash = 0;
        self.block_hashes.clear();
        self.block_hashes.push(hash);
        for block in bytes.chunks_exact(BLOCK_BYTES) {
            hash = self.hasher.hash_one((hash, block));
            self.block_hashes.push(hash);
        }
    }

    fn fingerprint(&self, prefix: &[u8]) -> Fingerprint {
        let blocks = prefix.len() / BLOCK_BYTES;
        let hash = self.hasher.hash_one((self.block_hashes[blocks], &prefix[blocks * BLOCK_BYTES..]));
        [hash as u32, (hash >> 32) as u32]
    }

    /// How many of the last slashes in `path` belong to `name`, as in F# and obfuscated code.
    pub fn slashes_in_leaf(&self, path: StackId, name: &str) -> u32 {
        let slashes = memchr_iter(b'/', name.as_bytes()).count();
        let pieces = || self.tree.leaf_first(path).map(|piece| self.pieces.text(TextId(piece.0)));
        // The first piece may lack its class.
        let is_split = || name.rsplit('/').take(slashes).eq(pieces().take(slashes));
        if slashes > 0 && is_split() && pieces().nth(slashes).is_some() { slashes as u32 } else { 0 }
    }

    pub fn tree(&self) -> &Stacks {
        &self.tree
    }

    /// The text after the last slash.
    pub fn leaf(&self, path: StackId) -> &str {
        self.pieces.text(TextId(self.tree.frame(path).0))
    }

    /// Whether some stack holds a frame of this name.
    pub fn mentions(&self, name: &str) -> bool {
        self.pieces.find_text(name).is_some()
    }
}
