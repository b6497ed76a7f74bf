//! The docs of what is built in. They are read from the manual's own pages, so that the two cannot disagree.
//!
//! A name is documented by the rows of a table whose first cell has it as code. Failing that, it is by the first row
//! or paragraph that has it anywhere. A core module's names count under its own heading, or as `module.name`.

use std::sync::LazyLock;

use crate::protocol::code_block;

const PAGES: [&str; 4] = [
    include_str!("../../../docs/library.md"),
    include_str!("../../../docs/tool-modules.md"),
    include_str!("../../../docs/language.md"),
    include_str!("../../../docs/world.md"),
];
/// The headings of a first column that names functions.
const NAMING_COLUMNS: [&str; 5] = ["Call", "Member", "Members", "Name", "Form"];

/// One way to use a name, such as `array(t, separator)`, and what it does.
#[derive(Clone, Copy)]
pub struct Entry {
    pub form: &'static str,
    pub meaning: &'static str,
}

/// A table's row, or a paragraph.
struct Passage {
    /// The core module whose section it is in.
    module: Option<&'static str>,
    /// The first cell of a row that names functions.
    subject: &'static str,
    text: &'static str,
}

static PASSAGES: LazyLock<Vec<Passage>> = LazyLock::new(|| PAGES.into_iter().flat_map(passages).collect());

fn passages(page: &'static str) -> Vec<Passage> {
    let (mut passages, mut module) = (Vec::new(), None);
    for block in page.split("\n```").step_by(2).flat_map(|prose| prose.split("\n\n")).map(str::trim) {
        if let Some(heading) = block.strip_prefix("## ") {
            module = Some(heading).filter(|heading| heading.starts_with(char::is_lowercase));
        } else if let Some(table) = block.strip_prefix("| ") {
            let names_functions = table.split_once(" |").is_some_and(|(first, _)| NAMING_COLUMNS.contains(&first));
            for row in table.lines().skip(2).filter(|_| names_functions) {
                let mut cells = row.trim_matches(['|', ' ']).split(" | ");
                passages.extend(cells.next().zip(cells.last()).map(|(subject, text)| Passage {
                    module,
                    subject,
                    text,
                }));
            }
        } else if !block.starts_with('[') {
            passages.extend(block.split("\n- ").map(|text| Passage { module, subject: "", text }));
        }
    }
    passages
}

/// `module` is the first part of a core module's path, or nothing for a name that is always in scope.
pub fn entries(module: Option<&str>, name: &str) -> Vec<Entry> {
    let forms = |passage: &Passage, text: &'static str| {
        let is_local = passage.module == module;
        text.split('`').skip(1).step_by(2).filter(move |code| {
            let written = code.split('(').next().unwrap_or_default();
            let member = module.and_then(|module| written.strip_prefix(module)?.strip_prefix('.'));
            member == Some(name) || is_local && (written == name || name == "log" && written.starts_with("log."))
        })
    };
    let entry = |passage: &Passage, form| Entry { form, meaning: passage.text };
    let rows = PASSAGES.iter().flat_map(|passage| forms(passage, passage.subject).map(|form| entry(passage, form)));
    let rows: Vec<_> = rows.collect();
    let mention = |passage: &Passage| Some(entry(passage, forms(passage, passage.text).next()?));
    if rows.is_empty() { PASSAGES.iter().find_map(mention).into_iter().collect() } else { rows }
}

/// Those of a name that is always in scope, or of the function that it is another name for.
pub fn entries_of_global(name: &str) -> Vec<Entry> {
    let alias = pit_frontend::globals::global(name).map_or(name, |global| global.function);
    let names = [name, alias, &alias.replacen('_', "$", 1)].map(|name| entries(None, name));
    names.into_iter().find(|entries| !entries.is_empty()).unwrap_or_default()
}

/// The entries as Markdown.
pub fn page(entries: &[Entry]) -> Option<String> {
    let section = |alike: &[Entry]| {
        let forms: Vec<_> = alike.iter().map(|entry| entry.form).collect();
        format!("{}\n{}", code_block(&forms.join("\n")), prose(alike[0].meaning))
    };
    let sections: Vec<_> = entries.chunk_by(|left, right| left.meaning == right.meaning).map(section).collect();
    (!sections.is_empty()).then(|| sections.join("\n\n"))
}

/// A link to another page would lead nowhere in an editor, so only its words are kept.
pub fn prose(mut text: &str) -> String {
    let mut plain = String::new();
    while let Some((before, after)) = text.split_once("](")
        && let Some(((before, words), (_, rest))) = before.rsplit_once('[').zip(after.split_once(')'))
    {
        plain.extend([before, words]);
        text = rest;
    }
    (plain + text).replace("\\|", "|")
}
