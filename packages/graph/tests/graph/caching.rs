//! The cache of units, and the fingerprint.

use std::fs::{self, File};

use pit_cache::{Cache, DEFAULT_LIMIT};
use pit_diagnostics::Diagnostics;
use pit_graph::{Graph, Options};

use crate::Project;

const FILES: [(&str, &str); 3] = [
    ("main.ce", "def a = use('a'), b = use('b')\nprint(a, b)"),
    ("a.cm", "return 1"),
    ("b.cm", "var idle = 1\nreturn 2"),
];

/// With the prelude.
const UNITS: usize = FILES.len() + 1;

fn load_cached(project: &Project) -> Graph {
    let options = Options { cache: Some(Cache::new(project.root.join("cache"), DEFAULT_LIMIT)), ..Options::uncached() };
    pit_graph::load(&project.root, &options).unwrap()
}

fn contents(graph: &Graph) -> (Vec<Vec<u8>>, Diagnostics, [u8; 32]) {
    let sections = graph.program().modules.into_iter().flat_map(|module| module.unit.sections());
    (sections.map(|(_, bytes)| bytes.to_vec()).collect(), graph.warnings(), graph.fingerprint())
}

#[test]
fn only_what_changed_is_compiled_whatever_its_size_and_time() {
    let project = Project::new(&FILES);
    let (cold, warm) = (load_cached(&project), load_cached(&project));
    assert_eq!((cold.cached_units(), warm.cached_units()), (0, UNITS));
    assert!(!warm.warnings().is_empty() && contents(&warm) == contents(&cold));

    let edited = project.root.join("a.cm");
    let time = edited.metadata().unwrap().modified().unwrap();
    project.write("a.cm", "return 3");
    File::open(edited).unwrap().set_modified(time).unwrap();
    let after = load_cached(&project);
    assert_eq!(after.cached_units(), UNITS - 1);
    assert!(after.fingerprint() != cold.fingerprint() && contents(&after) == contents(&project.load()));
}

#[test]
fn damage_costs_a_rebuild_and_is_mended() {
    let project = Project::new(&FILES);
    let clean = load_cached(&project);
    let pack = fs::read_dir(project.root.join("cache/units")).unwrap().next().unwrap().unwrap().path();
    let whole = fs::read(&pack).unwrap();
    for seed in 0..100 {
        let (mut random, mut bytes) = (fastrand::Rng::with_seed(seed), whole.clone());
        let at = random.usize(..bytes.len());
        if seed % 4 == 0 {
            bytes.truncate(at)
        } else {
            bytes[at] ^= random.u8(1..)
        }
        fs::write(&pack, bytes).unwrap();
        let graph = load_cached(&project);
        assert!(graph.cached_units() < UNITS && contents(&graph) == contents(&clean), "seed {seed}");
        assert_eq!(fs::read(&pack).unwrap(), whole);
    }
}

#[test]
fn a_cache_that_cannot_be_written_is_no_error() {
    let project = Project::new(&FILES);
    project.write("cache", "a file in the way");
    assert_eq!(load_cached(&project).fingerprint(), project.load().fingerprint());
}

#[test]
fn the_fingerprint_follows_what_traces_show_but_not_the_directory() {
    let (project, copy) = (Project::new(&FILES), Project::new(&FILES));
    assert_eq!(project.load().fingerprint(), copy.load().fingerprint());
    copy.write("other.ce", FILES[0].1);
    let renamed = pit_graph::load(&copy.root.join("other.ce"), &Options::uncached()).unwrap();
    copy.write("a.cm", "\nreturn 1");
    assert!([renamed, copy.load()].iter().all(|other| other.fingerprint() != project.load().fingerprint()));
}
