//! The formatter, through `format`. `UPDATE_EXPECT=1 cargo test -p pit-formatter` records new layouts.

mod promises;
mod style;

use pit_diagnostics::Diagnostics;

#[track_caller]
fn formatted(source: &str) -> String {
    pit_formatter::format(source.as_bytes())
        .unwrap_or_else(|errors| panic!("{}\n{source}", Diagnostics::of_file("test.cm", source.as_bytes(), errors)))
}
