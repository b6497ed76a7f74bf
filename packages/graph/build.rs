//! Names this build of the front end by a hash of its sources, so that no cached unit outlives a change to it.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::PathBuf;
use std::{fs, io};

fn main() -> io::Result<()> {
    let inputs = [
        "../../frontend/src",
        "../../unit-format/src",
        "../../runtime/abi/src/number.rs",
        "../../runtime/abi/src/kinds.rs",
        "../../runtime/abi/src/natives.rs",
        "../../runtime/regex/src/syntax",
    ];
    inputs.iter().for_each(|input| println!("cargo::rerun-if-changed={input}"));
    let (mut waiting, mut hasher) = (inputs.map(PathBuf::from).to_vec(), DefaultHasher::new());
    while let Some(path) = waiting.pop() {
        if path.is_dir() {
            let mut entries = fs::read_dir(path)?.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>()?;
            entries.sort();
            waiting.extend(entries);
        } else {
            fs::read(path)?.hash(&mut hasher);
        }
    }
    println!("cargo::rustc-env=FRONT_END_BUILD={:016x}", hasher.finish());
    Ok(())
}
