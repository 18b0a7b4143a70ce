//! The adapter on rig itself, with a scripted model.
#![cfg(test)]
#![cfg(unix)]

mod runs;
mod script;

use std::path::Path;

use agent_core::{Config, Library, Options, Trust};
use rig_agent::agent::{AgentBuilder, WithBuilderTools};
use rig_core::completion::CompletionRequest;
use rig_core::message::{Message, ToolName, ToolResultContent, UserContent};
use rig_core::test_utils::{MockCompletionModel, MockTurn};
use rig_core::tool::{DynamicTool, ToolOutput};
use serde_json::{Value, json};
use skill_rig::{Skills, WithSkills};

fn write(path: &Path, text: &str) {
    std::fs::create_dir_all(path.parent().unwrap()).unwrap();
    std::fs::write(path, text).unwrap();
}

async fn library(project: &Path) -> Library {
    let mut config = Config::new("test", project);
    config.trust = Trust::Granted;
    Library::open(config, Options::default()).await
}

/// An agent with `read_file` and `write_file`.
fn agent(model: &MockCompletionModel, skills: Skills) -> AgentBuilder<WithBuilderTools> {
    let tool = |name: &str, run: fn(&Path, &Value) -> String| {
        DynamicTool::new(
            ToolName::new(name).unwrap(),
            name,
            json!({"type": "object"}),
            move |input| {
                let output = run(Path::new(input["file_path"].as_str().unwrap()), &input);
                Box::pin(async { Ok(ToolOutput::text(output)) })
            },
        )
    };
    AgentBuilder::new(model.clone())
        .dynamic_tool(tool("read_file", |path, _| std::fs::read_to_string(path).unwrap()))
        .dynamic_tool(tool("write_file", |path, input| {
            write(path, input["content"].as_str().unwrap());
            "Written.".into()
        }))
        .default_max_turns(20)
        .skills(skills)
}

/// All that a request says in the user's role or as a tool's result.
fn text_of(request: &CompletionRequest) -> String {
    let mut text = String::new();
    for message in &request.chat_history {
        let Message::User { content } = message else { continue };
        for part in content {
            match part {
                UserContent::Text(part) => text.push_str(&part.text),
                UserContent::ToolResult(result) => {
                    text.extend(result.content.iter().filter_map(|part| match part {
                        ToolResultContent::Text(part) => Some(part.text.as_str()),
                        _ => None,
                    }));
                }
                _ => {}
            }
            text.push('\n');
        }
    }
    text
}

#[track_caller]
fn assert_times(text: &str, part: &str, times: usize) {
    assert_eq!(text.matches(part).count(), times, "{part:?} in:\n{text}");
}
