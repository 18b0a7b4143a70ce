//! `skillgate session` as a server's worker: real processes that share nothing but stored states.
#![cfg(test)]
#![cfg(unix)]

use std::io::{BufRead, BufReader, Lines, Write};
use std::path::Path;
use std::process::{Child, ChildStdout, Command, Stdio};

use fastrand::Rng;
use serde_json::{Value, json};

struct Worker {
    process: Child,
    answers: Lines<BufReader<ChildStdout>>,
}

impl Worker {
    fn start(folder: &Path, words: &str) -> Self {
        let mut command = Command::new(env!("CARGO_BIN_EXE_skillgate"));
        command.args(words.split(' ')).current_dir(folder.join("work")).env_clear();
        command.env("HOME", folder.join("home")).env("PATH", std::env::var_os("PATH").unwrap());
        let mut process = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        Self { answers: BufReader::new(process.stdout.take().unwrap()).lines(), process }
    }

    fn send(&mut self, request: &Value) {
        let line = format!("{request}\n");
        self.process.stdin.as_mut().unwrap().write_all(line.as_bytes()).unwrap();
    }

    fn next(&mut self) -> Value {
        serde_json::from_str(&self.answers.next().unwrap().unwrap()).unwrap()
    }

    fn ask(&mut self, request: &Value) -> Value {
        self.send(request);
        self.next()
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        self.process.kill().unwrap();
        self.process.wait().unwrap();
    }
}

fn write(folder: &Path, path: &str, text: &str) {
    std::fs::create_dir_all(folder.join(path).parent().unwrap()).unwrap();
    std::fs::write(folder.join(path), text).unwrap();
}

fn world() -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    write(folder.path(), "work/.git/HEAD", "");
    write(folder.path(), "home/.agents/skills/personal/SKILL.md", "Personal.");
    let keys = ["", "paths: '*.proto'", "allowed-tools: Bash(make *)", "disallowed-tools: Write"];
    for n in 0..40 {
        let text = format!(
            "---\ndescription: Handles topic{n}\n{}\n---\nDo $ARGUMENTS in ${{SESSION_ID}}.",
            keys[n % 4]
        );
        write(folder.path(), &format!("skills/g{}-{n}/SKILL.md", n % 3), &text);
        write(folder.path(), &format!("skills/g{}-{n}/notes.md", n % 3), "Notes.");
    }
    folder
}

const SERVE: &str = "session --no-home --no-watch --skills-dir ../skills";

fn open(user: usize) -> Value {
    json!({"op": "open", "name": format!("u{user}"), "session_id": format!("id{user}"),
        "except": [format!("g{}-*", user % 4)], "budget": ([60, 150, 4000][user % 3]), "paths": {},
        "skills": [{"name": "mine", "text": format!("For user {user}.")}]})
}

/// The next request of a conversation. `approval` is the last that it was asked for.
fn event(rng: &mut Rng, approval: &Value) -> Value {
    let n = rng.usize(..8);
    let name = format!("g{}-{n}", n % 3);
    match rng.u8(..11) {
        0 => json!({"op": "prompt", "text": format!("/{name} task")}),
        1 => json!({"op": "prompt", "text": format!("please handle topic{n} and topic{}", n + 8)}),
        2 | 3 => json!({"op": "skill", "name": name}),
        4 => json!({"op": "skill", "name": name, "file": "notes.md"}),
        5 => json!({"op": "tool", "name": "read_file", "input": {"path": "api/a.proto"}}),
        6 => json!({"op": "permission", "name": "bash", "input": {"command": "make all"}}),
        7 => json!({"op": "approve", "approval": approval.as_str().unwrap_or("none")}),
        8 => json!({"op": "skill", "name": "mine"}),
        9 => json!({"op": "context", "texts": ["A summary."]}),
        _ => json!({"op": "compact"}),
    }
}

/// What a host would show or act on.
fn transcript_of(answers: &[&Value]) -> Value {
    let all = |key: &str| {
        Vec::from_iter(answers.iter().flat_map(|it| it[key].as_array().unwrap()).cloned())
    };
    let last = answers.last().unwrap();
    json!([all("messages"), all("effects"), last["error"], last["permission"]])
}

#[test]
fn any_of_four_processes_serves_any_request_and_one_may_be_killed() {
    const TURNS: usize = 6;
    let conversations = 1_000;
    let (folder, mut rng) = (world(), Rng::with_seed(4));
    let mut unbroken = Worker::start(folder.path(), SERVE);
    let mut fleet = Vec::from_iter((0..4).map(|_| Worker::start(folder.path(), SERVE)));
    let mut store = vec![Value::Null; conversations];
    let mut approvals = vec![Value::Null; conversations];
    for (turn, user) in (0..TURNS).flat_map(|turn| (0..conversations).map(move |user| (turn, user)))
    {
        let session = format!("u{user}");
        let mut request = event(&mut rng, &approvals[user]);
        request["session"] = session.clone().into();
        let mut resume = open(user);
        resume["state"] = store[user].clone();
        let [save, close] = ["save", "close"].map(|op| json!({"op": op, "session": session}));
        let requests = [resume, request.clone(), save, close];

        if (turn, user) == (TURNS / 2, conversations / 2) {
            // It dies with this request half served, so another starts again from the store.
            let mut doomed = fleet.remove(0);
            requests[..2].iter().for_each(|request| drop(doomed.ask(request)));
        }
        let worker = rng.choice(&mut fleet).unwrap();
        for request in requests {
            worker.send(&request);
        }
        let [opened, answer, mut saved, _] = [(); 4].map(|()| worker.next());
        store[user] = saved["state"].take();

        let first = (turn == 0).then(|| unbroken.ask(&open(user)));
        let expected = unbroken.ask(&request);
        let expected = transcript_of(&Vec::from_iter(first.iter().chain([&expected])));
        assert_eq!(transcript_of(&[&opened, &answer]), expected, "turn {turn}: {request}");
        let mut effects = answer["effects"].as_array().unwrap().iter();
        if let Some(asked) = effects.find(|effect| effect["type"] == "approval_needed") {
            approvals[user] = asked["id"].clone();
        }
    }
    assert_eq!(fleet.len(), 3);
}

#[test]
fn the_home_folder_can_be_left_out_and_a_missing_folder_is_an_error() {
    let folder = world();
    let listing = |words| {
        Worker::start(folder.path(), words).ask(&json!({"op": "listing"}))["text"].to_string()
    };
    assert!(listing("session --skills-dir ../skills").contains("- personal"));
    assert!(listing(SERVE).contains("- g0-0") && !listing(SERVE).contains("- personal"));
    let mut command = Command::new(env!("CARGO_BIN_EXE_skillgate"));
    let failed =
        command.args(["session", "--skills-dir", "missing"]).current_dir(&folder).output().unwrap();
    assert!(String::from_utf8_lossy(&failed.stderr).contains("missing is not a folder"));
}

#[test]
fn one_subagents_snippet_holds_up_no_other_session_and_can_be_cancelled() {
    let folder = world();
    write(folder.path(), "skills/slow/SKILL.md", "!`echo $$ > pid.new; mv pid.new pid; sleep 600`");
    let mut worker = Worker::start(folder.path(), &format!("--trust {SERVE}"));
    worker.ask(&json!({"op": "start", "concurrent": true}));
    worker.ask(&json!({"op": "subagent", "name": "helper"}));
    let asked = worker.ask(&json!({"op": "skill", "session": "helper", "name": "slow"}));
    let approve = json!({"op": "approve", "session": "helper", "id": "slow", "approval": asked["effects"][0]["id"]});
    worker.send(&approve);
    let wait_until = |is_done: &dyn Fn() -> bool| {
        assert!((0..6000).any(|_| {
            std::thread::sleep(std::time::Duration::from_millis(5));
            is_done()
        }));
    };
    let pid_file = folder.path().join("work/pid");
    wait_until(&|| pid_file.exists());
    assert_eq!(worker.ask(&json!({"op": "prompt", "id": "quick", "text": "Hello"}))["id"], "quick");

    worker.send(&json!({"op": "cancel", "request": "slow"}));
    let answers = [worker.next(), worker.next()];
    assert!(answers.iter().any(|it| it["id"] == "slow" && it["error"]["code"] == "cancelled"));
    let probe = format!("kill -0 {} 2>&-", std::fs::read_to_string(&pid_file).unwrap().trim());
    wait_until(&|| !Command::new("sh").args(["-c", &probe]).status().unwrap().success());
    let again = worker.ask(&approve);
    assert!(
        again["messages"][0]["content"].as_str().unwrap().contains("it was cancelled"),
        "{again}"
    );
    assert_eq!(again["effects"][0]["type"], "interrupted");
}
