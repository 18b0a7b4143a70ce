//! Plays the conversation that all adapters play, in two processes.

use std::process::Command;
use std::sync::{Arc, Mutex};

use agent_core::chat::ChatState;
use agent_core::{ApprovalRequest, SessionOptions};
use rig_agent::agent::{
    AgentHook, CompletionCallAction, CompletionCallEvent, HookContext, RequestPatch,
};
use serde::{Deserialize, Serialize};

use crate::*;

const TEST: &str = "script::the_shared_script_plays_through_rig";

#[derive(Default, Serialize, Deserialize)]
struct Stored {
    history: Vec<Message>,
    state: Option<ChatState>,
    last_request: String,
}

fn texts(list: &Value) -> impl Iterator<Item = &str> {
    list.as_array().into_iter().flatten().map(|text| text.as_str().unwrap())
}

fn script_for(project: &Path) -> Value {
    let text = std::fs::read_to_string("../../tests/adapters/script.json").unwrap();
    serde_json::from_str(&text.replace("{project}", project.to_str().unwrap())).unwrap()
}

#[tokio::test]
async fn the_shared_script_plays_through_rig() {
    if let (Ok(project), Ok(process)) = (std::env::var("PROJECT"), std::env::var("SCRIPT_PROCESS"))
    {
        return play(Path::new(&project), process.parse().unwrap()).await;
    }
    let folder = tempfile::tempdir().unwrap();
    let (project, script) = (folder.path(), script_for(folder.path()));
    for (path, text) in script["files"].as_object().unwrap() {
        write(&project.join(path), text.as_str().unwrap());
    }
    for process in 0..script["processes"].as_array().unwrap().len() {
        let mut child = Command::new(std::env::current_exe().unwrap());
        child
            .args(["--exact", TEST])
            .env("PROJECT", project)
            .env("SCRIPT_PROCESS", process.to_string());
        assert!(child.status().unwrap().success());
    }
    assert!(texts(&script["written"]).all(|path| project.join(path).exists()));
    assert!(!texts(&script["not_written"]).any(|path| project.join(path).exists()));
}

/// Puts a summary in the place of the history.
struct Summarise(Message);

impl AgentHook for Summarise {
    async fn on_completion_call(
        &self,
        _: &HookContext,
        _: CompletionCallEvent<'_>,
    ) -> CompletionCallAction {
        CompletionCallAction::patch(RequestPatch::new().history([self.0.clone()]))
    }
}

async fn play(project: &Path, process: usize) {
    let (script, file) = (script_for(project), project.join("stored.json"));
    let mut stored: Stored = match process {
        0 => Stored::default(),
        _ => serde_json::from_slice(&std::fs::read(&file).unwrap()).unwrap(),
    };
    let (asked, notices) = <(Arc<Mutex<Vec<Value>>>, Arc<Mutex<Vec<Value>>>)>::default();
    let (all_asked, all_notices) = (Arc::clone(&asked), Arc::clone(&notices));
    let mut options = SessionOptions::default();
    options.deny = texts(&script["deny"]).map(|rule| rule.parse().unwrap()).collect();
    options.approver = Some(Arc::new(move |request: &ApprovalRequest| {
        all_asked.lock().unwrap().push(json!(request)["wants"].clone());
        true
    }));
    let skills = Skills::with_options(&library(project).await, options).unwrap();
    let skills =
        skills.on_notice(move |notice| all_notices.lock().unwrap().push(json!(notice.code)));
    let skills = skills.conversation(stored.state.take()).await.unwrap();

    for turn in script["processes"][process].as_array().unwrap() {
        let steps = turn["steps"].as_array().unwrap();
        let answer = |(number, step): (usize, &Value)| match step["call"]["name"].as_str() {
            Some(name) => {
                MockTurn::tool_call(number.to_string(), name, step["call"]["input"].clone())
            }
            None => MockTurn::text("Done."),
        };
        let model = MockCompletionModel::from_turns(steps.iter().enumerate().map(answer));
        let agent = agent(&model, skills.clone()).build();
        let mut run = agent.prompt(turn["user"].as_str().unwrap()).history(stored.history.clone());
        if let Some(summary) = turn["summary"].as_str() {
            run = run.add_hook(Summarise(Message::user(summary)));
            (stored.history, stored.last_request) = (vec![Message::user(summary)], String::new());
        }
        stored.history.extend(run.await.unwrap().messages);

        assert_eq!(model.request_count(), steps.len());
        for (step, request) in steps.iter().zip(model.requests()) {
            let text = text_of(&request);
            assert!(text.starts_with(&stored.last_request), "an earlier message changed:\n{text}");
            texts(&step["once"]).for_each(|part| assert_times(&text, part, 1));
            texts(&step["never"]).for_each(|part| assert_times(&text, part, 0));
            stored.last_request = text;
        }
        let mut were_asked = std::mem::take(&mut *asked.lock().unwrap());
        were_asked.sort_by_key(Value::to_string);
        assert_eq!(were_asked, Vec::from_iter(texts(&turn["asked"])));
        let heard = std::mem::take(&mut *notices.lock().unwrap());
        assert!(texts(&turn["notices"]).all(|code| heard.contains(&code.into())), "{heard:?}");
    }
    stored.state = skills.save().await;
    std::fs::write(file, serde_json::to_vec(&stored).unwrap()).unwrap();
}
