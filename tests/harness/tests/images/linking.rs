//! What goes into an image, what the map says about it, and what is refused.

use std::collections::BTreeSet;

use pit_harness::Needs;
use pit_image::{Arch, Atom, Content, Error, Image, Import, Origin, Os, RelocationKind, Section, Target, c_library};

use crate::program::{at, fixtures, program, tail_call, write};

fn contains(bytes: &[u8], text: &str) -> bool {
    bytes.windows(text.len()).any(|window| window == text.as_bytes())
}

fn check(target: Target, bytes: &[u8]) {
    match target.os {
        Os::Darwin => pit_harness::macho::check(target.triple(), bytes).unwrap(),
        Os::Linux => pit_harness::elf::check(Needs::Basics, target.triple(), bytes).unwrap(),
    }
}

#[test]
fn only_what_is_reached_is_kept() {
    const TEXT: &str = "this text is stripped";
    for (target, archive) in fixtures() {
        let linked = write(program(target, archive, 1)).unwrap();
        let names: BTreeSet<_> = linked.atoms().map(|atom| atom.name).collect();
        assert!(names.is_superset(&["main", "run", "pit_compute", "__divti3"].into()), "{target}: {names:?}");
        assert!(names.is_disjoint(&["dead", "pit_unused"].into()) && !contains(&linked.bytes, TEXT), "{target}");

        let mut image = program(target, archive, 1);
        let unused = image.symbol("pit_unused").unwrap();
        image.keep(unused);
        assert!(contains(&write(image).unwrap().bytes, TEXT), "{target}");
    }
}

#[test]
fn the_programs_code_is_in_the_order_of_definition() {
    for (target, archive) in fixtures() {
        let mut image = program(target, archive, 1);
        let ids = [(); 3].map(|()| image.reserve());
        for (index, name) in [(2, "first"), (0, "second"), (1, "third")] {
            image.define(ids[index], Atom::new(name, Section::Code, 4, vec![0; 4]));
            image.keep(ids[2 - index]);
        }
        let linked = write(image).unwrap();
        let code: Vec<_> = linked.atoms().take(5).map(|atom| (atom.name, atom.origin == Origin::Program)).collect();
        assert_eq!(code[..4], ["run", "first", "second", "third"].map(|name| (name, true)), "{target}");
        assert!(!code[4].1 && linked.atoms().is_sorted_by_key(|atom| atom.address), "{target}");
    }
}

#[test]
fn the_map_accounts_for_every_byte_and_says_why() {
    for (target, archive) in fixtures() {
        let linked = write(program(target, archive, 100)).unwrap();
        let mut end = 0;
        for span in linked.spans() {
            assert_eq!(span.offset, end, "{target}");
            end += span.size;
            let bytes = &linked.bytes[span.offset as usize..end as usize];
            match span.content {
                Content::Padding => assert!(bytes.iter().all(|byte| matches!(byte, 0 | 0xcc)), "{target}: {span:?}"),
                Content::Atom(id) if linked.atom(id).unwrap().name == "tagged" => assert_eq!(bytes, b"..tagged\0"),
                Content::Atom(_) | Content::Structure(_) => {}
            }
        }
        assert_eq!(end, linked.bytes.len() as u64, "{target}");

        let compute = linked.atoms().find(|atom| atom.name == "pit_compute");
        let chain = std::iter::successors(compute, |atom| linked.atom(atom.reached_by?));
        let chain: Vec<_> = chain.filter(|atom| atom.origin != Origin::Linker).map(|atom| atom.name).collect();
        assert_eq!(chain, ["pit_compute", "run", "program", "main"], "{target}");
        for atom in linked.atoms() {
            assert!(atom.reached_by.is_none_or(|referrer| linked.references(referrer).any(|id| id == atom.id)));
        }
    }
}

#[test]
fn the_bytes_do_not_depend_on_the_number_of_threads() {
    for (target, archive) in fixtures() {
        let [alone, together] = [1, 4].map(|threads| {
            let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
            pool.install(|| write(program(target, archive, 100_000)).unwrap().bytes)
        });
        assert!(alone == together, "{target}");
        check(target, &alone);
    }
}

#[test]
fn different_programs_have_different_uuids() {
    for (target, archive) in fixtures().filter(|(target, _)| target.os == Os::Darwin) {
        let uuids = [b"one", b"two"].map(|text| {
            let mut image = program(target, archive, 1);
            let datum = image.add(Atom::new("datum", Section::Data, 1, &text[..]));
            image.keep(datum);
            let bytes = write(image).unwrap().bytes;
            bytes[crate::damage::command(&bytes, 0x1b) + 8..][..16].to_vec()
        });
        assert_ne!(uuids[0], uuids[1]);
    }
}

/// Each step lengthens the strings by 16 bytes, so the signature's start sweeps a whole page, boundary included.
#[test]
fn every_size_and_count_of_slots_is_laid_out_well() {
    for (target, archive) in fixtures() {
        let steps = if target.os == Os::Darwin { 256 } else { 8 };
        for step in 0..steps {
            let mut image = program(target, archive, 1);
            let padding = Atom::new("x".repeat(16 * step + 1), Section::Code, 4, vec![0; 4]);
            let aligned = Atom::new("aligned", Section::ReadOnlyPointers, 1 << (step % 13), vec![1; 3]);
            for atom in [padding, aligned] {
                let id = image.add(atom);
                image.keep(id);
            }
            check(target, &write(image).unwrap().bytes);
        }
    }
}

#[test]
fn mistakes_are_named() {
    for (target, archive) in fixtures() {
        let refusal = |change: &dyn Fn(&mut Image<'_>) -> Atom<'static>| {
            let mut image = program(target, archive, 1);
            let atom = change(&mut image);
            let id = image.add(atom);
            image.keep(id);
            write(image).err().expect("the link is refused").to_string()
        };
        let pointer = |section, offset, target, addend| {
            let relocation = at(offset, RelocationKind::Absolute64, target, addend);
            Atom::new("culprit", section, 8, vec![0; 16]).with_relocations(vec![relocation])
        };
        for (message, expected) in [
            (refusal(&|image| pointer(Section::Data, 0, image.reserve(), 0)), "`culprit` refers to an atom"),
            (refusal(&|image| pointer(Section::ReadOnly, 0, image.entry(), 0)), "the loader cannot write"),
            (refusal(&|image| pointer(Section::Data, 4, image.entry(), 0)), "not aligned"),
            (refusal(&|image| pointer(Section::Data, 16, image.entry(), 0)), "outside the atom"),
            (refusal(&|image| pointer(Section::Data, 0, image.entry(), 1 << 48)), "tag below its top byte"),
            (refusal(&|_| Atom::zeroed("vast", 8, 1 << 40)), "the program is too large"),
        ] {
            assert!(message.contains(expected), "{target}: {message}");
        }

        let without_program = write(Image::new(target, archive).unwrap()).err();
        assert_eq!(without_program, Some(Error::MissingSymbol("pit_program".to_owned())));
        let other_arch = if target.arch == Arch::X86_64 { Arch::Aarch64 } else { Arch::X86_64 };
        assert!(matches!(Image::new(Target { arch: other_arch, ..target }, archive), Err(Error::BadFile { .. })));
    }
}

fn import<'a>(image: &mut Image<'a>, name: &'a str, library: Option<&'a str>) {
    let import = image.import(Import { name, library }).unwrap();
    let slot = image.slot(import, 0);
    image.keep(slot);
}

/// The checker holds each name's version against the installed glibc, and holds the runtime to the oldest one.
#[test]
fn glibc_has_every_name_that_is_listed_for_it() {
    for (target, archive) in fixtures().filter(|(target, _)| target.os == Os::Linux) {
        let mut image = program(target, archive, 1);
        // On x86 the guard is in the thread's own block.
        let names = c_library::names(Os::Linux).filter(|&it| it != "__stack_chk_guard" || target.arch == Arch::Aarch64);
        names.for_each(|name| import(&mut image, name, None));
        let bytes = write(image).unwrap().bytes;
        pit_harness::elf::check(Needs::CLibraries, target.triple(), &bytes).unwrap();
        let verdict = pit_harness::elf::check(Needs::Basics, target.triple(), &bytes);
        assert!(verdict.as_ref().is_err_and(|reason| reason.contains("needs GLIBC_2.3")), "{target}: {verdict:?}");
    }
}

#[test]
fn only_mach_o_can_take_one_name_from_two_libraries() {
    for (target, archive) in fixtures() {
        let mut image = program(target, archive, 1);
        ["first", "second"].into_iter().for_each(|library| import(&mut image, "same", Some(library)));
        match (target.os, write(image)) {
            (Os::Darwin, linked) => check(target, &linked.unwrap().bytes),
            (Os::Linux, linked) => assert!(linked.err().unwrap().to_string().contains("from both first and second")),
        }
    }
}

#[test]
fn mach_o_has_room_for_as_many_libraries_as_dyld_can_number() {
    let paths: Vec<_> = (0..240).map(|number| format!("/opt/{}/lib{number}.dylib", "x".repeat(number))).collect();
    for (target, archive) in fixtures().filter(|(target, _)| target.os == Os::Darwin) {
        let [most, too_many] = [&paths[1..], &paths].map(|paths| {
            let mut image = program(target, archive, 1);
            paths.iter().for_each(|path| import(&mut image, "function", Some(path)));
            write(image).map(|linked| linked.bytes)
        });
        check(target, &most.unwrap());
        assert_eq!(too_many.err(), Some(Error::TooManyLibraries { limit: 240 }));
    }
}

#[test]
fn a_call_that_cannot_reach_is_refused() {
    for (target, archive) in fixtures().filter(|(target, _)| target.arch == Arch::Aarch64) {
        let mut image = program(target, archive, 1);
        // Zero-fill makes the distance without making a large file.
        let gap = image.add(Atom::zeroed("gap", 8, 128 << 20));
        let far = image.add(Atom::zeroed("far", 8, 8));
        let caller = image.add(tail_call("caller", target.arch, far, gap));
        image.keep(caller);
        let message = write(image).err().expect("the link is refused").to_string();
        assert_eq!(message, "the program is too large: `caller` is more than 128 MiB away from `far`");
    }
}
