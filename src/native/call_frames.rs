//! A binary's call frame information: the tables that say where each function keeps its caller.

use super::binary::{Binary, Elf};
use super::processor;
use blazesym::Mmap;
use framehop::{
    CacheNative, ExplicitModuleSectionInfo, FrameAddress, MayAllocateDuringUnwind, Module, UnwindRegsNative,
    Unwinder, UnwinderNative,
};
use object::{Object, ObjectSection};
use std::cell::{OnceCell, RefCell};
use std::ops::{Deref, Range};

/// A section's contents.
#[derive(Clone)]
enum Bytes {
    Mapped(Mmap, Range<usize>),
    Copied(Vec<u8>),
}

impl Deref for Bytes {
    type Target = [u8];
    fn deref(&self) -> &[u8] {
        match self {
            Bytes::Mapped(file, range) => file.get(range.clone()).unwrap_or_default(),
            Bytes::Copied(bytes) => bytes,
        }
    }
}

/// One table, at the binary's own addresses, so that all processes share it and its cache.
#[derive(Default)]
pub struct Table {
    unwinder: UnwinderNative<Bytes, MayAllocateDuringUnwind>,
    cache: RefCell<CacheNative<MayAllocateDuringUnwind>>,
}

impl Table {
    fn new(sections: ExplicitModuleSectionInfo<Bytes>) -> Table {
        let mut table = Table::default();
        let base = sections.base_svma;
        table.unwinder.add_module(Module::new(String::new(), base..u64::MAX, base, sections));
        table
    }

    /// Moves the registers to the caller and gives its return address. Where the table has no rule,
    /// this follows the frame pointer.
    pub fn step(
        &self,
        address: FrameAddress,
        registers: &mut UnwindRegsNative,
        mut read: impl FnMut(u64) -> Option<u64>,
    ) -> Result<Option<u64>, framehop::Error> {
        let mut read = |address| read(address).ok_or(());
        self.unwinder.unwind_frame(address, registers, &mut self.cache.borrow_mut(), &mut read)
    }
}

pub struct CallFrames {
    eh_frame: Option<Table>,
    /// Read only when needed: it is large, often compressed, and mostly repeats `.eh_frame`.
    debug_frame: OnceCell<Option<Table>>,
    /// The address of `.eh_frame_hdr`.
    index: Option<u64>,
}

impl CallFrames {
    pub fn of(binary: &Binary) -> CallFrames {
        let elf = binary.elf();
        let eh_frame = rules(binary, &elf, ".eh_frame").map(|eh_frame| {
            Table::new(ExplicitModuleSectionInfo {
                eh_frame: Some(eh_frame),
                eh_frame_svma: extent(&elf, ".eh_frame"),
                eh_frame_hdr: contents(binary, &elf, ".eh_frame_hdr"),
                eh_frame_hdr_svma: extent(&elf, ".eh_frame_hdr"),
                ..placement(&elf)
            })
        });
        let index = extent(&elf, ".eh_frame_hdr").map(|extent| extent.start);
        let frames = CallFrames { eh_frame, debug_frame: OnceCell::new(), index };
        if binary.is_go() {
            frames.debug_frame(binary);
        }
        frames
    }

    /// The table that is likeliest to cover an address.
    pub fn table(&self, binary: &Binary, address: u64) -> Option<&Table> {
        let unindexed = self.index.is_none() && !binary.is_go();
        match &self.eh_frame {
            Some(table) if unindexed || self.function_at(binary, address).is_some() => Some(table),
            eh_frame => {
                self.debug_frame(binary).or(eh_frame.as_ref().filter(|_| processor::FRAMEHOP_MAY_GUESS))
            }
        }
    }

    fn debug_frame(&self, binary: &Binary) -> Option<&Table> {
        let read = || {
            let elf = binary.elf();
            let debug_frame = Some(rules(binary, &elf, ".debug_frame")?);
            Some(Table::new(ExplicitModuleSectionInfo { debug_frame, ..placement(&elf) }))
        };
        self.debug_frame.get_or_init(read).as_ref()
    }

    /// The start of the function that `.eh_frame` has at an address, which framehop does not tell.
    pub fn function_at(&self, binary: &Binary, address: u64) -> Option<u64> {
        // Version 1 with four-byte fields, as every linker writes it: a header, the address of
        // `.eh_frame`, a count, and sorted pairs of a function and its entry, relative to the header.
        const HEADER: [u8; 4] = [1, 0x1b, 0x03, 0x3b];
        let index = self.index?;
        let (fields, _) = binary.bytes_at(index).as_chunks::<4>();
        let [HEADER, _, count, pairs @ ..] = fields else { return None };
        let pairs = pairs.as_chunks::<2>().0.get(..u32::from_le_bytes(*count) as usize)?;
        let absolute = |field| index.wrapping_add_signed(i32::from_le_bytes(field).into());
        let after = pairs.partition_point(|&[start, _]| absolute(start) <= address);
        let [start, entry] = pairs[after.checked_sub(1)?].map(absolute);
        let length = binary.bytes_at(entry).as_chunks::<4>().0.get(3)?;
        (address.wrapping_sub(start) < u32::from_le_bytes(*length).into()).then_some(start)
    }
}

fn placement(elf: &Elf) -> ExplicitModuleSectionInfo<Bytes> {
    ExplicitModuleSectionInfo {
        base_svma: 0,
        text_svma: extent(elf, ".text"),
        text: None,
        stubs_svma: None,
        stub_helper_svma: None,
        got_svma: extent(elf, ".got"),
        unwind_info: None,
        eh_frame_svma: None,
        eh_frame: None,
        eh_frame_hdr_svma: None,
        eh_frame_hdr: None,
        debug_frame: None,
        text_segment_svma: None,
        text_segment: None,
    }
}

fn extent(elf: &Elf, name: &str) -> Option<Range<u64>> {
    let section = elf.section_by_name(name)?;
    Some(section.address()..section.address().checked_add(section.size())?)
}

fn rules(binary: &Binary, elf: &Elf, name: &str) -> Option<Bytes> {
    let section = contents(binary, elf, name)?;
    Some(processor::mended_table(&section, name == ".eh_frame").map_or(section, Bytes::Copied))
}

fn contents(binary: &Binary, elf: &Elf, name: &str) -> Option<Bytes> {
    let section = elf.section_by_name(name)?;
    let (offset, size) = section.file_range()?;
    Some(match section.uncompressed_data().ok()? {
        std::borrow::Cow::Owned(bytes) => Bytes::Copied(bytes),
        _ => Bytes::Mapped(binary.bytes.clone(), offset as usize..(offset + size) as usize),
    })
}
