//! How a program is loaded.

use pit_cache::Cache;
use pit_packages::Fetching;

#[derive(Clone)]
pub struct Options {
    /// Where compiled units are kept between runs.
    pub cache: Option<Cache>,
    pub fetching: Fetching,
    /// The log channels that are on, besides those that always are.
    pub channels: Vec<String>,
}

impl Default for Options {
    /// Uses the shop.
    fn default() -> Self {
        Self { cache: Cache::in_shop(), ..Self::uncached() }
    }
}

impl Options {
    pub fn uncached() -> Self {
        Self { cache: None, fetching: Fetching::default(), channels: Vec::new() }
    }
}
