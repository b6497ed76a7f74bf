//! Static archives and object files go into images: real libraries, and C of our own for what those do not reach.

use std::fs;
use std::process::Command;
use std::time::Duration;

use pit_harness::{Needs, Runner, c_library, find, unless_skipped};
use pit_image::{Arch, Os, Target};

use crate::project::{Project, json};
use crate::support::{finish, isolate, repository};
use crate::{BUILDS, runtimes};

const ZLIB: &str = r#"
compress = "int compress(out blob packed room(size) size(size), inout unsigned long size, blob data, unsigned long n = length(data))"
uncompress = "int uncompress(out blob data room(size) size(size), inout unsigned long size, blob packed, unsigned long n = length(packed))"
crc32 = "unsigned long crc32(unsigned long crc, blob data, unsigned size = length(data))"
unused = "int inflateBackEnd(unsigned long stream)"
"#;

const ROUND_TRIP: &str = r#"
def blob = use("blob"), digits = blob.make("123456789")
def plain = blob.make(text(array(1000, "123456789"), ""))
def packed = lib.compress(20000, plain).packed
def same = lib.crc32(0, lib.uncompress(20000, packed).data) == lib.crc32(0, plain)
print(lib.crc32(0, digits), length(packed) < length(plain) / 50, same)
"#;

const GZIP: &str = r#"
open = "new file gzopen(text path, text mode)"
write = "int gzputs(file file, text line)"
read = "text gzgets(file file, out blob line room(size), int size = 80)"
close = "int gzclose(file file)"
[c.lib.handles]
file = "gzclose"
"#;

const SQLITE: &str = r#"
open = "int sqlite3_open(text path, out new database db)"
prepare = "int sqlite3_prepare_v2(kept database db, text sql, int size = -1, out new statement query, pointer rest = null)"
step = "int sqlite3_step(statement query)"
column = "text sqlite3_column_text(statement query, int index)"
[c.lib.handles]
database = "sqlite3_close_v2"
statement = "sqlite3_finalize"
"#;

const QUERIES: &str = r#"
def db = lib.open("numbers.db").db
def first = sql => {
    def query = lib.prepare(db, sql).query
    return lib.step(query) == 100 ? lib.column(query, 0) : null
}
first("drop table if exists t")
first("create table t as with recursive n(i) as (select 1 union all select i + 1 from n where i < 9999) select i from n")
first("create index by_text on t(printf('%x', i))")
print(first("select json_array(sum(i), sqrt(max(i) + 1), date(0, 'unixepoch')) from t"), first("pragma integrity_check"))
"#;

const FEATURES: &str = r#"
constructors = "int constructors()"
weak_symbols = "int weak_symbols()"
common_symbols = "int common_symbols()"
pointers = "int pointers(int index)"
jump_table = "int jump_table(int choice)"
wide_division = "int wide_division(int divisor)"
data = "int data(int index)"
constants = "double constants(double number)"
"#;

const ANSWER: &str = r#"answer = "int answer()""#;

/// A package with one C library, which its program calls `lib`.
struct Package {
    project: Project,
    target: Target,
}

impl Package {
    fn new(target: Target, files: &[&str], functions: &str, program: &str) -> Self {
        let package = Self { project: Project::new(&[]), target };
        package.project.write("main.ce", format!("def lib = use(\"c:lib\")\n{program}"));
        package.declare(files, functions);
        package
    }

    fn with_real(target: Target, name: &str, functions: &str, program: &str) -> Option<Self> {
        let package = Self::new(target, &[name], functions, program);
        package.project.write(name, fs::read(unless_skipped(c_library(target, name))?).unwrap());
        Some(package)
    }

    fn answering(target: Target, files: &[&str]) -> Self {
        Self::new(target, files, ANSWER, "print(lib.answer())")
    }

    fn declare(&self, files: &[&str], functions: &str) {
        let manifest = format!("[c.lib.static]\n{} = {files:?}\n[c.lib.functions]\n{functions}", self.target);
        self.project.write("cell.toml", manifest);
    }

    fn compile(&self, object: &str, source: &str, flags: &str) {
        self.compile_for(self.target, object, source, flags);
    }

    fn compile_for(&self, target: Target, object: &str, source: &str, flags: &str) {
        self.project.write("source.c", source);
        let triple = target.triple().replace("darwin", "macos13");
        self.tool("clang", &format!("--target={triple} -Wall -Wextra -Werror -c source.c -o {object} {flags}"));
    }

    fn tool(&self, name: &str, words: &str) {
        finish(Command::new(name).args(words.split_whitespace()).current_dir(self.project.path(""))).quiet_success();
    }

    #[track_caller]
    fn prints(&self, flags: &[&str], expected: &str) {
        let Self { project, target } = self;
        project.pit(&format!("link -q -o app --target {target} {}", flags.join(" "))).quiet_success();
        pit_harness::check_needing(Needs::CLibraries, *target, &project.path("app"));
        if let Some(runner) = unless_skipped(Runner::for_target(*target)) {
            let mut command = runner.command(&project.path("app"));
            isolate(&mut command, &project.path(""));
            assert_eq!(finish(&mut command).quiet_success(), expected, "{target} with {flags:?}");
        }
    }

    #[track_caller]
    fn is_refused(&self, parts: &[&str]) {
        self.project.pit(&format!("link -q -o app --target {}", self.target)).refuses(1, parts);
    }
}

fn targets() -> impl Iterator<Item = Target> {
    runtimes().map(|(target, _)| target)
}

fn linuxes() -> impl Iterator<Item = Target> {
    targets().filter(|target| target.os == Os::Linux)
}

fn targets_with_clang() -> impl Iterator<Item = Target> {
    targets().filter(|_| unless_skipped(find("clang")).is_some())
}

fn source(name: &str) -> String {
    fs::read_to_string(repository().join("tests/images/c").join(name)).unwrap()
}

#[test]
fn zlib_packs_and_unpacks_on_every_target() {
    for package in targets().filter_map(|target| Package::with_real(target, "libz.a", ZLIB, ROUND_TRIP)) {
        BUILDS.into_iter().for_each(|flags| package.prints(flags, "3421780262 true true\n"));
    }
}

/// Debian's calls functions that only glibc has.
#[test]
fn debians_zlib_keeps_a_file_on_every_linux() {
    let program = r#"def file = lib.open("note.gz", "wb")
        print(lib.write(file, "kept"), lib.close(file), lib.read(lib.open("note.gz", "rb")).result)"#;
    for package in linuxes().filter_map(|target| Package::with_real(target, "libz.a", GZIP, program)) {
        package.prints(&["--release"], "4 0 kept\n");
    }
}

#[test]
fn debians_sqlite_keeps_a_database_on_every_linux() {
    for package in linuxes().filter_map(|target| Package::with_real(target, "libsqlite3.a", SQLITE, QUERIES)) {
        BUILDS.into_iter().for_each(|flags| package.prints(flags, "[49995000,100.0,\"1970-01-01\"] ok\n"));
    }
}

#[test]
fn size_and_why_see_what_was_kept_of_an_archive() {
    for Package { project, target } in targets().filter_map(|it| Package::with_real(it, "libz.a", ZLIB, ROUND_TRIP)) {
        let report = json(&project.pit(&format!("size --release --json --target {target}")).quiet_success());
        let rows = report["rows"].as_array().unwrap().iter().filter(|row| row["package"] == "libz.a");
        let kept: Vec<_> = rows.map(|row| format!("{} {}", row["module"], row["function"])).collect();
        assert!(kept.iter().any(|row| row.contains("libz.a/deflate.") && row.ends_with("\"deflate\"")), "{kept:?}");
        assert!(!kept.iter().any(|row| row.contains("gzclose") || row.contains("inflateBack")), "{kept:?}");

        let chain = project.pit(&format!("why deflate --release --target {target}")).quiet_success();
        let places = ["main.ce", "compress", "deflate (libz.a/"].map(|part| chain.find(part));
        assert!(places[0].is_some() && places.is_sorted(), "{target}:\n{chain}");
    }
}

#[test]
fn what_compilers_ask_of_a_linker_is_done() {
    let program = "print(lib.constructors(), lib.weak_symbols(), lib.common_symbols(), lib.pointers(1))
        print(array(7, choice => lib.jump_table(choice)))
        print(lib.wide_division(7), lib.data(2), lib.data(0), lib.constants(2))";
    for target in targets_with_clang() {
        let package = Package::new(target, &["libother.a", "features.o"], FEATURES, program);
        for flags in ["-O0 -g -fPIC", "-O2 -fPIE", "-O2 -fPIC -fstack-protector-all -fdata-sections"] {
            // Without this, `never_called` would be kept with its neighbours, and what it calls would be missed.
            package.compile("other.o", &source("other.c"), &format!("{flags} -fcommon -ffunction-sections"));
            package.compile("features.o", &source("features.c"), &format!("{flags} -fcommon"));
            package.tool("ar", "rcS libother.a other.o");
            package.prints(&["--release"], "12 423 57 54\n[2,6,55,11,846,171,-1]\n482 43 42 2.875\n");
        }
    }
}

#[test]
fn a_static_images_allocator_and_copies_keep_cs_promises() {
    let functions = "copies = \"int copies()\"\nallocator = \"int allocator()\"";
    for target in targets_with_clang().filter(|target| target.is_static()) {
        let package = Package::new(target, &["memory.o"], functions, "print(lib.copies(), lib.allocator())");
        package.compile("memory.o", &source("memory.c"), "-O2 -fno-builtin");
        package.prints(&[], "0 0\n");
    }
}

#[test]
fn glibcs_checked_functions_work_with_either_c_library() {
    for target in targets_with_clang().filter(|target| target.os == Os::Linux) {
        let package = Package::new(target, &["fortified.o"], "formats = \"int formats()\"", "lib.formats()");
        package.compile("fortified.o", &source("fortified.c"), "-O2 -fno-builtin");
        package.prints(&[], &"1234567 123456789 end\n".repeat(4));
    }
}

#[test]
fn a_wrong_symbol_is_named_with_its_file() {
    for target in targets_with_clang() {
        let package = Package::answering(target, &["libone.a"]);
        package.compile("one.o", "int helper(void); int answer(void) { return helper(); }", "");
        package.tool("ar", "rcS libone.a one.o");
        package.is_refused(&["libone.a(one.o)", "`answer` uses `helper`, which is undefined"]);

        package.compile("two.o", "int helper(void) { return 2; }", "");
        package.compile("three.o", "int helper(void) { return 3; }", "");
        package.declare(&["libone.a", "two.o", "three.o"], ANSWER);
        package.is_refused(&["`helper` is defined twice", "two.o", "three.o"]);

        package.declare(&["two.o"], ANSWER);
        package.is_refused(&["`answer` is declared, but is not defined in", "two.o"]);

        package.compile("two.o", "_Thread_local int count; int answer(void) { return count++; }", "");
        package.is_refused(&["two.o", "`count` by a relocation of type", "thread-local"]);
    }
}

#[test]
fn a_wrong_file_is_named() {
    const SOURCE: &str = "int answer(void) { return 42; }";
    for target in targets_with_clang() {
        let package = Package::answering(target, &["lib.a"]);
        package.is_refused(&["cannot read", "lib.a"]);
        let refuses = |built_for, flags, reason: &str| {
            package.compile_for(built_for, "one.o", SOURCE, flags);
            package.tool("ar", "rcS lib.a one.o");
            package.is_refused(&["lib.a(one.o)", reason]);
        };
        let arch = if target.arch == Arch::X86_64 { Arch::Aarch64 } else { Arch::X86_64 };
        refuses(Target { arch, ..target }, "", &format!("it is for {arch}, and the target is {target}"));
        match target.os {
            Os::Darwin => refuses(Target::X86_64_LINUX, "", "an ELF file"),
            Os::Linux => refuses(Target::X86_64_DARWIN, "", "a Mach-O file"),
        }
        refuses(target, "-flto", "without -flto");

        package.project.write("lib.a", &package.project.read("lib.a")[..200]);
        package.is_refused(&["lib.a", "it is damaged"]);
    }
}

#[test]
fn the_cache_and_ninja_notice_a_changed_archive() {
    let Some(target) = targets_with_clang().find(|&target| target == Target::host()) else { return };
    let Some(ninja) = unless_skipped(find("ninja")) else { return };
    let package = Package::answering(target, &["lib.a"]);
    let build = || finish(Command::new(&ninja).current_dir(package.project.path("build"))).quiet_success();
    for answer in [41, 42] {
        package.compile("one.o", &format!("int answer(void) {{ return {answer}; }}"), "");
        package.tool("ar", "rcS lib.a one.o");
        assert_eq!(package.project.pit("run").quiet_success(), format!("{answer}\n"));
        if answer == 41 {
            package.project.pit("ninja -q").quiet_success();
        }
        build();
        let built = fs::read_dir(package.project.path("build/bin")).unwrap().next().unwrap().unwrap().path();
        assert_eq!(finish(&mut Command::new(built)).quiet_success(), format!("{answer}\n"));
        assert!(build().contains("no work to do"));
        // Ninja goes by time stamps, and the file system's clock may not have moved on by the next edit.
        std::thread::sleep(Duration::from_millis(20));
    }
    package.project.pit("link -o lib.a").refuses(1, &["that would replace a source file"]);
}

#[test]
fn a_release_build_calls_a_shared_library_through_its_slot_and_an_object_directly() {
    let Some(target) = targets_with_clang().find(|&target| target == Target::host()) else { return };
    let package = Package::answering(target, &["one.o"]);
    package.compile("one.o", "int answer(void) { return 42; }", "");
    let (project, linked_in) = (&package.project, fs::read(package.project.path("cell.toml")).unwrap());
    project.pit("link -q --release -o clean").quiet_success();
    assert!(project.pit("why --release one.o").quiet_success().contains("calls answer ("));

    // The other shop has the code of the same program from when the library was shared.
    let pit = |line| finish(project.command(line).env("PIT_SHOP", project.path("other-shop")));
    project.write("cell.toml", format!("[c.lib]\nlinux = 'a.so'\nmacos = 'a.so'\nfunctions.{ANSWER}"));
    pit("link -q --release -o clean.shared").quiet_success();
    assert!(pit("why --release answer@got").quiet_success().contains("main.ce"));
    pit("why --release answer@plt").refuses(1, &["has no function"]);
    project.write("cell.toml", linked_in);
    fs::create_dir(project.path("again")).unwrap();
    pit("link -q --release -o again/clean").quiet_success();
    assert!(fs::read(project.path("clean")).unwrap() == fs::read(project.path("again/clean")).unwrap());
}
