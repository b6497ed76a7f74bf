//! A size report as a comment on a pull request.

use std::fmt::{self, Write};

use super::{Report, Table};
use crate::text::{LINE_WIDTH, grouped, percent, signed};

impl Report {
    pub fn markdown(&self) -> String {
        let mut text = String::new();
        self.write_markdown(&mut text).expect("it writes to memory");
        text
    }

    fn write_markdown(&self, text: &mut String) -> fmt::Result {
        writeln!(text, "### {}: {} bytes\n", code(&self.heading.program), grouped(self.file_bytes))?;
        writeln!(text, "{}.", self.heading.build())?;
        if let Some(comparison) = &self.comparison {
            let (before, after) = (comparison.bytes_before, comparison.bytes_after);
            let share = 100.0 * (after as f64 - before as f64) / before.max(1) as f64;
            let change = signed(after as i64 - before as i64);
            let other = comparison.other_build.as_ref().map(|build| format!(", which is a {}", code(build)));
            writeln!(
                text,
                "**{change} bytes ({share:+.1}%)** since the baseline of {}{}.",
                grouped(before),
                other.unwrap_or_default()
            )?;
            for (title, changes) in [("Module", &comparison.modules), ("Function", &comparison.functions)] {
                let rows = changes.iter().map(|change| (&*change.name, change.figures().into()));
                table(text, &[title, "Change", "Before", "After"], rows)?;
            }
        }
        let budgets = self.budgets.iter().map(|it| {
            let margin = grouped(it.bytes.abs_diff(it.limit));
            let verdict = if it.bytes > it.limit { format!("**{margin} over**") } else { format!("{margin} under") };
            (&*it.part, vec![grouped(it.bytes), grouped(it.limit), verdict])
        });
        table(text, &["Budget", "Bytes", "Limit", "Margin"], budgets)?;
        for Table { by, entries, .. } in &self.tables {
            let rows =
                entries.iter().map(|it| (&*it.name, vec![grouped(it.bytes), percent(it.bytes, self.file_bytes)]));
            table(text, &[&format!("By {by}"), "Bytes", "Share"], rows)?;
        }
        Ok(())
    }
}

/// Each row is a name and its figures. With no rows it writes nothing.
fn table<'name>(
    text: &mut String,
    titles: &[&str],
    rows: impl Iterator<Item = (&'name str, Vec<String>)>,
) -> fmt::Result {
    for (index, (name, figures)) in rows.enumerate() {
        if index == 0 {
            writeln!(text, "\n| {} |\n|---|{}", titles.join(" | "), "--:|".repeat(titles.len() - 1))?;
        }
        writeln!(text, "| {} | {} |", code(name).replace('|', "\\|"), figures.join(" | "))?;
    }
    Ok(())
}

/// A name as a span of code, in which nothing is markup.
fn code(name: &str) -> String {
    let name: String = name.chars().take(LINE_WIDTH).map(|it| if it.is_control() { ' ' } else { it }).collect();
    let longest = name.split(|character| character != '`').map(str::len).max().unwrap_or(0);
    let (fence, gap) = ("`".repeat(longest + 1), if longest == 0 { "" } else { " " });
    format!("{fence}{gap}{name}{gap}{fence}")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_stays_in_its_cell() {
        let mut text = String::new();
        table(&mut text, &["Name", "Bytes"], [("a|b` <img>\n``", vec!["1".to_owned()])].into_iter()).unwrap();
        assert_eq!(text, "\n| Name | Bytes |\n|---|--:|\n| ``` a\\|b` <img> `` ``` | 1 |\n");
    }
}
