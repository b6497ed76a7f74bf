//! One self-contained page: a treemap of sizes, a flame graph and the annotated source.

use crate::{Subject, explain, profile, size};

#[derive(serde::Serialize)]
struct Reports<'profile> {
    size: size::Report,
    explain: explain::Report,
    profile: Option<&'profile profile::Report>,
}

/// The reports are data in the page, and its script makes only text of them. The policy forbids any request.
pub fn page(subject: Subject<'_>, profile: Option<&profile::Report>) -> String {
    let reports = Reports { size: size::merged_report(subject), explain: explain::whole(subject), profile };
    // Only a `<` could end the script's element, and JSON has none outside its strings.
    let reports = serde_json::to_string(&reports).expect("every key is a text").replace('<', "\\u003c");
    format!(
        include_str!("page.html"),
        style = include_str!("page.css"),
        script = include_str!("page.js"),
        reports = reports
    )
}
