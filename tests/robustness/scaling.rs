//! Huge programs link within caps on memory and processor time, and then print what they should.
//!
//! The sizes are a tenth of the full ones unless `PIT_TEST_ALL=1`.

use pit_harness::{Runner, Skipped, unless_skipped};
use pit_image::Target;

use crate::shapes::{self, Generated};
use crate::support::finish;
use crate::workspace::{BUILDS, IMAGE, Workspace, finish_after};

/// Several times what the largest needs in the dev profile, and far below what a quadratic cost would.
const SECONDS: usize = 120;
const MEBIBYTES: usize = 4096;

fn check(generate: fn(usize) -> Generated, full_size: usize) {
    let is_full = std::env::var_os("PIT_TEST_ALL").is_some_and(|all| all == "1");
    let Generated { files, output } = generate(if is_full { full_size } else { full_size / 10 });
    let workspace = Workspace::new(&[]);
    files.iter().for_each(|(name, source)| workspace.write(name, source));
    let mut caps = format!("ulimit -t {SECONDS}");
    // macOS does not enforce a cap on address space.
    if cfg!(target_os = "linux") {
        caps += &format!("; ulimit -v {}", MEBIBYTES << 10);
    }
    for build in BUILDS {
        // Each thread reserves address space of its own.
        finish_after(&caps, &workspace.linker(&format!("{build} -j 2"))).quiet_success();
        assert_eq!(finish(&mut workspace.image()).quiet_success(), output, "{build}");
    }
}

macro_rules! tests {
    ($($shape:ident: $full_size:literal,)*) => {$(
        #[test]
        fn $shape() {
            check(shapes::$shape, $full_size);
        }
    )*};
}

tests! {
    arithmetic_at_top_level: 100_000,
    arithmetic_in_function: 100_000,
    calls_at_top_level: 100_000,
    calls_in_function: 100_000,
    live_variables_at_top_level: 50_000,
    live_variables_in_function: 50_000,
    live_objects_in_function: 50_000,
    live_across_ifs: 20_000,
    live_across_loops: 20_000,
    sums_of_loops: 20_000,
    chain_of_fields: 200_000,
    assigned_in_ifs: 40_000,
    assigned_before_breaks: 20_000,
    assigned_before_continues: 20_000,
    assigned_in_one_arm: 20_000,
    records_across_ifs: 20_000,
    shift_register: 20_000,
    chain_of_arrays: 20_000,
    module_variables: 10_000,
    handled_variables: 20_000,
    pushes: 100_000,
    pushes_to_many_arrays: 5_000,
    recursion_through_proxy: 252,
    float_chain: 100_000,
    early_returns: 50_000,
    ifs_at_top_level: 100_000,
    ifs_in_function: 100_000,
    ifs_in_loop: 100_000,
    loops_at_top_level: 100_000,
    loops_in_function: 100_000,
    field_updates: 100_000,
    captured_variables: 10_000,
    literal_of_numbers: 1_000_000,
    literal_of_texts: 1_000_000,
    // Each record is made by code of its own, so a million are past the limit on a function.
    literal_of_records: 100_000,
    literal_of_expressions: 100_000,
    literal_of_fields: 100_000,
    chain_of_imports: 10_000,
    fan_of_imports: 10_000,
    chain_of_calls: 10_000,
    callers_of_one_function: 10_000,
    layouts_at_one_access: 5_000,
    closures_in_one_table: 5_000,
    nested_loops: 200,
    nested_closures: 100,
    nested_callers: 40,
    twin_reads: 1_000,
    else_if_chain: 10_000,
    and_chain: 10_000,
}

#[test]
fn a_function_past_the_limit_is_refused_before_it_is_compiled() {
    let workspace = Workspace::new(&[]);
    workspace.write("main.ce", format!("var x = length(args)\n{}print(x)", "x = -x * -x\n".repeat(510_000)));
    let refusal = finish_after("ulimit -t 30", &workspace.linker("--release"));
    assert_eq!(refusal.status, Some(1));
    let message = "`<top>` in main.ce is too large to compile, since it has more than 1500000 operations";
    assert!(refusal.stderr.contains(message), "{}", refusal.stderr);
}

/// An arm64 instruction holds only a short distance: 1 MiB for a branch, and 256 bytes below a register for a load.
#[test]
fn long_branches_and_large_frames_work_on_arm64() {
    let target: Target = "aarch64-unknown-linux-gnu".parse().unwrap();
    let runtime =
        pit_linker::archives::runtime(target).map_err(|_| Skipped::Missing(format!("the runtime for {target}")));
    let Some(runner) = unless_skipped(runtime.and_then(|_| Runner::for_target(target))) else { return };
    let programs = [
        shapes::ifs_in_loop(12_000),
        shapes::live_objects_in_function(10_000),
        shapes::module_variables(1000),
        shapes::handled_variables(1000),
    ];
    for Generated { files, output } in programs {
        let workspace = Workspace::new(&[]);
        files.iter().for_each(|(name, source)| workspace.write(name, source));
        for build in BUILDS {
            workspace.link(&format!("{build} --target {target}"));
            assert_eq!(finish(&mut runner.command(&workspace.path(IMAGE))).quiet_success(), output, "{build}");
        }
    }
}

/// With so many values live, the collector scans the frame's words for all of them at every call.
#[test]
fn a_crowded_frame_holds_nothing_stale_from_an_earlier_call() {
    let Generated { files, output } = shapes::live_objects_in_function(1000);
    let again = "var turn = 0\nfor (; turn < 3; turn++) print(f(length(args)), length(array(300, i => [text(i)])))\n";
    let workspace = Workspace::new(&[("main.ce", &(files[0].1.clone() + again))]);
    for build in BUILDS {
        workspace.link(build);
        let printed = finish(workspace.image().env("PIT_GC_STRESS", "7")).quiet_success().to_owned();
        assert_eq!(printed, output.clone() + &output.replace('\n', " 300\n").repeat(3), "{build}");
    }
}
