//! Checks each way of matching against Node's answers, which `tests/generate.js` writes.

extern crate std;

use std::prelude::rust_2024::*;
use std::{env, format, fs};

use super::*;
use crate::{Flags, check, compile};

type Matches = Vec<Vec<i64>>;

fn collect(scan: impl FnOnce(Visitor<'_>)) -> Matches {
    let mut matches = Vec::new();
    scan(&mut |groups| {
        let bounds = |span: Option<Range<usize>>| span.map_or([-1; 2], |span| [span.start as i64, span.end as i64]);
        matches.push(groups.iter().flat_map(bounds).collect());
        ControlFlow::Continue(())
    });
    matches
}

fn scanned(form: Form<'_>, text: Text<'_>) -> Result<Matches, Limit> {
    let mut outcome = Ok(());
    let matches = collect(|visit| outcome = form.scan(&text, 0, visit));
    outcome.map(|()| matches)
}

fn simulated(form: Form<'_>, text: Text<'_>, length: usize) -> Matches {
    collect(|visit| {
        let (mut simulation, mut at) = (Simulation::new(form, text), 0);
        while at <= length {
            at = simulation.scan(at, visit).unwrap();
        }
    })
}

#[test]
fn every_way_of_matching_agrees_with_node() {
    let path = env::var("PIT_REGEX_CASES").unwrap_or_else(|_| "tests/recorded.jsonl".into());
    let (cases, mut wrong) = (fs::read_to_string(path).unwrap(), Vec::new());
    for line in cases.lines() {
        let (body, flags, text, expected): (String, String, String, Option<Matches>) =
            serde_json::from_str(line).unwrap();
        let compiled = compile(&body, Flags::parse(&flags).unwrap());
        assert_eq!([compiled.is_ok(), check(&body).is_ok()], [expected.is_some(); 2], "{line}");
        let (Ok(compiled), Some(expected)) = (compiled, expected) else { continue };

        let (form, wide) = (compiled.form(), text.chars().map(u32::from).collect::<Vec<_>>());
        // A margin that is like the text would show any match that reached into it.
        let margin = wide.iter().chain(&[0xE9]).cycle().take(Text::MARGIN);
        let narrow: Option<Vec<u8>> = margin.chain(&wide).map(|&point| point.try_into().ok()).collect();
        let mut ways = Vec::new();
        for text in narrow.as_deref().map(Text::narrow).into_iter().chain([Text::wide(&wide)]) {
            ways.push(("scanned", scanned(form, text)));
        }
        if form.header().states != 0 {
            ways.push(("simulated", Ok(simulated(form, Text::wide(&wide), wide.len()))));
        }
        let differing = ways.into_iter().find(|(_, found)| found.as_ref() != Ok(&expected));
        wrong.extend(differing.map(|(way, found)| format!("{line}\n  {way}: {found:?}")));
    }
    wrong.sort_by_key(String::len);
    assert!(wrong.is_empty(), "{} are wrong:\n{}", wrong.len(), wrong[..wrong.len().min(10)].join("\n"));
}

/// The bounds of the groups of each match in a narrow text.
fn scan(body: &str, text: &str) -> Result<Matches, Limit> {
    scanned(
        compile(body, Flags::default()).unwrap().form(),
        Text::narrow(&[&[0; Text::MARGIN], text.as_bytes()].concat()),
    )
}

/// Each of these would take hours if it were quadratic.
#[test]
fn hard_regexes_take_linear_time() {
    const N: i64 = 300_000;
    let run = "a".repeat(N as usize);
    for body in ["(a+)+[^a!]", "(?:a|a)*[^a!]", "(a*)*$", "^(?:(\\w*)?,?)*$", "a.*a.*a.*[^a!]", "(?:a{1,9}?){2,}$"] {
        let at_end = |found: Matches| found.iter().all(|groups| groups[0] == N + 1);
        assert!(scan(body, &format!("{run}!")).is_ok_and(at_end), "{body}");
    }
    // The first branch reads to the end of the text before each match.
    assert_eq!(scan("(?:aa?)*b|a", &run), Ok((0..N).map(|at| Vec::from([at, at + 1])).collect()));
    assert_eq!(scan("^(a|ab)*$", &run), Ok([[0, N, N - 1, N].into()].into()));
}

#[test]
fn matches_are_found_on_both_sides_of_a_hard_stretch() {
    let text = format!("aab {} ab", "a".repeat(5000));
    assert_eq!(scan("(a+)+[b-z]", &text), Ok([[0, 3, 0, 2].into(), [5005, 5007, 5005, 5006].into()].into()));
}

/// Each of these would reach the limit if it forgot its failures.
#[test]
fn what_cannot_be_simulated_does_not_fail_twice_from_one_state() {
    let run = "a".repeat(60);
    assert_eq!(scan(r"(a+)+\1[^a!]", &format!("{run}!aab")), Ok([[61, 64, 61, 62].into()].into()));
    assert_eq!(scan(r"(?!(?:a*)*[^a!])(?:a|aa)+?!", &format!("{run}!")), Ok([[0, 61].into()].into()));
    // The loop fails from each position with one value of the group, and then succeeds from there with another.
    assert_eq!(scan(r"(x|xa)(?:a|aa){0,70}!\1$", &format!("x{run}!xa")), Ok([[0, 64, 0, 2].into()].into()));
}

#[test]
fn what_cannot_be_simulated_stops_at_a_limit() {
    assert_eq!(scan(r"(a+)+(a+)+(a+)+\1\2\3[^a]", &"a".repeat(300)), Err(Limit::Steps));
    assert_eq!(scan("(?:a?){2000000000}", ""), Err(Limit::Steps));
    assert_eq!(scan(r"(?=aa)(?:(a)|a)*", &"a".repeat(5_000_000)), Err(Limit::Choices));
}

/// A long text makes a search change landmarks, and the simulation uses none.
#[test]
fn every_choice_of_landmark_finds_the_same_matches() {
    let pieces = ["GET /a/b HTTP/1.1", "\" 200 ", "\" 503 ", "x@y.z", "12", "\n", "é", "PUT /", " ", "\""];
    // Each stretch of the text has its own mixture.
    let piece = |index: u64| pieces[(index.pow(3) % 10_007 % (2 + index / 700 % 9)) as usize];
    let wide: Vec<u32> = (0..12_000).flat_map(|index| piece(index).chars()).map(u32::from).collect();
    let narrow: Vec<u8> = [0; Text::MARGIN].iter().chain(&wide).map(|&point| point as u8).collect();
    for body in [r#"(GET|PUT) (\S+) HTTP/[\d.]+" (5\d\d)"#, r"\w+@\w+\.z\d{1,3}\n", r"T.{0,9}?/1\.1\S* +\S*é"] {
        let compiled = compile(body, Flags::default()).unwrap();
        let (form, expected) = (compiled.form(), simulated(compiled.form(), Text::wide(&wide), wide.len()));
        assert!(form.list(form.header().landmarks).len() > 1 && !expected.is_empty(), "{body}");
        for text in [Text::narrow(&narrow), Text::wide(&wide)] {
            assert_eq!(scanned(form, text).as_ref(), Ok(&expected), "{body}");
        }
    }
}

/// Runs of every length bring each instruction to the end of the vector, of the text, and of its ASCII.
#[test]
fn a_glance_finds_what_a_simulation_does() {
    let bodies = r"x[a-z]+y \b\w*a\B [^y]{2,15}a{0,2}y? ^.{14}a{2,}$ (?<!a)a+?(?=y) (?<=\S)[aé]*[^a] a{17} $";
    for body in bodies.split(' ') {
        let compiled = compile(body, Flags::default()).unwrap();
        for (length, ending) in (0..20).flat_map(|length| ["", "y", "ay ya", "éy"].map(|ending| (length, ending))) {
            let wide: Vec<u32> = format!("éx{}{ending}", "a".repeat(length)).chars().map(u32::from).collect();
            for wide in [&wide[..], &wide[1..]] {
                let (form, text) = (compiled.form(), Text::wide(wide));
                assert_eq!(scanned(form, text), Ok(simulated(form, text, wide.len())), "{body} {length} {ending}");
            }
        }
    }
    assert!(compile("x[a-z]+y", Flags::default()).unwrap().form().header().is_straight != 0);
}

#[test]
fn large_regexes_compile_and_match() {
    let words: Vec<String> = (0..20_000).map(|number| format!("w{}x", number * 7)).collect();
    assert_eq!(scan(&words.join("|"), "w8x w139993x"), Ok([[4, 12].into()].into()));
    assert_eq!(scan(&"a?".repeat(50_000), "aab"), Ok([[0, 2].into(), [2, 2].into(), [3, 3].into()].into()));
    assert_eq!(scan("a{1000000000}|b{0,99999999999999999999}", "bb"), Ok([[0, 2].into(), [2, 2].into()].into()));
    let nested = |depth| format!("{}a{}", "(?:b|c".repeat(depth), ")+".repeat(depth));
    assert_eq!(scan(&nested(255), &format!("{}a", "c".repeat(255))), Ok([[0, 256].into()].into()));
    assert!(check(&nested(256)).is_err() && check(&r"\p{L}".repeat(1000)).is_err());
}

#[test]
fn groups_have_their_names() {
    let compiled = compile(r"(?<year>.)(.)(?<\u{e9}t\u00e9>.)(.)", Flags::default()).unwrap();
    let spelt = |name: &[u32]| name.iter().copied().filter_map(char::from_u32).collect::<String>();
    assert_eq!(compiled.form().names().map(spelt).collect::<Vec<_>>(), ["", "year", "", "été", ""]);
}
