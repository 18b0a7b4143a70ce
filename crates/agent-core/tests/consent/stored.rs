//! What earlier releases stored opens, and gives no more than it did.

use super::*;

fn restored(world: &World, stored: &str) -> Session {
    let state: SessionState = serde_json::from_str(stored).unwrap();
    // A host may store it again before it restores it.
    let state = serde_json::from_value(serde_json::to_value(state).unwrap()).unwrap();
    let mut session = world.session();
    session.restore(state);
    session
}

#[test]
fn a_state_of_version_1_keeps_its_history_and_restrictions() {
    let world =
        World::trusting(&[("gated", "---\npaths: '*.rs'\n---\nGated."), ("ship", "Ship it.")]);
    let mut session = restored(&world, include_str!("../formats/session-v1.json"));
    assert!(!may(&mut session, "git log"), "this `ship` is not the one that had the grant");
    assert!(matches!(session.permission(&ToolCall::new("Write", json!({}))), Verdict::Denied(_)));
    let reply = session.poll();
    assert!(text(&reply).contains("no longer available: gone"));
    assert!(reply.effects.contains(&Effect::GrantsEnded { skills: vec!["ship".parse().unwrap()] }));
    assert_eq!(
        reply.effects.iter().filter(|it| matches!(it, Effect::ApprovalLapsed { .. })).count(),
        2
    );
    let compacted = text(&session.compact());
    assert!(compacted.contains("- gated") && compacted.contains("Ship $ARGUMENTS."));
    assert!(!session.approve("command-id").errors.is_empty());
}

#[test]
fn a_state_of_version_1_keeps_the_powers_of_a_skill_that_is_provably_unchanged() {
    let world = World::new();
    world.skill("ship", SHIP);
    world.write(
        "~/.app/trust.json",
        &json!({"version": 1, "trusted": [world.base.join("project")]}).to_string(),
    );
    let folder = world.base.join("project/.agents/skills/ship");
    let mut id = skill_support::digest::Digest::default();
    for part in ["ship", folder.join("SKILL.md").to_str().unwrap(), "", SHIP] {
        id.add(part);
    }
    let mut state: serde_json::Value =
        serde_json::from_str(include_str!("../formats/session-v1.json")).unwrap();
    state["started"] = json!(std::time::SystemTime::now());
    state["consent"]["in_force"]["ship"]["grants"] = json!(["Bash(ship *)"]);
    state["consent"]["registered"] = json!([id.finish()]);
    let remote = json!({"version": null, "approval": "remote-id"});
    let entry = json!({"skill": "db:tips", "identity": null, "text": null, "tokens": 0, "is_complete": false, "remote": remote});
    state["history"].as_array_mut().unwrap().push(entry);
    let approve_remote = |session: &mut Session| {
        attach(session, Arc::new(Remote));
        assert_eq!(hook_changes(&load(session, "db:tips", "").effects), NOTHING);
        assert_eq!(approve_first(session).errors, []);
    };

    let mut session = restored(&world, &state.to_string());
    assert_eq!(hook_changes(&session.poll().effects), ["+ship"]);
    assert!(!may(&mut session, "ship it"), "a remote skill is still unapproved");
    approve_remote(&mut session);
    assert!(may(&mut session, "ship it"));
    drop(load(&mut session, "ship", ""));
    assert_eq!(world.ran(), NOTHING, "the user typed it, and never approved it for the model");

    let_the_clock_tick();
    world.write(".agents/skills/ship/run.sh", "");
    let mut session = restored(&world, &state.to_string());
    approve_remote(&mut session);
    assert!(!may(&mut session, "ship it") && hook_changes(&session.poll().effects).is_empty());
}

#[test]
fn a_trust_store_of_version_1_keeps_the_project_trusted_and_its_powers_ask_once() {
    let world = World::new();
    world.skill("ship", SHIP);
    world.write(
        "~/.app/trust.json",
        &json!({"version": 1, "trusted": ["/other", world.base.join("project")]}).to_string(),
    );
    let mut session = world.session();
    drop(session.prompt("/ship"));
    assert_eq!((world.ran().len(), &reasons(&session)[0]), (0, &Reason::NewInProject));
    drop((approve_first(&mut session), world.session().prompt("/ship")));
    assert_eq!(world.ran(), ["ship it"; 2]);
    assert!(std::fs::read_to_string(world.path("~/.app/trust.json")).unwrap().contains("/other"));
}

#[test]
fn a_state_of_version_2_opens_and_an_unknown_one_is_refused() {
    let world = World::trusting(&[("ship", SHIP)]);
    let stored = include_str!("../formats/session-v2.json")
        .replace("/src/app", world.base.join("project").to_str().unwrap());
    let mut session = restored(&world, &stored);
    assert_eq!(hook_changes(&session.poll().effects), ["+ship"]);
    assert!(may(&mut session, "ship it"));
    assert!(matches!(reasons(&session)[..], [Reason::NotCovered(NotCoveredReason::Command(_))]));

    let newer =
        serde_json::from_str::<SessionState>(r#"{"version": 3, "tracker": 0}"#).unwrap_err();
    assert!(newer.to_string().contains("has version 3"));
}
