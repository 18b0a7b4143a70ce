//! The agent's own tools: `read_file` and `bash`.

use std::process::{Command, Stdio};

use agent_core::{ToolCall, Verdict};
use anyhow::{Context, Result, bail};
use genai::chat::Tool;
use serde_json::json;

pub(crate) fn definitions() -> [Tool; 2] {
    let tools = [("read_file", "Reads a file.", "path"), ("bash", "Runs a command.", "command")];
    tools.map(|(name, description, field)| {
        let schema = json!({"type": "object", "properties": {field: {"type": "string"}}, "required": [field]});
        Tool::new(name).with_description(description).with_schema(schema)
    })
}

pub(crate) fn run(call: &mut ToolCall) -> String {
    try_run(call).unwrap_or_else(|error| {
        call.failed = true;
        format!("Error: {error}")
    })
}

pub(crate) fn refuse(call: &mut ToolCall, verdict: &Verdict) -> String {
    call.failed = true;
    match verdict {
        Verdict::Denied(rule) => format!("Error: the rule `{rule}` forbids it."),
        _ => "Error: the user declined it.".to_owned(),
    }
}

fn try_run(call: &ToolCall) -> Result<String> {
    let field =
        |name: &str| call.input[name].as_str().with_context(|| format!("`{name}` is missing"));
    match &*call.name {
        "read_file" => Ok(std::fs::read_to_string(field("path")?)?),
        "bash" => {
            let output = Command::new("bash")
                .args(["-c", field("command")?])
                .stdin(Stdio::null())
                .output()?;
            Ok(String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned())
        }
        other => bail!("there is no tool named `{other}`"),
    }
}
