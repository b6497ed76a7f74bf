//! `pit ninja`.
//!
//! The build file has one `compile` step for each source and one `link` step for each program. Which files a program
//! is made of depends on what its sources say, so a `scan` step runs this command again first. That rewrites only the
//! files that differ, and Ninja then skips whatever does not follow from them.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use pit_graph::{Graph, LIST_EXTENSION, Options};
use pit_linker::ObjectFiles;
use pit_linker::publish::publish_data;
use pit_packages::Source;

use crate::commands::audit::warnings::Lookout;
use crate::failure::Failure;
use crate::guidance::GuidanceArgs;
use crate::platform::Platform;
use crate::terminal::Terminal;

const BUILD_FILE: &str = "build.ninja";
const HEADING: &str = "# Written by `pit ninja`, which Ninja runs again when it must.\n";

#[derive(clap::Args)]
#[command(after_help = "Examples:
  pit ninja && ninja -C build      Every program of the package here, into build/bin
  pit ninja tool.ce --release --target aarch64-apple-darwin -o mac")]
pub struct NinjaArgs {
    /// A package directory for all its programs, or one .ce file
    #[arg(default_value = ".")]
    path: PathBuf,
    /// Optimize each whole program
    #[arg(long)]
    release: bool,
    #[command(flatten)]
    guidance: GuidanceArgs,
    /// The system to link for [default: this one]
    #[arg(long, value_name = "TRIPLE")]
    target: Option<Platform>,
    /// The build directory
    #[arg(short, long, value_name = "DIRECTORY", default_value = "build")]
    output: PathBuf,
}

pub fn ninja(args: &NinjaArgs, options: &Options, terminal: &Terminal) -> Result<(), Failure> {
    let graphs = pit_graph::load_all(&args.path, options).map_err(|errors| terminal.reject(&errors))?;
    if terminal.denies_warnings() {
        // The steps that follow cannot see them all, since none reads more than one source.
        terminal.diagnostics(&pit_graph::warnings_of(&graphs));
        graphs.iter().for_each(|graph| terminal.diagnostics(&Lookout::new(graph, None, terminal).unaided()));
        terminal.refuse_warnings()?;
    } else {
        terminal.diagnostics(&graphs[0].packages().warnings());
    }
    let profiles = absolute(args.guidance.paths(&graphs[0], args.release)?)?;
    let plan = Plan::new(&graphs, args.target.unwrap_or_default(), &profiles)?;
    let directory = fs::create_dir_all(&args.output).and_then(|()| args.output.canonicalize());
    let directory = directory.map_err(|cause| Failure::at("make", &args.output, cause))?;
    if plan.units.values().any(|source| source.file.starts_with(&directory)) {
        return Err(Failure::at("build in", &args.output, "it holds sources; choose another directory with -o"));
    }
    let build_file = directory.join(BUILD_FILE);
    if fs::read(&build_file).is_ok_and(|old| !old.starts_with(HEADING.as_bytes())) {
        return Err(Failure::at("replace", &build_file, "pit did not write it; choose another directory with -o"));
    }

    let text = variables(args, &profiles, options, terminal)? + &plan.steps(&directory)?;
    for program in &plan.programs {
        write_if_changed(&directory.join(&program.list_file), &program.list)?;
    }
    write_if_changed(&build_file, &text)?;
    terminal.status("Wrote", args.output.join(BUILD_FILE).display());
    Ok(())
}

/// What is to be built. Its relative paths are from the build directory.
#[derive(Default)]
struct Plan {
    /// The directory under `units/` of each package, by its root.
    directories: BTreeMap<PathBuf, String>,
    /// Those directories in lower case, since some file systems ignore it.
    taken: BTreeSet<String>,
    units: BTreeMap<String, Source>,
    programs: Vec<Program>,
    /// All but the sources that decides what the programs are made of.
    consulted: Vec<PathBuf>,
}

struct Program {
    executable: String,
    list_file: String,
    list: String,
    /// Its units, its archives and objects of C, and its profiles.
    inputs: Vec<PathBuf>,
}

impl Plan {
    fn new(graphs: &[Graph], platform: Platform, profiles: &[PathBuf]) -> Result<Self, Failure> {
        // The graphs share their packages.
        let mut plan = Self { consulted: graphs[0].packages().consulted(), ..Self::default() };
        for graph in graphs {
            let mut units = Vec::new();
            let list = graph.unit_list(&mut |source| units.push_mut(plan.add_unit(source)).clone());
            let list = list.filter(|_| graph.root_file().extension().is_some_and(|extension| extension == "ce"));
            let list = list.ok_or_else(|| Failure::at("build", graph.root_file(), "its name must end in .ce"))?;
            let name = graph.name().to_string_lossy();
            let (executable, list_file) = (format!("bin/{name}"), format!("{name}.{LIST_EXTENSION}"));
            let archives = platform.targets().into_iter().flat_map(|it| ObjectFiles::paths(graph.libraries(), it));
            let others = archives.map(Path::to_owned).chain(profiles.iter().cloned());
            let inputs = units.into_iter().map(PathBuf::from).chain(others).collect();
            plan.programs.push(Program { executable, list_file, list, inputs });
        }
        Ok(plan)
    }

    /// Gives the unit's file. A package's name is anyone's text, and need not be the only one of its kind.
    fn add_unit(&mut self, source: &Source) -> String {
        let directory = self.directories.entry(source.package.root.clone()).or_insert_with(|| {
            let is_plain = |character: char| character.is_ascii_alphanumeric() || character == '-';
            let name = format!("{:.64}", source.package.name.replace(|character| !is_plain(character), "_"));
            let numbered = (1..).map(|number| format!("{name}-{number}"));
            let mut candidates = [name.clone()].into_iter().chain(numbered).filter(|name| !name.is_empty());
            candidates.find(|name| self.taken.insert(name.to_lowercase())).expect("the numbers never end")
        });
        let unit = format!("units/{directory}/{}.pitu", source.name());
        self.units.insert(unit.clone(), source.clone());
        unit
    }

    fn steps(&self, directory: &Path) -> Result<String, Failure> {
        let sources = self.units.values().map(|source| &source.file);
        let watched: BTreeSet<_> = sources.chain(&self.consulted).filter(|path| !path.starts_with(directory)).collect();
        let lists = paths(self.programs.iter().map(|program| &program.list_file))?;
        let mut text = format!("build {BUILD_FILE} {lists}: scan | $pit_file {}\n", paths(&watched)?);
        text += "\n# A file that has gone calls for a scan, not for an error.\n";
        for path in watched {
            text += &format!("build {}: phony\n", escape(path)?);
        }
        text += "\n";
        for (unit, source) in &self.units {
            text += &format!("build {}: compile {} | $pit_file\n", escape(unit)?, escape(compiled_file(source))?);
            if let Some(embedding) = source.embedding {
                text += &format!("  embed = --embed {}\n", embedding.name());
            }
            if source.package.checkout.is_some() {
                // Its warnings are not the user's to fix.
                text += "  quiet = --quiet\n";
            }
        }
        for Program { executable, list_file, inputs, .. } in &self.programs {
            let (executable, list_file, inputs) = (escape(executable)?, escape(list_file)?, paths(inputs)?);
            text += &format!("\nbuild {executable}: link {list_file} | $pit_file {inputs}\ndefault {executable}\n");
        }
        Ok(text)
    }
}

/// `pit compile` goes by a file's extension, which a symbolic link's target may not share.
fn compiled_file(source: &Source) -> PathBuf {
    let named = source.package.root.join(&source.path);
    if named.extension() == source.file.extension() { source.file.clone() } else { named }
}

/// The start of the build file, down to its rules.
fn variables(
    args: &NinjaArgs,
    profiles: &[PathBuf],
    options: &Options,
    terminal: &Terminal,
) -> Result<String, Failure> {
    let (pit, path) = (std::env::current_exe()?, args.path.canonicalize()?);
    let (pit_file, pit, path) = (escape(&pit)?, quote(&pit)?, quote(&path)?);
    let flag = |is_set, flag| if is_set { flag } else { "" };
    let (target, release) = (args.target.unwrap_or_default(), flag(args.release, " --release"));
    let (locked, offline) = (flag(options.fetching.locked, " --locked"), flag(options.fetching.offline, " --offline"));
    let deny = flag(terminal.denies_warnings(), " --deny-warnings");
    // A unit list has no manifest, so a link is told of the manifest's profiles. A scan must go on reading it.
    let guide = profiles.iter().map(|path| Ok(format!(" --profile {}", quote(path)?)));
    let guide = guide.collect::<Result<String, Failure>>()?;
    let guidance =
        if args.guidance.files.is_empty() { flag(args.guidance.no_profile, " --no-profile") } else { &guide };
    let log = match options.channels.join(",") {
        channels if channels.is_empty() => channels,
        channels => format!(" --log {}", quote(channels.as_ref())?),
    };
    Ok(format!(
        "{HEADING}
bar = |
pit_file = {pit_file}
pit = {pit}
flags = --quiet --target {target}{release}

rule scan
  command = $pit ninja $flags{locked}{offline}{deny}{log}{guidance} --output . {path}
  description = scan
  generator = 1
  restat = 1

rule compile
  command = $pit compile{log} $quiet $embed --output $out $in
  description = compile $in

rule link
  command = $pit link $flags{guide} --output $out -- $in
  description = link $out

"
    ))
}

fn absolute(paths: &[PathBuf]) -> std::io::Result<Vec<PathBuf>> {
    paths.iter().map(std::path::absolute).collect()
}

/// A path's text, if Ninja's files can hold it.
fn text_of(path: &Path) -> Result<&str, Failure> {
    let text = path.to_str().filter(|text| !text.contains(char::is_control));
    text.ok_or_else(|| Failure::Message(format!("cannot name {path:?} to Ninja: it is not plain text on one line")))
}

/// A path as Ninja reads it among a step's files. Only a variable can give it a `|`.
fn escape(path: impl AsRef<Path>) -> Result<String, Failure> {
    Ok(text_of(path.as_ref())?.replace('$', "$$").replace(' ', "$ ").replace(':', "$:").replace('|', "${bar}"))
}

fn paths(paths: impl IntoIterator<Item = impl AsRef<Path>>) -> Result<String, Failure> {
    Ok(paths.into_iter().map(escape).collect::<Result<Vec<_>, _>>()?.join(" $\n    "))
}

/// A path as one word of a command.
fn quote(path: &Path) -> Result<String, Failure> {
    Ok(shlex::try_quote(text_of(path)?)?.replace('$', "$$"))
}

fn write_if_changed(path: &Path, text: &str) -> Result<(), Failure> {
    if fs::read(path).is_ok_and(|old| old == text.as_bytes()) {
        return Ok(());
    }
    Ok(publish_data(path, text.as_bytes())?)
}
