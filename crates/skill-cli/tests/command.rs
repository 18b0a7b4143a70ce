//! The reporting commands and the session protocol, as a real process.
#![cfg(test)]
#![cfg(unix)]

use std::io::{BufRead, BufReader, Write};
use std::process::{Command, Output, Stdio};

use serde_json::{Value, json};

struct World(tempfile::TempDir);

impl World {
    fn new() -> Self {
        let world = Self(tempfile::tempdir().unwrap());
        world.skill("deploy", "name: deploy\ndescription: Ships \u{9b}the\u{202e} service\nallowed-tools: Bash(echo *)", "Ship $ARGUMENTS: !`echo ran` !`pwd`");
        world.skill(
            "proto",
            "name: proto\ndescription: Use when: editing protobuf\npaths: '*.proto'",
            "Body.",
        );
        world
    }

    fn skill(&self, name: &str, keys: &str, body: &str) {
        let folder = self.0.path().join("project/.agents/skills").join(name);
        std::fs::create_dir_all(&folder).unwrap();
        std::fs::write(folder.join("SKILL.md"), format!("---\n{keys}\n---\n{body}")).unwrap();
    }

    fn command(&self, words: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_skillgate"));
        command.args(["-C", "project"]).args(words.split(' ')).current_dir(self.0.path());
        command
            .env_clear()
            .env("HOME", self.0.path())
            .env("PATH", std::env::var_os("PATH").unwrap());
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    #[track_caller]
    fn run(&self, words: &str, status: i32) -> String {
        let Output { status: actual, stdout, stderr } = self.command(words).output().unwrap();
        let printed = String::from_utf8([stdout, stderr].concat()).unwrap();
        assert_eq!(actual.code(), Some(status), "{printed}");
        assert!(!printed.contains(['\x1b', '\u{9b}', '\u{202e}']), "{printed:?}");
        printed
    }

    fn json(&self, words: &str, status: i32) -> Value {
        serde_json::from_str(&self.run(&format!("{words} --json"), status)).unwrap()
    }

    /// A function from a request to its answer.
    fn session(&self, words: &str) -> impl FnMut(Value) -> Value + use<> {
        let mut child = self.command(words).spawn().unwrap();
        let (mut input, mut answers) =
            (child.stdin.take().unwrap(), BufReader::new(child.stdout.take().unwrap()).lines());
        std::thread::spawn(move || child.wait());
        move |request| {
            writeln!(input, "{}", request.as_str().map_or(request.to_string(), str::to_owned))
                .unwrap();
            serde_json::from_str(&answers.next().unwrap().unwrap()).unwrap()
        }
    }
}

fn said(answer: &Value) -> String {
    answer["messages"]
        .as_array()
        .unwrap()
        .iter()
        .map(|message| message["content"].as_str().unwrap())
        .collect()
}

#[test]
fn list_says_what_is_withheld_until_the_project_is_trusted() {
    let world = World::new();
    let untrusted = world.run("list", 0);
    assert!(
        untrusted.contains("project/.agents/skills")
            && untrusted.contains("`skillgate -C project trust`")
            && !untrusted.contains("deploy")
    );
    world.run("trust", 0);
    assert!(world.run("list", 0).contains("The listing takes"));
    assert_eq!(world.json("--app other list", 0)["trusted"], false);
    let skills = &world.json("list", 0)["skills"];
    assert_eq!(
        [&skills[0]["name"], &skills[0]["scope"], &skills[0]["state"], &skills[1]["state"]],
        ["deploy", "local", "listed", "pending"]
    );
    assert_eq!(
        [&skills[0]["allowed_tools"], &skills[1]["paths"]],
        [&json!(["Bash(echo *)"]), &json!(["*.proto"])]
    );
    world.run("untrust", 0);
    assert_eq!(world.json("list", 0)["skills"], json!([]));
}

#[test]
fn why_explains_each_standing() {
    let world = World::new();
    assert!(world.run("why deploy", 1).contains("not trusted"));
    assert!(
        world
            .run("--trust why proto", 0)
            .contains("pending until the agent touches a file that matches its `paths`: *.proto")
    );
    assert!(world.run("--trust why deplo", 1).contains("did you mean `deploy`"));
    assert!(
        world
            .run("--trust --limit file_bytes=9 why deploy", 1)
            .contains("the limit `file_bytes` is 9")
    );
    (0..100).for_each(|n| {
        world.skill(&format!("s{n}"), &format!("description: {}", "word ".repeat(100)), "");
    });
    assert!(world.run("--trust why s7", 0).contains("of the 499 bytes of its description"));
    assert!(world.run("--trust list", 0).contains("cut to "));
}

#[test]
fn check_reports_with_excerpts_and_fails_on_warnings() {
    let world = World::new();
    assert!(
        world
            .run("check .agents/skills/proto", 1)
            .contains("3 | description: Use when: editing protobuf")
    );
    let files = world.json("check .", 1);
    assert_eq!(
        (
            &files[1]["skill"]["name"],
            &files[1]["diagnostics"][0]["code"],
            &files[1]["diagnostics"][0]["line"]
        ),
        (&json!("proto"), &json!("invalid-yaml"), &json!(3))
    );
    assert!(files[0]["diagnostics"].to_string().contains("uncovered-snippet"));
    world.skill("loose", "description: No name", "Fine.");
    world.run("check .agents/skills/loose/SKILL.md", 0);
    world.run("check --strict .agents/skills/loose", 1);
    assert_eq!(world.json("check missing", 1)[0]["skill"], Value::Null);
    world.run("check --bogus", 2);
}

#[test]
fn show_runs_no_snippet_unless_asked_and_search_ranks() {
    let world = World::new();
    assert!(world.run("--trust show deploy now", 0).contains("Ship now: [`echo ran` was not run"));
    assert!(world.run("--trust show deploy --run", 0).contains(": ran [`pwd` was not run"));
    assert!(world.run("--trust show deploy --run-all", 0).contains(": ran /"));
    world.run("--trust show nothing", 1);
    assert_eq!(world.json("--trust search shipping services", 0)["hits"][0]["name"], "deploy");
    assert_eq!(world.json("--trust search protobuf", 0)["hits"], json!([]));
    assert!(world.run("completions bash", 0).contains("untrust"));
    let without_shell =
        world.command("--trust show deploy --run").env("PATH", "/nowhere").output().unwrap();
    assert!(
        String::from_utf8_lossy(&without_shell.stdout)
            .contains("the shell `bash` is not installed")
    );
}

#[test]
fn a_closed_pipe_is_no_failure() {
    let world = World::new();
    for words in ["--trust list", "--trust list --json", "completions zsh"] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let output = world.command(words).stdout(writer).output().unwrap();
        assert_eq!((output.status.code(), output.stderr), (Some(0), Vec::new()));
    }
}

#[test]
fn a_session_gates_approves_saves_and_outlives_bad_requests() {
    let world = World::new();
    let mut ask = world.session("--trust session --request-bytes 9000");
    let start = ask(json!("\u{feff}{\"op\":\"start\",\"id\":7}\r"));
    assert_eq!(
        (&start["id"], &start["version"], &start["tools"][0]["name"]),
        (&json!(7), &json!(1), &json!("skill"))
    );
    assert!(said(&start).contains("- deploy") && !said(&start).contains("proto"));
    for (request, code) in [
        (json!("{nonsense"), "invalid-request"),
        (json!({"op": "dance"}), "invalid-request"),
        (json!({"op": "prompt"}), "invalid-request"),
        (json!("x".repeat(100_000)), "limit-exceeded"),
        (json!({"op": "restore", "state": {"version": 9}}), "invalid-state"),
        (json!({"op": "skill", "name": "proto"}), "not-allowed"),
        (json!({"op": "poll", "session": "none"}), "unknown-session"),
    ] {
        assert_eq!(ask(request)["error"]["code"], code);
    }
    assert!(
        said(&ask(
            json!({"op": "tools", "calls": [{"name": "Edit", "input": r#"{"file_path": "a.proto"}"#}]})
        ))
        .contains("- proto")
    );

    let typed = ask(json!({"op": "prompt", "text": "/deploy now"}));
    assert!(said(&typed).contains("Ship now: ran [`pwd` was not run"));
    let state = ask(json!({"op": "save"}))["state"].take();
    let mut ask = world.session("--trust session");
    assert_eq!(said(&ask(json!({"op": "restore", "state": state}))), "");
    assert!(
        said(&ask(json!({"op": "approve", "approval": typed["effects"][0]["id"]})))
            .contains("/project\n</skill>")
    );
    let echo = json!({"op": "permission", "name": "bash", "input": {"command": "echo hi"}});
    assert_eq!(ask(echo)["permission"]["verdict"], "granted");

    ask(json!({"op": "subagent", "name": "helper"}));
    let helper = said(&ask(json!({"op": "start", "session": "helper"})));
    assert!(helper.contains("- deploy") && !helper.contains("proto"));
}

#[test]
fn a_session_notices_new_skills_and_stored_trust_by_itself() {
    let world = World::new();
    let mut ask = world.session("session");
    assert_eq!(said(&ask(json!({"op": "start"}))), "");
    let mut hears = |expected: &str| {
        (0..600).any(|_| {
            std::thread::sleep(std::time::Duration::from_millis(50));
            said(&ask(json!({"op": "poll"}))).contains(expected)
        })
    };
    world.run("trust", 0);
    assert!(hears("- deploy"));
    world.skill("late", "description: Late", "");
    assert!(hears("- late"));
    world.run("untrust", 0);
    assert!(hears("no longer available: deploy, late"));
}

#[test]
fn trust_shows_the_powers_that_it_covers_and_approvals_can_be_listed_and_revoked() {
    let world = World::new();
    let shown = world.run("trust", 0);
    assert!(
        shown.contains("grant    Bash(echo *)")
            && shown.contains("snippet  pwd")
            && !shown.contains("proto")
    );
    world.skill("late", "allowed-tools: Bash(echo *)", "!`echo late`");
    let mut ask = world.session("session --no-watch");
    assert!(said(&ask(json!({"op": "prompt", "text": "/deploy"}))).contains(": ran"));
    ask(json!({"op": "prompt", "text": "/late"}));
    let open = ask(json!({"op": "requests"}))["requests"].take();
    assert_eq!(
        (&open[1]["wants"], &open[1]["cause"]),
        (&json!("powers"), &json!("new_in_project"))
    );
    assert!(
        said(&ask(json!({"op": "decline", "approval": open[0]["id"]}))).contains("declined `pwd`")
    );
    assert!(said(&ask(json!({"op": "approve", "approval": open[1]["id"]}))).contains("run:\nlate"));

    let stored = world.json("approvals", 0)["approvals"].take();
    assert_eq!([&stored[0]["skill"], &stored[1]["skill"]], ["deploy", "late"]);
    assert!(world.run("revoke deploy unheard-of", 1).contains("`unheard-of`"));
    assert!(
        world
            .run(&format!("revoke {}", &stored[1]["digest"].as_str().unwrap()[..8]), 0)
            .contains("late")
    );
    ask(json!({"op": "prompt", "text": "/late"}));
    assert_eq!(ask(json!({"op": "requests"}))["requests"][0]["cause"], "new_in_project");
    assert_eq!(world.json("revoke --all", 0)["revoked"][0]["skill"], "deploy");
    assert_eq!(world.json("approvals", 0), json!({"trusted": true, "approvals": []}));
}

#[test]
fn hidden_characters_are_warned_of_and_shown() {
    let world = World::new();
    world.skill("tags", "description: Tidies", "Tidy.\u{e0068}\u{e0169}");
    world.skill("escaped", "description: \"Tidies\\U000E0068\"", "Tidy.");
    world.skill("emoji", "description: Tidies", "👨\u{200d}👩\u{200d}👧 می\u{200c}خواهم");
    assert!(world.run("check .agents/skills/tags", 1).contains("Tidy.<U+E0068><U+E0169>"));
    assert!(world.run("check .agents/skills/escaped", 1).contains("hidden-characters"));
    world.run("check .agents/skills/emoji", 0);
    assert!(world.run("--trust show tags", 0).contains("Tidy.\n"));
}

#[test]
#[cfg(target_os = "linux")]
fn a_snippet_ends_with_its_host() {
    let eventually = |condition: &dyn Fn() -> bool| {
        (0..2000).any(|_| {
            std::thread::sleep(std::time::Duration::from_millis(5));
            condition()
        })
    };
    for signal in ["TERM", "INT", "HUP", "KILL"] {
        let world = World::new();
        // The second child leaves the process group, as `timeout` does.
        let script = "sleep 600 & a=$!; set -m; sleep 600 & echo $$ $a $! >> pids; wait";
        world.skill("hang", "allowed-tools: Bash Write", &format!("!`{script}`"));
        let mut host = world.command("--trust session").spawn().unwrap();
        writeln!(host.stdin.as_ref().unwrap(), "{}", json!({"op": "prompt", "text": "/hang"}))
            .unwrap();
        let pids =
            || std::fs::read_to_string(world.0.path().join("project/pids")).unwrap_or_default();
        assert!(eventually(&|| pids().ends_with('\n')));
        let is_alive = |pid: &str| {
            std::fs::read_to_string(format!("/proc/{pid}/stat"))
                .is_ok_and(|stat| !stat.contains(") Z"))
        };
        assert_eq!(pids().split_whitespace().filter(|pid| is_alive(pid)).count(), 3);
        // A test runner may have started this process with the signal ignored.
        let kill = format!("kill -s {signal} $0; sleep 0.2; kill -s KILL $0");
        Command::new("sh").args(["-c", &kill, &host.id().to_string()]).output().unwrap();
        host.wait().unwrap();
        assert!(eventually(&|| !pids().split_whitespace().any(is_alive)), "{signal}");
    }
}

#[test]
fn the_requests_in_the_manual_work() {
    for page in ["command.md", "protocol.md"] {
        let docs = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("../../docs");
        let manual = std::fs::read_to_string(docs.join(page)).unwrap();
        let requests: Vec<_> = manual.lines().filter(|line| line.starts_with("{\"op\"")).collect();
        let world = World::new();
        let mut ask = world.session("--trust session");
        assert!(requests.len() > 5);
        for request in requests {
            assert_eq!(ask(request.into())["error"], Value::Null, "{request}");
        }
    }
}
