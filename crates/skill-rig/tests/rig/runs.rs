//! One agent for many conversations, subagents, streams and grants.

use std::sync::{Arc, Mutex};

use futures_util::StreamExt;
use rig_agent::agent::{
    AgentHook, AgentRun, DispatchAction, DispatchEvent, HookContext, RunEntry, RunSettled,
};
use rig_agent::run::ModelTurn;
use rig_core::memory::InMemoryConversationMemory;
use rig_core::message::AssistantContent;
use rig_core::test_utils::MockStreamEvent;

use crate::*;

async fn skills() -> (tempfile::TempDir, Skills) {
    let project = tempfile::tempdir().unwrap();
    for (path, text) in [
        ("guide/SKILL.md", "---\ndescription: House guide\n---\nFollow the house guide."),
        ("careful/SKILL.md", "---\ndisallowed-tools: Edit\n---\nBe careful."),
        ("guide/limits.md", "At most thirty days."),
        (
            "ship/SKILL.md",
            "---\ndisable-model-invocation: true\nallowed-tools: Read\n---\nShip $ARGUMENTS.",
        ),
    ] {
        write(&project.path().join(".agents/skills").join(path), text);
    }
    let skills = Skills::new(&library(project.path()).await);
    (project, skills)
}

#[tokio::test]
async fn one_agent_keeps_the_conversations_in_its_memory_apart() {
    let (_project, skills) = skills().await;
    let read_file =
        || MockTurn::tool_call("2", "skill", json!({"name": "guide", "file": "limits.md"}));
    let done = || MockTurn::text("Done.");
    let load = MockTurn::tool_call("1", "skill", json!({"name": "guide"}));
    let model =
        MockCompletionModel::from_turns([load, done(), read_file(), done(), read_file(), done()]);
    let agent = agent(&model, skills).memory(InMemoryConversationMemory::new()).build();
    for (conversation, prompt) in [("a", "/ship it"), ("b", "Hello"), ("a", "Go on")] {
        agent.prompt(prompt).conversation(conversation).await.unwrap();
    }
    let texts = Vec::from_iter(model.requests().iter().map(text_of));
    for part in ["Ship it.", "Follow the house guide.", "At most thirty days."] {
        assert_times(&texts[3], part, 0);
        assert_times(&texts[5], part, 1);
    }
    assert!(texts[4].starts_with(&texts[1]), "{}", texts[4]);
}

#[tokio::test]
async fn a_subagents_prompt_has_no_authority() {
    let (_project, skills) = skills().await;
    let model = MockCompletionModel::text("Done.");
    agent(&model, skills.for_subagent()).build().prompt("/ship it").await.unwrap();
    assert_times(&text_of(&model.requests()[0]), "Ship it.", 0);
}

#[tokio::test]
async fn a_stream_gets_the_same_request() {
    let (_project, skills) = skills().await;
    let events =
        [MockStreamEvent::text("Done."), MockStreamEvent::final_response_with_default_usage()];
    let model = MockCompletionModel::from_stream_turns([events]);
    let mut stream = agent(&model, skills).build().prompt("/ship it").stream();
    while let Some(item) = stream.next().await {
        item.unwrap();
    }
    assert_times(&text_of(&model.requests()[0]), "Ship it.", 1);
}

#[tokio::test]
async fn a_hook_of_the_hosts_can_tell_what_is_granted() {
    struct Asks(Arc<Mutex<Vec<bool>>>);

    impl AgentHook for Asks {
        async fn on_dispatch(&self, run: &HookContext, event: DispatchEvent<'_>) -> DispatchAction {
            if event.tool_name().is_some() {
                let is_granted = Skills::is_granted(run, &event).await;
                self.0.lock().unwrap().push(is_granted);
            }
            DispatchAction::Proceed
        }
    }

    let ((project, skills), verdicts) = (skills().await, Arc::<Mutex<Vec<bool>>>::default());
    let file = project.path().join(".agents/skills/guide/limits.md");
    let turn = [
        MockTurn::tool_call("1", "read_file", json!({"file_path": file})),
        MockTurn::text("Done."),
    ];
    let model = MockCompletionModel::from_turns([turn.clone(), turn].concat());
    let agent = agent(&model, skills).add_hook(Asks(Arc::clone(&verdicts))).build();
    agent.prompt("/ship it").await.unwrap();
    agent.prompt("Hello").await.unwrap();
    assert_eq!(*verdicts.lock().unwrap(), [true, false]);
}

fn writing(project: &Path) -> Value {
    json!({"file_path": project.join("written"), "content": ""})
}

#[tokio::test]
async fn a_conversations_subagent_keeps_its_withdrawals_and_any_other_is_reported() {
    let ((project, skills), notices) = (skills().await, Arc::<Mutex<Vec<String>>>::default());
    let heard = Arc::clone(&notices);
    let skills = skills.on_notice(move |notice| heard.lock().unwrap().push(notice.to_string()));
    for (parent, is_written) in [(skills.conversation(None).await.unwrap(), false), (skills, true)]
    {
        let call = MockTurn::tool_call("1", "write_file", writing(project.path()));
        let model = MockCompletionModel::from_turns([
            MockTurn::text("Done."),
            call,
            MockTurn::text("Done."),
        ]);
        let subagent = agent(&model, parent.for_subagent()).build();
        agent(&model, parent).build().prompt("/careful").await.unwrap();
        subagent.prompt("Write it").await.unwrap();
        assert_eq!(project.path().join("written").exists(), is_written);
        assert_eq!(notices.lock().unwrap().len(), usize::from(is_written));
    }
}

#[tokio::test]
async fn a_paused_runs_pending_call_does_not_escape_a_withdrawal() {
    #[derive(Clone, Default)]
    struct Entries(Arc<Mutex<Vec<RunEntry>>>);

    impl AgentHook for Entries {
        async fn on_run_settled(&self, run: &HookContext, _: RunSettled<'_>) {
            *self.0.lock().unwrap() = run.entries("skillgate");
        }
    }

    let ((project, skills), carried) = (skills().await, Entries::default());
    let model = MockCompletionModel::from_turns(vec![MockTurn::text("Done."); 3]);
    let agent = agent(&model, skills).build();
    agent.prompt("/careful").add_hook(carried.clone()).await.unwrap();
    let carried = carried.0.lock().unwrap().clone();
    for (entries, answer) in [(carried, "forbids it"), (Vec::new(), "Repeat it")] {
        let mut run = AgentRun::new("/careful").max_turns(9);
        for entry in entries {
            run.append_entry(entry);
        }
        run.next_step().unwrap();
        run.advertise_tools(1, agent.tool_server_handle().static_tool_defs());
        let call = AssistantContent::tool_call(
            "1",
            ToolName::new("write_file").unwrap(),
            writing(project.path()),
        );
        let names = || ["write_file".to_owned()].into();
        let turn = ModelTurn::new(
            Default::default(),
            vec![call],
            Default::default(),
            names(),
            names(),
            json!({}),
        );
        run.model_response(turn).unwrap();
        agent.resume(run).await.unwrap();
        assert_times(&text_of(model.requests().last().unwrap()), answer, 1);
    }
    assert!(!project.path().join("written").exists());
}
