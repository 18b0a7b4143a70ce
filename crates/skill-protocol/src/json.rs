//! Reading and writing the JSON values that hosts hand over.

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::answer::Failure;

/// Reads options, and names the one that is wrong.
pub(crate) fn options_from<T: DeserializeOwned>(json: &[u8]) -> Result<T, Failure> {
    let mut reader = serde_json::Deserializer::from_slice(json);
    serde_path_to_error::deserialize(&mut reader).map_err(|error| {
        let cause = error.inner().to_string();
        // The caller never saw the JSON, so a place in it would only puzzle.
        let cause = cause.rsplit_once(" at line ").map_or(&*cause, |(cause, _)| cause);
        Failure::invalid_option(format!("`{}`: {cause}", error.path()))
    })
}

/// Reads a saved state, given as a JSON value or as the text of one.
pub(crate) fn state_from<T: DeserializeOwned>(state: Value) -> Result<T, Failure> {
    let state = match state {
        Value::String(text) => serde_json::from_str(&text),
        value => serde_json::from_value(value),
    };
    state.map_err(|error| Failure::new("invalid-state", format!("`state`: {error}")))
}

/// A value that cannot be written, such as one with a path that is not UTF-8, becomes a failure.
pub(crate) fn to_json(value: &impl Serialize) -> String {
    serde_json::to_string(value).unwrap_or_else(|error| {
        let failure = Failure::new("invalid-state", error);
        serde_json::json!({"messages": [], "effects": [], "error": failure}).to_string()
    })
}
