//! Times each phase of a cold link of ledger, or of the program that `PIT_BENCH_PROGRAM` names.

use std::path::{Path, PathBuf};
use std::time::Duration;

use criterion::{Criterion, SamplingMode, Throughput, criterion_group, criterion_main};
use pit_image::Target;
use pit_linker::Options;

fn phases(criterion: &mut Criterion) {
    let ledger = || Path::new(env!("CARGO_MANIFEST_DIR")).join("../examples/ledger");
    let path = std::env::var_os("PIT_BENCH_PROGRAM").map_or_else(ledger, PathBuf::from);
    let load = || pit_graph::load(&path, &pit_graph::Options::uncached()).unwrap_or_else(|errors| panic!("{errors}"));
    criterion.bench_function("compile", |bencher| bencher.iter_with_large_drop(load));

    let graph = load();
    let program = graph.program();
    for (build, release) in [("quick", false), ("release", true)] {
        let options = Options::new(Target::host(), release);
        let files = pit_linker::ObjectFiles::default();
        let link = || pit_linker::link(&program, &files, "program", &options, None, &()).expect("the program links");
        let first = link();
        let mut group = criterion.benchmark_group(build);
        group.sampling_mode(SamplingMode::Flat).throughput(Throughput::Elements(first.report.operations as u64));
        // A phase needs the output of all those before it, so each sample is a whole link, read by its own clock.
        for (index, &(phase, _)) in first.timings.iter().enumerate() {
            let time = |links| (0..links).map(|_| link().timings[index].1).sum();
            group.bench_function(phase, |bencher| bencher.iter_custom(time));
        }
    }
}

criterion_group! {
    name = benches;
    config = Criterion::default().sample_size(20).warm_up_time(Duration::from_secs(1)).measurement_time(Duration::from_secs(2));
    targets = phases
}
criterion_main!(benches);
