//! Reads a layout, starting with the trust and the host's own settings.

use std::path::Path;

use foldhash::HashSet;
use skill_parse::SettingsOwner;
use skill_support::fs::real_path;

use super::{ExtraPath, Layout, StateSetting};
use crate::disk::stamp_of;
use crate::trust_file::TrustFile;
use crate::{Config, Programs, Project, Restrictions, Settings, Trust, Vendor, settings_file};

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
        let vendor_settings = layout.read_switches(config, &users_vendors);
        installed.extend(layout.plugins_at_home(config, &vendor_settings));
        let ignored = layout.settings.ignored_paths.iter().filter_map(|path| layout.absolute(path));
        layout.ignored = ignored.flat_map(|path| [real_path(&path), path]).collect();
        let mut extra_paths = vendor_settings.extra_paths;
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
        layout.roots.retain(|root| seen.insert((root.path.as_os_str().to_owned(), root.kind)));
        layout.input_stamps = layout.inputs.iter().map(|input| stamp_of(input)).collect();
        layout
    }

    /// Merges the host's own settings, or those of one of its files, into what was read so far.
    fn add_settings(&mut self, settings: Settings, file: Option<&Path>) {
        self.states.extend(settings.skills.iter().map(|(pattern, state)| StateSetting {
            pattern: pattern.clone(),
            state: *state,
            file: file.map(Path::to_owned),
            is_of_vendor: false,
        }));
        self.settings.overlay(settings);
    }

    fn read_trust(&mut self, config: &Config) {
        self.is_trusted = config.trust == Trust::Granted;
        let Some(file) = TrustFile::of(config) else { return };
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
        if let Some(folder) = self.app_dir(config) {
            self.read_settings_in(&folder, SettingsOwner::User, config);
        }
        let (users_paths, users_vendors) =
            (self.settings.extra_paths.len(), self.vendors_to_read(config));
        if !self.is_home(&self.project.root) {
            let folder = self.project.root.join(config.own_vendor().in_project);
            self.read_settings_in(&folder, SettingsOwner::Project, config);
        }
        self.vendors = self.vendors_to_read(config);
        (users_paths, users_vendors)
    }

    fn read_settings_in(&mut self, folder: &Path, owner: SettingsOwner, config: &Config) {
        let path = folder.join("settings.toml");
        if config.read_settings_files && (owner == SettingsOwner::User || self.may_read(&path)) {
            let settings = settings_file::read(&path, owner, &config.limits, &mut self.diagnostics);
            self.add_settings(settings, Some(&path));
            self.inputs.push(path);
        }
    }

    fn vendors_to_read(&self, config: &Config) -> Vec<Vendor> {
        let own = config.own_vendor();
        // A host that bears a vendor's name keeps that vendor's folder at home.
        let own = config.vendors.iter().find(|vendor| vendor.is_same_agent(&own)).unwrap_or(&own);
        let extra = Vendor::all_named(&self.settings.extra_vendors);
        let ignored = Vendor::all_named(&self.settings.ignored_vendors);
        let mut vendors = Vec::new();
        for vendor in [own].into_iter().chain(&config.vendors).chain(&extra) {
            if !vendors.iter().chain(&ignored).any(|other| vendor.is_same_agent(other)) {
                vendors.push(Vendor { at_home: config.home_of(vendor), ..vendor.clone() });
            }
        }
        vendors
    }
}

fn claude_vendor(config: &Config) -> Vendor {
    config
        .vendors
        .iter()
        .find(|vendor| vendor.is_claude())
        .cloned()
        .unwrap_or_else(|| Vendor::named("claude"))
}
