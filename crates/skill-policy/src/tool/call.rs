//! One call of a tool, as a model made it.

use serde::{Deserialize, Serialize};
use serde_json::Value;

/// One call of any tool.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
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

    /// Says whether the call failed.
    #[must_use]
    pub fn with_failed(self, failed: bool) -> Self {
        Self { failed, ..self }
    }
}

fn unwrapped(input: Value) -> Value {
    input.as_str().and_then(|text| serde_json::from_str(text).ok()).map_or(input, Value::Object)
}

fn deserialize_input<'de, D: serde::Deserializer<'de>>(deserializer: D) -> Result<Value, D::Error> {
    Value::deserialize(deserializer).map(unwrapped)
}
