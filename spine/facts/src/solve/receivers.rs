//! What a method knows of the record that it was read from, when that is also one of its arguments.
//!
//! ```text
//! arrfor(things, thing => thing.draw(thing))
//! ```
//!
//! `things` may hold records of many sorts, and other values too. A circle's `draw` runs only if reading `thing.draw` gave
//! it, so its argument is a record from a site where that can be so. The other sites stay out of the method, and
//! do not get the keys that it stores.

use std::ops::Range;

use pit_abi::Kinds;
use pit_spine::Body;
use pit_unit_format::{Opcode, Operand, Source};
use smallvec::SmallVec;

use super::heap::Heap;
use super::state::Visit;
use crate::fact::Fact;
use crate::ids::SiteId;
use crate::sets::Members;
use crate::site::SiteKind;

/// How many operations apart two reads of one place may be, and still be seen to give the same.
const DISTANCE_LIMIT: u32 = 24;
/// How many pairs of reads one comparison may look into.
const PAIR_LIMIT: u32 = 16;

/// The argument of a call that its callee was read from.
pub(super) struct Receiver {
    pub position: usize,
    /// What it may be besides a record of a known site. Of the other kinds, only a proxy has members.
    others: Fact,
    /// Each of its sites, with what the read gives there.
    methods: SmallVec<[(SiteId, Fact); 4]>,
}

impl Heap {
    /// That of a `call`, unless there is nothing to learn of it.
    pub fn receiver(&mut self, visit: &Visit<'_>, operands: &[Operand]) -> Option<Receiver> {
        let (body, Source::Result(read)) = (visit.body, operands[0].source()) else { return None };
        matches!(body.code.ops[read as usize].opcode(), Opcode::Method | Opcode::Get).then_some(())?;
        let &[container, key] = body.code.operands(read) else { return None };
        let key = body.text(key)?;
        let position =
            operands[1..].iter().position(|&argument| are_same(body, argument, container, &mut (0..PAIR_LIMIT)))?;
        let (fact, callee) = (visit.walk.operand(operands[1 + position]), visit.walk.result(read));
        if callee.is(Kinds::FUNCTION) && self.sets.members(callee.sites).len() < 2 {
            return None;
        }
        let unknown = Fact::of(fact.unknown() & Kinds::RECORD);
        let others = self.join(fact.only(Kinds::FUNCTION), unknown);
        let sites = self.members(fact, SiteKind::Record).into_iter();
        let methods = sites.map(|site| (site, self.read_field(self.object(site), Some(key)))).collect();
        Some(Receiver { position, others, methods })
    }

    /// What the receiver may be if the call runs one of the target's functions.
    pub fn narrowed(&mut self, receiver: &Receiver, target: SiteId) -> Fact {
        let function = |site: SiteId| self.is_of_one_function(site).then(|| self.nodes[site].origin.function);
        let may_be_target = |site: SiteId| function(site).zip(function(target)).is_none_or(|(its, other)| its == other);
        let may_give_target = |method: Fact| {
            method.unknown().meets(Kinds::FUNCTION)
                || self.members(method, SiteKind::Function).into_iter().any(may_be_target)
        };
        let sites: Members = receiver.methods.iter().filter(|it| may_give_target(it.1)).map(|it| it.0).collect();
        let records = self.objects(&sites);
        self.join(records, receiver.others)
    }
}

/// Whether two operands surely have the same value: they are one, or read one place with no write in between.
fn are_same(body: Body<'_>, left: Operand, right: Operand, budget: &mut Range<u32>) -> bool {
    use Opcode::*;
    let (Source::Result(left), Source::Result(right)) = (left.source(), right.source()) else { return left == right };
    let (first, last, code) = (left.min(right), left.max(right), body.code);
    let [earlier, later] = [first, last].map(|pc| code.ops[pc as usize]);
    let is_read = |opcode| matches!(opcode, Get | GetCell | GetVariable);
    // None of these ends its block, or runs any of the program's code.
    let writes_nothing = |pc: u32| match code.ops[pc as usize].opcode() {
        Capture | Current | Closure | NewRecord | NewArray | Add | Subtract | Multiply | Divide | Modulo => true,
        opcode => is_read(opcode),
    };
    body.first_alike(first) == body.first_alike(last)
        || is_read(earlier.opcode())
            && (earlier.opcode, earlier.immediate) == (later.opcode, later.immediate)
            && last - first <= DISTANCE_LIMIT
            && budget.next().is_some()
            && (first..last).all(writes_nothing)
            && code
                .operands(first)
                .iter()
                .zip(code.operands(last))
                .all(|(&left, &right)| are_same(body, left, right, budget))
}
