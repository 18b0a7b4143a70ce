//! Which roots there are, in which order, and which are withheld. Trust is checked here alone.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use foldhash::HashSet;
use skill_support::path::join_or_expand_home;
use skill_types::{Diagnostic, NamePattern, SkillName, SkillScope, Visibility};

use crate::disk::stamp_of;
use crate::plugin::folders::{self, ENABLEMENT};
use crate::plugin::installed::{self, Installed};
use crate::root::{Root, RootKind};
use crate::settings::key_pattern;
use crate::settings_file::{self, Author};
use crate::vendor::claude::{ClaudeSettings, SettingsFile};
use crate::vendor::switches::SwitchedOff;
use crate::vendor::table::CLAUDE_PLUGINS_VARIABLE;
use crate::{
    Bundled, Config, NotLoaded, Plugin, Programs, Project, Restrictions, Settings, StateSetting,
    Trust, Unloaded, Vendor, plugin,
};
use skill_support::fs::real_path;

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
    pub(crate) programs: Programs,
    pub(crate) home: Option<PathBuf>,
    /// Claude Code's folder at home.
    pub(crate) claude_dir: Option<PathBuf>,
    /// The host's own first.
    pub(crate) vendors: Vec<Vendor>,
    pub(crate) settings: Settings,
    /// Where each of the states in `settings` comes from.
    pub(crate) states: Vec<StateSetting>,
    pub(crate) ignored: Vec<PathBuf>,
    /// In order of preference, whether or not they exist.
    pub(crate) roots: Vec<Root>,
    pub(crate) withheld: Vec<PathBuf>,
    /// The real folders of the plugins that are read.
    pub(crate) plugin_folders: Vec<PathBuf>,
    /// Those of the plugins that are installed, and not for use here.
    pub(crate) unused_plugins: Vec<Unloaded>,
    /// Files whose change may change all this.
    pub(crate) inputs: Vec<PathBuf>,
    /// The stamp of each when it was read.
    pub(crate) input_stamps: Vec<Option<u64>>,
    /// The trust store, with the stamp that it had when it was read.
    pub(crate) trust_file: Option<(PathBuf, Option<u64>)>,
    pub(crate) diagnostics: Vec<Diagnostic>,
}

/// A further place with skills that some settings name.
struct ExtraPath {
    path: PathBuf,
    /// The user's own settings name it, and not a project's.
    is_users: bool,
}

/// What the settings of agents other than Claude Code add to the layout.
#[derive(Default)]
struct OfVendors {
    extra_paths: Vec<ExtraPath>,
    plugins_off: Vec<String>,
    skills_off: Vec<SkillsOff>,
}

/// The skills that one file switches off. Its agent knows its plugins' skills by their bare names.
struct SkillsOff {
    vendor: &'static str,
    file: PathBuf,
    names: Vec<String>,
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
            programs: Programs::new(&config.program_dirs),
            claude_dir: home.as_ref().map(|home| home.join(config.home_of(&claude_vendor(config)))),
            home,
            vendors: Vec::new(),
            settings: Settings::default(),
            states: Vec::new(),
            ignored: Vec::new(),
            roots: Vec::new(),
            withheld: Vec::new(),
            plugin_folders: Vec::new(),
            unused_plugins: Vec::new(),
            inputs: Vec::new(),
            input_stamps: Vec::new(),
            trust_file: None,
            diagnostics: Vec::new(),
        };
        layout.add_settings(config.settings.clone(), None);
        if !config.has_disk {
            layout.is_trusted = true;
            return layout;
        }
        layout.read_trust(config);
        let (users_paths, users_vendors) = layout.read_settings(config);
        let mut installed = layout.read_claude(config, &users_vendors);
        let of_vendors = layout.read_switches(config, &users_vendors);
        installed.extend(layout.plugins_at_home(config, &of_vendors));
        let ignored = layout.settings.ignored_paths.iter().filter_map(|path| layout.absolute(path));
        layout.ignored = ignored.flat_map(|path| [real_path(&path), path]).collect();
        let mut extra_paths = of_vendors.extra_paths;
        let own = layout
            .settings
            .extra_paths
            .iter()
            .enumerate()
            .map(|(at, path)| ExtraPath { path: path.clone(), is_users: at < users_paths });
        extra_paths.splice(0..0, own);
        layout.add_project_roots(config, &extra_paths);
        layout.add_own_roots(config, &extra_paths);
        for plugin in config.plugins.iter().chain(&installed) {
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

    /// Lays the host's own settings, or those of one of its files, over what was read so far.
    fn add_settings(&mut self, settings: Settings, file: Option<&Path>) {
        self.states.extend(settings.skills.iter().map(|(pattern, state)| StateSetting {
            pattern: pattern.clone(),
            state: *state,
            file: file.map(Path::to_owned),
            is_of_vendor: false,
        }));
        self.settings.overlay(settings);
    }

    fn add_vendors_state(&mut self, pattern: NamePattern, state: Visibility, file: PathBuf) {
        self.settings.restrict([(pattern.clone(), state)]);
        self.states.push(StateSetting { pattern, state, file: Some(file), is_of_vendor: true });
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
            Err(diagnostic) if self.is_trust_stored => self.diagnostics.push(diagnostic),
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
                    settings_file::read(&path, author, &config.limits, &mut layout.diagnostics);
                layout.add_settings(settings, Some(&path));
                layout.inputs.push(path);
            }
        };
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
                vendors.push(Vendor { at_home: config.home_of(vendor), ..vendor.clone() });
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
    fn read_switches(&mut self, config: &Config, users_vendors: &[Vendor]) -> OfVendors {
        // Each with its agent, whether it is the user's own, and whether that agent's skills are read.
        let mut files = BTreeMap::new();
        for vendor in users_vendors.iter().chain(&self.vendors) {
            let (spec, is_read) = (vendor.spec(), self.vendors.contains(vendor));
            for name in spec.switches {
                if let Some(home) = &self.home {
                    files.insert(home.join(&vendor.at_home).join(name), (spec, true, is_read));
                }
                for folder in self.settings_folders() {
                    files
                        .insert(folder.join(&vendor.in_project).join(name), (spec, false, is_read));
                    if spec.has_switches_at_top {
                        files.insert(folder.join(name), (spec, false, is_read));
                    }
                }
            }
        }
        let mut of_vendors = OfVendors::default();
        for (file, (spec, is_users, is_read)) in files {
            let mut off = SwitchedOff::default();
            self.diagnostics.extend(off.read(&file, &config.limits, &mut self.restrictions).err());
            for pattern in off.names.iter().filter_map(|name| key_pattern(name).ok()) {
                self.add_vendors_state(pattern, Visibility::Off, file.clone());
            }
            self.settings.ignored_paths.extend(off.paths);
            of_vendors.plugins_off.extend(off.plugins);
            of_vendors.skills_off.push(SkillsOff {
                vendor: spec.name,
                file: file.clone(),
                names: off.names,
            });
            if is_read {
                let paths = off.extra_paths.into_iter().map(|path| ExtraPath { path, is_users });
                of_vendors.extra_paths.extend(paths);
            }
            self.inputs.push(file);
        }
        of_vendors
    }

    fn plugins_at_home(&mut self, config: &Config, of_vendors: &OfVendors) -> Vec<Plugin> {
        let mut plugins = Vec::new();
        for vendor in self.vendors.clone() {
            let Some((home, name)) = self.home.as_ref().zip(vendor.spec().plugins) else {
                continue;
            };
            let folder = home.join(&vendor.at_home).join(name);
            let (cwd, diagnostics) = (&self.project.cwd, &mut self.diagnostics);
            let found = folders::plugins_in(
                &folder,
                vendor.spec(),
                &of_vendors.plugins_off,
                cwd,
                &config.limits,
                diagnostics,
            );
            if !found.is_empty() {
                self.inputs.push(folder.join(ENABLEMENT));
            }
            self.inputs.push(folder);
            for off in of_vendors.skills_off.iter().filter(|it| it.vendor == vendor.spec().name) {
                self.switch_off_in_plugins(off, &found);
            }
            plugins.extend(found);
        }
        plugins
    }

    fn switch_off_in_plugins(&mut self, off: &SkillsOff, plugins: &[Plugin]) {
        let titles = plugins.iter().filter_map(|plugin| plugin.name.as_deref());
        for plugin in titles.filter_map(|title| SkillName::from_title(title).ok()) {
            for name in &off.names {
                if let Ok(pattern) = key_pattern(&format!("{plugin}:{name}")) {
                    self.add_vendors_state(pattern, Visibility::Off, off.file.clone());
                }
            }
        }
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
        let mut enabled = BTreeMap::new();
        for (files, root) in [(at_home, &claude_dir), (in_project, &None), (managed, &None)] {
            let mut claude = ClaudeSettings::default();
            for path in &files {
                let (restrictions, diagnostics) = (&mut self.restrictions, &mut self.diagnostics);
                SettingsFile { path, root: root.as_deref(), restrictions, diagnostics }
                    .read_into(&mut claude, &config.limits);
            }
            self.inputs.extend(files);
            // `on` there is only the default, and must not unpin a skill here.
            for (pattern, (state, file)) in claude.overrides {
                if state > Visibility::On {
                    self.add_vendors_state(pattern, state, file);
                }
            }
            for (id, is_on) in claude.enabled_plugins {
                *enabled.entry(id).or_insert(is_on) &= is_on;
            }
        }
        let Some(claude_dir) = claude_dir.as_ref().filter(|_| is_read) else { return Vec::new() };
        let moved = config.vendor_variables.get(CLAUDE_PLUGINS_VARIABLE).cloned();
        let folder = moved.unwrap_or_else(|| claude_dir.join("plugins"));
        self.inputs.push(folder.join(installed::RECORDS));
        Installed {
            folder: &folder,
            enabled: &enabled,
            project: self.is_trusted.then_some(&self.project),
            cwd: &self.project.cwd,
            limits: &config.limits,
            diagnostics: &mut self.diagnostics,
            unused: &mut self.unused_plugins,
        }
        .plugins()
    }

    /// The roots in the dot-folders of `folder`.
    pub(crate) fn roots_in(&self, folder: &Path, scope: SkillScope) -> Vec<Root> {
        let owner =
            (scope.is_project() && folder.starts_with(&self.project.root)).then_some(folder);
        let of_vendor = |vendor: &Vendor| {
            let dot =
                folder.join(if scope.is_project() { &vendor.in_project } else { &vendor.at_home });
            vendor.roots().iter().map(move |(name, holds)| {
                Root::new(dot.join(name), scope, *holds)
                    .with_origin(|origin| origin.owner = owner.map(Into::into))
            })
        };
        self.vendors.iter().flat_map(of_vendor).collect()
    }

    fn add_project_roots(&mut self, config: &Config, extra_paths: &[ExtraPath]) {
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
        roots.extend(self.extra_roots(SkillScope::Repo, extra_paths));
        roots.retain(|root| self.may_read(&root.path));
        self.roots.extend(roots);
    }

    fn add_own_roots(&mut self, config: &Config, extra_paths: &[ExtraPath]) {
        let mut roots = self
            .home
            .as_ref()
            .map(|home| self.roots_in(home, SkillScope::User))
            .unwrap_or_default();
        roots.extend(self.extra_roots(SkillScope::User, extra_paths));
        for folder in &config.skills_dirs {
            let path = tidy(&self.project.cwd.join(folder));
            roots.push(Root::new(path, SkillScope::User, RootKind::Skills).named());
        }
        let app_dir = self.app_dir(config);
        let in_app =
            |path, scope| Some(Root::new(app_dir.as_ref()?.join(path), scope, RootKind::Skills));
        roots.extend(in_app("server-skills", SkillScope::Server));
        for managed in &config.managed_dirs {
            let root =
                Root::new(self.project.cwd.join(managed), SkillScope::Server, RootKind::Skills);
            roots.push(root.with_origin(|origin| origin.managed = true));
        }
        if !matches!(config.bundled, Bundled::Off) {
            roots.extend(in_app(crate::bundled::SKILLS, SkillScope::Bundled));
        }
        self.roots.extend(roots);
    }

    fn extra_roots(&self, scope: SkillScope, extra_paths: &[ExtraPath]) -> Vec<Root> {
        let of_scope = extra_paths.iter().filter(|ExtraPath { path, is_users }| {
            let is_users = *is_users && (path.is_absolute() || path.starts_with("~"));
            is_users == (scope == SkillScope::User)
        });
        let paths = of_scope.filter_map(|extra| self.absolute(&extra.path));
        paths.map(|path| Root::new(tidy(&path), scope, RootKind::Skills).named()).collect()
    }

    fn add_plugin(&mut self, plugin: &Plugin, config: &Config) {
        let given = self.project.cwd.join(&plugin.path);
        let base = real_path(&given);
        let is_given_inside = given.starts_with(&self.project.root) && plugin.path.is_absolute();
        let in_project = self.holds_plugin(&base) || (is_given_inside && !self.is_at_home(&base));
        if !plugin.enabled {
            let folder = || base.file_name().unwrap_or_default().display().to_string();
            let reason =
                NotLoaded::PluginDisabled { plugin: plugin.name.clone().unwrap_or_else(folder) };
            self.unused_plugins.push(Unloaded { path: base, reason });
        } else if !plugin.trusted {
            self.withheld.push(base);
        } else if !in_project || self.may_read(&base) {
            self.inputs.push(base.join(plugin.manifest_in(&base)));
            self.plugin_folders.push(base.clone());
            let app_dir = self.app_dir(config);
            match plugin::read(
                plugin,
                &base,
                app_dir.as_deref(),
                &config.limits,
                &mut self.diagnostics,
            ) {
                Ok(roots) => self.roots.extend(roots),
                Err(diagnostic) => self.diagnostics.push(diagnostic),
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
        join_or_expand_home(&self.project.root, path, self.home.as_deref())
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
