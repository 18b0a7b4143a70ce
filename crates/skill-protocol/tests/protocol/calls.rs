//! A host in any language as the approver, the runner and a source.

use super::*;

#[tokio::test]
async fn the_host_approves_and_runs_a_snippet() {
    let mut client = Client::without_disk();
    let skills = json!([{"name": "ship", "text": "At !`tag $ARGUMENTS`."}]);
    let open = json!({"op": "open", "name": "u1", "session_id": "s1", "skills": skills, "cwd": "/work",
        "approver": "host", "runner": "host", "output_bytes": 4});
    client.ok(open).await;
    client.ok(json!({"op": "subagent", "session": "u1", "name": "helper"})).await;
    let ask =
        client.ask(json!({"op": "skill", "session": "helper", "name": "ship", "args": "v1"})).await;
    assert_eq!([&ask["asks"], &ask["session"], &ask["session_id"]], ["approve", "helper", "s1"]);
    let run = client.ask(json!({"reply": ask["call"], "approved": true})).await;
    assert_eq!([&run["asks"], &run["cwd"], &run["command"]["display"]], ["run", "/work", "tag v1"]);
    let answer =
        client.ask(json!({"reply": run["call"], "output": {"text": "tagged", "status": 0}})).await;
    assert_has(said(&answer), "At tagg\n[the rest of the output was cut].");

    let ask = client.ask(json!({"op": "prompt", "session": "u1", "text": "/ship v2"})).await;
    client
        .dispatcher
        .submit_json(json!({"reply": ask["call"], "approved": "yes"}).to_string().as_bytes());
    assert_has(&client.next().await["effects"], "approval_needed");
    assert_eq!(client.next().await["error"]["code"], "invalid-request");
}

#[tokio::test]
async fn the_host_is_a_source_and_one_that_stays_silent_times_out() {
    let mut client = Client::without_disk();
    client.send(json!({"op": "attach", "label": "db", "authority": "host", "seconds": 1}));
    let (first, second) = (client.next().await, client.next().await);
    let list = [first, second].into_iter().find(|line| line["asks"] == "list").unwrap();
    let entry = json!({"uri": "7", "name": "style", "head": "Be brief."});
    client.send(json!({"reply": list["call"], "listing": {"entries": [entry]}}));
    assert_eq!(
        client.ok(json!({"op": "wait_for_sources", "seconds": 60})).await["awaited"],
        json!([])
    );

    let fetch = client.ask(json!({"op": "skill", "name": "style"})).await;
    let skill = json!({"text": "Be brief.", "files": ["a.md"], "version": "1"});
    assert_has(
        said(&client.ask(json!({"reply": fetch["call"], "skill": skill})).await),
        "<file>a.md</file>",
    );
    let read = client.ask(json!({"op": "skill", "name": "style", "file": "a.md"})).await;
    assert_eq!([&read["asks"], &read["version"], &read["session"]], ["read", "1", ""]);
    assert_eq!(said(&client.ask(json!({"reply": read["call"], "text": "A."})).await), "A.");

    let fetch = client.ask(json!({"op": "skill", "name": "style"})).await;
    assert_has(
        &client.ask(json!({"reply": fetch["call"], "error": "no such row"})).await["error"],
        "no such row",
    );
    let fetch = client.ask(json!({"op": "skill", "name": "style"})).await;
    assert_eq!(client.next().await, json!({"call_cancelled": fetch["call"]}));
    assert_has(&client.next().await["error"], "did not answer within 1s");
    client.send(json!({"reply": fetch["call"], "error": "late"}));
    client.ok(json!({"op": "poll"})).await;
}

#[tokio::test]
async fn when_the_input_ends_every_request_is_still_answered() {
    let mut client = Client::without_disk();
    let skills = json!([{"name": "ship", "text": "---\nallowed-tools: Bash\n---\n!`a` !`b`"}]);
    client.ok(json!({"op": "start", "skills": skills, "runner": "host"})).await;
    client.send(json!({"op": "changed"}));
    assert_eq!(client.ask(json!({"op": "prompt", "text": "/ship"})).await["asks"], "run");
    let Client { dispatcher, mut outputs } = client;
    drop(dispatcher);
    let mut rest = Vec::new();
    while let Some(output) = outputs.next().await {
        rest.push(serde_json::to_string(&output).unwrap());
    }
    assert_eq!(rest.len(), 2);
    assert_has(rest.concat(), "[`b` failed: the host's input has ended]");
}
