//! Making records and other shaped objects, and reading and writing their words.

use pit_abi::object::Elements;
use pit_abi::value::Tag;
use pit_abi::{Kinds, Native};
use pit_facts::{Fact, Layout, SiteId, SiteKind, Slot, Traits};
use pit_spine::TextId;
use pit_unit_format::Opcode;
use smallvec::SmallVec;

use super::build::word_type;
use super::sites::Sites;
use super::{Activation, Known, Knowns, Lowering};
use crate::ir::{Comparison, Family, Inst, Op, Regions, Routine, Symbol, SymbolRef, Type, Value};

/// The most shapes that one access tests for. With more, looking the key up is quicker.
const SHAPE_TEST_LIMIT: usize = 5;
/// The most slots that a copy moves in line.
const COPY_LIMIT: usize = 32;
/// How many prototypes up an access goes in line.
pub(super) const PROTOTYPE_LIMIT: u32 = 3;

/// The most arms that one access has for its prototypes at one depth. Each arm that inherits repeats all that comes after.
const INHERITED_ARM_LIMIT: usize = 12;

/// How far up the prototypes a read has come.
#[derive(Clone, Copy)]
struct Ascent {
    depth: u32,
    /// How many arms of the access, at most, have a read of their own at this depth.
    copies: usize,
}

impl Ascent {
    const START: Self = Self { depth: 0, copies: 1 };

    fn admits(self, groups: &[Group]) -> bool {
        self.depth == 0 || self.depth <= PROTOTYPE_LIMIT && self.copies * groups.len() <= INHERITED_ARM_LIMIT
    }

    fn after(self, groups: &[Group]) -> Self {
        let may_inherit = |group: &&Group| !matches!(group.location, FieldLocation::Slot(_) | FieldLocation::Absent);
        Self { depth: self.depth + 1, copies: self.copies * groups.iter().filter(may_inherit).count() }
    }
}

/// Where the records of one site keep a key.
#[derive(Clone, Copy, PartialEq)]
enum FieldLocation {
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

/// The sites that agree on where a key is.
#[derive(Clone)]
struct Group {
    location: FieldLocation,
    /// A pool is in each group that one of its sites is.
    sites: Sites,
    /// A single site for each of their shapes.
    shapes: Sites,
}

impl Lowering<'_> {
    pub fn shape(&mut self, site: SiteId) -> SymbolRef {
        let objects = self.reader.objects(site);
        match objects.kind {
            SiteKind::Function if self.reader.layout(objects.layout).hosting.is_none() => {
                self.symbol(Symbol::FunctionShape(objects.samples[0]))
            }
            _ => self.symbol(Symbol::Shape(objects.layout)),
        }
    }

    /// Whether an object has the shape of any of these single sites.
    pub fn has_any_shape(&mut self, object: Value, sites: &[SiteId]) -> Value {
        sites.iter().fold(self.function.flag(false), |any, &site| {
            let op = Op::HasShape(self.shape(site));
            let has_shape = self.op(op, Type::Flag, &[object]);
            self.either(any, has_shape)
        })
    }

    /// An object whose words are these values, and then null.
    pub fn new_object(&mut self, site: SiteId, values: &[Known], tag: Tag) -> Value {
        let (shape, kinds) = (self.shape(site), self.reader.objects(site).kind.kinds());
        self.new_shaped(shape, self.layout(site), values, tag, kinds)
    }

    pub fn new_shaped(&mut self, shape: SymbolRef, layout: &Layout, values: &[Known], tag: Tag, kinds: Kinds) -> Value {
        let null = self.literal(pit_abi::Value::NULL);
        let word = |index: u32| self.for_slot(values.get(index as usize).copied().unwrap_or(null), layout.word(index));
        let words: SmallVec<[Value; 8]> = (0..layout.words).map(word).collect();
        let op = Op::New { shape, tag, compact: self.cursor.is_compact, stone: false };
        self.emit(Inst { kinds, ..Inst::new(op, Type::Reference, &words) })
    }

    pub fn new_record(&mut self, activation: &Activation<'_>, pc: u32, operands: &[Known]) -> Value {
        let site = activation.code.site(pc);
        let layout = self.layout(site);
        let mut words = Knowns::from_elem(self.literal(pit_abi::Value::NULL), layout.words as usize);
        if activation.code.mcode.ops[pc as usize].opcode() == Opcode::Inherit {
            words[layout.words as usize - 1] = operands[0];
        }
        for (pair, source) in operands.chunks_exact(2).zip(activation.code.mcode.operands(pc).chunks_exact(2)) {
            let key = activation.code.text(source[0]).expect("a literal's keys are texts");
            if !self.reader.objects(site).fields.is_unused(key) {
                words[layout.slot(key).expect("a literal's keys have slots").index as usize] = pair[1];
            }
        }
        self.new_object(site, &words, Tag::Record)
    }

    pub fn is_unused_export(&self, record: Known, key: TextId) -> bool {
        let sites = self.sites(record.fact, SiteKind::Record);
        matches!(sites.as_deref(), Some(&[site]) if self.reader.objects(site).fields.is_unused(key))
    }

    fn for_slot(&mut self, value: Known, slot: Slot) -> Value {
        if slot.is_raw { self.float(value) } else { self.word(value) }
    }

    pub fn load_inst(object: Value, slot: Slot, regions: Regions, fact: Fact, guarded: bool) -> Inst {
        let ty = if slot.is_raw { Type::Float } else { word_type(fact) };
        let (ty, regions) = if slot == Slot::ITSELF { (Type::Reference, Regions::NONE) } else { (ty, regions) };
        Inst { regions, kinds: fact.kinds, ..Inst::new(Op::Load { index: slot.index, guarded }, ty, &[object]) }
    }

    /// A load that is right for all that the object's fact allows.
    pub fn load(&mut self, object: Known, slot: Slot, regions: Regions, fact: Fact) -> Value {
        let subject = self.family(object.fact);
        self.emit(Inst { subject, ..Self::load_inst(object.value, slot, regions, fact, false) })
    }

    /// A load that is right only for the shapes that were just tested for.
    fn load_narrowed(&mut self, record: Value, slot: Slot, regions: Regions, fact: Fact) -> Value {
        let tested = self.narrow(record);
        self.emit(Self::load_inst(tested, slot, regions, fact, false))
    }

    pub fn store(&mut self, object: Value, slot: Slot, regions: Regions, value: Known) -> Value {
        // All that is ever stored there is what it has.
        if slot == Slot::ITSELF {
            return self.function.word(pit_abi::Value::NULL.0);
        }
        let args = [object, self.for_slot(value, slot)];
        let inst = Inst::new(Op::Store { index: slot.index }, Type::Unit, &args);
        self.emit(Inst { regions, ..inst })
    }

    /// The sites by where they keep a key, the largest group last; or `None` if telling them apart is not worth it.
    fn groups(&self, sites: &[SiteId], find: impl Fn(SiteId) -> FieldLocation) -> Option<SmallVec<[Group; 2]>> {
        let mut groups = SmallVec::<[Group; 2]>::new();
        let layout = |site| self.reader.objects(site).layout;
        for (site, &sample) in
            sites.iter().flat_map(|&site| std::iter::repeat(site).zip(self.reader.objects(site).samples))
        {
            let location = find(sample);
            let index = groups.iter().position(|group| group.location == location).unwrap_or_else(|| {
                groups.push(Group { location, sites: Sites::new(), shapes: Sites::new() });
                groups.len() - 1
            });
            let Group { sites, shapes, .. } = &mut groups[index];
            sites.extend((sites.last() != Some(&site)).then_some(site));
            if shapes.iter().all(|&other| layout(other) != layout(sample)) {
                shapes.push(sample);
            }
        }
        // The last group is what remains, so it needs no test.
        let tests = |groups: &[Group]| groups.iter().rev().skip(1).map(|group| group.shapes.len()).sum::<usize>();
        // Programs mostly read keys that are there, so those tests go first unless they are too many.
        groups.sort_by_key(|group| (group.location == FieldLocation::Absent, group.shapes.len()));
        if groups.last()?.location == FieldLocation::Absent && tests(&groups) > SHAPE_TEST_LIMIT {
            groups.sort_by_key(|group| group.shapes.len());
        }
        if let Some(commonest) = self.commonest(groups.iter().map(|group| &group.shapes[..])) {
            let mut reordered = groups.clone();
            reordered[..=commonest].rotate_right(1);
            // Of two groups, the second takes no more tests than the first.
            if groups.len() > 2 && tests(&reordered) <= SHAPE_TEST_LIMIT {
                groups = reordered;
            }
        }
        (tests(&groups) <= if self.cursor.is_compact { 0 } else { SHAPE_TEST_LIMIT }).then_some(groups)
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
        let is_member = self.has_any_shape(record, &group.shapes);
        let arm = |this: &mut Self, is_member| {
            Some(if is_member { access(this, group) } else { this.dispatch(record, rest, result, access) })
        };
        self.choose(is_member, result, arm).expect("both arms finish")
    }

    /// Where a site's records keep a key. Sites that share a shape must agree, so only the layout decides.
    fn location(&self, site: SiteId, key: TextId, table_may_hold: bool, may_inherit: bool) -> FieldLocation {
        let layout = self.layout(site);
        let prototype = (layout.inherits && may_inherit).then(|| layout.word(layout.words - 1));
        match (layout.slot(key), prototype) {
            (Some(slot), None) => FieldLocation::Slot(slot),
            (Some(slot), Some(prototype)) => FieldLocation::SlotOrPrototype(slot, prototype),
            (None, Some(prototype)) if layout.is_open && table_may_hold => {
                FieldLocation::TableOrPrototype(layout.word(layout.keys.len() as u32), prototype)
            }
            (None, None) if layout.is_open && table_may_hold => FieldLocation::Unknown,
            (None, Some(prototype)) => FieldLocation::Prototype(prototype),
            (None, None) => FieldLocation::Absent,
        }
    }

    pub fn get_field(&mut self, container: Known, key: Known, id: TextId, result: Fact) -> Value {
        let sites = self.sites(container.fact, SiteKind::Record);
        let Some(sites) = sites.filter(|_| !result.is_none()) else {
            return self.look_up(container, Field { key, id, result });
        };
        self.require_readable(container, key);
        let container = Known { value: self.word(container), fact: container.fact.without(Kinds::FUNCTION) };
        self.known_field(container, &sites, id, result)
            .unwrap_or_else(|| self.read_field(container, &sites, Field { key, id, result }, Ascent::START))
    }

    fn require_readable(&mut self, container: Known, key: Known) {
        let is_function = self.is(container, Kinds::FUNCTION);
        let is_readable = self.not(is_function);
        self.guard(is_readable, Native::Field, &[container, key]);
    }

    fn read_field(&mut self, container: Known, sites: &[SiteId], field: Field, ascent: Ascent) -> Value {
        let (Field { id, result, .. }, depth) = (field, ascent.depth);
        let null = self.function.word(pit_abi::Value::NULL.0);
        if sites.is_empty() {
            return null;
        }
        let table_may_hold = sites.iter().any(|&site| {
            self.layouts(site).any(|layout| layout.slot(id).is_none()) && !self.own_field(site, id).is(Kinds::NULL)
        });
        let may_inherit = self.may_inherit(sites, id);
        let groups = self.groups(sites, |site| self.location(site, id, table_may_hold, may_inherit));
        let Some(groups) = groups.filter(|groups| ascent.admits(groups)) else {
            return self.look_up(container, field);
        };
        let regions = Regions::field(self.reader.text(id));
        if let [Group { location: FieldLocation::Slot(slot), .. }] = groups[..] {
            // What a prototype holds is only part of the result, and is known to be there only once it is reached.
            let record = if depth > 0 { self.narrow(container.value) } else { container.value };
            let load = Self::load_inst(record, slot, regions, result, !container.fact.is(Kinds::RECORD));
            let is_total = self.lacking(sites, id).next().is_none();
            let subject = if depth > 0 { Family::UNCLAIMED } else { self.family(container.fact.only(Kinds::RECORD)) };
            let value = self.emit(Inst { is_total, subject, ..load });
            return self.as_promised(value, result);
        }
        let (record, next) = (container.value, ascent.after(&groups));
        let mut read = |this: &mut Self, group: &Group| match group.location {
            FieldLocation::Slot(slot) => this.load_tested(record, slot, regions, result),
            FieldLocation::SlotOrPrototype(slot, prototype) => {
                let own = this.load_tested(record, slot, regions, result.or(Fact::NULL));
                let is_absent = this.is(Known { value: own, fact: result.or(Fact::NULL) }, Kinds::NULL);
                let arm = |this: &mut Self, is_absent| {
                    Some(if is_absent { this.read_inherited(record, prototype, group, field, next) } else { own })
                };
                this.choose(is_absent, result, arm).expect("both arms finish")
            }
            FieldLocation::Prototype(prototype) => this.read_inherited(record, prototype, group, field, next),
            FieldLocation::Absent => null,
            // A record with methods seldom has a table, though a store under a computed key might have given it one.
            FieldLocation::TableOrPrototype(table, prototype) => {
                let table = this.load_narrowed(record, table, regions, Fact::ANY);
                let is_plain = this.compare(Comparison::Equal, table, null);
                let arm = |this: &mut Self, is_plain| {
                    Some(match is_plain {
                        true => this.read_inherited(record, prototype, group, field, next),
                        false => this.native(Native::Field, &[container, field.key], result),
                    })
                };
                this.choose(is_plain, result, arm).expect("both arms finish")
            }
            FieldLocation::Unknown => this.read_from_table(container, field.key, result),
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
        let (name, args) = (self.reader.text(id), [self.word(container), self.text(id, Symbol::Key)]);
        let inst = Inst::new(self.lookup_op(name), word_type(result), &args);
        let subject = self.family(container.fact);
        self.emit(Inst { regions: Regions::field(name), kinds: result.kinds, subject, ..inst })
    }

    /// [`Self::load_narrowed`], in the form that its fact promises.
    pub fn load_tested(&mut self, record: Value, slot: Slot, regions: Regions, fact: Fact) -> Value {
        let value = self.load_narrowed(record, slot, regions, fact);
        self.as_promised(value, fact)
    }

    fn read_inherited(&mut self, record: Value, word: Slot, group: &Group, field: Field, ascent: Ascent) -> Value {
        let mut kinds = Kinds::NONE;
        let mut parents = Some(Sites::new());
        for fact in self.lacking(&group.sites, field.id).map(|site| self.reader.objects(site).prototype) {
            kinds |= fact.kinds;
            parents = parents.zip(self.sites(fact, SiteKind::Record)).map(|(mut all, sites)| {
                sites.into_iter().for_each(|site| all.extend((!all.contains(&site)).then_some(site)));
                all
            });
        }
        if kinds.is_empty() {
            return self.function.word(pit_abi::Value::NULL.0);
        }
        let fact = Fact::of(kinds);
        let prototype = Known { value: self.load_tested(record, word, Regions::NONE, fact), fact };
        match parents {
            Some(parents) => self.read_field(prototype, &parents, field, ascent),
            None => self.look_up(prototype, field),
        }
    }

    /// The native `copy_fields`, slot by slot, if the layouts allow it.
    pub fn copy_fields(&mut self, target: Known, source: Known) -> Option<Value> {
        let [only] = self.samples(&self.sites(target.fact, SiteKind::Record)?)[..] else { return None };
        let (layout, sites) = (self.layout(only), self.sites(source.fact, SiteKind::Record)?);
        // A raw double is boxed in the form that its fact gives, and a pool may have no fact for a field.
        let fits = |site, from: &Layout, key| match layout.slot(key) {
            Some(to) if !to.is_raw && from.slot(key).is_some_and(|from| from.is_raw) => {
                self.own_field(site, key).is(Kinds::NUMBER | Kinds::NULL)
            }
            Some(_) => true,
            None => self.own_field(site, key).is(Kinds::NULL),
        };
        let is_plain = |&site: &SiteId| {
            self.layouts(site).all(|from| !from.is_open && from.keys.iter().all(|&key| fits(site, from, key)))
        };
        if !source.fact.is(Kinds::RECORD) || !sites.iter().all(is_plain) {
            return None;
        }
        // Any value that tells the layouts apart will do to group them by.
        let groups = self.groups(&sites, |site| {
            FieldLocation::Slot(Slot { index: self.reader.objects(site).layout.as_u32(), is_raw: false })
        })?;
        if groups.iter().map(|group| self.layout(group.shapes[0]).keys.len()).sum::<usize>() > COPY_LIMIT {
            return None;
        }
        Some(self.dispatch(source.value, &groups, target.fact, &mut |this, group| {
            let from = this.layout(group.shapes[0]);
            for &key in &from.keys {
                let fact = group.sites.iter().fold(Fact::NONE, |all, &site| all.or(this.own_field(site, key)));
                let (Some(from), Some(to)) = (from.slot(key), layout.slot(key)) else { continue };
                let regions = Regions::field(this.reader.text(key));
                let value = Known { value: this.load_tested(source.value, from, regions, fact), fact };
                let (is_absent, mut stored) = (this.is(value, Kinds::NULL), this.for_slot(value, to));
                if fact.may_be(Kinds::NULL) {
                    let old = this.load_narrowed(target.value, to, regions, Fact::ANY);
                    stored = this.select(is_absent, old, stored);
                }
                this.store(target.value, to, regions, Known { value: stored, fact: Fact::ANY });
            }
            target.value
        }))
    }

    /// The native `keys` as a literal, if the record has one layout and none of its fields is ever absent. A layout that is
    /// not open leaves no place for another key.
    pub fn constant_keys(&mut self, record: Known) -> Option<Value> {
        let sites = self.sites(record.fact, SiteKind::Record).filter(|_| record.fact.is(Kinds::RECORD))?;
        let samples = self.samples(&sites);
        let (&first, others) = samples.split_first()?;
        let layout = self.layout(first);
        let is_alike = |&other: &SiteId| self.reader.objects(other).layout == self.reader.objects(first).layout;
        let is_full = |&site: &SiteId| layout.keys.iter().all(|&key| !self.own_field(site, key).may_be(Kinds::NULL));
        if layout.is_open || !others.iter().all(is_alike) || !sites.iter().all(is_full) {
            return None;
        }
        // The order of UTF-8 is the order of code points.
        let mut keys = layout.keys.to_vec();
        keys.sort_by_key(|&key| self.reader.text(key));
        let known = |key| Known { value: self.text(key, Symbol::Text), fact: Fact::of(Kinds::TEXT) };
        let keys: Knowns = keys.into_iter().map(known).collect();
        Some(self.new_array(Elements::Any, &keys))
    }

    /// The native `prototype`, if the layouts allow it.
    pub fn prototype(&mut self, value: Known, result: Fact) -> Option<Value> {
        let sites = self.sites(value.fact, SiteKind::Record)?;
        let find = |site| match self.layout(site) {
            layout if layout.inherits => FieldLocation::Prototype(layout.word(layout.words - 1)),
            _ => FieldLocation::Absent,
        };
        let (groups, null) = (self.groups(&sites, find)?, self.function.word(pit_abi::Value::NULL.0));
        let (record, is_record) = (self.word(value), self.is(value, Kinds::RECORD));
        let mut read = |this: &mut Self, group: &Group| match group.location {
            FieldLocation::Prototype(word) => this.load_tested(record, word, Regions::NONE, result),
            _ => null,
        };
        self.choose(is_record, result, |this, is_record| {
            Some(if is_record { this.dispatch(record, &groups, result, &mut read) } else { null })
        })
    }

    /// A `set` or a `delete` with a constant key.
    pub fn set_field(&mut self, native: Native, id: TextId, operands: &[Known]) -> Value {
        let container = operands[0];
        let value = operands.get(2).copied().unwrap_or_else(|| self.literal(pit_abi::Value::NULL));
        let regions = Regions::field(self.reader.text(id));
        let generic = |this: &mut Self| {
            let inst = this.routine_inst(Routine::Native(native), operands, Fact::NULL);
            this.emit(Inst { regions, ..inst })
        };
        let sites = self.sites(container.fact, SiteKind::Record);
        let find = |site| self.layout(site).slot(id).map_or(FieldLocation::Unknown, FieldLocation::Slot);
        let Some((groups, sites)) = sites.and_then(|sites| Some((self.groups(&sites, find)?, sites))) else {
            return self.store_expecting(id, operands, generic);
        };
        self.require_mutable_record(native, operands, &sites);
        self.dispatch(container.value, &groups, Fact::NULL, &mut |this, group| {
            match group.location {
                FieldLocation::Slot(slot) => this.store(container.value, slot, regions, value),
                _ => generic(this),
            };
            this.function.word(pit_abi::Value::NULL.0)
        })
    }

    /// Panics as the native does unless its first operand is a mutable record. Its records are from these sites.
    pub fn require_mutable_record(&mut self, native: Native, operands: &[Known], sites: &[SiteId]) {
        let is_record = self.is(operands[0], Kinds::RECORD);
        self.guard(is_record, native, operands);
        if self.any_has(sites, Traits::STONE) {
            let is_mutable = self.is_not_stone(operands[0].value);
            self.guard(is_mutable, native, operands);
        }
    }

    pub fn is_not_stone(&mut self, object: Value) -> Value {
        let is_stone = self.op(Op::IsStone, Type::Flag, &[object]);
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
