//! What the host tells discovery.

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::path::{Path, PathBuf};

use skill_types::SkillName;

use crate::vendor::table::{CLAUDE_PLUGINS_VARIABLE, VENDORS};
use crate::{Bundled, Limits, Plugin, Settings, Vendor};

/// Where to look, and what to trust. Start from a constructor and set the fields you need.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Config {
    /// The host's name. Its own dot-folder is `.<app>`.
    pub app: String,
    /// The working directory.
    pub cwd: PathBuf,
    /// The home folder. Without one there are no user skills and no stored trust.
    pub home: Option<PathBuf>,
    /// Where the search index, vectors and models are kept for later processes. A relative path
    /// starts at the home folder. Without one nothing is cached.
    pub cache_dir: Option<PathBuf>,
    /// Other agents' dot-folders, read in this order after the host's own.
    pub vendors: Vec<Vendor>,
    /// The values of the variables that move those folders at home, such as `CODEX_HOME`, by name.
    pub vendor_variables: BTreeMap<String, PathBuf>,
    /// The folders of the `PATH`, in which the programs that skills require are looked for. Without
    /// any, every program is taken to be there.
    pub program_dirs: Vec<PathBuf>,
    /// Whether the project may be read.
    pub trust: Trust,
    /// A folder with this user's own dot-folders for the workspace. It counts as the project's.
    pub workspace_user_dir: Option<PathBuf>,
    /// Further folders that hold dot-folders. They count as the project's.
    pub added_dirs: Vec<PathBuf>,
    /// Folders of the host's own skills, which are as good as the user's and have that scope.
    pub skills_dirs: Vec<PathBuf>,
    /// Folders of an administrator's skills, whose names no other skill can take.
    pub managed_dirs: Vec<PathBuf>,
    /// The folder of Claude Code's `managed-settings.json`, whose restrictions hold like the user's.
    pub claude_managed_dir: Option<PathBuf>,
    /// The skills that ship with the host.
    pub bundled: Bundled,
    /// The host's plugins. Those that Claude Code has installed are found too, while `.claude` is
    /// among the vendors.
    pub plugins: Vec<Plugin>,
    /// Settings from the host's own configuration. They count as the user's.
    pub settings: Settings,
    /// Also read `settings.toml` in the host's dot-folder, at home and in a trusted project.
    pub read_settings_files: bool,
    /// The host's built-in commands, whose names no skill takes.
    pub reserved_names: BTreeSet<SkillName>,
    /// Bounds on what is read.
    pub limits: Limits,
    pub(crate) has_disk: bool,
}

impl Config {
    /// A configuration that knows of nothing but the working directory.
    pub fn new(app: &str, cwd: impl Into<PathBuf>) -> Self {
        Self {
            app: app.trim_start_matches('.').to_owned(),
            cwd: cwd.into(),
            home: None,
            cache_dir: None,
            vendors: ["agents", "grok", "claude", "cursor"].map(Vendor::named).into(),
            vendor_variables: BTreeMap::new(),
            program_dirs: Vec::new(),
            trust: Trust::Stored,
            workspace_user_dir: None,
            added_dirs: Vec::new(),
            skills_dirs: Vec::new(),
            managed_dirs: Vec::new(),
            claude_managed_dir: None,
            bundled: Bundled::Installed,
            plugins: Vec::new(),
            settings: Settings::default(),
            read_settings_files: false,
            reserved_names: BTreeSet::new(),
            limits: Limits::default(),
            has_disk: true,
        }
    }

    /// A configuration under which nothing is read or stored: no project, no home folder. Of its
    /// fields only `settings`, `reserved_names`, `limits` and `cache_dir` have any effect.
    pub fn without_disk() -> Self {
        Self { has_disk: false, ..Self::new("skillgate", "/") }
    }

    /// A configuration for this process: its working directory, the user's home and cache
    /// folders, the system's managed folders, the `PATH`, and the variables that move other agents'
    /// folders. No other part of discovery reads the environment.
    ///
    /// # Errors
    ///
    /// If the working directory is gone or cannot be read.
    pub fn from_env(app: &str) -> io::Result<Self> {
        let mut config = Self::new(app, std::env::current_dir()?);
        config.home = dirs::home_dir();
        config.cache_dir = dirs::cache_dir().map(|cache| {
            // As a relative path it follows a host that moves the home folder, or takes it away.
            let at_home = config.home.as_ref().and_then(|home| cache.strip_prefix(home).ok());
            at_home.unwrap_or(&cache).join(&config.app)
        });
        let (system, claude) = match std::env::consts::OS {
            "windows" => (r"C:\Program Files", "ClaudeCode"),
            "macos" => ("/Library/Application Support", "ClaudeCode"),
            _ => ("/etc", "claude-code"),
        };
        let managed = [Path::new(&config.app).to_owned(), Path::new(claude).join(".claude")];
        config.managed_dirs = managed.map(|dir| Path::new(system).join(dir).join("skills")).into();
        config.claude_managed_dir = Some(Path::new(system).join(claude));
        let variables = VENDORS.iter().filter_map(|spec| Some(spec.moved_by?.0));
        for name in variables.chain([CLAUDE_PLUGINS_VARIABLE]) {
            if let Some(folder) = std::env::var_os(name).filter(|folder| !folder.is_empty()) {
                config.vendor_variables.insert(name.into(), std::path::absolute(folder)?);
            }
        }
        config.program_dirs =
            std::env::var_os("PATH").iter().flat_map(std::env::split_paths).collect();
        Ok(config)
    }

    /// The host's dot-folder at home, where it keeps what it stores.
    pub fn app_dir(&self) -> Option<PathBuf> {
        Some(self.home.as_ref().filter(|_| self.has_disk)?.join(self.own_vendor().at_home))
    }

    /// [`cache_dir`](Self::cache_dir) as an absolute path. `None` if it is relative and there is no
    /// home folder.
    pub fn cache_folder(&self) -> Option<PathBuf> {
        let folder = self.cache_dir.as_ref()?;
        if folder.is_absolute() {
            return Some(folder.clone());
        }
        Some(self.home.as_ref().filter(|_| self.has_disk)?.join(folder))
    }

    /// A vendor's folder, relative to the home folder unless a variable has moved it.
    pub(crate) fn home_of(&self, vendor: &Vendor) -> PathBuf {
        let spec = vendor.spec();
        let variable = spec.moved_by.filter(|_| spec.vendor() == *vendor);
        let moved =
            variable.and_then(|(name, below)| Some(self.vendor_variables.get(name)?.join(below)));
        moved.map_or_else(|| vendor.at_home.clone(), |folder| folder.components().collect())
    }

    pub(crate) fn own_vendor(&self) -> Vendor {
        Vendor::named(&format!(".{}", self.app))
    }
}

/// Whether the project's skills, plugins and settings may be read.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Trust {
    /// As the [`TrustStore`](crate::TrustStore) says. Without a decision there, the project is untrusted.
    #[default]
    Stored,
    /// Trusted for as long as this configuration is in use. It covers the skills that were there
    /// when the run began.
    Granted,
    /// Untrusted, whatever is stored.
    Denied,
}
