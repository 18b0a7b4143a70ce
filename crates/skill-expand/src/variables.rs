//! The values of `${…}` and `{baseDir}`.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::fmt;
use std::path::{Path, PathBuf};

use skill_support::path::to_forward_slashes;
use skill_types::{Dialect, Effort, PathMap, SkillInfo, ToolRule};

/// What the host knows that a body can ask for. A variable without a value stays as written.
#[derive(Clone, Default)]
#[non_exhaustive]
pub struct Variables {
    /// `${SESSION_ID}` and `${CLAUDE_SESSION_ID}`.
    pub session_id: Option<String>,
    /// `${CLAUDE_PROJECT_DIR}`.
    pub project_dir: Option<PathBuf>,
    /// `${CLAUDE_EFFORT}`, unless the skill sets its own.
    pub effort: Option<Effort>,
    /// `${user_config.KEY}`, by plugin and then by key. Leave secrets out.
    pub plugin_options: BTreeMap<String, BTreeMap<String, String>>,
    /// Set for a model whose files are elsewhere. The folders of skills and plugins are mapped by
    /// it, and `project_dir` is taken as it is.
    pub paths: Option<PathMap>,
}

/// Leaves out the values of the plugins' options, in case a secret is among them.
impl fmt::Debug for Variables {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut variables = f.debug_struct("Variables");
        variables.field("session_id", &self.session_id).field("project_dir", &self.project_dir);
        variables.field("effort", &self.effort).finish_non_exhaustive()
    }
}

/// The variable with which `text` begins, and its length.
pub(crate) fn variable_at(text: &str) -> Option<(&str, usize)> {
    const MAX_BYTES: usize = 96;
    if text.starts_with("{baseDir}") {
        return Some(("SKILL_DIR", "{baseDir}".len()));
    }
    let inside = text.strip_prefix("${")?;
    let is_name = |byte: &u8| byte.is_ascii_alphanumeric() || b"_.-".contains(byte);
    let len = inside.bytes().take(MAX_BYTES).take_while(is_name).count();
    inside[len..].starts_with('}').then(|| (&inside[..len], len + 3))
}

/// Stands for a folder that the model does not have. Left as written, the variable would be empty
/// in a shell, and `${CLAUDE_PLUGIN_ROOT}/tmp` would be `/tmp`.
const UNAVAILABLE_FOLDER: &str = "unavailable://plugin";

impl Variables {
    /// The skill's folder as the model is told it. Without one this is `skill://NAME`, from which
    /// the `skill` tool reads.
    pub fn base_directory<'a>(&self, skill: &'a SkillInfo) -> Cow<'a, str> {
        let folder = skill.shown_folder(self.paths.as_ref());
        folder.unwrap_or_else(|| format!("skill://{}", skill.name).into())
    }

    pub(crate) fn get<'a>(&'a self, name: &str, skill: &'a SkillInfo) -> Option<Cow<'a, str>> {
        let plugin = skill.origin.plugin.as_ref();
        // An untrusted skill is told nothing about this machine or session.
        let own = skill.untrusted_source().is_none().then_some(self);
        let shown = |folder: &'a Path| match &self.paths {
            None => to_forward_slashes(folder),
            Some(paths) => match paths.to_model(folder) {
                Some(mapped) => to_forward_slashes(&mapped).into_owned().into(),
                None => UNAVAILABLE_FOLDER.into(),
            },
        };
        match name {
            "SKILL_DIR" | "CLAUDE_SKILL_DIR" => Some(match (skill.location.file(), &self.paths) {
                (Some(file), None) => to_forward_slashes(file.parent().unwrap_or(file)),
                _ => self.base_directory(skill),
            }),
            "SESSION_ID" | "CLAUDE_SESSION_ID" => own?.session_id.as_deref().map(Cow::from),
            "workspaceFolder" if skill.dialect == Dialect::Copilot => {
                self.get("CLAUDE_PROJECT_DIR", skill)
            }
            "CLAUDE_PROJECT_DIR" => own?.project_dir.as_deref().map(to_forward_slashes),
            "CLAUDE_EFFORT" => {
                skill.fields.effort.or(self.effort).map(|effort| effort.as_str().into())
            }
            "CLAUDE_PLUGIN_ROOT" | "GROK_PLUGIN_ROOT" => Some(shown(&plugin?.root)),
            "CLAUDE_PLUGIN_DATA" | "GROK_PLUGIN_DATA" => plugin?.data.as_deref().map(shown),
            _ => {
                let key = name.strip_prefix("user_config.")?;
                self.plugin_options.get(plugin?.name.as_str())?.get(key).map(Cow::from)
            }
        }
    }

    /// The variables for folders that have a value, for a command's environment.
    pub(crate) fn folders(&self, skill: &SkillInfo) -> impl Iterator<Item = (String, String)> {
        const FOLDERS: [&str; 7] = [
            "SKILL_DIR",
            "CLAUDE_SKILL_DIR",
            "CLAUDE_PROJECT_DIR",
            "CLAUDE_PLUGIN_ROOT",
            "CLAUDE_PLUGIN_DATA",
            "GROK_PLUGIN_ROOT",
            "GROK_PLUGIN_DATA",
        ];
        FOLDERS.into_iter().filter_map(|name| self.entry(name, skill))
    }

    /// What a snippet finds in its environment. An approval covers that, so what differs between
    /// sessions is there only if the command names it.
    pub(crate) fn environment(&self, skill: &SkillInfo, command: &str) -> Vec<(String, String)> {
        let per_session = ["SESSION_ID", "CLAUDE_SESSION_ID", "CLAUDE_EFFORT"].into_iter();
        let named = per_session.filter(|name| command.contains(name));
        self.folders(skill).chain(named.filter_map(|name| self.entry(name, skill))).collect()
    }

    fn entry(&self, name: &str, skill: &SkillInfo) -> Option<(String, String)> {
        Some((name.to_owned(), self.get(name, skill)?.into_owned()))
    }

    /// Rules with their variables filled in, as in `Bash(${CLAUDE_SKILL_DIR}/run.sh *)`.
    pub fn fill_rules(&self, rules: &[ToolRule], skill: &SkillInfo) -> Vec<ToolRule> {
        rules.iter().map(|rule| self.fill_rule(rule, skill)).collect()
    }

    fn fill_rule(&self, rule: &ToolRule, skill: &SkillInfo) -> ToolRule {
        let mut filled = String::new();
        let mut rest = rule.as_str();
        while let Some(at) = rest.find(['$', '{']) {
            let found = variable_at(&rest[at..])
                .and_then(|(name, len)| Some((self.get(name, skill)?, len)));
            // A `*` in a folder's name must not become a wildcard.
            let (value, len) = found
                .filter(|(value, _)| !value.contains('*'))
                .unwrap_or((rest[at..=at].into(), 1));
            filled.push_str(&rest[..at]);
            // In a path rule, one slash starts at the project, and two make the path absolute.
            if filled.ends_with('(') && value.starts_with('/') && rule.path_pattern().is_some() {
                filled.push('/');
            }
            filled.push_str(&value);
            rest = &rest[at + len..];
        }
        if filled.is_empty() {
            rule.clone()
        } else {
            (filled + rest).parse().unwrap_or_else(|_| rule.clone())
        }
    }
}
