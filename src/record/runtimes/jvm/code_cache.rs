//! Which piece of generated code is at an address, and how large its frames are.

use super::vm_structs::{Lacks, VmStructs};
use crate::native::Memory;
use crate::record::runtimes::fields::Fields;
use std::ops::Range;

/// In a heap's segment map, each byte is the number of segments to go back, or this.
const FREE_SEGMENT: u8 = 0xff;

/// A compiled method, a stub or an adapter.
#[derive(Clone, Copy)]
pub struct Blob {
    pub address: u64,
    pub is_method: bool,
    /// With the return address. 0 for code that does not say.
    pub frame_bytes: u64,
}

struct Heap {
    code: Range<u64>,
    segment_map: u64,
    log2_segment_bytes: u64,
}

pub struct CodeCache {
    heaps: Vec<Heap>,
    pub interpreter: Range<u64>,
    block_header_bytes: u64,
    block_is_used: u64,
    name: u64,
    frame_size: u64,
}

impl CodeCache {
    /// `None` while the JVM has yet to generate its interpreter.
    pub fn read(structs: &VmStructs, memory: &mut dyn Memory) -> Result<Option<CodeCache>, Lacks> {
        let (reserved, map) = (structs.get("CodeHeap::_memory")?, structs.get("CodeHeap::_segmap")?);
        let low = structs.get("VirtualSpace::_low_boundary")?;
        let high = structs.get("VirtualSpace::_high_boundary")?;
        let log2_segment_size = structs.get("CodeHeap::_log2_segment_size")?;
        let (length, data) =
            (structs.get("GrowableArrayBase::_len")?, structs.get("GrowableArray<int>::_data")?);
        let (buffer, limit) =
            (structs.get("StubQueue::_stub_buffer")?, structs.get("StubQueue::_buffer_limit")?);
        let (heaps, interpreter) =
            (structs.get("CodeCache::_heaps")?, structs.get("AbstractInterpreter::_code")?);
        let (name, frame_size) = (structs.get("CodeBlob::_name")?, structs.get("CodeBlob::_frame_size")?);
        let block_header_bytes = structs.get("HeapBlock")?;
        let block_is_used = structs.get("HeapBlock::Header::_used")?;

        let mut read = || {
            let queue = memory.pointer(interpreter, 0)?;
            let start = memory.pointer(queue, buffer)?;
            let interpreter = start..start.wrapping_add(memory.int(queue, limit)?);
            let array = memory.pointer(heaps, 0)?;
            let (count, elements) = (memory.int(array, length)?, memory.pointer(array, data)?);
            let heap = |index: u64| {
                let heap = memory.pointer(elements, 8 * index)?;
                Some(Heap {
                    code: memory.pointer(heap, reserved + low)?..memory.pointer(heap, reserved + high)?,
                    segment_map: memory.pointer(heap, map + low)?,
                    log2_segment_bytes: memory.int(heap, log2_segment_size)? % 64,
                })
            };
            let heaps = (0..count).map(heap).collect::<Option<_>>()?;
            Some(CodeCache { heaps, interpreter, block_header_bytes, block_is_used, name, frame_size })
        };
        Ok(read())
    }

    pub fn contains(&self, address: u64) -> bool {
        self.heaps.iter().any(|heap| heap.code.contains(&address))
    }

    /// A freed blob keeps its fields, while new code fills its block from the far end.
    pub fn is_freed(&self, blob: Blob, memory: &mut dyn Memory) -> bool {
        memory.byte(blob.address - self.block_header_bytes + self.block_is_used) != Some(1)
    }

    pub fn blob(&self, address: u64, memory: &mut dyn Memory) -> Option<Blob> {
        let heap = self.heaps.iter().find(|heap| heap.code.contains(&address))?;
        let mut segment = (address - heap.code.start) >> heap.log2_segment_bytes;
        loop {
            match memory.byte(heap.segment_map.wrapping_add(segment))? {
                0 => break,
                FREE_SEGMENT => return None,
                back => segment = segment.checked_sub(back.into())?,
            }
        }
        let address = heap.code.start + (segment << heap.log2_segment_bytes) + self.block_header_bytes;
        let name = memory.pointer(address, self.name)?;
        let is_method = matches!(&memory.word(name)?.to_le_bytes(), b"nmethod\0" | b"native n");
        let frame_words = (memory.int(address, self.frame_size)? as i64).max(0);
        Some(Blob { address, is_method, frame_bytes: 8 * frame_words as u64 })
    }
}
