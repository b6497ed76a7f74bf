//! DWARF for the generated code: its functions, what is inlined in them, their lines and their variables.

pub(crate) mod companions;
mod frames;
mod variables;

use std::path::PathBuf;

use gimli::write::{
    Address, AttributeValue, DwarfUnit, EndianVec, FileId, LineProgram, LineString, Range, RangeList, Sections,
    UnitEntryId,
};
use gimli::{Encoding, Format, LineEncoding, LittleEndian};
use pit_codegen::Code;
use pit_facts::{ContextId, Point};
use pit_image::{Arch, DebugSections, Encoder, Layout, Section};
use pit_optimize::ir::{Function, Symbol};
use rustc_hash::FxHashMap;

use crate::assembler::{Inputs, Owner, Owners};

const ENCODING: Encoding = Encoding { format: Format::Dwarf32, version: 4, address_size: 8 };

/// The runs of a function's code that come from one operation, as ranges of offsets. They cover all of it, if the link
/// asked for sources.
pub(crate) fn runs(function: &Function, code: &Code<'_>) -> impl Iterator<Item = (std::ops::Range<u64>, Point)> {
    let entry = Point { context: function.context, pc: 0 };
    let known = code.instructions().filter_map(|(offset, value)| Some((offset.into(), function.insts[value].source?)));
    let mut starts = [(0, entry)].into_iter().chain(known).peekable();
    let runs = std::iter::from_fn(move || {
        let (start, point) = starts.next()?;
        while starts.next_if(|&(_, next)| next == point).is_some() {}
        Some((start..starts.peek().map_or(code.bytes.len() as u64, |&(next, _)| next), point))
    });
    runs.filter(|(range, _)| !range.is_empty())
}

/// `files` has each module's source.
pub(crate) fn sections(
    inputs: Inputs<'_, '_>,
    owners: &Owners,
    files: &[PathBuf],
    layout: &Layout<'_>,
) -> DebugSections {
    let path = |module: usize| LineString::String(files[module].as_os_str().as_encoded_bytes().to_vec());
    let root = inputs.spine.root().as_u32() as usize;
    let mut dwarf = DwarfUnit::new(ENCODING);
    let mut lines =
        LineProgram::new(ENCODING, LineEncoding::default(), LineString::String(b".".into()), None, path(root), None);
    let file_ids =
        (0..files.len()).map(|module| lines.add_file(path(module), lines.default_directory(), None)).collect();
    dwarf.unit.line_program = lines;
    let (arch, value_type) = (layout.target().arch, variables::value_type(&mut dwarf));
    let mut writer = Writer { inputs, arch, dwarf, value_type, file_ids, abstracts: FxHashMap::default() };

    let indexes: FxHashMap<ContextId, usize> =
        inputs.functions.iter().map(|function| function.context).zip(0..).collect();
    let mut end = 0;
    for placed in layout.functions(Section::Code) {
        if let Some(Owner::Symbol(Symbol::Code(context))) = owners.get(placed.id) {
            writer.function(indexes[context], placed.address);
            end = placed.address + placed.size;
        }
    }
    let start = layout.position(Section::Code).address;
    let unit = writer.dwarf.unit.get_mut(writer.dwarf.unit.root());
    unit.set(gimli::DW_AT_producer, AttributeValue::String(b"pit".into()));
    // A debugger evaluates expressions only in a language that it knows.
    unit.set(gimli::DW_AT_language, AttributeValue::Language(gimli::DW_LANG_C99));
    unit.set(gimli::DW_AT_name, AttributeValue::String(files[root].as_os_str().as_encoded_bytes().into()));
    unit.set(gimli::DW_AT_low_pc, AttributeValue::Address(Address::Constant(start)));
    unit.set(gimli::DW_AT_high_pc, AttributeValue::Udata(end - start));

    let mut sections = Sections::new(EndianVec::new(LittleEndian));
    writer.dwarf.write(&mut sections).expect("the entries are well formed");
    frames::table(layout).write_debug_frame(&mut sections.debug_frame).expect("the rules are in order");
    let mut written = vec![(".debug_aranges", address_ranges(start, end - start))];
    let Ok(()) = sections.for_each_mut(|id, bytes| {
        written.extend(Some((id.name(), bytes.take())).filter(|(_, bytes)| !bytes.is_empty()));
        Ok::<_, std::convert::Infallible>(())
    });
    written
}

/// Says that the one unit has all this code. In a `.dSYM`, lldb looks nowhere else for that.
fn address_ranges(start: u64, size: u64) -> Vec<u8> {
    let mut table = Encoder::default();
    // The length of the rest, the version, the unit's offset, and the sizes of an address and of a segment.
    table.u32(44).u16(2).u32(0).u8(ENCODING.address_size).u8(0).align(16);
    table.u64(start).u64(size).u64(0).u64(0).as_bytes().to_vec()
}

struct Writer<'link> {
    inputs: Inputs<'link, 'link>,
    arch: Arch,
    dwarf: DwarfUnit,
    value_type: UnitEntryId,
    file_ids: Vec<FileId>,
    /// The entry that names a function for all its inlined copies.
    abstracts: FxHashMap<pit_spine::FunctionId, UnitEntryId>,
}

impl Writer<'_> {
    fn function(&mut self, index: usize, address: u64) {
        let Inputs { spine, facts, functions, compiled, .. } = self.inputs;
        let (function, code) = (functions[index].ir(), compiled.code(&functions[index]));
        let host = self.named(facts.contexts[function.context].function);
        let entry = self.dwarf.unit.get_mut(host);
        entry.set(gimli::DW_AT_low_pc, AttributeValue::Address(Address::Constant(address)));
        entry.set(gimli::DW_AT_high_pc, AttributeValue::Udata(code.bytes.len() as u64));
        self.variables(host, function);

        let (start, mut is_in_prologue) = (self.place(Point { context: function.context, pc: 0 }), true);
        let mut copies = std::collections::BTreeMap::<ContextId, (UnitEntryId, Vec<std::ops::Range<u64>>)>::new();
        self.dwarf.unit.line_program.begin_sequence(Some(Address::Constant(address)));
        for (run, point) in runs(function, code) {
            // As in a trace, an inlined intrinsic is part of the line that calls it.
            let is_shown = |point: &Point| {
                point.context == function.context || !spine.body(facts.contexts[point.context].function).is_builtin()
            };
            let chain: Vec<Point> = facts.inlined_at(point).filter(is_shown).collect();
            let (file, position) = self.place(chain[0]);
            let row = self.dwarf.unit.line_program.row();
            (row.address_offset, row.file) = (run.start, file);
            (row.line, row.column) = (position.line.into(), position.column.into());
            // What takes in the arguments has the function's own place.
            row.prologue_end = (file, position) != start && std::mem::take(&mut is_in_prologue);
            self.dwarf.unit.line_program.generate_row();

            let mut parent = host;
            for &[inner, call] in chain.array_windows().rev() {
                let (copy, ranges) =
                    copies.entry(inner.context).or_insert_with(|| (self.copy(parent, inner.context, call), Vec::new()));
                match ranges.last_mut() {
                    Some(last) if last.end == run.start => last.end = run.end,
                    _ => ranges.push(run.clone()),
                }
                parent = *copy;
            }
        }
        self.dwarf.unit.line_program.end_sequence(code.bytes.len() as u64);
        for (copy, ranges) in copies.into_values() {
            let pairs = ranges.into_iter().map(|range| Range::OffsetPair { begin: range.start, end: range.end });
            let base = Range::BaseAddress { address: Address::Constant(address) };
            let list = self.dwarf.unit.ranges.add(RangeList([base].into_iter().chain(pairs).collect()));
            self.dwarf.unit.get_mut(copy).set(gimli::DW_AT_ranges, AttributeValue::RangeListRef(list));
        }
    }

    fn named(&mut self, function: pit_spine::FunctionId) -> UnitEntryId {
        let id = self.dwarf.unit.add(self.dwarf.unit.root(), gimli::DW_TAG_subprogram);
        let name = self.dwarf.strings.add(self.inputs.spine.body(function).name());
        self.dwarf.unit.get_mut(id).set(gimli::DW_AT_name, AttributeValue::StringRef(name));
        id
    }

    fn copy(&mut self, parent: UnitEntryId, context: ContextId, call: Point) -> UnitEntryId {
        let function = self.inputs.facts.contexts[context].function;
        let origin = self.abstracts.get(&function).copied().unwrap_or_else(|| {
            let origin = self.named(function);
            self.dwarf.unit.get_mut(origin).set(gimli::DW_AT_inline, AttributeValue::Inline(gimli::DW_INL_inlined));
            self.abstracts.insert(function, origin);
            origin
        });
        let ((file, position), id) = (self.place(call), self.dwarf.unit.add(parent, gimli::DW_TAG_inlined_subroutine));
        let entry = self.dwarf.unit.get_mut(id);
        entry.set(gimli::DW_AT_abstract_origin, AttributeValue::UnitRef(origin));
        entry.set(gimli::DW_AT_call_file, AttributeValue::FileIndex(Some(file)));
        entry.set(gimli::DW_AT_call_line, AttributeValue::Udata(position.line.into()));
        id
    }

    fn place(&self, point: Point) -> (FileId, pit_unit_format::Position) {
        let (spine, function) = (self.inputs.spine, self.inputs.facts.contexts[point.context].function);
        (self.file_ids[spine.summary(function).module.as_u32() as usize], spine.body(function).position(point.pc))
    }
}
