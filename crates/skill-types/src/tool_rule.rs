//! Entries of `allowed-tools` and `disallowed-tools`.

use std::fmt;
use std::str::FromStr;

use compact_str::CompactString;
use serde::{Deserialize, Serialize};

use crate::PathPattern;

/// `Tool` or `Tool(specifier)`, as its author wrote it.
///
/// ```
/// use skill_types::ToolRule;
///
/// let rules: Vec<ToolRule> = ToolRule::parse_list("Bash(git add *), Read").flatten().collect();
/// assert_eq!((rules[0].tool(), rules[0].specifier()), ("Bash", Some("git add *")));
/// assert_eq!((rules[1].tool(), rules[1].specifier()), ("Read", None));
/// ```
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema), schemars(with = "String"))]
#[serde(try_from = "String")]
pub struct ToolRule(CompactString);

/// Text that is neither `Tool` nor `Tool(specifier)`.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("`{0}` is neither `Tool` nor `Tool(specifier)`")]
pub struct InvalidToolRule(String);

impl ToolRule {
    /// Reads rules separated by commas or white space. Neither separates inside parentheses.
    pub fn parse_list(text: &str) -> impl Iterator<Item = Result<Self, InvalidToolRule>> {
        let is_separator = |c: char| matches!(c, ',' | '，' | '、') || c.is_whitespace();
        let mut rest = text;
        std::iter::from_fn(move || {
            rest = rest.trim_start_matches(is_separator);
            // Most rules are a bare name, and this is on the path to the first reminder.
            let (name, after) =
                rest.split_at(rest.bytes().take_while(u8::is_ascii_alphabetic).count());
            if !name.is_empty() && (after.is_empty() || after.starts_with(',')) {
                rest = after;
                return Some(Ok(Self(name.into())));
            }
            let mut depth = 0_usize;
            let mut chars = rest.char_indices();
            let end = loop {
                match chars.next() {
                    None => break rest.len(),
                    Some((_, '(')) => depth += 1,
                    Some((_, ')')) => depth = depth.saturating_sub(1),
                    // `Bash (git *)` must not fall apart into an unrestricted `Bash`.
                    Some((at, c)) if depth == 0 && is_separator(c) => {
                        if c != ' ' || !rest[at..].trim_start_matches(' ').starts_with('(') {
                            break at;
                        }
                        chars.by_ref().find(|&(_, c)| c == '(');
                        depth = 1;
                    }
                    Some(_) => {}
                }
            };
            let (rule, after) = rest.split_at(end);
            rest = after;
            (!rule.is_empty()).then(|| rule.parse())
        })
    }

    /// The tool's name, which may hold a `*`.
    pub fn tool(&self) -> &str {
        self.0.split('(').next().unwrap_or_default().trim_end()
    }

    /// The text between the parentheses.
    pub fn specifier(&self) -> Option<&str> {
        self.0.split_once('(')?.1.strip_suffix(')').map(str::trim)
    }

    /// The specifier as a pattern, if the tool is one whose rules name paths.
    pub fn path_pattern(&self) -> Option<PathPattern> {
        const FILE_TOOLS: [&str; 7] =
            ["Read", "Edit", "Write", "MultiEdit", "NotebookEdit", "Grep", "Glob"];
        let specifier = self.specifier()?;
        let names_paths = FILE_TOOLS.iter().any(|tool| tool.eq_ignore_ascii_case(self.tool()));
        names_paths.then(|| specifier.into())
    }

    /// The whole rule.
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl InvalidToolRule {
    /// The text that was refused.
    pub fn text(&self) -> &str {
        &self.0
    }

    /// The rule for the whole tool that the text seems to name. A denial that cannot be read
    /// becomes this, so that damage lifts no restriction.
    pub fn whole_tool(&self) -> Option<ToolRule> {
        self.0
            .split(['(', ')', '[', ']', '"', '\'', ';', '|', '`'])
            .find_map(|part| part.parse().ok())
    }
}

impl FromStr for ToolRule {
    type Err = InvalidToolRule;

    fn from_str(text: &str) -> Result<Self, InvalidToolRule> {
        let text = text.trim();
        let is_name =
            |c: char| c.is_alphanumeric() || matches!(c, '_' | '-' | '*' | '.' | ':' | '/');
        let rest = text.trim_start_matches(is_name);
        let is_enclosed = || rest.trim_start().starts_with('(') && rest.ends_with(')');
        if rest.len() < text.len() && (rest.is_empty() || is_enclosed()) {
            Ok(Self(text.into()))
        } else {
            Err(InvalidToolRule(text.to_owned()))
        }
    }
}

impl TryFrom<String> for ToolRule {
    type Error = InvalidToolRule;

    fn try_from(text: String) -> Result<Self, InvalidToolRule> {
        text.parse()
    }
}

impl fmt::Display for ToolRule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}
