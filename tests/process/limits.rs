//! Programs that have less than the whole machine.

use pit_image::Target;

use crate::program::Program;

/// Keeps sixteen actors busy at once, and prints the most threads that any of them saw.
const CROWD: [(&str, &str); 2] = [
    (
        "main.ce",
        "var most = 0, left = 16
        function deep(n) { return n == 0 ? 0 : deep(n - 1) + 1 }
        arrfor(array(left), () => $start(function(event) {
          if (event.type == 'greet') send(event.actor, {}, function(threads) {
            most = max(most, threads)
            if (--left == 0) print(most + deep(100000) - 100000)
          })
        }, 'worker'))",
    ),
    (
        "worker.ce",
        "def file = use('file'), os = use('os')
        $receiver(function(message) {
          def kept = array(20000, i => [i]), end = os.now() + 5e6
          while (os.now() < end) {}
          send(message, length(file.list('/proc/self/task')) + length(kept) - 20000)
        })",
    ),
];

fn image(files: &[(&str, &str)], flags: &str) -> Program {
    Program::linked(files, Target::host(), flags).unwrap()
}

#[test]
fn threads_follow_affinity() {
    let line = "unset PIT_THREADS; taskset -c \"$(taskset -cp $$ | sed 's/.*[^0-9]//')\" \"$@\"";
    assert_eq!(image(&CROWD, "").run(line).quiet_success(), "1\n");
}

#[test]
fn a_cap_on_address_space_means_fewer_threads_and_the_same_depth() {
    for flags in ["", "--release"] {
        let program = image(&CROWD, flags);
        for (cap, most) in [("-v 120000", 1), ("-d 120000", 1), ("-v 1000000", 5)] {
            let printed = program.run(&format!("ulimit {cap}; PIT_THREADS=64 \"$@\"")).quiet_success();
            assert!((1..=most).contains(&printed.trim().parse().unwrap()), "{printed} threads under {cap}");
        }
    }
}

#[test]
fn a_heap_may_fill_most_of_a_capped_address_space_and_go_on_making_garbage() {
    let source = "def make = i => ({id: i, name: `item number ${i}`, tags: [i, i + 1]}), kept = array(1400000, make)
        arrfor(array(2), () => arrfor(kept, function(_, i) { kept[i] = make(i) }))
        print(length(kept), kept[length(args)])";
    let printed = image(&[("main.ce", source)], "--release").run("ulimit -v 330000; \"$@\"").quiet_success();
    assert_eq!(printed, "1400000 {\"id\":0,\"name\":\"item number 0\",\"tags\":[0,1]}\n");
}

#[test]
fn the_interpreter_leaves_a_capped_address_space_to_the_program() {
    let program = Program::each(&[("main.ce", "print(length(array(2000000, i => [i, i])))")]).next().unwrap();
    assert_eq!(program.run("ulimit -v 380000; RAYON_NUM_THREADS=4 \"$@\"").quiet_success(), "2000000\n");
}

#[test]
fn memory_goes_back_to_the_system_after_a_spike() {
    // What is kept lies among what is dropped, so its blocks must be emptied first.
    let source = "def file = use('file')
        def resident = () => number(extract(file.read_text('/proc/self/status'), /VmRSS:\\s*(\\d+)/)[1])
        var spike = array(1500000, i => ({id: i, name: `item number ${i}`}))
        def peak = resident(), kept = filter(spike, item => item.id % 100 == 0)
        function look() {
          if (resident() > peak / 4) return $delay(look, 0.05)
          print(peak > 80000, every(kept, (item, i) => item.name == `item number ${100 * i}`))
          print(length(array(500000, i => [i])))
        }
        $delay(() => (spike = null) | look(), 0.01)";
    for program in Program::each(&[("main.ce", source)]).skip(1) {
        assert_eq!(program.run("\"$@\"").quiet_success(), "true true\n500000\n");
    }
}
