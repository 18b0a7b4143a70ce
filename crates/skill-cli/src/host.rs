//! The options that every command shares, and the library that they open.

use std::path::PathBuf;

use agent_core::{Config, Library, Options, Plugin, Project, Trust, TrustStore, blocking};
use anyhow::Context;

use crate::terminal::Progress;

#[derive(clap::Args)]
#[command(next_help_heading = "Global options")]
pub(crate) struct Host {
    /// Work in this directory
    #[arg(short = 'C', value_name = "DIR", global = true)]
    directory: Option<PathBuf>,
    /// The agent whose dot-folder comes first, and holds the settings and the trust
    #[arg(long, value_name = "NAME", default_value = "skillgate", value_parser = app_name, global = true)]
    app: String,
    /// Trust the project for this run only
    #[arg(long, global = true)]
    trust: bool,
    /// Also load this plugin
    #[arg(long, value_name = "DIR", global = true)]
    plugin_dir: Vec<PathBuf>,
    /// Also read the dot-folders in this directory, as part of the project
    #[arg(long, value_name = "DIR", global = true)]
    add_dir: Vec<PathBuf>,
    /// Also load the skills in this folder, as the user's own
    #[arg(long, value_name = "DIR", global = true)]
    skills_dir: Vec<PathBuf>,
    /// Read nothing from the home folder: no skills, settings, stored trust or cache
    #[arg(long, global = true)]
    no_home: bool,
    /// Keep the search index and models here, in place of the user's cache folder
    #[arg(long, value_name = "DIR", global = true)]
    cache_dir: Option<PathBuf>,
    /// Neither read nor write a cache
    #[arg(long, global = true, conflicts_with = "cache_dir")]
    no_cache: bool,
    /// Raise a limit that a diagnostic named, such as depth=12
    #[arg(long, value_name = "NAME=NUMBER", value_parser = limit, global = true)]
    limit: Vec<(String, usize)>,
    #[command(flatten)]
    pub(crate) servers: crate::mcp_servers::Servers,
}

impl Host {
    pub(crate) fn enter(&self) -> anyhow::Result<()> {
        let Some(directory) = &self.directory else { return Ok(()) };
        std::env::set_current_dir(directory)
            .with_context(|| format!("cannot work in {}", directory.display()))
    }

    pub(crate) fn names_directory(&self) -> bool {
        self.directory.is_some()
    }

    pub(crate) fn config(&self) -> anyhow::Result<Config> {
        let mut config =
            Config::from_env(&self.app).context("cannot find the working directory")?;
        config.trust = if self.trust { Trust::Granted } else { Trust::Stored };
        config.read_settings_files = true;
        config.plugins = self.plugin_dir.iter().map(Plugin::trusted).collect();
        config.added_dirs.clone_from(&self.add_dir);
        if self.no_home {
            config.home = None;
        }
        if self.no_cache {
            config.cache_dir = None;
        } else if let Some(folder) = &self.cache_dir {
            config.cache_dir = Some(std::path::absolute(folder)?);
        }
        for folder in &self.skills_dir {
            anyhow::ensure!(
                folder.is_dir(),
                "`--skills-dir`: {} is not a folder",
                folder.display()
            );
            config.skills_dirs.push(std::path::absolute(folder)?);
        }
        for (name, number) in &self.limit {
            set_limit(&mut config.limits, name, *number);
        }
        Ok(config)
    }

    pub(crate) fn trust_store(&self) -> anyhow::Result<(TrustStore, Project)> {
        let config = self.config()?;
        let store = config.trust_store().context("there is no home folder to store trust in")?;
        Ok((store, Project::locate(&config)))
    }

    /// A library for a command that runs for long, and takes sources as they come.
    pub(crate) fn library(&self, options: Options) -> anyhow::Result<Library> {
        let library = Library::open_blocking(self.config()?, options);
        self.servers.follow(&library);
        Ok(library)
    }

    /// A session for a command that reports once.
    pub(crate) fn session(&self, options: Options) -> anyhow::Result<blocking::Session> {
        let progress = Progress::start("Finding skills");
        let library = self.library(options)?;
        self.servers.wait(&library, progress);
        Ok(library.blocking_session())
    }

    /// The one way in which a command writes a skill's file.
    pub(crate) fn history(&self) -> anyhow::Result<skill_improve::History> {
        let app_dir =
            self.config()?.app_dir().context("there is no home folder to keep old versions in")?;
        Ok(skill_improve::History::new(app_dir.join("history")))
    }

    /// The command line that takes back the last write.
    pub(crate) fn undo_command(&self) -> String {
        format!("skillgate{} undo", self.app_option().unwrap_or_default())
    }

    /// The user's settings, as they would name them.
    pub(crate) fn settings_file(&self) -> String {
        format!("~/.{}/settings.toml", self.app)
    }

    fn app_option(&self) -> Option<String> {
        (self.app != "skillgate").then(|| format!(" --app {}", self.app))
    }

    /// The command line that stores trust for this project.
    pub(crate) fn trust_command(&self) -> String {
        let directory =
            self.directory.iter().map(|directory| format!(" -C {}", directory.display()));
        format!("skillgate{} trust", directory.chain(self.app_option()).collect::<String>())
    }
}

fn app_name(text: &str) -> Result<String, &'static str> {
    let name = text.trim_start_matches('.');
    let is_plain =
        !name.is_empty() && name.chars().all(|c| c.is_alphanumeric() || "-_.".contains(c));
    is_plain.then(|| name.to_owned()).ok_or("use letters, digits, `-`, `_` and `.`")
}

fn limit(text: &str) -> Result<(String, usize), &'static str> {
    let (name, number) = text.split_once('=').ok_or("write it as NAME=NUMBER")?;
    let number = number.parse().map_err(|_| "the value must be a whole number")?;
    set_limit(&mut skill_discovery::Limits::default(), name, number)
        .ok_or("the limits are file_bytes, frontmatter_bytes, yaml_brackets, yaml_expansion, depth, entries and watches")?;
    Ok((name.to_owned(), number))
}

fn set_limit(limits: &mut skill_discovery::Limits, name: &str, number: usize) -> Option<()> {
    match name {
        "file_bytes" => limits.file.file_bytes = number as u64,
        "frontmatter_bytes" => limits.file.frontmatter_bytes = number,
        "yaml_brackets" => limits.file.yaml_brackets = number,
        "yaml_expansion" => limits.file.yaml_expansion = number,
        "depth" => limits.depth = number,
        "entries" => limits.entries = number,
        "watches" => limits.watches = number,
        _ => return None,
    }
    Some(())
}
