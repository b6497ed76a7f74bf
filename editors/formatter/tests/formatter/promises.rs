//! What holds for any source: the unit's hash and the comments are kept, and a second run changes nothing.

use std::path::Path;

use fastrand::Rng;
use pit_frontend::{Kind, Syntax, compile};
use pit_library::{CORE_MODULES, PRELUDE};
use walkdir::WalkDir;

use crate::formatted;

fn comments(source: &str) -> Vec<String> {
    let spans = Syntax::parse(source).comments;
    spans.iter().map(|span| source[span.range()].trim_end().replace("\r\n", "\n")).collect()
}

/// Gives whether the source compiles.
#[track_caller]
fn keeps_its_promises(source: &str, kind: Kind) -> bool {
    let hash = |source: &str| compile(source.as_bytes(), kind).ok().map(|compiled| compiled.unit.view().hash());
    let (once, before) = (formatted(source), hash(source));
    assert!(hash(&once) == before, "the hash of this has changed:\n{source}");
    assert_eq!(comments(&once), comments(source));
    let twice = formatted(&once);
    if let Some(line) = once.lines().zip(twice.lines()).position(|(first, second)| first != second) {
        let around = |text: &str| text.lines().skip(line.saturating_sub(4)).take(9).collect::<Vec<_>>().join("\n");
        panic!("a second run turned\n{}\ninto\n{}", around(&once), around(&twice));
    }
    assert_eq!(once, twice);
    before.is_some()
}

fn own_sources() -> Vec<(String, Kind)> {
    sources_under(&Path::new(env!("CARGO_MANIFEST_DIR")).join("../.."))
}

/// Those that parse.
fn sources_under(root: &Path) -> Vec<(String, Kind)> {
    let is_ours =
        |entry: &walkdir::DirEntry| !["target", "node_modules", ".git"].iter().any(|it| entry.file_name() == *it);
    let files = WalkDir::new(root).sort_by_file_name().into_iter().filter_entry(is_ours).map(Result::unwrap);
    let sources = files.filter_map(|file| {
        let kinds = [("cm", Kind::Module), ("ce", Kind::Program)];
        let (_, kind) = kinds.into_iter().find(|(extension, _)| file.path().extension() == Some(extension.as_ref()))?;
        let bytes = std::fs::read(file.path()).ok()?;
        let source = pit_frontend::decode(&bytes).ok()?;
        Syntax::parse(source).errors.is_empty().then(|| (source.to_owned(), kind))
    });
    sources.collect()
}

fn rounds() -> u64 {
    std::env::var("PIT_FUZZ_ROUNDS").map_or(300, |rounds| rounds.parse().unwrap())
}

#[test]
fn every_source_of_the_project() {
    let compiled = own_sources().iter().filter(|(source, kind)| keeps_its_promises(source, *kind)).count();
    assert!(compiled > 400, "only {compiled} compile");
    assert!(keeps_its_promises(PRELUDE, Kind::Prelude));
    CORE_MODULES.iter().for_each(|(_, source)| assert!(keeps_its_promises(source, Kind::CoreModule)));
}

#[test]
fn generated_programs() {
    for seed in 0..rounds() / 3 {
        let directory = tempfile::tempdir().unwrap();
        pit_generator::generate(seed).write(directory.path()).unwrap();
        let sources = sources_under(directory.path());
        assert!(!sources.is_empty() && sources.iter().all(|(source, kind)| keeps_its_promises(source, *kind)));
    }
}

/// Puts comments and line breaks between tokens at random, and makes names longer so that more lines must break.
fn scramble(source: &str, random: &mut Rng) -> String {
    const INSERTS: &[&str] =
        &["\n", "\n\n", "  // note\n", "\n// note\n", "\n\n// note\n\n", " /* note */ ", " /* a\n b */ ", " /* c */\n"];
    let (rate, suffix) = (random.usize(5..200), "_long".repeat(random.usize(..3)));
    let (mut scrambled, mut copied) = (String::new(), 0);
    for token in Syntax::parse(source).tokens {
        scrambled.push_str(&source[copied..token.span.end as usize]);
        copied = token.span.end as usize;
        if token.kind == pit_frontend::TokenKind::Name && source[token.span.range()].len() < 3 {
            scrambled.push_str(&suffix);
        }
        while random.usize(..rate) == 0 {
            scrambled.push_str(random.choice(INSERTS).unwrap());
        }
    }
    scrambled
}

#[test]
fn comments_and_line_breaks_anywhere() {
    let (sources, mut tried) = (own_sources(), 0);
    for seed in 0..rounds() * 5 {
        let mut random = Rng::with_seed(seed);
        let (source, kind) = random.choice(&sources).unwrap();
        let scrambled = scramble(source, &mut random);
        if Syntax::parse(&scrambled).errors.is_empty() {
            keeps_its_promises(&scrambled, *kind);
            tried += 1;
        }
    }
    assert!(tried > rounds() * 3);
}

#[test]
fn long_chains_and_deep_nesting() {
    let nested = format!("print({}1{})", "[f(x => ".repeat(160), ")]".repeat(160));
    for source in
        [format!("print(1{})", " + args.a[0]".repeat(50_000)), format!("args{}", ".a(1)".repeat(50_000)), nested]
    {
        keeps_its_promises(&source, Kind::Program);
    }
}

#[test]
fn what_does_not_parse_is_refused() {
    for source in [&b"print(1"[..], b"let a = 1", b"if (1) { var a = 1 }", b"a === b", b"print('\xff')"] {
        assert!(pit_formatter::format(source).is_err_and(|errors| errors[0].span.is_some()));
    }
}
