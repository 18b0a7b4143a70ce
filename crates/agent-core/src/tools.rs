//! The tools that a session gives the model. They are the same whatever the catalog holds, so a
//! change of skills never spoils the prompt cache.

use discovery_tracker::{ModelAccess, describe};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};
use skill_search::Hit;
use skill_types::Visibility;

use crate::options::Options;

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

/// The dialect of JSON Schema in which a tool's input is described. No one schema suits all APIs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum SchemaStyle {
    /// Optional properties are left out of `required`, and no others are allowed.
    #[default]
    Standard,
    /// For OpenAI's `strict: true`: every property is required, and an optional one may be `null`.
    OpenaiStrict,
    /// For Gemini's `parameters`, which refuses `additionalProperties`.
    Gemini,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Tool {
    Skill,
    Search,
    Script,
}

impl Tool {
    pub(crate) fn all(options: &Options) -> impl Iterator<Item = Self> + use<> {
        let tools = [
            (Self::Skill, options.skill_tool),
            (Self::Search, options.search_tool),
            (Self::Script, options.script_tool),
        ];
        tools.into_iter().filter(|(_, is_on)| *is_on).map(|(tool, _)| tool)
    }

    pub(crate) fn named(name: &str, options: &Options) -> Option<Self> {
        Self::all(options).find(|tool| tool.name() == name)
    }

    fn name(self) -> &'static str {
        match self {
            Self::Skill => "skill",
            Self::Search => "search_skills",
            Self::Script => "run_skill_script",
        }
    }

    pub(crate) fn definition(self, options: &Options, style: SchemaStyle) -> ToolDefinition {
        let text = |description| json!({"type": "string", "description": description});
        let name = ("name", text("The skill's name, exactly as announced."));
        let (description, input_schema) = match self {
            Self::Skill => (
                "Loads a skill: instructions for one kind of task. Available skills are announced in \
                 <system-reminder> messages, and the user may name one as /name. When a skill fits the \
                 task, load it before you start and follow it.",
                schema(
                    style,
                    vec![name],
                    vec![
                        ("args", text("Arguments for the skill, if it takes any.")),
                        (
                            "file",
                            text(
                                "For a skill that is already loaded: one of its files to read instead, by its relative path.",
                            ),
                        ),
                    ],
                ),
            ),
            Self::Search => (
                if options.skill_tool {
                    "Finds skills for a task, including those that were not announced or not described. \
                     Returns the best matches; load one with the `skill` tool."
                } else {
                    "Finds skills for a task, including those that were not announced or not described. \
                     Returns the best matches, each with the path of a file to read."
                },
                schema(style, vec![("query", text("The task, in a sentence."))], Vec::new()),
            ),
            Self::Script => (
                "Runs one of the scripts of a skill that is already loaded, and returns what it printed.",
                schema(
                    style,
                    vec![
                        name,
                        ("script", text("The script's relative path among the skill's files.")),
                    ],
                    vec![(
                        "args",
                        json!({"type": "array", "items": {"type": "string"}, "description": "Its arguments, each as one item and without shell quoting."}),
                    )],
                ),
            ),
        };
        ToolDefinition { name: self.name(), description, input_schema }
    }
}

fn schema(style: SchemaStyle, needed: Vec<(&str, Value)>, optional: Vec<(&str, Value)>) -> Value {
    let mut required: Vec<&str> = needed.iter().map(|(name, _)| *name).collect();
    let mut properties: Map<_, _> =
        needed.into_iter().map(|(name, it)| (name.into(), it)).collect();
    for (name, mut property) in optional {
        if style == SchemaStyle::OpenaiStrict {
            property["type"] = json!([property["type"], "null"]);
            required.push(name);
        }
        properties.insert(name.into(), property);
    }
    let mut schema = json!({"type": "object", "properties": properties, "required": required});
    if style != SchemaStyle::Gemini {
        schema["additionalProperties"] = false.into();
    }
    schema
}

/// The input of the `skill` tool, for a host that serves the tool itself, as with
/// [`Library::render`](crate::Library::render).
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[non_exhaustive]
pub struct SkillInput {
    /// The skill's name, as the model wrote it.
    #[serde(alias = "skill")]
    pub name: String,
    /// The arguments for the skill.
    #[serde(alias = "arguments")]
    pub args: Option<String>,
    /// One of the skill's files, to read instead. Models send an empty one for none.
    pub file: Option<String>,
}

/// The input of the `search_skills` tool.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[non_exhaustive]
pub struct SearchInput {
    /// The task, in the model's words.
    pub query: String,
}

#[derive(Deserialize)]
pub(crate) struct ScriptInput {
    #[serde(alias = "skill")]
    pub(crate) name: String,
    pub(crate) script: String,
    #[serde(alias = "arguments")]
    pub(crate) args: Option<Vec<String>>,
}

pub(crate) fn describe_hits(hits: &[Hit], model_access: &ModelAccess) -> String {
    /// Holds nearly every description whole, and keeps twenty hits to a few thousand tokens.
    const MAX_DESCRIPTION_BYTES: usize = 1024;
    if hits.is_empty() {
        return "No skill matches.".into();
    }
    let mut text = String::new();
    for Hit { skill, .. } in hits {
        text.extend(["- ", skill.name.as_str()]);
        if skill.visibility != Visibility::NameOnly {
            text.extend([": ", &describe(skill, MAX_DESCRIPTION_BYTES)]);
        }
        if !model_access.has_skill_tool
            && let Some(path) = model_access.path_of(skill)
        {
            text.extend([" (", &path, ")"]);
        }
        text.push('\n');
    }
    let by_path = "To use one, read the whole file at its path.";
    text + if model_access.has_skill_tool { "Load one with the `skill` tool." } else { by_path }
}
