//! The prelude and the core modules, as Pit source for the front end's privileged mode.

macro_rules! source {
    ($($path:literal),+) => {
        concat!($(include_str!(concat!("../pit/", $path))),+)
    };
}

/// Every intrinsic, and the helpers whose names start with `_`. It holds nothing but function statements.
pub const PRELUDE: &str = source!(
    "prelude/arrays.cm",
    "prelude/records.cm",
    "prelude/texts.cm",
    "prelude/numbers.cm",
    "prelude/functions.cm",
    "prelude/predicates.cm",
    "prelude/requestors.cm",
    "actors.cm"
);

/// The canonical name and the source of each core module.
pub static CORE_MODULES: &[(&str, &str)] = &[
    ("assert", source!("core/assert.cm")),
    ("blob", source!("core/blob.cm")),
    ("bytes", source!("core/bytes.cm")),
    ("cli", source!("core/cli.cm")),
    ("csv", source!("core/csv.cm")),
    ("data", source!("core/data.cm")),
    ("fd", source!("core/fd.cm")),
    ("file", source!("core/file.cm")),
    ("fit", source!("core/fit.cm")),
    ("http", source!("core/http/messages.cm", "core/http/server.cm", "core/http/client.cm")),
    ("json", source!("core/json.cm")),
    ("math/cycles", source!("core/math/cycles.cm", "core/math/members.cm")),
    ("math/degrees", source!("core/math/degrees.cm", "core/math/members.cm")),
    ("math/radians", source!("core/math/radians.cm", "core/math/members.cm")),
    ("net", source!("core/net.cm")),
    ("os", source!("core/os.cm")),
    ("path", source!("core/path.cm")),
    ("process", source!("core/process.cm")),
    ("random", source!("core/random.cm")),
    ("regex", source!("core/regex.cm")),
    ("signal", source!("core/signal.cm")),
    ("stream", source!("core/stream.cm")),
    ("table", source!("core/table.cm")),
    ("time", source!("core/time.cm")),
    ("toml", source!("core/toml.cm")),
];

/// The module that embedded blobs are made with. It gives a function from a Latin-1 text to a stone blob of its bytes.
pub const BYTES_MODULE: &str = "embedded/bytes";
/// The module that shows the driver of `pit test` the trace of a disruption that it has handled.
const TRACES_MODULE: &str = "testing/traces";
/// What the modules that wait for the outside world have in common.
const WAITING_MODULE: &str = "internal/waiting";

/// The canonical name and the source of the core module that a `use` path names, with or without its `.cm`.
pub fn core_module(path: &str) -> Option<(&'static str, &'static str)> {
    let name = match path.strip_suffix(".cm").unwrap_or(path) {
        "math" => "math/radians",
        BYTES_MODULE => return Some((BYTES_MODULE, source!("core/embedded/bytes.cm"))),
        TRACES_MODULE => return Some((TRACES_MODULE, source!("core/testing/traces.cm"))),
        WAITING_MODULE => return Some((WAITING_MODULE, source!("core/internal/waiting.cm"))),
        name => name,
    };
    CORE_MODULES.iter().copied().find(|&(canonical, _)| canonical == name)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_of_a_path_reaches_one_module() {
        for path in ["math", "math.cm", "math/radians", "math/radians.cm"] {
            assert_eq!(core_module(path).map(|(name, _)| name), Some("math/radians"));
        }
        assert_eq!(core_module("math/members"), None);
    }
}
