//! What sessions see of a library at one moment.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use discovery_tracker::Roster;
use skill_discovery::{Discovery, Limits, Scan, VendorRules};
use skill_policy::{Action, FileSystem, Places, Policy, RuleList};
use skill_types::{Hook, SkillInfo, SkillScope, ToolRule};

/// The skills, with the restrictions that hold for them.
#[derive(Clone, Debug)]
pub(crate) struct Snapshot {
    pub(crate) scan: Scan,
    pub(crate) roster: Roster,
    pub(crate) limits: Limits,
    pub(crate) policy: Arc<Policy>,
}

impl Snapshot {
    pub(crate) fn new(discovery: &Discovery, roster: Roster, deny: RuleList) -> Self {
        let scan = discovery.scan().clone();
        let lists = |files: &[VendorRules]| {
            let list = |file: &VendorRules| match (RuleList::from(file.rules.clone()), &file.root) {
                (list, Some(root)) => list.rooted_at(root.clone()),
                (list, None) => list,
            };
            files.iter().map(list).collect()
        };
        let mut policy = Policy::default();
        policy.deny = deny;
        policy.vendor_deny = lists(&scan.restrictions().deny);
        policy.vendor_ask = lists(&scan.restrictions().ask);
        policy.protected = scan.settings_files().to_vec();
        // The home folder is the user's own, and no project.
        policy.is_untrusted = !scan.is_trusted() && scan.home() != Some(&scan.project().root);
        Self { scan, roster, limits: discovery.config().limits, policy: policy.into() }
    }

    pub(crate) fn places(&self) -> Places<'_> {
        let project = self.scan.project();
        Places { cwd: &project.cwd, project: &project.root, home: self.scan.home(), files: &Disk }
    }

    pub(crate) fn forbids_reading(&self, path: &Path, withdrawn: &[&RuleList]) -> Option<ToolRule> {
        self.policy.forbids(&Action::read(&path.to_string_lossy()), withdrawn, &self.places())
    }

    pub(crate) fn forbids_loading(
        &self,
        skill: &SkillInfo,
        withdrawn: &[&RuleList],
    ) -> Option<ToolRule> {
        let names = [skill.name.as_str(), skill.folder_name.as_str(), &skill.display_name];
        self.policy.forbids(&Action::load_skill(names), withdrawn, &self.places())
    }

    pub(crate) fn forbids_hook(&self, hook: &Hook) -> Option<HooksForbidden> {
        if self.scan.restrictions().hooks_off {
            return Some(HooksForbidden::TurnedOff);
        }
        self.policy.forbids_hook(hook, &self.places()).map(HooksForbidden::Rule)
    }

    /// Why the skill may run no snippet at all, for the model to read.
    pub(crate) fn forbids_snippets(&self, skill: &SkillInfo) -> Option<&'static str> {
        let is_exempt = skill.origin.managed || skill.scope == SkillScope::Bundled;
        if self.scan.restrictions().snippets_off && !is_exempt {
            Some("the settings turn snippets off")
        } else if self.scan.is_synced(skill) {
            Some("a synced skill runs no commands")
        } else {
            None
        }
    }
}

/// Why a skill's hooks are not handed to the host.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum HooksForbidden {
    /// Another agent's settings turn hooks off.
    TurnedOff,
    /// This denial, the host's or another agent's, forbids the command of one of them.
    Rule(ToolRule),
}

/// This machine's files.
struct Disk;

impl FileSystem for Disk {
    fn read_link(&self, path: &Path) -> Option<PathBuf> {
        path.read_link().ok()
    }

    fn exists(&self, path: &Path) -> bool {
        path.symlink_metadata().is_ok()
    }

    fn list(&self, folder: &Path, most: usize) -> Vec<OsString> {
        let entries = folder.read_dir().into_iter().flatten().flatten();
        entries.take(most).map(|entry| entry.file_name()).collect()
    }
}
