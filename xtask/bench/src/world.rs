//! A project and a home folder on disk.

use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use agent_core::{
    Config, Library, Options, Plugin, RemoteEntry, RemoteListing, RemoteSkill, SkillSource,
    SourceError, Trust,
};

use crate::samples::Samples;

/// Removed when dropped.
pub struct World(tempfile::TempDir);

impl World {
    /// An empty repository and an empty home folder.
    pub fn new() -> io::Result<Self> {
        let world = Self(tempfile::tempdir()?);
        [world.project().join(".git"), world.home()]
            .iter()
            .try_for_each(std::fs::create_dir_all)?;
        Ok(world)
    }

    /// A project with this many skills in one root.
    pub fn with_skills(samples: &Samples, count: usize) -> io::Result<Self> {
        let world = Self::new()?;
        (0..count)
            .map(|n| samples.get(n))
            .try_for_each(|(name, text)| world.write_skill(&name, &text).map(drop))?;
        Ok(world)
    }

    pub fn project(&self) -> PathBuf {
        self.0.path().join("project")
    }

    pub fn home(&self) -> PathBuf {
        self.0.path().join("home")
    }

    pub fn root(&self) -> PathBuf {
        self.project().join(".agents/skills")
    }

    pub fn write_skill(&self, folder: &str, text: &str) -> io::Result<PathBuf> {
        write(self.root().join(folder).join("SKILL.md"), text)
    }

    pub fn config(&self) -> Config {
        let mut config = Config::new("skillgate", self.project());
        (config.home, config.trust) = (Some(self.home()), Trust::Granted);
        config
    }

    pub fn library(&self) -> Library {
        Library::open_blocking(self.config(), without_suggestions())
    }

    /// Lays out settings, a skill for each further vendor, and an installed plugin, for [`Self::full_library`].
    pub fn add_every_source(&self) -> io::Result<()> {
        let settings = "extra_vendors = ['codex', 'gemini', 'copilot', 'opencode', 'windsurf', 'pi']\nextra_paths = ['~/more']\n[skills]\nother = 'off'";
        let plugin = self.home().join(".claude/plugins/cache/market/kit/1");
        let records = serde_json::json!({"version": 2, "plugins": {"kit@market": [{"scope": "user", "installPath": plugin}]}});
        write(self.home().join(".skillgate/settings.toml"), settings)?;
        write(self.home().join(".claude/plugins/installed_plugins.json"), &records.to_string())?;
        write(
            self.home().join(".claude/settings.json"),
            r#"{"enabledPlugins": {"kit@market": true}}"#,
        )?;
        let vendors =
            [".codex", ".gemini", ".copilot", ".config/opencode", ".codeium/windsurf", ".pi/agent"];
        let of_vendors = vendors.iter().zip(0..).map(|(dot, n)| format!("{dot}/skills/v{n}"));
        let at_home = of_vendors.chain(["own/skills/b", "more/c"].map(String::from));
        let mut folders = at_home.map(|it| self.home().join(it)).chain([plugin.join("skills/a")]);
        folders.try_for_each(|folder| write(folder.join("SKILL.md"), "A skill.").map(drop))
    }

    /// With the settings files, which name every vendor, and the plugin that one has installed.
    pub fn library_of_every_vendor(&self) -> Library {
        let mut config = self.config();
        config.read_settings_files = true;
        Library::open_blocking(config, without_suggestions())
    }

    /// With settings files, plugins, a remote source and the watcher all switched on.
    pub fn full_library(&self) -> Library {
        let (mut config, mut options) = (self.config(), without_suggestions());
        config.read_settings_files = true;
        config.plugins.push(Plugin::trusted(self.home().join("own")));
        options.watch = true;
        let library = Library::open_blocking(config, options);
        library.attach(
            agent_core::skill_types::SkillName::from_title("remote").expect("a plain word"),
            Arc::new(OneSkill),
        );
        library
    }
}

/// The index would be built in the background, at the cost of whatever is timed next.
pub fn without_suggestions() -> Options {
    let mut options = Options::default();
    options.suggestion_deadline = None;
    options
}

pub fn write(path: PathBuf, text: &str) -> io::Result<PathBuf> {
    std::fs::create_dir_all(path.parent().unwrap_or(&path))?;
    std::fs::write(&path, text).map(|()| path)
}

pub fn folders_in(root: &Path) -> impl Iterator<Item = PathBuf> {
    root.read_dir().into_iter().flatten().flatten().map(|entry| entry.path())
}

/// The floor: one thread opens each file and reads 4 KiB of it.
pub fn read_heads(files: impl Iterator<Item = impl AsRef<Path>>) -> usize {
    let mut buffer = [0; 4096];
    files.filter_map(|file| std::fs::File::open(file).ok()?.read(&mut buffer).ok()).sum()
}

struct OneSkill;

impl SkillSource for OneSkill {
    fn list(&self) -> Result<RemoteListing, SourceError> {
        let entry =
            RemoteEntry { uri: "db://one".into(), name: "one".into(), head: "A skill.".into() };
        Ok(RemoteListing { entries: vec![entry], problems: Vec::new() })
    }

    fn fetch(&self, _uri: &str, _arguments: &str) -> Result<RemoteSkill, SourceError> {
        Ok(RemoteSkill { text: "A skill.".into(), ..RemoteSkill::default() })
    }
}
