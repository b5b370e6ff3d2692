//! The Java frames on one thread's stack: interpreted ones by their frame pointers, compiled ones
//! by their sizes, and past the JVM's own code by the anchors that it leaves.

use super::code_cache::{Blob, CodeCache};
use super::compiled::{Compiled, Scopes};
use super::methods::{Bytecode, JavaFrame, Methods};
use super::numbers::Encoding;
use super::threads::Threads;
use super::vm_structs::{Lacks, VmStructs};
use crate::native::{Cursor, Memory, Outcome, Registers};
use crate::record::runtimes::fields::Fields;
use foldhash::HashMap;

/// How many words of a frame of unknown size are searched for its return address.
const SEARCHED_WORDS: u64 = 48;

// The slots of an interpreted frame, in words from its frame pointer.
const CALLER_SP_SLOT: i64 = -1;
const METHOD_SLOT: i64 = -3;
const BYTECODE_SLOT: i64 = if cfg!(target_arch = "x86_64") { -8 } else { -9 };

pub struct Walker {
    pub threads: Threads,
    pub methods: Methods,
    pub code: CodeCache,
    compiled: Compiled,
    /// Where a call from the JVM into Java returns to, and the slot of that frame's wrapper.
    call_stub_return: u64,
    wrapper_slot: i64,
    /// By [`Cursor::address`].
    spots: HashMap<u64, Spot>,
}

/// An address in a compiled method.
struct Spot {
    blob: Blob,
    compile_id: u64,
    scopes: Scopes,
}

/// What lies beyond a frame.
#[derive(Clone, Copy)]
enum Beyond {
    Caller(Registers),
    /// A caller of the JVM or of a stub. Such a call need not be a recorded one.
    CallerOfRuntime(Registers),
    Nothing,
}

impl Walker {
    /// `None` while the JVM is starting.
    pub fn new(structs: &VmStructs, memory: &mut dyn Memory) -> Result<Option<Walker>, Lacks> {
        let encoding = Encoding::of(structs, memory)?;
        let call_stub_return = memory.pointer(structs.get("StubRoutines::_call_stub_return_address")?, 0);
        let Some((code, call_stub_return)) = CodeCache::read(structs, memory)?.zip(call_stub_return) else {
            return Ok(None);
        };
        Ok(Some(Walker {
            threads: Threads::new(structs)?,
            methods: Methods::new(structs, encoding, memory)?,
            code,
            compiled: Compiled::new(structs, encoding)?,
            call_stub_return,
            wrapper_slot: structs.get("frame::entry_frame_call_wrapper_offset")? as i64,
            spots: HashMap::default(),
        }))
    }

    /// The frames, innermost first, from a place in generated code. A thread can be interrupted where
    /// its frame is half built, so several callers are tried, and the first that leads to the outer
    /// end is taken.
    pub fn walk(&mut self, top: Cursor, memory: &mut dyn Memory) -> (Vec<JavaFrame>, Outcome) {
        self.methods.forget_unloaded(memory);
        let mut frames = Vec::with_capacity(64);
        let declared = self.step(top, false, &mut frames, memory);
        let own = frames.len();
        if declared.and_then(|beyond| self.walk_callers(beyond, &mut frames, memory)).is_some() {
            return (frames, Outcome::Whole);
        }
        let reached = frames.clone();
        let words = if top.interrupted || declared.is_none() { SEARCHED_WORDS } else { 0 };
        for guess in (0..words).flat_map(|word| [(word, false), (word, true)]) {
            frames.truncate(own);
            let caller = self.guess_caller(top.registers, guess, memory);
            let caller = caller.map(if own == 0 { Beyond::CallerOfRuntime } else { Beyond::Caller });
            if caller.and_then(|caller| self.walk_callers(caller, &mut frames, memory)).is_some() {
                return (frames, Outcome::Whole);
            }
        }
        (reached, Outcome::CutOff)
    }

    fn walk_callers(
        &mut self,
        mut beyond: Beyond,
        frames: &mut Vec<JavaFrame>,
        memory: &mut dyn Memory,
    ) -> Option<()> {
        let mut callee_sp = 0;
        while let Beyond::Caller(registers) | Beyond::CallerOfRuntime(registers) = beyond {
            // A damaged stack, or a wrong guess, could lead in a circle.
            callee_sp = Some(registers.sp).filter(|&sp| sp > callee_sp)?;
            let must_be_call = matches!(beyond, Beyond::Caller(_));
            beyond = self.step(Cursor { registers, interrupted: false }, must_be_call, frames, memory)?;
        }
        Some(())
    }

    /// Adds the Java frames at `cursor`. With `must_be_call`, an address where no call ends is refused.
    fn step(
        &mut self,
        cursor: Cursor,
        must_be_call: bool,
        frames: &mut Vec<JavaFrame>,
        memory: &mut dyn Memory,
    ) -> Option<Beyond> {
        let Registers { pc, fp, .. } = cursor.registers;
        if pc == self.call_stub_return {
            let wrapper = slot(fp?, self.wrapper_slot, memory)?;
            return Some(
                self.threads
                    .java_frame_before(wrapper, memory)
                    .map_or(Beyond::Nothing, Beyond::CallerOfRuntime),
            );
        }
        if self.code.interpreter.contains(&pc) {
            return self.step_interpreted(cursor, frames, memory);
        }
        let known = self.known_blob(cursor.address(), memory);
        let blob = known.or_else(|| self.code.blob(cursor.address(), memory))?;
        if !blob.is_method {
            return stub_caller(cursor, blob, memory)
                .filter(|_| !must_be_call || blob.frame_bytes > 0)
                .map(Beyond::CallerOfRuntime);
        }
        let address = if known.is_some() { cursor.address() } else { self.read_spot(cursor, blob, memory)? };
        let scopes = &self.spots.get(&address).filter(|spot| spot.scopes.is_exact || !must_be_call)?.scopes;
        frames.extend(&scopes.frames);
        compiled_caller(cursor, blob, memory).map(Beyond::Caller)
    }

    /// The method that an address was read in, if it is still there.
    fn known_blob(&self, address: u64, memory: &mut dyn Memory) -> Option<Blob> {
        let &Spot { blob, compile_id, .. } = self.spots.get(&address)?;
        let is_there =
            !self.code.is_freed(blob, memory) && self.compiled.id(blob.address, memory) == Some(compile_id);
        is_there.then_some(blob)
    }

    /// Gives the spot's address, which is not the cursor's in a frame that is to be deoptimised.
    fn read_spot(&mut self, cursor: Cursor, blob: Blob, memory: &mut dyn Memory) -> Option<u64> {
        let address = match self.compiled.original_pc_offset(blob.address, cursor.registers.pc, memory) {
            Some(offset) => memory.field(cursor.registers.sp, offset)?.wrapping_sub(1),
            None => cursor.address(),
        };
        let scopes = self.compiled.scopes(blob.address, address, &mut self.methods, memory)?;
        self.spots
            .insert(address, Spot { blob, compile_id: self.compiled.id(blob.address, memory)?, scopes });
        Some(address)
    }

    fn step_interpreted(
        &mut self,
        cursor: Cursor,
        frames: &mut Vec<JavaFrame>,
        memory: &mut dyn Memory,
    ) -> Option<Beyond> {
        let fp = cursor.registers.fp.filter(|&fp| fp > cursor.registers.sp)?;
        // While a method runs, its place is in a register, and the slot has that of its last call.
        let bytecode = match cursor.interrupted {
            true => Bytecode::Unknown,
            false => Bytecode::Address(slot(fp, BYTECODE_SLOT, memory)?),
        };
        frames.push(self.methods.frame(slot(fp, METHOD_SLOT, memory)?, bytecode, memory)?);
        let caller = caller_of_record(fp, memory)?;
        Some(Beyond::Caller(Registers { sp: slot(fp, CALLER_SP_SLOT, memory)?, ..caller }))
    }

    /// The caller if this word of the frame is the return address, with the caller's frame pointer
    /// either still in its register or saved just below.
    fn guess_caller(
        &self,
        callee: Registers,
        (word, is_saved): (u64, bool),
        memory: &mut dyn Memory,
    ) -> Option<Registers> {
        let record = callee.sp.wrapping_add(8 * word).wrapping_sub(8);
        let caller = caller_of_record(record, memory).filter(|caller| self.code.contains(caller.pc))?;
        Some(if is_saved { caller } else { Registers { fp: callee.fp, ..caller } })
    }
}

fn slot(fp: u64, index: i64, memory: &mut dyn Memory) -> Option<u64> {
    memory.word(fp.wrapping_add_signed(8 * index))
}

/// Every frame ends with its caller's frame pointer and the return address.
fn caller_of_record(record: u64, memory: &mut dyn Memory) -> Option<Registers> {
    Some(Registers {
        fp: memory.word(record),
        pc: memory.field(record, 8)?,
        sp: record.wrapping_add(16),
        lr: None,
    })
}

fn compiled_caller(cursor: Cursor, blob: Blob, memory: &mut dyn Memory) -> Option<Registers> {
    let record = || Some(cursor.registers.sp.wrapping_add(blob.frame_bytes.checked_sub(16)?));
    caller_at_edge(cursor, memory).or_else(|| caller_of_record(record()?, memory))
}

/// A stub of no declared size has either no frame or a frame pointer.
fn stub_caller(cursor: Cursor, blob: Blob, memory: &mut dyn Memory) -> Option<Registers> {
    let Registers { sp, fp, .. } = cursor.registers;
    let by_pointer = |memory| caller_of_record(fp.filter(|&fp| fp.wrapping_sub(sp) < 4096)?, memory);
    match blob.frame_bytes {
        0 if cursor.interrupted => None,
        0 => by_pointer(memory),
        _ => compiled_caller(cursor, blob, memory),
    }
}

/// The caller of compiled code that was interrupted before it had its frame, or after.
fn caller_at_edge(cursor: Cursor, memory: &mut dyn Memory) -> Option<Registers> {
    const PUSH_RBP: u8 = 0x55;
    const POP_RBP: u8 = 0x5d;
    let Cursor { registers: callee, interrupted: true } = cursor else { return None };
    if cfg!(not(target_arch = "x86_64")) {
        return None;
    }
    // A whole frame keeps the stack aligned, and a return address alone does not.
    if callee.sp % 16 == 8 {
        return Some(Registers { pc: memory.word(callee.sp)?, sp: callee.sp.wrapping_add(8), ..callee });
    }
    match memory.word(callee.pc.wrapping_sub(1))?.to_le_bytes() {
        // The instruction after the push is `sub rsp`.
        [PUSH_RBP, 0x48, 0x81 | 0x83, 0xec, ..] | [_, POP_RBP, ..] => caller_of_record(callee.sp, memory),
        _ => None,
    }
}
