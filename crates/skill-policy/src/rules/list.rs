//! A list of tool rules, prepared for matching.

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use serde::{Deserialize, Serialize};
use skill_support::text::matches_wildcard;
use skill_types::ToolRule;

use super::path::PathRule;
use super::text::CommandPattern;
use crate::shell::canonical_name;
use crate::tool::Action;

/// The rules of one source, such as a skill or a settings file. Each pattern is compiled once, and
/// clones share that work. A `!` pattern takes back only what its own list said.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(from = "Vec<ToolRule>", into = "Vec<ToolRule>")]
pub struct RuleList {
    pub(super) rules: Arc<[Rule]>,
    pub(super) root: Option<Arc<Path>>,
}

impl RuleList {
    /// Makes the list's `/x` patterns start at this folder, in place of the project's root.
    #[must_use]
    pub fn rooted_at(self, folder: PathBuf) -> Self {
        Self { root: Some(folder.into()), ..self }
    }

    /// The rules, as they were written.
    pub fn iter(&self) -> impl Iterator<Item = &ToolRule> {
        self.rules.iter().map(|rule| &rule.written)
    }

    /// Whether there is no rule.
    pub fn is_empty(&self) -> bool {
        self.rules.is_empty()
    }
}

impl FromIterator<ToolRule> for RuleList {
    fn from_iter<I: IntoIterator<Item = ToolRule>>(rules: I) -> Self {
        Self { rules: rules.into_iter().map(Rule::new).collect(), root: None }
    }
}

impl From<Vec<ToolRule>> for RuleList {
    fn from(rules: Vec<ToolRule>) -> Self {
        rules.into_iter().collect()
    }
}

impl From<RuleList> for Vec<ToolRule> {
    fn from(list: RuleList) -> Self {
        list.iter().cloned().collect()
    }
}

impl PartialEq for RuleList {
    fn eq(&self, other: &Self) -> bool {
        self.iter().eq(other.iter()) && self.root == other.root
    }
}

impl fmt::Debug for RuleList {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.iter()).finish()
    }
}

/// One rule. Its specifier is a command, a path or a name according to the tool that it meets, so
/// each reading is compiled when it is first needed.
pub(super) struct Rule {
    pub(super) written: ToolRule,
    tool: Box<str>,
    /// `None` for a rule that is for the whole tool.
    pub(super) specifier: Option<Box<str>>,
    as_bash: OnceLock<CommandPattern>,
    as_powershell: OnceLock<CommandPattern>,
    as_granted_path: OnceLock<PathRule>,
    as_denied_path: OnceLock<PathRule>,
}

impl Rule {
    fn new(written: ToolRule) -> Self {
        let specifier = written.specifier().filter(|specifier| *specifier != "*").map(Box::from);
        Self {
            tool: written.tool().into(),
            written,
            specifier,
            as_bash: OnceLock::new(),
            as_powershell: OnceLock::new(),
            as_granted_path: OnceLock::new(),
            as_denied_path: OnceLock::new(),
        }
    }

    pub(super) fn is_for(&self, tools: &[&str]) -> bool {
        tools.iter().any(|tool| self.tool.eq_ignore_ascii_case(tool))
    }

    /// Whether the rule names the action's tool, its kind or its MCP server.
    pub(super) fn names_tool(&self, action: &Action<'_>) -> bool {
        let (own, tool) = (&*self.tool, action.tool);
        let kinds = action.access.map_or(&[][..], |access| access.rule_names());
        if self.is_for(kinds) || self.is_for(&[tool]) {
            return true;
        }
        if own.starts_with("mcp__") || own.contains('*') {
            let is_server = own.matches("__").count() == 1
                && tool.strip_prefix(own).is_some_and(|rest| rest.starts_with("__"));
            return is_server || [tool].iter().chain(kinds).any(|name| matches_wildcard(own, name));
        }
        // `WebSearch` is also the rule for `web_search`.
        let letters =
            tool.bytes().filter(|byte| *byte != b'_').map(|byte| byte.to_ascii_lowercase());
        letters.eq(own.bytes().map(|byte| byte.to_ascii_lowercase()))
    }

    /// A wildcard in the tool's name grants only among the tools of one MCP server.
    pub(super) fn can_grant(&self) -> bool {
        let Some((start, _)) = self.tool.split_once('*') else { return true };
        start.starts_with("mcp__") && start.matches("__").count() > 1
    }

    pub(super) fn bash(&self) -> Option<&CommandPattern> {
        let specifier = self.specifier.as_ref()?;
        Some(self.as_bash.get_or_init(|| CommandPattern::new(specifier)))
    }

    /// In lower case, and with the cmdlet in place of an alias.
    pub(super) fn powershell(&self) -> Option<&CommandPattern> {
        let text = self.bash()?.as_str();
        let (program, rest) = text.split_at(text.find(' ').unwrap_or(text.len()));
        let canonical = || CommandPattern::new(&(canonical_name(program) + &rest.to_lowercase()));
        Some(self.as_powershell.get_or_init(canonical))
    }

    pub(super) fn granted_path(&self) -> Option<&PathRule> {
        let specifier = self.specifier.as_ref()?;
        Some(self.as_granted_path.get_or_init(|| PathRule::granting(specifier)))
    }

    pub(super) fn denied_path(&self) -> Option<&PathRule> {
        let specifier = self.specifier.as_ref()?;
        Some(self.as_denied_path.get_or_init(|| PathRule::denying(specifier)))
    }
}
