//! Codex's `agents/openai.yaml`, in which a skill's owner can hide it from the model.

use serde_json::Value;

use crate::entry::is_blank_or_comment;
use crate::{Limits, convert, yaml};

const KEY: &str = "allow_implicit_invocation";

/// Reads `policy.allow_implicit_invocation`. It is true when absent, and false when it is present
/// but cannot be read.
pub fn allows_implicit_invocation(policy_file: &[u8], limits: &Limits) -> bool {
    let text = crate::decode(policy_file);
    let mut lines = text.lines().filter(|line| !is_blank_or_comment(line));
    let Some((_, written)) = lines.find_map(|line| line.split_once(KEY)) else { return true };
    let value = match yaml::read_map(&text, limits) {
        Ok(map) => Value::Object(map).pointer(&format!("/policy/{KEY}")).cloned(),
        Err(_) => None,
    };
    let on_its_line = || written.split(|c: char| !c.is_alphanumeric()).find(|w| !w.is_empty());
    convert::as_flag(value.or_else(|| on_its_line().map(Value::from))) == Some(true)
}
