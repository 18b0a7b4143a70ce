//! Skills as prompts, which clients show as slash commands. Only a user picks a prompt.

use agent_core::{Error, Invoker};
use rmcp::ErrorData;
use rmcp::model::{
    GetPromptRequestParams, GetPromptResult, ListPromptsResult, MetaObject, Prompt, PromptMessage,
    Role,
};
use skill_support::text::{one_line, truncate};
use skill_types::SkillInfo;
use skill_types::text::remove_hidden;

use super::arguments::{self, ClientKind};
use super::{Server, served};
use crate::SAME_AS_SKILL;

const MAX_BYTES: usize = 1024;

impl Server {
    pub(super) fn list_prompts(
        &self,
        cursor: Option<&str>,
        client: ClientKind,
    ) -> Result<ListPromptsResult, ErrorData> {
        let (prompts, next_cursor) =
            served::page(&self.skills().prompts, cursor, |name, skill| {
                let prompt = prompt(name, skill, client);
                let bytes = serde_json::to_vec(&prompt).ok()?.len();
                Some((prompt, bytes))
            })?;
        Ok(ListPromptsResult { next_cursor, ..ListPromptsResult::with_all_items(prompts) })
    }

    pub(super) fn get_prompt(
        &self,
        request: &GetPromptRequestParams,
    ) -> Result<GetPromptResult, ErrorData> {
        let typed =
            request.arguments.as_ref().map(arguments::typed).transpose()?.unwrap_or_default();
        match self.library.render(&request.name, &typed, Invoker::User) {
            Ok(text) => Ok(GetPromptResult::new(vec![PromptMessage::new_text(Role::User, text)])),
            Err(error @ Error::LoadFailed { .. }) => {
                Err(ErrorData::internal_error(error.to_string(), None))
            }
            Err(error) => Err(ErrorData::invalid_params(error.to_string(), None)),
        }
    }
}

fn prompt(name: &str, skill: &SkillInfo, client: ClientKind) -> Prompt {
    let hint = skill.fields.argument_hint.as_deref().unwrap_or("Arguments, if any");
    let arguments = client.declared(&remove_hidden(truncate(hint, MAX_BYTES)));
    let description = one_line(truncate(&skill.description, MAX_BYTES));
    let mut prompt = Prompt::new(name, Some(remove_hidden(&description)), Some(arguments));
    if skill.name == name && served::is_served(skill) {
        let meta = prompt.meta.insert(MetaObject::default());
        meta.insert(SAME_AS_SKILL.into(), served::skill_uri(&skill.name).into());
    }
    prompt
}
