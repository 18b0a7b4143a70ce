//! Lists the roots, in order of preference.

use std::path::{Path, PathBuf};

use skill_support::fs::real_path;
use skill_types::SkillScope;

use super::{ExtraPath, Layout};
use crate::bundled::install;
use crate::root::{Root, RootKind};
use crate::{Bundled, Config, NotLoaded, Plugin, Project, Unloaded, plugin};

impl Layout {
    pub(super) fn add_project_roots(&mut self, config: &Config, extra_paths: &[ExtraPath]) {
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
        for root in roots {
            if self.may_read(&root.path) {
                self.roots.push(root);
            }
        }
    }

    pub(super) fn add_own_roots(&mut self, config: &Config, extra_paths: &[ExtraPath]) {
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
            roots.extend(in_app(install::SKILLS, SkillScope::Bundled));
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

    pub(super) fn add_plugin(&mut self, plugin: &Plugin, config: &Config) {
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
}

/// Resolves the links of a path only if it has a `..`, which cannot be worked out by name.
fn tidy(path: &Path) -> PathBuf {
    if path.iter().any(|part| part == "..") { real_path(path) } else { path.components().collect() }
}
