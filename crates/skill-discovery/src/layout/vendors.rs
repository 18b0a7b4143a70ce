//! Applies the settings of other agents, and finds the plugins that they have installed.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use skill_types::{NamePattern, SkillName, Visibility};

use super::{ExtraPath, Layout, StateSetting};
use crate::plugin::folders::{self, ENABLEMENT};
use crate::plugin::installed::{self, Installed};
use crate::vendor::claude::{ClaudeSettings, SettingsFile};
use crate::vendor::switches::SwitchedOff;
use crate::vendor::table::CLAUDE_PLUGINS_VARIABLE;
use crate::{Config, Plugin, Vendor};

/// What the settings of agents other than Claude Code add to the layout.
#[derive(Default)]
pub(super) struct VendorSettings {
    pub(super) extra_paths: Vec<ExtraPath>,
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
    fn add_vendors_state(&mut self, pattern: NamePattern, state: Visibility, file: PathBuf) {
        self.settings.restrict([(pattern.clone(), state)]);
        self.states.push(StateSetting { pattern, state, file: Some(file), is_of_vendor: true });
    }

    /// The project's folders in which other agents keep their settings, if it is trusted.
    fn settings_folders(&self) -> Vec<PathBuf> {
        let mut folders = vec![self.project.root.clone(), self.project.cwd.clone()];
        folders.dedup();
        folders.retain(|folder| self.is_trusted && !self.is_home(folder));
        folders
    }

    /// Hides the skills that other agents' settings switch off.
    pub(super) fn read_switches(
        &mut self,
        config: &Config,
        users_vendors: &[Vendor],
    ) -> VendorSettings {
        // Each with its agent, whether it is the user's own, and whether that agent's skills are read.
        let mut files = BTreeMap::new();
        for vendor in users_vendors.iter().chain(&self.vendors) {
            let (spec, is_read) = (vendor.spec(), self.vendors.contains(vendor));
            for name in spec.switch_files {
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
        let mut vendor_settings = VendorSettings::default();
        for (file, (spec, is_users, is_read)) in files {
            let mut off = SwitchedOff::default();
            self.diagnostics.extend(off.read(&file, &config.limits, &mut self.restrictions).err());
            for pattern in
                off.names.iter().filter_map(|name| NamePattern::of_settings_key(name).ok())
            {
                self.add_vendors_state(pattern, Visibility::Off, file.clone());
            }
            self.settings.ignored_paths.extend(off.paths);
            vendor_settings.plugins_off.extend(off.plugins);
            vendor_settings.skills_off.push(SkillsOff {
                vendor: spec.name,
                file: file.clone(),
                names: off.names,
            });
            if is_read {
                let paths = off.extra_paths.into_iter().map(|path| ExtraPath { path, is_users });
                vendor_settings.extra_paths.extend(paths);
            }
            self.inputs.push(file);
        }
        vendor_settings
    }

    pub(super) fn plugins_at_home(
        &mut self,
        config: &Config,
        vendor_settings: &VendorSettings,
    ) -> Vec<Plugin> {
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
                &vendor_settings.plugins_off,
                cwd,
                &config.limits,
                diagnostics,
            );
            if !found.is_empty() {
                self.inputs.push(folder.join(ENABLEMENT));
            }
            self.inputs.push(folder);
            for off in
                vendor_settings.skills_off.iter().filter(|it| it.vendor == vendor.spec().name)
            {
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
                if let Ok(pattern) = NamePattern::of_settings_key(&format!("{plugin}:{name}")) {
                    self.add_vendors_state(pattern, Visibility::Off, off.file.clone());
                }
            }
        }
    }

    /// Applies Claude Code's settings, and returns the plugins that it has installed.
    pub(super) fn read_claude(&mut self, config: &Config, users_vendors: &[Vendor]) -> Vec<Plugin> {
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
