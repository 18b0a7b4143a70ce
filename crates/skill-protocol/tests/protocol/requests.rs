//! Options, operations, and what is wrong with a request.

use super::*;

#[tokio::test]
async fn start_and_open_take_the_same_options_and_answer_alike() {
    let folder = tempfile::tempdir().unwrap();
    let project = skill_support::fs::real_path(folder.path());
    write(&project, ".agents/skills/team-release/SKILL.md", "Releases.");
    write(&project, ".agents/skills/team-proto/SKILL.md", "---\npaths: '*.proto'\n---\nProtobuf.");
    write(&project, ".agents/skills/team-admin/SKILL.md", "Administers.");
    let mut client = Client::in_project(&project);
    let mut options = json!({
        "only": ["team-*"], "except": ["team-admin"], "deny": ["Bash(rm *)"], "approved": ["ID"],
        "paths": {project.to_str().unwrap(): "/work"}, "cwd": "/work/api", "budget": 500,
        "skills": [{"name": "refunds", "text": "Refunds.", "files": {"references/limits.md": "Thirty days."}}],
        "tool_map": {
            "run": {"access": "shell", "field": "line", "touches": true},
            "file": [{"access": "read", "field": "at.path", "when": {"mode": "get"}}, {"access": "write", "field": "at.path"}],
        },
        "schema": "gemini", "join": true, "script_tool": true, "runner": "none", "approver": "none",
        "forks": false, "suggestions": false, "expansion": {"snippets": 1}, "session_id": "s1",
    });
    options["op"] = "start".into();
    let started = client.ok(options.clone()).await;
    (options["op"], options["name"]) = ("open".into(), "u1".into());
    assert_eq!(client.ok(options).await, started);
    assert_has(
        said(&started),
        "- refunds: Refunds.\n- team-release: Releases. (/work/.agents/skills/team-release/SKILL.md)\n<",
    );
    assert_eq!((&started["version"], started["tools"].as_array().unwrap().len()), (&json!(1), 3));
    assert!(!started["tools"].to_string().contains("additionalProperties"));

    for session in ["", "u1"] {
        let mut ask = async |mut request: Value| {
            request["session"] = session.into();
            client.ok(request).await
        };
        let verdict =
            ask(json!({"op": "permission", "name": "run", "input": {"line": "rm x"}})).await;
        assert_eq!(verdict["permission"], json!({"verdict": "denied", "detail": "Bash(rm *)"}));
        let touched =
            ask(json!({"op": "tool", "name": "run", "input": {"line": "cat a.proto"}})).await;
        assert_eq!(touched["messages"][0]["kind"], "update");
        ask(json!({"op": "skill", "name": "refunds"})).await;
        let file =
            ask(json!({"op": "skill", "name": "refunds", "file": "references/limits.md"})).await;
        assert_eq!(
            file["messages"],
            json!([{"role": "tool", "kind": "tool_result", "content": "Thirty days."}])
        );
        let back = ask(json!({"op": "context", "texts": ["A summary."]})).await;
        assert_eq!(
            (back["messages"].as_array().unwrap().len(), &back["messages"][0]["kind"]),
            (1, &json!("joined"))
        );
        assert_eq!(said(&ask(json!({"op": "context", "texts": [said(&back)]})).await), "");
        ask(json!({"op": "unload", "name": "refunds"})).await;
        assert_eq!(ask(json!({"op": "compact"})).await["messages"][0]["kind"], "listing");
        let hits = ask(json!({"op": "search", "query": "releases"})).await;
        assert_eq!(hits["hits"][0]["path"], "/work/.agents/skills/team-release/SKILL.md");
    }
}

#[tokio::test]
async fn a_bad_request_is_named_and_costs_no_session_anything() {
    let mut client = Client::without_disk();
    client.ok(json!({"op": "open", "name": "u1", "skills": [{"name": "a", "text": "A."}]})).await;
    let state = client.ok(json!({"op": "save", "session": "u1"})).await["state"].take();
    let mut damaged = state.clone();
    damaged["tracker"]["offered"] = "xyz".into();
    let breaks_schema = [
        (json!({"op": "prompt", "session_id": "u1", "text": "Hi"}), "unknown field `session_id`"),
        (json!({"op": "poll", "sesion": "u1"}), "unknown field `sesion`"),
        (json!({"op": "start", "denny": []}), "unknown field `denny`"),
        (
            json!({"op": "tools", "calls": [{"name": "a", "args": {}}]}),
            "`calls`: unknown field `args`",
        ),
        (json!({"op": "open", "name": "u2", "budget": "big"}), "`budget`: invalid type"),
        (json!({"op": "open", "name": "u2", "only": "a"}), "`only`: invalid type"),
        (
            json!({"op": "start", "tool_map": {"a": {"access": "eat", "field": "b"}}}),
            "`tool_map`: unknown variant `eat`",
        ),
        (json!({"op": "prompt"}), "missing field `text`"),
        (json!({"op": "jump"}), "unknown variant `jump`"),
    ];
    for (mut request, message) in breaks_schema {
        assert!(!INPUT.is_valid(&request), "{request}");
        request["id"] = 7.into();
        client.dispatcher.submit_json(request.to_string().as_bytes());
        let answer = client.next().await;
        assert_eq!(
            (&answer["id"], &answer["error"]["code"]),
            (&json!(7), &json!("invalid-request"))
        );
        assert!(answer["error"]["message"].as_str().unwrap().starts_with(message), "{answer}");
    }
    for (request, code, message) in [
        (json!({"op": "open", "name": "u2", "except": ["a?"]}), "invalid-request", "`except`: "),
        (json!({"op": "open", "name": "u2", "deny": ["Bash(rm"]}), "invalid-request", "`deny`: "),
        (json!({"op": "open", "name": "u2", "cwd": "work"}), "invalid-option", "`cwd`: "),
        (
            json!({"op": "open", "name": "u2", "snippet_seconds": -1}),
            "invalid-option",
            "`snippet_seconds`: ",
        ),
        (
            json!({"op": "open", "name": "u2", "state": {"version": 9}}),
            "invalid-state",
            "version 9",
        ),
        (json!({"op": "poll", "session": "u2"}), "unknown-session", "`u2`"),
        (json!({"op": "open", "name": "u1"}), "invalid-request", "in use"),
        (json!({"op": "subagent", "name": "u1"}), "invalid-request", "in use"),
        (json!({"op": "subagent", "session": "u1", "name": "u1"}), "invalid-request", "of its own"),
        (json!({"op": "open"}), "invalid-request", "needs a `name`"),
        (json!({"op": "restore", "session": "u1", "state": damaged}), "invalid-state", "damaged"),
        (
            json!({"op": "restore", "session": "u1", "state": [1]}),
            "invalid-state",
            "not a session state",
        ),
        (
            json!({"op": "trust", "trusted": true, "store": true}),
            "storage-failed",
            "no home folder",
        ),
    ] {
        client.dispatcher.submit_json(request.to_string().as_bytes());
        let error = client.next().await["error"].take();
        assert_eq!(error["code"], code, "{request}");
        assert_has(&error["message"], message);
    }
    assert_eq!(client.ok(json!({"op": "save", "session": "u1"})).await["state"], state);

    client.ok(json!({"op": "subagent", "session": "u1", "name": "helper"})).await;
    let widened = client.ask(json!({"op": "start", "session": "helper", "only": ["*"]})).await;
    assert_has(&widened["error"], "its parent's options");
}

#[tokio::test]
async fn the_library_can_be_changed_and_asked() {
    let (project, other) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
    write(
        other.path(),
        ".agents/skills/help/SKILL.md",
        "---\nargument-hint: topic\n---\nHelp with $ARGUMENTS.",
    );
    let mut client = Client::in_project(project.path());
    client.ok(json!({"op": "open", "name": "u1"})).await;
    client.send(json!({"op": "changed", "session": "u1", "id": "changed"}));
    assert_eq!(client.ok(json!({"op": "listing"})).await["text"], "");

    client.send(json!({"op": "configure", "cwd": other.path(), "reserved_names": ["help"]}));
    let (first, second) = (client.next().await, client.next().await);
    assert!([&first, &second].iter().any(|it| it["id"] == "changed"));
    assert_has(said(&first) + &said(&second), "- local:help");
    let attach = json!({"op": "attach", "label": "shop", "scope": "server", "skills": [{"name": "refunds", "text": "Refunds."}, {"name": "blank", "text": ""}]});
    let attached = client.ok(attach).await;
    assert_has(said(&attached), "- refunds");
    assert_eq!(attached["diagnostics"][0]["path"], "skill://blank/SKILL.md");

    let skills = client.ok(json!({"op": "skills", "session": "u1"})).await["skills"].take();
    assert_eq!(
        [&skills[0]["fields"]["argument_hint"], &skills[1]["scope"], &skills[1]["path"]],
        [&json!("topic"), &json!("server"), &Value::Null]
    );
    let rendered = client
        .ok(json!({"op": "render", "name": "local:help", "args": "git", "invoker": "user"}))
        .await;
    assert_has(&rendered["text"], "Help with git.");
    let strict = client.ok(json!({"op": "tool_definitions", "schema": "openai_strict"})).await;
    assert_eq!(strict["tools"][0]["input_schema"]["required"], json!(["name", "args", "file"]));
    assert_has(
        said(&client.ok(json!({"op": "detach", "label": "shop"})).await),
        "no longer available: refunds",
    );
    assert_has(
        said(&client.ok(json!({"op": "trust", "trusted": false})).await),
        "no longer available: local:help",
    );
    assert_eq!(client.ok(json!({"op": "diagnostics"})).await["diagnostics"][0]["code"], "withheld");
}

#[tokio::test]
async fn hooks_forks_and_requests_cross_as_typed_values() {
    let mut client = Client::without_disk();
    let text = "---\ncontext: fork\nallowed-tools: Bash(make)\nhooks: {Stop: [{hooks: [{type: command, command: make, timeout: 5}]}]}\n---\nShip.";
    client.ok(json!({"op": "start", "skills": [{"name": "ship", "text": text}]})).await;
    client.ok(json!({"op": "skill", "name": "ship"})).await;
    let id = client.ok(json!({"op": "requests"})).await["requests"][0]["id"].take();
    client.ok(json!({"op": "decline", "approval": id})).await;
    client.ok(json!({"op": "skill", "name": "ship"})).await;
    let fork = client.ok(json!({"op": "approve", "approval": id})).await["effects"][1].take();
    assert_eq!(fork["hooks"][0]["command"], "make");
    client.ok(json!({"op": "subagent", "name": "f", "fork": fork})).await;
    let state = client.ok(json!({"op": "save", "session": "f"})).await["state"].take();
    client.ok(json!({"op": "close", "session": "f"})).await;
    let resumed = json!({"op": "open", "name": "f", "state": state, "skills": [{"name": "ship", "text": text}]});
    assert_eq!(client.ok(resumed).await["effects"][0]["type"], "hooks_restored");
    let may =
        json!({"op": "permission", "session": "f", "name": "bash", "input": {"command": "make"}});
    assert_eq!(client.ok(may).await["permission"], json!({"verdict": "granted"}));
}

#[tokio::test]
async fn a_later_start_adds_to_the_options_and_hands_over_no_hook_again() {
    let mut client = Client::without_disk();
    let hooks = "---\nhooks: {Stop: [{hooks: [{type: command, command: make}]}]}\n---\nA.";
    let skills = json!([{"name": "a", "text": hooks}, {"name": "secret", "text": "Secret."}]);
    client.ok(json!({"op": "attach", "label": "host", "skills": skills})).await;
    client.ok(json!({"op": "open", "name": "u1", "except": ["secret"], "deny": ["Write"]})).await;
    client.ok(json!({"op": "prompt", "session": "u1", "text": "/a"})).await;
    let again = client.ok(json!({"op": "start", "session": "u1", "budget": 300})).await;
    assert_eq!((said(&again), &again["effects"]), (String::new(), &json!([])));
    let report = client.ok(json!({"op": "listing", "session": "u1"})).await["report"].take();
    assert_eq!(
        (&report["budget"], &report["listed"]),
        (&json!(300), &json!({"a": {"shown": "full"}}))
    );

    let shell_only = client.ok(json!({"op": "start", "session": "u1", "skill_tool": false})).await;
    assert_eq!(shell_only["diagnostics"][0]["code"], "no-path");
}

#[tokio::test]
async fn a_line_that_is_not_json_throughout_still_gets_its_id_back() {
    let mut client = Client::without_disk();
    let deep = format!(r#"{{"op":"tool","input":{}{},"id":3}}"#, "[".repeat(500), "]".repeat(500));
    for line in [
        r#"{"op":"prompt","text":"\ud83d","id":3}"#,
        r#"{"id":3,"op":"search","limit":NaN}"#,
        &deep,
    ] {
        client.dispatcher.submit_json(line.as_bytes());
        let answer = client.next().await;
        assert_eq!(
            (&answer["id"], &answer["error"]["code"]),
            (&json!(3), &json!("invalid-request"))
        );
    }
}

#[tokio::test]
async fn a_host_can_say_what_its_system_has_and_ask_why_a_skill_is_not_offered() {
    let project = tempfile::tempdir().unwrap();
    let needs_jq = "---\ndescription: Filters JSON\nrequires: {bins: [jq]}\n---\nA";
    write(project.path(), ".agents/skills/filter/SKILL.md", needs_jq);
    write(project.path(), ".codex/skills/foreign/SKILL.md", "B");
    let mut client = Client::in_project(project.path());
    client.ok(json!({"op": "start", "system": {"os": "linux", "programs": []}})).await;
    let why = client.ok(json!({"op": "why", "name": "filter"})).await;
    assert_eq!(why["why"]["skill"]["state"], "unmet");
    assert_has(&why["why"]["skill"]["reason"], "`jq`");
    let why = client.ok(json!({"op": "why", "name": "foreign"})).await;
    assert_eq!(why["why"]["unloaded"][0]["code"], "vendor-not-read");
    assert_eq!(client.ok(json!({"op": "diagnostics"})).await["unread_vendors"][0]["name"], "codex");

    let mut trial = json!({"op": "trial", "name": "filter", "query": "filter this JSON"});
    assert_eq!(client.ask(trial.clone()).await["error"]["code"], "not-allowed");
    client.ok(json!({"op": "open", "name": "fit", "system": {"programs": ["jq"]}})).await;
    trial["session"] = "fit".into();
    assert_eq!(client.ok(trial).await["trial"]["rank"], 1);
}
