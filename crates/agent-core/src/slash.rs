//! Slash commands in a user's message.

use std::sync::Arc;

use discovery_tracker::Tracker;
use serde::{Deserialize, Serialize};
use skill_types::text::one_line;
use skill_types::{Context, SkillInfo, SkillName, SkillScope};

const MOST_STACKED: usize = 6;
const LONGEST_NAME: usize = 512;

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
    pub(crate) fn of(skill: &SkillInfo) -> Option<Self> {
        let named = || {
            Some(
                skill
                    .fields
                    .arguments
                    .iter()
                    .map(|name| format!("[{name}]"))
                    .collect::<Vec<_>>()
                    .join(" "),
            )
        };
        skill.user_may_use().then(|| Self {
            name: skill.name.clone(),
            description: one_line(&skill.description).into_owned(),
            argument_hint: skill
                .fields
                .argument_hint
                .clone()
                .or_else(named)
                .filter(|hint| !hint.is_empty()),
            scope: skill.scope,
        })
    }
}

/// The skills that a message names.
#[derive(Default)]
pub(crate) struct Named<'a> {
    /// At its start: these run.
    pub(crate) invoked: Vec<Arc<SkillInfo>>,
    /// What follows them.
    pub(crate) arguments: &'a str,
    /// Further on: the model may load these for this message.
    pub(crate) mentioned: Vec<Arc<SkillInfo>>,
}

pub(crate) fn named_in<'a>(message: &'a str, tracker: &Tracker) -> Named<'a> {
    let mut named = Named { arguments: message.trim_start(), ..Named::default() };
    let stacks =
        |skill: &SkillInfo| skill.user_may_use() && skill.fields.context == Context::Inline;
    while named.invoked.len() < MOST_STACKED && named.invoked.iter().all(|skill| stacks(skill)) {
        let (word, rest) =
            named.arguments.split_once(char::is_whitespace).unwrap_or((named.arguments, ""));
        let Some(skill) =
            skill_named(word, tracker).filter(|skill| named.invoked.is_empty() || stacks(skill))
        else {
            break;
        };
        if !named.invoked.iter().any(|earlier| Arc::ptr_eq(earlier, skill)) {
            named.invoked.push(Arc::clone(skill));
        }
        named.arguments = rest.trim_start();
    }
    let mentioned =
        named.arguments.split_whitespace().filter_map(|word| skill_named(word, tracker));
    named.mentioned = mentioned.filter(|skill| skill.user_may_use()).cloned().collect();
    named
}

/// The skill that a word such as `/name` or `/pkg/api:name` names. A path names none.
fn skill_named<'t>(word: &str, tracker: &'t Tracker) -> Option<&'t Arc<SkillInfo>> {
    let name = word.strip_prefix('/').filter(|name| name.len() <= LONGEST_NAME)?;
    let is_inner = |c: char| c.is_ascii_punctuation() || "。，！？".contains(c);
    let is_path = name.rsplit(':').next().is_some_and(|bare| bare.contains(['/', '\\']));
    if is_path || name.starts_with(is_inner) || name.ends_with(is_inner) {
        return None;
    }
    tracker.get(name)
}
