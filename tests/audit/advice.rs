//! Five slow programs, each made faster by doing what `pit profile` says and nothing else.

use crate::project::{Project, json};
use crate::support::repository;
use crate::{list, number};

/// The line of a finding, some words of its fix, and the edits that follow from it.
type Step<'step> = (u64, &'step str, &'step [(&'step str, &'step str)]);

/// Each step's advice must be among the findings, once the steps before it have been taken.
#[track_caller]
fn follow(name: &str, steps: &[Step<'_>]) {
    let mut source = std::fs::read_to_string(repository().join("tests/audit/slow").join(name)).unwrap();
    let profile = |source: &str| {
        let outcome = Project::new(&[("main.ce", source)]).pit("profile --json main.ce");
        assert_eq!(outcome.status, Some(0), "{}", outcome.stderr);
        (outcome.stderr, json(&outcome.stdout))
    };
    let (answer, first) = profile(&source);
    let mut last = first.clone();
    for &(line, words, edits) in steps {
        let says_so = |it: &serde_json::Value| it["line"] == line && it["fix"].as_str().unwrap().contains(words);
        assert!(list(&last["findings"]).iter().any(says_so), "no `{words}` for line {line} in {:#}", last["findings"]);
        for (old, new) in edits {
            assert!(source.contains(old), "{old}");
            source = source.replace(old, new);
        }
        let same_answer;
        (same_answer, last) = profile(&source);
        assert_eq!(answer, same_answer);
    }
    eprintln!("{name}: {} s, and then {} s", first["seconds"], last["seconds"]);
    assert!(
        3 * number(&last["samples"]) < 2 * number(&first["samples"]),
        "{} and {}",
        first["samples"],
        last["samples"]
    );
}

#[test]
fn a_search_in_a_loop() {
    let edits = [
        (
            "arrfor(orders,",
            "def by_id = {}\narrfor(customers, (other, index) => by_id[text(other.id)] = index)\narrfor(orders,",
        ),
        ("find(customers, other => other.id == order.customer)", "by_id[text(order.customer)]"),
    ];
    follow("orders.ce", &[(6, "build a record once", &edits)]);
}

#[test]
fn texts_for_coordinates_and_a_queue_that_is_copied() {
    let array = [
        ("{\"0,0\": 0}", "array(SIZE * SIZE, index => index == 0 ? 0 : null)"),
        ("`${x},${y}`", "y * SIZE + x"),
        ("`${cell[0]},${cell[1]}`", "cell[1] * SIZE + cell[0]"),
    ];
    let index = [
        ("var cell = null", "var cell = null, first = 0"),
        ("length(queue) > 0", "first < length(queue)"),
        ("cell = queue[0]", "cell = queue[first]"),
        ("queue = array(queue, 1)", "first++"),
    ];
    follow("maze.ce", &[(11, "index an array", &array), (17, "keep the index of its first element", &index)]);
}

#[test]
fn products_of_more_than_fifteen_digits() {
    follow(
        "checksum.ce",
        &[(8, "take the remainder sooner", &[("sum * 65599 * 65599", "sum * 65599 % MODULUS * 65599")])],
    );
}

#[test]
fn a_copy_and_a_sort_for_each_item() {
    let store =
        [("totals = record(totals, {[vote]: (totals[vote] | 0) + 1})", "totals[vote] = (totals[vote] | 0) + 1")];
    let one_pass = [
        ("sort(array(candidates,", "[reduce(array(candidates,"),
        (", \"behind\")", ", (best, other) => other.behind < best.behind ? other : best)]"),
    ];
    follow("votes.ce", &[(8, "Store in the record that you have", &store), (9, "one pass", &one_pass)]);
}

#[test]
fn decoded_settings_and_new_records_in_a_loop() {
    let literal = [
        ("def settings =", "def data ="),
        (
            "}`)\n\n",
            "}`)\ndef settings = {stiffness: data.stiffness / 1, damping: data.damping / 1, step: data.step / 1, \
             count: data.count, steps: data.steps}\n",
        ),
    ];
    let in_place = [
        (
            "return {place: weight.place + speed * settings.step, speed}",
            "weight.place += speed * settings.step; weight.speed = speed",
        ),
        ("weights = array(weights, advance)", "arrfor(weights, advance)"),
    ];
    follow("springs.ce", &[(6, "into a record literal", &literal), (7, "Store in the fields", &in_place)]);
}
