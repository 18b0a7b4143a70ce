//! The tools that a session gives the model. They are the same whatever the catalog holds, so a
//! change of skills never spoils the prompt cache.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use skill_search::Hit;
use skill_types::Visibility;
use skill_types::text::{cut, inert, one_line};

pub(crate) const SKILL: &str = "skill";
pub(crate) const SEARCH: &str = "search_skills";

/// A tool, ready to hand to a model API.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct ToolDefinition {
    /// Its name.
    pub name: &'static str,
    /// What the model is told of it.
    pub description: &'static str,
    /// The JSON schema of its input.
    pub input_schema: Value,
}

pub(crate) fn definitions(can_search: bool) -> Vec<ToolDefinition> {
    let skill = ToolDefinition {
        name: SKILL,
        description: "Loads a skill: instructions for one kind of task. Available skills are announced in \
            <system-reminder> messages, and the user may name one as /name. When a skill fits the task, \
            load it before you start and follow it.",
        input_schema: json!({
            "type": "object",
            "properties": {
                "name": {"type": "string", "description": "The skill's name, exactly as announced."},
                "args": {"type": "string", "description": "Arguments for the skill, if it takes any."},
                "file": {"type": "string", "description": "Only for a remote skill that is already loaded: one of its files to read."},
            },
            "required": ["name"],
            "additionalProperties": false,
        }),
    };
    let search = ToolDefinition {
        name: SEARCH,
        description: "Finds skills for a task, including those that were not announced or not described. \
            Returns the best matches; load one with the `skill` tool.",
        input_schema: json!({
            "type": "object",
            "properties": {"query": {"type": "string", "description": "The task, in a sentence."}},
            "required": ["query"],
            "additionalProperties": false,
        }),
    };
    [skill].into_iter().chain(can_search.then_some(search)).collect()
}

#[derive(Deserialize)]
pub(crate) struct SkillInput {
    #[serde(alias = "skill")]
    pub(crate) name: String,
    #[serde(alias = "arguments")]
    pub(crate) args: Option<String>,
    pub(crate) file: Option<String>,
}

#[derive(Deserialize)]
pub(crate) struct SearchInput {
    pub(crate) query: String,
}

pub(crate) fn describe_hits(hits: &[Hit]) -> String {
    const LONGEST: usize = 600;
    let lines = hits.iter().map(|Hit { skill, .. }| match skill.visibility {
        Visibility::NameOnly => format!("- {}\n", skill.name),
        _ => format!("- {}: {}\n", skill.name, inert(cut(&one_line(&skill.description), LONGEST))),
    });
    if hits.is_empty() {
        "No skill matches.".into()
    } else {
        lines.collect::<String>() + "Load one with the `skill` tool."
    }
}
