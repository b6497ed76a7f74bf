//! `pit inspect` of executables and of linked programs.

use pit_image::{Arch, Os};

use crate::project::Project;
use crate::{list, number, only, targets};

fn project() -> Project {
    let source = "function area(side) { return side * side }
function sum(n) { return n < 1 ? 0 : area(n) + sum(n - 1) }
print(sum(length(args) + 0.5))
";
    Project::new(&[("main.ce", source)])
}

#[test]
fn an_image_shows_its_segments_imports_symbols_and_signature() {
    let project = project();
    for target in targets() {
        project.pit(&format!("link -q main.ce --target {target} -o app")).quiet_success();
        let (report, mut bytes) = (project.report("inspect app"), project.read("app"));
        assert_eq!(number(&report["file_bytes"]), bytes.len() as u64);
        let c_functions = list(&report[if target.is_static() { "symbols" } else { "imports" }]);
        assert!(c_functions.iter().any(|function| function["name"] == "write" || function["name"] == "_write"));
        let code = only(&report["segments"], "access", "r-x");
        let sum =
            list(&report["symbols"]).iter().find(|symbol| symbol["name"].as_str().unwrap().ends_with("main.ce:sum"));
        let offset = number(&sum.unwrap()["address"]) - number(&code["address"]);
        assert!(offset < number(&code["bytes"]) && number(&sum.unwrap()["bytes"]) > 0);
        if target.os == Os::Darwin {
            assert!(project.pit("inspect app").quiet_success().contains("signature: verifies, as `app`"));
            bytes[9000] ^= 1;
            project.write("changed", &bytes);
            assert_eq!(project.report("inspect changed")["signature"]["fault"], "the page at offset 8192 has changed");
        }
        for length in [4, 100, bytes.len() / 2] {
            project.write("cut", &bytes[..length]);
            project.pit("inspect cut").refuses(1, &["cannot inspect cut"]);
        }
    }
}

#[test]
fn a_program_shows_its_spine_and_facts() {
    let report = project().report("inspect main.ce --release");
    assert_eq!(only(&report["modules"], "path", "main.ce")["functions"], 3);
    let sum = only(&report["contexts_compiled"], "name", "sum");
    assert!(sum["role"] == "clone" && sum["parameters"][0].as_str().unwrap().contains("float"), "{sum}");
}

#[test]
fn a_program_shows_what_it_is_without_an_optimization() {
    let project = project();
    let listing = |options| project.pit(&format!("inspect main.ce --release --function area{options}")).quiet_success();
    let optimized = listing("");
    assert!(optimized.contains("is inlined wherever"), "{optimized}");
    assert!(!listing(" --disable inline").contains("is inlined wherever"));
    assert_ne!(listing(" --fuel 0"), optimized);
}

#[test]
fn a_function_shows_its_ir_and_its_machine_code_by_line() {
    let project = project();
    for target in targets() {
        let listing =
            project.pit(&format!("inspect main.ce --release --target {target} --function area")).quiet_success();
        let multiply = if target.arch == Arch::X86_64 { "mulsd" } else { "fmul" };
        let (_, line) = listing.split_once("// main.ce:1: function area").unwrap_or_else(|| panic!("{listing}"));
        assert!(line.split("//").next().unwrap().contains(multiply), "{listing}");
        assert!(
            ["is inlined wherever", "float.multiply", "; main.ce:sum"].iter().all(|part| listing.contains(part)),
            "{listing}"
        );
    }
    project.pit("inspect main.ce --function arae").refuses(1, &["did you mean `area`"]);
}
