//! Reads and compiles files in parallel. Each is a task, which starts one for each new file that it imports.

use std::borrow::Cow;
use std::collections::VecDeque;
use std::path::Path;
use std::sync::Mutex;

use pit_diagnostics::Diagnostics;
use pit_frontend::{Extras, SOURCE_LIMIT};
use pit_packages::{Packages, Source};
use rayon::Scope;
use rustc_hash::FxHashMap;

use crate::c;
use crate::disk::read;
use crate::embed::embedding_module;
use crate::file::{File, UNRESOLVED};
use crate::imports::Resolver;
use crate::options::Options;
use crate::origin::{Identity, Origin};
use crate::pack::Pack;

struct Crawler<'load> {
    resolver: Resolver<'load>,
    pack: &'load Pack,
    options: &'load Options,
    root: &'load Path,
    /// The text of file 0, if it is not to be read.
    synthetic: Option<&'load [u8]>,
    /// For each file: its number in order of discovery, and the first in rank of the names that have reached it.
    found: Mutex<FxHashMap<Identity, (u32, Origin)>>,
    finished: Mutex<Vec<(u32, File)>>,
}

/// Gives every file that `roots` reach, in their final order, and the index of the first root.
pub fn crawl(
    packages: &Packages,
    pack: &Pack,
    roots: Vec<Origin>,
    synthetic: Option<&[u8]>,
    options: &Options,
) -> (Vec<File>, u32) {
    let root = &packages.root().root;
    let crawler = Crawler {
        resolver: Resolver::new(packages),
        pack,
        options,
        root,
        synthetic,
        found: Mutex::default(),
        finished: Mutex::default(),
    };
    let roots = rayon::in_place_scope(|scope| roots.into_iter().map(|origin| crawler.reach(origin, scope)).collect());

    let mut files = crawler.finished.into_inner().expect("no task panicked");
    files.sort_unstable_by_key(|&(number, _)| number);
    for (number, origin) in crawler.found.into_inner().expect("no task panicked").into_values() {
        let file = &mut files[number as usize].1;
        file.path = match &origin {
            Origin::File(source) if source.package.root == *root => source.name(),
            Origin::File(source) => format!("{}/{}", source.package.name, source.name()),
            Origin::Builtin { .. } | Origin::Library(_) => origin.shown(),
            Origin::Prebuilt(listed) => listed.path().to_owned(),
        };
        file.origin = origin;
    }
    // Two packages may have one name, so ranks can tie.
    let turns = breadth_first(&files, roots);
    files.sort_unstable_by(|a, b| {
        let [a, b] = [a, b].map(|(number, file)| (file.origin.rank(root), turns[*number as usize]));
        a.cmp(&b)
    });
    let mut places = vec![0; files.len()];
    (0..).zip(&files).for_each(|(place, &(number, _))| places[number as usize] = place);
    let renumber = |(_, mut file): (u32, File)| {
        file.imports
            .iter_mut()
            .filter(|import| **import != UNRESOLVED)
            .for_each(|import| *import = places[*import as usize]);
        file
    };
    (files.into_iter().map(renumber).collect(), places[0])
}

/// When a walk from `queue` meets each file. Unlike the order of discovery, this depends only on the imports.
fn breadth_first(files: &[(u32, File)], mut queue: VecDeque<u32>) -> Vec<Option<u32>> {
    let (mut turns, mut counter) = (vec![None; files.len()], 0..);
    while let Some(number) = queue.pop_front() {
        if number != UNRESOLVED && turns[number as usize].is_none() {
            turns[number as usize] = counter.next();
            queue.extend(&files[number as usize].1.imports);
        }
    }
    turns
}

impl<'load> Crawler<'load> {
    /// Gives the file's number, and starts its task if it is new.
    fn reach<'scope>(&'scope self, origin: Origin, scope: &Scope<'scope>) -> u32 {
        let mut found = self.found.lock().expect("no task panicked");
        let next = found.len() as u32;
        let (number, best) = found.entry(origin.identity()).or_insert_with(|| (next, origin.clone()));
        if *number == next {
            scope.spawn(move |scope| self.visit(next, origin, scope));
        } else if origin.rank(self.root) < best.rank(self.root) {
            *best = origin;
        }
        *number
    }

    fn visit<'scope>(&'scope self, number: u32, origin: Origin, scope: &Scope<'scope>) {
        let mut file = File::new(origin);
        if let Some(input) = file.origin.input() {
            self.options.fetching.observer.note(&input);
        }
        file.errors = self.load(&mut file, self.synthetic.filter(|_| number == 0)).err().unwrap_or_default();
        let (targets, errors) = self.resolver.resolve_all(&file);
        file.imports =
            targets.into_iter().map(|target| target.map_or(UNRESOLVED, |origin| self.reach(origin, scope))).collect();
        file.errors.append(errors);
        self.finished.lock().expect("no task panicked").push((number, file));
    }

    /// Gives the file its unit.
    fn load(&self, file: &mut File, supplied: Option<&[u8]>) -> Result<(), Diagnostics> {
        if let Some((module, library)) = file.origin.library().map(|(library, path)| c::load(library, path)) {
            library.archives.values().flatten().for_each(|archive| self.options.fetching.observer.note(archive));
            file.library = Some(library);
            return self.compile(file, module.into_bytes().into());
        }
        let text = match (&file.origin, supplied) {
            (_, Some(text)) => text.to_vec().into(),
            (Origin::Builtin { text, .. }, _) => text.as_bytes().into(),
            (Origin::File(Source { file, embedding: Some(embedding), .. }), _) => {
                embedding_module(file, *embedding)?.into()
            }
            (Origin::File(source), _) => match self.options.unsaved.get(&source.file) {
                Some(text) => text.as_bytes().to_vec().into(),
                None => read(&source.file, SOURCE_LIMIT)?.into(),
            },
            (Origin::Library(_), _) => unreachable!("its module is written above"),
            (Origin::Prebuilt(listed), _) => {
                let unit = listed.open()?;
                (file.key, file.unit) = (blake3::hash(unit.bytes()).into(), Some(unit));
                return Ok(());
            }
        };
        self.compile(file, text)
    }

    fn compile(&self, file: &mut File, text: Cow<'static, [u8]>) -> Result<(), Diagnostics> {
        let kind = file.origin.kind();
        let build = concat!(env!("CARGO_PKG_VERSION"), env!("FRONT_END_BUILD"));
        let channels = if kind.is_builtin() { &[][..] } else { &self.options.channels };
        let written = file.origin.source().filter(|source| source.embedding.is_none());
        let first_counter = written.and_then(|source| self.options.counted.get(&source.file).copied());
        let watches_variables = self.options.watches_variables && !kind.is_builtin();
        let mut hasher = blake3::Hasher::new();
        hasher
            .update(build.as_bytes())
            .update(&[kind as u8, watches_variables.into()])
            .update(channels.join(",").as_bytes())
            .update(b"\n");
        hasher.update(&first_counter.map_or(0, |first| first + 1).to_le_bytes());
        file.key = hasher.update(&text).finalize().into();
        file.text = text;
        if let Some((unit, has_warnings)) = self.pack.get(&file.key) {
            (file.unit, file.was_cached, file.warnings) = (Some(unit), true, (!has_warnings).then(Vec::new));
            return Ok(());
        }
        file.compile(Extras { channels, first_counter, watches_variables })
    }
}
