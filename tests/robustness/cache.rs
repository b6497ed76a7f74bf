//! The cache saves work, and neither its state nor damage to it changes a result.

use std::collections::BTreeSet;
use std::fs::{self, File, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use fastrand::Rng;

use crate::support::finish;
use crate::workspace::{BUILDS, Workspace, files_under, is_source};

#[derive(Clone, Copy, Debug)]
enum Damage {
    FlipBit,
    /// Where headers and indexes are.
    FlipEarlyBit,
    Truncate,
    Empty,
    Extend,
    /// As a power cut can leave a file.
    Zero,
    /// It becomes a copy of some other whole entry.
    Swap,
    Remove,
    /// As an archive of the shop may.
    DropMode,
}

impl Damage {
    const ALL: [Self; 9] = {
        use Damage::*;
        [FlipBit, FlipEarlyBit, Truncate, Empty, Extend, Zero, Swap, Remove, DropMode]
    };

    fn apply(self, entry: &Path, others: &[Vec<u8>], random: &mut Rng) {
        let mut bytes = fs::read(entry).unwrap();
        let at = random.usize(..bytes.len());
        match self {
            Self::FlipBit => bytes[at] ^= 1 << random.u8(..8),
            Self::FlipEarlyBit => bytes[at % 128] ^= 1 << random.u8(..8),
            Self::Truncate => bytes.truncate(at),
            Self::Empty => bytes.clear(),
            Self::Extend => bytes.extend_from_within(at..),
            Self::Zero => bytes[at..].fill(0),
            Self::Swap => bytes = random.choice(others).unwrap().clone(),
            Self::Remove => return fs::remove_file(entry).unwrap(),
            Self::DropMode => return fs::set_permissions(entry, Permissions::from_mode(0o644)).unwrap(),
        }
        fs::write(entry, bytes).unwrap();
    }
}

#[test]
fn a_damaged_entry_is_made_again() {
    let (workspace, mut random) = (Workspace::of_one_word(), Rng::with_seed(1));
    workspace.link("--release");
    let others: Vec<_> = files_under(&workspace.cache()).iter().map(|entry| fs::read(entry).unwrap()).collect();
    workspace.write("word.cm", "return 'second'");
    let image = workspace.link("");
    let kind_of = |entry: &PathBuf| entry.parent().unwrap().to_owned();
    let kinds: BTreeSet<_> = files_under(&workspace.cache()).iter().map(kind_of).collect();
    assert!(kinds.len() >= 4, "{kinds:?}");

    // A report needs a link, so it reads the stored code even when the whole image is there.
    for line in ["link", "link --report report.json", "run"] {
        for (kind, damage) in kinds.iter().flat_map(|kind| Damage::ALL.map(|damage| (kind, damage))) {
            fs::remove_dir_all(workspace.cache()).unwrap();
            let check = || match line.strip_prefix("link") {
                Some(flags) => workspace.link(flags) == image,
                None => workspace.pit(line).quiet_success() == "second\n",
            };
            assert!(check());
            files_under(kind).iter().for_each(|entry| damage.apply(entry, &others, &mut random));
            assert!(check(), "`{line}` after {damage:?} in {}", kind.display());
        }
    }
}

#[test]
fn a_damaged_cache_heals() {
    let (ledger, mut random) = (Workspace::of_ledger(), Rng::with_seed(2));
    let image = ledger.link("");
    files_under(&ledger.cache()).iter().for_each(|entry| Damage::FlipBit.apply(entry, &[], &mut random));
    assert_eq!(ledger.report("")("functions_cached"), 0);
    assert_eq!(ledger.report("")("functions_compiled"), 0);
    assert!(ledger.link("") == image);
}

#[test]
fn a_cache_with_no_room_still_runs_programs() {
    let workspace = Workspace::of_one_word();
    for word in 0..6 {
        workspace.write("word.cm", format!("return {word}"));
        let printed = finish(workspace.command("run").env("PIT_CACHE_MIB", "0")).quiet_success();
        assert_eq!(printed, format!("{word}\n"));
    }
    assert_eq!(files_under(&workspace.cache()).len(), 2, "the last image and its checksum");
}

#[test]
fn an_edit_that_keeps_size_and_time_is_seen() {
    for back_end in ["--vm", "", "--release"] {
        let workspace = Workspace::of_one_word();
        let (line, file) = (format!("run {back_end}"), workspace.path("word.cm"));
        assert_eq!(workspace.pit(&line).quiet_success(), "first\n");
        let modified = fs::metadata(&file).unwrap().modified().unwrap();
        workspace.replace("word.cm", "first", "other");
        File::open(&file).unwrap().set_modified(modified).unwrap();
        assert_eq!(workspace.pit(&line).quiet_success(), "other\n");
    }
}

#[test]
fn editing_comments_compiles_no_function() {
    let ledger = Workspace::of_ledger();
    for build in BUILDS {
        let before = ledger.link(build);
        for file in files_under(&ledger.path("")).iter().filter(|file| is_source(file)) {
            fs::write(file, [b"// Every line moves down.\n", &fs::read(file).unwrap()[..]].concat()).unwrap();
        }
        assert_eq!(ledger.report(build)("functions_compiled"), 0, "{build}");
        // Traces must show the new lines.
        let after = ledger.link(build);
        assert!(after != before && Some(after) == ledger.clean_link(build));
    }
}

#[test]
fn editing_one_function_compiles_few() {
    let Some(scale) = Workspace::of_scale(40) else { return };
    for build in BUILDS {
        assert!(scale.report(build)("functions_compiled") > 300);
        for file in ["m0.cm", "m20.cm", "m39.cm"] {
            scale.replace(file, "  // edit me", " + 7  // edit me");
            let compiled = scale.report(build)("functions_compiled");
            assert!((1..=12).contains(&compiled), "{compiled} after editing {file} with {build:?}");
        }
    }
}

#[test]
fn adding_a_function_or_a_constant_moves_no_variable() {
    let Some(scale) = Workspace::of_scale(40) else { return };
    scale.link("--release");
    scale.replace("m0.cm", "\ndef run = ", "\ndef STEP = 7\nfunction step(x) { return x + STEP }\ndef run = ");
    scale.replace("m0.cm", "  // edit me", " + step(0)  // edit me");
    let compiled = scale.report("--release")("functions_compiled");
    assert!((1..=12).contains(&compiled), "{compiled}");
}

#[test]
fn files_with_the_same_text_keep_their_own_variables() {
    let counter = "var count = length(args)\nreturn {next: step => count += step}";
    let main = "def a = use('a')\ndef b = use('b')\nprint(array([a, b, a], it => it.next(1)))";
    let workspace = Workspace::new(&[("main.ce", main), ("a.cm", counter), ("b.cm", counter)]);
    for build in BUILDS {
        for added in ["// A comment.", "var early = length(args); print(early, '')"] {
            workspace.write("main.ce", main);
            workspace.link(build);
            workspace.write("main.ce", format!("{added}\n{main}"));
            assert!(Some(workspace.link(build)) == workspace.clean_link(build), "{build}");
            assert!(finish(&mut workspace.image()).quiet_success().ends_with("[1,1,2]\n"), "{build}");
        }
    }
}

/// Changes a number, a line or the order of lines in one source. The result need not compile.
fn edit(source: &str, random: &mut Rng) -> String {
    let mut lines: Vec<String> = source.lines().map(String::from).collect();
    let at = random.usize(..lines.len());
    match random.u8(..9) {
        0 => _ = lines.remove(at),
        1 => lines.insert(at, lines[at].clone()),
        2 => lines.swap(at, at.saturating_sub(1)),
        3 => lines.insert(at, "// A comment.".into()),
        4 => lines.insert(0, format!("function added{}() {{ return {{fresh: 'text'}} }}", random.u32(..))),
        5 => lines.insert(0, format!("var added{0} = length(args); print(() => added{0})", random.u32(..))),
        _ => {
            // Numbers of another range or type change facts, and so code, far from the edit.
            let is_number = |&(at, _): &(usize, _)| source[at + 1..].starts_with(|next: char| next.is_ascii_digit());
            let starts: Vec<_> = source.match_indices([' ', '(']).filter(is_number).map(|(at, _)| at + 1).collect();
            let at = random.choice(starts).unwrap_or(0);
            let prefix = random.choice(["1", "0.5 * ", "-", "4294967296 * ", "'text' & "]).unwrap();
            return [&source[..at], prefix, &source[at..]].concat();
        }
    }
    lines.join("\n") + "\n"
}

fn check_edits(workspace: &Workspace, seed: u64, edits: usize) {
    let mut random = Rng::with_seed(seed);
    let sources: Vec<_> = files_under(&workspace.path("")).into_iter().filter(|file| is_source(file)).collect();
    BUILDS.iter().for_each(|build| _ = workspace.link(build));
    let mut compared = 0;
    for step in 0..edits {
        let (file, build) = (random.choice(&sources).unwrap(), BUILDS[usize::from(random.u8(..4) > 0)]);
        let before = fs::read_to_string(file).unwrap();
        fs::write(file, edit(&before, &mut random)).unwrap();
        let clean = workspace.clean_link(build);
        match &clean {
            Some(clean) => assert!(workspace.link(build) == *clean, "seed {seed}, edit {step}, {build:?}"),
            None => finish(&mut workspace.linker(build)).refuses(1, &["error"]),
        }
        compared += usize::from(clean.is_some());
        if clean.is_none() || random.u8(..4) == 0 {
            fs::write(file, before).unwrap();
        }
    }
    assert!(compared >= edits / 3, "seed {seed}: only {compared} edits compiled");
}

#[test]
fn incremental_links_of_generated_programs_equal_clean_ones() {
    (0..4).for_each(|seed| check_edits(&Workspace::of_seed(seed), seed, 10));
}

#[test]
fn incremental_links_of_many_units_equal_clean_ones() {
    Workspace::of_scale(12).inspect(|scale| check_edits(scale, 1, 20));
}

#[test]
fn incremental_links_of_ledger_equal_clean_ones() {
    check_edits(&Workspace::of_ledger(), 1, 15);
}

/// Whatever code two programs have in common is reused, under other symbols.
#[test]
fn a_program_can_take_the_place_of_another() {
    let workspace = Workspace::new(&[]);
    for seed in 10..16 {
        pit_generator::generate(seed).write(&workspace.path("")).unwrap();
        assert!(Some(workspace.link("--release")) == workspace.clean_link("--release"), "seed {seed}");
    }
}
