//! Nothing of a skill outside a session's view appears in any answer to it, or to its subagents.
//!
//! Each skill has a number, and carries `mark<number>x` in all that it has: description, body, hook,
//! grant, files and their names. Its name is `<group>-<number>x`. No request spells a mark, and a
//! name that a request spells may come back only in the answer to that request.

use fastrand::Rng;

use super::*;

const GROUPS: [&str; 3] = ["red", "green", "blue"];
const SHARED: usize = 18;
const USERS: usize = 3;

fn name(n: usize) -> String {
    format!("{}-{n}x", GROUPS[n % 3])
}

fn text(n: usize, rng: &mut Rng) -> String {
    let keys = [
        String::new(),
        "paths: '*.rs'".into(),
        "disable-model-invocation: true".into(),
        "context: fork".into(),
        format!("allowed-tools: Bash(mark{n}x)"),
        format!("hooks: {{Stop: [{{hooks: [{{type: command, command: mark{n}x}}]}}]}}"),
        format!("allowed-tools: [mark{n}x"),
    ];
    let key = rng.choice(keys).unwrap();
    format!(
        "---\ndescription: Rotates certificates mark{n}x, edition {}\n{key}\n---\nWalruses mark{n}x.",
        rng.u8(..)
    )
}

fn in_code(n: usize, rng: &mut Rng) -> Value {
    json!({"name": name(n), "text": text(n, rng), "files": {format!("mark{n}x.md"): "", "notes.md": format!("mark{n}x")}})
}

/// Shared skills lie in a root, in a nested root, inside another skill's folder, or in code.
fn folder(n: usize) -> Option<String> {
    match n {
        0..8 => Some(format!(".agents/skills/{}", name(n))),
        8..11 => Some(format!("pkg/.agents/skills/{}", name(n))),
        11..13 => Some(format!("{}/{}", folder(n - 11)?, name(n))),
        _ => None,
    }
}

fn random_request(rng: &mut Rng, state: &Value) -> Value {
    let n = rng.usize(..SHARED + 2 * USERS);
    let typed = match rng.u8(..5) {
        0 => name(n).replace('x', "y"),
        1 => format!("{}:{}", rng.choice(["local", "user", "repo", "pkg"]).unwrap(), name(n)),
        _ => name(n),
    };
    let inner = format!("{}/notes.md", name(11 + rng.usize(..2)));
    match rng.u8(..20) {
        0 => json!({"op": "prompt", "text": format!("/{typed} now")}),
        1 => json!({"op": "prompt", "text": format!("rotate the certificates with /{typed} now")}),
        2 | 3 => json!({"op": "skill", "name": typed}),
        4 => json!({"op": "skill", "name": name(n % 2), "file": inner}),
        5 => json!({"op": "skill", "name": typed, "file": "notes.md"}),
        6 => json!({"op": "render", "name": typed, "invoker": "user"}),
        7 => json!({"op": "preload", "skills": [typed]}),
        8 => json!({"op": "search", "query": "walruses certificates", "limit": 99}),
        9 => json!({"op": "tool", "name": "search_skills", "input": {"query": "walruses"}}),
        10 => json!({"op": "touch", "paths": ["pkg/a.rs"]}),
        11 => {
            json!({"op": "tool", "name": "read_file", "input": {"path": format!("{}/SKILL.md", folder(n % 13).unwrap())}})
        }
        12 => json!({"op": "restore", "state": state}),
        13 => json!({"op": "context", "texts": []}),
        14 => json!({"op": "why", "name": typed}),
        15 => json!({"op": "trial", "name": typed, "query": "rotate the certificates"}),
        _ => {
            let others =
                "start poll commands skills listing diagnostics requests compact clear reload save";
            json!({"op": rng.choice(Vec::from_iter(others.split(' '))).unwrap()})
        }
    }
}

/// Plays one world, and returns how many marks its sessions rightly saw.
async fn play(seed: u64) -> usize {
    let (mut rng, project) = (Rng::with_seed(seed), tempfile::tempdir().unwrap());
    let put = |n: usize, rng: &mut Rng| {
        let Some(folder) = folder(n) else { return };
        write(project.path(), &format!("{folder}/SKILL.md"), &text(n, rng));
        write(project.path(), &format!("{folder}/notes.md"), &format!("mark{n}x"));
    };
    (0..SHARED).for_each(|n| put(n, &mut rng));
    let mut client = Client::in_project(project.path());
    client.ok(json!({"op": "configure", "skills_dirs": [folder(11), folder(12)]})).await;
    let skills: Vec<_> = (13..SHARED).map(|n| in_code(n, &mut rng)).collect();
    client.ok(json!({"op": "attach", "label": "db", "skills": skills})).await;

    let mut sessions = Vec::new();
    for user in 0..USERS {
        let groups: Vec<_> = (0..3).filter(|_| rng.bool()).collect();
        let (has_only, except) = (rng.u8(..4) > 0, [rng.usize(..SHARED), rng.usize(11..13)]);
        let own = [SHARED + 2 * user, SHARED + 2 * user + 1];
        let passes = |n: usize| (!has_only || groups.contains(&(n % 3))) && !except.contains(&n);
        let hidden = Vec::from_iter(
            (0..SHARED + 2 * USERS).filter(|n| !(own.contains(n) || (*n < SHARED && passes(*n)))),
        );
        let only = has_only
            .then(|| Vec::from_iter(groups.iter().map(|group| format!("{}-*", GROUPS[*group]))));
        let skills = own.map(|n| in_code(n, &mut rng));
        let open = json!({"op": "open", "name": format!("u{user}"), "only": only, "except": except.map(name),
            "skills": skills, "budget": rng.choice([70, 4000]).unwrap()});
        sessions.push((format!("u{user}"), hidden, open, Value::Null));
    }
    let mut seen = 0;
    for step in 0..80 {
        let at = if step < USERS { step } else { rng.usize(..sessions.len()) };
        let (session, hidden, open, state) = sessions[at].clone();
        let mut request = if step < USERS { open } else { random_request(&mut rng, &state) };
        if step >= USERS {
            request["session"] = session.clone().into();
        }
        if rng.u8(..8) == 0 {
            put(rng.usize(..SHARED), &mut rng);
        }
        let answer = client.ask(request.clone()).await;
        let (asked, shown) = (request["op"].as_str().unwrap(), answer.to_string());
        // The path of a skill that lies in another's folder is its own, whatever that spells.
        let shown = (11..13).fold(shown, |text, n| text.replace(&folder(n).unwrap(), &name(n)));
        for n in hidden.iter().copied() {
            let stem = name(n);
            let is_echo =
                !matches!(asked, "open" | "restore") && request.to_string().contains(&stem);
            let leaks = shown.contains(&format!("mark{n}x")) || (shown.contains(&stem) && !is_echo);
            assert!(!leaks, "seed {seed}: {stem} is in the answer to {request}: {shown}");
        }
        seen += shown.matches("mark").count();
        if asked == "save" {
            sessions[at].3 = answer["state"].clone();
        }
        let fork = answer["effects"].as_array().unwrap().iter().find(|it| it["type"] == "fork");
        if fork.is_some() || rng.u8(..20) == 0 {
            let child = format!("child{step}");
            client
                .ok(json!({"op": "subagent", "session": session, "name": child, "fork": fork}))
                .await;
            sessions.push((child, hidden, Value::Null, Value::Null));
        }
    }
    seen
}

#[tokio::test]
async fn nothing_of_a_skill_outside_the_view_reaches_a_session_or_its_subagents() {
    let worlds = std::env::var("WORLDS_TO_TRY").map_or(40, |count| count.parse().unwrap());
    let mut seen = 0;
    for seed in 0..worlds {
        seen += play(seed).await;
    }
    assert!(seen as u64 > 50 * worlds, "the sessions saw only {seen} marks of their own skills");
}
