//! How a host wants its sessions to behave.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use discovery_tracker::Budget;
use skill_expand::{Job, Runner, SystemRunner};
use skill_policy::ToolMap;
use skill_search::Ranker;
use skill_types::{Code, Diagnostic, PathMap, ToolRule};

use crate::callbacks::{Approver, AsyncApprover, AsyncRunner};
use crate::system::System;

/// Options for all the sessions of a [`Library`](crate::Library). Set the fields you need on the
/// default, which is safe. One session can have [its own](crate::SessionOptions).
#[derive(Clone)]
#[non_exhaustive]
pub struct Options {
    /// The size of a reminder. A `budget` in the settings replaces the size, but not a counter.
    pub budget: Budget,
    /// Which of the host's tools touch files or run commands.
    pub tools: ToolMap,
    /// Rules that no grant or approval overrides: for tool calls, snippets, hooks and attached files.
    pub deny: Vec<ToolRule>,
    /// Answers requests for approval at once. Without one, they come back as effects.
    pub approver: Option<Arc<dyn Approver>>,
    /// Is asked about whatever `approver` has not approved.
    pub async_approver: Option<Arc<dyn AsyncApprover>>,
    /// Set it if the model's files are not on this disk. The model is then shown only the paths
    /// that are mapped, this disk is never asked about a path in a tool call, and commands run
    /// only through a runner of the host's.
    pub paths: Option<PathMap>,
    /// The model's system, against which skills' requirements are judged.
    pub system: System,
    /// How shell snippets and scripts run. `None` runs none.
    pub snippets: Option<Snippets>,
    /// Whether the host starts a subagent for a [`Fork`](crate::Fork). If not, a `context: fork`
    /// skill loads like any other. Default: true.
    pub forks: bool,
    /// Bounds on one expansion.
    pub expansion: skill_expand::Limits,
    /// Values for `${user_config.KEY}`, by plugin and then by key. Leave secrets out.
    pub plugin_options: BTreeMap<String, BTreeMap<String, String>>,
    /// Whether the model has the `skill` tool. Without it, a listing gives each skill's path and
    /// tells the model to read that. Default: true.
    pub skill_tool: bool,
    /// Whether the model has the `run_skill_script` tool, which runs a script of a loaded skill
    /// under the same consent as a snippet. Default: false.
    pub script_tool: bool,
    /// Whether the model has the `search_skills` tool. Default: true.
    pub search_tool: bool,
    /// The longest that a user's message waits for bodies to be indexed, before names and
    /// descriptions answer. It does not start to wait for more than 1,500 skills a second. `None`
    /// turns suggestions off. Default: 2 s.
    pub suggestion_deadline: Option<Duration>,
    /// Ranks skills in place of the built-in index. It must serve this library alone.
    pub ranker: Option<Arc<dyn Ranker>>,
    /// Whether the embedding model that the settings name is downloaded if it is not in the cache.
    /// That happens in the background. Default: true.
    pub downloads_model: bool,
    /// Whether to follow changes on disk. Default: false.
    #[cfg(feature = "watch")]
    pub watch: bool,
    /// Proposes improvements to the project skill in use. Default: `None`, and no model is asked.
    #[cfg(feature = "improve")]
    pub improve: Option<Improver>,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            budget: Budget::default(),
            tools: ToolMap::default(),
            deny: Vec::new(),
            approver: None,
            async_approver: None,
            paths: None,
            system: System::default(),
            snippets: Some(Snippets::default()),
            forks: true,
            expansion: skill_expand::Limits::default(),
            plugin_options: BTreeMap::new(),
            skill_tool: true,
            script_tool: false,
            search_tool: true,
            suggestion_deadline: Some(Duration::from_secs(2)),
            ranker: None,
            downloads_model: true,
            #[cfg(feature = "watch")]
            watch: false,
            #[cfg(feature = "improve")]
            improve: None,
        }
    }
}

/// How the snippets that are allowed get run.
#[derive(Clone)]
#[non_exhaustive]
pub struct Snippets {
    /// Default: the system's shell.
    pub runner: Arc<dyn Runner>,
    /// If set, it takes the place of `runner`.
    pub async_runner: Option<Arc<dyn AsyncRunner>>,
    /// How long each snippet may run. Default: 30 s.
    pub timeout: Duration,
    /// How many bytes of each snippet's output to keep. Default: 30,000.
    pub output_bytes: usize,
}

impl Default for Snippets {
    fn default() -> Self {
        Self {
            runner: Arc::new(SystemRunner),
            async_runner: None,
            timeout: Job::DEFAULT_TIMEOUT,
            output_bytes: Job::DEFAULT_OUTPUT_BYTES,
        }
    }
}

impl Snippets {
    /// The default bounds, with an async runner.
    pub fn run_by(runner: Arc<dyn AsyncRunner>) -> Self {
        Self { async_runner: Some(runner), ..Self::default() }
    }

    pub(crate) fn runs_on_this_disk(&self) -> bool {
        self.async_runner.is_none() && self.runner.runs_on_this_disk()
    }
}

pub(crate) fn malformed_denials(deny: &[ToolRule]) -> Vec<Diagnostic> {
    let diagnostic = |rule: &ToolRule| {
        let invalid = rule.path_pattern()?.check().err()?;
        Some(Diagnostic::new(
            Code::InvalidPattern,
            format!("`{rule}` denies the whole tool: {invalid}"),
        ))
    };
    deny.iter().filter_map(diagnostic).collect()
}

impl fmt::Debug for Options {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut options = f.debug_struct("Options");
        options.field("budget", &self.budget).field("deny", &self.deny);
        options.field("snippets", &self.snippets).finish_non_exhaustive()
    }
}

impl fmt::Debug for Snippets {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Snippets").field("timeout", &self.timeout).finish_non_exhaustive()
    }
}

/// What [`Options::improve`] needs.
#[cfg(feature = "improve")]
#[derive(Clone)]
pub struct Improver {
    /// Reads the skill and the user's messages, on a thread of its own.
    pub model: Arc<dyn skill_improve::Model>,
    /// Writes what the user accepts, and can take it back.
    pub history: skill_improve::History,
}

#[cfg(feature = "improve")]
impl fmt::Debug for Improver {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Improver").field("history", &self.history).finish_non_exhaustive()
    }
}
