//! Follows the walk-through of `docs/audit.md`: saves each listing, runs each command and compares what it prints.

use crate::markdown::fenced_blocks;
use crate::number;
use crate::project::{Project, json};
use crate::support::repository;

#[test]
fn it_goes_as_written_and_makes_the_program_smaller_and_faster() {
    let page = std::fs::read_to_string(repository().join("docs/audit.md")).unwrap();
    let (project, mut versions) = (Project::new(&[]), Vec::new());
    for block in fenced_blocks(&page) {
        if let Some(name) = block.file_name() {
            project.write(name, &block.text);
        }
        for step in block.text.split("$ pit ").skip(1).filter(|_| block.language == "console") {
            let (command, shown) = step.split_once('\n').unwrap();
            let (command, file) =
                command.split_once(" > ").map_or((command, None), |(command, file)| (command, Some(file)));
            let outcome = project.pit(command);
            assert_eq!(outcome.status, Some(0), "{outcome:?}");
            let printed = outcome.stdout;
            if let Some(file) = file {
                project.write(file, &printed);
            }
            let mut lines = printed.lines().map(words);
            for line in shown.lines().filter(|line| *line != "...") {
                assert!(
                    lines.any(|other| other == words(line)),
                    "line {}: `pit {command}` printed no `{line}`:\n{printed}",
                    block.line
                );
            }
            if command.starts_with("profile") && file.is_none() {
                let profile = project.pit(&command.replace("profile", "profile --json"));
                versions.push((profile.stderr, json(&profile.stdout), project.report("size --release")));
            }
        }
    }
    let [(answer, first, large), .., (same_answer, last, small)] = &versions[..] else {
        panic!("the page has no profiles")
    };
    assert_eq!(answer, same_answer);
    assert!(number(&small["file_bytes"]) < number(&large["file_bytes"]) * 3 / 4);
    assert!(number(&last["samples"]) < number(&first["samples"]) / 2);
    assert!(number(&last["allocated_bytes"]) < number(&first["allocated_bytes"]) / 100);
}

/// A line's words, less the figures, their units and the target, which differ from one machine or version to the next.
fn words(line: &str) -> Vec<&str> {
    let line = line.split(" build for ").next().unwrap_or(line);
    let is_figure = |word: &str| word.chars().all(|it| it.is_ascii_digit() || "+-,.%kMGB".contains(it));
    // Which lines share a finding depends on where a few samples fell.
    let line = line.split(", with ").next().filter(|_| line.contains(" other line")).unwrap_or(line);
    line.split(" takes ")
        .next()
        .filter(|_| line.contains("of the time"))
        .unwrap_or(line)
        .split_whitespace()
        .filter(|word| !is_figure(word))
        .collect()
}
