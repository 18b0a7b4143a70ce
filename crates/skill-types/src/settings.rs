//! What users and projects can set, as a value that a host can embed in its own configuration.
//!
//! Discovery finds the files and acts on the paths, the vendors and `skills`. Each of the other
//! sections belongs to the crate that its type names.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::num::NonZero;
use std::path::PathBuf;

use serde::de::Error as _;
use serde::{Deserialize, Deserializer, Serialize};

use crate::{Code, NamePattern, SkillName, Visibility};

/// What a user or a project can set. Every field is optional.
///
/// In a path, `~` is the home folder, and a relative one starts at the project's root.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Settings {
    /// More places with skills: a folder of skills, one skill's folder, or a file. Relative ones,
    /// and all that a project names, need the project's trust.
    pub extra_paths: Vec<PathBuf>,
    /// Files and folders that are never loaded.
    pub ignored_paths: Vec<PathBuf>,
    /// More agents whose dot-folders are read, such as `codex`.
    pub extra_vendors: Vec<String>,
    /// Agents whose dot-folders are not read.
    pub ignored_vendors: Vec<String>,
    /// The size of the listing, for `agent-core`.
    pub budget: BudgetSettings,
    /// The state of skills, by a name or a pattern with `*`. Of several, the most hidden holds.
    #[serde(deserialize_with = "states")]
    #[cfg_attr(feature = "schema", schemars(with = "BTreeMap<String, Visibility>"))]
    pub skills: BTreeMap<NamePattern, Visibility>,
    /// MCP servers that supply skills, by label, for `skill-mcp`. A project cannot name any.
    pub mcp_servers: BTreeMap<SkillName, McpServer>,
    /// The model that proposes improvements, for the command. A project cannot name one.
    pub model: Option<ModelSettings>,
    /// How skills are searched, for `agent-core`. A project cannot set it.
    pub search: SearchSettings,
    /// What `skillgate check` fails on.
    pub check: CheckSettings,
}

/// The codes whose severity `skillgate check` overrides. One that is in both lists is denied.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct CheckSettings {
    /// These are not reported.
    #[cfg_attr(feature = "schema", schemars(with = "Vec<String>"))]
    pub allow: BTreeSet<Code>,
    /// These are errors.
    #[cfg_attr(feature = "schema", schemars(with = "Vec<String>"))]
    pub deny: BTreeSet<Code>,
}

fn states<'de, D: Deserializer<'de>>(
    deserializer: D,
) -> Result<BTreeMap<NamePattern, Visibility>, D::Error> {
    let written = BTreeMap::<String, Visibility>::deserialize(deserializer)?;
    let entry = |(key, state): (String, _)| {
        Ok((NamePattern::of_settings_key(&key).map_err(D::Error::custom)?, state))
    };
    written.into_iter().map(entry).collect()
}

/// How skills are searched. By default that goes by words alone.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct SearchSettings {
    /// An ONNX sentence-transformer: `owner/model` on the Hugging Face Hub, or a folder. A relative
    /// one starts at the home folder.
    pub model: Option<String>,
    /// The most cores that the model keeps busy. If the host and the user both set it, the lower
    /// number holds. Default: all, up to four.
    pub threads: Option<NonZero<usize>>,
}

/// The size of the listing: `tokens` if it is set, else 2% of `context_window`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct BudgetSettings {
    /// The model's context window, in tokens.
    pub context_window: Option<usize>,
    /// The listing's own size, in tokens.
    pub tokens: Option<usize>,
}

/// How to reach an MCP server: by `command` or by `url`.
#[derive(Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct McpServer {
    /// A program that speaks MCP on its standard streams.
    pub command: Option<String>,
    /// The program's arguments.
    pub args: Vec<String>,
    /// Added to the program's environment.
    pub env: BTreeMap<String, String>,
    /// Where the program starts. Default: the home folder, because launchers such as `npx` run
    /// code that they find in theirs, and a project may not be trusted.
    pub cwd: Option<PathBuf>,
    /// The address of a server that speaks streamable HTTP.
    pub url: Option<String>,
    /// Sent with each HTTP request.
    pub headers: BTreeMap<String, String>,
    /// The URIs of skills that the server has but does not list.
    pub skills: Vec<String>,
    /// Limits on its answers.
    pub limits: McpLimits,
}

/// Leaves out the arguments, the environment, the address and the headers, which may hold secrets.
impl fmt::Debug for McpServer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("McpServer").field("command", &self.command).finish_non_exhaustive()
    }
}

/// Bounds on one MCP server.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct McpLimits {
    /// The wait for one answer, starting the server included. A whole listing gets ten times as
    /// long. Default: 30.
    pub seconds: u32,
    /// The pages of one listing. Default: 1,000.
    pub pages: usize,
    /// All the pages of one listing together. Default: 256 MiB.
    pub listing_bytes: usize,
    /// One message. Default: 24 MiB, which holds a file of 16 MiB in Base64.
    pub message_bytes: usize,
}

impl Default for McpLimits {
    fn default() -> Self {
        Self { seconds: 30, pages: 1000, listing_bytes: 256 << 20, message_bytes: 24 << 20 }
    }
}

/// Which model to ask, and where.
#[derive(Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct ModelSettings {
    /// The provider, such as `openai`.
    pub provider: Option<String>,
    /// The model's name there.
    pub name: Option<String>,
    /// The address, if it is not the provider's own.
    pub address: Option<String>,
    /// The environment variable that holds the key.
    pub key_env: Option<String>,
}

/// Leaves out the address, which may hold a password or a key.
impl fmt::Debug for ModelSettings {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut model = f.debug_struct("ModelSettings");
        model.field("provider", &self.provider).field("name", &self.name).finish_non_exhaustive()
    }
}

impl Settings {
    /// Merges later settings into these. Lists add up, single values are replaced, and a skill that
    /// is hidden here stays at least as hidden.
    pub fn overlay(&mut self, other: Self) {
        self.extra_paths.extend(other.extra_paths);
        self.ignored_paths.extend(other.ignored_paths);
        self.extra_vendors.extend(other.extra_vendors);
        self.ignored_vendors.extend(other.ignored_vendors);
        if other.budget != BudgetSettings::default() {
            let context_window = other.budget.context_window.or(self.budget.context_window);
            self.budget = BudgetSettings { context_window, ..other.budget };
        }
        self.restrict(other.skills);
        self.mcp_servers.extend(other.mcp_servers);
        self.model = other.model.or(self.model.take());
        self.check.allow.extend(other.check.allow);
        self.check.deny.extend(other.check.deny);
        self.search.model = other.search.model.or(self.search.model.take());
        self.search.threads = other.search.threads.into_iter().chain(self.search.threads).min();
    }

    /// Adds states for skills. One that is hidden already stays at least as hidden.
    pub fn restrict(&mut self, states: impl IntoIterator<Item = (NamePattern, Visibility)>) {
        for (name, state) in states {
            let own = self.skills.entry(name).or_insert(state);
            if *own <= Visibility::On || state > *own {
                *own = state;
            }
        }
    }
}
