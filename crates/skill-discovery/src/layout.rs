//! Which roots there are, in which order, and which are withheld. Trust is checked here alone.

use std::path::{Path, PathBuf};

use foldhash::HashSet;
use skill_types::{Diagnostic, SkillScope, Visibility};

use crate::disk::{real_path, stamp_of};
use crate::plugin::installed::{self, Installed};
use crate::root::{Holds, Root};
use crate::settings_file::{self, Author};
use crate::vendor::claude::{ClaudeSettings, SettingsFile};
use crate::vendor::switches::{self, SwitchedOff};
use crate::{Bundled, Config, Plugin, Project, Restrictions, Settings, Trust, Vendor, plugin};

/// The roots that a dot-folder may hold.
pub(crate) const ROOTS: [(&str, Holds); 2] =
    [("skills", Holds::Skills), ("commands", Holds::Commands)];

#[derive(Debug)]
pub(crate) struct Layout {
    pub(crate) has_disk: bool,
    pub(crate) project: Project,
    pub(crate) is_trusted: bool,
    /// The trust is the store's, and so covers only the versions in `approved`.
    pub(crate) is_trust_stored: bool,
    /// The file and the digest of each approved version.
    pub(crate) approved: HashSet<(PathBuf, String)>,
    pub(crate) restrictions: Restrictions,
    pub(crate) home: Option<PathBuf>,
    /// Claude Code's folder at home.
    pub(crate) claude_dir: Option<PathBuf>,
    /// The host's own first.
    pub(crate) vendors: Vec<Vendor>,
    pub(crate) settings: Settings,
    pub(crate) ignored: Vec<PathBuf>,
    /// In order of preference, whether or not they exist.
    pub(crate) roots: Vec<Root>,
    pub(crate) withheld: Vec<PathBuf>,
    /// Files whose change may change all this.
    pub(crate) inputs: Vec<PathBuf>,
    /// The stamp of each when it was read.
    pub(crate) input_stamps: Vec<Option<u64>>,
    /// The trust store, with the stamp that it had when it was read.
    pub(crate) trust_file: Option<(PathBuf, Option<u64>)>,
    pub(crate) problems: Vec<Diagnostic>,
}

impl Layout {
    pub(crate) fn read(config: &Config) -> Self {
        let home = config.home.as_deref().filter(|_| config.has_disk).map(real_path);
        let mut layout = Self {
            has_disk: config.has_disk,
            project: Project::locate_below(config, home.as_deref()),
            is_trusted: false,
            is_trust_stored: config.trust == Trust::Stored,
            approved: HashSet::default(),
            restrictions: Restrictions::default(),
            claude_dir: home.as_ref().map(|home| home.join(claude_vendor(config).at_home)),
            home,
            vendors: Vec::new(),
            settings: Settings::default(),
            ignored: Vec::new(),
            roots: Vec::new(),
            withheld: Vec::new(),
            inputs: Vec::new(),
            input_stamps: Vec::new(),
            trust_file: None,
            problems: Vec::new(),
        };
        if !config.has_disk {
            (layout.is_trusted, layout.settings) = (true, config.settings.clone());
            return layout;
        }
        layout.read_trust(config);
        let (users_paths, users_vendors) = layout.read_settings(config);
        let installed = layout.read_claude(config, &users_vendors);
        layout.read_switches(config, &users_vendors);
        let ignored = layout.settings.ignored_paths.iter().filter_map(|path| layout.absolute(path));
        layout.ignored = ignored.flat_map(|path| [real_path(&path), path]).collect();
        layout.add_project_roots(config, users_paths);
        layout.add_own_roots(config, users_paths);
        for plugin in config.plugins.iter().chain(&installed).filter(|plugin| plugin.enabled) {
            layout.add_plugin(plugin, config);
        }
        let mut seen = HashSet::default();
        layout.roots.retain(|root| seen.insert((root.path.as_os_str().to_owned(), root.holds)));
        layout.input_stamps = layout.inputs.iter().map(|input| stamp_of(input)).collect();
        layout
    }

    fn app_dir(&self, config: &Config) -> Option<PathBuf> {
        Some(self.home.as_ref()?.join(config.own_vendor().at_home))
    }

    fn is_home(&self, dir: &Path) -> bool {
        self.home.as_deref() == Some(dir)
    }

    fn read_trust(&mut self, config: &Config) {
        self.is_trusted = config.trust == Trust::Granted;
        let Some(file) = config.trust_file() else { return };
        self.inputs.push(real_path(&file.0));
        self.trust_file = Some((file.0.clone(), stamp_of(&file.0)));
        match file.load() {
            Ok(mut decisions) => {
                self.is_trusted |=
                    self.is_trust_stored && decisions.approvals(&self.project).is_some();
                self.approved = decisions.approved_versions(&self.project).collect();
            }
            Err(problem) if self.is_trust_stored => self.problems.push(problem),
            Err(_) => {}
        }
    }

    /// Returns how many of the extra paths are the user's, the rest being the project's, and the
    /// vendors that the user reads. A project that ignores one does not lift its restrictions.
    fn read_settings(&mut self, config: &Config) -> (usize, Vec<Vendor>) {
        let read = |layout: &mut Self, dir: Option<PathBuf>, author| {
            if let Some(path) =
                dir.filter(|_| config.read_settings_files).map(|dir| dir.join("settings.toml"))
                && (author == Author::User || layout.may_read(&path))
            {
                let settings =
                    settings_file::read(&path, author, &config.limits, &mut layout.problems);
                layout.settings.overlay(settings);
                layout.inputs.push(path);
            }
        };
        self.settings = config.settings.clone();
        read(self, self.app_dir(config), Author::User);
        let (users_paths, users_vendors) =
            (self.settings.extra_paths.len(), self.vendors_to_read(config));
        let root = Some(&self.project.root).filter(|root| !self.is_home(root));
        read(self, root.map(|root| root.join(config.own_vendor().in_project)), Author::Project);
        self.vendors = self.vendors_to_read(config);
        (users_paths, users_vendors)
    }

    fn vendors_to_read(&self, config: &Config) -> Vec<Vendor> {
        let own = config.own_vendor();
        // A host that bears a vendor's name keeps that vendor's folder at home.
        let own = config
            .vendors
            .iter()
            .find(|vendor| vendor.in_project == own.in_project)
            .unwrap_or(&own);
        let mut vendors = Vec::new();
        for vendor in [own].into_iter().chain(&config.vendors).chain(&self.settings.extra_vendors) {
            let is_same = |other: &Vendor| other.in_project == vendor.in_project;
            if !vendors.iter().chain(&self.settings.ignored_vendors).any(is_same) {
                vendors.push(vendor.clone());
            }
        }
        vendors
    }

    /// The project's folders in which other agents keep their settings, if it is trusted.
    fn settings_folders(&self) -> Vec<PathBuf> {
        let mut folders = vec![self.project.root.clone(), self.project.cwd.clone()];
        folders.dedup();
        folders.retain(|folder| self.is_trusted && !self.is_home(folder));
        folders
    }

    /// Hides the skills that other agents' settings switch off.
    fn read_switches(&mut self, config: &Config, users_vendors: &[Vendor]) {
        let mut files = Vec::new();
        for vendor in users_vendors.iter().chain(&self.vendors) {
            let Some(name) = switches::file_name(&vendor.in_project) else { continue };
            files.extend(self.home.as_ref().map(|home| home.join(&vendor.at_home).join(name)));
            for folder in self.settings_folders() {
                files.push(folder.join(&vendor.in_project).join(name));
                // OpenCode also reads its file at the top of a project.
                files.extend((name == "opencode.json").then(|| folder.join(name)));
            }
        }
        files.sort();
        files.dedup();
        let mut off = SwitchedOff::default();
        for file in &files {
            self.problems.extend(off.read(file, &config.limits, &mut self.restrictions).err());
        }
        self.inputs.extend(files);
        let names = off.names.iter().filter_map(|name| name.parse().ok());
        self.settings.restrict(names.map(|name| (name, Visibility::Off)));
        self.settings.ignored_paths.extend(off.paths);
    }

    /// Applies Claude Code's settings, and returns the plugins that it has installed.
    fn read_claude(&mut self, config: &Config, users_vendors: &[Vendor]) -> Vec<Plugin> {
        let is_read = self.vendors.iter().any(Vendor::is_claude);
        if !is_read && !users_vendors.iter().any(Vendor::is_claude) {
            return Vec::new();
        }
        let claude_dir = self.claude_dir.clone();
        let at_home = claude_dir.iter().map(|dir| dir.join("settings.json")).collect();
        let mut in_project = Vec::new();
        // A linked worktree shares the local settings of its main checkout.
        if self.is_trusted && self.project.trust_key != self.project.root {
            in_project.push(self.project.trust_key.join(".claude/settings.local.json"));
        }
        for folder in self.settings_folders() {
            in_project.extend(
                ["settings.json", "settings.local.json"].map(|it| folder.join(".claude").join(it)),
            );
        }
        let managed =
            config.claude_managed_dir.as_deref().map(managed_settings).unwrap_or_default();
        let mut enabled = std::collections::BTreeMap::new();
        for (files, root) in [(at_home, &claude_dir), (in_project, &None), (managed, &None)] {
            let mut claude = ClaudeSettings::default();
            for path in &files {
                let (restrictions, problems) = (&mut self.restrictions, &mut self.problems);
                SettingsFile { path, root: root.as_deref(), restrictions, problems }
                    .read_into(&mut claude, &config.limits);
            }
            self.inputs.extend(files);
            // `on` there is only the default, and must not unpin a skill here.
            self.settings.restrict(
                claude.overrides.into_iter().filter(|(_, state)| *state > Default::default()),
            );
            for (id, is_on) in claude.enabled_plugins {
                *enabled.entry(id).or_insert(is_on) &= is_on;
            }
        }
        let Some(claude_dir) = claude_dir.as_ref().filter(|_| is_read) else { return Vec::new() };
        self.inputs.push(claude_dir.join(installed::RECORDS));
        let project = self.is_trusted.then_some(&self.project);
        Installed {
            claude_dir,
            enabled: &enabled,
            project,
            limits: &config.limits,
            problems: &mut self.problems,
        }
        .plugins()
    }

    /// The roots in the dot-folders of `folder`.
    pub(crate) fn roots_in(&self, folder: &Path, scope: SkillScope) -> Vec<Root> {
        let owner =
            (scope.is_project() && folder.starts_with(&self.project.root)).then_some(folder);
        let pair = |vendor: &Vendor| {
            let dot =
                folder.join(if scope.is_project() { &vendor.in_project } else { &vendor.at_home });
            ROOTS.map(|(name, holds)| {
                Root::new(dot.join(name), scope, holds)
                    .with_origin(|origin| origin.owner = owner.map(Into::into))
            })
        };
        self.vendors.iter().flat_map(pair).collect()
    }

    fn add_project_roots(&mut self, config: &Config, users_paths: usize) {
        let Project { cwd, root, .. } = &self.project;
        let mut roots = Vec::new();
        for folder in
            cwd.ancestors().take_while(|dir| dir.starts_with(root)).filter(|dir| !self.is_home(dir))
        {
            roots.extend(self.roots_in(
                folder,
                if folder == cwd { SkillScope::Local } else { SkillScope::Repo },
            ));
        }
        for folder in config.workspace_user_dir.iter().chain(&config.added_dirs) {
            let elsewhere =
                self.roots_in(&real_path(&cwd.join(folder)), SkillScope::Repo).into_iter();
            roots.extend(elsewhere.map(|root| root.with_origin(|origin| origin.owner = None)));
        }
        roots.extend(self.extra_roots(SkillScope::Repo, users_paths));
        roots.retain(|root| self.may_read(&root.path));
        self.roots.extend(roots);
    }

    fn add_own_roots(&mut self, config: &Config, users_paths: usize) {
        let mut roots = self
            .home
            .as_ref()
            .map(|home| self.roots_in(home, SkillScope::User))
            .unwrap_or_default();
        roots.extend(self.extra_roots(SkillScope::User, users_paths));
        for folder in &config.skills_dirs {
            let path = tidy(&self.project.cwd.join(folder));
            roots.push(Root::new(path, SkillScope::User, Holds::Skills).named());
        }
        let app_dir = self.app_dir(config);
        let in_app =
            |path, scope| Some(Root::new(app_dir.as_ref()?.join(path), scope, Holds::Skills));
        roots.extend(in_app("server-skills", SkillScope::Server));
        for managed in &config.managed_dirs {
            let root = Root::new(self.project.cwd.join(managed), SkillScope::Server, Holds::Skills);
            roots.push(root.with_origin(|origin| origin.managed = true));
        }
        if !matches!(config.bundled, Bundled::Off) {
            roots.extend(in_app(crate::bundled::SKILLS, SkillScope::Bundled));
        }
        self.roots.extend(roots);
    }

    fn extra_roots(&self, scope: SkillScope, users_paths: usize) -> Vec<Root> {
        let of_scope = self.settings.extra_paths.iter().enumerate().filter(|(at, path)| {
            let is_users = *at < users_paths && (path.is_absolute() || path.starts_with("~"));
            is_users == (scope == SkillScope::User)
        });
        let paths = of_scope.filter_map(|(_, path)| self.absolute(path));
        paths.map(|path| Root::new(tidy(&path), scope, Holds::Skills).named()).collect()
    }

    fn add_plugin(&mut self, plugin: &Plugin, config: &Config) {
        let given = self.project.cwd.join(&plugin.path);
        let base = real_path(&given);
        let is_given_inside = given.starts_with(&self.project.root) && plugin.path.is_absolute();
        let in_project = self.holds_plugin(&base) || (is_given_inside && !self.is_at_home(&base));
        if !plugin.trusted {
            self.withheld.push(base);
        } else if !in_project || self.may_read(&base) {
            self.inputs.push(base.join(plugin::MANIFEST));
            let app_dir = self.app_dir(config);
            match plugin::roots(
                plugin,
                &base,
                app_dir.as_deref(),
                &config.limits,
                &mut self.problems,
            ) {
                Ok(roots) => self.roots.extend(roots),
                Err(problem) => self.problems.push(problem),
            }
        }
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

    /// Whether something of the project's may be read. If not, and it exists, it is withheld.
    fn may_read(&mut self, path: &Path) -> bool {
        if !self.is_trusted && path.exists() {
            self.withheld.push(path.to_owned());
        }
        self.is_trusted
    }

    fn absolute(&self, path: &Path) -> Option<PathBuf> {
        match path.strip_prefix("~") {
            Ok(rest) => Some(self.home.as_ref()?.join(rest)),
            Err(_) => Some(self.project.root.join(path)),
        }
    }
}

fn tidy(path: &Path) -> PathBuf {
    if path.iter().any(|part| part == "..") { real_path(path) } else { path.components().collect() }
}

fn claude_vendor(config: &Config) -> Vendor {
    config
        .vendors
        .iter()
        .find(|vendor| vendor.is_claude())
        .cloned()
        .unwrap_or_else(|| Vendor::named("claude"))
}

/// An administrator's settings for Claude Code: one file, and the drop-in files beside it.
fn managed_settings(folder: &Path) -> Vec<PathBuf> {
    let drop_ins =
        std::fs::read_dir(folder.join("managed-settings.d")).into_iter().flatten().flatten();
    let mut files: Vec<_> = drop_ins.map(|entry| entry.path()).collect();
    files.retain(|file| file.extension().is_some_and(|extension| extension == "json"));
    files.sort();
    files.insert(0, folder.join("managed-settings.json"));
    files
}
