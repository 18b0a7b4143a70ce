//! Where one session's model works, and which restrictions hold there.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use discovery_tracker::{Filter, Workspace};
use serde::{Deserialize, Serialize};
use skill_discovery::{Programs, Scan};
use skill_expand::RefusalReason;
use skill_policy::{Action, FileSystem, NoFiles, PathContext, Policy, RuleList};
use skill_support::fs::real_path;
use skill_types::{Hook, PathMap, SkillInfo, SkillScope, ToolRule, Unmet};

use crate::model_files::{Disk, RemoteFiles};
use crate::options::Options;
use crate::snapshot::Snapshot;
use crate::system::System;

/// Stands for a home folder that is not known, so that `~/x` in a rule matches `~/x` in a call.
const UNKNOWN_HOME: &str = "/~";

/// The options of a session that say where its model works.
#[derive(Clone, Debug, Default)]
pub(crate) struct EnvironmentOptions {
    /// Absolute, and in the model's terms.
    pub(crate) cwd: Option<PathBuf>,
    pub(crate) paths: Option<PathMap>,
    pub(crate) deny: RuleList,
    pub(crate) system: Arc<System>,
}

impl EnvironmentOptions {
    pub(crate) fn of(options: &Options) -> Self {
        let (paths, system) = (options.paths.clone(), options.system.clone().into());
        Self { paths, system, ..Self::default() }
    }

    /// The map with each folder of this disk also under its real path, since a skill may be known
    /// by either.
    pub(crate) fn with_real(paths: &PathMap, scan: &Scan) -> PathMap {
        let mut pairs = Vec::new();
        for (on_host, for_model) in paths.pairs() {
            if scan.has_disk() {
                pairs.push((real_path(on_host), for_model));
            }
            pairs.push((on_host.to_owned(), for_model));
        }
        pairs.dedup();
        pairs.into_iter().collect()
    }
}

/// A snapshot as it applies to one session. Paths are in the model's terms unless they are said to
/// be on this disk.
#[derive(Debug)]
pub(crate) struct Environment {
    pub(crate) snapshot: Arc<Snapshot>,
    pub(crate) policy: Arc<Policy>,
    /// `None` if the model works elsewhere and the host has not said where.
    cwd: Option<PathBuf>,
    root: PathBuf,
    remote_files: Option<RemoteFiles>,
    system: Arc<System>,
}

impl Environment {
    pub(crate) fn new(snapshot: Arc<Snapshot>, own: &EnvironmentOptions) -> Self {
        let (scan, project) = (&snapshot.scan, snapshot.scan.project());
        let paths = if scan.has_disk() {
            own.paths.clone()
        } else {
            Some(own.paths.clone().unwrap_or_default())
        };
        let for_model = |path: &Path| match &paths {
            Some(paths) => paths.to_model(path),
            None => Some(path.to_owned()),
        };
        let cwd = own.cwd.clone().or_else(|| for_model(&project.cwd));
        let start = cwd.as_deref().unwrap_or(Path::new("/"));
        let project_root = for_model(&project.root).filter(|root| start.starts_with(root));
        let is_untrusted = match (&project_root, &paths) {
            (Some(_), _) => snapshot.policy.is_untrusted,
            // The user's stored trust is for one project, and says nothing of another folder.
            (None, None) => snapshot.policy.is_untrusted || scan.is_trust_stored(),
            (None, Some(paths)) => {
                // A server's own directory may well be `/`, which makes no sandbox its project.
                let on_host = paths.to_host(start).unwrap_or_else(|| start.to_owned());
                let is_project =
                    project.root.parent().is_some() && on_host.starts_with(&project.root);
                is_project && snapshot.policy.is_untrusted
            }
        };
        let root = project_root.unwrap_or_else(|| start.to_owned());

        let mut policy = Arc::clone(&snapshot.policy);
        if is_untrusted != policy.is_untrusted || !own.deny.is_empty() {
            let policy = Arc::make_mut(&mut policy);
            (policy.is_untrusted, policy.session_deny) = (is_untrusted, own.deny.clone());
        }
        let home = scan.home().map(|home| (home, Path::new(UNKNOWN_HOME)));
        let anchors = [(&*project.root, &*root)].into_iter().chain(home);
        let remote_files = paths.map(|paths| RemoteFiles { paths, anchors: anchors.collect() });
        Self { snapshot, policy, cwd, root, remote_files, system: Arc::clone(&own.system) }
    }

    /// Set if the model's files are not on this disk.
    pub(crate) fn paths(&self) -> Option<&PathMap> {
        self.remote_files.as_ref().map(|remote_files| &remote_files.paths)
    }

    /// Whether the model's files are on this disk.
    pub(crate) fn is_local(&self) -> bool {
        self.remote_files.is_none()
    }

    /// Where commands run.
    pub(crate) fn cwd(&self) -> &Path {
        self.cwd.as_deref().unwrap_or(Path::new("."))
    }

    /// For `${CLAUDE_PROJECT_DIR}`.
    pub(crate) fn project_dir(&self) -> &Path {
        if self.cwd.is_some() { &self.root } else { Path::new(".") }
    }

    pub(crate) fn path_context(&self) -> PathContext<'_> {
        match &self.remote_files {
            Some(remote_files) => self.path_context_with(remote_files),
            None => self.path_context_with(&Disk),
        }
    }

    pub(crate) fn path_context_with<'a>(&'a self, files: &'a dyn FileSystem) -> PathContext<'a> {
        let home =
            if self.is_local() { self.snapshot.scan.home() } else { Some(Path::new(UNKNOWN_HOME)) };
        PathContext::at(&self.root)
            .with_cwd(self.cwd.as_ref().unwrap_or(&self.root))
            .with_home(home)
            .with_files(files)
    }

    /// The path on this disk that one of the model's stands for, or else that path itself.
    pub(crate) fn to_host(&self, path: &Path) -> PathBuf {
        self.paths().and_then(|paths| paths.to_host(path)).unwrap_or_else(|| path.to_owned())
    }

    /// Gates are judged in this disk's terms, since a skill's patterns start at its own folder.
    pub(crate) fn workspace(&self) -> Workspace {
        Workspace::new(self.to_host(&self.root), self.to_host(self.path_context().cwd))
    }

    /// The rule against handing over a file of this disk, under its own path or the model's.
    pub(crate) fn forbids_reading(&self, path: &Path, withdrawn: &[&RuleList]) -> Option<ToolRule> {
        let forbids = |path: &Path, path_context: &PathContext<'_>| {
            self.policy.forbids(&Action::read(&path.to_string_lossy()), withdrawn, path_context)
        };
        let Some(paths) = self.paths() else { return forbids(path, &self.path_context()) };
        let (project, home) = (self.snapshot.scan.project(), self.snapshot.scan.home());
        let on_host =
            PathContext::at(&project.root).with_cwd(&project.cwd).with_home(home).with_files(&Disk);
        forbids(path, &on_host).or_else(|| forbids(&paths.to_model(path)?, &self.path_context()))
    }

    /// The rule against handing over a file of a skill that is not on this disk.
    pub(crate) fn forbids_reading_from(
        &self,
        skill: &SkillInfo,
        file: &str,
        withdrawn: &[&RuleList],
    ) -> Option<ToolRule> {
        let forbids = |path: &str| {
            self.policy.forbids(&Action::read(path), withdrawn, &self.path_context_with(&NoFiles))
        };
        forbids(file).or_else(|| forbids(&format!("{}/{file}", skill.shown_folder(None)?)))
    }

    pub(crate) fn forbids_loading(
        &self,
        skill: &SkillInfo,
        withdrawn: &[&RuleList],
    ) -> Option<ToolRule> {
        self.policy.forbids(&loading(skill), withdrawn, &self.path_context())
    }

    /// A filter for the skills that the denials of the host and of other agents forbid, if any rule
    /// is about skills.
    pub(crate) fn denied_skills(&self) -> Option<Filter> {
        let Policy { deny, session_deny, vendor_deny, .. } = &*self.policy;
        let mut rules =
            [deny, session_deny].into_iter().chain(vendor_deny).flat_map(RuleList::iter);
        if !rules.any(|rule| rule.tool().eq_ignore_ascii_case("Skill")) {
            return None;
        }
        let policy = Arc::clone(&self.policy);
        Some(Arc::new(move |skill| {
            policy.forbids(&loading(skill), &[], &PathContext::at("/")).is_some()
        }))
    }

    /// The first of the skill's requirements that the model's system does not meet.
    pub(crate) fn unmet(&self, skill: &SkillInfo) -> Option<Unmet> {
        self.system.unmet(skill, self.programs())
    }

    /// A filter for the skills with a requirement that the model's system does not meet.
    pub(crate) fn skills_with_unmet_requirements(&self) -> Filter {
        let (system, here) = (Arc::clone(&self.system), self.programs().cloned());
        Arc::new(move |skill| system.unmet(skill, here.as_ref()).is_some())
    }

    /// Whether denials or installed programs have changed since `older`, so that other skills may
    /// be hidden.
    pub(crate) fn hides_other_skills_than(&self, older: &Self) -> bool {
        let (new, old) = (&self.snapshot.scan, &older.snapshot.scan);
        new.restrictions().deny != old.restrictions().deny
            || new.programs().differ_from(old.programs())
    }

    fn programs(&self) -> Option<&Programs> {
        self.is_local().then(|| self.snapshot.scan.programs())
    }

    pub(crate) fn forbids_hook(&self, hook: &Hook) -> Option<HooksForbidden> {
        if self.snapshot.scan.restrictions().hooks_off {
            return Some(HooksForbidden::TurnedOff);
        }
        self.policy.forbids_hook(hook, &self.path_context()).map(HooksForbidden::Rule)
    }

    /// Why the skill may run no snippet at all, if that is so.
    pub(crate) fn forbids_snippets(&self, skill: &SkillInfo) -> Option<RefusalReason> {
        let scan = &self.snapshot.scan;
        let is_exempt = skill.origin.managed || skill.scope == SkillScope::Bundled;
        if scan.restrictions().snippets_off && !is_exempt {
            Some(RefusalReason::OffInSettings)
        } else if scan.is_synced(skill) {
            Some(RefusalReason::SyncedSkill)
        } else {
            None
        }
    }
}

fn loading(skill: &SkillInfo) -> Action<'_> {
    Action::load_skill([skill.name.as_str(), skill.folder_name.as_str(), &skill.display_name])
}

/// Why a skill's hooks are not handed to the host.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum HooksForbidden {
    /// Another agent's settings turn hooks off.
    TurnedOff,
    /// This denial, the host's or another agent's, forbids the command of one of them.
    Rule(ToolRule),
}
