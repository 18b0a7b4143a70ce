//! The result of discovery.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use foldhash::HashSet;
use skill_types::{Catalog, Clash, Code, Diagnostic, NamePattern, SkillInfo};

use crate::layout::Layout;
use crate::{Programs, Project, Restrictions, Settings, StateSetting};
use skill_support::fs::real_path;

/// The skills that loaded, and a diagnostic for everything that did not. Immutable, and cheap to
/// clone.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Scan {
    /// The skills. It is the [same catalog](Catalog::ptr_eq) for as long as none of them changes.
    pub catalog: Catalog,
    /// Roots, plugins and settings that exist but were not read, for want of trust.
    pub withheld: Vec<PathBuf>,
    pub(crate) layout: Arc<Layout>,
    /// The skills as they were found, before clashes of names were resolved.
    pub(crate) found: Arc<Vec<Arc<SkillInfo>>>,
    /// The identities of their files.
    pub(crate) file_ids: Arc<HashSet<u128>>,
    pub(crate) diagnostics: Arc<[Diagnostic]>,
    /// The real paths of the roots and categories that links lead to.
    pub(crate) linked_roots: Arc<[PathBuf]>,
    /// The real files of the skills that links lead to.
    pub(crate) linked_files: Arc<HashSet<Box<Path>>>,
    /// The links in roots that lead nowhere.
    pub(crate) dead_links: Arc<[PathBuf]>,
}

impl Scan {
    /// A scan that has found nothing yet.
    pub(crate) fn of(layout: Layout) -> Self {
        Self {
            catalog: Catalog::default(),
            withheld: Vec::new(),
            layout: layout.into(),
            found: Arc::default(),
            file_ids: Arc::default(),
            diagnostics: Arc::default(),
            linked_roots: Arc::default(),
            linked_files: Arc::default(),
            dead_links: Arc::default(),
        }
    }

    /// The catalog that these skills make together with those of other sources. Within a scope the
    /// disk's come first.
    pub fn catalog_with(&self, others: Vec<Arc<SkillInfo>>) -> Catalog {
        if others.is_empty() {
            return self.catalog.clone();
        }
        self.catalog.with_skills(self.found.iter().cloned().chain(others).collect())
    }

    /// Adds diagnostics from outside, such as a source's, to the [load diagnostics](Self::load_diagnostics).
    pub fn add_diagnostics(&mut self, diagnostics: Vec<Diagnostic>) {
        if !diagnostics.is_empty() {
            self.diagnostics = self.diagnostics.iter().cloned().chain(diagnostics).collect();
        }
    }

    /// Whether any disk was read. See [`Config::without_disk`](crate::Config::without_disk).
    pub fn has_disk(&self) -> bool {
        self.layout.has_disk
    }

    /// The project that was scanned.
    pub fn project(&self) -> &Project {
        &self.layout.project
    }

    /// The home folder, if the host gave one.
    pub fn home(&self) -> Option<&Path> {
        self.layout.home.as_deref()
    }

    /// Whether the project is trusted.
    pub fn is_trusted(&self) -> bool {
        self.layout.is_trusted
    }

    /// The settings in force: the host's, the user's and a trusted project's together.
    pub fn settings(&self) -> &Settings {
        &self.layout.settings
    }

    /// What the settings of the agents whose skills are read restrict.
    pub fn restrictions(&self) -> &Restrictions {
        &self.layout.restrictions
    }

    /// The programs on this machine, for the skills that require some.
    pub fn programs(&self) -> &Programs {
        &self.layout.programs
    }

    /// The files that hold trust and settings, whether or not they exist.
    pub fn settings_files(&self) -> &[PathBuf] {
        &self.layout.inputs
    }

    /// The entry in the settings that gives a skill the state that it has, if one does.
    pub fn setting_for(&self, skill: &SkillInfo) -> Option<&StateSetting> {
        let of_state = || self.layout.states.iter().filter(|it| it.state == skill.visibility);
        // An entry follows a skill whose name had to be qualified.
        let by_last_part = || of_state().find(|it| it.pattern.matches(skill.name.bare()));
        of_state().find(|it| it.pattern.matches_any_name_of(skill)).or_else(by_last_part)
    }

    /// Whether any of the [settings files](Self::settings_files) has changed since the scan, or a
    /// dead link leads somewhere now. This asks the disk.
    pub fn has_stale_settings(&self) -> bool {
        let mut inputs = self.layout.inputs.iter().zip(&self.layout.input_stamps);
        inputs.any(|(input, stamp)| crate::disk::stamp_of(input) != *stamp)
            || self.dead_links.iter().any(|link| link.exists())
    }

    /// Whether the trust store has changed since the scan. This asks the disk once.
    pub fn has_stale_trust(&self) -> bool {
        let file = self.layout.trust_file.as_ref();
        file.is_some_and(|(path, stamp)| crate::disk::stamp_of(path) != *stamp)
    }

    /// Whether the skill is the project's, and so is read only with the user's trust.
    pub fn needs_trust(&self, skill: &SkillInfo) -> bool {
        let plugin = skill.origin.plugin.as_ref();
        (skill.scope.is_project() && skill.location.file().is_some())
            || plugin.is_some_and(|plugin| self.layout.holds_plugin(&plugin.root))
    }

    /// Whether the project's trust is the stored one, which covers only approved versions.
    pub fn is_trust_stored(&self) -> bool {
        self.layout.is_trust_stored
    }

    /// Whether the [`TrustStore`](crate::TrustStore) approves this version of the skill.
    pub fn is_approved(&self, skill: &SkillInfo, digest: &str) -> bool {
        let version = |file: &Path| (file.to_owned(), digest.to_owned());
        skill.location.file().is_some_and(|file| self.layout.approved.contains(&version(file)))
    }

    /// Whether Claude Code synced the skill from an account, where others may edit it. Such a skill
    /// runs no snippet and attaches no file. This asks the disk.
    pub fn is_synced(&self, skill: &SkillInfo) -> bool {
        let Some((file, claude)) = skill.location.file().zip(self.layout.claude_dir.as_ref())
        else {
            return false;
        };
        let lies_in = |file: &Path, skills: &Path| {
            let first = file.strip_prefix(skills).ok().and_then(|inside| inside.iter().next());
            first.is_some_and(|folder| folder.eq_ignore_ascii_case("synced"))
        };
        let skills = claude.join("skills");
        lies_in(file, &skills) || lies_in(&real_path(file), &real_path(&skills))
    }

    /// The diagnostics about what did not load: folders, files, plugins, settings and sources.
    pub fn load_diagnostics(&self) -> impl Iterator<Item = Diagnostic> {
        let withheld = self.withheld.iter().map(|path| {
            Diagnostic::new(Code::Withheld, "it is not read, because it is not trusted").at(path)
        });
        withheld.chain(self.diagnostics.iter().cloned())
    }

    /// Every diagnostic, notes included: the [load diagnostics](Self::load_diagnostics), then clashes of names, then
    /// what each skill's own file gave.
    pub fn diagnostics(&self) -> impl Iterator<Item = Diagnostic> {
        self.load_diagnostics()
            .chain(self.unused_settings())
            .chain(self.catalog.clashes().iter().map(Clash::diagnostic))
            .chain(self.catalog.skills().iter().flat_map(|skill| skill.diagnostics()))
    }

    /// Another agent's entries are left out, since they may be for its own built-in skills.
    fn unused_settings(&self) -> impl Iterator<Item = Diagnostic> {
        let is_used = |pattern: &NamePattern| {
            let losers = self.catalog.clashes().iter().map(|clash| &clash.skill);
            let likeliest = self.catalog.get(&pattern.to_string()).into_iter();
            likeliest
                .chain(self.catalog.skills())
                .chain(losers)
                .any(|it| pattern.matches_any_name_of(it))
        };
        let own = self.layout.states.iter().filter(|setting| !setting.is_of_vendor);
        own.filter(move |setting| !is_used(&setting.pattern)).map(|setting| {
            let message = format!("`{}` under `[skills]` matches no skill here", setting.pattern);
            let mut note = Diagnostic::new(Code::UnusedSetting, message);
            note.path.clone_from(&setting.file);
            note
        })
    }

    /// Whether a folder might be one for [`NestedRoots`](crate::NestedRoots):
    /// it lies in the project, and off the way from its root to the working directory.
    pub fn is_nested(&self, real_folder: &Path) -> bool {
        let Project { cwd, root, .. } = self.project();
        let is_above_home =
            self.layout.home.as_ref().is_some_and(|home| home.starts_with(real_folder));
        real_folder.starts_with(root) && !cwd.starts_with(real_folder) && !is_above_home
    }

    /// How many roots the dot-folders in a folder hold. This asks the disk.
    pub fn count_roots_in(&self, folder: &Path) -> usize {
        let dots =
            self.layout.vendors.iter().map(|vendor| (folder.join(&vendor.in_project), vendor));
        let roots = dots
            .filter(|(dot, _)| dot.is_dir())
            .flat_map(|(dot, vendor)| vendor.roots().iter().map(move |(name, _)| dot.join(name)));
        roots.filter(|root| root.symlink_metadata().is_ok()).count()
    }

    /// The folder that holds the dot-folder in which `path` lies, if it lies in one.
    pub fn owner_of<'a>(&self, path: &'a Path) -> Option<&'a Path> {
        let is_dot = |dir: &&Path| {
            self.layout.vendors.iter().any(|vendor| dir.ends_with(&vendor.in_project))
        };
        path.ancestors().find(is_dot)?.parent()
    }

    /// Whether writing this file could change the scan. This does not ask the disk.
    pub fn depends_on(&self, path: &Path) -> bool {
        let roots = self.layout.roots.iter().map(|root| &root.path);
        let bytes = path.as_os_str().as_encoded_bytes();
        let holds = |dir: &PathBuf| {
            bytes.starts_with(dir.as_os_str().as_encoded_bytes()) && path.starts_with(dir)
        };
        roots.chain(&*self.linked_roots).chain(&self.layout.inputs).any(holds)
            || self.linked_files.contains(path)
    }
}
