//! Shrinks a program while it goes on failing.
//!
//! Each step drops a file, statements or list items, puts a block in place of the statement around it, or puts a smaller
//! expression in place of one of the same type. None touches what makes the program end, and each shortens the text.

use std::collections::HashSet;

use crate::{
    tree::{Node, Program},
    types::Type,
};

/// The smallest program reached by steps after each of which `fails` still holds.
pub fn reduce<E>(program: Program, fails: impl FnMut(&Program) -> Result<bool, E>) -> Result<Program, E> {
    let mut reducer = Reducer { source: program.to_string(), program, fails, rejected: HashSet::new() };
    // Expressions far outnumber statements, so they wait until no statement can go.
    while reducer.drop_units()? || reducer.sweep(Pass::Statements)? || reducer.sweep(Pass::Expressions)? {}
    Ok(reducer.program)
}

#[derive(Clone, Copy)]
enum Pass {
    Statements,
    Expressions,
}

struct Reducer<F> {
    program: Program,
    source: String,
    fails: F,
    rejected: HashSet<String>,
}

impl<E, F: FnMut(&Program) -> Result<bool, E>> Reducer<F> {
    fn drop_units(&mut self) -> Result<bool, E> {
        let mut changed = false;
        for index in (0..self.program.units.len()).rev() {
            if self.program.units[index].path != Program::ROOT {
                let mut candidate = self.program.clone();
                candidate.units.remove(index);
                changed |= self.attempt(candidate)?;
            }
        }
        Ok(changed)
    }

    fn sweep(&mut self, pass: Pass) -> Result<bool, E> {
        let before = self.source.len();
        for unit in (0..self.program.units.len()).rev() {
            self.visit(pass, &mut vec![unit])?;
        }
        Ok(self.source.len() < before)
    }

    /// Shrinks the node at `path` and then its children, last first, so that uses go before their declarations.
    fn visit(&mut self, pass: Pass, path: &mut Vec<usize>) -> Result<(), E> {
        match (pass, node_at(&mut self.program, path)) {
            (Pass::Statements, Node::Block(_)) | (Pass::Expressions, Node::List(_)) => self.shrink_sequence(path)?,
            (Pass::Expressions, Node::Expression(..)) => self.shrink_expression(path)?,
            _ => {}
        }
        for child in (0..node_at(&mut self.program, path).children().len()).rev() {
            path.push(child);
            self.visit(pass, path)?;
            path.pop();
        }
        Ok(())
    }

    /// Drops runs of statements or items, longest first, and then tries each statement's own blocks in its place.
    fn shrink_sequence(&mut self, path: &[usize]) -> Result<(), E> {
        let statements = |this: &mut Self| node_at(&mut this.program, path).children().to_vec();
        let mut run = statements(self).len();
        while run > 0 {
            for start in (0..statements(self).len()).step_by(run).rev() {
                let mut kept = statements(self);
                let range = start..kept.len().min(start + run);
                let pinned: Vec<_> =
                    kept[range.clone()].iter().filter(|s| matches!(s, Node::Pinned(_))).cloned().collect();
                kept.splice(range, pinned);
                self.replace_children(path, kept)?;
            }
            run /= 2;
        }
        for at in (0..statements(self).len()).rev() {
            let all = statements(self);
            let Node::Statement(parts) = &all[at] else { continue };
            for part in parts {
                if let Node::Block(inner) = part
                    && self.replace_children(path, [&all[..at], inner, &all[at + 1..]].concat())?
                {
                    break;
                }
            }
        }
        Ok(())
    }

    fn shrink_expression(&mut self, path: &[usize]) -> Result<(), E> {
        let node = node_at(&mut self.program, path).clone();
        let Node::Expression(ty, parts) = &node else { return Ok(()) };
        let mut candidates: Vec<_> = simplest(ty).iter().map(|text| Node::atom(ty, *text)).collect();
        collect_operands(ty, parts, &mut candidates);
        for candidate in candidates {
            if self.replace(path, candidate)? {
                break;
            }
        }
        Ok(())
    }

    fn replace_children(&mut self, path: &[usize], children: Vec<Node>) -> Result<bool, E> {
        let mut node = node_at(&mut self.program, path).clone();
        *node.children_mut().expect("a sequence has children") = children;
        self.replace(path, node)
    }

    fn replace(&mut self, path: &[usize], node: Node) -> Result<bool, E> {
        let mut candidate = self.program.clone();
        *node_at(&mut candidate, path) = node;
        self.attempt(candidate)
    }

    fn attempt(&mut self, candidate: Program) -> Result<bool, E> {
        let source = candidate.to_string();
        if source.len() >= self.source.len() || self.rejected.contains(&source) || loses_a_name(&self.source, &source) {
            return Ok(false);
        }
        let fails = (self.fails)(&candidate)?;
        if fails {
            (self.program, self.source) = (candidate, source);
        } else {
            self.rejected.insert(source);
        }
        Ok(fails)
    }
}

/// A path is a unit's index, then the index of each child on the way down.
fn node_at<'a>(program: &'a mut Program, path: &[usize]) -> &'a mut Node {
    let body = &mut program.units[path[0]].body;
    path[1..].iter().fold(body, |node, &child| &mut node.children_mut().expect("a path passes no text")[child])
}

fn simplest(ty: &Type) -> &'static [&'static str] {
    match ty {
        Type::Whole | Type::Number | Type::Any => &["0", "1"],
        Type::Logical => &["false", "true"],
        Type::Text => &["\"\"", "\"a\""],
        Type::Array(_) => &["[]"],
        Type::Table(_) | Type::Record(_) => &["{}"],
        Type::Function(_) => &["(() => 0)"],
    }
}

/// The outermost expressions among `parts` that could stand for one of type `ty`.
fn collect_operands(ty: &Type, parts: &[Node], found: &mut Vec<Node>) {
    for part in parts {
        match part {
            Node::Expression(inner, _) if ty.admits(inner) => found.push(part.clone()),
            _ => collect_operands(ty, part.children(), found),
        }
    }
}

/// Whether `after` uses a name whose declaration went. It would not compile, so running it is a waste.
fn loses_a_name(before: &str, after: &str) -> bool {
    fn words(source: &str) -> impl Iterator<Item = &str> {
        source.split(|c: char| !c.is_ascii_alphanumeric() && c != '_')
    }
    fn declared(source: &str) -> HashSet<&str> {
        let pairs = words(source).zip(words(source).skip(1));
        pairs
            .filter(|(first, name)| ["var", "def", "function"].contains(first) && !name.is_empty())
            .map(|pair| pair.1)
            .collect()
    }
    let lost = &declared(before) - &declared(after);
    words(after).any(|word| lost.contains(word))
}

#[cfg(test)]
mod tests {
    use std::convert::Infallible;

    use super::*;
    use crate::generate::generate;

    /// Reduces the first few programs that satisfy `fails`, which sees every candidate's source.
    fn reductions(fails: impl Fn(&str) -> bool) -> Vec<String> {
        let failing = (0..1000).map(generate).filter(|program| fails(&program.to_string())).take(4);
        let reduced: Vec<_> = failing
            .map(|program| reduce(program, |candidate| Ok::<_, Infallible>(fails(&candidate.to_string()))))
            .map(|Ok(program)| program.to_string())
            .collect();
        assert_eq!(reduced.len(), 4);
        reduced
    }

    #[test]
    fn little_is_left_but_what_fails() {
        for source in reductions(|source| source.contains("fit.xor(")) {
            assert!(source.contains("fit.xor(") && source.contains("def fit"), "{source}");
            assert!(source.lines().count() <= 14 && source.len() <= 320, "{source}");
        }
    }

    #[test]
    fn files_that_do_not_matter_go() {
        for source in reductions(|source| source.contains("==> lib1.cm")) {
            assert_eq!(source, "==> lib1.cm <==\nreturn {\n}\n==> main.ce <==\n");
        }
    }

    #[test]
    fn a_recursion_keeps_its_base_case() {
        for source in reductions(|source| source.contains("return {left: ")) {
            assert!(source.contains(" == 0) return null"), "{source}");
        }
    }
}
