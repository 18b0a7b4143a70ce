//! From a call to what it does.

use std::collections::BTreeMap;

use serde_json::Value;

use super::action::{Action, Line};
use super::call::ToolCall;
use super::known::{self, Access};
use super::patch::patched_paths;

/// Which tools touch files, run commands or start subagents.
///
/// The default knows the tools of Claude Code, Grok Build, Codex, Gemini CLI, OpenCode and
/// deepagents, and the editors of Anthropic's and OpenAI's APIs. What a host inserts comes first.
///
/// ```
/// use skill_policy::{Access, ToolCall, ToolMap};
///
/// let mut tools = ToolMap::default();
/// tools.insert("run", Access::Shell, "process.argv");
/// tools.insert_when("file", ("mode", "get"), Access::Read, "name");
/// tools.insert("file", Access::Write, "name");
///
/// let call = ToolCall::new("file", serde_json::json!({"mode": "get", "name": "a.rs"}));
/// assert_eq!(tools.action(&call).access(), Some(Access::Read));
/// ```
#[derive(Clone, Debug, Default)]
pub struct ToolMap {
    mappings: BTreeMap<String, Vec<Mapping>>,
    /// The shells of which the host has said whether they touch files.
    touches: BTreeMap<String, bool>,
}

#[derive(Clone, Debug)]
struct Mapping {
    /// A field, and the text that it must have.
    condition: Option<(String, String)>,
    access: Access,
    field: String,
}

impl ToolMap {
    /// Maps a tool of the host's. `field` holds a path, a list of paths, a patch, a command line or
    /// an array of a program and its arguments. Dots name a nested field, and pass through lists.
    pub fn insert(&mut self, tool: &str, access: Access, field: &str) {
        self.add(tool, Mapping { condition: None, access, field: field.to_owned() });
    }

    /// Maps those calls of a tool in which one field has a given text, for a tool that reads or
    /// writes according to that field. It outranks [`insert`](Self::insert).
    pub fn insert_when(
        &mut self,
        tool: &str,
        condition: (&str, &str),
        access: Access,
        field: &str,
    ) {
        let condition = Some((condition.0.to_owned(), condition.1.to_owned()));
        self.add(tool, Mapping { condition, access, field: field.to_owned() });
    }

    /// Says whether a shell stands in for file tools, and so touches the literal paths that its
    /// commands plainly read, list or write. By default only Codex's shells do.
    pub fn set_touches(&mut self, tool: &str, touches: bool) {
        self.touches.insert(tool.to_owned(), touches);
    }

    /// Adds another map's entries, which replace any for the same tools.
    pub fn extend(&mut self, other: Self) {
        self.mappings.extend(other.mappings);
        self.touches.extend(other.touches);
    }

    fn add(&mut self, tool: &str, mapping: Mapping) {
        let mappings = self.mappings.entry(tool.to_owned()).or_default();
        mappings.retain(|earlier| earlier.condition != mapping.condition);
        mappings.push(mapping);
        mappings.sort_by_key(|mapping| mapping.condition.is_none());
    }

    /// What a call does. Of an unknown tool, this is what the usual keys of its input suggest.
    pub fn action<'a>(&self, call: &'a ToolCall) -> Action<'a> {
        let input = &call.input;
        let mut action = Action::new(&call.name, input);
        let applies = |mapping: &&Mapping| {
            mapping.condition.as_ref().is_none_or(|(field, text)| {
                values_at(input, field).iter().any(|value| value.as_str() == Some(text))
            })
        };
        let own = self.mappings.get(&call.name);
        let by_default = || own.is_none() && known::stands_in_for_file_tools(&call.name);
        action.shell_touches = self.touches.get(&call.name).copied().unwrap_or_else(by_default);
        if let Some(mapping) = own.and_then(|mappings| mappings.iter().find(applies)) {
            action.access = Some(mapping.access);
            add_fields(&mut action, mapping.access, &[&mapping.field]);
            return action;
        }
        let selector = input.get("command").and_then(Value::as_str);
        action.access = known::access_of(&call.name, selector).filter(|_| own.is_none());
        match action.access {
            Some(access) => add_known_fields(&mut action, access),
            None => {
                for access in [Access::Read, Access::Shell, Access::Fetch] {
                    add_fields(&mut action, access, access.usual_fields());
                }
                for mapping in own.into_iter().flatten() {
                    add_fields(&mut action, mapping.access, &[&mapping.field]);
                }
            }
        }
        action
    }
}

/// Reads every usual field, and not just the first, so that a harmless value in one cannot get a
/// call granted whose tool acts on another.
fn add_known_fields(action: &mut Action<'_>, access: Access) {
    let input = action.input;
    add_fields(action, access, access.usual_fields());
    action.may_be_virtual = known::may_take_virtual_paths(action.tool);
    match access {
        Access::Read => action.globs = texts_in(values_at(input, "include")),
        Access::Search => {
            action.filters =
                texts_in([values_at(input, "glob"), values_at(input, "include")].concat());
        }
        Access::Find => action.filters = texts_in(values_at(input, "pattern")),
        Access::Patch => action.paths.extend(texts_in(values_at(input, "operation.path"))),
        _ => {}
    }
}

fn add_fields(action: &mut Action<'_>, access: Access, fields: &[&str]) {
    let input = action.input;
    let mut values: Vec<&Value> = fields.iter().flat_map(|field| values_at(input, field)).collect();
    // Some APIs pass a tool's only input as free text.
    if !input.is_object() && action.access.is_some() {
        values.push(input);
    }
    match access {
        Access::Shell | Access::PowerShell => {
            action.lines.extend(values.into_iter().filter_map(line_in));
        }
        Access::Patch => action.paths.extend(texts_in(values).into_iter().flat_map(patched_paths)),
        Access::Fetch | Access::Agent | Access::Skill => action.names.extend(texts_in(values)),
        _ => action.paths.extend(texts_in(values)),
    }
}

/// The values of a field such as `edits.path`. A key that holds the dot itself comes first.
fn values_at<'a>(input: &'a Value, field: &str) -> Vec<&'a Value> {
    if let Some(value) = input.get(field) {
        return vec![value];
    }
    let Some((outer, inner)) = field.split_once('.') else { return Vec::new() };
    input.get(outer).into_iter().flat_map(items).flat_map(|item| values_at(item, inner)).collect()
}

fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice)
}

fn texts_in(values: Vec<&Value>) -> Vec<&str> {
    values.into_iter().flat_map(items).filter_map(Value::as_str).collect()
}

fn line_in(value: &Value) -> Option<Line<'_>> {
    match value {
        Value::Null => None,
        Value::String(text) => Some(Line::Text(text)),
        Value::Array(words) => {
            let argv: Option<Vec<_>> = words.iter().map(Value::as_str).collect();
            Some(argv.map_or(Line::Unreadable, Line::Argv))
        }
        _ => Some(Line::Unreadable),
    }
}
