//! Opens a library from options in JSON.

use std::path::{Path, PathBuf};

use agent_core::chat::Notice;
use agent_core::{Config, Library, Options, Plugin, Settings, Skill, SkillName, Source, Trust};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::answer::Failure;
use crate::json::{options_from, to_json};

/// Where a library's skills come from. If no place is named, the working directory is the project.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct LibraryOptions {
    /// The folder that the agent works in. Its dot-folders, such as `.agents/skills`, are read if
    /// it is trusted.
    pub project: Option<PathBuf>,
    /// Whether the project is trusted. Default: as `skillgate trust` has stored it.
    pub trust: Option<bool>,
    /// Whether to read the user's own skills, plugins and settings. Default: if there is a project.
    pub home: Option<bool>,
    /// The name of your agent, whose dot-folder holds its settings. Default: `skillgate`.
    pub app: Option<String>,
    /// Folders of your own skills.
    pub skills_dirs: Vec<PathBuf>,
    /// The folders of plugins that you trust.
    pub plugins: Vec<PathBuf>,
    /// Skills that are defined in code.
    pub skills: Vec<Skill>,
    /// Settings that count as the user's.
    pub settings: Settings,
    /// Your own slash commands, whose names no skill takes.
    pub reserved_names: Vec<SkillName>,
    /// Whether to follow changes on disk.
    pub watch: bool,
}

/// Opens a library with [these options](LibraryOptions), on the calling thread. Beside it comes a
/// JSON list of notices, for what did not load.
///
/// # Errors
///
/// If an option is malformed, or names a folder that is not there.
pub fn open_library(options: &[u8]) -> Result<(Library, String), Failure> {
    let mut own: LibraryOptions = options_from(options)?;
    let (config, skills) = (own.config()?, std::mem::take(&mut own.skills));
    let mut options = Options::default();
    options.watch = own.watch;
    let library = Library::open_blocking(config, options);
    if !skills.is_empty() {
        library.attach("code".parse().map_err(Failure::invalid_option)?, Source::skills(skills));
    }
    let notices = to_json(&Notice::of_library(&library));
    Ok((library, notices))
}

impl LibraryOptions {
    fn config(&self) -> Result<Config, Failure> {
        let app = self.app.as_deref().unwrap_or("skillgate");
        let mut config = Config::from_env(app).map_err(Failure::invalid_option)?;
        let names_others =
            !(self.skills_dirs.is_empty() && self.plugins.is_empty() && self.skills.is_empty());
        let has_project = self.project.is_some() || !names_others;
        let reads_home = self.home.unwrap_or(has_project);
        if let Some(project) = &self.project {
            config.cwd = folder("project", project)?;
        }
        if !reads_home {
            // The cache may lie there, and holds no skill.
            config.cache_dir = config.cache_folder();
            config.home = None;
            config.vendor_variables.clear();
        }
        if !has_project && !reads_home {
            config.vendors.clear();
            config.managed_dirs.clear();
        }
        config.read_settings_files = has_project || reads_home;
        config.trust = match self.trust {
            None => Trust::Stored,
            Some(true) => Trust::Granted,
            Some(false) => Trust::Denied,
        };
        for path in &self.skills_dirs {
            config.skills_dirs.push(folder("skills_dirs", path)?);
        }
        for path in &self.plugins {
            config.plugins.push(Plugin::trusted(folder("plugins", path)?));
        }
        config.settings = self.settings.clone();
        config.reserved_names = self.reserved_names.iter().cloned().collect();
        Ok(config)
    }
}

/// A folder that is misspelled would otherwise give a library without skills, and no word of why.
fn folder(option: &str, path: &Path) -> Result<PathBuf, Failure> {
    let found = std::path::absolute(path).ok().filter(|path| path.is_dir());
    found.ok_or_else(|| {
        Failure::invalid_option(format!("`{option}`: {} is not a folder", path.display()))
    })
}
