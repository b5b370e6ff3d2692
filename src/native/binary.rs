//! One ELF executable or library.

use super::call_frames::CallFrames;
use super::processor::ARCHITECTURE;
use blazesym::Mmap;
use object::read::elf::ElfFile64;
use object::{Object, ObjectSection, ObjectSegment, ObjectSymbol};
use std::cell::OnceCell;
use std::io;
use std::ops::Range;
use std::path::Path;

pub(super) type Elf<'a> = ElfFile64<'a>;

/// A part of the file that the loader maps.
pub(super) struct Segment {
    pub offset: u64,
    pub size: u64,
    pub address: u64,
    executable: bool,
}

/// An ELF file for this machine. Its addresses are those that the linker gave it.
pub struct Binary {
    pub(super) bytes: Mmap,
    segments: Vec<Segment>,
    entry: u64,
    is_go: bool,
    call_frames: OnceCell<CallFrames>,
}

impl Binary {
    pub fn open(path: &Path) -> io::Result<Binary> {
        let bytes = Mmap::builder().open(path).map_err(io::Error::other)?;
        let elf = Elf::parse(&*bytes).map_err(io::Error::other)?;
        if elf.architecture() != ARCHITECTURE {
            return Err(io::Error::other("it is for another processor"));
        }
        let segments = elf.segments().map(|segment| {
            let (offset, size) = segment.file_range();
            Segment {
                offset,
                size,
                address: segment.address(),
                executable: segment.permissions().executable(),
            }
        });
        let (segments, entry) = (segments.collect(), elf.entry());
        let is_go = elf.section_by_name(".go.buildinfo").is_some();
        Ok(Binary { bytes, segments, entry, is_go, call_frames: OnceCell::new() })
    }

    pub(super) fn elf(&self) -> Elf<'_> {
        Elf::parse(&*self.bytes).expect("it was parsed when it was opened")
    }

    pub fn build_id(&self) -> Option<&[u8]> {
        self.elf().build_id().ok()?
    }

    pub fn is_go(&self) -> bool {
        self.is_go
    }

    pub fn is_rust(&self) -> bool {
        let comment = self.elf().section_by_name(".comment").and_then(|section| section.data().ok());
        comment.is_some_and(|comment| memchr::memmem::find(comment, b"rustc").is_some())
    }

    /// The extent of each symbol in either symbol table that `wanted` accepts.
    pub fn symbols(&self, wanted: impl Fn(&str) -> bool) -> Vec<(&str, Range<u64>)> {
        let elf = self.elf();
        let extents =
            elf.symbols().chain(elf.dynamic_symbols()).filter(|symbol| !symbol.is_undefined()).filter_map(
                |symbol| {
                    let name = symbol.name().ok().filter(|name| wanted(name))?;
                    Some((name, symbol.address()..symbol.address().checked_add(symbol.size())?))
                },
            );
        extents.collect()
    }

    /// The address of the byte at an offset in the file.
    pub fn address_at(&self, offset: u64) -> Option<u64> {
        self.segments.iter().find_map(|segment| {
            let within = offset.checked_sub(segment.offset).filter(|&within| within < segment.size)?;
            segment.address.checked_add(within)
        })
    }

    /// The first executable segment that ends after an offset in the file.
    pub(super) fn code_after(&self, offset: u64) -> Option<&Segment> {
        let mut code = self.segments.iter().filter(|segment| segment.executable);
        code.find(|segment| offset < segment.offset.saturating_add(segment.size))
    }

    /// The file's bytes from an address to the end of its segment.
    pub(super) fn bytes_at(&self, address: u64) -> &[u8] {
        let rest = self.segments.iter().find_map(|segment| {
            let whole = self.bytes.get(segment.offset as usize..)?.get(..segment.size as usize)?;
            whole.get(address.checked_sub(segment.address)? as usize..).filter(|rest| !rest.is_empty())
        });
        rest.unwrap_or_default()
    }

    /// Whether this is the start-up code, which has no caller but often does not say so.
    pub(super) fn is_entry(&self, address: u64) -> bool {
        self.entry != 0 && address.wrapping_sub(self.entry) < 96
    }

    /// Reads the unwind tables now, which the first stack through this binary would otherwise do.
    pub fn prepare(&self) {
        self.call_frames();
    }

    pub(super) fn call_frames(&self) -> &CallFrames {
        self.call_frames.get_or_init(|| CallFrames::of(self))
    }
}
