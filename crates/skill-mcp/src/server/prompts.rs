//! Skills as prompts, which clients show as slash commands. Only a user picks a prompt.

use agent_core::{Effect, Error, Invoker, Session, blocking};
use rmcp::ErrorData;
use rmcp::model::{
    GetPromptRequestParams, GetPromptResult, ListPromptsResult, MetaObject, Prompt, PromptArgument,
    PromptMessage, Role,
};
use serde_json::Value;
use skill_types::SkillInfo;
use skill_types::text::{cut, one_line, remove_hidden};

use super::{Server, shelf};
use crate::SAME_AS_SKILL;

const ARGUMENT: &str = "args";
const LONGEST: usize = 1024;

impl Server {
    pub(super) fn list_prompts(
        &self,
        cursor: Option<&str>,
    ) -> Result<ListPromptsResult, ErrorData> {
        let (prompts, next_cursor) = shelf::page(&self.shelf().prompts, cursor, |name, skill| {
            let prompt = prompt(name, skill);
            let bytes = serde_json::to_vec(&prompt).ok()?.len();
            Some((prompt, bytes))
        })?;
        Ok(ListPromptsResult { next_cursor, ..ListPromptsResult::with_all_items(prompts) })
    }

    pub(super) fn get_prompt(
        &self,
        request: &GetPromptRequestParams,
    ) -> Result<GetPromptResult, ErrorData> {
        let mut given = request.arguments.iter().flatten();
        let arguments = given.try_fold("", |_, (name, value)| match value {
            Value::String(text) if name == ARGUMENT => Ok(&**text),
            _ => {
                let message = format!("a prompt takes one argument, `{ARGUMENT}`, which is text");
                Err(ErrorData::invalid_params(message, None))
            }
        })?;
        match self.library.render(&request.name, arguments, Invoker::User) {
            Ok(text) => Ok(GetPromptResult::new(vec![PromptMessage::new_text(Role::User, text)])),
            Err(error @ Error::LoadFailed { .. }) => {
                Err(ErrorData::internal_error(error.to_string(), None))
            }
            Err(error) => Err(ErrorData::invalid_params(error.to_string(), None)),
        }
    }
}

/// Follows the list of prompts.
pub(super) struct Menu(Session);

impl Menu {
    pub(super) fn since(start: &blocking::Session) -> Self {
        let mut session = Session::from(start.clone());
        // Nobody reads its reminders.
        session.set_concise(true);
        Self(session)
    }

    pub(super) async fn changed(&mut self) {
        while !self.0.poll().await.effects.contains(&Effect::CommandsChanged) {
            self.0.changed().await;
        }
    }
}

fn prompt(name: &str, skill: &SkillInfo) -> Prompt {
    let hint = skill.fields.argument_hint.as_deref().unwrap_or("Arguments, if any");
    let argument =
        PromptArgument::new(ARGUMENT).with_description(remove_hidden(cut(hint, LONGEST)));
    let description = one_line(cut(&skill.description, LONGEST));
    let mut prompt = Prompt::new(
        name,
        Some(remove_hidden(&description)),
        Some(vec![argument.with_required(false)]),
    );
    if skill.name == name && shelf::is_served(skill) {
        let meta = prompt.meta.insert(MetaObject::default());
        meta.insert(SAME_AS_SKILL.into(), shelf::skill_uri(&skill.name).into());
    }
    prompt
}
