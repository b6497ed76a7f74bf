//! How debug information, and the script that shows values, reach each debugger.

use std::path::PathBuf;

use pit_image::Arch;

/// A file that goes beside an image, by its path from the image's directory.
#[derive(Clone)]
pub struct Companion {
    pub path: PathBuf,
    pub bytes: Vec<u8>,
}

const DWARF_DIRECTORY: &str = "Resources/DWARF";
const SCRIPT: &str = include_str!("values.py");

/// Nothing in it depends on the image: tools find the right bundle by the UUID in its DWARF file.
const PROPERTY_LIST: &str = r#"<?xml version="1.0" encoding="UTF-8"?>
<plist version="1.0">
<dict>
  <key>CFBundleInfoDictionaryVersion</key><string>6.0</string>
  <key>CFBundlePackageType</key><string>dSYM</string>
</dict>
</plist>
"#;

/// The section from which gdb runs the script, once the user has allowed it.
pub(crate) fn gdb_script() -> (&'static str, Vec<u8>) {
    const PYTHON_TEXT: char = '\x04';
    (".debug_gdb_scripts", format!("{PYTHON_TEXT}pit-values\n{SCRIPT}\0").into_bytes())
}

/// lldb finds no script in an ELF image, so the user imports this one.
pub(crate) fn for_elf(name: &str) -> Companion {
    Companion { path: format!("{}_lldb.py", module_name(name)).into(), bytes: SCRIPT.into() }
}

/// The `.dSYM` bundle.
pub(crate) fn for_mach_o(name: &str, dwarf: Vec<u8>, has_variables: bool) -> Vec<Companion> {
    let file = |path: &str, bytes| Companion { path: format!("{name}.dSYM/Contents/{path}").into(), bytes };
    let script = has_variables.then(|| file(&format!("Resources/Python/{}.py", module_name(name)), SCRIPT.into()));
    [file("Info.plist", PROPERTY_LIST.into()), file(&format!("{DWARF_DIRECTORY}/{name}"), dwarf)]
        .into_iter()
        .chain(script)
        .collect()
}

/// One bundle from that of each processor. They differ only in their DWARF files.
pub(crate) fn universal(bundles: &[(Arch, &[Companion])]) -> Vec<Companion> {
    let mut joined = bundles[0].1.to_vec();
    for (index, file) in joined.iter_mut().enumerate() {
        if file.path.parent().is_some_and(|directory| directory.ends_with(DWARF_DIRECTORY)) {
            let slices: Vec<_> = bundles.iter().map(|&(arch, files)| (arch, &files[index].bytes[..])).collect();
            file.bytes = pit_macho::universal(&slices);
        }
    }
    joined
}

/// What lldb makes of an image's name, so that Python can import it.
fn module_name(name: &str) -> String {
    name.replace(['.', ' ', '-'], "_")
}
