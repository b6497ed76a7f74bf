//! Reads and compiles files in parallel. Each is a task, which starts one for each new file that it imports.

use std::borrow::Cow;
use std::collections::VecDeque;
use std::fs::File as Handle;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use pit_cache::Key;
use pit_diagnostics::{Diagnostic, Diagnostics};
use pit_frontend::{Kind, SOURCE_LIMIT};
use pit_packages::{Embedding, Extension, Packages, Source, shown, unreadable};
use pit_unit_format::{Import, OwnedUnit};
use rayon::Scope;
use rustc_hash::FxHashMap;

use crate::embed::embedding_module;
use crate::imports::Resolver;
use crate::list::Listed;
use crate::pack::Pack;

/// The package that built-in modules are said to be in.
const CORE_PACKAGE: &str = "core";
/// Stands among a file's imports for one that did not resolve.
pub const UNRESOLVED: u32 = u32::MAX;

#[derive(Clone)]
pub enum Origin {
    Builtin { name: &'static str, text: &'static str, kind: Kind },
    File(Source),
    Prebuilt(Listed),
}

impl Origin {
    pub const PRELUDE: Self = Self::Builtin { name: "prelude", text: pit_library::PRELUDE, kind: Kind::Prelude };

    pub fn source(&self) -> Option<&Source> {
        if let Self::File(source) = self { Some(source) } else { None }
    }

    pub fn kind(&self) -> Kind {
        match self {
            Self::Builtin { kind, .. } => *kind,
            Self::File(source) if source.extension() == Extension::Module => Kind::Module,
            Self::File(_) => Kind::Program,
            Self::Prebuilt(listed) => listed.kind(),
        }
    }

    pub fn package_name(&self) -> &str {
        match self {
            Self::Builtin { .. } => CORE_PACKAGE,
            Self::File(source) => &source.package.name,
            Self::Prebuilt(listed) => listed.package(),
        }
    }

    /// The file that is read for it.
    pub fn input(&self) -> Option<PathBuf> {
        match self {
            Self::Builtin { .. } => None,
            Self::File(source) => Some(source.file.clone()),
            Self::Prebuilt(listed) => Some(listed.file()),
        }
    }

    /// How diagnostics name it.
    pub fn shown(&self) -> String {
        match self {
            Self::Builtin { name, .. } => format!("{CORE_PACKAGE}/{name}.cm"),
            Self::File(source) => shown(&source.package.root.join(&source.path)),
            Self::Prebuilt(listed) => shown(&listed.file()),
        }
    }

    pub fn identity(&self) -> Identity {
        match self {
            Self::Builtin { name, kind, .. } => (name.into(), *kind, None),
            Self::File(source) => (source.file.clone(), self.kind(), source.embedding),
            Self::Prebuilt(listed) => (listed.place.to_string().into(), self.kind(), None),
        }
    }

    /// Where packages are plays no part, and nor does the root package's name, which is often only its directory's.
    fn rank(&self, root: &Path) -> Rank<'_> {
        match self {
            Self::Builtin { name, .. } => Rank::Builtin(name),
            Self::File(source) if source.package.root.as_os_str() == root => Rank::Own(&source.path),
            Self::File(source) => Rank::Dependency(&source.package.name, &source.path),
            Self::Prebuilt(listed) => Rank::Listed(listed.place),
        }
    }
}

type Identity = (PathBuf, Kind, Option<Embedding>);

/// The order of a program's modules.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Rank<'origin> {
    Builtin(&'origin str),
    Dependency(&'origin str, &'origin str),
    Own(&'origin str),
    Listed(usize),
}

pub struct File {
    pub origin: Origin,
    /// As traces show it.
    pub path: String,
    pub text: Cow<'static, [u8]>,
    /// A hash of its text, its kind and the front end; or of its unit, if that is prebuilt.
    pub key: Key,
    pub unit: Option<OwnedUnit>,
    /// Stands in for the unit of a file with errors, to say what it imports.
    outline: Option<OwnedUnit>,
    pub was_cached: bool,
    /// Absent if it has some that the cache did not keep.
    warnings: Option<Vec<Diagnostic>>,
    pub errors: Diagnostics,
    /// The file that each of the unit's imports names.
    pub imports: Vec<u32>,
}

impl File {
    pub fn requests(&self) -> impl Iterator<Item = Import<'_>> {
        let unit = self.unit.as_ref().or(self.outline.as_ref());
        unit.into_iter().flat_map(|unit| unit.view().imports())
    }

    pub fn report(&self, mut diagnostics: Vec<Diagnostic>) -> Diagnostics {
        if let Origin::Prebuilt(_) = self.origin {
            // There is no source to point into.
            diagnostics.iter_mut().for_each(|diagnostic| diagnostic.span = None);
        }
        if diagnostics.is_empty() {
            Diagnostics::default()
        } else {
            Diagnostics::of_file(self.origin.shown(), &self.text, diagnostics)
        }
    }

    pub fn has_warnings(&self) -> bool {
        self.warnings.as_ref().is_none_or(|warnings| !warnings.is_empty())
    }

    pub fn warnings(&self) -> Diagnostics {
        let compile_again = || Some(pit_frontend::compile(&self.text, self.origin.kind()).ok()?.warnings);
        self.report(self.warnings.clone().or_else(compile_again).unwrap_or_default())
    }
}

struct Crawler<'load> {
    resolver: Resolver<'load>,
    pack: &'load Pack,
    root: &'load Path,
    /// The text of file 0, if it is not to be read.
    synthetic: Option<&'load [u8]>,
    /// For each file: its number in order of discovery, and the first in rank of the names that have reached it.
    found: Mutex<FxHashMap<Identity, (u32, Origin)>>,
    finished: Mutex<Vec<(u32, File)>>,
}

/// Gives every file that `roots` reach, in their final order, and the index of the first root.
pub fn crawl(packages: &Packages, pack: &Pack, roots: Vec<Origin>, synthetic: Option<&[u8]>) -> (Vec<File>, u32) {
    let root = &packages.root().root;
    let crawler = Crawler {
        resolver: Resolver::new(packages),
        pack,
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
            Origin::Builtin { .. } => origin.shown(),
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

/// Stops just past the limit, for the caller to report.
pub fn read(path: &Path, limit: usize) -> Result<Vec<u8>, Diagnostics> {
    let read = || -> io::Result<_> {
        let (handle, most) = (Handle::open(path)?, limit as u64 + 1);
        let mut text = Vec::with_capacity(handle.metadata()?.len().min(most) as usize);
        handle.take(most).read_to_end(&mut text)?;
        Ok(text)
    };
    read().map_err(|error| unreadable(path, &error))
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
        let mut file = File {
            origin,
            path: String::new(),
            text: Cow::default(),
            key: Key::default(),
            unit: None,
            outline: None,
            was_cached: false,
            warnings: Some(Vec::new()),
            errors: Diagnostics::default(),
            imports: Vec::new(),
        };
        file.errors = self.load(&mut file, self.synthetic.filter(|_| number == 0)).err().unwrap_or_default();
        let (targets, errors) = self.resolver.resolve_all(&file);
        file.imports =
            targets.into_iter().map(|target| target.map_or(UNRESOLVED, |origin| self.reach(origin, scope))).collect();
        file.errors.append(errors);
        self.finished.lock().expect("no task panicked").push((number, file));
    }

    /// Gives the file its unit.
    fn load(&self, file: &mut File, supplied: Option<&[u8]>) -> Result<(), Diagnostics> {
        let text = match (&file.origin, supplied) {
            (_, Some(text)) => text.to_vec().into(),
            (Origin::Builtin { text, .. }, _) => text.as_bytes().into(),
            (Origin::File(Source { file, embedding: Some(embedding), .. }), _) => {
                embedding_module(file, *embedding)?.into()
            }
            (Origin::File(source), _) => read(&source.file, SOURCE_LIMIT)?.into(),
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
        file.key = blake3::Hasher::new().update(build.as_bytes()).update(&[kind as u8]).update(&text).finalize().into();
        file.text = text;
        if let Some((unit, has_warnings)) = self.pack.get(&file.key) {
            (file.unit, file.was_cached, file.warnings) = (Some(unit), true, (!has_warnings).then(Vec::new));
            return Ok(());
        }
        let compiled = pit_frontend::compile(&file.text, kind).map_err(|errors| {
            file.outline = pit_frontend::outline(&file.text, kind);
            file.report(errors)
        })?;
        (file.unit, file.warnings) = (Some(compiled.unit), Some(compiled.warnings));
        Ok(())
    }
}
