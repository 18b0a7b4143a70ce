//! The formats in which other agents keep their commands.

use serde::Serialize;
use skill_support::markdown::{Snippet, gemini_snippets, snippets};

/// Whose rules a file's placeholders and snippets follow.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Dialect {
    /// Markdown with `$ARGUMENTS`, `$1` and `` !`command` ``.
    #[default]
    Usual,
    /// Gemini CLI's TOML, with `{{args}}`, `!{command}` and `@{path}` and nothing else.
    Gemini,
    /// The usual, with `$NAME` for an argument `NAME=value`, and `$$` for a dollar sign.
    Codex,
    /// The usual, with `${input:name}`.
    Copilot,
    /// The usual, where the highest `$N` takes the remaining words, and `subtask` forks.
    OpenCode,
}

impl Dialect {
    /// The shell snippets that would run when a body in this dialect is loaded, in order.
    pub fn snippets(self, body: &str) -> Vec<Snippet<'_>> {
        match self {
            Self::Gemini => gemini_snippets(body),
            _ => snippets(body).collect(),
        }
    }
}
