//! Programs that stand for users which are not at hand, so that a library can be analysed.

use std::sync::Arc;

use pit_diagnostics::Diagnostics;
use pit_packages::{Extension, Packages, Source};

use crate::graph::Graph;
use crate::load::{MAIN, load_root};
use crate::options::Options;
use crate::origin::Origin;

/// A program that stands for any user of these files of the root package. It starts the programs, and hands each
/// module's result to the runtime, so that the analysis takes its functions to be called with anything.
pub fn load_stand_in(packages: &Arc<Packages>, sources: &[Source], options: &Options) -> Result<Graph, Diagnostics> {
    let line = |(index, source): (usize, &Source)| match (source.extension(), serde_json::json!(source.path)) {
        (Extension::Program, path) => format!("$start(null, {path})\n"),
        (_, path) => format!("def _{index} = use({path})\nsend($self, _{index})\n"),
    };
    let (text, file) =
        (sources.iter().enumerate().map(line).collect::<String>(), packages.root().root.join("<check>.ce"));
    let root = Origin::File(packages.root_source(file.clone()));
    load_root(Arc::clone(packages), file, root, Some(text.as_bytes()), options)
}

impl Graph {
    /// Whether its root looks written for another program to start, so that its `args` need not be texts. A library's
    /// programs may be started from any package.
    pub fn is_written_as_underling(&self) -> bool {
        let package = self.packages().root();
        let is_library = package.manifest.is_some() && !package.root.join(MAIN).exists();
        !self.root_file().ends_with(MAIN) && (is_library || self.source(self.program().root).contains("$overling"))
    }
}
