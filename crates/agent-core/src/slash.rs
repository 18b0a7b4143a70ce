//! Slash commands in a user's message.

use std::sync::Arc;

use discovery_tracker::Catalogs;
use serde::{Deserialize, Serialize};
use skill_support::text::one_line;
use skill_types::{Context, SkillInfo, SkillName, SkillScope};

use crate::slash_words::{invocation, mentions};

const MAX_STACKED: usize = 6;

/// An entry for the host's `/` menu. Its texts come from a file: filter them for a terminal.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct SlashCommand {
    /// What follows the slash.
    pub name: SkillName,
    /// What it does, on one line.
    pub description: String,
    /// What to type after it.
    pub argument_hint: Option<String>,
    /// Where it comes from.
    pub scope: SkillScope,
}

impl SlashCommand {
    /// The entry under a skill's name, which may run [another](Catalogs::for_user).
    pub(crate) fn of(holder: &Arc<SkillInfo>, catalogs: &Catalogs) -> Option<Self> {
        let skill = catalogs.for_user(holder, holder.name.as_str());
        let named = || {
            let names = skill.fields.arguments.iter().map(|name| format!("[{name}]"));
            Vec::from_iter(names).join(" ")
        };
        skill.user_may_use().then(|| Self {
            name: holder.name.clone(),
            description: one_line(&skill.description).into_owned(),
            argument_hint: Some(skill.fields.argument_hint.clone().unwrap_or_else(named))
                .filter(|hint| !hint.is_empty()),
            scope: skill.scope,
        })
    }
}

/// The skills that a message names.
#[derive(Default)]
pub(crate) struct Named<'a> {
    /// The skills at the start of the message, which are loaded.
    pub(crate) invoked: Vec<Arc<SkillInfo>>,
    /// What follows them.
    pub(crate) arguments: &'a str,
    /// The skills named later in the message, which the model may load during this turn.
    pub(crate) mentioned: Vec<Arc<SkillInfo>>,
}

pub(crate) fn named_in<'a>(message: &'a str, catalogs: &Catalogs) -> Named<'a> {
    let mut named = Named { arguments: message.trim_start(), ..Named::default() };
    let stacks =
        |skill: &SkillInfo| skill.user_may_use() && skill.fields.context == Context::Inline;
    while named.invoked.len() < MAX_STACKED && named.invoked.iter().all(|skill| stacks(skill)) {
        let Some((skill, rest)) = invocation(named.arguments, catalogs) else { break };
        if !named.invoked.is_empty() && !stacks(skill) {
            break;
        }
        if !named.invoked.iter().any(|earlier| Arc::ptr_eq(earlier, skill)) {
            named.invoked.push(Arc::clone(skill));
        }
        named.arguments = rest.trim_start();
    }
    let mentioned = mentions(named.arguments, catalogs).into_iter();
    named.mentioned = mentioned.filter(|skill| skill.user_may_use()).cloned().collect();
    named
}
