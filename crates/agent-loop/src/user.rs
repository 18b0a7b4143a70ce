//! The person at the terminal.

use std::io;
use std::path::Path;

use agent_core::{ApprovalRequest, ToolCall};

pub(crate) fn next_line() -> io::Result<Option<String>> {
    io::stdin().lines().next().transpose()
}

pub(crate) fn approves(request: &ApprovalRequest) -> io::Result<bool> {
    let wanted = serde_json::json!(request.wanted);
    agrees(&format!(
        "The skill {} needs approval, because {}: {wanted}",
        request.skill, request.reason
    ))
}

/// The agent's own rule for what no grant covers: reading the project needs no question.
pub(crate) fn allows(call: &ToolCall) -> io::Result<bool> {
    let project = Path::new(".").canonicalize()?;
    let is_inside =
        |path: &str| Path::new(path).canonicalize().is_ok_and(|real| real.starts_with(&project));
    if call.name == "read_file" && call.input["path"].as_str().is_some_and(is_inside) {
        return Ok(true);
    }
    agrees(&format!("The model wants to call {} with {}", call.name, call.input))
}

fn agrees(question: &str) -> io::Result<bool> {
    // The text comes from a skill or the model, and must not steer the terminal.
    eprintln!("{} [y/n]", question.escape_debug().to_string().replace("\\\"", "\""));
    Ok(next_line()?.is_some_and(|answer| answer.trim().eq_ignore_ascii_case("y")))
}
