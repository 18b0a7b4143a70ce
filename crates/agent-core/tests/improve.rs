//! The side channel, with a model that answers only when the test lets it.
#![cfg(test)]

use std::fs;
use std::path::PathBuf;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::sync::{Arc, Mutex};

use agent_core::blocking::Session;
use agent_core::skill_improve::{History, Model, ModelError, Prompt};
use agent_core::{
    Config, Effect, Improvement, Improver, Invoker, Library, Options, Reply, ToolCall, Trust,
};
use serde_json::json;

const OLD: &str = "---\ndescription: Ship\n---\n# Steps\nRun npm test.\n";
/// The answers for five messages, of which only the second is a correction. The first needs no question.
const ANSWERS: [&str; 7] = ["rule", "rule", "Use pnpm.", "Run pnpm test.", "chat", "chat", "chat"];

struct Remote(Mutex<(Sender<Prompt>, Receiver<&'static str>)>);

impl Model for Remote {
    fn complete(&self, prompt: &Prompt) -> Result<String, ModelError> {
        let (prompts, answers) = &*self.0.lock().unwrap();
        prompts.send(prompt.clone()).unwrap();
        match answers.recv_timeout(std::time::Duration::from_secs(60)) {
            Ok("panic") => panic!("as scripted"),
            Ok("time out") | Err(_) => Err(ModelError::TimedOut),
            Ok(answer) => Ok(answer.to_owned()),
        }
    }
}

struct World {
    session: Session,
    file: PathBuf,
    prompts: Receiver<Prompt>,
    answers: Sender<&'static str>,
    _folder: tempfile::TempDir,
}

fn world() -> World {
    let folder = tempfile::tempdir().unwrap();
    let [project, home] = ["project", "home"].map(|name| folder.path().join(name));
    let file = project.join(".agents/skills/ship/SKILL.md");
    for file in [&file, &home.join(".agents/skills/mine/SKILL.md")] {
        fs::create_dir_all(file.parent().unwrap()).unwrap();
        fs::write(file, OLD).unwrap();
    }
    let ((prompted, prompts), (answers, answered)) = (channel(), channel());
    let model = Arc::new(Remote(Mutex::new((prompted, answered))));
    let mut options = Options::default();
    options.improve = Some(Improver { model, history: History::new(home.join("history")) });
    let mut config = Config::new("test", project);
    (config.trust, config.home) = (Trust::Granted, Some(home));
    let session = Library::open_blocking(config, options).blocking_session();
    World { session, file, prompts, answers, _folder: folder }
}

fn talk(session: &mut Session, first: &str, messages: usize) {
    let texts = [first].into_iter().chain(std::iter::repeat("The tool is pnpm.")).take(messages);
    texts.for_each(|text| assert_eq!(session.prompt(text).errors, []));
}

fn codes(reply: &Reply) -> Vec<&str> {
    reply.errors.iter().map(agent_core::Error::code).collect()
}

impl World {
    fn review(&mut self, answers: &[&'static str]) -> Vec<Effect> {
        // The model is stuck until now, so none of these turns has waited for it.
        talk(&mut self.session, "/ship", 5);
        for answer in answers {
            self.answers.send(answer).unwrap();
        }
        self.session.wait_for_review().effects
    }

    fn proposal(&mut self) -> Improvement {
        match &self.review(&ANSWERS)[..] {
            [Effect::ImprovementProposed(proposal)] => (**proposal).clone(),
            other => panic!("{other:?}"),
        }
    }

    fn text(&self) -> String {
        fs::read_to_string(&self.file).unwrap()
    }
}

#[test]
fn an_accepted_proposal_is_written_and_reaches_live_sessions() {
    let mut world = world();
    let mut other = world.session.library().blocking_session();
    assert!(other.invoke("ship", "", Invoker::Model).content.contains("Run npm"));
    let proposal = world.proposal();
    assert!(proposal.diff.contains("+Run pnpm test."));
    assert_eq!(world.text(), OLD);
    assert_eq!(codes(&world.session.accept_improvement("other")), ["unknown-improvement"]);
    assert_eq!(world.session.accept_improvement(&proposal.id).errors, []);
    assert_eq!(world.text(), OLD.replace("npm", "pnpm"));
    assert!(other.invoke("ship", "", Invoker::Model).content.contains("Run pnpm"));
    assert_eq!(codes(&world.session.accept_improvement(&proposal.id)), ["unknown-improvement"]);
}

#[test]
fn a_rejection_outlasts_a_restore() {
    let mut world = world();
    let proposal = world.proposal();
    assert_eq!(world.session.reject_improvement(&proposal.id).errors, []);
    let state = serde_json::to_string(&world.session.save()).unwrap();
    world.session.restore(serde_json::from_str(&state).unwrap());
    assert_eq!(world.review(&["rule", "rule", "use PNPM", "chat", "chat", "chat"]), []);
    assert_eq!((world.prompts.try_iter().count(), &*world.text()), (7 + 6, OLD));
}

#[test]
fn nothing_is_written_after_an_edit_or_without_trust() {
    let mut world = world();
    let proposal = world.proposal();
    fs::write(&world.file, format!("{OLD}Mine.\n")).unwrap();
    assert_eq!(codes(&world.session.accept_improvement(&proposal.id)), ["not-improved"]);
    assert!(world.text().ends_with("Mine.\n"));

    fs::write(&world.file, OLD).unwrap();
    let proposal = world.proposal();
    world.session.library().reconfigure_blocking(|config| config.trust = Trust::Denied);
    assert_eq!(codes(&world.session.accept_improvement(&proposal.id)), ["not-improved"]);
    assert_eq!(world.text(), OLD);
}

#[test]
fn only_the_main_thread_with_a_project_skill_and_five_messages_asks() {
    let mut world = world();
    (0..9).for_each(|_| world.answers.send("chat").unwrap());
    for (mut session, first, messages) in [
        (world.session.clone(), "Hello", 9),
        (world.session.clone(), "/mine", 9),
        (world.session.clone(), "/ship", 4),
        (world.session.subagent(), "/ship", 9),
    ] {
        talk(&mut session, first, messages);
        drop(session.wait_for_review());
        drop(session.clear());
        talk(&mut session, "Hello", 5);
        drop(session.wait_for_review());
        assert!(world.prompts.try_recv().is_err(), "{first}");
    }
    assert_eq!(world.review(&[]), []);
    assert_eq!(world.prompts.try_iter().count(), 4);
}

#[test]
fn the_model_hears_the_talk_alone_and_one_review_at_a_time() {
    let mut world = world();
    drop(world.session.prompt("Before the skill."));
    drop(world.session.invoke("ship", "model's words", Invoker::Model));
    drop(
        world.session.tools_finished(&[ToolCall::new("read_file", json!({"path": "planted.md"}))]),
    );
    world.session.assistant_said("I ran npm.");
    talk(&mut world.session, "That is so.", 12);
    world.answers.send("rule").unwrap();
    (0..12).for_each(|_| world.answers.send("chat").unwrap());
    drop(world.session.wait_for_review());
    let asked: Vec<_> = world.prompts.try_iter().map(|prompt| prompt.user).collect();
    assert_eq!(asked[1], "Agent: I ran npm.\nUser: That is so.\nKind?");
    assert_eq!(asked[2..], ["Message: \"The tool is pnpm.\"\nKind?"; 4]);
}

#[test]
fn a_failing_model_disturbs_nothing() {
    let mut world = world();
    for answers in
        [&[""; 4][..], &["time out"], &["rule", "rule", "Use pnpm.", "time out"], &["panic"]]
    {
        assert!(matches!(world.review(answers)[..], [Effect::ImprovementFailed { .. }]));
        assert_eq!(world.text(), OLD);
    }
    assert_eq!(world.session.prompt("Still there?").messages[0].content, "Still there?");
}

#[tokio::test]
async fn an_async_session_does_the_same() {
    let world = world();
    let mut session = agent_core::Session::from(world.session.clone());
    for answer in ANSWERS {
        world.answers.send(answer).unwrap();
    }
    for text in ["/ship", "a is", "b is", "c is", "d is"] {
        drop(session.prompt(text).await);
    }
    let effects = session.wait_for_review().await.effects;
    let [Effect::ImprovementProposed(proposal)] = &effects[..] else { panic!("{effects:?}") };
    assert_eq!(session.accept_improvement(&proposal.id).await.errors, []);
    assert_eq!(codes(&session.reject_improvement(&proposal.id).await), ["unknown-improvement"]);
    assert!(world.text().contains("pnpm"));
}
