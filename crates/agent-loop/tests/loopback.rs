//! The example against a loopback server that speaks the OpenAI protocol.
#![cfg(test)]
#![cfg(unix)]

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpListener;
use std::process::Command;

use agent_core::skill_discovery::Project;
use serde_json::{Value, json};

fn calls(calls: &[(&str, Value)]) -> Value {
    let call = |(name, input): &(&str, Value)| json!({"id": name, "type": "function", "function": {"name": name, "arguments": input.to_string()}});
    json!({"role": "assistant", "tool_calls": Vec::from_iter(calls.iter().map(call))})
}

/// Answers one request with `message`, and returns the request.
fn serve(listener: &TcpListener, message: &Value) -> Value {
    let mut stream = BufReader::new(listener.accept().unwrap().0);
    let headers: Vec<_> = stream
        .by_ref()
        .lines()
        .map(|line| line.unwrap().to_lowercase())
        .take_while(|line| !line.is_empty())
        .collect();
    let length = headers
        .iter()
        .find_map(|line| line.strip_prefix("content-length: ")?.parse().ok())
        .unwrap();
    let request = serde_json::from_reader(stream.by_ref().take(length)).unwrap();
    let body = json!({"model": "scripted", "choices": [{"message": message}]}).to_string();
    let head = "HTTP/1.1 200 OK\r\nconnection: close\r\ncontent-type: application/json";
    write!(stream.get_mut(), "{head}\r\ncontent-length: {}\r\n\r\n{body}", body.len()).unwrap();
    request
}

#[test]
fn the_agent_lists_gates_loads_asks_and_forks() {
    let world = tempfile::tempdir().unwrap();
    let project = world.path().join("project");
    for (path, text) in [
        (
            ".agents/skills/proto/SKILL.md",
            "---\ndescription: Style\npaths: '*.proto'\nallowed-tools: Bash(echo *)\n\
             disallowed-tools: Bash(rm *)\n---\nNever reuse a tag. !`echo proto3`",
        ),
        (
            ".agents/skills/audit/SKILL.md",
            "---\ndescription: Audits\ncontext: fork\n---\nAudit $ARGUMENTS.",
        ),
        ("user.proto", "message User {}"),
        ("input", "Add a field\ny\nn\n"),
    ] {
        std::fs::create_dir_all(project.join(path).parent().unwrap()).unwrap();
        std::fs::write(project.join(path), text).unwrap();
    }
    let mut config = agent_core::Config::new("myagent", &project);
    config.home = Some(world.path().into());
    config.trust_store().unwrap().trust(&Project::locate(&config)).unwrap();

    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = format!("http://{}/v1", listener.local_addr().unwrap());
    let script = [
        calls(&[
            ("read_file", json!({"path": "user.proto"})),
            ("search_skills", json!({"query": "audit"})),
        ]),
        calls(&[("skill", json!({"name": "proto"}))]),
        calls(
            &["echo granted", "rm user.proto", "touch declined"]
                .map(|line| ("bash", json!({"command": line}))),
        ),
        calls(&[("skill", json!({"name": "audit", "args": "User"}))]),
        json!({"role": "assistant", "content": "No findings."}),
        json!({"role": "assistant", "content": "Done."}),
    ];
    let server = std::thread::spawn(move || script.map(|message| serve(&listener, &message)));
    let mut agent = Command::new(env!("CARGO_BIN_EXE_agent-loop"));
    agent
        .args(["scripted", &address])
        .current_dir(&project)
        .env("HOME", world.path())
        .env_remove("XDG_CACHE_HOME")
        .env_remove("CLAUDE_CONFIG_DIR");
    let output = agent.stdin(std::fs::File::open(project.join("input")).unwrap()).output().unwrap();
    assert_eq!(
        String::from_utf8_lossy(&output.stdout),
        "Done.\n",
        "{}",
        String::from_utf8_lossy(&output.stderr)
    );

    let requests = server.join().unwrap();
    let [first, gated, loaded, ran, forked, last] =
        requests.each_ref().map(|request| request["messages"].as_array().unwrap());
    let end = |messages: &[Value]| messages.last().unwrap()["content"].as_str().unwrap().to_owned();
    assert!(end(&first[..1]).contains("- audit: Audits") && !end(&first[..1]).contains("proto"));
    assert_eq!(
        Vec::from_iter(gated[3..].iter().map(|message| &message["role"])),
        ["tool", "tool", "user"]
    );
    assert!(end(gated).contains("- proto: Style"));
    assert!(end(&loaded[..loaded.len() - 1]).contains("Never reuse a tag."));
    assert!(end(loaded).contains("was approved and run:\nproto3"));
    assert_eq!(
        Vec::from_iter(ran[ran.len() - 3..].iter().map(|message| &message["content"])),
        ["granted\n", "Error: the rule `Bash(rm *)` forbids it.", "Error: the user declined it."]
    );
    assert!(project.join("user.proto").exists() && !project.join("declined").exists());
    assert!(
        forked.len() == 2 && end(forked).ends_with("Audit User."),
        "a fork has none of the conversation"
    );
    assert!(last.starts_with(loaded) && end(last) == "No findings.");
    assert!(requests.iter().all(|request| request["tools"] == requests[0]["tools"]));
}
