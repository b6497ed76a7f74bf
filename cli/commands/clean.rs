//! `pit clean`.

use pit_graph::Options;

use crate::failure::Failure;
use crate::terminal::Terminal;

pub fn clean(options: &Options, terminal: &Terminal) -> Result<(), Failure> {
    let Some(cache) = &options.cache else {
        return Err(Failure::Message("there is no cache, since neither PIT_SHOP nor a home directory is set".into()));
    };
    let bytes = cache.clean().map_err(|cause| Failure::at("empty", cache.directory(), cause))?;
    let mebibytes = bytes as f64 / f64::from(1 << 20);
    terminal.status("Removed", format_args!("{mebibytes:.1} MiB from {}", cache.directory().display()));
    Ok(())
}
