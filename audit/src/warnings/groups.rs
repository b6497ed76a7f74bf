//! The numbers of a regex's named groups.

use pit_regex::Flags;
use pit_spine::Spine;
use pit_unit_format::Constant;

/// The numbers that groups of this name have in the program's patterns, each once.
pub fn numbers_in_program(spine: &Spine<'_>, name: &str) -> Vec<usize> {
    let units = spine.modules().map(|module| spine.module(module).unit).filter(|unit| !unit.is_builtin());
    let constants = units.flat_map(|unit| (0..unit.constant_count()).map(move |index| unit.constant(index)));
    let number = |constant| match constant {
        Constant::Text(pattern) if pattern.contains("(?<") => number(pattern, name),
        _ => None,
    };
    let mut numbers: Vec<usize> = constants.filter_map(number).collect();
    numbers.sort_unstable();
    numbers.dedup();
    numbers
}

/// Groups count from 1, in the order of their opening parentheses.
pub fn number(pattern: &str, name: &str) -> Option<usize> {
    let compiled = pit_regex::compile(pattern, Flags::default()).ok()?;
    compiled.form().names().position(|known| !known.is_empty() && name.chars().map(u32::from).eq(known.iter().copied()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_capturing_groups_count() {
        let pattern = r"\((a)[(\]](?:b)(?<=c)(?<year>(\d+))(?<y>e)";
        assert_eq!(["year", "y", "yea"].map(|name| number(pattern, name)), [Some(2), Some(4), None]);
    }
}
