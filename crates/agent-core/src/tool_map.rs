//! What the host's tools do to files.

use std::borrow::Cow;
use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::patched_paths;

/// One call of any tool.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ToolCall {
    /// The tool's name.
    pub name: String,
    /// Its input.
    #[serde(default, deserialize_with = "deserialize_input")]
    pub input: Value,
    /// A call that failed touches nothing.
    #[serde(default, alias = "is_error")]
    pub failed: bool,
}

impl ToolCall {
    /// A call that has not failed. An input that is a string holding a JSON object, as some model
    /// APIs send it, is taken as that object.
    pub fn new(name: impl Into<String>, input: Value) -> Self {
        Self { name: name.into(), input: unwrapped(input), failed: false }
    }
}

fn unwrapped(input: Value) -> Value {
    input.as_str().and_then(|text| serde_json::from_str(text).ok()).map_or(input, Value::Object)
}

fn deserialize_input<'de, D: serde::Deserializer<'de>>(deserializer: D) -> Result<Value, D::Error> {
    Value::deserialize(deserializer).map(unwrapped)
}

/// What a tool does with the text in one field of its input.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Access {
    /// Reads the file. `Read` rules apply.
    Read,
    /// Lists the folder. `Read` rules apply.
    List,
    /// Changes the file. `Edit` rules apply.
    Edit,
    /// Creates or replaces the file. `Write` and `Edit` rules apply.
    Write,
    /// Applies the patch, touching each file in it. `Edit` rules apply.
    Patch,
    /// Runs the command line, and touches nothing. `Bash` rules apply.
    Shell,
}

/// Which tools touch files or run commands.
///
/// The default knows `read_file`, `list_dir`, `search_replace`, `write_file`, `apply_patch`, `bash`,
/// `Read`, `Edit`, `MultiEdit`, `Write`, `NotebookEdit` and `Bash`.
#[derive(Clone, Debug, Default)]
pub struct ToolMap(BTreeMap<String, (Access, String)>);

impl ToolMap {
    /// Maps a tool of the host's. `field` holds a path, a list of paths, a patch or a command.
    pub fn insert(&mut self, tool: &str, access: Access, field: &str) {
        self.0.insert(tool.to_owned(), (access, field.to_owned()));
    }

    /// What a call does, and to which paths or with which command.
    pub(crate) fn read<'a>(&self, call: &'a ToolCall) -> Option<(Access, Vec<Cow<'a, str>>)> {
        const PATH: &[&str] =
            &["path", "file_path", "target_file", "notebook_path", "target_directory", "dir_path"];
        let own = self.0.get(&call.name).map(|(access, field)| (*access, [&**field]));
        let (access, fields) = match (&own, &*call.name) {
            (Some((access, field)), _) => (*access, &field[..]),
            (_, "read_file" | "Read") => (Access::Read, PATH),
            (_, "list_dir") => (Access::List, PATH),
            (_, "search_replace" | "Edit" | "MultiEdit" | "NotebookEdit") => (Access::Edit, PATH),
            (_, "write_file" | "Write") => (Access::Write, PATH),
            (_, "apply_patch") => (Access::Patch, &["patch", "input"][..]),
            (_, "bash" | "Bash") => (Access::Shell, &["command"][..]),
            _ => return None,
        };
        // All the fields count, so that a decoy in one cannot vouch for another.
        let values = fields.iter().filter_map(|field| call.input.get(field)).chain([&call.input]);
        let values = values
            .flat_map(|value| value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice));
        let texts: Vec<&str> = values.filter_map(Value::as_str).collect();
        Some((
            access,
            match access {
                Access::Patch => texts.into_iter().flat_map(patched_paths).map(Cow::from).collect(),
                Access::Shell => {
                    Vec::from_iter((!texts.is_empty()).then(|| texts.join(" ").into()))
                }
                _ => texts.into_iter().map(Cow::from).collect(),
            },
        ))
    }
}
