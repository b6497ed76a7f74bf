//! The numbers of a regex's named groups.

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
    let (mut count, mut in_class, mut rest) = (0, false, pattern.as_bytes());
    while let [first, after @ ..] = rest {
        rest = after;
        match (first, after) {
            (b'\\', _) => rest = after.get(1..)?,
            (b'[', _) => in_class = true,
            (b']', _) => in_class = false,
            _ if in_class => {}
            (b'(', [b'?', b'<', b'=' | b'!', ..]) => {}
            (b'(', [b'?', b'<', group @ ..]) => {
                count += 1;
                if group.strip_prefix(name.as_bytes()).is_some_and(|end| end.starts_with(b">")) {
                    return Some(count);
                }
            }
            (b'(', [b'?', ..]) => {}
            (b'(', _) => count += 1,
            _ => {}
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_capturing_groups_count() {
        let pattern = r"\((a)[(\]](?:b)(?<=c)(?<year>(\d+))(?<y>e)\";
        assert_eq!(["year", "y", "yea"].map(|name| number(pattern, name)), [Some(2), Some(4), None]);
    }
}
