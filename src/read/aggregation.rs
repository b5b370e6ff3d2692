//! What DTrace and bpftrace share: entries of frames, innermost first, each ended by its value.

use crate::profile::{Builder, Clock, FrameId, Location, Sample, StackId, ThreadId, UNKNOWN};
use crate::read::chunks::{ChunkFault, Scanner, Spellings, read_chunks};
use crate::read::input::text;
use crate::read::{Fault, Input, Profile, choose_event, excerpt, limits, symbols, weights};
use foldhash::fast::RandomState;
use indexmap::IndexMap;
use std::marker::PhantomData;
use std::ops::Range;

/// How one tool writes its aggregations.
pub trait Syntax {
    /// The length of the longest prefix of `bytes` that holds only whole entries.
    fn whole_entries(bytes: &[u8]) -> usize;

    /// Adds a chunk's frames and entries.
    fn scan(chunk: &[u8], found: &mut Found) -> Result<(), ChunkFault>;

    fn location(frame: &str) -> Location<'_>;
}

/// An entry, by the ranges of the chunk that spell its parts.
#[derive(Default)]
pub struct Entry {
    /// The name of its aggregation, where the tool prints one.
    pub map: Range<usize>,
    /// The part of its key that is no stack: usually the name of a process or thread.
    pub label: Range<usize>,
    pub value: u64,
}

/// What one worker found in its chunk.
#[derive(Default)]
pub struct Found {
    /// Those of user space, and those known to be the kernel's.
    spellings: [Spellings<FrameId>; 2],
    frames: Vec<(u32, bool)>,
    /// Each with where its frames end.
    entries: Vec<(Entry, usize)>,
    /// Whether the tool said that it dropped data.
    pub lost_data: bool,
}

impl Found {
    /// Adds the next frame outwards. Without its offset, a function has one spelling.
    #[inline]
    pub fn frame(&mut self, spelling: &[u8], in_kernel: bool) {
        self.frames.push((self.spellings[usize::from(in_kernel)].number(spelling), in_kernel));
    }

    pub fn end_entry(&mut self, entry: Entry) {
        self.entries.push((entry, self.frames.len()));
    }
}

/// An entry's stack, label and value.
type Row = (StackId, ThreadId, u64);

#[derive(Default)]
struct Maps {
    builder: Builder,
    entries: IndexMap<Box<[u8]>, Vec<Row>, RandomState>,
    rows: usize,
}

#[derive(Default)]
struct EntryScanner<S>(Found, PhantomData<S>);

impl<S: Syntax + Default> Scanner for EntryScanner<S> {
    type Result = Maps;

    fn whole_records(bytes: &[u8]) -> usize {
        S::whole_entries(bytes)
    }

    fn scan(&mut self, chunk: &[u8]) -> Result<(), ChunkFault> {
        self.0.frames.clear();
        self.0.entries.clear();
        S::scan(chunk, &mut self.0)
    }

    fn commit(&mut self, chunk: &[u8], maps: &mut Maps) -> Result<(), ChunkFault> {
        let (found, builder) = (&mut self.0, &mut maps.builder);
        let mut start = 0;
        for (entry, end) in &found.entries {
            let mut stack = StackId::EMPTY;
            for &(number, in_kernel) in found.frames[start..*end].iter().rev() {
                let intern = |bytes: &[u8]| intern(S::location(&text(bytes)), in_kernel, builder);
                let frame = found.spellings[usize::from(in_kernel)].meaning(number, intern);
                stack = builder.stacks.push(stack, frame);
            }
            start = *end;
            let label = text(&chunk[entry.label.clone()]);
            let thread = builder.thread(&label, |thread| thread.name = label.to_string());
            let name = &chunk[entry.map.clone()];
            let known = maps.entries.get_index_of(name);
            let map = known.unwrap_or_else(|| maps.entries.insert_full(name.into(), Vec::new()).0);
            maps.entries[map].push((stack, thread, entry.value));
        }
        if found.lost_data {
            builder.capture.warn("the tool dropped some of its data, so some stacks are undercounted");
        }
        maps.rows += found.entries.len();
        limits::check_counts(maps.rows, builder.stacks.count()).map_err(|fault| (0, fault))
    }
}

fn intern(location: Location, in_kernel: bool, builder: &mut Builder) -> FrameId {
    let is_address = location.name.is_empty() || location.name.starts_with("0x");
    let name = if is_address { UNKNOWN.into() } else { symbols::readable(location.name) };
    let module = if in_kernel && location.module.is_empty() { "[kernel]" } else { location.module };
    builder.frames.intern_native(Location { name: &name, module, ..location })
}

pub fn read<S: Syntax + Default>(input: &mut Input) -> Result<Profile, Fault> {
    let wanted = input.event;
    let Maps { mut builder, mut entries, .. } = read_chunks::<EntryScanner<S>>(input, Maps::default())?;
    entries.retain(|_, entries| entries.iter().any(|&(stack, ..)| stack != StackId::EMPTY));
    let names: Vec<_> = entries.keys().map(|name| text(name)).collect();
    let chosen = match names.iter().map(AsRef::as_ref).collect::<Vec<_>>().as_slice() {
        [] => return Err(Fault::new("it holds no stacks")),
        ["" | "@"] => 0,
        names => choose_event(names, wanted, 0, &mut builder.capture)?,
    };
    for &(stack, thread, value) in &entries[chosen] {
        builder.samples.push(Sample { thread, ..Sample::repeated(stack, value) });
    }
    weights::explain(&mut builder);
    if builder.capture.uncounted.is_none() {
        builder.capture.clock = Some(Clock::Cpu);
        builder
            .capture
            .note("The values are taken to be a count() of profile probes: the output does not say.");
    }
    Ok(builder.finish())
}

/// The lines of a chunk, as ranges without the space around them, and their indentation.
pub fn lines(chunk: &[u8]) -> impl Iterator<Item = (Range<usize>, usize)> {
    let mut next = 0;
    memchr::memchr_iter(b'\n', chunk).chain([chunk.len()]).map(move |end| {
        let line = chunk[next..end].trim_ascii_end();
        let indentation = line.len() - line.trim_ascii_start().len();
        let range = next + indentation..next + line.len();
        next = end + 1;
        (range, indentation)
    })
}

/// The length of the whole lines up to the last one for which `ends_entry(line, text before it)`.
pub fn through_last_line(bytes: &[u8], ends_entry: impl Fn(&[u8], &[u8]) -> bool) -> usize {
    let mut breaks = memchr::memrchr_iter(b'\n', bytes).peekable();
    while let Some(end) = breaks.next() {
        let (before, line) = bytes[..end].split_at(breaks.peek().map_or(0, |start| start + 1));
        if ends_entry(line.trim_ascii(), before) {
            return end + 1;
        }
    }
    0
}

/// A frame without `+0x1a` or `+26`.
#[inline]
pub fn without_offset(frame: &[u8]) -> &[u8] {
    match frame.iter().rposition(|&byte| !byte.is_ascii_hexdigit() && byte != b'x') {
        Some(plus) if frame[plus] == b'+' && frame.get(plus + 1).is_some_and(u8::is_ascii_digit) => {
            &frame[..plus]
        }
        _ => frame,
    }
}

/// The value that ends an entry.
pub fn value(digits: &[u8]) -> Result<u64, Fault> {
    let digits = text(digits);
    digits.parse().map_err(|_| Fault::new(format!("{} is no count of samples", excerpt(&digits))))
}

pub fn unfinished_entry() -> Fault {
    Fault::new("the last stack has no value").next_step("The file is cut short. Copy or capture it again.")
}
