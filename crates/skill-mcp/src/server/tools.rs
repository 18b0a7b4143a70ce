//! The tools, for clients that do not know the extension. They never vary with the catalog.

use std::path::PathBuf;

use agent_core::{
    Error, Invoker, Restriction, SearchInput, SkillInput, ToolCall, ToolDefinition, ToolResult,
    Touch, blocking,
};
use rmcp::ErrorData;
use rmcp::model::{CallToolResult, ContentBlock, JsonObject, Tool, ToolAnnotations};
use serde::Deserialize;
use serde_json::{Value, json};
use skill_support::sync::lock;
use skill_support::text::truncate;
use skill_types::text::escape_for_model;

use super::Server;

const SKILL: &str = "skill";
const SEARCH: &str = "search_skills";
const MAX_PATHS: usize = 64;

/// The input of one of a session's tools, with the files that the client is working on.
#[derive(Deserialize)]
struct WithPaths<Input> {
    #[serde(flatten)]
    input: Input,
    paths: Option<Vec<PathBuf>>,
}

impl Server {
    /// A session's tools, reworded for a server that announces nothing and remembers no load.
    pub(super) fn list_tools(&self) -> Vec<Tool> {
        // Some clients pass on no instructions, so the tools must lead to the skills by themselves.
        let about_skill = if self.can_search {
            "Loads a skill: instructions for one kind of task. Find skills with `search_skills`. \
             When one fits the task, load it before you start and follow it."
        } else {
            "Loads a skill: instructions for one kind of task. An empty name lists the skills. \
             When one fits the task, load it before you start and follow it."
        };
        let about_search = "Finds skills (instructions for one kind of task), including those that are \
            not listed or not described. Search before you start a task, and load a match with the \
            `skill` tool.";
        let about_file = ("file", "One of the skill's files, to read instead.");
        let about_query =
            ("query", "The task, in a sentence. Leave it empty for the current list.");
        let reworded = |definition: ToolDefinition| match definition.name {
            SKILL => Some(tool(definition, about_skill, about_file)),
            SEARCH => Some(tool(definition, about_search, about_query)),
            _ => None,
        };
        self.library
            .blocking_session()
            .tool_definitions()
            .into_iter()
            .filter_map(reworded)
            .collect()
    }

    pub(super) fn call_tool(
        &self,
        name: &str,
        input: JsonObject,
    ) -> Result<CallToolResult, ErrorData> {
        let invalid = |error| error_text(format!("the input of `{name}` is wrong: {error}"));
        let input = Value::Object(input);
        let outcome = match name {
            SKILL => WithPaths::deserialize(input).map_err(invalid).and_then(|it| self.load(it)),
            SEARCH if self.can_search => {
                WithPaths::deserialize(input).map_err(invalid).and_then(|it| self.search(it))
            }
            _ => {
                let message = format!("there is no tool named `{}`", truncate(name, 200));
                return Err(ErrorData::invalid_params(message, None));
            }
        };
        Ok(match outcome {
            Ok(text) => CallToolResult::success(vec![ContentBlock::text(text)]),
            Err(text) => CallToolResult::error(vec![ContentBlock::text(text)]),
        })
    }

    fn load(&self, WithPaths { input, paths }: WithPaths<SkillInput>) -> Result<String, String> {
        let session = self.session_with(paths)?;
        if input.name.trim().is_empty() {
            return Ok(listing(&session));
        }
        // Loading is what decides whether the model may have the skill, and so its files.
        let text = session.render(&input.name, &input.args.unwrap_or_default(), Invoker::Model);
        let text = text.map_err(|error| match error {
            Error::NotAllowed { why: Restriction::Gated, .. } => {
                error_text(format!("{error}. Name that file in `paths`, on each call."))
            }
            _ => error_text(error),
        })?;
        let file = input.file.filter(|file| !file.is_empty());
        let Some((file, skill)) = file.zip(session.skill(&input.name)) else { return Ok(text) };
        let bytes = self.read_file(skill, file.trim_start_matches("./"), &self.skills());
        let file = truncate(&file, 200);
        let missing = || error_text(format!("`{file}` is not among the skill's files"));
        let bytes = bytes.map_err(error_text)?.ok_or_else(missing)?;
        match skill_parse::decode(&bytes) {
            text if text.contains('\0') => Err(error_text(format!("`{file}` is not text"))),
            text => Ok(escape_for_model(&text).into_owned()),
        }
    }

    fn search(&self, WithPaths { input, paths }: WithPaths<SearchInput>) -> Result<String, String> {
        let mut session = self.session_with(paths)?;
        if input.query.trim().is_empty() {
            return Ok(listing(&session));
        }
        let call = ToolCall::new(SEARCH, json!({"query": input.query}));
        let result = session.call_tool(&call).unwrap_or_default();
        self.report_new_index_diagnostics();
        outcome(result)
    }

    fn report_new_index_diagnostics(&self) {
        let diagnostics = self.library.index_status().diagnostics;
        let mut reported = lock(&self.index_diagnostics);
        for diagnostic in diagnostics.iter().filter(|diagnostic| !reported.contains(diagnostic)) {
            (self.report)(diagnostic);
        }
        *reported = diagnostics;
    }

    /// A session for one request, with the gates open that these paths match.
    fn session_with(&self, paths: Option<Vec<PathBuf>>) -> Result<blocking::Session, String> {
        let paths = paths.unwrap_or_default();
        if paths.len() > MAX_PATHS {
            return Err(error_text(format!("`paths` takes at most {MAX_PATHS} files")));
        }
        let mut session = self.library.blocking_session();
        let touches: Vec<_> = paths.into_iter().map(|path| Touch::new(path, false)).collect();
        if !touches.is_empty() {
            // Only the gates are wanted, and no reminder.
            session.set_concise(true);
            drop(session.touched(&touches));
        }
        Ok(session)
    }
}

/// The definition with another description, another for one of its properties, and `paths` added.
fn tool(
    definition: ToolDefinition,
    description: &'static str,
    (property, about_property): (&str, &str),
) -> Tool {
    let mut schema = definition.input_schema;
    schema["properties"][property]["description"] = about_property.into();
    // The server sees none of the client's other tool calls, so this is what opens gates.
    schema["properties"]["paths"] = json!({
        "type": "array",
        "items": {"type": "string"},
        "maxItems": MAX_PATHS,
        "description": "The project's files that you are working on, from its root. Some skills are available only with a matching file.",
    });
    Tool::new(definition.name, description, schema.as_object().cloned().unwrap_or_default())
        .with_annotations(ToolAnnotations::new().read_only(true).open_world(false))
}

fn listing(session: &blocking::Session) -> String {
    match session.listing() {
        Some(listing) => listing,
        None if session.library().scan().withheld.is_empty() => "No skill is available.".into(),
        None => {
            "No skill is available. The user has not trusted this project, which has some.".into()
        }
    }
}

fn outcome(result: ToolResult) -> Result<String, String> {
    if result.error.is_some() { Err(result.content) } else { Ok(result.content) }
}

fn error_text(what: impl std::fmt::Display) -> String {
    escape_for_model(&format!("Error: {what}")).into_owned()
}
