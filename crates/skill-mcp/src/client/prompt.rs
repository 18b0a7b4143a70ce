//! A server's prompts, as slash commands that the model never sees.

use agent_core::{RemoteEntry, RemoteSkill};
use rmcp::model::{
    ContentBlock, GetPromptRequestParams, GetPromptResponse, Prompt, PromptArgument, PromptMessage,
    ResourceContents, Role,
};
use serde_json::{Map, Value};
use skill_expand::split_arguments;

use super::connection::Connection;
use super::error::{Error, brief};
use crate::{frontmatter, uri};

/// The address under which a prompt is listed. It has no slash, whereas a skill's ends in
/// `/SKILL.md`.
pub(super) fn uri(prompt: &Prompt) -> String {
    format!("prompt:{}", uri::encode_segment(&prompt.name))
}

pub(super) fn is_uri(uri: &str) -> bool {
    uri.starts_with("prompt:") && !uri.contains('/')
}

pub(super) fn listed(prompt: &Prompt) -> RemoteEntry {
    let texts = [prompt.description.as_deref(), prompt.title.as_deref()];
    let description = texts.into_iter().flatten().find(|text| !text.trim().is_empty());
    let mut fields = Map::new();
    fields.insert("description".into(), description.unwrap_or(&prompt.name).into());
    fields.insert("disable-model-invocation".into(), true.into());
    if !declared(prompt).is_empty() {
        fields.insert("argument-hint".into(), usage(prompt).into());
    }
    RemoteEntry { uri: uri(prompt), name: prompt.name.clone(), head: frontmatter::write(&fields) }
}

pub(super) fn fetch(
    connection: &Connection,
    prompt: &Prompt,
    typed: &str,
) -> Result<RemoteSkill, Error> {
    let typed = typed.trim();
    let params = GetPromptRequestParams::new(&prompt.name).with_arguments(bind(prompt, typed)?);
    let answer = connection.call(|peer| async move { peer.get_prompt_once(params).await })?;
    let GetPromptResponse::Complete(answer) = answer else { return Err(Error::WantsInput) };
    let mut parts = render(answer.messages);
    if declared(prompt).is_empty() && !typed.is_empty() {
        parts.push(format!("ARGUMENTS: {typed}"));
    }
    Ok(RemoteSkill { text: parts.join("\n\n"), is_rendered: true, ..RemoteSkill::default() })
}

fn declared(prompt: &Prompt) -> &[PromptArgument] {
    prompt.arguments.as_deref().unwrap_or_default()
}

fn usage(prompt: &Prompt) -> String {
    let hints = declared(prompt).iter().map(|argument| match argument.required {
        Some(true) => format!("<{}>", argument.name),
        _ => format!("[{}]", argument.name),
    });
    hints.collect::<Vec<_>>().join(" ")
}

/// `name=value` goes to that argument. Other words fill the remaining ones in order, and the last
/// of those takes all that is left.
fn bind(prompt: &Prompt, typed: &str) -> Result<Map<String, Value>, Error> {
    let declared = declared(prompt);
    let (mut bound, mut words) = (Map::new(), Vec::new());
    for word in split_arguments(typed) {
        let is_open = |name: &str| {
            !bound.contains_key(name) && declared.iter().any(|argument| argument.name == name)
        };
        match word.split_once('=') {
            Some((name, value)) if is_open(name) => drop(bound.insert(name.into(), value.into())),
            _ => words.push(word),
        }
    }
    if declared.len() == 1 && words.len() + bound.len() > 1 {
        // A lone argument is free text, whose spacing and quotes may matter.
        (bound, words) = (Map::new(), vec![typed.to_owned()]);
    }
    let open: Vec<_> = declared.iter().filter(|it| !bound.contains_key(&it.name)).collect();
    if let (Some(last), [_, ..]) = (declared.last().filter(|_| open.is_empty()), &words[..]) {
        // No text is dropped, even when every argument was named.
        let named = bound.get(&last.name).and_then(Value::as_str).unwrap_or_default();
        bound.insert(last.name.clone(), format!("{named} {}", words.join(" ")).into());
    }
    for (at, argument) in open.iter().enumerate() {
        let end = if at + 1 == open.len() { words.len() } else { at + 1 };
        match words.get(at..end) {
            Some(taken @ [_, ..]) => {
                drop(bound.insert(argument.name.clone(), taken.join(" ").into()));
            }
            _ if argument.required == Some(true) => {
                let (name, usage) = (brief(&argument.name), brief(&usage(prompt)));
                return Err(Error::MissingArgument { name, usage });
            }
            _ => {}
        }
    }
    Ok(bound)
}

/// All of it goes into one user message: a server does not get to speak as the assistant.
fn render(messages: Vec<PromptMessage>) -> Vec<String> {
    let is_dialogue = messages.iter().any(|message| message.role != Role::User);
    let part = |message: PromptMessage| {
        let speaker = match message.role {
            _ if !is_dialogue => "",
            Role::User => "User: ",
            _ => "Assistant: ",
        };
        let text = match message.content {
            ContentBlock::Text(content) => content.text,
            ContentBlock::ResourceLink(link) => format!("[a link to {}]", link.uri),
            ContentBlock::Resource(embedded) => match embedded.resource {
                ResourceContents::TextResourceContents { uri, text, .. } => {
                    format!("{uri}:\n{text}")
                }
                _ => "[a file that is not text was left out]".into(),
            },
            _ => "[an image or a sound was left out]".into(),
        };
        format!("{speaker}{text}")
    };
    messages.into_iter().map(part).collect()
}
