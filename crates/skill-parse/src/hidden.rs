//! Diagnostics for the characters in a file that a person would not see.

use skill_types::text::hidden_characters;
use skill_types::{Code, Diagnostic};

use crate::Parsed;

/// No one reads more diagnostics of one kind than this.
const MAX_LINES: usize = 50;

/// A warning for each line of the file that holds hidden characters, for the first 50.
pub fn check_hidden(parsed: &Parsed<'_>) -> Vec<Diagnostic> {
    let diagnostic = |(index, line): (usize, &str)| {
        let mut hidden = hidden_characters(line);
        let first = u32::from(hidden.next()?.1);
        let message = match hidden.count() {
            0 => format!("the line holds the hidden character U+{first:04X}"),
            more => {
                format!("the line holds {} hidden characters, the first U+{first:04X}", more + 1)
            }
        };
        Some(Diagnostic::new(Code::HiddenCharacters, message).on_line(index + 1))
    };
    let lines = parsed.text().lines().enumerate();
    let mut diagnostics: Vec<_> = lines.filter_map(diagnostic).take(MAX_LINES).collect();
    // YAML can also spell them as escapes, which no line shows as characters.
    let when_to_use = parsed.frontmatter.fields.when_to_use.as_deref().unwrap_or_default();
    let is_in_listing = hidden_characters(&parsed.description())
        .chain(hidden_characters(when_to_use))
        .next()
        .is_some();
    if diagnostics.is_empty() && is_in_listing {
        let message = "the description holds hidden characters, written as escapes";
        diagnostics.push(Diagnostic::new(Code::HiddenCharacters, message).on_line(1));
    }
    diagnostics
}
