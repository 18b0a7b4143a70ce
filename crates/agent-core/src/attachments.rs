//! The files that come with a loaded skill: its resource list, and what its `@path`s attach.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use discovery_tracker::{Tracker, Workspace};
use skill_discovery::{Resources, list_skill_files};
use skill_policy::RuleList;
use skill_support::fs::real_path;
use skill_types::{SkillInfo, SkillKind};

use crate::environment::Environment;
use crate::fetched::Fetched;

/// One more than an envelope lists, so that it can tell the model that there are more.
const MAX_FILES: usize = skill_expand::MAX_LISTED_FILES + 1;

/// Chooses the files that come with one load. It leaves out any that a denial or a withdrawal
/// covers, and any that belongs to another skill which the model may not load.
pub(crate) struct Attachments<'a> {
    pub(crate) skill: &'a SkillInfo,
    pub(crate) environment: &'a Environment,
    pub(crate) tracker: &'a Tracker,
    pub(crate) withdrawn: &'a [&'a RuleList],
}

impl Attachments<'_> {
    /// The files for the envelope's resource list, relative to the skill's folder.
    pub(crate) fn resources(&self, fetched: &Fetched) -> Vec<String> {
        let Self { skill, environment, withdrawn, .. } = *self;
        if let Some(remote) = fetched.remote() {
            let is_allowed =
                |file: &&String| environment.forbids_reading_from(skill, file, withdrawn).is_none();
            return remote.files.iter().take(MAX_FILES).filter(is_allowed).cloned().collect();
        }
        let mut files = list_skill_files(skill, MAX_FILES);
        if environment.policy.has_denials(withdrawn) || self.tracker.catalogs().is_filtered() {
            files.retain(|file| self.may_read(&self.folder().join(file)));
        }
        files
    }

    /// All the files of a skill on disk that the model may ask for.
    pub(crate) fn readable(&self) -> Resources {
        Resources::of(self.skill, 0, |file| !self.may_read(file))
    }

    /// The folder that the model may read without asking. `real` is the skill's on this disk.
    pub(crate) fn readable_dir(&self, real: Option<PathBuf>) -> Option<PathBuf> {
        if self.skill.kind != SkillKind::Skill || self.skill.untrusted_source().is_some() {
            return None;
        }
        let shown = || Some(PathBuf::from(&*self.skill.shown_folder(self.environment.paths())?));
        real.filter(|_| self.environment.is_local()).or_else(shown)
    }

    /// The real paths of the `@path` mentions, in the model's terms. A skill must not get
    /// `@~/.ssh/id_rsa` attached, so only its own files count, its plugin's, and those of a trusted
    /// project that is on this disk.
    pub(crate) fn references(&self, mentions: &[String], real_folder: &Path) -> Vec<PathBuf> {
        let (environment, scan) = (self.environment, &self.environment.snapshot.scan);
        if mentions.is_empty() || scan.is_synced(self.skill) {
            return Vec::new();
        }
        let project = environment.project_dir();
        let holds_home = scan.home().is_some_and(|home| home.starts_with(project));
        let is_trusted = scan.is_trusted() && !environment.policy.is_untrusted;
        let within = [
            Some(real_folder),
            self.skill.origin.plugin.as_ref().map(|plugin| &*plugin.root),
            (environment.is_local() && is_trusted && !holds_home).then_some(project),
        ];
        let is_within = |path: &Path| within.iter().flatten().any(|it| path.starts_with(it));
        let find = |mention: &String| {
            if environment.is_local() {
                return [real_folder, environment.cwd()]
                    .map(|it| it.join(mention))
                    .into_iter()
                    .find(|it| it.is_file());
            }
            // The model's files are elsewhere, so only the skill's own files can be looked up here.
            let path =
                Workspace::at(self.folder()).absolute(&environment.to_host(Path::new(mention)));
            ((is_within(&path) || path.starts_with(self.folder())) && path.is_file())
                .then_some(path)
        };
        let resolve = |mention: &String| {
            let path = find(mention)?;
            let real = Some(real_path(&path))
                .filter(|real| is_within(real) && self.may_attach(&path, real))?;
            match environment.paths() {
                Some(paths) => paths.to_model(&real).or_else(|| paths.to_model(&path)),
                None => Some(real),
            }
        };
        mentions.iter().filter_map(resolve).collect()
    }

    fn folder(&self) -> &Path {
        self.skill.location.file().and_then(Path::parent).unwrap_or(Path::new(""))
    }

    fn may_read(&self, path: &Path) -> bool {
        let is_hidden = |other: &Arc<SkillInfo>| !other.model_may_use() || !self.is_in_view(other);
        self.environment.forbids_reading(path, self.withdrawn).is_none()
            && !self.others_holding(path).any(is_hidden)
    }

    /// An author may attach the file of a skill that the model may not load, but not of one that
    /// does not exist for the session.
    fn may_attach(&self, path: &Path, real: &Path) -> bool {
        let mut others = self.others_holding(real).chain(self.others_holding(path));
        self.environment.forbids_reading(path, self.withdrawn).is_none()
            && (!self.tracker.catalogs().is_filtered() || others.all(|it| self.is_in_view(it)))
    }

    fn is_in_view(&self, skill: &SkillInfo) -> bool {
        self.tracker.catalogs().passes_filter(skill)
    }

    /// The other skills whose file this is. One skill may lie inside the folder of another.
    fn others_holding(&self, path: &Path) -> impl Iterator<Item = &Arc<SkillInfo>> {
        let below = path.ancestors().take_while(|part| !self.folder().starts_with(part));
        let holders = below.filter_map(|part| self.environment.snapshot.skill_at(part));
        holders.filter(|other| other.location != self.skill.location)
    }
}
