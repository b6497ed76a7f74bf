//! Finds modules that `use` one another in a ring. A `$start` makes a new actor, so it may lead anywhere.

use pit_diagnostics::{Code, Diagnostic, Diagnostics, SourceFile};
use pit_frontend::{Kind, REPORT_LIMIT};

use crate::file::{File, UNRESOLVED};
use crate::imports::span_of;

/// The most modules of a ring that its message names.
const NAMED: usize = 8;

#[derive(Clone, Copy, PartialEq, Eq)]
enum State {
    New,
    /// With its place in the chain that is being followed.
    Open(usize),
    Done,
}

/// One error for each `use` that closes a ring, in the order that the programs would run into them.
pub fn find(files: &[File]) -> Vec<Diagnostics> {
    let (mut states, mut errors) = (vec![State::New; files.len()], Vec::new());
    let programs = (0..files.len()).filter(|&file| files[file].origin.kind() == Kind::Program);
    for start in programs.chain(0..files.len()) {
        // Each file, and how many of its imports have been followed.
        let mut chain = Vec::from_iter((states[start] == State::New).then_some((start, 0)));
        while let Some(&(file, import)) = chain.last() {
            let depth = chain.len() - 1;
            (states[file], chain[depth].1) = (State::Open(depth), import + 1);
            match files[file].imports.get(import).copied() {
                None => {
                    states[file] = State::Done;
                    chain.pop();
                }
                Some(target) if target == UNRESOLVED || files[target as usize].origin.kind() == Kind::Program => {}
                Some(target) => match states[target as usize] {
                    State::New => chain.push((target as usize, 0)),
                    State::Open(first) if errors.len() < REPORT_LIMIT => errors.extend(report(files, &chain[first..])),
                    _ => {}
                },
            }
        }
    }
    errors
}

fn report(files: &[File], ring: &[(usize, usize)]) -> Option<Diagnostics> {
    let &(last, followed) = ring.last()?;
    let file = &files[last];
    let import = file.requests().nth(followed - 1)?;
    let mut names: Vec<&str> = ring.iter().take(NAMED).map(|&(member, _)| files[member].path.as_str()).collect();
    let omitted = format!("({} more)", ring.len().saturating_sub(NAMED));
    names.extend((ring.len() > NAMED).then_some(omitted.as_str()));
    names.push(names[0]);
    let message = format!("modules use one another in a ring: {}", names.join(" -> "));
    let error =
        Diagnostic::new(Code::ImportCycle, span_of(&SourceFile::new(String::new(), &file.text), import), message);
    Some(file.report(vec![error.help("move what they share into a module of its own, or pass it as an argument")]))
}
