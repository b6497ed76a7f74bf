//! The examples that use the system's SQLite and libcurl.

use crate::MODES;
use crate::support::{Outcome, finish, pit, repository};

fn in_example(name: &str, command: &str, mode: &str, words: &[&str]) -> Outcome {
    let mut pit = pit(&repository().join("examples").join(name));
    finish(pit.arg(command).args(mode.split_whitespace()).args(words).env("no_proxy", "*"))
}

#[test]
fn the_sqlite_example_passes_its_tests_and_answers_a_query() {
    for mode in MODES {
        assert!(in_example("sqlite", "test", mode, &[]).stdout.ends_with("\n9 passed, 0 failed\n"), "{mode}");
        let query = |sql| in_example("sqlite", "run", mode, &["-q", ".", "--csv", sql, "sales.csv"]);
        let takings = query("select fruit, sum(sold * price) as takings from sales group by 1").quiet_success();
        assert_eq!(takings, "fruit,takings\ndates,\nfigs,24\n\"pears, green\",15\n");
        query("select colour from sales").refuses(1, &["no such column: colour"]);
    }
}

/// A Mac's `openssl` cannot choose a port.
#[cfg(target_os = "linux")]
mod https {
    use std::io::{BufRead, BufReader};
    use std::process::{Child, Command, Stdio};

    use super::*;
    use crate::project::Project;

    /// Serves a project's files on loopback, with a certificate that it has signed itself.
    struct Server(Child);

    impl Server {
        fn start(project: &Project) -> (Self, String) {
            let openssl = |line: &str| {
                let mut command = Command::new("openssl");
                command.args(line.split(' ')).current_dir(project.path("")).stdin(Stdio::null());
                command
            };
            let request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key.pem -out cert.pem \
                           -subj /CN=test -addext subjectAltName=IP:127.0.0.1";
            assert_eq!(finish(&mut openssl(request)).status, Some(0));
            let mut serve = openssl("s_server -accept 127.0.0.1:0 -key key.pem -cert cert.pem -HTTP");
            let mut server = Self(serve.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap());
            let mut lines = BufReader::new(server.0.stdout.as_mut().unwrap()).lines().map(Result::unwrap);
            let address = lines.find_map(|line| line.strip_prefix("ACCEPT ").map(str::to_owned)).unwrap();
            (server, address)
        }
    }

    impl Drop for Server {
        fn drop(&mut self) {
            _ = self.0.kill().and_then(|()| self.0.wait());
        }
    }

    #[test]
    fn the_fetch_example_gets_a_page_only_from_a_server_that_it_trusts() {
        let body = "naïve\0🙂\n".repeat(20_000);
        let answer = |status, body: &str| format!("HTTP/1.0 {status}\r\nContent-Length: {}\r\n\r\n{body}", body.len());
        let project = Project::new(&[("page", &answer("200 OK", &body)), ("gone", &answer("404 Not Found", ""))]);
        let ((_server, address), certificate) = (Server::start(&project), project.path("cert.pem"));
        let trust = ["--authorities", certificate.to_str().unwrap(), "-H", "One: 1", "-H", "Two: 2"];
        for mode in MODES {
            let fetch = |path, options: &[&str]| {
                let url = format!("https://{address}/{path}");
                in_example("fetch", "run", mode, &[&["-q", ".", &url], options].concat())
            };
            assert!(fetch("page", &trust).quiet_success() == body, "{mode}");
            fetch("gone", &trust).refuses(1, &["the status is 404"]);
            fetch("page", &[]).refuses(1, &["certificate"]);
        }
    }
}
