//! Gives `[]` and `{}` room for what a profile has seen them get, so that they need not grow step by step.
//!
//! No program can see how much room a container has, so a wrong guess only wastes some memory.

use pit_abi::Kinds;
use pit_abi::helpers::Helper;
use pit_facts::{Code, ContextId, Objects, SiteKind};
use pit_profile::Hints;
use pit_spine::Origin;
use pit_unit_format::Opcode;

use super::arrays::EMPTY_CAPACITY;
use super::{Activation, Known, Lowering};
use crate::ir::{FrameId, Inst, Op, Routine, Type, Value};

/// The most room that an array is given, which bounds what a wrong guess wastes.
const ARRAY_ROOM_LIMIT: u32 = 16;
/// A record's first table has room for this many keys anyway.
const LEAST_TABLE_ROOM: u32 = 2;

/// The operation whose counts say how large a container gets, and the hints of its function. An intrinsic such as
/// `filter` serves all sorts of callers, so where it is inlined, that is the program's own call.
pub(super) type Author<'program> = (Origin, Option<&'program Hints>);

impl<'program> Lowering<'program> {
    fn author(&self) -> Author<'program> {
        self.cursor.own_call.unwrap_or((self.cursor.origin, self.cursor.hints))
    }

    /// For a context that is about to be lowered, if it is an inlined intrinsic.
    pub fn own_call(&self, id: ContextId, caller: Option<FrameId>) -> Option<Author<'program>> {
        let is_wanted = caller.is_some() && (self.function.is_guided || self.options.counters.is_some());
        (is_wanted && self.reader.signature(id).callable.is_builtin).then(|| self.author())
    }

    /// If the operation at the cursor makes an empty container.
    pub fn author_of_empty(&self, code: Code<'_>) -> Option<Author<'program>> {
        let pc = self.cursor.origin.pc;
        let is_literal = matches!(code.mcode.ops[pc as usize].opcode(), Opcode::NewArray | Opcode::NewRecord);
        (is_literal && code.mcode.operands(pc).is_empty()).then(|| self.author())
    }

    pub fn new_with_room(&mut self, activation: &Activation<'_>, pc: u32) -> Option<Value> {
        let (origin, hints) = self.author_of_empty(activation.code).filter(|_| !self.cursor.is_compact)?;
        let (room, site) = (*hints?.capacities.get(&origin.pc)?, activation.code.site(pc));
        let (Objects { kind, elements, .. }, layout) = (self.reader.objects(site), self.layout(site));
        if kind == SiteKind::Array {
            let inst = Inst::new(Op::NewArray(elements, room.min(ARRAY_ROOM_LIMIT) as u8), Type::Reference, &[]);
            let is_worthwhile = room > EMPTY_CAPACITY.into() && room <= 2 * ARRAY_ROOM_LIMIT;
            return is_worthwhile.then(|| self.emit(Inst { kinds: Kinds::ARRAY, ..inst }));
        }
        (layout.is_open && room > LEAST_TABLE_ROOM + layout.keys.len() as u32).then(|| {
            let empty = Known { value: self.new_record(activation, pc, &[]), fact: activation.walk.result(pc) };
            let room = self.literal(pit_abi::Value::integer(room.into()));
            self.routine(Routine::Helper(Helper::MakeRoom), &[empty, room], empty.fact)
        })
    }
}
