//! One agent for many conversations, subagents, streams and grants.

use std::sync::{Arc, Mutex};

use futures_util::StreamExt;
use rig_agent::agent::{AgentHook, DispatchAction, DispatchEvent, HookContext};
use rig_core::memory::InMemoryConversationMemory;
use rig_core::test_utils::MockStreamEvent;

use crate::*;

async fn skills() -> (tempfile::TempDir, Skills) {
    let project = tempfile::tempdir().unwrap();
    for (path, text) in [
        ("guide/SKILL.md", "---\ndescription: House guide\n---\nFollow the house guide."),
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
