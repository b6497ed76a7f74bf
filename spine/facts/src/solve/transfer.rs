//! What each operation gives, and what it does to the abstract heap.

use cranelift_entity::EntityRef;
use pit_abi::natives::{Effects, Gives, rows::LONGEST};
use pit_abi::value::INTEGER_LIMIT;
use pit_abi::{Kinds, Native};
use pit_spine::{Origin, TextId};
use pit_unit_format::{Op, Opcode, Operand, Source};

use super::first_keys::{first_keys, literal_keys};
use super::heap::{Heap, Node, Part};
use super::state::{Progress, Solver, Visit};
use crate::c;
use crate::context::{Context, Link, Role};
use crate::fact::{Fact, NumberForm};
use crate::ids::SiteId;
use crate::numbers::{self, Steps};
use crate::site::{SiteKind, Traits};

/// The result of an operation that is only run for its effect.
const DONE: Fact = Fact::NULL;
const TEXT: Fact = Fact::of(Kinds::TEXT);

fn when(condition: bool, fact: Fact) -> Fact {
    if condition { fact } else { Fact::NONE }
}

impl Solver<'_> {
    /// The result of an operation that is not a terminator: nothing, if it cannot finish.
    pub fn transfer(&mut self, visit: &Visit<'_>, pc: u32) -> Fact {
        use Opcode::*;
        let (op, operands) = (visit.body.code.ops[pc as usize], visit.body.code.operands(pc));
        let operand = |index: usize| operands.get(index).map_or(Fact::NONE, |&operand| visit.walk.operand(operand));
        let (first, second) = (operand(0), operand(1));
        let both = |kinds| first.may_be(kinds) && second.may_be(kinds);
        let unless_numbers = || when(!(first.kinds | second.kinds).within(Kinds::NUMBER), Fact::NULL);
        let early = when(op.flags & Op::EARLY != 0, Fact::NULL);
        let opcode = op.opcode();
        match opcode {
            Display | Template | In | Delete | Native => {
                operands.iter().for_each(|&operand| self.heap.expose(visit.walk.operand(operand)));
            }
            Set if visit.body.text(operands[1]).and(self.own_site(visit, operands[0], NewRecord)).is_none() => {
                self.heap.expose(first.only(Kinds::RECORD))
            }
            Equal if both(Kinds::FUNCTION) => [first, second].into_iter().for_each(|it| self.heap.distinguish(it)),
            Length => self.heap.distinguish(first),
            _ => {}
        }
        match opcode {
            Jump | Branch | Return | TailCall | Disrupt => unreachable!("the walk handles terminators"),
            Parameter => self.columns.fact(visit.rows.parameters().start + op.immediate as usize),
            Phi => visit.walk.result(pc),
            Capture => {
                let closures = self.columns.fact(visit.rows.closure());
                self.heap.read_each(closures, SiteKind::Function, Part::Capture(op.immediate))
            }
            Current => self.columns.fact(visit.rows.closure()),
            Builtin | Program if let Some(site) = self.link(visit, pc).site() => self.heap.object(site),
            Builtin | Program => {
                let function = match opcode {
                    Builtin => self.spine.builtin(visit.body.module.unit.text(op.immediate)),
                    _ => self.spine.top(visit.body.import(op.immediate)),
                };
                let site = self.static_function(function);
                self.set_link(visit, pc, Link::Site(site));
                self.heap.object(site)
            }
            Import => {
                let result = self.import(visit, pc, visit.body.import(op.immediate));
                self.heap.mark(result, Traits::STONE);
                result.without(Kinds::NULL)
            }
            Regex => Fact::of(Kinds::REGEX),
            Watch => DONE,

            GetVariable if !self.options.whole_program => Fact::ANY,
            GetVariable => self.heap.read_variable(visit.body.variable(op.immediate), early.kinds),
            SetVariable => {
                if !self.options.whole_program {
                    self.heap.mark(first, Traits::ESCAPES);
                }
                self.heap.write(Heap::variable(visit.body.variable(op.immediate)), first, Some(Steps::Medium));
                DONE
            }
            NewCell => {
                let site = self.site(visit, pc, SiteKind::Cell, 1);
                self.heap.object(site)
            }
            GetCell => self.heap.read_each(first, SiteKind::Cell, Part::Contents).or(early),
            SetCell => {
                if self.own_site(visit, operands[0], NewCell).is_none() {
                    self.heap.mark(first, Traits::REPLACED);
                }
                self.heap.store_each(first, SiteKind::Cell, Part::Contents, second);
                DONE
            }
            Closure => self.closure(visit, pc, operands),
            NewArray | Reserve => {
                if is_next_row(visit, pc) {
                    let row = self.link(visit, pc - 1).site().expect("the row before has been made");
                    self.set_link(visit, pc, Link::Site(row));
                }
                let site = self.site(visit, pc, SiteKind::Array, 1);
                self.heap.add_traits(site, if opcode == NewArray { Traits::LITERAL } else { Traits::empty() });
                for &element in if opcode == NewArray { operands } else { &[] } {
                    self.heap.store(site, Part::Contents, visit.walk.operand(element));
                }
                self.made(site)
            }
            NewRecord => self.record(visit, pc, operands),
            Inherit => {
                let site = self.record_site(visit, pc);
                self.heap.add_traits(site, Traits::GENERIC);
                self.heap.store(site, Part::Prototype, first);
                self.made(site)
            }

            Add => numbers::binary(opcode, first, second).or(when(both(Kinds::TEXT), TEXT)),
            Multiply if operands[0] == operands[1] => numbers::square(first),
            Subtract | Multiply | Divide | Modulo | Power => numbers::binary(opcode, first, second),
            Min | Max if first.may_be(Kinds::ARRAY) && second.may_be(Kinds::NULL) => {
                numbers::binary(opcode, first, second).or(Fact::of(Kinds::NUMBER | Kinds::NULL))
            }
            FloorDivide | Min | Max => numbers::binary(opcode, first, second).or(unless_numbers()),
            Negate | Plus => numbers::unary(opcode, first),
            Floor | Abs => numbers::unary(opcode, first).or(unless_numbers()),
            Join | JoinSpaced => when(both(Kinds::NUMBER | Kinds::TEXT), TEXT),
            Display | Template => TEXT,

            Equal => {
                let may_differ = !numbers::different_from(first, second).is_none();
                Fact::logical(may_differ, !numbers::equal_to(first, second).is_none())
            }
            Less | LessEqual | Greater | GreaterEqual => {
                let [may_fail, may_hold] = [false, true].map(|outcome| {
                    let (swap, strict) = numbers::order(opcode, outcome);
                    let (lesser, greater) = if swap { (second, first) } else { (first, second) };
                    !numbers::ordered(lesser, greater, strict).0.is_none()
                });
                Fact::logical(may_fail, may_hold)
            }
            Not => Fact::logical(!first.truthy().is_none(), !first.falsy().is_none()),
            Is => Fact::logical(!first.is(Kinds(op.immediate as u16)), first.may_be(Kinds(op.immediate as u16))),
            In => Fact::logical(true, first.may_be(Kinds::TEXT) && second.may_be(Kinds::RECORD)),

            Length | Method => {
                let (kinds, name) = opcode.overload().expect("these opcodes have overloads");
                let usual = match opcode {
                    Length => {
                        self.heap.note_unknown_arrays(first);
                        length(first.without(kinds))
                    }
                    _ => {
                        let method = self.get(visit, operands, first.without(kinds));
                        self.heap.note_method(first, visit.body.text(operands[1]).expect("its key is a text"), method);
                        method
                    }
                };
                if !first.may_be(kinds) {
                    return usual;
                }
                let overloaded = self.overload(visit, pc, name, &[first.only(kinds), second][..operands.len()]);
                self.heap.join(usual, overloaded)
            }
            Get => self.get(visit, operands, first),
            Element => self.heap.read_element(first, true),
            Set => {
                let value = operand(2);
                let record = when(second.may_be(Kinds::TEXT), first.only(Kinds::RECORD));
                let array = when(second.may_be(Kinds::NUMBER), first.only(Kinds::ARRAY));
                match visit.body.text(operands[1]) {
                    Some(key)
                        if self.options.whole_program
                            && let Some(site) = self.own_site(visit, operands[0], NewRecord) =>
                    {
                        self.heap.fill(site, key, value);
                    }
                    key => self.heap.store_field(record, key, value),
                }
                self.heap.store_element(array, value);
                when(!record.is_none() || !array.is_none(), DONE)
            }
            Delete => {
                self.heap.store_field(first, visit.body.text(operands[1]), Fact::NULL);
                when(first.may_be(Kinds::RECORD), DONE)
            }
            Push => {
                self.heap.store_element(first, second);
                when(first.may_be(Kinds::ARRAY), DONE)
            }
            Pop => {
                self.heap.mark(first.only(Kinds::ARRAY), Traits::SHRINKS);
                self.heap.read_element(first, false)
            }

            Call | Callback | Apply => self.call(visit, pc),
            Attempt => self.attempt(visit, pc, visit.body.function(op.immediate)),
            Native => self.native(visit, pc, pit_abi::Native::ALL[op.immediate as usize]),
            CallC => c::result(visit.body.module.unit.text(operands[1].constant_index())),
            AddressC => c::address(),
        }
    }

    /// The site of an operand that this function has itself made, by such an operation.
    fn own_site(&self, visit: &Visit<'_>, operand: Operand, maker: Opcode) -> Option<SiteId> {
        let Source::Result(pc) = operand.source() else { return None };
        (visit.body.code.ops[pc as usize].opcode() == maker).then(|| self.link(visit, pc).site())?
    }

    /// The site of this operation in this context.
    fn site(&mut self, visit: &Visit<'_>, pc: u32, kind: SiteKind, place_count: u32) -> SiteId {
        self.link(visit, pc).site().unwrap_or_else(|| {
            let (site, progress) =
                (self.heap.new_site(kind, visit.origin(pc), place_count), self.progress[visit.context]);
            let node = &mut self.heap.nodes[site];
            node.salt = progress.salt.wrapping_add(pc);
            node.author = progress.outside_caller.filter(|_| kind == SiteKind::Array).unwrap_or(node.origin);
            self.set_link(visit, pc, Link::Site(site));
            site
        })
    }

    /// A new object. Only the whole-program analysis keeps track of it.
    fn made(&mut self, site: SiteId) -> Fact {
        let object = self.heap.object(site);
        if self.options.whole_program {
            return object;
        }
        self.heap.mark(object, Traits::ESCAPES);
        Fact::of(object.kinds)
    }

    fn closure(&mut self, visit: &Visit<'_>, pc: u32, captures: &[Operand]) -> Fact {
        let site = self.site(visit, pc, SiteKind::Function, captures.len() as u32);
        let function = visit.body.function(visit.body.code.ops[pc as usize].immediate);
        let (node, origin) = (&mut self.heap.nodes[site], Origin { function, pc: 0 });
        (node.origin, node.author, node.maker) = (origin, origin, visit.context.into());
        node.owner = self.progress[visit.context].owner;
        if captures.is_empty() && visit.body.is_top() && visit.loop_depth() == 0 {
            self.heap.add_traits(site, Traits::STATIC);
        }
        for (index, &capture) in captures.iter().enumerate() {
            self.heap.store(site, Part::Capture(index as u32), visit.walk.operand(capture));
        }
        self.made(site)
    }

    /// The site of a `new_record` or an `inherit`.
    fn record_site(&mut self, visit: &Visit<'_>, pc: u32) -> SiteId {
        if let Some(site) = self.link(visit, pc).site() {
            return site;
        }
        let (origin, keys) = (visit.origin(pc), self.first_keys(visit, pc));
        // A site for each inlined copy of a constructor, or for each row of a table, would overflow the sets. An empty
        // literal says nothing of what its record is for, so there the context tells its uses apart. What an intrinsic
        // makes belongs to the program's call of it, as if that were a literal.
        let is_empty = literal_keys(visit.body, Operand::result(pc)).is_empty();
        let Progress { outside_caller, owner, .. } = self.progress[visit.context];
        let site = match outside_caller {
            _ if !is_empty => {
                let entry = self.literal_sites.entry((visit.body.id, keys, owner));
                let site = *entry.or_insert_with_key(|(_, keys, _)| self.heap.new_record_site(origin, keys));
                // It goes by the first of its literals, whichever was reached first.
                let origin = &mut self.heap.nodes[site].origin;
                origin.pc = origin.pc.min(pc);
                site
            }
            Some(caller) => {
                let entry = self.intrinsic_sites.entry(([origin, caller], keys, owner));
                *entry.or_insert_with_key(|(_, keys, _)| self.heap.new_record_site(origin, keys))
            }
            None => {
                let site = self.site(visit, pc, SiteKind::Record, Node::RECORD_PLACES);
                keys.into_iter().for_each(|key| self.heap.declare_field(site, key));
                site
            }
        };
        self.heap.nodes[site].owner = owner;
        self.set_link(visit, pc, Link::Site(site));
        site
    }

    /// Only `meme` has an `inherit`. It copies in a mixin's fields, and hands the record to its caller.
    fn first_keys(&self, visit: &Visit<'_>, pc: u32) -> Vec<TextId> {
        let own = literal_keys(visit.body, Operand::result(pc));
        match (visit.body.code.ops[pc as usize].opcode(), self.contexts[visit.context]) {
            _ if !self.options.whole_program => own,
            (Opcode::NewRecord, _) => first_keys(visit.body, pc, own),
            (_, Context { role: Role::Inlined(caller), call, .. }) => {
                let body = self.bodies[self.contexts[caller].function];
                let operands = body.code.operands(call);
                let mixed_in = operands.get(2).map_or(own, |&mixin| literal_keys(body, mixin));
                let is_plain = body.code.ops[call as usize].opcode() == Opcode::Call;
                if is_plain { first_keys(body, call, mixed_in) } else { Vec::new() }
            }
            _ => own,
        }
    }

    fn record(&mut self, visit: &Visit<'_>, pc: u32, operands: &[Operand]) -> Fact {
        let (body, site) = (visit.body, self.record_site(visit, pc));
        let pairs = operands.as_chunks().0.iter().map(|&[key, value]| (body.text(key).expect("keys are texts"), value));
        for (key, value) in pairs {
            self.heap.fill(site, key, visit.walk.operand(value));
        }
        self.made(site)
    }

    fn get(&mut self, visit: &Visit<'_>, operands: &[Operand], container: Fact) -> Fact {
        let key = visit.walk.operand(operands[1]);
        let in_range = visit.walk.is_index_of(operands[1], operands[0]);
        let indexed = Kinds::ARRAY | Kinds::TEXT;
        let misses = !container.is(indexed | Kinds::RECORD | Kinds::FUNCTION)
            || container.may_be(Kinds::RECORD) && !key.is(Kinds::TEXT)
            || container.may_be(indexed) && !in_range;
        let mut result = when(misses, Fact::NULL);
        if key.may_be(Kinds::NUMBER) {
            let element = self.heap.read_element(container, in_range);
            result = self.heap.join(result, element).or(when(container.may_be(Kinds::TEXT), Fact::UNIQUE_TEXT));
        }
        if key.may_be(Kinds::TEXT) {
            let field = self.heap.read_field(container, visit.body.text(operands[1]));
            result = self.heap.join(result, field);
        }
        result
    }

    fn native(&mut self, visit: &Visit<'_>, pc: u32, native: Native) -> Fact {
        let arguments = visit.facts(visit.body.code.operands(pc));
        arguments.iter().for_each(|&argument| self.heap.distinguish(argument));
        if native.effects().has(Effects::KEEPS) {
            arguments.iter().for_each(|&argument| self.heap.mark(argument, Traits::ESCAPES));
        }
        if native == Native::Start {
            self.heap.write(self.underling_arguments, Fact::of(Kinds::ARRAY), None);
        }
        if let Some(result) = c::native(native, &arguments).or_else(|| numbers::native(native, &arguments)) {
            return result;
        }
        match native.gives() {
            Gives::Plain(kinds) => Fact::of(kinds),
            Gives::Whole(low, high, kinds) => Fact::numbers(NumberForm::Whole, low, high).or_kinds(kinds),
            Gives::Fraction(kinds) => Fact::numbers(NumberForm::Fraction, f64::MIN, f64::MAX).or_kinds(kinds),
            Gives::Array(elements, kinds) => self.runtime_array(visit, pc, Fact::of(elements)).or_kinds(kinds),
            Gives::Indexes(kinds) => {
                let indexes = Fact::numbers(NumberForm::Whole, 0.0, pit_abi::natives::rows::LONGEST);
                self.runtime_array(visit, pc, indexes).or_kinds(kinds)
            }
            Gives::Unknown if native == Native::Arguments => {
                let words = self.runtime_array(visit, pc, Fact::of(Kinds::TEXT));
                self.heap.mark(words, Traits::STONE);
                words.or(self.heap.places.read(self.underling_arguments))
            }
            Gives::Unknown => Fact::ANY,
            Gives::Data => self.data(visit, pc),
            Gives::Special => self.special_native(native, &arguments),
        }
    }

    fn runtime_array(&mut self, visit: &Visit<'_>, pc: u32, elements: Fact) -> Fact {
        let site = self.site(visit, pc, SiteKind::Array, 1);
        self.heap.add_traits(site, Traits::GENERIC);
        self.heap.store(site, Part::Contents, elements);
        self.made(site)
    }

    /// All that JSON can hold. One site stands for its arrays, and the next for its records.
    fn data(&mut self, visit: &Visit<'_>, pc: u32) -> Fact {
        let is_new = self.link(visit, pc).site().is_none();
        let array = self.site(visit, pc, SiteKind::Array, 1);
        if is_new {
            self.heap.new_site(SiteKind::Record, visit.origin(pc), Node::RECORD_PLACES);
        }
        let record = SiteId::new(array.index() + 1);
        self.heap.add_traits(array, Traits::GENERIC);
        self.heap.add_traits(record, Traits::ANY_SHAPE);
        let plain =
            Fact::numbers(NumberForm::Mixed, f64::MIN, f64::MAX).or_kinds(Kinds::NULL | Kinds::LOGICAL | Kinds::TEXT);
        let containers = [array, record].map(|site| self.made(site));
        let all = containers.into_iter().fold(plain, |all, container| self.heap.join(all, container));
        for site in [array, record] {
            self.heap.store(site, Part::Contents, all);
        }
        all
    }

    fn special_native(&mut self, native: Native, arguments: &[Fact]) -> Fact {
        let first = arguments[0];
        let records = self.heap.members(first, SiteKind::Record).into_iter();
        let unknown_records = when(first.unknown().meets(Kinds::RECORD), Fact::ANY).or(Fact::NULL);
        match native {
            Native::Fill => self.heap.store_element(first, arguments[2]),
            Native::Extend => {
                let elements = self.heap.read_element(arguments[1], true);
                self.heap.store_element(first, elements);
            }
            Native::CopyFields => self.heap.copy_fields(first, arguments[1]),
            Native::OwnField => {
                return records.fold(unknown_records, |all, site| {
                    let field = self.heap.read_own_field(site, None);
                    self.heap.join(all, field)
                });
            }
            Native::Prototype => {
                return records.fold(unknown_records, |all, site| {
                    let prototype = self.heap.read(site, Part::Prototype);
                    self.heap.join(all, prototype)
                });
            }
            Native::Stone => self.heap.mark(first, Traits::STONE),
            _ => unreachable!("built-in units do not call `{}`", native.name()),
        }
        first
    }
}

/// Whether an array literal holds constants of the same kinds as the one just before it, as the rows of a table do.
fn is_next_row(visit: &Visit<'_>, pc: u32) -> bool {
    let code = visit.body.code;
    let kinds = |pc: u32| {
        let is_row = code.ops[pc as usize].opcode() == Opcode::NewArray;
        let constants = code
            .operands(pc)
            .iter()
            .map(|&operand| matches!(operand.source(), Source::Constant(_)).then(|| visit.walk.operand(operand).kinds));
        constants
            .filter(|_| is_row)
            .try_fold(Kinds::NONE, |all, kinds| Some(all | kinds?))
            .filter(|all| !all.is_empty())
    };
    pc > 0 && kinds(pc).is_some_and(|own| kinds(pc - 1) == Some(own))
}

/// The length of anything but a record.
fn length(value: Fact) -> Fact {
    let up_to = |kinds, most| when(value.may_be(kinds), Fact::numbers(NumberForm::Whole, 0.0, most));
    let sized = Kinds::ARRAY | Kinds::TEXT | Kinds::FUNCTION;
    up_to(sized, LONGEST)
        .or(up_to(Kinds::BLOB, (INTEGER_LIMIT - 1) as f64))
        .or(when(!value.is(sized | Kinds::BLOB), Fact::NULL))
}
