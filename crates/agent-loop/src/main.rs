//! A small agent that lists, loads, gates and forks skills through `agent-core`.
//!
//! ```text
//! cargo run -p agent-loop -- MODEL [ADDRESS]
//! ```
//!
//! Each line of input is a user's message. `MODEL` is any that genai knows, with its key in the
//! usual variable. With `ADDRESS`, it is served there by an OpenAI-compatible server. The project
//! must be trusted: `skillgate --app myagent trust`.

mod chat;

use agent_core::{Config, Library, Options, Session};
use anyhow::Result;

use crate::chat::{Chat, Model};

/// Answers one message. All that skills need of an agent is here.
async fn answer(
    model: &Model,
    chat: &mut Chat,
    skills: &mut Session,
    text: &str,
) -> Result<String> {
    let reply = skills.prompt(text).await;
    chat.hear(&reply);
    for fork in reply.effects.iter().filter_map(|effect| effect.as_fork()) {
        chat.report(&subagent(model, skills.fork(fork), &fork.prompt).await?);
    }
    while let Some(mut calls) = chat.ask(model, skills.tool_definitions()).await? {
        for call in &mut calls {
            let result = match skills.call_tool(call).await {
                Some(loaded) => match loaded.fork() {
                    Some(fork) => subagent(model, skills.fork(fork), &fork.prompt).await?,
                    None => loaded.content,
                },
                None => chat::run_own_tool(call),
            };
            chat.answer_next_call(result);
        }
        chat.hear(&skills.tools_finished(calls).await);
    }
    Ok(chat.last_answer())
}

async fn subagent(model: &Model, mut skills: Session, task: &str) -> Result<String> {
    Box::pin(answer(model, &mut Chat::default(), &mut skills, task)).await
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<()> {
    let model = Model::from_arguments(std::env::args().skip(1))?;
    let mut skills =
        Library::open(Config::from_env("myagent")?, Options::default()).await.session();
    let mut chat = Chat::default();
    for line in std::io::stdin().lines() {
        println!("{}", answer(&model, &mut chat, &mut skills, &line?).await?);
    }
    Ok(())
}
