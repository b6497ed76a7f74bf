use expect_test::expect;

use crate::{Library, Table};

fn library(declaration: &str) -> Result<Library, Vec<crate::Fault>> {
    let pairs = |pairs: &[(&str, &str)]| pairs.iter().map(|&(key, value)| (key.to_owned(), value.to_owned())).collect();
    let handles = pairs(&[("db", "db_close"), ("row", "free")]);
    let functions = pairs(&[("f", declaration), ("count", "int db_count(db, int)"), ("shut", "int db_close(db)")]);
    Library::new(Table { name: "x".to_owned(), handles, functions, ..Table::default() })
}

#[test]
fn a_declaration_that_cannot_be_met_is_refused_by_name() {
    let refusal = |declaration: &str| {
        let fault = library(declaration).expect_err(declaration).remove(0).diagnostic;
        format!("{}: {} [{}]\n", &declaration[fault.span.unwrap().range()], fault.message, fault.code.name())
    };
    let declarations = [
        "void qsort(blob base, size_t n, size_t size, int (*compare)(const void *, const void *))",
        "int run(void *(*start)(void *))",
        "int printf(text format, ...)",
        "int vprintf(text format, va_list list)",
        "struct div_t div(int, int)",
        "text inet_ntoa(struct in_addr address)",
        "long double f()",
        "int f(int, int, int, int, int, int, int, int, int, int, int, int, int, int, long)",
        "int puts(const char *s)",
        "int f(int pair[2])",
        "int f(char c)",
        "int f(dbb d)",
        "int f(..., int)",
        "int f(int, ..., float x)",
        "int f(int a",
        "int f() é",
        "int f(int mode = 0644)",
        "int f(int8 a = 128)",
        "int f(uint64 a = -1)",
        "int f(int a, int a)",
        "int f(int result)",
        "int f(void, int)",
        "int f(out int)",
        "int f(int? a)",
        "int f(inout text a)",
        "int f(out int a = 1)",
        "int f(pointer p)",
        "pointer f()",
        "text f(inout blob b)",
        "new text f()",
        "int f(free int a)",
        "int f(kept text a)",
        "int f() freed_by(free)",
        "blob f()",
        "blob f(double n) size(n)",
        "blob f() size(n)",
        "int f(out blob b room(result))",
        "int f(int a, int n = length(a))",
        "blob f(db d) size(count(d))",
        "blob f(db d) size(shut(d))",
        "blob f(db d) size(db_count(d))",
    ];
    expect![[r#"
        int (: callbacks are not supported [unsupported]
        void *(: callbacks are not supported [unsupported]
        ...: open-ended variadic functions are not supported [unsupported]
        va_list: variadic lists are not supported [unsupported]
        struct div_t: structs and unions by value are not supported [unsupported]
        struct in_addr: structs and unions by value are not supported [unsupported]
        long double: long doubles are not supported [unsupported]
        long: a C function may have at most 14 parameters [limit]
        char *: a declaration says what a pointer is for, in place of `*` or `[]` [manifest]
        int pair[: a declaration says what a pointer is for, in place of `*` or `[]` [manifest]
        char: there is no type `char` [manifest]
        dbb: there is no type `dbb` [manifest]
        ...: expected a parameter, but found `...` [manifest]
        float x: after `...` C takes a `double`, never a `float` [manifest]
        : expected `,` or `)`, but found the end [manifest]
        é: expected `errno`, `size(...)`, `freed_by(...)` or the end, but found `é` [manifest]
        0644: expected `null`, an integer up to 2^53, a quoted text or `length(...)`, but found `0644` [manifest]
        int8 a = 128: this value does not suit the type [manifest]
        uint64 a = -1: this value does not suit the type [manifest]
        int a: two parameters have this name [manifest]
        int result: `result` and `errno` cannot name a parameter [manifest]
        void: a parameter cannot be `void` [manifest]
        int: this needs a name, for the record that is given [manifest]
        int? a: `?` is for a text, a blob or a handle that goes in [manifest]
        text a: `inout` is for a number or a blob [manifest]
        int a = 1: an `out` parameter takes no value [manifest]
        pointer p: a `pointer` is a constant: give it a value, or use a handle [manifest]
        pointer: a `pointer` is a constant: give it a value, or use a handle [manifest]
        blob b: a function that gives a pointer to bytes cannot take an `inout blob`: use `out blob` [manifest]
        new text: `new` is for a handle that C gives; for a text or a blob, write `freed_by(free)` after it [manifest]
        free int a: `free` is for a handle that goes in [manifest]
        kept text a: `kept` needs another handle, in which C keeps it [manifest]
        int: `freed_by` is for a text or a blob that C gives [manifest]
        blob: this blob needs a `size(...)` [manifest]
        blob: `n` is not an integer [manifest]
        blob: there is no parameter `n` [manifest]
        blob b room(result): this size must be known before the call [manifest]
        int n = length(a): `length` is of a text or a blob that goes in [manifest]
        blob: these are not the arguments that `count` takes [manifest]
        blob: `shut` must take only numbers and handles, and give only an integer [manifest]
        blob: `db_count` is not a key of this library's functions [manifest]
    "#]]
    .assert_eq(&declarations.map(refusal).concat());
}

#[test]
fn the_systems_free_is_not_asked_of_the_library() {
    let symbols = library("text db_name(db, out text other freed_by(free)) freed_by(db_free)").unwrap().symbols();
    assert_eq!(symbols, ["db_close", "db_count", "db_free", "db_name"]);
}

#[test]
fn every_prefix_of_a_declaration_is_read_or_refused() {
    let whole = "blob f(db? d, text t = 'é', ..., out blob b room(0x10) size(n), inout unsigned long n) size(8) errno;";
    assert!(library(whole).is_ok());
    for (end, _) in whole.char_indices() {
        let is_whole = whole[..end].trim_end().ends_with("size(8)") || whole[..end].ends_with("errno");
        assert_eq!(library(&whole[..end]).map(|library| library.module("")).is_ok(), is_whole, "{}", &whole[..end]);
    }
}
