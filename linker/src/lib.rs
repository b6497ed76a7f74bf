//! The order of phases, the cache and publishing.
//!
//! Each phase reads the finished output of those before it. None lets thread timing, map order or the state of the
//! cache reach the image.

pub mod archives;
mod assemble;
mod assembler;
mod c;
mod compile;
mod data;
mod debug;
mod earlier;
mod error;
mod expected_shapes;
pub mod libraries;
mod memo;
mod native;
mod optimize;
mod optimized;
mod options;
mod progress;
pub mod publish;
mod regexes;
mod report;
mod share;
pub mod store;
mod tables;
mod threads;
mod training;

use std::sync::Arc;
use std::time::Duration;

use pit_facts::{ContextId, Facts, Point};
use pit_image::{Arch, Image, Layout, Linked, Os};
use pit_profile::{Counters, Guide};
use pit_spine::Spine;
use pit_unit_format::Program;
use rustc_hash::FxHashMap;

use compile::Compiler;
use debug::companions;
use earlier::Earlier;
use progress::Clock;

pub use assembler::{Owner, Owners};
pub use debug::companions::Companion;
pub use error::Error;
pub use libraries::ObjectFiles;
pub use native::native_target;
pub use optimized::OptimizedFunction;
pub use options::{Options, Pass, Purpose};
pub use pit_profile::Profile;
pub use progress::Progress;
pub use report::Report;
pub use threads::beside;
pub use training::Training;

/// The most operations in a function. It is there to refuse at once what the code generator would refuse much later.
const OPERATION_LIMIT: u32 = 1_500_000;

/// Somewhat less than the bytes that a link takes for each operation, once the analysis is over.
const COLD_HEAP: usize = 220;
const RELINK_HEAP: usize = 120;

/// A finished link: the image, and every decision behind it.
pub struct Link<'unit> {
    pub spine: Spine<'unit>,
    pub facts: Facts,
    /// The optimized functions that the image holds, in the order of their code.
    pub functions: Vec<OptimizedFunction>,
    /// The contexts that came out the same as another, and the one whose code they run.
    pub shared: FxHashMap<ContextId, ContextId>,
    pub image: Linked<'unit>,
    /// What a debugger needs beside the image, if the link's [`Purpose`] was that.
    pub companions: Vec<Companion>,
    /// What each atom that the program brought is there for.
    pub owners: Owners,
    pub report: Report,
    pub timings: Vec<(&'static str, Duration)>,
    compiled: compile::Compiled<'unit>,
    counters: Option<Arc<Counters>>,
}

impl Link<'_> {
    /// The machine code of one of the `functions`, before relocation.
    pub fn code(&self, function: usize) -> &pit_codegen::Code<'_> {
        self.compiled.code(&self.functions[function])
    }

    /// Which operation each range of offsets in that code comes from, if the link's [`Purpose`] asked to know.
    pub fn sources(&self, function: usize) -> impl Iterator<Item = (std::ops::Range<u64>, Point)> {
        debug::runs(self.functions[function].ir(), self.code(function))
    }
}

/// `name` is that of the image's file, for a Mach-O signature and for the companions. The key of the `code_store` must
/// cover the options, and whether there are any `files`.
pub fn link<'unit>(
    program: &'unit Program<'unit>,
    files: &'unit ObjectFiles,
    name: &str,
    options: &Options,
    code_store: Option<&'unit store::Entry>,
    progress: &dyn Progress,
) -> Result<Link<'unit>, Error> {
    let runtime = archives::runtime(options.target).map_err(Error::MissingRuntime)?;
    let mut clock = Clock { timings: Vec::new(), progress };
    let spine = clock.time("spine", || Spine::new(program));
    if options.verify {
        spine.verify().unwrap_or_else(|fault| panic!("the spine is unsound: {fault}"));
    }
    if let Some(function) = spine.functions().find(|&function| spine.summary(function).size > OPERATION_LIMIT) {
        return Err(Error::too_large(&spine, function, format_args!("it has more than {OPERATION_LIMIT} operations")));
    }
    let prepare = || {
        let earlier = code_store.and_then(store::Entry::read).and_then(Earlier::unpack);
        if rayon::current_num_threads() > 1 {
            warm_heap(spine.operation_count() * if earlier.is_some() { RELINK_HEAP } else { COLD_HEAP });
        }
        earlier.unwrap_or_default()
    };
    let guide = options.profile.as_ref().map_or_else(Guide::default, |profile| Guide::new(profile, &spine));
    let counters = (options.purpose == Purpose::Training).then(|| Arc::new(Counters::plan(&spine)));
    let analyze = || pit_facts::analyze_with_guide(&spine, options.for_analysis(), guide);
    let (facts, earlier) = clock.time("facts", || beside(analyze, prepare));
    let compiler = Compiler::new(options, files, &earlier);
    let ((functions, shared), memos) = clock.time("optimize", || {
        let keeps_memos = code_store.is_some() && options.purpose == Purpose::Run && options.fuel.is_none();
        let (options, earlier) = (&options.for_optimizer(counters.clone()), keeps_memos.then_some(&earlier));
        let job = optimize::Job { spine: &spine, facts: &facts, options, earlier, compiler: &compiler, progress };
        let (functions, memos) = optimize::optimize(job);
        let (mut functions, shared) = share::share(functions, &facts);
        // The code that runs most then shares the fewest pages.
        functions.sort_by_key(|function| facts.guide.rank(facts.contexts[function.context].function));
        ((functions, shared), memos)
    });
    clock.split_off("codegen", compiler.time());
    let compiled = compiler.finish(&spine, &facts, &functions)?;
    let inputs = assembler::Inputs {
        spine: &spine,
        facts: &facts,
        functions: &functions,
        shared: &shared,
        compiled: &compiled,
        purpose: &options.purpose,
    };
    let write_image = || {
        let (image, owners) = clock.time("layout", || {
            let mut image = Image::new(options.target, runtime)?;
            libraries::add(&mut image, &program.libraries, files)?;
            assemble::assemble(inputs, image)
        })?;
        let sources = if let Purpose::Debug(files) = &options.purpose { Some(files) } else { None };
        let has_variables = sources.is_some() && !options.release;
        let describe = |layout: &Layout<'_>| {
            let mut sections = sources.map_or_else(Vec::new, |files| debug::sections(inputs, &owners, files, layout));
            sections.extend((has_variables && options.target.os == Os::Linux).then(companions::gdb_script));
            sections
        };
        let (image, companions) = clock.time("write", || match options.target.os {
            Os::Linux => pit_elf::write_with(image, describe)
                .map(|image| (image, Vec::from_iter(has_variables.then(|| companions::for_elf(name))))),
            Os::Darwin => pit_macho::write_with(image, name, describe).map(|(image, dwarf)| {
                (image, dwarf.map_or_else(Vec::new, |dwarf| companions::for_mach_o(name, dwarf, has_variables)))
            }),
        })?;
        Ok::<_, Error>((image, companions, owners))
    };
    let (image, companions, owners) =
        beside(write_image, || code_store.map(|store| earlier::keep(store, &earlier, &memos, &compiled.codes))).0?;
    let report = Report::new(&spine, &facts, &functions, &compiled, &image, &owners);
    Ok(Link {
        spine,
        facts,
        functions,
        shared,
        image,
        companions,
        owners,
        report,
        timings: clock.timings,
        compiled,
        counters,
    })
}

/// One file, and its companions, from those of a link for each kind of Mac.
pub fn universal(slices: &[(Arch, Vec<u8>, Vec<Companion>)]) -> (Vec<u8>, Vec<Companion>) {
    let images: Vec<_> = slices.iter().map(|(arch, image, _)| (*arch, &image[..])).collect();
    let bundles: Vec<_> = slices.iter().map(|(arch, _, bundle)| (*arch, &bundle[..])).collect();
    (pit_macho::universal(&images), companions::universal(&bundles))
}

/// Takes the page faults of later phases now, on a thread that would otherwise wait. The allocator keeps the pages.
fn warm_heap(bytes: usize) {
    const CHUNK: usize = 1 << 20;
    drop(std::hint::black_box(Vec::from_iter((0..bytes / CHUNK).map(|_| vec![1u8; CHUNK]))));
}
