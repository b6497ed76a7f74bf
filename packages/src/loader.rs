//! Reads a package's manifest and those of all it depends on, fetching repositories as the lock file directs.

use std::collections::VecDeque;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use pit_diagnostics::{Diagnostic, Diagnostics};
use rustc_hash::FxHashMap;

use crate::git::{self, Mirror};
use crate::hash::hash_directory;
use crate::locator::{Locator, Repository};
use crate::lock::{self, Lock, Pin, Pins};
use crate::manifest::{self, Manifest, Requirement, TomlFile, fault};
use crate::{Checkout, Dependency, Fetching, Package, shown, text_of};

/// Which repositories to ask for their latest commit, whatever the lock file and the shop hold.
pub enum Refresh {
    Nothing,
    Locators(Vec<String>),
    Everything,
}

pub struct Loader {
    fetching: Fetching,
    refresh: Refresh,
    pub lock: Lock,
    /// The pins that the packages so far have called for.
    pub pins: Pins,
    /// Stands in for the root's manifest, to try an edit before it is written.
    pub draft: Option<Manifest>,
    packages: FxHashMap<PathBuf, Arc<Package>>,
}

impl Loader {
    pub fn new(root: &Path, fetching: &Fetching, refresh: Refresh) -> Result<Self, Diagnostics> {
        let (fetching, lock) = (fetching.clone(), Lock::read(root)?);
        Ok(Self { fetching, refresh, lock, pins: Pins::new(), draft: None, packages: FxHashMap::default() })
    }

    /// A loader that has this one package, and has read nothing.
    pub fn holding(package: Arc<Package>) -> Self {
        let (fetching, packages) = (Fetching::default(), FxHashMap::from_iter([(package.root.clone(), package)]));
        Self { fetching, refresh: Refresh::Nothing, lock: Lock::default(), pins: Pins::new(), draft: None, packages }
    }

    pub fn packages(&self) -> impl Iterator<Item = &Arc<Package>> {
        self.packages.values()
    }

    /// A package that `load` has given, or a dependency of one.
    pub fn get(&self, root: &Path) -> Arc<Package> {
        Arc::clone(&self.packages[root])
    }

    /// Adds the new pins to the lock file. It keeps the others, which another program of the package may need.
    pub fn save_lock(&mut self, root: &Path) -> Result<(), Diagnostics> {
        if self.pins.keys().all(|locator| self.lock.pins.contains_key(locator)) {
            return Ok(());
        }
        // What another process has pinned since the file was read must stand.
        let _exclusion = lock::exclude_others(root)?;
        self.lock = Lock::read(root)?;
        let mut pins = self.pins.clone();
        pins.extend(self.lock.pins.clone());
        self.lock.save(pins)
    }

    /// Loads the package at `root` and all that it depends on, or if there is any error, none of them.
    pub fn load(&mut self, root: &Path, checkout: Option<&Checkout>) -> Result<Arc<Package>, Diagnostics> {
        let (mut loaded, mut errors) = (FxHashMap::default(), Diagnostics::default());
        let mut waiting = VecDeque::from([(root.to_owned(), checkout.cloned())]);
        while let Some((root, checkout)) = waiting.pop_front() {
            if !self.packages.contains_key(&root) && !loaded.contains_key(&root) {
                let package = self.read(root.clone(), checkout, &mut waiting).map_err(|more| errors.append(more));
                loaded.insert(root, package.ok().map(Arc::new));
            }
        }
        if !errors.is_empty() {
            return Err(errors);
        }
        self.packages.extend(loaded.into_iter().filter_map(|(root, package)| Some((root, package?))));
        Ok(self.get(root))
    }

    fn read(
        &mut self,
        root: PathBuf,
        checkout: Option<Checkout>,
        waiting: &mut VecDeque<(PathBuf, Option<Checkout>)>,
    ) -> Result<Package, Diagnostics> {
        self.fetching.observer.note_manifest_in(&root);
        let name = text_of(root.file_name().unwrap_or_default());
        let mut package = Package { name, manifest: manifest::find(&root), root, checkout, ..Package::default() };
        let Some(path) = &package.manifest else { return Ok(package) };
        let Manifest { file, name, version, requirements, budgets, profiles, libraries, allowed_c, warnings } =
            match self.draft.take() {
                Some(draft) => draft,
                None if package.checkout.is_some() => Manifest::fetched(TomlFile::read(path)?)?,
                None => Manifest::own(TomlFile::read(path)?)?,
            };
        let profiles = Vec::from_iter(profiles.iter().map(|path| package.root.join(path)));
        profiles.iter().for_each(|path| self.fetching.observer.note(path));
        let mut errors = Vec::new();
        for requirement in requirements {
            match self.locate(&package, &requirement) {
                Ok((root, checkout)) => {
                    waiting.push_back((root.clone(), checkout));
                    package.dependencies.push(Dependency {
                        alias: requirement.alias,
                        locator: requirement.written,
                        root,
                    });
                }
                Err(error) => errors.push(error),
            }
        }
        if errors.is_empty() {
            Ok(Package {
                name: name.unwrap_or(package.name),
                version,
                budgets,
                profiles,
                libraries,
                allowed_c,
                warnings,
                ..package
            })
        } else {
            Err(file.report(errors))
        }
    }

    fn locate(&mut self, from: &Package, requirement: &Requirement) -> Result<(PathBuf, Option<Checkout>), Diagnostic> {
        let refuse =
            |reason: &str| fault(requirement.span.clone(), format!("the dependency `{}` {reason}", requirement.alias));
        let (root, checkout) = match &requirement.locator {
            Locator::Path(path) => {
                let written = from.root.join(path);
                self.fetching.observer.note_manifest_in(&written);
                let root = written.canonicalize();
                if from
                    .checkout
                    .as_ref()
                    .is_some_and(|checkout| !root.as_ref().is_ok_and(|root| root.starts_with(&checkout.root)))
                {
                    return Err(
                        refuse("is not in its repository").help("a fetched package cannot reach outside itself")
                    );
                }
                let missing = |error| {
                    refuse(&format!("is missing: {error}")).help("a path is taken from the manifest's directory")
                };
                (root.map_err(missing)?, from.checkout.clone())
            }
            Locator::Repository(repository) => {
                if repository.is_local() && from.checkout.as_ref().is_some_and(|checkout| !checkout.is_local) {
                    return Err(refuse("is on this machine")
                        .help("a package from the network cannot name a `file:` repository"));
                }
                let checkout = self.obtain(&requirement.written, repository, &refuse)?;
                (checkout.root.clone(), Some(checkout))
            }
        };
        if manifest::find(&root).is_none() {
            return Err(
                refuse("has no manifest").help(format!("a package has a `cell.toml`, and {} does not", shown(&root)))
            );
        }
        Ok((root, checkout))
    }

    fn obtain(
        &mut self,
        locator: &str,
        repository: &Repository,
        refuse: &dyn Fn(&str) -> Diagnostic,
    ) -> Result<Checkout, Diagnostic> {
        let is_refreshed = !self.pins.contains_key(locator)
            && match &self.refresh {
                Refresh::Nothing => false,
                Refresh::Locators(locators) => locators.iter().any(|refreshed| refreshed == locator),
                Refresh::Everything => true,
            };
        let pin = self.pins.get(locator).or(self.lock.pins.get(locator)).cloned();
        let pinned = pin.as_ref().filter(|_| !is_refreshed).map(|pin| pin.commit.as_str());
        if pinned.is_none() && self.fetching.locked {
            return Err(
                refuse("needs a change to lock.toml, which `--locked` forbids").help("run once without `--locked`")
            );
        }
        let shop =
            self.fetching.shop.as_deref().ok_or_else(|| refuse("has no shop to go in").help("set `PIT_SHOP`"))?;
        let failed = |error: io::Error| refuse(&format!("cannot be fetched: {error}"));
        let is_in_shop = |pin: &&Pin| !is_refreshed && git::checkout_path(shop, repository, &pin.commit).is_dir();
        let found = match pin.as_ref().filter(is_in_shop) {
            Some(pin) => pin.clone(),
            None => self.fetch(shop, repository, pinned, is_refreshed).map_err(failed)?,
        };
        let unlike_lock = || refuse(&format!("does not have the hash that lock.toml pins for `{locator}`"));
        if pin.as_ref().is_some_and(|pin| pin.commit == found.commit && pin.hash != found.hash) {
            return Err(unlike_lock().help("that is not the commit's hash; delete the entry to pin it afresh"));
        }
        let root = git::checkout_path(shop, repository, &found.commit).canonicalize().map_err(failed)?;
        if hash_directory(&root).map_err(failed)? != found.hash {
            let root = shown(&root);
            return Err(match pin == Some(found) {
                true => unlike_lock().help(format!("if {root} was edited, delete it; otherwise lock.toml is wrong")),
                false => refuse("does not have the hash of its commit").help(format!("{root} was edited; delete it")),
            });
        }
        let checkout = Checkout { commit: found.commit.clone(), root, is_local: repository.is_local() };
        self.pins.insert(locator.to_owned(), found);
        Ok(checkout)
    }

    /// Puts a commit's files in the shop, using the network only if the shop lacks it or `is_refreshed`. The hash is that
    /// of the commit itself, whatever has become of its checkout.
    fn fetch(&self, shop: &Path, repository: &Repository, pinned: Option<&str>, is_refreshed: bool) -> io::Result<Pin> {
        let mirror = Mirror::open(shop, repository)?;
        let commit = match mirror.commit(pinned)? {
            Some(commit) if !is_refreshed || self.fetching.offline => commit,
            _ if self.fetching.offline => {
                return Err(io::Error::other("it is not in the shop, and `--offline` was given"));
            }
            _ => {
                (self.fetching.announce)(&repository.url);
                mirror.fetch(pinned)?
            }
        };
        let hash = mirror.check_out(&commit, &git::checkout_path(shop, repository, &commit))?;
        Ok(Pin { commit, hash })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_package_from_the_network_cannot_name_a_local_repository() {
        let directory = tempfile::tempdir().unwrap();
        let root = directory.path().to_owned();
        std::fs::write(root.join("cell.toml"), format!("dependencies.near = 'file://{}/near'", root.display()))
            .unwrap();
        let mut loader = Loader::new(&root, &Fetching { shop: None, ..Fetching::default() }, Refresh::Nothing).unwrap();
        let checkout = Checkout { commit: String::new(), root: root.clone(), is_local: false };
        let message = loader.load(&root, Some(&checkout)).unwrap_err().to_string();
        assert!(message.contains("the dependency `near` is on this machine"), "{message}");
    }
}
