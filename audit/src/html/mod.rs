//! One self-contained page: a treemap of sizes, a flame graph and the annotated source.

use crate::{Subject, explain, profile, size};

/// The reports are data in the page, and its script makes only text of them. The policy forbids any request.
pub fn page(subject: Subject<'_>, profile: Option<&profile::Report>) -> String {
    let request = size::Request { levels: &[], top: 0, baseline: None, budgets: &[] };
    let size = size::report(subject, &request).expect("only a budget can name something missing");
    let reports = serde_json::json!({"size": size, "explain": explain::whole(subject), "profile": profile});
    // Only a `<` could end the script's element, and JSON has none outside its strings.
    let reports = reports.to_string().replace('<', "\\u003c");
    format!(
        include_str!("page.html"),
        style = include_str!("page.css"),
        script = include_str!("page.js"),
        reports = reports
    )
}
