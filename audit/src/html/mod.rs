//! One self-contained page: a profile's findings and flame graph, a treemap of sizes, and the annotated source.

use serde::Serialize;

use crate::{Subject, explain, profile, size};

/// In the order in which they run. `reports.d.ts` describes the data that they read.
const SCRIPT: &str = concat!(
    include_str!("elements.js"),
    include_str!("place.js"),
    include_str!("source.js"),
    include_str!("overview.js"),
    include_str!("flame.js"),
    include_str!("size.js"),
    include_str!("page.js"),
);

/// What the page is mainly about, and opens with.
pub enum Topic<'topic> {
    Size,
    Source { file: &'topic str, line: Option<u32> },
    Profile(&'topic profile::Report),
}

#[derive(Serialize)]
struct Reports<'page> {
    size: size::Overview<'page>,
    explain: Option<&'page explain::Report>,
    profile: Option<&'page profile::Summary>,
    flame: Option<&'page profile::Flame>,
    /// The file, and perhaps the line, that the user asked about.
    place: Option<(&'page str, Option<u32>)>,
}

/// An executable has no `subject`, and so its page has no source.
///
/// The reports are data in the page, and its script makes only text of them. The policy forbids any request.
pub fn page(subject: Option<Subject<'_>>, sizes: &size::Report, topic: Topic<'_>) -> String {
    let profile = if let Topic::Profile(profile) = topic { Some(profile) } else { None };
    let explained = subject.filter(|_| profile.is_none()).map(|subject| explain::whole(subject, None));
    let reports = Reports {
        size: sizes.overview(subject),
        explain: profile.map(|profile| &profile.explained).or(explained.as_ref()),
        profile: profile.map(|profile| &profile.summary),
        flame: profile.map(|profile| &profile.stacks),
        place: if let Topic::Source { file, line } = topic { Some((file, line)) } else { None },
    };
    // Only a `<` could end the script's element, and JSON has none outside its strings.
    let reports = serde_json::to_string(&reports).expect("every key is a text").replace('<', "\\u003c");
    format!(include_str!("page.html"), style = include_str!("page.css"), script = SCRIPT, reports = reports)
}
