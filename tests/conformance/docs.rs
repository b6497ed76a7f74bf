//! The examples in `docs/`, as cases.
//!
//! A `pit` block followed by an `output` or a `stderr` block is a program and what it writes. One whose first line is
//! `// NAME.cm` or `// NAME.ce`, or a manifest that starts `# cell.toml`, is a file that the page's later examples can use.

use std::fs;
use std::path::Path;

use crate::case::{Case, entries, read, stem};
use crate::markdown::fenced_blocks;
use crate::support::repository;

/// Writes each example to its own directory under `scratch`.
pub fn examples(scratch: &Path) -> Vec<Case> {
    let mut cases = Vec::new();
    for page in entries(&repository().join("docs")).iter().filter(|path| path.extension().is_some_and(|it| it == "md"))
    {
        let blocks = fenced_blocks(&read(page));
        let mut files = Vec::new();
        for (index, block) in blocks.iter().enumerate().filter(|(_, block)| ["pit", "toml"].contains(&&*block.language))
        {
            files.extend(block.file_name().map(|name| (name, &block.text)));
            let results = blocks[index + 1..].iter().take_while(|next| ["output", "stderr"].contains(&&*next.language));
            let result =
                |language| results.clone().find(|next| next.language == language).map(|next| next.text.clone());
            let (stdout, stderr) = (result("output"), result("stderr"));
            if stdout.is_none() && stderr.is_none() {
                continue;
            }
            let name = format!("docs/{}-line-{}", stem(page), block.line);
            let directory = scratch.join(&name);
            for (name, text) in files.iter().chain([&("main.ce", &block.text)]) {
                fs::create_dir_all(directory.join(name).parent().unwrap()).unwrap();
                fs::write(directory.join(name), text).unwrap();
            }
            let stderr = stderr.unwrap_or_default();
            cases.push(Case {
                name,
                program: directory.join("main.ce"),
                // An underling may disrupt in a later turn, and the program still succeed.
                status: (stderr.contains("error: unhandled disruption") && stderr.contains("at <top>")).into(),
                stdout: Some(stdout.unwrap_or_default()),
                stderr: Some(stderr),
                ..Case::default()
            });
        }
    }
    cases
}
