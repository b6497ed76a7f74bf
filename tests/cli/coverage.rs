//! `pit test --coverage` and `--shuffle`.

use std::collections::BTreeSet;

use crate::{Project, json};

const SIGNS: &str = "\
def words = {
  negative: () => 'minus',
  positive: () => 'plus'
}
function sign(n) {
  if (n < 0) {
    print('never')

    return words.negative()
  }
  return words.positive()
}
return {sign}
";
const TEST: &str = "def signs = use('signs')\nreturn {test_it: () => signs.sign(1) == signs.sign(2)}";

fn signs() -> Project {
    Project::new(&[("signs.cm", SIGNS), ("main.ce", "print(1)"), ("empty.cm", "// Nothing."), ("tests/signs.cm", TEST)])
}

#[test]
fn every_back_end_counts_the_same_lines() {
    let table = "\
1 passed, 0 failed

file       lines     run  covered  not run
main.ce        1       0     0.0%  1
signs.cm       8       5    62.5%  2, 7-9
total          9       5    55.5%
";
    let lcov = "SF:main.ce DA:1,0 LF:1 LH:0 end_of_record \
        SF:signs.cm DA:1,1 DA:2,0 DA:3,2 DA:6,2 DA:7,0 DA:9,0 DA:11,2 DA:13,1 LF:8 LH:5 end_of_record ";
    for flag in ["--vm", "", "--release"] {
        let project = signs();
        // What is cached with counters and without must stay apart.
        for _ in 0..2 {
            assert_eq!(project.pit(&format!("test -q {flag}")).quiet_success(), "1 passed, 0 failed\n");
            assert_eq!(project.pit(&format!("test -q --lcov out.info {flag}")).quiet_success(), table, "{flag}");
        }
        assert_eq!(project.read("out.info"), lcov.replace(' ', "\n").as_bytes());
    }
}

#[test]
fn counts_add_up_over_files_and_actors_however_they_end() {
    let project = Project::new(&[
        ("cell.toml", "[dependencies]\nlib = './lib'"),
        ("lib/cell.toml", ""),
        ("lib/main.cm", "return 1"),
        ("worker.ce", "def lib = use('lib')\nprint(lib)"),
        ("stop.cm", "def os = use('os')\nos.exit(3)\nreturn 1"),
        ("tests/actors.ce", "$start(null, 'worker')\n$start(null, 'worker')"),
        ("tests/exits.ce", "def stop = use('stop')"),
        ("tests/more.ce", "$start(null, 'worker')"),
    ]);
    let coverage =
        |flags| json(&project.pit(&format!("test --coverage --json {flags}")).stdout)["coverage"].to_string();
    let own = r#"{"file":"stop.cm","lines":[[1,1],[2,1],[3,0]]},{"file":"worker.ce","lines":[[1,3],[2,3]]}"#;
    assert_eq!(coverage(""), format!("[{own}]"));
    assert_eq!(coverage("--all"), format!(r#"[{own},{{"file":"lib/main.cm","lines":[[1,3]]}}]"#));
}

#[test]
fn the_lcov_file_replaces_no_source() {
    let project = signs();
    project.pit("test --lcov signs.cm").refuses(1, &["signs.cm", "source"]);
    assert_eq!(project.read("signs.cm"), SIGNS.as_bytes());
}

#[test]
fn a_seed_chooses_one_order_of_turns_and_keeps_each_senders() {
    let project = Project::new(&[
        ("cell.toml", ""),
        ("sender.ce", "arrfor([1, 2], n => $clock(() => send($overling, {word: args[0] & n})))"),
        (
            "tests/race.ce",
            "def heard = []\narrfor(['a', 'b'], name => $start(null, 'sender', [name]))\n\
             $receiver(message => { if (message.word) heard[] = message.word })\n$unneeded(() => log.error(text(heard)))",
        ),
    ]);
    let order = |seed, flag| {
        let report = json(&project.pit(&format!("test --json --shuffle {seed} {flag}")).quiet_success());
        report["tests"][0]["stderr"].as_str().unwrap().to_owned()
    };
    let orders: Vec<_> = (0..40).map(|seed| order(seed, "--vm")).collect();
    let possible = ["a1a2b1b2", "a1b1a2b2", "a1b1b2a2", "b1a1a2b2", "b1a1b2a2", "b1b2a1a2"];
    assert_eq!(BTreeSet::from_iter(orders.clone()), possible.map(|order| format!("error: {order}\n")).into());
    (0..4).for_each(|seed| assert_eq!([order(seed, ""), order(seed, "--release")], [&*orders[seed]; 2]));
}
