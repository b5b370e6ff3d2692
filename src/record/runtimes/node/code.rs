//! From the words of a stack frame to the functions that run in it, each with its position.

use super::heap::{ELEMENTS, Heap, Value, words};
use super::layout::Layout;
use super::positions::{Exits, Position, bytecode_at, position_at};

/// A function, as its `SharedFunctionInfo`, and how far into its script it has got.
#[derive(Clone, Copy)]
pub struct Call {
    pub shared: Value,
    pub offset: Option<u32>,
}

/// Machine code that V8 compiled.
struct Compiled {
    code: Value,
    /// Of the address that it was found by, from its first instruction.
    offset: u64,
}

#[derive(Clone)]
pub struct Engine {
    pub heap: Heap,
    pub layout: Layout,
}

impl Engine {
    /// What all closures of a function share. None if the value is no function.
    pub fn shared_of(&self, function: Value) -> Option<Value> {
        self.heap.type_of(function).filter(|kind| self.layout.types.functions.contains(kind))?;
        self.heap.field(function, self.layout.function_shared)
    }

    /// Whether an object that had these two words was a function. One that the collector was copying had
    /// its new address in place of its map.
    pub fn was_function(&self, map: Value, shared: Value) -> bool {
        match map.is_object() {
            true => self.heap.type_in(map).is_some_and(|kind| self.layout.types.functions.contains(&kind)),
            false => self.heap.is(shared, self.layout.types.shared),
        }
    }

    /// None for a built-in function. Under a debugger or coverage, Node 20 has a record in between.
    pub fn script_of(&self, shared: Value) -> Option<Value> {
        const DEBUG_INFO_SCRIPT: u64 = 24;
        let is_script = |value: &Value| self.heap.is(*value, self.layout.types.script);
        let held = self.heap.field(shared, self.layout.shared_script)?;
        Some(held).filter(is_script).or_else(|| self.heap.field(held, DEBUG_INFO_SCRIPT).filter(is_script))
    }

    /// An interpreted call. The interpreter counts its offset from the tagged address of the bytecode.
    pub fn interpreted(&self, shared: Value, bytecode: Value, offset: Value) -> Option<Call> {
        let offset = i64::from(offset.integer()?) + 1 - self.layout.bytecode_start as i64;
        self.heap.is(bytecode, self.layout.types.bytecode).then(|| self.in_bytecode(shared, bytecode, offset))
    }

    fn in_bytecode(&self, shared: Value, bytecode: Value, offset: i64) -> Call {
        let table = self.table(bytecode, self.layout.bytecode_positions);
        Call { shared, offset: table.and_then(|table| self.position(&table, offset)?.offset()) }
    }

    fn table(&self, owner: Value, field: u64) -> Option<Vec<u8>> {
        self.heap.content(self.heap.field(owner, field)?, ELEMENTS)
    }

    fn position(&self, table: &[u8], offset: i64) -> Option<Position> {
        position_at(table, offset, if self.layout.version < 14 { 1 } else { 2 })
    }

    /// A function's bytecode, which its baseline code holds once it has some.
    pub fn bytecode_of(&self, shared: Value) -> Option<Value> {
        let data = self.heap.field(shared, 8)?;
        match self.heap.is(data, self.layout.types.code) {
            true => self.heap.field(data, self.layout.code_data),
            false => Some(data),
        }
    }

    /// The calls at an address in compiled code, outermost first. None if that is not this function's code.
    pub fn compiled(&self, shared: Value, address: u64, lowest: u64) -> Option<Vec<Call>> {
        let Compiled { code, offset } = self.find_code(address, lowest)?;
        let data = self.heap.field(code, self.layout.code_data)?;
        let table = self.table(code, self.layout.code_data + 8)?;
        if !self.heap.is(data, self.layout.types.bytecode) {
            let position =
                self.before_exit(data, address, offset).and_then(|at| self.position(&table, at as i64));
            return self.optimised(shared, data, position.unwrap_or_default());
        }
        self.bytecode_of(shared).filter(|&bytecode| bytecode == data)?;
        let bytecode = self.heap.content(data, self.layout.bytecode_start)?;
        let offset = bytecode_at(&table, offset, &bytecode, &self.layout.bytecode_sizes);
        Some(vec![offset.map_or(Call { shared, offset: None }, |at| self.in_bytecode(shared, data, at))])
    }

    /// The offset of an address in optimised code, or that of the call if it only leads to an exit.
    fn before_exit(&self, data: Value, address: u64, offset: u64) -> Option<u64> {
        /// More than the exits and safe points of the largest function take.
        const TABLE_BYTES: usize = 64 << 10;
        let number =
            |index| u64::try_from(self.heap.element(data, self.layout.deopt_exits + index)?.integer()?).ok();
        // A caller's address is its return address less one.
        let Some(start) = number(0).filter(|start| (1..=offset + 1).contains(start)) else {
            return Some(offset);
        };
        let (others, after_calls) = (number(1)?, number(2)?);
        let mut following = vec![0; TABLE_BYTES];
        let length = self.heap.fill(address, &mut following);
        let exits = Exits { start, after_calls: others..others + after_calls };
        Some(exits.original_return(offset + 1, &following[..length])? - 1)
    }

    fn optimised(&self, shared: Value, data: Value, mut position: Position) -> Option<Vec<Call>> {
        let Engine { heap, layout } = self;
        let owner = heap.element(data, layout.deopt_shared)?;
        // Newer versions wrap it.
        if owner != shared && heap.field(owner, 8)? != shared {
            return None;
        }
        let (mut calls, mut inlinings) = (Vec::new(), Vec::new());
        if position.inlining().is_some() {
            inlinings = heap.content(heap.element(data, layout.deopt_inlinings)?, ELEMENTS)?;
        }
        // Each inlining is the position of the call, and the index of the callee among the literals.
        let inlinings = inlinings.as_chunks::<16>().0;
        while let Some(index) = position.inlining().filter(|_| calls.len() < inlinings.len()) {
            let mut fields = words(inlinings.get(index)?);
            let (call, callee) = fields.next().zip(fields.next())?;
            let callee = match u64::try_from(callee.0 as i32) {
                Ok(index) => {
                    Value::at(heap.element(heap.element(data, layout.deopt_literals)?, index)?.offset(0))
                }
                Err(_) => shared,
            };
            calls.push(Call { shared: callee, offset: position.offset() });
            position = Position(call.0);
        }
        calls.push(Call { shared, offset: position.offset() });
        calls.reverse();
        Some(calls)
    }

    /// Searches back for the header of the instructions: a map, and a `Code` that points back at it. The
    /// function's own `Code` will not do, since a frame may run code that was made for one of its loops,
    /// or has been replaced.
    fn find_code(&self, address: u64, lowest: u64) -> Option<Compiled> {
        const CODE_INSTRUCTIONS: u64 = 32;
        for reach in [4 << 10, 64 << 10, 2 << 20] {
            let start = address.saturating_sub(reach).max(lowest) & !7;
            let bytes = self.heap.bytes(start, address.checked_sub(start)? & !7)?;
            let pairs = words(&bytes).zip(words(&bytes).skip(1)).enumerate().rev();
            for (index, (_, code)) in pairs.filter(|(_, (map, code))| map.is_object() && code.is_object()) {
                let header = start + 8 * index as u64;
                if self.heap.field(code, CODE_INSTRUCTIONS) == Some(Value::at(header)) {
                    let offset = (address - header).checked_sub(self.layout.instructions_start)?;
                    return Some(Compiled { code, offset });
                }
            }
        }
        None
    }
}
