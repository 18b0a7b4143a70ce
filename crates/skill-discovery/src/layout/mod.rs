//! Which roots there are, in which order, and which are withheld. Trust is checked here alone.
//!
//! `read` fills a [`Layout`] in: first the trust and the host's settings, then other agents' settings
//! (`vendors`), and last the roots (`roots`).

mod read;
mod roots;
mod vendors;

use std::path::{Path, PathBuf};

use foldhash::HashSet;
use skill_support::path::join_or_expand_home;
use skill_types::{Diagnostic, NamePattern, SkillScope, Visibility};

use crate::root::Root;
use crate::{Config, Programs, Project, Restrictions, Settings, Unloaded, Vendor};

/// Everything that decides where skills are looked for, and which are hidden.
#[derive(Debug)]
pub(crate) struct Layout {
    pub(crate) has_disk: bool,
    pub(crate) project: Project,
    pub(crate) is_trusted: bool,
    /// The trust comes from the trust store, and so covers only the versions in `approved`.
    pub(crate) is_trust_stored: bool,
    /// The file and the digest of each approved version.
    pub(crate) approved: HashSet<(PathBuf, String)>,
    pub(crate) restrictions: Restrictions,
    pub(crate) programs: Programs,
    pub(crate) home: Option<PathBuf>,
    /// Claude Code's folder at home.
    pub(crate) claude_dir: Option<PathBuf>,
    /// The agents whose folders are read, the host's own first.
    pub(crate) vendors: Vec<Vendor>,
    pub(crate) settings: Settings,
    /// Where each of the states in `settings` comes from.
    pub(crate) states: Vec<StateSetting>,
    pub(crate) ignored: Vec<PathBuf>,
    /// The roots in order of preference, whether or not they exist.
    pub(crate) roots: Vec<Root>,
    pub(crate) withheld: Vec<PathBuf>,
    /// The real folders of the plugins that are read.
    pub(crate) plugin_folders: Vec<PathBuf>,
    /// The plugins that are installed, and not in use here.
    pub(crate) unused_plugins: Vec<Unloaded>,
    /// The files that this was read from, or would be if they existed.
    pub(crate) inputs: Vec<PathBuf>,
    /// The stamp of each input when it was read.
    pub(crate) input_stamps: Vec<Option<u64>>,
    /// The trust store, with the stamp that it had when it was read.
    pub(crate) trust_file: Option<(PathBuf, Option<u64>)>,
    pub(crate) diagnostics: Vec<Diagnostic>,
}

/// One entry in some settings that gives skills a state.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct StateSetting {
    /// The skills that it is for.
    pub pattern: NamePattern,
    /// The state that it gives them.
    pub state: Visibility,
    /// `None` for the host's own configuration.
    pub file: Option<PathBuf>,
    /// The file is another agent's.
    pub is_of_vendor: bool,
}

/// A further place with skills that some settings name.
struct ExtraPath {
    path: PathBuf,
    /// The user's own settings name it, and not a project's.
    is_users: bool,
}

impl Layout {
    fn app_dir(&self, config: &Config) -> Option<PathBuf> {
        Some(self.home.as_ref()?.join(config.own_vendor().at_home))
    }

    fn is_home(&self, dir: &Path) -> bool {
        self.home.as_deref() == Some(dir)
    }

    /// The roots in the dot-folders of `folder`.
    pub(crate) fn roots_in(&self, folder: &Path, scope: SkillScope) -> Vec<Root> {
        let owner =
            (scope.is_project() && folder.starts_with(&self.project.root)).then_some(folder);
        let of_vendor = |vendor: &Vendor| {
            let dot =
                folder.join(if scope.is_project() { &vendor.in_project } else { &vendor.at_home });
            vendor.roots().iter().map(move |(name, kind)| {
                Root::new(dot.join(name), scope, *kind)
                    .with_origin(|origin| origin.owner = owner.map(Into::into))
            })
        };
        self.vendors.iter().flat_map(of_vendor).collect()
    }

    /// Whether the plugin at this real path is part of the project.
    pub(crate) fn holds_plugin(&self, base: &Path) -> bool {
        base.starts_with(&self.project.root) && !self.is_at_home(base)
    }

    /// Working in the home folder, or above it, does not make the user's plugins a project's.
    fn is_at_home(&self, base: &Path) -> bool {
        self.home
            .as_ref()
            .is_some_and(|home| home.starts_with(&self.project.root) && base.starts_with(home))
    }

    /// Whether a path of the project may be read. If not, and it exists, it is recorded as
    /// withheld.
    fn may_read(&mut self, path: &Path) -> bool {
        if !self.is_trusted && path.exists() {
            self.withheld.push(path.to_owned());
        }
        self.is_trusted
    }

    fn absolute(&self, path: &Path) -> Option<PathBuf> {
        join_or_expand_home(&self.project.root, path, self.home.as_deref())
    }
}
