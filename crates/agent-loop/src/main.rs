//! A small agent that lists, loads, gates and forks skills through `agent-core`, and gets the
//! user's consent for what they and the model want to do.
//!
//! ```text
//! cargo run -p agent-loop -- MODEL [ADDRESS]
//! ```
//!
//! Each line of input is a user's message, or `y` or `n` after a question.
//! `MODEL` is any that genai knows, with its key in the
//! usual variable. With `ADDRESS`, it is served there by an OpenAI-compatible server. The project
//! must be trusted: `skillgate --app myagent trust`.

mod chat;
mod tools;
mod user;

use agent_core::{Config, Effect, Fork, Library, Options, Session, Verdict};
use anyhow::Result;

use crate::chat::{Chat, Model};

/// Answers one message. All that skills need of an agent is here and in `settle`.
async fn answer(
    model: &Model,
    chat: &mut Chat,
    skills: &mut Session,
    text: &str,
) -> Result<String> {
    let reply = skills.prompt(text).await;
    chat.hear(&reply);
    if let Some(fork) = settle(chat, skills, reply.effects).await? {
        chat.report(&subagent(model, skills.fork(&fork), &fork.prompt).await?);
    }
    while let Some(mut calls) = chat.ask(model, skills.tool_definitions()).await? {
        for call in &mut calls {
            let result = match skills.call_tool(call).await {
                Some(loaded) => match settle(chat, skills, loaded.effects).await? {
                    Some(fork) => subagent(model, skills.fork(&fork), &fork.prompt).await?,
                    None => loaded.content,
                },
                None => match skills.permission(call).await {
                    Verdict::Granted => tools::run(call),
                    Verdict::NotCovered(_) if user::allows(call)? => tools::run(call),
                    verdict => tools::refuse(call, &verdict),
                },
            };
            chat.answer_next_call(result);
        }
        chat.hear(&skills.tools_finished(calls).await);
    }
    Ok(chat.last_answer())
}

/// Puts each open request to the user, and returns the fork to start, if there is one.
async fn settle(
    chat: &mut Chat,
    skills: &mut Session,
    mut effects: Vec<Effect>,
) -> Result<Option<Fork>> {
    loop {
        let Some(request) = skills.open_requests().next().cloned() else { break };
        let reply = if user::approves(&request)? {
            skills.approve(&request.id).await
        } else {
            skills.decline(&request.id).await
        };
        chat.hear(&reply);
        effects.extend(reply.effects);
    }
    // Each approval gives a new fork in place of the one before.
    Ok(effects.iter().rev().find_map(Effect::as_fork).cloned())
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
    while let Some(line) = user::next_line()? {
        println!("{}", answer(&model, &mut chat, &mut skills, &line).await?);
    }
    Ok(())
}
