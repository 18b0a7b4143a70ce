//! What the scenarios cannot show: sources, cancellation, stored state and the size of history.
#![cfg(test)]

use std::sync::{Arc, Mutex, mpsc};
use std::time::Duration;

use agent_core::chat::{Chat, Entry};
use agent_core::skill_expand::{Job, Output, RunError};
use agent_core::*;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::json;

struct Project(tempfile::TempDir);

impl Project {
    fn with(skills: &[(&str, &str)]) -> Self {
        let project = Self(tempfile::tempdir().unwrap());
        for (name, text) in skills {
            project.write(name, text);
        }
        project
    }

    /// `name` may start with the folder of a nested root, as in `pkg:name`.
    fn write(&self, name: &str, text: &str) {
        let (owner, name) = name.split_once(':').unwrap_or(("", name));
        let folder = self.0.path().join(owner).join(".agents/skills").join(name);
        std::fs::create_dir_all(&folder).unwrap();
        std::fs::write(folder.join("SKILL.md"), text).unwrap();
    }

    fn library(&self, options: Options) -> Library {
        let mut config = Config::new("app", self.0.path());
        config.trust = Trust::Granted;
        Library::open_blocking(config, options)
    }
}

fn text(reply: &Reply) -> String {
    reply.messages.iter().map(|message| &*message.content).collect()
}

/// Lists once it is told to.
struct Slow(Mutex<mpsc::Receiver<()>>);

const REMOTE: &str = "---\ndescription: Remote\nallowed-tools: Bash\n---\n!`touch x` ${SESSION_ID}";

impl SkillSource for Slow {
    fn list(&self) -> Result<RemoteListing, SourceError> {
        self.0.lock().unwrap().recv()?;
        let entry =
            |uri: &str| RemoteEntry { uri: uri.into(), name: "run".into(), head: REMOTE.into() };
        Ok(RemoteListing { entries: vec![entry("db://1"), entry("db://2")], problems: Vec::new() })
    }

    fn fetch(&self, _uri: &str, _arguments: &str) -> Result<RemoteSkill, SourceError> {
        Ok(RemoteSkill { text: REMOTE.into(), version: Some("1".into()), ..RemoteSkill::default() })
    }
}

#[tokio::test]
async fn a_source_joins_and_leaves_a_live_session_without_holding_it_up() {
    let project = Project::with(&[("local", "Local.")]);
    let library = project.library(Options::default());
    let (answer, told) = mpsc::channel();
    let label: SkillName = "db".parse().unwrap();
    library.attach(label.clone(), Arc::new(Slow(told.into())));
    let mut session = library.session();
    assert!(text(&session.poll().await).contains("- local"));
    answer.send(()).unwrap();
    session.changed().await;
    assert!(
        text(&session.poll().await)
            .contains("- db:run: Remote (db://1)\n- db:run-2: Remote (db://2)")
    );

    let typed = session.prompt("/db:run").await;
    assert!(text(&typed).contains("was not run: a remote skill runs no commands."));
    assert!(text(&typed).contains("] ${SESSION_ID}"));
    assert!(session.open_requests().count() == 1 && !project.0.path().join("x").exists());
    assert_eq!(session.unapproved_remote_skill().unwrap(), &"db:run");

    library.detach(&label);
    assert!(library.wait_for_sources(Duration::from_secs(60)).await);
    assert!(text(&session.poll().await).contains("no longer available: db:run, db:run-2"));
}

/// Says when it has started, and runs until it is cancelled.
struct Hanging(mpsc::Sender<&'static str>);

impl Runner for Hanging {
    fn run(&self, job: &Job<'_>) -> Result<Output, RunError> {
        self.0.send("started").unwrap();
        while !job.cancel.is_cancelled() {
            std::thread::sleep(Duration::from_millis(1));
        }
        self.0.send("cancelled").unwrap();
        Err(RunError::Cancelled)
    }
}

#[tokio::test]
async fn the_runtime_stays_free_and_a_dropped_event_is_undone() {
    let project = Project::with(&[("hang", "---\nallowed-tools: Bash\n---\nWait: !`sleep 600`")]);
    let (sender, news) = mpsc::channel();
    let mut options = Options::default();
    options.snippets.as_mut().unwrap().runner = Arc::new(Hanging(sender));
    let mut session = project.library(options).session();
    // On this single thread, the second branch runs only if the first does not block.
    tokio::select! {
        _ = session.prompt("/hang") => panic!("the snippet cannot have ended"),
        () = async { while news.try_recv().is_err() { tokio::task::yield_now().await } } => {}
    }
    assert_eq!(news.recv(), Ok("cancelled"));
    let next = session.poll().await;
    assert!(text(&next).contains("- hang"));
    assert!(matches!(next.effects[0], Effect::Interrupted { has_finished: false, .. }));
    let call = ToolCall::new("bash", json!({"command": "make"}));
    assert_ne!(session.permission(&call).await, Verdict::Granted);
}

#[test]
fn a_blocking_host_can_cancel_too() {
    let project = Project::with(&[("hang", "---\nallowed-tools: Bash\n---\n!`sleep 600`")]);
    let mut session = project.library(Options::default()).blocking_session();
    let cancel = skill_expand::Cancel::default();
    session.set_cancel(cancel.clone());
    cancel.cancel();
    assert!(text(&session.prompt("/hang")).contains("[`sleep 600` failed: it was cancelled]"));
}

#[test]
#[cfg(unix)]
fn the_ready_made_approver_allows_only_looking_and_a_failure_shows_in_place() {
    let project = Project::with(&[("look", "Status: !`git status` and !`touch x` end")]);
    let mut options = Options::default();
    options.approver = Some(Arc::new(ReadOnlyCommands));
    let loaded =
        project.library(options).blocking_session().invoke("look", "", Invoker::Model).content;
    assert!(
        loaded.contains("Status: [`git status` exited with status 12")
            && loaded.contains("[`touch x` was not run"),
        "{loaded}"
    );
}

#[test]
fn a_host_maps_its_own_tools_and_the_definitions_never_vary() {
    let project = Project::with(&[("rust", "---\npaths: '*.rs'\n---\nRust.")]);
    let mut options = Options::default();
    options.tools.insert("open_many", Access::Read, "files");
    let mut session = project.library(options).blocking_session();
    assert!(
        text(
            &session
                .tools_finished(&[ToolCall::new("open_many", json!({"files": ["a.c", "b.rs"]}))])
        )
        .contains("- rust")
    );
    assert_eq!(
        session.tool_definitions(),
        Project::with(&[]).library(Options::default()).session().tool_definitions()
    );
}

#[test]
fn compaction_keeps_the_newest_skills_within_its_bounds() {
    let project = Project::with(&[]);
    (0..7).for_each(|n| project.write(&format!("s{n}"), &"語 ".repeat(8000)));
    let mut session = project.library(Options::default()).blocking_session();
    (0..7).for_each(|n| drop(session.invoke(&format!("s{n}"), "", Invoker::Model)));
    let history = session.compact().messages.pop().unwrap().content;
    let kept: Vec<_> = history.split("<skill name=\"").skip(1).collect();
    assert_eq!(Vec::from_iter(kept.iter().map(|text| &text[..2])), ["s6", "s5", "s4", "s3", "s2"]);
    assert!(kept.iter().all(|text| text.len() < 20_100 && text.contains("[The rest was cut.")));
    assert!(
        session.invoke("s6", "", Invoker::Model).content.len() > 30_000,
        "a cut skill loads whole again"
    );
}

/// Plays one event, and returns its messages and its effects.
fn play(session: &mut blocking::Session, (kind, n): (u8, usize)) -> (Vec<String>, Vec<Effect>) {
    let reply = match kind {
        0 | 1 => session.tools_finished(&[ToolCall::new(
            "read_file",
            json!({"path": format!("{}a.e{n}", ["", "pkg/"][n % 2])}),
        )]),
        2 => session.prompt(&format!("/s{n} {kind}")),
        3 => session.prompt(format!("rotate the certificate of topic{n}").as_str()),
        4 | 5 => {
            let result = session.invoke(&format!("s{n}"), "", Invoker::Model);
            return (vec![result.content], result.effects);
        }
        6 => session.compact(),
        7 if n == 0 => session.clear(),
        7 => {
            session.set_concise(n == 1);
            session.poll()
        }
        _ => session.reload(),
    };
    // A resumed session also reports nested skills to a menu that began without them.
    let effects = reply.effects.into_iter().filter(|effect| *effect != Effect::CommandsChanged);
    (reply.messages.into_iter().map(|message| message.content).collect(), effects.collect())
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 48, rng_seed: RngSeed::Fixed(11), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn resuming_changes_no_later_message_effect_or_verdict(events in prop::collection::vec((0..10_u8, 0..6_usize, any::<bool>()), 1..25), tokens in prop_oneof![Just(90_usize), Just(4000)]) {
        let project = Project::with(&[("pkg:s0", "Nested."), ("pkg:inner", "---\npaths: a.e3\n---\nInner.")]);
        let save = |n: usize, step: usize| {
            let key = [format!("paths: '*.e{n}'"), "allowed-tools: Read".into(), "disable-model-invocation: true".into(), String::new()];
            project.write(&format!("s{n}"), &format!("---\ndescription: Rotates the certificate of topic{n}, version {}\n{}\n---\n$ARGUMENTS ${{SESSION_ID}}", step / 2, key[(n + step) % 4]));
        };
        (0..6).for_each(|n| save(n, 0));
        let mut options = Options::default();
        (options.budget, options.suggestion_deadline) = (Budget::tokens(tokens), Some(Duration::MAX));
        let library = project.library(options);
        let mut unbroken = library.blocking_session();
        let mut resumed = unbroken.clone();
        for (step, &(kind, n, resumes)) in events.iter().enumerate() {
            if resumes {
                let stored = serde_json::to_string(&resumed.save()).unwrap();
                resumed = library.blocking_session();
                resumed.restore(serde_json::from_str(&stored).unwrap());
            }
            if kind == 9 {
                save(n, step);
            }
            prop_assert_eq!(play(&mut unbroken, (kind, n)), play(&mut resumed, (kind, n)), "step {}", step);
            let read = ToolCall::new("Read", json!({"file_path": "a"}));
            prop_assert_eq!(unbroken.permission(&read), resumed.permission(&read), "step {}", step);
        }
    }

    /// A chat is where earlier messages could change: it edits the whole history for each request.
    #[test]
    fn earlier_messages_never_change(events in prop::collection::vec((0..5_u8, 0..3_usize), 2..16)) {
        let project = Project::with(&[("s0", "Zero."), ("s1", "---\npaths: '*.e1'\n---\n$ARGUMENTS"), ("pkg:s2", "Two.")]);
        let library = project.library(Options::default());
        let runtime = tokio::runtime::Builder::new_current_thread().build().unwrap();
        let mut chat = Chat::new(library.session());
        let (mut history, mut sent) = (Vec::new(), Vec::new());
        for (step, (kind, n)) in [(0, 0)].into_iter().chain(events).enumerate() {
            if kind == 4 {
                project.write(&format!("s{n}"), &format!("---\ndescription: Version {step}\n---\nNew."));
                drop(library.blocking_session().reload());
            }
            history.push(Entry::other(format!("Answer {step}")));
            let read = ToolCall::new("read_file", json!({"path": format!("{}a.e{n}", ["", "pkg/"][n / 2])}));
            history.push(match kind {
                0 | 4 => Entry::user(format!("Message {step}")),
                1 => Entry::user(format!("/s{n} {step}")),
                _ => Entry::tool(read, format!("Result {step}")),
            });
            let prompt = (!matches!(kind, 2 | 3)).then_some(history.len() - 1);
            let edits = runtime.block_on(chat.step(&history, prompt)).edits;
            let of_earlier = Vec::from_iter(edits.iter().filter(|edit| edit.index < history.len() - 1).cloned());
            prop_assert_eq!(&of_earlier, &sent, "step {}", step);
            prop_assert!(!edits.is_empty());
            sent = edits;
        }
    }
}
