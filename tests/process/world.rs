//! Programs that wait for sockets, children and signals, as seen from outside.

use std::io::{BufRead, BufReader, Read, Write, read_to_string};
use std::net::TcpStream;
use std::os::unix::process::ExitStatusExt;
use std::time::Duration;

use crate::program::{Program, Running};
use crate::support::TIME_LIMIT;

const SERVICE: [(&str, &str); 4] = [
    ("main.ce", include_str!("../../examples/service/main.ce")),
    ("notes.cm", include_str!("../../examples/service/notes.cm")),
    ("routes.cm", include_str!("../../examples/service/routes.cm")),
    ("worker.ce", include_str!("../../examples/service/worker.ce")),
];
const REQUEST: &[u8] = b"GET /json HTTP/1.1\r\nHost: here\r\n\r\n";
const GREETING: &str = "\r\n\r\n{\"message\":\"Hello, World!\"}";

/// Starts a program whose first line ends with its port, and gives a way to connect to that.
fn serve(program: &Program, line: &str) -> (Running, impl Fn() -> TcpStream + use<>) {
    let mut running = program.start(line);
    let (lines, stdout) = running.lines(1);
    running.0.stdout = Some(stdout.into_inner());
    let port: u16 = lines[0].rsplit(' ').next().unwrap().parse().unwrap();
    let connect = move || {
        let connection = TcpStream::connect(("127.0.0.1", port)).unwrap();
        connection.set_read_timeout(Some(TIME_LIMIT)).unwrap();
        connection
    };
    (running, connect)
}

fn ask(mut connection: &TcpStream) {
    let mut answer = Vec::new();
    connection.write_all(REQUEST).unwrap();
    BufReader::new(connection).read_until(b'}', &mut answer).unwrap();
    assert!(answer.ends_with(GREETING.as_bytes()), "{}", answer.escape_ascii());
}

#[test]
fn the_service_answers_all_that_it_has_been_sent_when_it_is_told_to_stop() {
    for program in Program::each(&SERVICE) {
        let (mut running, connect) = serve(&program, "PIT_THREADS=2 exec \"$@\" 0 --workers 2");
        let (idle, mut begun) = (connect(), connect());
        ask(&idle);
        ask(&begun);
        begun.write_all(&REQUEST[..9]).unwrap();
        // While it is suspended, only the system accepts these.
        running.signal(libc::SIGSTOP);
        let waiting: Vec<_> = (0..50).map(|_| connect()).collect();
        waiting.iter().for_each(|mut connection| connection.write_all(REQUEST).unwrap());
        running.signal(libc::SIGTERM);
        running.signal(libc::SIGCONT);
        assert_eq!(read_to_string(idle).unwrap(), "");
        begun.write_all(&REQUEST[9..]).unwrap();
        for connection in waiting.into_iter().chain([begun]) {
            assert!(read_to_string(connection).unwrap().ends_with(GREETING));
        }
        assert!(running.wait().success());
    }
}

#[test]
fn the_service_holds_more_connections_than_the_soft_limit_on_descriptors() {
    for program in Program::each(&SERVICE) {
        let (_running, connect) = serve(&program, "ulimit -Sn 32; exec \"$@\" 0");
        let connections: Vec<_> = (0..120).map(|_| connect()).collect();
        connections.iter().chain(connections.iter().rev()).for_each(ask);
    }
}

#[test]
fn a_program_can_ask_how_many_threads_it_has() {
    for program in Program::each(&[("main.ce", "def os = use('os')\nprint(os.threads())")]) {
        assert_eq!(program.run("PIT_THREADS=3 \"$@\"").quiet_success(), "3\n");
    }
}

#[test]
fn a_peer_that_reads_nothing_holds_back_its_body_and_is_dropped() {
    let source = "def http = use('http'), net = use('net'), piece = repeat('x', 100000)
        var count = 0
        net.listen({port: 0})(function(listener) {
          print(listener.port)
          http.serve(listener, () => net.stop(listener) | {body: next => next(++count && piece)}, {write_seconds: 0.2})(() => print(count))
        })";
    for program in Program::each(&[("main.ce", source)]) {
        let (mut running, connect) = serve(&program, "exec \"$@\"");
        let mut connection = connect();
        connection.write_all(REQUEST).unwrap();
        let pieces: usize = running.lines(1).0[0].parse().unwrap();
        assert!((1..1000).contains(&pieces) && running.wait().success(), "{pieces}");
    }
}

#[test]
fn the_client_keeps_its_connection_and_repeats_only_what_is_safe() {
    let source = "def http = use('http')
        def ask = method => next => http.request(args[0], {method})((it, reason) => next(print(reason | text(it.body)) | true))
        if (args[0]) sequence(array(['GET', 'GET', 'GET', 'POST', 'GET'], ask))(() => null)";
    let answer = |body: &str| format!("HTTP/1.1 200 OK\r\nContent-Length: {}\r\n\r\n{body}", body.len());
    // For each connection, the answer to each request. An empty one is the server leaving.
    let script = [
        vec![answer("one"), format!("HTTP/1.1 103 Early Hints\r\n\r\n{}", answer("two")), String::new()],
        vec![answer("again"), String::new()],
        vec!["HTTP/1.0 200 OK\r\n\r\nto the end".into()],
    ];
    for program in Program::each(&[("main.ce", source)]) {
        let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
        let (line, script) = (format!("\"$@\" http://{}", listener.local_addr().unwrap()), script.clone());
        std::thread::spawn(move || {
            for answers in script {
                let mut connection = BufReader::new(listener.accept().unwrap().0);
                for answer in answers {
                    connection.by_ref().lines().map(Result::unwrap).find(String::is_empty);
                    connection.get_mut().write_all(answer.as_bytes()).unwrap();
                }
            }
        });
        let expected = "one\ntwo\nagain\nthe server closed the connection without an answer\nto the end\n";
        assert_eq!(program.run(&line).quiet_success(), expected);
    }
}

#[test]
fn a_signal_is_heard_beside_a_busy_actor_and_ends_the_process_once_it_is_not() {
    let source = "def signal = use('signal')
        def cancel = signal.on('TERM', name => cancel() | print(name))
        $start(() => print('ready'), 'busy')";
    for program in Program::each(&[("main.ce", source), ("busy.ce", "while (true) {}")]) {
        let mut running = program.start("PIT_THREADS=2 exec \"$@\"");
        let (_, mut rest) = running.lines(1);
        running.signal(libc::SIGTERM);
        let mut line = String::new();
        rest.read_line(&mut line).unwrap();
        running.signal(libc::SIGTERM);
        assert_eq!((&*line, running.wait().signal()), ("TERM\n", Some(libc::SIGTERM)));
    }
}

#[test]
fn waiting_for_stdin_holds_up_no_timer_and_a_chain_of_turns_no_input() {
    let source = "def stream = use('stream')
        var is_done = false
        def spin = () => is_done || $delay(spin)
        stream.open(0)(function(input) {
          stream.read_lines(input)(lines => is_done = print(lines) | true)
          $delay(() => print('ready') | spin(), 0.01)
        })";
    for program in Program::each(&[("main.ce", source)]) {
        let mut running = program.start("mkfifo pipe; exec \"$@\" <> pipe");
        let (_, rest) = running.lines(1);
        std::thread::sleep(Duration::from_millis(20));
        std::fs::write(program.project.path("pipe"), "typed\n").unwrap();
        assert!(running.wait().success());
        assert_eq!(read_to_string(rest).unwrap(), "[\"typed\"]\n");
    }
}

#[test]
fn a_cancelled_child_is_killed_and_leaves_no_zombie() {
    let source = "def file = use('file'), process = use('process')
        def cancel = process.run(['sh', '-c', 'echo $$ > new; mv new id; exec sleep 600'])(() => print('never'))
        def until = (test, then) => process.run(['sh', '-c', `until ${test}; do sleep 0.01; done`])(then)
        until('test -f id', () => cancel() | until('! kill -0 $(cat id)', () => print('gone')))";
    for program in Program::each(&[("main.ce", source)]) {
        assert_eq!(program.run("\"$@\"").quiet_success(), "gone\n");
    }
}

#[test]
fn a_file_that_is_no_program_is_not_given_to_a_shell() {
    let source = "def process = use('process')\nprocess.run(['./plain'])((result, reason) => print(reason))";
    for program in Program::each(&[("main.ce", source), ("plain", "echo ran")]) {
        assert_eq!(program.run("chmod +x plain; \"$@\"").quiet_success(), "./plain: Exec format error\n");
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_reader_feeds_workers_in_constant_memory() {
    let main = "def stream = use('stream')
        var total = 0
        $start(event => event.type == 'greet' && stream.open(0)(function(input) {
          def count = (done, lines) => send(event.actor, {lines}, n => done(total += n))
          stream.each(stream.read_text(input), count, 4)(() => print(total))
        }), 'worker')";
    let files = [("main.ce", main), ("worker.ce", "$receiver(it => send(it, length(array(it.lines, '\\n')) - 1))")];
    let program = Program::linked(&files, pit_image::Target::host(), "--release").unwrap();
    let line = "yes 0123456789012345678 | head -n 10000000 | (ulimit -v 100000; PIT_THREADS=2 \"$@\")";
    assert_eq!(program.run(line).quiet_success(), "10000000\n");
}
