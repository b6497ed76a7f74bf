//! `pit profile --save`, and the links that a profile guides.

use std::process::Command;

use crate::support::finish;
use crate::{Project, json};

const MAIN: &str = "def orders = use('orders')\nprint(orders.total(number(args[0] | '3')))\n";
const ORDERS: &str = r#"def json = use("json")
def STEPS = [n => n + 1, n => n * 2, n => n - 3, n => n % 5, n => -n, n => n * n]
function total(count) {
  var i = 0, sum = 0
  for (i = 0; i < count; i++) sum = STEPS[i == 9999 ? 5 : 2](sum) + json.decode(`{"price": ${i}}`).price
  return sum
}
return {total}
"#;

fn trained() -> Project {
    let project = Project::new(&[("main.ce", MAIN), ("orders.cm", ORDERS)]);
    assert_eq!(project.pit("profile -q --save a.profile . 100").quiet_success(), "4650\n");
    project
}

fn image(project: &Project, flags: &str) -> Vec<u8> {
    project.pit(&format!("link -q --release -o app {flags}")).quiet_success();
    project.read("app")
}

fn explained(project: &Project, flags: &str) -> String {
    project.pit(&format!("explain {flags} orders.cm:5")).quiet_success()
}

#[test]
fn a_profile_guards_a_call_and_a_read() {
    let project = trained();
    let (plain, guided) = (explained(&project, ""), explained(&project, "--profile a.profile"));
    assert!(plain.contains("looks the key up") && plain.contains("none is inlined"), "{plain}");
    assert!(guided.contains("keys that the profile saw") && !guided.contains("none is inlined"), "{guided}");
    let expected = project.pit("run --vm . 10001").quiet_success();
    assert_eq!(project.pit("run --release --profile a.profile . 10001").quiet_success(), expected);
}

#[test]
fn the_manifest_guides_release_builds_unless_a_flag_says_otherwise() {
    let project = trained();
    let (plain, guided) = (image(&project, ""), image(&project, "--profile a.profile"));
    assert!(plain != guided);
    project.write("cell.toml", "profile = 'a.profile'");
    assert!(image(&project, "") == guided && image(&project, "--no-profile") == plain);
    let size = json(&project.pit("size --release --json").quiet_success());
    assert_eq!(size["file_bytes"], guided.len());

    // Training must work before there is a profile.
    project.write("cell.toml", "profile = ['a.profile', 'b.profile']");
    project.pit("link --release").refuses(1, &["cannot read the profile", "b.profile"]);
    project.pit("run").quiet_success();
    project.pit("profile -q --save b.profile").quiet_success();
    project.write("cell.toml", "profile = 3");
    project.pit("link --release").refuses(1, &["cell.toml:1", "`profile` is not a path"]);
}

#[test]
fn profiles_merge_in_any_order() {
    let project = trained();
    for line in ["b.profile . 7", "ab.profile --merge . 100", "ab.profile --merge . 7", "ba.profile . 7"] {
        project.pit(&format!("profile -q --save {line}")).quiet_success();
    }
    project.pit("profile -q --save ba.profile --merge . 100").quiet_success();
    assert!(project.read("ab.profile") == project.read("ba.profile"));
    assert!(String::from_utf8(project.read("ab.profile")).unwrap().contains("]},107]"));
    assert!(image(&project, "--profile a.profile --profile b.profile") == image(&project, "--profile ab.profile"));
}

#[test]
fn a_profile_outlives_edits_elsewhere_and_a_relink_equals_a_clean_link() {
    let mut project = trained();
    image(&project, "--profile a.profile");
    project.write("orders.cm", format!("var calls = 0\nfunction unused() {{ calls++ }}\n\n{ORDERS}"));
    assert!(project.pit("explain --profile a.profile orders.cm:8").quiet_success().contains("the profile saw"));

    project.write("orders.cm", ORDERS.replace("return sum", "return abs(sum)"));
    let linked = project.pit("link --release --profile a.profile -o app");
    assert!(linked.stderr.contains("% fits") && !linked.stderr.contains("100% fits"), "{}", linked.stderr);
    let relinked = project.read("app");
    project.own_shop = Some(tempfile::tempdir().unwrap());
    assert!(image(&project, "--profile a.profile") == relinked);

    // The cache goes by what a profile holds, and not by its name.
    project.pit("profile -q --save a.profile . 100").quiet_success();
    assert!(image(&project, "--profile a.profile") != relinked);
}

#[test]
fn a_damaged_profile_is_refused_by_name() {
    let project = trained();
    let whole = String::from_utf8(project.read("a.profile")).unwrap();
    for (contents, complaint) in [
        (whole[..whole.len() / 2].to_owned(), "damaged"),
        (whole.replacen("\"runs\":[", "\"runs\":[-1,", 1), "damaged"),
        (whole.replace("\"version\": 1", "\"version\": 2"), "version 2"),
        (whole.replace("training", "profile"), "another kind"),
        (String::new(), "damaged"),
    ] {
        project.write("bad.profile", &contents);
        project.pit("link --release --profile bad.profile").refuses(1, &["bad.profile", complaint]);
        project.pit("profile --save bad.profile --merge").refuses(1, &["bad.profile", complaint]);
        assert_eq!(project.read("bad.profile"), contents.as_bytes());
    }
}

#[test]
fn misused_flags_are_refused() {
    let project = trained();
    project.pit("link --profile a.profile").refuses(1, &["--release"]);
    project.pit("run --vm --profile a.profile").refuses(2, &["--vm"]);
    project.pit("run --vm --release").refuses(2, &["--vm"]);
    project.pit("profile --save b.profile --json").refuses(2, &["--save"]);
    project.pit("profile --save orders.cm").refuses(1, &["would replace a source"]);
    project.pit("profile --save nowhere/b.profile").refuses(1, &["cannot write", "nowhere"]);
}

#[test]
fn no_other_output_replaces_a_profile() {
    let project = trained();
    let before = project.read("a.profile");
    for command in ["link -o", "link --report", "size --html", "profile --folded"] {
        let outcome = project.pit(&format!("{command} a.profile"));
        assert!(outcome.status == Some(1) && outcome.stderr.contains("would replace a profile"), "{}", outcome.stderr);
    }
    assert!(project.read("a.profile") == before);
}

#[test]
fn runs_that_merge_at_once_are_all_counted() {
    let project = Project::new(&[("main.ce", "")]);
    std::thread::scope(|scope| {
        for _ in 0..24 {
            scope.spawn(|| project.pit("profile -q --save a.profile --merge").quiet_success());
        }
    });
    assert!(String::from_utf8(project.read("a.profile")).unwrap().contains("\"runs\":[24]"));
}

#[test]
fn a_wrong_guess_of_room_is_not_multiplied_by_the_actors() {
    let worker = "def held = array(number(args[1]), () => {\n  def table = {}\n  arrfor(array(number(args[0]), i => i), i => table[text(i)] = i)\n  return table\n})\n$receiver(() => length(held))\n";
    let main = "def held = []\narrfor(array(number(args[2])), () => $start(event => held[] = event, 'worker', args))\n$delay(() => $stop(), 0.5)\n";
    let project = Project::new(&[("main.ce", main), ("worker.ce", worker)]);
    project.pit("profile -q --save a.profile . 600 3 1").quiet_success();
    image(&project, "--profile a.profile");
    // With room for 600 keys in each of these 20,000 records, it would take 650 MB.
    let mut limited = Command::new("sh");
    limited.args(["-c", "ulimit -v 500000; exec \"$0\" 2 200 100"]).arg(project.path("app"));
    finish(&mut limited).quiet_success();
}

#[test]
fn a_run_that_fails_still_leaves_its_counts() {
    let project = Project::new(&[("main.ce", "arrfor([1, 2], n => n)\ndisrupt\n")]);
    project.pit("profile --save a.profile").refuses(1, &["Wrote a.profile", "the program ended with"]);
    assert!(String::from_utf8(project.read("a.profile")).unwrap().contains("\"runs\":[2]"));
}

#[test]
fn a_message_from_another_actor_has_its_expected_shape() {
    let main = "var i = 0\n$start(event => { if (event.type == 'greet') for (i = 0; i < 50; i++) send(event.actor, {amount: i}, reply => null) }, 'teller')\n";
    let teller = "var sum = 0\n$receiver(message => {\n  sum += message.amount\n  send(message, {})\n  if (sum == 1225) { print(sum); $stop() }\n})\n";
    let project = Project::new(&[("main.ce", main), ("teller.ce", teller)]);
    assert_eq!(project.pit("profile -q --save a.profile").quiet_success(), "1225\n");
    let remarks = project.pit("explain --profile a.profile teller.ce:3 .").quiet_success();
    assert!(remarks.contains("the profile saw"), "{remarks}");
    image(&project, "--profile a.profile");
    assert_eq!(finish(&mut Command::new(project.path("app"))).quiet_success(), "1225\n");
}
