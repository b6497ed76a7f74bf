//! The frames of the running turn, which lie end to end in one vector of values.
//!
//! A new frame is not cleared, and a dead value stays in its slot, so the collector visits every slot of every frame.
//! That is sound because each collection also drops whatever lies above the frames: so all that the vector holds was
//! either visited by the last collection or written since.

use pit_abi::Value;
use pit_runtime::Fault;

use crate::code::{Code, Distance, Input, Instruction, Slot};

/// The language promises 100,000 nested calls, and a call of a function that has a handler takes two frames.
const DEPTH_LIMIT: usize = 1 << 19;
/// Two gibibytes, for recursion with huge frames.
const SLOT_LIMIT: usize = 1 << 28;
/// How many slots to add beyond what a call needs, so that most calls find room.
const HEADROOM: usize = 64;

/// The running function's place in its code and on the stack.
///
/// The interpreter keeps one in registers. It is good until the stack next gives out another, and its methods take only
/// the inputs, slots and distances of its own code.
#[derive(Clone, Copy)]
pub(crate) struct Cursor {
    pub code: &'static Code,
    next: *const Instruction,
    frame: *mut Value,
    constants_end: *const Value,
}

impl Cursor {
    #[inline(always)]
    fn new(code: &'static Code, next: *const Instruction, frame: *mut Value) -> Self {
        Self { code, next, frame, constants_end: code.constants.as_ptr_range().end }
    }

    #[inline(always)]
    pub fn fetch(&mut self) -> &'static Instruction {
        // SAFETY: code is immortal, its jumps land on its own instructions, and its last one never falls through.
        let instruction = unsafe { &*self.next };
        self.jump(1);
        instruction
    }

    #[inline(always)]
    pub fn jump(&mut self, distance: Distance) {
        self.next = self.next.wrapping_offset(distance as isize);
    }

    #[inline(always)]
    pub fn read(&self, input: Input) -> Value {
        let base = std::hint::select_unpredictable(input.0 < 0, self.constants_end, self.frame.cast_const());
        // SAFETY: an input is one of its code's constants or slots, and the stack has room for the whole frame.
        unsafe { *base.offset(input.0 as isize) }
    }

    #[inline(always)]
    pub fn read_all(self, inputs: &[Input]) -> impl ExactSizeIterator<Item = Value> {
        inputs.iter().map(move |&input| self.read(input))
    }

    #[inline(always)]
    pub fn write(&self, slot: Slot, value: Value) {
        // SAFETY: as for `read`.
        unsafe { *self.frame.add(slot.0 as usize) = value }
    }

    #[inline(always)]
    fn frame_end(&self) -> *mut Value {
        self.frame.wrapping_add(self.code.frame_size)
    }

    #[inline(always)]
    pub fn place(&self) -> ProgramPoint {
        ProgramPoint { code: self.code, next: self.next }
    }
}

/// An instruction that has begun to run.
#[derive(Clone, Copy)]
pub(crate) struct ProgramPoint {
    pub code: &'static Code,
    next: *const Instruction,
}

impl ProgramPoint {
    /// The operation that the instruction came from.
    pub fn pc(self) -> u32 {
        self.code.pcs[(self.next.addr() - self.code.instructions.as_ptr().addr()) / size_of::<Instruction>() - 1]
    }
}

/// A call that is waiting for its result.
struct Caller {
    place: ProgramPoint,
    result: Slot,
}

/// Each thread has one, which serves every turn that it runs.
#[derive(Default)]
pub(crate) struct Stack {
    values: Vec<Value>,
    callers: Vec<Caller>,
}

impl Stack {
    /// Starts a turn with one frame, all null.
    pub fn start(&mut self, code: &'static Code) -> Cursor {
        self.callers.clear();
        self.values.clear();
        self.values.resize(code.frame_size, Value::NULL);
        Cursor::new(code, code.instructions.as_ptr(), self.values.as_mut_ptr())
    }

    /// Adds a frame above the caller's. The stack may move, and then the caller's cursor moves with it.
    #[inline(always)]
    pub fn push(&mut self, caller: &mut Cursor, result: Slot, code: &'static Code) -> Result<Cursor, Fault> {
        if !self.has_room(caller.frame_end(), code) || self.callers.len() == self.callers.capacity() {
            let slots = caller.code.frame_size + code.frame_size;
            caller.frame = self.grow(caller.frame, slots).ok_or(Fault::STACK_OVERFLOW)?;
        }
        // SAFETY: `grow` leaves room for another caller.
        unsafe { std::hint::assert_unchecked(self.callers.len() != self.callers.capacity()) };
        self.callers.push(Caller { place: caller.place(), result });
        Ok(Cursor::new(code, code.instructions.as_ptr(), caller.frame_end()))
    }

    /// Gives the top frame to other code.
    #[inline(always)]
    pub fn replace(&mut self, top: Cursor, code: &'static Code) -> Result<Cursor, Fault> {
        let mut frame = top.frame;
        if !self.has_room(frame, code) {
            frame = self.grow(frame, code.frame_size).ok_or(Fault::STACK_OVERFLOW)?;
        }
        Ok(Cursor::new(code, code.instructions.as_ptr(), frame))
    }

    /// Removes the top frame, and hands its result to its caller, if it has one.
    #[inline(always)]
    pub fn pop(&mut self, top: Cursor, value: Value) -> Option<Cursor> {
        let Caller { place: ProgramPoint { code, next }, result } = self.callers.pop()?;
        let caller = Cursor::new(code, next, top.frame.wrapping_sub(code.frame_size));
        caller.write(result, value);
        Some(caller)
    }

    /// What each frame is doing, from the top down.
    pub fn places(&self, top: Cursor) -> impl Iterator<Item = ProgramPoint> {
        std::iter::once(top.place()).chain(self.callers.iter().rev().map(|caller| caller.place))
    }

    /// Drops what lies above the top frame, as each collection must.
    #[inline(always)]
    pub fn trim(&mut self, top: Cursor) {
        self.values.truncate(self.index_of(top.frame_end()));
    }

    pub fn visit(&mut self, visit: &mut dyn FnMut(&mut Value)) {
        // Borrowing the values as a slice would invalidate the cursor's pointer to them.
        let values = self.values.as_mut_ptr();
        // SAFETY: each index is below the length.
        (0..self.values.len()).for_each(|index| visit(unsafe { &mut *values.add(index) }));
    }

    #[inline(always)]
    fn has_room(&self, frame: *mut Value, code: &Code) -> bool {
        frame.wrapping_add(code.frame_size).cast_const() <= self.values.as_ptr().wrapping_add(self.values.len())
    }

    /// Makes room for another caller, and for so many slots from `frame` on. Gives the frame's new address.
    #[cold]
    #[inline(never)]
    fn grow(&mut self, frame: *mut Value, slots: usize) -> Option<*mut Value> {
        let start = self.index_of(frame);
        if self.callers.len() >= DEPTH_LIMIT || start + slots > SLOT_LIMIT {
            return None;
        }
        self.callers.reserve(1);
        self.values.resize(self.values.len().max(start + slots + HEADROOM), Value::NULL);
        Some(self.values.as_mut_ptr().wrapping_add(start))
    }

    fn index_of(&self, slot: *mut Value) -> usize {
        (slot.addr() - self.values.as_ptr().addr()) / size_of::<Value>()
    }
}
