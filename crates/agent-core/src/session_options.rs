//! What one session has of its own.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use discovery_tracker::{Budget, Filter};
use skill_policy::{ApprovalId, ToolMap};
use skill_support::fs::real_path;
use skill_support::path::normalize;
use skill_types::{Authority, NamePattern, PathMap, SkillInfo, SkillName, SkillScope, ToolRule};

use crate::callbacks::{Approver, AsyncApprover};
use crate::environment::EnvironmentOptions;
use crate::error::Error;
use crate::options::{Options, Snippets, malformed_denials};
use crate::snapshot::Snapshot;
use crate::source::Source;
use crate::source::attached::Attached;
use crate::source::listing::SourceSkills;
use crate::source::memory::Skill;
use crate::system::System;

/// Options for one session and its subagents. Set the fields you need on the default, which leaves
/// everything as the library's [`Options`] have it.
///
/// A saved state does not hold them: give them again to the session that restores it.
#[derive(Clone, Default)]
#[non_exhaustive]
pub struct SessionOptions {
    /// `${SESSION_ID}`, which is otherwise made up.
    pub id: Option<String>,
    /// The host's own name for the session, which its async approver, runner and sources are told.
    pub name: Option<String>,
    /// If set, only the skills whose listed names fit one of these exist for the session.
    pub only: Option<Vec<NamePattern>>,
    /// Skills that fit one of these by any name (listed, unqualified, or their folder's) do not
    /// exist for the session.
    pub except: Vec<NamePattern>,
    /// Skills for which this returns false do not exist for the session. It is called often, and
    /// must always answer the same for a skill.
    pub filter: Option<Filter>,
    /// Skills that only this session has, whatever the three above say. Each takes the place of a
    /// shared skill of the same name, unless that is a managed one.
    pub skills: Vec<Skill>,
    /// Makes `skills` [untrusted](Authority::Untrusted), under the label `local`. Set it if the
    /// host's users write them, and must not run commands or register hooks unasked.
    pub skills_are_untrusted: bool,
    /// Denials that hold beside the library's.
    pub deny: Vec<ToolRule>,
    /// The ids of requests that the user has approved for good. They are not asked again.
    pub approved: Vec<ApprovalId>,
    /// The size of a reminder. It outranks the settings.
    pub budget: Option<Budget>,
    /// Entries that are laid over the library's [`Options::tools`].
    pub tools: Option<ToolMap>,
    /// Where relative paths start and commands run. Outside the library's project it is the root
    /// for gates and rules too. With `paths` it is the model's path, and must be absolute.
    pub cwd: Option<PathBuf>,
    /// As [`Options::paths`].
    pub paths: Option<PathMap>,
    /// As [`Options::system`].
    pub system: Option<System>,
    /// If this or `async_approver` is set, the two take the place of both of the library's.
    pub approver: Option<Arc<dyn Approver>>,
    /// See `approver`.
    pub async_approver: Option<Arc<dyn AsyncApprover>>,
    /// The session's own runner, with its bounds.
    pub snippets: Option<Snippets>,
    /// Runs no snippet and no script.
    pub no_snippets: bool,
    /// Makes no suggestions.
    pub no_suggestions: bool,
    /// As [`Options::forks`].
    pub forks: Option<bool>,
    /// As [`Options::skill_tool`].
    pub skill_tool: Option<bool>,
    /// As [`Options::search_tool`].
    pub search_tool: Option<bool>,
    /// As [`Options::script_tool`].
    pub script_tool: Option<bool>,
    /// As [`Options::expansion`].
    pub expansion: Option<skill_expand::Limits>,
    /// As [`Options::plugin_options`].
    pub plugin_options: Option<BTreeMap<String, BTreeMap<String, String>>>,
}

impl fmt::Debug for SessionOptions {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut options = f.debug_struct("SessionOptions");
        options.field("name", &self.name).field("only", &self.only).field("except", &self.except);
        options.field("deny", &self.deny).field("cwd", &self.cwd).finish_non_exhaustive()
    }
}

/// A session's options, checked and laid over its library's. Its subagents share them.
pub(crate) struct ResolvedOptions {
    pub(crate) options: Arc<Options>,
    pub(crate) environment_options: EnvironmentOptions,
    pub(crate) filter: Option<Filter>,
    pub(crate) private: Option<Private>,
    pub(crate) budget: Option<Budget>,
    pub(crate) approved: BTreeSet<ApprovalId>,
    pub(crate) id: Option<String>,
    pub(crate) name: Option<String>,
}

/// The skills of one session. Their label is a scope's, which no other source may have.
pub(crate) struct Private {
    pub(crate) source: Arc<Attached>,
    pub(crate) listed: SourceSkills,
}

impl ResolvedOptions {
    pub(crate) fn of_library(options: &Arc<Options>) -> Self {
        let environment_options = EnvironmentOptions::of(options);

        let options = Arc::clone(options);
        Self {
            options,
            environment_options,
            filter: None,
            private: None,
            budget: None,
            approved: BTreeSet::new(),
            id: None,
            name: None,
        }
    }

    pub(crate) fn new(
        mut own: SessionOptions,
        library: &Options,
        snapshot: &Snapshot,
    ) -> Result<Self, Error> {
        if let Some(diagnostic) = malformed_denials(&own.deny).first() {
            return Err(Error::InvalidOption(format!("`deny`: {}", diagnostic.message)));
        }
        if let Some(paths) = &mut own.paths {
            check_paths(paths)?;
            *paths = EnvironmentOptions::with_real(paths, &snapshot.scan);
        }
        let options = merge_options(&mut own, library.clone());
        let is_local = options.paths.is_none() && snapshot.scan.has_disk();
        let cwd = own.cwd.map(|cwd| checked_cwd(&cwd, is_local, snapshot)).transpose()?;
        let authority =
            if own.skills_are_untrusted { Authority::Untrusted } else { Authority::Host };
        Ok(Self {
            environment_options: EnvironmentOptions {
                cwd,
                deny: own.deny.into(),
                ..EnvironmentOptions::of(&options)
            },
            filter: filter_of(own.only, own.except, own.filter),
            private: private(own.skills, authority, snapshot)?,
            options: options.into(),
            budget: own.budget,
            approved: own.approved.into_iter().collect(),
            id: own.id,
            name: own.name,
        })
    }

    /// The source of private skills, if it has this label.
    pub(crate) fn private_source(&self, label: &SkillName) -> Option<&Private> {
        self.private.as_ref().filter(|private| private.source.label == *label)
    }
}

impl fmt::Debug for ResolvedOptions {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ResolvedOptions").field("name", &self.name).finish_non_exhaustive()
    }
}

fn merge_options(own: &mut SessionOptions, mut options: Options) -> Options {
    options.tools.extend(own.tools.take().unwrap_or_default());
    if own.approver.is_some() || own.async_approver.is_some() {
        (options.approver, options.async_approver) =
            (own.approver.take(), own.async_approver.take());
    }
    options.snippets =
        if own.no_snippets { None } else { own.snippets.take().or(options.snippets) };
    if own.no_suggestions {
        options.suggestion_deadline = None;
    }
    options.paths = own.paths.take().or(options.paths);
    options.system = own.system.take().unwrap_or(options.system);
    options.forks = own.forks.unwrap_or(options.forks);
    options.skill_tool = own.skill_tool.unwrap_or(options.skill_tool);
    options.search_tool = own.search_tool.unwrap_or(options.search_tool);
    options.script_tool = own.script_tool.unwrap_or(options.script_tool);
    options.expansion = own.expansion.unwrap_or(options.expansion);
    options.plugin_options = own.plugin_options.take().unwrap_or(options.plugin_options);
    options
}

fn check_paths(paths: &PathMap) -> Result<(), Error> {
    let mut folders = paths.pairs().flat_map(|(on_host, for_model)| [on_host, for_model]);
    match folders.find(|folder| !folder.has_root()) {
        Some(folder) => Err(not_absolute("paths", folder)),
        None => Ok(()),
    }
}

fn checked_cwd(cwd: &Path, is_local: bool, snapshot: &Snapshot) -> Result<PathBuf, Error> {
    if !is_local {
        return if cwd.has_root() { Ok(normalize(cwd)) } else { Err(not_absolute("cwd", cwd)) };
    }
    let real = real_path(&snapshot.scan.project().cwd.join(cwd));
    if !real.is_dir() {
        return Err(Error::InvalidOption(format!("`cwd`: {} is not a folder", cwd.display())));
    }
    Ok(real)
}

fn not_absolute(option: &str, path: &Path) -> Error {
    Error::InvalidOption(format!("`{option}`: `{}` is not an absolute path", path.display()))
}

/// One filter from the three options. In doubt `only` admits less and `except` excludes more, as
/// grants and denials do.
fn filter_of(
    only: Option<Vec<NamePattern>>,
    except: Vec<NamePattern>,
    filter: Option<Filter>,
) -> Option<Filter> {
    if only.is_none() && except.is_empty() {
        return filter;
    }
    let is_excepted = move |skill: &SkillInfo| {
        except.iter().any(|pattern| {
            let is_qualified = |name: &&SkillName| name.as_str().as_bytes().contains(&b':');
            pattern.matches_any_name_of(skill)
                || skill.names().filter(is_qualified).any(|name| pattern.matches(name.bare()))
        })
    };
    Some(Arc::new(move |skill: &SkillInfo| {
        only.as_ref().is_none_or(|only| only.iter().any(|it| it.matches_skill(skill, &skill.name)))
            && !is_excepted(skill)
            && filter.as_ref().is_none_or(|filter| filter(skill))
    }))
}

fn private(
    skills: Vec<Skill>,
    authority: Authority,
    snapshot: &Snapshot,
) -> Result<Option<Private>, Error> {
    if skills.is_empty() {
        return Ok(None);
    }
    let source = Source::skills(skills).with_authority(authority).with_scope(SkillScope::Local);
    let source = Arc::new(Attached::new(SkillScope::Local.into(), source));
    let listed = source.list_now(&snapshot.limits).unwrap_or_default();
    match listed.diagnostics.first() {
        Some(diagnostic) => Err(Error::InvalidOption(format!("`skills`: {diagnostic}"))),
        None => Ok(Some(Private { source, listed })),
    }
}
