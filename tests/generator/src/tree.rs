//! A generated program as a tree, and its source text.
//!
//! The tree marks only what the reducer may change. Whatever makes a program end (loop bounds, counter steps, the
//! base case of a recursion, the limit on an array's length) is plain text or a pinned statement.

use std::{fmt, fs, io, path::Path};

use crate::types::Type;

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Node {
    Text(String),
    /// May be replaced by any other expression of its type.
    Expression(Type, Vec<Node>),
    /// May be removed.
    Statement(Vec<Node>),
    /// A statement that stays as long as its block does.
    Pinned(Vec<Node>),
    /// Statements, without the braces around them.
    Block(Vec<Node>),
    /// Items separated by commas. Each is a `Statement` or `Pinned`, as it may be removed or not.
    List(Vec<Node>),
}

impl<T: Into<String>> From<T> for Node {
    fn from(text: T) -> Node {
        Node::Text(text.into())
    }
}

impl Node {
    pub(crate) fn atom(ty: &Type, text: impl Into<String>) -> Node {
        Node::Expression(ty.clone(), vec![Node::Text(text.into())])
    }

    pub(crate) fn line(text: impl Into<String>) -> Node {
        Node::Statement(vec![Node::Text(text.into())])
    }

    /// Items between two brackets, any of which may be removed.
    pub(crate) fn list(open: &str, items: impl IntoIterator<Item = Vec<Node>>, close: &str) -> Vec<Node> {
        vec![open.into(), Node::List(items.into_iter().map(Node::Statement).collect()), close.into()]
    }

    /// Items that must keep their positions.
    pub(crate) fn tuple(items: impl IntoIterator<Item = Vec<Node>>) -> Node {
        Node::List(items.into_iter().map(Node::Pinned).collect())
    }

    pub(crate) fn children(&self) -> &[Node] {
        use Node::*;
        match self {
            Text(_) => &[],
            Expression(_, nodes) | Statement(nodes) | Pinned(nodes) | Block(nodes) | List(nodes) => nodes,
        }
    }

    pub(crate) fn children_mut(&mut self) -> Option<&mut Vec<Node>> {
        use Node::*;
        match self {
            Text(_) => None,
            Expression(_, nodes) | Statement(nodes) | Pinned(nodes) | Block(nodes) | List(nodes) => Some(nodes),
        }
    }

    pub(crate) fn source(&self) -> String {
        let mut source = String::new();
        self.write(&mut source, 0);
        source
    }

    fn write(&self, out: &mut String, depth: usize) {
        let start_line = |out: &mut String, depth: usize| out.extend(["\n", &"  ".repeat(depth)]);
        match self {
            Node::Text(text) => out.push_str(text),
            Node::Block(statements) => {
                for statement in statements {
                    start_line(out, depth + 1);
                    statement.write(out, depth + 1);
                }
                start_line(out, depth);
            }
            Node::List(items) => {
                for (position, item) in items.iter().enumerate() {
                    out.push_str(if position == 0 { "" } else { ", " });
                    item.write(out, depth);
                }
            }
            _ => self.children().iter().for_each(|part| part.write(out, depth)),
        }
    }
}

/// One file: a module, a program or a manifest.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Unit {
    pub path: String,
    /// Always a [`Node::Block`].
    pub body: Node,
}

impl Unit {
    fn source(&self) -> String {
        self.body.children().iter().map(|statement| statement.source() + "\n").collect()
    }
}

/// A Pit program of one or more files. It displays as all of them, each under its path.
#[derive(Clone, Debug, PartialEq)]
pub struct Program {
    pub(crate) units: Vec<Unit>,
}

impl Program {
    /// The path of the root actor's file.
    pub const ROOT: &str = "main.ce";

    /// Writes every file under `directory`, creating what is missing.
    pub fn write(&self, directory: &Path) -> io::Result<()> {
        for unit in &self.units {
            let path = directory.join(&unit.path);
            fs::create_dir_all(path.parent().unwrap_or(directory))?;
            fs::write(path, unit.source())?;
        }
        Ok(())
    }
}

impl fmt::Display for Program {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.units.iter().try_for_each(|unit| write!(f, "==> {} <==\n{}", unit.path, unit.source()))
    }
}
