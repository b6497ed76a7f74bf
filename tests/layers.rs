//! Holds each crate to the "never knows" column of `docs/architecture.md`. A crate can name only what it depends on.

use std::fs;
use std::path::Path;

use toml_edit::DocumentMut;

const ANY: &[&str] = &["pit-"];
const SYNTAX: &[&str] = &["pit-frontend", "pit-graph"];
const FILES: &[&str] = &["pit-cache", "pit-graph", "pit-packages", "pit-system"];
const TARGETS: &[&str] = &["pit-codegen", "pit-elf", "pit-image", "pit-linker", "pit-macho"];
const FORMATS: &[&str] = &["pit-elf", "pit-macho"];
const ANALYSIS: &[&str] = &["pit-facts", "pit-optimize", "pit-profile", "pit-spine"];
/// `cranelift-entity` is only a library of tables.
const CRANELIFT: &[&str] = &["cranelift-codegen", "cranelift-frontend", "pit-codegen"];
const RUNNERS: &[&str] = &["pit-runtime", "pit-vm"];
const LANGUAGE: &[&str] = &["pit-abi", "pit-library", "pit-unit-format"];

/// What each phrase of the column rules out, by the starts of the crates' names.
fn ruled_out(phrase: &str) -> Vec<&'static str> {
    let groups: &[&[&str]] = match phrase {
        "" => &[],
        "everything else" | "what they are about" => &[ANY],
        "how any stage works" => &[ANALYSIS, CRANELIFT, FORMATS],
        "mcode" => &[&["pit-unit-format"], SYNTAX, ANALYSIS],
        "other files" | "files" => &[FILES],
        "targets" => &[TARGETS],
        "syntax" | "syntax trees" => &[SYNTAX],
        "what runs them" => &[ANALYSIS, TARGETS, RUNNERS],
        "what is in them" => &[LANGUAGE, SYNTAX, ANALYSIS, TARGETS, &["pit-packages"]],
        "how a function is rewritten" => &[&["pit-optimize"], CRANELIFT],
        "cranelift" => &[CRANELIFT],
        "other threads" => &[&["rayon"]],
        "image formats" => &[FORMATS],
        "pit" => &[LANGUAGE, SYNTAX, ANALYSIS, RUNNERS],
        "the compiler" => &[&["pit-unit-format"], SYNTAX, ANALYSIS, TARGETS],
        "the spine" => &[ANALYSIS, TARGETS],
        "how to change an image" => &[CRANELIFT, FORMATS],
        "how `pit` works inside" => &[LANGUAGE, SYNTAX, ANALYSIS, CRANELIFT, &["pit-linker"]],
        _ => panic!("say here which crates \"{phrase}\" rules out"),
    };
    groups.concat()
}

/// Those of the product, for any target. A crate's tests may know more.
fn dependencies(folder: &str) -> Vec<String> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let manifest = root.join(if folder == "cli/" { "" } else { folder }).join("Cargo.toml");
    let manifest: DocumentMut = fs::read_to_string(manifest).expect(folder).parse().unwrap();
    let targets = manifest.get("target").and_then(|targets| targets.as_table()).into_iter().flatten();
    let scopes = [manifest.as_item()].into_iter().chain(targets.map(|(_, target)| target));
    scopes.filter_map(|scope| scope.get("dependencies")?.as_table()).flatten().map(|(name, _)| name.into()).collect()
}

#[test]
fn no_crate_depends_on_what_it_never_knows() {
    let page = include_str!("../docs/architecture.md");
    let (_, table) = page.split_once("| It never knows |\n").expect("the page has the table");
    let rows: Vec<_> = table.lines().skip(1).take_while(|line| line.starts_with('|')).collect();
    assert!(rows.len() > 15);
    let mut breaches = Vec::new();
    for row in rows {
        let [_, folders, _, unknown, _] = row.split('|').map(str::trim).collect::<Vec<_>>()[..] else {
            panic!("{row}")
        };
        let forbidden: Vec<_> = unknown.to_lowercase().split(", ").flat_map(ruled_out).collect();
        for folder in folders.split(", ").map(|folder| folder.trim_matches('`')) {
            let is_forbidden = |name: &String| forbidden.iter().any(|start| name.starts_with(start));
            breaches.extend(dependencies(folder).into_iter().filter(is_forbidden).map(|name| (folder, name)));
        }
    }
    assert_eq!(breaches, []);
}
