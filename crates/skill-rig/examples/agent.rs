//! A rig agent with one skill. The model is scripted, so that this runs without a key: put a
//! provider's model in its place.

use rig_agent::agent::AgentBuilder;
use rig_core::test_utils::{MockCompletionModel, MockTurn};
use serde_json::json;
use skill_rig::agent_core::{Library, Options, Skill, Source};
use skill_rig::{Skills, WithSkills};

#[tokio::main]
async fn main() -> anyhow::Result<()> {
    let model = MockCompletionModel::from_turns([
        MockTurn::tool_call("1", "skill", json!({"name": "refunds"})),
        MockTurn::text("You have 30 days."),
    ]);
    let library = Library::without_disk(Options::default());
    let text = "---\ndescription: How to handle a refund\n---\nRefund within 30 days.";
    library.attach("shop".parse()?, Source::skills([Skill::new("refunds", text)]));

    let agent = AgentBuilder::new(model.clone()).skills(Skills::new(&library)).build();
    agent.prompt("Can I return this?").max_turns(5).await?;

    let last = model.requests().pop().map(|request| request.chat_history);
    println!("The model's last request:\n{}", serde_json::to_string_pretty(&last)?);
    Ok(())
}
