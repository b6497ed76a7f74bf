//! What the tree keeps of a text that does not parse.

use pit_frontend::scopes::Meaning;
use pit_frontend::{Kind, Syntax};

use crate::errors;

/// Each name that is declared, and then each use that has found its declaration.
fn names(source: &str) -> String {
    let syntax = Syntax::parse(source);
    let (tree, scopes) = (&syntax.tree, syntax.check(source, Kind::Module).scopes);
    assert!(!syntax.is_whole);
    let declared: Vec<_> = scopes.bindings.iter().map(|(_, binding)| tree.text(binding.name.symbol)).collect();
    let is_bound = |id| matches!(scopes.meaning(tree, id), Some(Meaning::Local(_) | Meaning::Outer(..)));
    let used = tree.exprs.iter().filter(|&(id, _)| is_bound(id)).map(|(_, expr)| &source[expr.span.range()]);
    format!("{} / {}", declared.join(" "), used.collect::<Vec<_>>().join(" "))
}

#[test]
fn what_is_around_an_error_is_kept() {
    assert_eq!(names("def a = 1\ndef b = print(a, \ndef c = b"), "a b c / a b");
    assert_eq!(names("function f(p) {\n  if (p.) {\n    print(p 1)\n    f(p)\n  }\n}\nf()"), "f p / p p f p f");
    assert_eq!(names("function f(p) {\n  print([p\n}\ndef g = f"), "f g p / p f");
    assert_eq!(names("def a = 'open\ndef b = a # 1\ndef c = b"), "a b c / a b");
    assert_eq!(names("}\ndef a = x => x +"), "a x / x");
    assert_eq!(names("function f(p) {\n  def q = {k: p, \n"), "f p q / p");
}

#[test]
fn one_mistake_is_one_error() {
    assert_eq!(errors("function f() {\n  if (1) {\n    print(1\n  }\n}\nf(2 3)"), "syntax@4:3 syntax@6:5");
    assert_eq!(errors("function f() {\n  if (1) {\n    print(1)"), "syntax@3:13");
    assert_eq!(errors("print('a\nb')\nprint(1 2)"), "syntax@1:7");
}

#[test]
fn comments_are_kept() {
    let source = "#!/bin/pit\r\nprint(7 // 2, /* a\nb */ '// no')  // last";
    let comments: Vec<_> = Syntax::parse(source).comments.iter().map(|span| &source[span.range()]).collect();
    assert_eq!(comments, ["#!/bin/pit", "/* a\nb */", "// last"]);
}
