//! The program that runs the tests of one `.cm` file, and the reading of what it writes.
//!
//! The driver is ordinary Pit, so it works on every back end. It writes each event to both stdout and stderr, after a
//! marker, which also shows what each test wrote.

use serde::Deserialize;

use super::process::Finished;
use super::report::Verdict;

/// The driver's name, as a file in the package's root.
pub const FILE_NAME: &str = "<test driver>.ce";
const MARKER: &str = "\u{1E}pit test event\u{1F}";

/// The driver for the module at `path` from the package's root. It runs the tests whose names hold `filter`.
pub fn source(path: &str, filter: &str) -> String {
    // Every JSON string is a Pit text.
    let traces = format!("{}testing/traces", pit_graph::CORE_PREFIX);
    let [traces, path, filter, marker] = [&traces, &format!("./{path}"), filter, MARKER].map(serde_json::Value::from);
    let imports = format!("def traces = use({traces})\ndef tests = use({path})\n");
    format!("{imports}def FILTER = {filter}\ndef MARKER = {marker}\n{}", include_str!("driver.ce"))
}

#[derive(Deserialize)]
#[serde(tag = "event", rename_all = "snake_case")]
enum Event {
    Started { name: String },
    Disrupted { trace: String },
    Ended { failure: Option<String> },
    Done { failure: Option<String> },
}

/// The verdict on each test that started, and then one on the file, which has all that was written outside tests.
pub fn verdicts(finished: &Finished) -> Vec<Verdict> {
    let stdout = String::from_utf8_lossy(&finished.stdout);
    let stderr = without_driver_frames(&String::from_utf8_lossy(&finished.stderr));
    let (stdout_marker, stderr_marker) = (format!("{MARKER} "), format!("error: {MARKER} "));
    let (mut printed, mut logged) = (stdout.split(&stdout_marker), stderr.split(&stderr_marker));

    let mut file = Verdict::default();
    file.add_output(printed.next().unwrap_or_default(), logged.next().unwrap_or_default());
    let (mut verdicts, mut running, mut is_done) = (Vec::new(), None::<Verdict>, false);
    for piece in logged {
        let (event, stderr) = piece.split_once('\n').unwrap_or_default();
        match serde_json::from_str(event) {
            Ok(Event::Started { name }) => running = Some(Verdict { name: Some(name), ..Verdict::default() }),
            Ok(Event::Disrupted { trace }) => {
                running.as_mut().unwrap_or(&mut file).add_output("", &without_driver_frames(&trace));
            }
            Ok(Event::Ended { failure }) => verdicts.extend(running.take().map(|test| Verdict { failure, ..test })),
            Ok(Event::Done { failure }) => (file.failure, is_done) = (failure, true),
            // The process was stopped in the middle of this line.
            Err(_) => break,
        }
        let (_, stdout) = printed.next().and_then(|piece| piece.split_once('\n')).unwrap_or_default();
        running.as_mut().unwrap_or(&mut file).add_output(stdout, stderr);
    }

    let ending = &finished.ending;
    match running {
        Some(test) => verdicts.push(Verdict { failure: Some(format!("{ending}, so no later test ran")), ..test }),
        None if !is_done => file.failure = Some(format!("did not load: {ending}")),
        None if !ending.is_success() => file.failure = Some(format!("{ending} in a later turn")),
        None => {}
    }
    verdicts.push(file);
    verdicts
}

/// The driver is no file of the user's, so it has no place in a trace.
fn without_driver_frames(trace: &str) -> String {
    let place = format!(" ({FILE_NAME}:");
    trace.split_inclusive('\n').filter(|line| !(line.starts_with("  at ") && line.contains(&place))).collect()
}
