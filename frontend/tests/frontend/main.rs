//! The front end, through `compile`. `UPDATE_EXPECT=1 cargo test -p pit-frontend` records new listings and messages.

mod early;
mod fixes;
mod fuzz;
mod mcode;
mod recovery;
mod rejections;
mod rendering;
mod scale;
mod tokens;

use pit_diagnostics::Diagnostics;
use pit_frontend::{Kind, compile};
use pit_unit_format::OwnedUnit;

#[track_caller]
fn unit_of(source: &str, kind: Kind) -> OwnedUnit {
    match compile(source.as_bytes(), kind) {
        Ok(compiled) => compiled.unit,
        Err(errors) => panic!("{}", Diagnostics::of_file("test.cm", source.as_bytes(), errors)),
    }
}

#[track_caller]
fn listing(source: &str) -> String {
    unit_of(source, Kind::Module).view().to_string()
}

/// The errors, or if there are none, the warnings.
fn diagnostics(source: impl AsRef<[u8]>) -> Diagnostics {
    let found = compile(source.as_ref(), Kind::Module).map_or_else(|errors| errors, |compiled| compiled.warnings);
    Diagnostics::of_file("test.cm", source.as_ref(), found)
}

/// Each error as `code@line:column`.
fn errors(source: impl AsRef<[u8]>) -> String {
    let found = diagnostics(source);
    let places = found.iter().filter(|(_, error)| error.code.is_error()).map(|(file, error)| {
        let place = file.locate(error.span.unwrap_or_default().start);
        format!("{}@{}:{}", error.code.name(), place.line, place.column)
    });
    places.collect::<Vec<_>>().join(" ")
}
