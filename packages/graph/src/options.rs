//! How a program is loaded.

use std::path::PathBuf;
use std::sync::Arc;

use pit_cache::Cache;
use pit_packages::Fetching;
use rustc_hash::FxHashMap;

#[derive(Clone)]
pub struct Options {
    /// Where compiled units are kept between runs.
    pub cache: Option<Cache>,
    pub fetching: Fetching,
    /// The log channels that are on, besides those that always are.
    pub channels: Vec<String>,
    /// Texts that take the place of the sources at these real paths, as an editor's buffers do.
    pub unsaved: FxHashMap<PathBuf, Arc<str>>,
    /// The sources that are to count the runs of their lines, by their real paths, each with its first counter.
    pub counted: FxHashMap<PathBuf, u32>,
    /// Compile sources so that a debugger can show their variables.
    pub watches_variables: bool,
}

impl Default for Options {
    /// Uses the shop.
    fn default() -> Self {
        Self { cache: Cache::in_shop(), ..Self::uncached() }
    }
}

impl Options {
    pub fn uncached() -> Self {
        let (fetching, channels, unsaved, counted) = Default::default();
        Self { cache: None, fetching, channels, unsaved, counted, watches_variables: false }
    }
}
