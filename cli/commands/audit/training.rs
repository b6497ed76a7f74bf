//! `pit profile --save`.

use std::ffi::OsString;
use std::path::Path;

use pit_abi::profile::COUNTERS_VARIABLE;
use pit_graph::Graph;
use pit_linker::publish::publish_data;
use pit_linker::{Options, Profile, Purpose, native_target};
use pit_system::{destination, lock_directory};

use super::{observed, with_link};
use crate::failure::Failure;
use crate::guidance::read_profile;
use crate::output::refuse_to_replace_source;
use crate::terminal::Terminal;

pub struct Training<'args> {
    pub output: &'args Path,
    pub merges: bool,
    pub words: &'args [OsString],
}

impl Training<'_> {
    /// No profile guides the image that counts, so the counts do not depend on earlier ones.
    pub fn run(&self, graph: &Graph, terminal: &Terminal) -> Result<(), Failure> {
        // What can be refused is refused before a long run.
        refuse_to_replace_source(graph, self.output)?;
        let file = destination(self.output).map_err(|cause| Failure::at("write", self.output, cause))?;
        self.earlier()?;
        let options = Options { purpose: Purpose::Training, ..Options::new(native_target(), true) };
        with_link(graph, &options, terminal, |subject| {
            let training = subject.link.training().expect("that was the link's purpose");
            let (status, counters) = observed::run(subject, self.words, (COUNTERS_VARIABLE, training.bytes()), |_| {})?;
            let counted = training.read(&counters);
            // Another run may have added to the file meanwhile, or be about to.
            let directory = file.parent().expect("a destination is absolute");
            let exclusion = self.merges.then(|| lock_directory(directory)).transpose();
            let _exclusion = exclusion.map_err(|cause| Failure::at("lock", directory, cause))?;
            let mut profile = self.earlier()?;
            profile.merge(counted.ok_or_else(|| Failure::Message("the program has cut its counters short".into()))?);
            publish_data(self.output, profile.to_json().as_bytes())?;
            terminal.status("Wrote", self.output.display());
            observed::require_success(status)
        })
    }

    fn earlier(&self) -> Result<Profile, Failure> {
        if self.merges && self.output.exists() { read_profile(self.output) } else { Ok(Profile::default()) }
    }
}
