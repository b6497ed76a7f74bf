//! Making records, closures and cells, and reading and writing their words.

use pit_abi::natives::Effects;
use pit_abi::value::Tag;
use pit_abi::{Kinds, Native};
use pit_facts::{Fact, SiteId, SiteKind, Slot};
use pit_spine::TextId;
use pit_unit_format::Opcode;
use smallvec::SmallVec;

use super::build::word_type;
use super::{Activation, Known, Knowns, Lowering};
use crate::ir::{Comparison, Inst, Op, Routine, Symbol, SymbolRef, Type, Value};
use crate::regions::Region;

/// The most shapes that one access tests for. With more, looking the key up is quicker.
const SHAPE_TEST_LIMIT: usize = 5;
/// The most slots that a copy moves in line.
const COPY_LIMIT: usize = 32;
/// How many prototypes up an access goes in line.
const PROTOTYPE_LIMIT: u32 = 3;

/// Where the records of one site keep a key.
#[derive(Clone, Copy, PartialEq)]
enum Whereabouts {
    Slot(Slot),
    /// In the slot, or if that is null, in the prototype that the other word holds.
    SlotOrPrototype(Slot, Slot),
    Prototype(Slot),
    Absent,
    /// In the table that the word may hold. Without one, it is in the prototype that the other word holds.
    TableOrPrototype(Slot, Slot),
    /// Only the runtime can tell.
    Unknown,
}

/// The sites that agree on a key's whereabouts.
struct Group {
    whereabouts: Whereabouts,
    sites: SmallVec<[SiteId; 4]>,
    /// One site for each of their shapes.
    shapes: SmallVec<[SiteId; 4]>,
}

impl Lowering<'_> {
    fn shape(&mut self, site: SiteId) -> SymbolRef {
        match self.facts.site(site).kind {
            SiteKind::Function => self.symbol(Symbol::FunctionShape(site)),
            _ => self.symbol(Symbol::Shape(self.facts.site(site).layout)),
        }
    }

    pub fn has_shape(&mut self, object: Value, site: SiteId) -> Value {
        let op = Op::HasShape(self.shape(site));
        self.emit(Inst { is_pinned: true, ..Inst::new(op, Type::Flag, &[object]) })
    }

    /// An object whose words are these values, and then null.
    pub fn new_object(&mut self, site: SiteId, values: &[Known], tag: Tag) -> Value {
        let (layout, null) = (self.facts.layout(site), self.literal(pit_abi::Value::NULL));
        let word = |index: u32| self.for_slot(values.get(index as usize).copied().unwrap_or(null), layout.word(index));
        let words: SmallVec<[Value; 8]> = (0..layout.words).map(word).collect();
        let op = Op::New { shape: self.shape(site), tag, is_compact: self.cursor.is_compact };
        let kinds = self.facts.site(site).kind.kinds();
        self.emit(Inst { kinds, effects: Effects::ALLOCATES, ..Inst::new(op, Type::Reference, &words) })
    }

    pub fn new_record(&mut self, activation: &Activation<'_>, pc: u32, operands: &[Known]) -> Value {
        let site = activation.context.site(pc);
        let layout = self.facts.layout(site);
        let mut words = Knowns::from_elem(self.literal(pit_abi::Value::NULL), layout.words as usize);
        if activation.body.code.ops[pc as usize].opcode() == Opcode::Inherit {
            words[layout.words as usize - 1] = operands[0];
        }
        for (pair, source) in operands.chunks_exact(2).zip(activation.body.code.operands(pc).chunks_exact(2)) {
            let slot = activation.body.text(source[0]).and_then(|key| layout.slot(key));
            words[slot.expect("a literal's keys have slots").index as usize] = pair[1];
        }
        self.new_object(site, &words, Tag::Record)
    }

    fn for_slot(&mut self, value: Known, slot: Slot) -> Value {
        if slot.is_raw { self.float(value) } else { self.word(value) }
    }

    fn load_inst(object: Value, slot: Slot, region: Region, fact: Fact, guarded: bool) -> Inst {
        let ty = if slot.is_raw { Type::Float } else { word_type(fact) };
        Inst { reads: region, kinds: fact.kinds, ..Inst::new(Op::Load { index: slot.index, guarded }, ty, &[object]) }
    }

    pub fn load(&mut self, object: Value, slot: Slot, region: Region, fact: Fact) -> Value {
        self.emit(Self::load_inst(object, slot, region, fact, false))
    }

    pub fn store(&mut self, object: Value, slot: Slot, region: Region, value: Known) -> Value {
        let args = [object, self.for_slot(value, slot)];
        let inst = Inst::new(Op::Store { index: slot.index }, Type::Unit, &args);
        self.emit(Inst { reads: region, writes: region.into(), effects: Effects::WRITES, ..inst })
    }

    /// The sites by where they keep a key, the largest group last; or `None` if telling them apart is not worth it.
    fn groups(&self, sites: &[SiteId], find: impl Fn(SiteId) -> Whereabouts) -> Option<SmallVec<[Group; 2]>> {
        let mut groups = SmallVec::<[Group; 2]>::new();
        for &site in sites {
            let whereabouts = find(site);
            let index = groups.iter().position(|group| group.whereabouts == whereabouts).unwrap_or_else(|| {
                groups.push(Group { whereabouts, sites: SmallVec::new(), shapes: SmallVec::new() });
                groups.len() - 1
            });
            groups[index].sites.push(site);
            if groups[index].shapes.iter().all(|&other| self.facts.site(other).layout != self.facts.site(site).layout) {
                groups[index].shapes.push(site);
            }
        }
        // The last group is what remains, so it needs no test.
        let tests = |groups: &[Group]| groups.iter().rev().skip(1).map(|group| group.shapes.len()).sum::<usize>();
        // Programs mostly read keys that are there, so those tests go first unless they are too many.
        groups.sort_by_key(|group| (group.whereabouts == Whereabouts::Absent, group.shapes.len()));
        if groups.last()?.whereabouts == Whereabouts::Absent && tests(&groups) > SHAPE_TEST_LIMIT {
            groups.sort_by_key(|group| group.shapes.len());
        }
        (tests(&groups) <= if self.cursor.is_compact { 0 } else { SHAPE_TEST_LIMIT }).then_some(groups)
    }

    /// Where a value may have been made if it is a record, or `None` if that could be anywhere.
    fn record_sites(&self, fact: Fact) -> Option<SmallVec<[SiteId; 4]>> {
        self.facts.sites(fact, SiteKind::Record).map(Iterator::collect)
    }

    /// Runs `access` for the group that the record belongs to.
    fn dispatch(
        &mut self,
        record: Value,
        groups: &[Group],
        result: Fact,
        access: &mut dyn FnMut(&mut Self, &Group) -> Value,
    ) -> Value {
        let (group, rest) = groups.split_first().expect("a record has a site");
        if rest.is_empty() {
            return access(self, group);
        }
        let is_member = group.shapes.iter().fold(self.function.flag(false), |any, &site| {
            let has_shape = self.has_shape(record, site);
            self.either(any, has_shape)
        });
        let arm = |this: &mut Self, is_member| {
            Some(if is_member { access(this, group) } else { this.dispatch(record, rest, result, access) })
        };
        self.choose(is_member, result, arm).expect("both arms finish")
    }

    /// Where a site's records keep a key. Sites that share a shape must agree, so only the layout decides.
    fn whereabouts(&self, site: SiteId, key: TextId, table_may_hold: bool, may_inherit: bool) -> Whereabouts {
        let layout = self.facts.layout(site);
        let prototype = (layout.inherits && may_inherit).then(|| layout.word(layout.words - 1));
        match (layout.slot(key), prototype) {
            (Some(slot), None) => Whereabouts::Slot(slot),
            (Some(slot), Some(prototype)) => Whereabouts::SlotOrPrototype(slot, prototype),
            (None, Some(prototype)) if layout.is_open && table_may_hold => {
                Whereabouts::TableOrPrototype(layout.word(layout.keys.len() as u32), prototype)
            }
            (None, None) if layout.is_open && table_may_hold => Whereabouts::Unknown,
            (None, Some(prototype)) => Whereabouts::Prototype(prototype),
            (None, None) => Whereabouts::Absent,
        }
    }

    pub fn get_field(&mut self, container: Known, key: Known, id: TextId, result: Fact) -> Value {
        let sites = self.record_sites(container.fact);
        let Some(sites) = sites.filter(|_| !result.is_none()) else {
            return self.look_up(container, Field { key, id, result });
        };
        self.require_readable(container, key);
        let container = Known { value: self.word(container), fact: container.fact.without(Kinds::FUNCTION) };
        self.read_field(container, &sites, Field { key, id, result }, 0)
    }

    fn require_readable(&mut self, container: Known, key: Known) {
        let is_function = self.is(container, Kinds::FUNCTION);
        let is_readable = self.not(is_function);
        self.guard(is_readable, Native::Field, &[container, key]);
    }

    fn read_field(&mut self, container: Known, sites: &[SiteId], field: Field, depth: u32) -> Value {
        let Field { id, result, .. } = field;
        let null = self.function.word(pit_abi::Value::NULL.0);
        if sites.is_empty() {
            return null;
        }
        let table_may_hold = sites
            .iter()
            .any(|&site| self.facts.layout(site).slot(id).is_none() && !self.facts.own_field(site, id).is(Kinds::NULL));
        let may_inherit = self.facts.may_inherit(sites, id);
        let groups = self.groups(sites, |site| self.whereabouts(site, id, table_may_hold, may_inherit));
        let Some(groups) = groups.filter(|_| depth <= PROTOTYPE_LIMIT) else {
            return self.look_up(container, field);
        };
        let region = Region::field(self.spine.text(id));
        if let [Group { whereabouts: Whereabouts::Slot(slot), .. }] = groups[..] {
            // What a prototype holds is only part of the result, and is known to be there only once it is reached.
            let load = Self::load_inst(container.value, slot, region, result, !container.fact.is(Kinds::RECORD));
            let is_total = sites.iter().all(|&site| !self.facts.own_field(site, id).may_be(Kinds::NULL));
            let value = self.emit(Inst { is_pinned: depth > 0, is_total, ..load });
            return self.as_promised(value, result);
        }
        let record = container.value;
        let mut read = |this: &mut Self, group: &Group| match group.whereabouts {
            Whereabouts::Slot(slot) => this.load_tested(record, slot, region, result),
            Whereabouts::SlotOrPrototype(slot, prototype) => {
                let own = this.load_tested(record, slot, region, result.or(Fact::NULL));
                let is_absent = this.is(Known { value: own, fact: result.or(Fact::NULL) }, Kinds::NULL);
                let arm = |this: &mut Self, is_absent| {
                    Some(if is_absent { this.read_inherited(record, prototype, group, field, depth) } else { own })
                };
                this.choose(is_absent, result, arm).expect("both arms finish")
            }
            Whereabouts::Prototype(prototype) => this.read_inherited(record, prototype, group, field, depth),
            Whereabouts::Absent => null,
            // A record with methods seldom has a table, though a store under a computed key might have given it one.
            Whereabouts::TableOrPrototype(table, prototype) => {
                let table =
                    this.emit(Inst { is_pinned: true, ..Self::load_inst(record, table, region, Fact::ANY, false) });
                let is_plain = this.compare(Comparison::Equal, table, null);
                let arm = |this: &mut Self, is_plain| {
                    Some(match is_plain {
                        true => this.read_inherited(record, prototype, group, field, depth),
                        false => this.native(Native::Field, &[container, field.key], result),
                    })
                };
                this.choose(is_plain, result, arm).expect("both arms finish")
            }
            Whereabouts::Unknown => this.native(Native::Field, &[container, field.key], result),
        };
        let is_record = self.is(container, Kinds::RECORD);
        let arm = |this: &mut Self, is_record| {
            Some(if is_record { this.dispatch(record, &groups, result, &mut read) } else { null })
        };
        self.choose(is_record, result, arm).expect("both arms finish")
    }

    /// A read of a constant key from a record whose layout is not known.
    fn look_up(&mut self, container: Known, Field { key, id, result }: Field) -> Value {
        if self.cursor.is_compact || result.is_none() {
            return self.native(Native::Field, &[container, key], result);
        }
        self.require_readable(container, key);
        let (name, args) = (self.spine.text(id), [self.word(container), self.text(id, Symbol::Key)]);
        let inst = Inst::new(Op::Lookup(pit_abi::text::hash(name)), word_type(result), &args);
        self.emit(Inst { reads: Region::field(name), kinds: result.kinds, ..inst })
    }

    /// A read of a computed key. In a table whose keys are all in its shape, a glance comes before the `full` look.
    pub fn glance_first(
        &mut self,
        container: Known,
        key: Known,
        result: Fact,
        full: impl Fn(&mut Self) -> Value,
    ) -> Value {
        let is_closed = |sites: SmallVec<[SiteId; 4]>| {
            sites.iter().all(|&site| !self.facts.layout(site).is_open && !self.facts.layout(site).inherits)
        };
        let is_table =
            container.fact.kinds == Kinds::RECORD && self.record_sites(container.fact).is_some_and(is_closed);
        if !is_table || self.cursor.is_compact || result.is(Kinds::NULL) {
            return full(self);
        }
        let (args, fact) = ([container.value, self.word(key)], result.or(Fact::NULL));
        let seen = self.effect(Op::Glance, word_type(result), &args, Effects::OBSERVES);
        let is_unseen = self.is(Known { value: seen, fact }, Kinds::NULL);
        let is_seen = self.not(is_unseen);
        self.choose(is_seen, result, |this, is_seen| Some(if is_seen { seen } else { full(this) }))
            .expect("both arms finish")
    }

    /// A load that is right only for the shapes that were just tested for.
    pub fn load_tested(&mut self, record: Value, slot: Slot, region: Region, fact: Fact) -> Value {
        let value = self.emit(Inst { is_pinned: true, ..Self::load_inst(record, slot, region, fact, false) });
        self.as_promised(value, fact)
    }

    fn read_inherited(&mut self, record: Value, word: Slot, group: &Group, field: Field, depth: u32) -> Value {
        let mut kinds = Kinds::NONE;
        let mut parents = Some(SmallVec::<[SiteId; 4]>::new());
        for fact in group.sites.iter().map(|&site| self.facts.prototype(site)) {
            kinds |= fact.kinds;
            parents = parents.zip(self.facts.sites(fact, SiteKind::Record)).map(|(mut all, sites)| {
                all.extend(sites);
                all
            });
        }
        let fact = Fact::of(kinds);
        let prototype = Known { value: self.load_tested(record, word, Region::CONSTANT, fact), fact };
        match parents {
            Some(parents) => self.read_field(prototype, &parents, field, depth + 1),
            None => self.look_up(prototype, field),
        }
    }

    /// The native `copy_fields`, slot by slot, if the layouts allow it.
    pub fn copy_fields(&mut self, target: Known, source: Known) -> Option<Value> {
        let facts = self.facts;
        let layout = facts.layout(facts.only_site(target.fact, SiteKind::Record)?);
        let sites = self.record_sites(source.fact)?;
        let keys_of = |site| {
            facts.layout(site).keys.iter().copied().filter(move |&key| !facts.own_field(site, key).is(Kinds::NULL))
        };
        let is_plain =
            |&site: &SiteId| !facts.layout(site).is_open && keys_of(site).all(|key| layout.slot(key).is_some());
        if !source.fact.is(Kinds::RECORD) || !sites.iter().all(is_plain) {
            return None;
        }
        // Any value that tells the layouts apart will do to group them by.
        let groups = self.groups(&sites, |site| {
            Whereabouts::Slot(Slot { index: facts.site(site).layout.as_u32(), is_raw: false })
        })?;
        if groups.iter().map(|group| facts.layout(group.sites[0]).keys.len()).sum::<usize>() > COPY_LIMIT {
            return None;
        }
        Some(self.dispatch(source.value, &groups, target.fact, &mut |this, group| {
            let from = facts.layout(group.sites[0]);
            for &key in &from.keys {
                let fact = group.sites.iter().fold(Fact::NONE, |all, &site| all.or(facts.own_field(site, key)));
                let (Some(from), Some(to)) = (from.slot(key), layout.slot(key)) else { continue };
                let region = Region::field(this.spine.text(key));
                let value = Known { value: this.load_tested(source.value, from, region, fact), fact };
                let (is_absent, mut stored) = (this.is(value, Kinds::NULL), this.for_slot(value, to));
                if fact.may_be(Kinds::NULL) {
                    let old = this
                        .emit(Inst { is_pinned: true, ..Self::load_inst(target.value, to, region, Fact::ANY, false) });
                    stored = this.select(is_absent, old, stored);
                }
                this.store(target.value, to, region, Known { value: stored, fact: Fact::ANY });
            }
            target.value
        }))
    }

    /// A `set` or a `delete` with a constant key.
    pub fn set_field(&mut self, native: Native, id: TextId, operands: &[Known]) -> Value {
        let container = operands[0];
        let value = operands.get(2).copied().unwrap_or_else(|| self.literal(pit_abi::Value::NULL));
        let region = Region::field(self.spine.text(id));
        let generic = |this: &mut Self| {
            let inst = this.routine_inst(Routine::Native(native), operands, Fact::NULL);
            this.emit(Inst { writes: region.into(), ..inst })
        };
        let sites = self.record_sites(container.fact);
        let find = |site| self.facts.layout(site).slot(id).map_or(Whereabouts::Unknown, Whereabouts::Slot);
        let Some((groups, sites)) = sites.and_then(|sites| Some((self.groups(&sites, find)?, sites))) else {
            return generic(self);
        };
        let is_record = self.is(container, Kinds::RECORD);
        self.guard(is_record, native, operands);
        let is_mutable = self.is_mutable(container.value, sites.iter().copied());
        self.guard(is_mutable, native, operands);
        self.dispatch(container.value, &groups, Fact::NULL, &mut |this, group| {
            match group.whereabouts {
                Whereabouts::Slot(slot) => this.store(container.value, slot, region, value),
                _ => generic(this),
            };
            this.function.word(pit_abi::Value::NULL.0)
        })
    }

    /// Whether an object from one of these sites is not stone.
    pub fn is_mutable(&mut self, object: Value, mut sites: impl Iterator<Item = SiteId>) -> Value {
        if sites.any(|site| self.facts.site(site).may_be_stone) {
            self.is_not_stone(object)
        } else {
            self.function.flag(true)
        }
    }

    pub fn is_not_stone(&mut self, object: Value) -> Value {
        let is_stone = self.emit(Inst { reads: Region::STONE, ..Inst::new(Op::IsStone, Type::Flag, &[object]) });
        self.not(is_stone)
    }
}

/// A read of a constant key.
#[derive(Clone, Copy)]
struct Field {
    key: Known,
    id: TextId,
    result: Fact,
}
