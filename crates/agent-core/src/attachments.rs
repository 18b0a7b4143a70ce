//! The files that come with a loaded skill: its resource list, and what its `@path`s attach.

use std::path::{Path, PathBuf};

use skill_discovery::{list_skill_files, real_path};
use skill_policy::RuleList;
use skill_types::SkillInfo;

use crate::fetched::Fetched;
use crate::snapshot::Snapshot;

const MOST_FILES: usize = 40;

/// Leaves out every file that a denial or a withdrawal covers.
pub(crate) struct Attachments<'a> {
    pub(crate) skill: &'a SkillInfo,
    pub(crate) snapshot: &'a Snapshot,
    pub(crate) withdrawn: &'a [&'a RuleList],
}

impl Attachments<'_> {
    /// Some of the files beside the skill's own, relative to its folder.
    pub(crate) fn resources(&self, fetched: &Fetched) -> Vec<String> {
        let mut files = match fetched.remote() {
            Some(remote) => remote.files.iter().take(MOST_FILES).cloned().collect(),
            None => list_skill_files(self.skill, MOST_FILES),
        };
        if self.snapshot.policy.has_denials(self.withdrawn) {
            let folder = self.skill.location.file().and_then(Path::parent).unwrap_or(Path::new(""));
            files.retain(|file| self.may_read(&folder.join(file)));
        }
        files
    }

    /// The real paths of the `@path` mentions. A skill must not get `@~/.ssh/id_rsa` attached, so
    /// only its own files count, its plugin's, and those of a trusted project.
    pub(crate) fn references(&self, mentions: &[String], folder: &Path) -> Vec<PathBuf> {
        let scan = &self.snapshot.scan;
        if mentions.is_empty() || scan.is_synced(self.skill) {
            return Vec::new();
        }
        let project = scan.project();
        let holds_home = scan.home().is_some_and(|home| home.starts_with(&project.root));
        let within = [
            Some(folder),
            self.skill.origin.plugin.as_ref().map(|plugin| &*plugin.root),
            (scan.is_trusted() && !holds_home).then_some(&*project.root),
        ];
        let resolve = |mention: &String| {
            let candidates = [folder, &project.cwd].map(|base| base.join(mention));
            let path = candidates.into_iter().find(|path| path.is_file())?;
            let real = real_path(&path);
            let is_within = within.iter().flatten().any(|place| real.starts_with(place));
            (is_within && self.may_read(&path)).then_some(real)
        };
        mentions.iter().filter_map(resolve).collect()
    }

    fn may_read(&self, path: &Path) -> bool {
        self.snapshot.forbids_reading(path, self.withdrawn).is_none()
    }
}
