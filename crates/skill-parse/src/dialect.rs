//! Other agents' commands: what they have in place of frontmatter, and what their keys mean.

use serde::Deserialize;
use serde_json::Value;
use skill_support::markdown::braced;
use skill_types::{Code, Context, Diagnostic, Dialect, SkillFields};

use crate::block::line_at;
use crate::convert::as_flag;

#[derive(Deserialize)]
struct GeminiCommand {
    prompt: toml::Spanned<String>,
    description: Option<String>,
}

/// Writes one of Gemini CLI's TOML commands as frontmatter and a body, which is its `prompt` as it
/// stands. No other key is taken, so such a command has no grants.
///
/// # Errors
///
/// [`Code::InvalidCommand`], with its line, if it is not TOML, has no `prompt`, or leaves a `!{` open.
pub fn gemini_as_markdown(bytes: &[u8]) -> Result<Vec<u8>, Diagnostic> {
    let text = crate::decode(bytes);
    let invalid =
        |message: &str, line| Diagnostic::new(Code::InvalidCommand, message).on_line(line);
    let command: GeminiCommand = toml::from_str(&text).map_err(|error| {
        let message = format!("it is not a command in TOML: {}", error.message());
        invalid(&message, line_at(&text, error.span().map_or(0, |span| span.start)))
    })?;
    let (prompt, start) = (command.prompt.get_ref(), command.prompt.span().start);
    // TOML drops a line break right after the opening quotes.
    let starts_below = text[start..].trim_start_matches(['"', '\'']).starts_with('\n');
    let first_line = line_at(&text, start) + usize::from(starts_below);
    if prompt.trim().is_empty() {
        return Err(invalid("its `prompt` is empty", line_at(&text, start)));
    }
    if let Some(at) = braced(prompt, "!{").find_map(Result::err) {
        return Err(invalid("a `!{` is never closed", first_line + line_at(prompt, at) - 1));
    }
    // A JSON string is YAML too, once the characters that YAML takes for line breaks are gone.
    let description = command.description.unwrap_or_default();
    let description = description.replace(|c: char| c.is_control() || c.is_whitespace(), " ");
    Ok(format!("---\ndescription: {}\n---\n{prompt}", Value::from(description)).into_bytes())
}

/// Gives a command's fields the meaning that they have in its own agent.
pub fn apply_dialect(fields: &mut SkillFields, dialect: Dialect) {
    match dialect {
        Dialect::OpenCode => {
            // These two take over the conversation there, and all others are subagents.
            let is_subagent =
                fields.agent.as_deref().is_some_and(|it| !["build", "plan"].contains(&it));
            if as_flag(fields.extras.get().unknown.get("subtask").cloned()).unwrap_or(is_subagent) {
                fields.context = Context::Fork;
            }
        }
        // They name a mode and a model as its menus show them, which no other host knows.
        Dialect::Copilot => (fields.agent, fields.model) = (None, None),
        _ => {}
    }
}
