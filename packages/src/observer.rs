//! Lets a caller learn which files a load depends on, even a load that fails.

use std::path::Path;
use std::sync::Arc;

use crate::manifest;

type Listener = dyn Fn(&Path) + Send + Sync;

/// It is told of each path whose contents, presence or absence matters, before that is looked at.
#[derive(Clone, Default)]
pub struct Observer(Option<Arc<Listener>>);

impl Observer {
    pub fn new(listener: impl Fn(&Path) + Send + Sync + 'static) -> Self {
        Self(Some(Arc::new(listener)))
    }

    pub fn note(&self, path: &Path) {
        self.0.iter().for_each(|listener| listener(path));
    }

    pub fn note_in(&self, directory: &Path, name: &str) {
        self.0.iter().for_each(|listener| listener(&directory.join(name)));
    }

    pub(crate) fn note_manifest_in(&self, directory: &Path) {
        manifest::NAMES.iter().for_each(|name| self.note_in(directory, name));
    }
}
