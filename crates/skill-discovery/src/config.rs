//! What the host tells discovery.

use std::collections::BTreeSet;
use std::io;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use skill_types::SkillName;

use crate::trust_file::TrustFile;
use crate::{Bundled, Plugin, Settings, TrustStore};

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
    /// folders, the system's managed folders and `CLAUDE_CONFIG_DIR`. No other part of discovery
    /// reads the environment.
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
        if let Some(moved) = std::env::var_os("CLAUDE_CONFIG_DIR").filter(|dir| !dir.is_empty()) {
            for vendor in config.vendors.iter_mut().filter(|vendor| vendor.is_claude()) {
                vendor.at_home = std::path::absolute(&moved)?;
            }
        }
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

    /// The stored decisions on trust. `None` without a home folder.
    pub fn trust_store(&self) -> Option<TrustStore> {
        Some(TrustStore::new(self.trust_file()?, self.clone()))
    }

    pub(crate) fn trust_file(&self) -> Option<TrustFile> {
        Some(TrustFile(self.app_dir()?.join("trust.json")))
    }

    pub(crate) fn own_vendor(&self) -> Vendor {
        Vendor::named(&format!(".{}", self.app))
    }
}

/// Whether the project's skills, plugins and settings may be read.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Trust {
    /// As the [`TrustStore`] says. Without a decision there, the project is untrusted.
    #[default]
    Stored,
    /// Trusted for as long as this configuration is in use. It covers the skills that were there
    /// when the run began.
    Granted,
    /// Untrusted, whatever is stored.
    Denied,
}

/// The dot-folder of one agent, which holds `skills/` and `commands/`. In settings it is a name.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(from = "String", into = "String")]
pub struct Vendor {
    /// Relative to a folder of the project.
    pub in_project: PathBuf,
    /// Relative to the home folder, or absolute.
    pub at_home: PathBuf,
}

impl Vendor {
    /// The folders of `codex`, `gemini`, `copilot` or `opencode`, or `.<name>` for any other name.
    pub fn named(name: &str) -> Self {
        let dotted = format!(".{}", name.trim_start_matches('.').replace(['/', '\\'], "-"));
        let (in_project, at_home) = match name.to_ascii_lowercase().as_str() {
            "copilot" => (".github", ".copilot"),
            "opencode" => (".opencode", ".config/opencode"),
            _ => (&*dotted, &*dotted),
        };
        Self { in_project: in_project.into(), at_home: at_home.into() }
    }

    pub(crate) fn is_claude(&self) -> bool {
        self.in_project == Path::new(".claude")
    }
}

impl From<String> for Vendor {
    fn from(name: String) -> Self {
        Self::named(&if name.starts_with('.') { name } else { name.to_lowercase() })
    }
}

impl From<Vendor> for String {
    fn from(vendor: Vendor) -> Self {
        let known = ["copilot", "opencode"].into_iter().find(|name| Vendor::named(name) == vendor);
        known.map_or_else(|| vendor.in_project.to_string_lossy().into(), Into::into)
    }
}

/// Bounds on a scan. Raise one with `Limits { depth: 12, ..Limits::default() }`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Limits {
    /// Bounds on each file. `file_bytes` holds for manifests and settings too.
    pub file: skill_parse::Limits,
    /// Folders below a root. Default: 8.
    pub depth: usize,
    /// Entries listed below a root. Default: 200,000.
    pub entries: usize,
    /// Folders watched; the rest are polled. Default: 4,096, half of the least that Linux allows.
    pub watches: usize,
}

impl Default for Limits {
    fn default() -> Self {
        Self { file: skill_parse::Limits::default(), depth: 8, entries: 200_000, watches: 4096 }
    }
}
