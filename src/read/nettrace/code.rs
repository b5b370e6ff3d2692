//! From a code address to methods and lines, by the runtime's events about code. Their ids and
//! payloads are those of `ClrEtwAll.man` in dotnet/runtime.

use super::events::{Event, Provider};
use super::inlining::Inlining;
use super::modules::Modules;
use super::pdb::Search;
use crate::profile::Location;
use crate::read::cursor::Cursor;
use foldhash::HashMap;
use std::collections::BTreeMap;

const PROLOG: u32 = -2_i32 as u32;
/// From this one up, IL offsets are marks: epilog, prolog and no mapping.
const FIRST_MARK: u32 = -3_i32 as u32;
const LAST_CHUNK: u32 = 1 << 31;
/// The entry point of a precompiled method comes without a size. Few are larger than this.
const PRECOMPILED_BYTES: u32 = 256 << 10;

/// The compiled methods of one process.
#[derive(Default)]
pub struct CodeMap {
    pub modules: Modules,
    /// By start address. A method has one for each time that it was compiled.
    bodies: BTreeMap<u64, Body>,
    /// One thread sends all the events about a body in a row. This has what each sent so far.
    by_thread: HashMap<u64, Partial>,
}

#[derive(Default)]
struct Body {
    size: u32,
    method: u64,
    /// The native offset from which on the code is that of an IL offset, in order.
    offsets: Vec<(u32, u32)>,
    inlining: Inlining,
}

#[derive(Default)]
struct Partial {
    latest_start: u64,
    /// At the end of a session, a method's offsets come before its body.
    early_offsets: Option<(u64, Vec<(u32, u32)>)>,
    inlining_chunks: Vec<u8>,
}

impl CodeMap {
    pub fn new(search: Search) -> Self {
        CodeMap { modules: Modules::new(search), ..CodeMap::default() }
    }

    /// Learns from an event about code and ignores any other. `None` if the event is damaged.
    pub fn absorb(&mut self, event: &Event) -> Option<()> {
        use Provider::{Rundown, Runtime, RuntimePrivate};
        let (thread, payload) = (event.thread.thread, event.payload);
        match (event.kind.provider, event.kind.id) {
            (Runtime, 152) | (Rundown, 153 | 154) => self.modules.add_module(payload)?,
            (Runtime, 15) => self.modules.add_types(payload)?,
            (Runtime, 72) => self.modules.add_details(payload)?,
            (Runtime, 143) | (Rundown, 143 | 144) => self.add_body(thread, payload)?,
            (Runtime, 159) => self.add_entry_point(payload)?,
            (Runtime, 190) | (Rundown, 149) => {
                let (method, offsets) = read_offsets(payload)?;
                if let Some(body) = self.latest_body(thread, method) {
                    body.offsets = offsets;
                }
            }
            (Rundown, 150) => {
                self.by_thread.entry(thread).or_default().early_offsets = Some(read_offsets(payload)?)
            }
            (RuntimePrivate, 189) => self.add_inlining(thread, payload)?,
            _ => {}
        }
        Some(())
    }

    /// From `MethodLoadVerbose`.
    fn add_body(&mut self, thread: u64, mut payload: Cursor) -> Option<()> {
        let (method, module, start, size) = (payload.u64()?, payload.u64()?, payload.u64()?, payload.u32()?);
        let (token, _flags) = (payload.u32()?, payload.u32()?);
        self.modules.add_name(method, &mut payload)?;
        self.modules.add_token(method, module, token);
        let body = self.bodies.entry(start).or_default();
        // A rundown tells again of bodies that are known in more detail.
        if (body.method, body.size) != (method, size) {
            *body = Body { size, method, ..Body::default() };
        }
        let partial = self.by_thread.entry(thread).or_default();
        partial.latest_start = start;
        if let Some((_, offsets)) = partial.early_offsets.take().filter(|&(owner, _)| owner == method) {
            body.offsets = offsets;
        }
        Some(())
    }

    /// From `R2RGetEntryPoint`, whose address is 0 if the method is not precompiled.
    fn add_entry_point(&mut self, mut payload: Cursor) -> Option<()> {
        let method = payload.u64()?;
        self.modules.add_name(method, &mut payload)?;
        if let start @ 1.. = payload.u64()? {
            self.bodies.entry(start).or_insert(Body { size: PRECOMPILED_BYTES, method, ..Body::default() });
        }
        Some(())
    }

    /// From `JittedMethodRichDebugInfo`.
    fn add_inlining(&mut self, thread: u64, mut payload: Cursor) -> Option<()> {
        let (_runtime, method, _versions) = (payload.u16()?, payload.u64()?, payload.bytes(16)?);
        let (chunk, size) = (payload.u32()?, payload.u32()?);
        let chunks = &mut self.by_thread.entry(thread).or_default().inlining_chunks;
        chunks.extend(payload.bytes(size)?);
        if chunk & LAST_CHUNK != 0 {
            // It is incomplete if the session began, or dropped events, between two chunks.
            let inlining = Inlining::read(Cursor(&std::mem::take(chunks))).unwrap_or_default();
            if let Some(body) = self.latest_body(thread, method) {
                body.inlining = inlining;
            }
        }
        Some(())
    }

    fn latest_body(&mut self, thread: u64, method: u64) -> Option<&mut Body> {
        self.bodies.get_mut(&self.by_thread.get(&thread)?.latest_start).filter(|body| body.method == method)
    }

    /// The method at the instruction that holds `address`, and then the calls inlined there, or
    /// nothing. For a caller, give the return address less one.
    pub fn locate(&self, address: u64) -> Vec<Location<'_>> {
        let body = self.bodies.range(..=address).next_back();
        let Some((start, body)) = body.filter(|&(start, body)| address - start < body.size.into()) else {
            return Vec::new();
        };
        let native = (address - start) as u32;
        let passed = body.offsets.partition_point(|&(from, _)| from <= native);
        let compiled = (body.method, body.offsets[..passed].last().map(|&(_, il)| il));
        let call_offset = |caller, inlined: &[u64], callee| self.modules.call_offset(caller, inlined, callee);
        let chain = body.inlining.at(native, call_offset).chain([compiled]);
        let mut frames: Vec<_> = chain.filter_map(|(method, il)| self.modules.location(method, il)).collect();
        frames.reverse();
        frames
    }
}

/// From `MethodILToNativeMap`: the method and its offsets.
fn read_offsets(mut payload: Cursor) -> Option<(u64, Vec<(u32, u32)>)> {
    let (method, _version, _extent, count) = (payload.u64()?, payload.u64()?, payload.u8()?, payload.u16()?);
    let mut il_column = Cursor(payload.bytes(4 * usize::from(count))?);
    let mut offsets = Vec::new();
    for _ in 0..count {
        match (payload.u32()?, il_column.u32()?) {
            (native, PROLOG) => offsets.push((native, 0)),
            // Code without a statement of its own counts with the statement before it.
            (_, FIRST_MARK..) => {}
            offset => offsets.push(offset),
        }
    }
    offsets.sort_by_key(|&(native, _)| native);
    Some((method, offsets))
}
