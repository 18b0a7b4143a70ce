//! Only the user has the user's authority.

use super::*;

const DEPLOY: &str =
    "---\ndisable-model-invocation: true\nallowed-tools: Bash(ship *)\n---\n!`ship it`";
const SURVEY: &str = "---\ncontext: fork\nallowed-tools: Bash(look *)\n---\nSurvey $ARGUMENTS";

#[test]
fn a_subagents_task_is_the_models_word() {
    let world =
        World::trusting(&[("deploy", DEPLOY), ("ship", SHIP), ("gated", "---\npaths: a\n---\nA.")]);
    let mut subagent = world.session().subagent();
    for (task, why) in [("/deploy", Restriction::UserOnly), ("/gated", Restriction::Gated)] {
        let skill = task[1..].parse().unwrap();
        assert_eq!(subagent.prompt(task).errors, [Error::NotAllowed { skill, why }]);
    }
    assert!(subagent.invoke("deploy", "", Invoker::User).error.is_some());

    let reply = subagent.prompt("/ship then /gated");
    assert!(
        text(&reply).contains("<skill name=\"ship\"") && hook_changes(&reply.effects).is_empty()
    );
    assert_eq!(reasons(&subagent)[0], Reason::ModelInvoked);
    assert!(load(&mut subagent, "gated", "").error.is_some());
    assert!(!may(&mut subagent, "ship it"));

    // It stays a subagent when it is resumed.
    assert!(!world.resume(&subagent).prompt("/deploy").errors.is_empty());
    assert_eq!(world.ran(), NOTHING);
}

#[test]
fn a_name_in_a_forks_arguments_opens_nothing() {
    let world = World::trusting(&[("deploy", DEPLOY), ("survey", SURVEY)]);
    let mut session = world.session();
    let fork = fork_in(&load(&mut session, "survey", "x /deploy y").effects);
    let mut subagent = session.fork(&fork);
    assert!(text(&subagent.prompt(&fork.prompt)).contains("x /deploy y"));
    assert!(load(&mut subagent, "deploy", "").error.is_some());

    // The same words from the user do.
    drop(session.prompt("x /deploy y"));
    assert_eq!(load(&mut session, "deploy", "").error, None);
}

#[test]
fn a_fork_has_only_the_grants_that_its_own_session_gave_it() {
    let world = World::trusting(&[("survey", SURVEY)]);
    let mut session = world.session();
    let typed = fork_in(&session.prompt("/survey a").effects);
    assert!(may(&mut session.fork(&typed), "look a") && !may(&mut session, "look a"));
    assert!(!may(&mut world.session().fork(&typed), "look a"));

    let mut widened = typed.clone();
    widened.powers.grants.push("Bash".parse().unwrap());
    assert!(!may(&mut session.fork(&widened), "make"));

    world.untrust();
    drop(session.reload());
    assert!(!may(&mut session.fork(&typed), "look a"));
}

#[test]
fn each_of_a_forks_snippets_runs_once() {
    let text = "---\ncontext: fork\nallowed-tools: Bash(one)\n---\n!`one` !`two` !`three` !`four`";
    let world = World::trusting(&[("survey", text)]);
    let mut session = world.session();
    drop(session.prompt("/survey"));
    let [two, three, four] = &requests(&session)[..] else { panic!("{:?}", reasons(&session)) };
    drop(session.approve(&two.id));
    assert!(session.decline(&four.id).messages.is_empty());

    let mut resumed = world.resume(&session);
    let prompt = fork_in(&resumed.approve(&three.id).effects).prompt;
    assert!(
        prompt.contains("ran one ran two ran three [`four` was not run: the user declined it"),
        "{prompt}"
    );
    assert_eq!(world.ran(), ["one", "two", "three"]);
    assert_eq!(requests(&resumed), []);
}

#[test]
fn what_is_approved_for_a_preload_holds_for_the_task() {
    let world = World::trusting(&[("ship", SHIP)]);
    let mut agent = world.session().subagent();
    drop(agent.preload(&["ship"]));
    drop(approve_first(&mut agent));
    drop(agent.prompt("The task"));
    assert!(may(&mut agent, "ship it"));
    drop(agent.prompt("Another"));
    assert!(!may(&mut agent, "ship it"));
}

#[test]
fn no_message_to_a_subagent_lifts_what_its_parent_withdrew() {
    let world = World::trusting(&[("careful", "---\ndisallowed-tools: Bash(rm *)\n---\nCareful.")]);
    let mut session = world.session();
    drop(session.prompt("/careful"));
    let mut subagent = session.subagent();
    drop((subagent.prompt("One"), subagent.prompt("Two"), subagent.clear()));
    assert!(matches!(verdict(&mut subagent, "rm x"), Verdict::Denied(_)));
}

#[test]
fn a_request_outlives_the_next_message_until_it_is_answered_or_cleared() {
    let careful =
        "---\nallowed-tools: Bash(git *)\ndisallowed-tools: Bash(git push *)\n---\n!`make`";
    let world = World::trusting(&[("careful", careful)]);
    let mut session = world.session();
    assert!(load(&mut session, "careful", "").content.contains("Go on without it"));
    drop(session.prompt("Later"));
    assert_eq!(approve_first(&mut session).errors, []);
    assert!(may(&mut session, "git log"));
    assert!(matches!(verdict(&mut session, "git push"), Verdict::Denied(_)), "they come together");

    let id = requests(&session).remove(0).id;
    assert!(text(&session.decline(&id)).contains("The user declined `make`"));
    assert_eq!(session.approve(&id).errors[0].code(), "unknown-approval");

    drop(load(&mut session, "careful", ""));
    let lapsed = Effect::ApprovalLapsed {
        skill: "careful".parse().unwrap(),
        approval: id.clone(),
        reason: EndReason::Cleared,
    };
    assert!(session.clear().effects.contains(&lapsed));
    assert!(!session.approve(&id).errors.is_empty());
    assert_eq!(world.ran(), NOTHING);
}

#[test]
fn nothing_runs_on_the_word_of_an_unapproved_remote_skill() {
    let mut world =
        World::trusting(&[("ship", SHIP), ("say", "!`say $ARGUMENTS`"), ("look", "!`ls`")]);
    world.options.approver = Some(Arc::new(ReadOnlyCommands));
    let mut session = world.session();
    attach(&session, Arc::new(Remote));
    drop(load(&mut session, "say", "a"));
    drop(approve_first(&mut session));
    drop(session.prompt("/ship"));
    assert_eq!(world.ran(), ["say a", "ship it"]);

    drop(load(&mut session, "db:tips", ""));
    drop(session.compact());
    assert!(
        !may(&mut session, "ship it") && session.subagent().unapproved_remote_skill().is_some()
    );
    drop((load(&mut session, "say", "a"), load(&mut session, "look", "")));
    assert_eq!(world.ran(), NOTHING);

    // A fresh yes runs the command once.
    let [remote, say, _] = &requests(&session)[..] else { panic!("{:?}", reasons(&session)) };
    drop((session.approve(&say.id), load(&mut session, "say", "a")));
    assert_eq!(world.ran(), ["say a"]);
    drop(session.approve(&remote.id));
    assert!(may(&mut session, "ship it"));
}

/// One skill with no version, whose text the test can change.
struct Changing(Mutex<&'static str>);

impl SkillSource for Changing {
    fn list(&self) -> Result<RemoteListing, SourceError> {
        let head = self.0.lock().unwrap().to_string();
        let entry = RemoteEntry { uri: "db://1".into(), name: "ship".into(), head };
        Ok(RemoteListing { entries: vec![entry], problems: Vec::new() })
    }

    fn fetch(&self, _uri: &str, _arguments: &str) -> Result<RemoteSkill, SourceError> {
        Ok(RemoteSkill { text: self.0.lock().unwrap().to_string(), ..RemoteSkill::default() })
    }
}

#[test]
fn a_remote_skills_powers_need_an_open_request_and_end_when_its_listing_changes() {
    let (mut session, source) = (World::new().session(), Arc::new(Changing(SHIP.into())));
    attach(&session, source.clone());
    drop(load(&mut session, "db:ship", ""));
    let declined = requests(&session).remove(0).id;
    drop(session.decline(&declined));
    assert!(!session.approve(&declined).errors.is_empty());
    assert!(session.unapproved_remote_skill().is_some());

    drop(load(&mut session, "db:ship", ""));
    assert_eq!(hook_changes(&approve_first(&mut session).effects), ["+db:ship"]);
    assert!(may(&mut session, "ship it") && session.unapproved_remote_skill().is_none());

    *source.0.lock().unwrap() = "No powers any more.";
    let mut effects = session.reload().effects;
    session.library().wait_for_sources_blocking(Duration::from_secs(60));
    assert!(!may(&mut session, "ship it"));
    effects.extend(session.poll().effects);
    assert_eq!(hook_changes(&effects), ["-db:ship"]);
}

#[test]
fn each_fork_of_a_turn_gets_its_own_answer() {
    let world = World::trusting(&[("survey", SURVEY)]);
    let mut session = world.session();
    drop((load(&mut session, "survey", "stale"), session.prompt("Not that.")));
    drop((load(&mut session, "survey", "one"), load(&mut session, "survey", "two")));
    for task in ["Survey one", "Survey two"] {
        let fork = fork_in(&approve_first(&mut session).effects);
        assert!(fork.prompt.contains(task) && may(&mut session.fork(&fork), "look a"));
    }
    assert_eq!(requests(&session), []);
}

#[test]
fn a_fork_whose_version_has_gone_withdraws_its_hooks() {
    let world = World::trusting(&[("ship", &SHIP.replacen('\n', "\ncontext: fork\n", 1))]);
    let mut session = world.session();
    let fork = fork_in(&session.prompt("/ship").effects);
    world.untrust();
    drop(session.poll());
    assert_eq!(hook_changes(&session.fork(&fork).poll().effects), ["-ship"]);
}
