//! Finds, compiles and maps every unit of a program.

mod c;
mod crawl;
mod cycles;
mod disk;
mod embed;
mod file;
mod graph;
mod imports;
mod list;
mod load;
mod options;
mod origin;
mod pack;
mod programs;
mod stand_in;

pub use self::embed::embedding_module;
pub use self::graph::{Graph, warnings_of};
pub use self::imports::CORE_PREFIX;
pub use self::list::EXTENSION as LIST_EXTENSION;
pub use self::load::{check, check_alone, load, load_in, load_synthetic, load_test, load_unsaved};
pub use self::options::Options;
pub use self::programs::load_all;
pub use self::stand_in::load_stand_in;
