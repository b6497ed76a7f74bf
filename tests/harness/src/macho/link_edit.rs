//! Rules 20 to 25 and 31, and those for debuggers: the order of the tables, and the ones that name things.

use std::collections::{BTreeMap, BTreeSet};

use super::Verdict;
use super::file::{self, Bytes, File, Section};
use super::fixups::Import;

const SYMBOL_SIZE: u64 = 16;
const LOCAL: u64 = 0x0e;
const EXTERNAL: u64 = 0x0f;
const UNDEFINED: u64 = 0x01;
const INDIRECT_SYMBOL_LOCAL: u64 = 0x8000_0000;

struct Symbol<'a> {
    name: &'a str,
    kind: u64,
    section: u64,
    description: u64,
    address: u64,
}

impl<'a> Symbol<'a> {
    fn as_import(&self) -> Import<'a> {
        (self.name, self.description >> 8)
    }
}

pub fn check(file: &File<'_>) -> Verdict {
    check_order(file)?;
    let symbols = symbols(file)?;
    check_symbols(file, &symbols)?;
    check_function_starts(file, &symbols)?;

    let mut exports = BTreeMap::new();
    walk_trie(file.table(24, file::EXPORTS_TRIE)?, 0, "", &mut exports)?;
    let external = symbols.iter().filter(|symbol| symbol.kind == EXTERNAL);
    let expected = external.map(|symbol| (symbol.name.to_owned(), symbol.address - file.text().memory.start)).collect();
    require!(24, exports == expected, "the trie exports {exports:?}, but the symbols say {expected:?}");
    Ok(())
}

fn check_order(file: &File<'_>) -> Verdict {
    let blob = |kind| file.only(20, kind)?.fields::<2>(8, 4);
    let [symbols, symbol_count, strings, strings_size] = file.only(20, file::SYMTAB)?.fields(8, 4)?;
    let dynamic = file.only(20, file::DYSYMTAB)?;
    let [indirect, indirect_count] = dynamic.fields(56, 4)?;
    require!(23, dynamic.slice(32, 24)?.is_zero() && dynamic.from(64)?.is_zero(), "there are old-style tables");
    let tables = [
        ("the fixups", blob(file::CHAINED_FIXUPS)?),
        ("the exports", blob(file::EXPORTS_TRIE)?),
        ("the function starts", blob(file::FUNCTION_STARTS)?),
        ("the data in code", blob(file::DATA_IN_CODE)?),
        ("the symbols", [symbols, symbol_count * SYMBOL_SIZE]),
        ("the indirect symbols", [indirect, indirect_count * 4]),
        ("the strings", [strings, strings_size]),
        ("the signature", blob(file::CODE_SIGNATURE)?),
    ];

    let segment = &file.segments[file.segments.len() - 1].file;
    let mut end = segment.start;
    for (name, [offset, size]) in tables.into_iter().filter(|&(_, table)| table != [0, 0]) {
        require!(22, offset.is_multiple_of(8), "{name} are misaligned");
        require!(23, offset + size <= segment.end, "{name} leave `__LINKEDIT`");
        require!(20, offset >= end, "{name} are out of order, or overlap");
        let expected = match name {
            "the strings" if indirect_count % 2 == 1 => end + 4,
            "the signature" => end.next_multiple_of(16),
            _ => end,
        };
        require!(21, offset == expected, "{name} are at {offset}, not {expected}");
        end = offset + size;
    }
    require!(25, end == segment.end && end == file.bytes.size(), "something follows the signature");
    Ok(())
}

fn symbols<'a>(file: &File<'a>) -> Verdict<Vec<Symbol<'a>>> {
    let [offset, count, strings, strings_size] = file.only(20, file::SYMTAB)?.fields(8, 4)?;
    let strings = file.bytes.under(49).slice(strings, strings_size)?;
    let parse = |index| {
        let entry = file.bytes.slice(offset + index * SYMBOL_SIZE, SYMBOL_SIZE)?;
        let [kind, section] = entry.fields(4, 1)?;
        let name = strings.string(entry.little(0, 4)?)?;
        Ok(Symbol { name, kind, section, description: entry.little(6, 2)?, address: entry.little(8, 8)? })
    };
    (0..count).map(parse).collect()
}

fn check_symbols(file: &File<'_>, symbols: &[Symbol<'_>]) -> Verdict {
    let ranges: [u64; 6] = file.only(20, file::DYSYMTAB)?.fields(8, 4)?;
    let mut end = 0;
    for (range, kind) in ranges.chunks(2).zip([LOCAL, EXTERNAL, UNDEFINED]) {
        require!(
            24,
            range[0] == end && end + range[1] <= symbols.len() as u64,
            "the ranges of symbols do not follow on"
        );
        end += range[1];
        let group = &symbols[range[0] as usize..end as usize];
        require!(24, group.iter().all(|symbol| symbol.kind == kind), "a symbol is in the wrong range");
        require!(
            24,
            kind == LOCAL || group.is_sorted_by(|a, b| a.as_import() < b.as_import()),
            "symbols are not sorted by name"
        );
    }
    require!(24, end == symbols.len() as u64, "some symbols are in no range");

    let sections: Vec<_> = file.sections().collect();
    for &Symbol { name, kind, section, description, address } in symbols {
        require!(49, name.starts_with('_'), "`{name}` lacks its underscore");
        if kind == UNDEFINED {
            require!(49, (section, address) == (0, 0), "`{name}` is not a plain import");
            let has_two_layouts = ["_stat", "_fstat", "_lstat", "_fstatat", "_opendir", "_fdopendir", "_readdir"];
            let is_wrong = if file.is_arm64 { name.contains('$') } else { has_two_layouts.contains(&name) };
            require!(48, !is_wrong || description >> 8 != 1, "`{name}` is the other processor's spelling");
        } else if name == "__mh_execute_header" {
            require!(49, address == file.text().memory.start, "`{name}` is not at the header");
        } else {
            let memory = sections.get((section as usize).wrapping_sub(1)).map(|section| &section.memory);
            require!(
                49,
                memory.is_some_and(|it| it.start <= address && address <= it.end),
                "`{name}` is not in its section"
            );
        }
    }
    Ok(())
}

fn check_function_starts(file: &File<'_>, symbols: &[Symbol<'_>]) -> Verdict {
    let table = file.table(50, file::FUNCTION_STARTS)?;
    let (mut offset, mut address, mut starts) = (0, file.text().memory.start, BTreeSet::new());
    while let distance @ 1.. = table.uleb(&mut offset)? {
        address = address.wrapping_add(distance);
        starts.insert(address);
    }
    require!(50, table.from(offset)?.is_zero(), "something follows the end of the function starts");
    let code = &file.text().sections[0].memory;
    let named = symbols.iter().map(|symbol| symbol.address).filter(|address| code.contains(address)).collect();
    require!(50, starts == named, "the function starts and the symbols disagree");
    Ok(())
}

fn walk_trie(trie: Bytes<'_>, node: u64, prefix: &str, exports: &mut BTreeMap<String, u64>) -> Verdict {
    let mut offset = node;
    let payload_size = trie.uleb(&mut offset)?;
    let mut children = offset.saturating_add(payload_size);
    if payload_size > 0 {
        require!(24, trie.uleb(&mut offset)? == 0, "`{prefix}` is not a regular export");
        exports.insert(prefix.to_owned(), trie.uleb(&mut offset)?);
    }
    let count = trie.little(children, 1)?;
    children += 1;
    for _ in 0..count {
        let edge = trie.string(children)?;
        children += edge.len() as u64 + 1;
        let child = trie.uleb(&mut children)?;
        require!(24, child > node, "the trie has a loop");
        walk_trie(trie, child, &format!("{prefix}{edge}"), exports)?;
    }
    Ok(())
}

/// `bound` gives the import that the fixups bind at each address.
pub fn check_indirect_symbols(file: &File<'_>, bound: &BTreeMap<u64, Import<'_>>) -> Verdict {
    let symbols = symbols(file)?;
    let undefined: BTreeSet<_> = symbols.iter().filter(|it| it.kind == UNDEFINED).map(Symbol::as_import).collect();
    require!(49, undefined == bound.values().copied().collect(), "the undefined symbols are not the bound imports");

    let [offset, count] = file.only(20, file::DYSYMTAB)?.fields(56, 4)?;
    let table = file.bytes.under(51).slice(offset, 4 * count)?;
    let mut used = 0;
    for section in file.sections().filter(|section| matches!(section.kind, Section::STUBS | Section::POINTERS)) {
        let is_stubs = section.kind == Section::STUBS;
        require!(51, !is_stubs || section.stub_size == if file.is_arm64 { 12 } else { 6 }, "the stub size is wrong");
        require!(51, section.first_indirect_symbol == used, "{} starts at the wrong indirect symbol", section.name);
        for address in section.memory.clone().step_by(if is_stubs { section.stub_size as usize } else { 8 }) {
            let slot = if is_stubs { slot_of_stub(file, address)? } else { address };
            let named = match table.little(4 * used, 4)? {
                INDIRECT_SYMBOL_LOCAL => None,
                index => Some(symbols.get(index as usize).map_or(("", 0), Symbol::as_import)),
            };
            require!(31, !is_stubs || bound.contains_key(&slot), "the stub at {address:#x} leads to no import");
            require!(51, named == bound.get(&slot).copied(), "the entry at {address:#x} is named {named:?}");
            used += 1;
        }
    }
    require!(51, used == count, "some indirect symbols belong to no section");
    Ok(())
}

/// Decodes a stub, to find the slot that it jumps through.
fn slot_of_stub(file: &File<'_>, address: u64) -> Verdict<u64> {
    let code = file.bytes.from(address - file.text().memory.start)?;
    if !file.is_arm64 {
        require!(31, code.big(0, 2)? == 0xff25, "the stub at {address:#x} is not a jump through memory");
        return Ok((address + 6).wrapping_add_signed((code.little(2, 4)? as i32).into()));
    }
    let [adrp, load, branch] = code.fields(0, 4)?;
    let is_stub = adrp & 0x9f00_001f == 0x9000_0010 && load & 0xffc0_03ff == 0xf940_0210 && branch == 0xd61f_0200;
    require!(31, is_stub, "the stub at {address:#x} is not `adrp`, `ldr` and `br` through x16");
    let pages = (adrp >> 5 & 0x7_ffff) << 2 | adrp >> 29 & 3;
    Ok((address & !0xfff) + (pages << 12) + (load >> 10 & 0xfff) * 8)
}
