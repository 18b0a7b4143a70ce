//! Who waits for whom, and cancelling.

use super::*;

/// A subagent `a`, and a session `c` that is stuck in a command. Returns that call's number.
async fn stuck(concurrent: bool) -> (Client, Value) {
    let mut client = Client::without_disk();
    let skills = json!([{"name": "slow", "text": "---\nallowed-tools: Bash\n---\n!`sleep`"}]);
    client.ok(json!({"op": "start", "concurrent": concurrent})).await;
    client.ok(json!({"op": "subagent", "name": "a"})).await;
    client.ok(json!({"op": "open", "name": "c", "skills": skills, "runner": "host"})).await;
    let run = client.ask(json!({"op": "prompt", "session": "c", "id": 1, "text": "/slow"})).await;
    (client, run["call"].clone())
}

async fn ids(client: &mut Client, count: usize) -> Vec<u64> {
    let mut ids = Vec::new();
    for _ in 0..count {
        ids.push(client.next().await["id"].as_u64().unwrap());
    }
    ids
}

#[tokio::test]
async fn sessions_wait_for_each_other_only_without_concurrent() {
    for concurrent in [true, false] {
        let (mut client, call) = stuck(concurrent).await;
        client.send(json!({"op": "poll", "session": "c", "id": 2}));
        client.send(json!({"op": "subagent", "session": "c", "name": "child", "id": 3}));
        client.send(json!({"op": "poll", "session": "child", "id": 4}));
        client.send(json!({"op": "poll", "session": "a", "id": 5}));
        if concurrent {
            assert_eq!(ids(&mut client, 1).await, [5]);
        }
        client.send(json!({"reply": call, "output": {"text": "", "status": 0}}));
        let expected = &[1, 2, 3, 4, 5][..if concurrent { 4 } else { 5 }];
        assert_eq!(ids(&mut client, expected.len()).await, expected);
    }
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn requests_that_are_sent_ahead_keep_their_order_in_each_session() {
    let mut client = Client::without_disk();
    client.ok(json!({"op": "start", "concurrent": true})).await;
    for id in 0..900 {
        let name = format!("u{}", id % 3);
        client.send(match id / 3 % 3 {
            0 => json!({"op": "open", "id": id, "name": name}),
            1 => json!({"op": "prompt", "id": id, "session": name, "text": "Hi"}),
            _ => json!({"op": "close", "id": id, "session": name}),
        });
    }
    let mut next = [0, 1, 2];
    for _ in 0..900 {
        let answer = client.next().await;
        let id = answer["id"].as_u64().unwrap();
        assert_eq!((&answer["error"], id), (&Value::Null, next[id as usize % 3]));
        next[id as usize % 3] += 3;
    }
}

#[tokio::test]
async fn cancel_stops_a_request_that_runs_or_waits() {
    for concurrent in [true, false] {
        let (mut client, call) = stuck(concurrent).await;
        client.send(json!({"op": "clear", "session": "c", "id": 2}));
        client.send(json!({"op": "cancel", "request": 2, "id": 3}));
        client.send(json!({"op": "cancel", "request": 1, "id": 4}));
        client.send(json!({"op": "cancel", "request": 1, "id": 5}));
        let mut lines = Vec::new();
        for _ in 0..6 {
            lines.push(client.next().await);
        }
        assert!(lines.contains(&json!({"call_cancelled": call})));
        let answer = |id: u64| lines.iter().find(|line| line["id"] == id).unwrap();
        assert_eq!([&answer(1)["error"]["code"], &answer(2)["error"]["code"]], ["cancelled"; 2]);
        assert_eq!([3, 4, 5].map(|id| &answer(id)["cancelled"]), [true, true, false]);
        let next = client.ok(json!({"op": "poll", "session": "c"})).await;
        assert_eq!(
            next["effects"],
            json!([{"type": "interrupted", "skill": "slow", "command": "sleep", "has_finished": false}])
        );
    }
}

#[tokio::test]
async fn a_callback_that_panics_fails_one_request() {
    let mut options = Options::default();
    options.approver =
        Some(std::sync::Arc::new(|_: &agent_core::ApprovalRequest| panic!("no terminal")));
    let mut client = Client::of(Library::without_disk(options));
    client.ok(json!({"op": "start", "skills": [{"name": "a", "text": "---\nallowed-tools: Bash\n---\nA."}]})).await;
    assert_eq!(client.ask(json!({"op": "skill", "name": "a"})).await["error"]["code"], "panicked");
    assert_has(said(&client.ok(json!({"op": "prompt", "text": "/a"})).await), "A.");
}

#[tokio::test]
async fn turning_concurrent_on_overtakes_no_earlier_request() {
    let (mut client, call) = stuck(false).await;
    client.send(json!({"op": "open", "name": "d", "concurrent": true, "id": 2}));
    client.send(json!({"op": "poll", "session": "a", "id": 3}));
    tokio::task::yield_now().await;
    client.send(json!({"reply": call, "output": {"text": "", "status": 0}}));
    assert_eq!(ids(&mut client, 3).await, [1, 2, 3]);
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn cancel_says_true_only_if_the_request_fails_as_cancelled() {
    let mut client = Client::without_disk();
    client.ok(json!({"op": "start", "concurrent": true})).await;
    let prompt = json!({"op": "prompt", "id": "p", "text": "/word ".repeat(2_000)}).to_string();
    for round in 0..60 {
        client.dispatcher.submit_json(prompt.as_bytes());
        std::thread::sleep(Duration::from_micros(round * 50));
        client.dispatcher.submit_json(br#"{"op": "cancel", "request": "p"}"#);
        let mut answers = [client.next().await, client.next().await];
        answers.sort_by_key(|answer| answer["id"] == "p");
        assert_eq!(answers[0]["cancelled"], answers[1]["error"]["code"] == "cancelled");
    }
}

#[tokio::test]
async fn changed_ends_with_its_session() {
    let mut client = Client::without_disk();
    client.ok(json!({"op": "open", "name": "u1"})).await;
    client.send(json!({"op": "changed", "session": "u1"}));
    client.ok(json!({"op": "close", "session": "u1"})).await;
    assert_has(&client.next().await["error"], "the session was closed");
}
