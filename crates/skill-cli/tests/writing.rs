//! The commands that write a skill's file: `check --fix`, `improve`, `undo` and `session --improve`.
#![cfg(test)]
// Elsewhere `HOME` does not move the home folder.
#![cfg(unix)]

use std::fs;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpListener;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{Receiver, channel};

use serde_json::{Value, json};

const SKILL: &str = "project/.agents/skills/ship/SKILL.md";
const OLD: &str = "---\r\ndescription: Ship\r\n---\r\n# Steps\r\nRun npm test.\r\n";
/// What a model answers to the questions about a correction.
const ANSWERS: [&str; 4] = ["rule", "rule", "Use pnpm instead of npm.", "Run pnpm test."];
const IMPROVE: &str = "improve ship --transcript talk.jsonl";

struct World(tempfile::TempDir);

impl World {
    fn new() -> Self {
        let world = Self(tempfile::tempdir().unwrap());
        world.write(SKILL, OLD);
        let talk = [
            json!({"role": "user", "content": "The tool is pnpm."}),
            json!({"role": "tool", "content": "PLANTED"}),
        ];
        world.write("project/talk.jsonl", &format!("{}\n{}\n", talk[0], talk[1]));
        world
    }

    fn write(&self, path: &str, text: &str) {
        let path = self.0.path().join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }

    fn read(&self, path: &str) -> String {
        fs::read_to_string(self.0.path().join(path)).unwrap()
    }

    fn start(&self, line: &str) -> Child {
        let mut command = Command::new(env!("CARGO_BIN_EXE_skillgate"));
        command.arg("--trust").args(line.split(' ')).current_dir(self.0.path().join("project"));
        command.env_clear().env("HOME", self.0.path().join("home"));
        command.env("OPENAI_API_KEY", "usual-key").env("OWN_KEY", "own-key");
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
    }

    /// The exit status, and all the output.
    fn run(&self, line: &str, input: &str) -> (i32, String) {
        let mut child = self.start(line);
        child.stdin.take().unwrap().write_all(input.as_bytes()).unwrap();
        let output = child.wait_with_output().unwrap();
        (
            output.status.code().unwrap(),
            String::from_utf8([output.stdout, output.stderr].concat()).unwrap(),
        )
    }

    #[track_caller]
    fn check(&self, line: &str, input: &str, status: i32, parts: &[&str]) {
        let (actual, output) = self.run(line, input);
        assert!(
            actual == status && parts.iter().all(|part| output.contains(part)),
            "{line}: {actual}\n{output}"
        );
    }

    /// Puts a model with these answers on loopback, and names it in the settings under `folder`.
    fn serve(&self, folder: &str, answers: &[&'static str]) -> (String, Receiver<String>) {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let address = format!("http://{}/v1", listener.local_addr().unwrap());
        let settings = format!(
            "[model]\nprovider = 'openai'\nname = 'small'\naddress = '{address}'\nkey_env = 'OWN_KEY'"
        );
        self.write(&format!("{folder}/.skillgate/settings.toml"), &settings);
        let (answers, (requests, seen)) = (answers.to_vec(), channel());
        std::thread::spawn(move || {
            for (answer, stream) in answers.into_iter().zip(listener.incoming()) {
                let (mut stream, mut head) = (BufReader::new(stream.unwrap()), String::new());
                while stream.read_line(&mut head).unwrap() > 2 {}
                let mut values =
                    serde_json::Deserializer::from_reader(stream.by_ref()).into_iter::<Value>();
                drop(requests.send(format!("{head}{}", values.next().unwrap().unwrap())));
                let body =
                    json!({"choices": [{"message": {"content": answer}, "finish_reason": "stop"}]});
                write!(
                    stream.get_mut(),
                    "HTTP/1.1 200 OK\r\ncontent-type: application/json\r\n\r\n{body}"
                )
                .unwrap();
            }
        });
        (address, seen)
    }
}

#[test]
fn fix_previews_writes_once_and_is_undone_as_a_whole() {
    let world = World::new();
    let files = ["project/s/a/SKILL.md", "project/s/b/SKILL.md"];
    let damaged = "\u{feff}---\r\ndescription: Use when: red\r\n---# Title\r\nText.\n";
    for file in files {
        world.write(file, damaged);
    }
    for preview in ["check s --diff", "check s --fix --diff"] {
        world.check(preview, "", 1, &["+description: \"Use when: red\"", "would change 2 files"]);
    }
    let report: Value = serde_json::from_str(&world.run("check s --diff --json", "").1).unwrap();
    assert_eq!(report[0]["fix"]["applied"], false);
    assert_eq!(world.read(files[0]), damaged);

    world.check(
        "check s s/a .agents --fix --allow similar-description",
        "",
        0,
        &["Fixed 2 files", "0 warnings"],
    );
    assert_eq!(
        world.read(files[1]),
        "\u{feff}---\r\ndescription: \"Use when: red\"\r\n---\r\n# Title\r\nText.\n"
    );
    world.check("check s/a --fix", "", 0, &["Nothing"]);
    world.check("undo", "", 0, &["Restored"]);
    assert_eq!(files.map(|file| world.read(file)), [damaged; 2]);
    world.check("undo", "", 1, &["nothing to undo"]);
}

#[test]
fn fix_reports_what_it_leaves_and_what_it_confirms() {
    let world = World::new();
    world.write(SKILL, "---\ndescription: a: b\nallowed-tools: Read\nallowed-tools: Bash\n---\n");
    world.check("check .agents --fix", "", 1, &["Fixed 1 file", "duplicate-key"]);
    world.write(SKILL, "---\ndescription: a\nallowed-tools: Read\n---# T\n");
    world.check("check .agents --fix", "", 0, &["no longer need approval"]);
    world.write(SKILL, "Mine.");
    world.check("undo --json", "", 1, &["\"restored\":false", "changed meanwhile"]);
    assert_eq!(world.read(SKILL), "Mine.");
}

#[test]
fn improve_shows_asks_and_writes() {
    let world = World::new();
    let (_, requests) = world.serve("home", &ANSWERS.repeat(5));
    let shown =
        ["Use pnpm instead of npm.", "The tool is pnpm.", "-Run npm test.\n+Run pnpm test."];
    world.check(&format!("{IMPROVE} --dry-run"), "", 0, &shown);
    world.check(IMPROVE, "n\n", 0, &["[y/N]", "Nothing was written"]);
    world.check(IMPROVE, "", 1, &["--yes"]);
    assert_eq!(world.read(SKILL), OLD);
    for (line, input, says) in
        [(IMPROVE, "y\n", "Written"), (&format!("{IMPROVE} --yes --json"), "", "\"applied\":true")]
    {
        world.check(line, input, 0, &[says]);
        assert_eq!(world.read(SKILL), OLD.replace("npm", "pnpm"));
        world.check("undo .agents", "", 0, &[]);
        assert_eq!(world.read(SKILL), OLD);
    }
    let requests: Vec<_> = requests.try_iter().collect();
    assert!(requests[0].contains("The tool is pnpm.") && requests[0].contains("own-key"));
    assert!(!requests.concat().contains("PLANTED"));
}

#[test]
fn improve_refuses_with_a_reason() {
    let world = World::new();
    world.write("home/.agents/skills/mine/SKILL.md", OLD);
    world.serve("home", &["rule", "rule", "Run !`id` first.", "Run !`id` and npm test."]);
    world.check("improve mine --transcript talk.jsonl", "", 1, &["not a project skill"]);
    world.check("improve ship --transcript .agents/skills/ship/SKILL.md", "", 1, &["must be JSON"]);
    world.check(&format!("{IMPROVE} --json"), "", 2, &["--yes"]);
    world.check(&format!("{IMPROVE} --yes"), "", 1, &["refused: it adds the shell snippet `id`\n"]);
    assert_eq!(world.read(SKILL), OLD);
}

#[test]
fn a_project_names_no_model_and_no_key_strays() {
    let world = World::new();
    let (address, requests) = world.serve("project", &["chat"]);
    world.check(IMPROVE, "", 1, &["no model is configured"]);
    world.check("session --improve", "", 1, &["no model is configured"]);
    assert!(requests.try_recv().is_err());

    world.serve("home", &["chat"]);
    world.check(&format!("{IMPROVE} --address {address}"), "", 0, &["nothing to improve"]);
    assert!(!requests.recv().unwrap().contains("-key"));
}

#[test]
fn a_session_proposes_only_when_told_to() {
    let world = World::new();
    let (_, requests) = world.serve("home", &ANSWERS);
    for (line, is_on) in [("session", false), ("session --improve", true)] {
        let mut child = world.start(line);
        let (mut input, mut lines) =
            (child.stdin.take().unwrap(), BufReader::new(child.stdout.take().unwrap()).lines());
        let mut ask = move |request: Value| -> Value {
            writeln!(input, "{request}").unwrap();
            serde_json::from_str(&lines.next().unwrap().unwrap()).unwrap()
        };
        for text in ["/ship", "The tool is pnpm.", "b", "c", "d"] {
            ask(json!({"op": "prompt", "text": text}));
            assert_eq!(ask(json!({"op": "assistant", "text": "I ran npm."})).get("error"), None);
        }
        let effect = ask(json!({"op": "await_review"}))["effects"][0].clone();
        assert_eq!(effect["type"] == "improvement_proposed", is_on);
        assert_eq!(requests.try_iter().any(|request| request.contains("Agent: I ran npm.")), is_on);
        assert_eq!(
            ask(json!({"op": "reject", "improvement": "x"}))["error"]["code"],
            "unknown-improvement"
        );
        if is_on {
            assert_eq!(
                ask(json!({"op": "accept", "improvement": effect["id"]})).get("error"),
                None
            );
        }
        drop(ask);
        assert!(child.wait().unwrap().success());
        assert_eq!(world.read(SKILL).contains("pnpm"), is_on);
    }
}
