//! `skillgate mcp --http`, over raw requests.
#![cfg(test)]
#![cfg(unix)]

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::{Child, Command, Stdio};

use serde_json::{Value, json};

struct Served {
    server: Child,
    address: String,
    project: tempfile::TempDir,
}

fn command(arguments: &[&str]) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_skillgate"));
    command
        .env_clear()
        .args(["--trust", "--no-home", "mcp"])
        .args(arguments)
        .stderr(Stdio::piped());
    command
}

impl Served {
    fn with(token: Option<&str>, more: &[&str]) -> Self {
        let project = tempfile::tempdir().unwrap();
        let folder = project.path().join(".agents/skills/ship");
        std::fs::create_dir_all(&folder).unwrap();
        std::fs::write(folder.join("SKILL.md"), "---\ndescription: Ships\n---\nShip [$ARGUMENTS].")
            .unwrap();
        let mut command = command(&[&["--http", "127.0.0.1:0"], more].concat());
        command.envs(token.map(|token| ("SKILLGATE_MCP_TOKEN", token)));
        let mut server = command.env("CLAUDE_PROJECT_DIR", project.path()).spawn().unwrap();
        let line = BufReader::new(server.stderr.as_mut().unwrap()).lines().next().unwrap().unwrap();
        let address = line.split('/').nth(2).unwrap().to_owned();
        Self { server, address, project }
    }

    /// The whole response.
    fn post(&self, headers: &[&str], method: &str, params: &Value) -> String {
        let body =
            json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}).to_string();
        let mut head = Vec::from_iter(headers.iter().map(|header| (*header).to_owned()));
        if !headers.iter().any(|header| header.starts_with("Host")) {
            head.push(format!("Host: {}", self.address));
        }
        let usual = "Content-Type: application/json\r\nAccept: application/json, text/event-stream";
        let (head, length) = (head.join("\r\n"), body.len());
        let request = format!(
            "POST /mcp HTTP/1.1\r\n{head}\r\n{usual}\r\nConnection: close\r\nContent-Length: {length}\r\n\r\n{body}"
        );
        let (mut stream, mut response) =
            (TcpStream::connect(&self.address).unwrap(), String::new());
        stream.write_all(request.as_bytes()).unwrap();
        stream.read_to_string(&mut response).unwrap();
        response
    }

    fn status(&self, headers: &[&str]) -> String {
        self.post(headers, "tools/list", &json!({})).split(' ').nth(1).unwrap().to_owned()
    }
}

impl Drop for Served {
    fn drop(&mut self) {
        drop((self.server.kill(), self.server.wait()));
    }
}

#[test]
fn a_request_needs_the_token_a_known_host_and_no_strange_origin() {
    let more = ["--allow-host", "skills.test", "--allow-origin", "https://app.test"];
    let (served, token) = (Served::with(Some("sesame"), &more), "Authorization: Bearer sesame");
    for (headers, status) in [
        (&[token][..], "200"),
        (&[], "401"),
        (&["Authorization: Bearer sesam"], "401"),
        (&["Authorization: Basic sesame"], "401"),
        (&[token, "Host: skills.test"], "200"),
        (&[token, "Host: other.test"], "403"),
        (&[token, "Origin: https://app.test"], "200"),
        (&[token, "Origin: https://app.test:8443"], "403"),
        (&[token, "Origin: https://other.test"], "403"),
    ] {
        assert_eq!(served.status(headers), status, "{headers:?}");
    }
    let open = Served::with(None, &[]);
    assert_eq!(open.status(&[]), "200");
    assert_eq!(
        [open.status(&["Origin: http://localhost"]), open.status(&["Host: other.test"])],
        ["403"; 2]
    );
}

#[test]
fn only_loopback_is_served_without_a_token() {
    for (address, token) in [("0.0.0.0:0", None), ("127.0.0.1:0", Some(""))] {
        let mut command = command(&["--http", address]);
        let output = command.envs(token.map(|it| ("SKILLGATE_MCP_TOKEN", it))).output().unwrap();
        assert!(!output.status.success());
        assert!(String::from_utf8(output.stderr).unwrap().contains("SKILLGATE_MCP_TOKEN"));
    }
}

#[test]
fn a_host_or_an_origin_that_could_never_match_is_refused() {
    for (option, value) in [("--allow-host", "https://a.test"), ("--allow-origin", "a.test")] {
        let output = command(&["--http", "127.0.0.1:0", option, value]).output().unwrap();
        assert!(String::from_utf8(output.stderr).unwrap().contains("scheme"));
    }
}

#[test]
fn the_project_is_the_one_that_claude_code_names_and_its_path_is_not_shown() {
    let served = Served::with(None, &[]);
    let loaded =
        served.post(&[], "tools/call", &json!({"name": "skill", "arguments": {"name": "ship"}}));
    assert!(loaded.contains("Ship []."), "{loaded}");
    assert!(!loaded.contains(served.project.path().to_str().unwrap()), "{loaded}");
}
