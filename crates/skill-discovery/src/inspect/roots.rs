//! Searches a folder for everything that some agent would take as a root.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use ignore::gitignore::Gitignore;
use skill_parse::SettingsOwner;
use skill_support::parallel;
use skill_types::{Code, Diagnostic, Dialect, SkillScope};

use crate::disk::unreadable;
use crate::file::SKILL_FILE;
use crate::file::is_skipped;
use crate::gitignore::{ignore_rules, ignores_folder};
use crate::plugin::marketplace::{self, MARKETPLACE};
use crate::root::{Root, RootKind};
use crate::settings_file;
use crate::vendor::table::{VENDORS, VendorSpec};
use crate::{Config, Limits, Plugin, Vendor, plugin};
use skill_support::fs::real_path;

pub(super) struct RootFinder<'a> {
    vendors: Vec<Vendor>,
    /// The host's dot-folder, whose settings may name more roots.
    own_folder: PathBuf,
    limits: &'a Limits,
}

/// A folder that is yet to be listed.
struct Folder {
    path: PathBuf,
    /// Zero for the folder that was given.
    depth: usize,
    /// It lies in a root or in a skill, so a `SKILL.md` here needs no root of its own.
    is_covered: bool,
    /// The nearest last.
    ignore_rules: Vec<Arc<Gitignore>>,
}

#[derive(Default)]
pub(super) struct SearchResult {
    pub(super) roots: Vec<Root>,
    pub(super) diagnostics: Vec<Diagnostic>,
    /// The paths that a project's settings name.
    pub(super) by_settings: Vec<PathBuf>,
    subfolders: Vec<Folder>,
}

impl<'a> RootFinder<'a> {
    pub(super) fn new(config: &'a Config) -> Self {
        let mut vendors: Vec<_> = VENDORS.iter().map(VendorSpec::vendor).collect();
        vendors.extend(config.vendors.iter().cloned());
        vendors.extend(Vendor::all_named(&config.settings.extra_vendors));
        vendors.push(config.own_vendor());
        Self { vendors, own_folder: config.own_vendor().in_project, limits: &config.limits }
    }

    pub(super) fn find(&self, given: &Path) -> SearchResult {
        let mut all = SearchResult::default();
        if !given.is_dir() {
            self.add_file(&std::path::absolute(given).unwrap_or(given.into()), &mut all);
            return all;
        }
        // A root may be a link into a folder that does not look like one.
        let as_given: PathBuf =
            std::path::absolute(given).unwrap_or(given.into()).components().collect();
        let top = real_path(given);
        if let Some(kind) = self.kind_at(&as_given).or_else(|| self.kind_at(&top)) {
            // A `SKILL.md` at the top of a root does not make a skill of it.
            let is_root = self.vendor_at(as_given.parent().unwrap_or(&as_given)).is_some();
            all.roots.push(Root { is_named: !is_root, ..root(top, kind) });
            return all;
        }
        let mut level = vec![Folder {
            path: top.clone(),
            depth: 0,
            is_covered: false,
            ignore_rules: Vec::new(),
        }];
        let mut remaining = self.limits.entries;
        while !level.is_empty() {
            let Some(left) = remaining.checked_sub(level.len()) else {
                all.diagnostics.push(crate::visit::too_many_entries(&top, self.limits));
                break;
            };
            remaining = left;
            let mut listed =
                parallel::map(level.iter().enumerate(), level.len() / 24, |(at, it)| {
                    (at, self.list(it, &top))
                });
            listed.sort_by_key(|(at, _)| *at);
            level.clear();
            for (_, mut found) in listed {
                all.roots.append(&mut found.roots);
                all.diagnostics.append(&mut found.diagnostics);
                all.by_settings.append(&mut found.by_settings);
                level.append(&mut found.subfolders);
            }
        }
        all
    }

    /// A manifest stands for its plugin or its marketplace. Any other file is a skill or a command.
    fn add_file(&self, file: &Path, found: &mut SearchResult) {
        let mut manifests = plugin::manifests().chain([MARKETPLACE]);
        let manifest = manifests.find(|manifest| file.ends_with(manifest));
        match manifest.and_then(|it| file.ancestors().nth(Path::new(it).iter().count())) {
            Some(folder) if manifest == Some(MARKETPLACE) => self.add_marketplace(folder, found),
            Some(folder) => self.add_plugin(&Plugin::trusted(folder), found),
            None => {
                let by_name = RootKind::Commands(crate::visit::dialect_by_name(file));
                let kind = self.kind_at(file).filter(|kind| *kind != RootKind::Skills);
                found
                    .roots
                    .push(root(file.components().collect(), kind.unwrap_or(by_name)).named());
            }
        }
    }

    /// What a path holds, if it is one of an agent's roots or lies in one.
    fn kind_at(&self, path: &Path) -> Option<RootKind> {
        let as_root = |folder: &Path| {
            let vendor = self.vendor_at(folder.parent()?)?;
            vendor.roots().iter().find(|(name, _)| folder.ends_with(name)).map(|(_, kind)| *kind)
        };
        let by_name = || path.ends_with("commands").then_some(RootKind::Commands(Dialect::Usual));
        path.ancestors().find_map(as_root).or_else(by_name)
    }

    fn vendor_at(&self, folder: &Path) -> Option<&Vendor> {
        self.vendors
            .iter()
            .find(|it| folder.ends_with(&it.at_home) || folder.ends_with(&it.in_project))
    }

    fn list(&self, folder: &Folder, top: &Path) -> SearchResult {
        let mut found = SearchResult::default();
        let entries = match std::fs::read_dir(&folder.path) {
            Ok(entries) => entries.flatten().take(self.limits.entries),
            Err(error) if folder.depth == 0 => {
                return SearchResult {
                    diagnostics: vec![unreadable(&folder.path, &error)],
                    ..found
                };
            }
            // If it is a root's, the walk of that root reports it.
            Err(_) => return found,
        };
        let mut entries: Vec<(OsString, bool)> = entries
            .map(|it| (it.file_name(), it.file_type().is_ok_and(|kind| kind.is_dir())))
            .collect();
        entries.sort();
        let has = |name: &OsStr| entries.iter().any(|(own, _)| own == name);

        let vendors_roots = self.add_vendor_roots(folder, &entries, top, &mut found);
        self.add_manifests(&folder.path, &has, &mut found);
        self.find_misplaced(&folder.path, &entries, &vendors_roots, &mut found);
        let is_skill = entries.iter().any(|(name, _)| self.is_skill_file(folder, name));
        if !folder.is_covered {
            self.add_plain_roots(folder, is_skill, &entries, &mut found);
        }

        let mut git_rules = folder.ignore_rules.clone();
        if has(".gitignore".as_ref()) {
            let rules = ignore_rules(&folder.path, &folder.path.join(".gitignore"), self.limits);
            git_rules.extend(rules.map(Arc::new));
        }
        // A repository or a plugin may be a skill, and hold others too.
        let holds_others =
            folder.depth == 0 || has(".git".as_ref()) || has(".claude-plugin".as_ref());
        let is_a_root = found.roots.iter().any(|root| root.path == folder.path && !is_skill);
        let covers_all = folder.is_covered || is_a_root || (is_skill && !holds_others);
        for (name, _) in entries
            .iter()
            .filter(|(name, is_folder)| *is_folder && name != ".git" && name != "node_modules")
        {
            let path = folder.path.join(name);
            if vendors_roots.contains(&path)
                || (ignores_folder(&git_rules, &path) && self.vendor_at(&path).is_none())
            {
                continue;
            }
            // A root's walk passes over dot-folders, which collections of skills do use.
            let is_passed_over = is_skipped(name) && !is_skill;
            let is_covered =
                (covers_all && !is_passed_over) || found.roots.iter().any(|root| root.path == path);
            found.subfolders.push(Folder {
                path,
                depth: folder.depth + 1,
                is_covered,
                ignore_rules: git_rules.clone(),
            });
        }
        found
    }

    /// Outside a root, a `skill.md` may as well be a page of a manual. Such a page has a title, if
    /// it has any frontmatter.
    fn is_skill_file(&self, folder: &Folder, name: &OsStr) -> bool {
        if !name.eq_ignore_ascii_case(SKILL_FILE) {
            return false;
        }
        if name == SKILL_FILE || folder.is_covered {
            return true;
        }
        let Ok(Some(bytes)) = crate::read_file(&folder.path.join(name), self.limits) else {
            return false;
        };
        let text = skill_parse::decode(&bytes);
        let lines = text.trim_start().lines().skip(1).take_while(|line| !line.starts_with("---"));
        let has = |key: &str| lines.clone().any(|line| line.starts_with(key));
        text.trim_start().starts_with("---")
            && (has("name:") || (has("description:") && !has("title:")))
    }

    /// Reports `.claude/skill`, `.claude/Skills`, `.claude-plugin/skills` and the like.
    fn find_misplaced(
        &self,
        folder: &Path,
        entries: &[(OsString, bool)],
        roots: &[PathBuf],
        found: &mut SearchResult,
    ) {
        let holds_manifest = is_for_manifest(folder);
        if !holds_manifest && self.vendor_at(folder).is_none() {
            return;
        }
        for (name, _) in entries.iter().filter(|(_, is_folder)| *is_folder) {
            let lower = name.to_string_lossy().to_lowercase();
            let meant = ["skills", "commands"]
                .into_iter()
                .find(|meant| lower == *meant || Some(&*lower) == meant.strip_suffix('s'));
            let path = folder.join(name);
            let Some(meant) = meant.filter(|_| !roots.contains(&path)) else { continue };
            let advice = if holds_manifest {
                format!("`{meant}` belongs at the top of the plugin")
            } else {
                format!("call it `{meant}`")
            };
            let message = format!("nothing is loaded from this folder; {advice}");
            found.diagnostics.push(Diagnostic::new(Code::MisplacedFolder, message).at(path));
        }
    }

    /// Adds the roots of this folder if it is an agent's, and of each link to such a folder in it.
    /// Returns their paths.
    fn add_vendor_roots(
        &self,
        folder: &Folder,
        entries: &[(OsString, bool)],
        top: &Path,
        found: &mut SearchResult,
    ) -> Vec<PathBuf> {
        let links = entries.iter().filter(|(name, is_folder)| !is_folder && is_skipped(name));
        let links = links.map(|(name, _)| folder.path.join(name));
        let mut paths = Vec::new();
        for dot in [folder.path.clone()].into_iter().chain(links) {
            let Some(vendor) = self.vendor_at(&dot) else { continue };
            let owner = dot.parent().map(Path::to_owned);
            for (name, kind) in vendor.roots() {
                paths.push(dot.join(name));
                found.roots.push(
                    root(dot.join(name), *kind).with_origin(|it| it.owner.clone_from(&owner)),
                );
            }
            if dot.ends_with(&self.own_folder)
                && let Some(owner) = owner
            {
                self.add_roots_of_settings(&dot.join("settings.toml"), &owner, top, found);
            }
        }
        paths
    }

    /// A project's settings may name more roots and more vendors.
    fn add_roots_of_settings(
        &self,
        file: &Path,
        project: &Path,
        top: &Path,
        found: &mut SearchResult,
    ) {
        let settings =
            settings_file::read(file, SettingsOwner::User, self.limits, &mut found.diagnostics);
        found.by_settings.extend(settings.extra_paths.iter().map(|path| project.join(path)));
        let extra = settings
            .extra_paths
            .iter()
            .map(|path| root(project.join(path).components().collect(), RootKind::Skills).named());
        let extra_vendors = Vendor::all_named(&settings.extra_vendors);
        let of_vendors = extra_vendors.iter().flat_map(|vendor| {
            vendor
                .roots()
                .iter()
                .map(|(name, kind)| root(project.join(&vendor.in_project).join(name), *kind))
        });
        found
            .roots
            .extend(extra.chain(of_vendors).filter(|root| real_path(&root.path).starts_with(top)));
    }

    fn add_manifests(&self, folder: &Path, has: &dyn Fn(&OsStr) -> bool, found: &mut SearchResult) {
        let may_have = |manifest: &str| Path::new(manifest).iter().next().is_some_and(has);
        if may_have(MARKETPLACE) {
            self.add_marketplace(folder, found);
        }
        // Many things that are no agent's have a `plugin.json` at the top.
        let is_plugin = |manifest: &str| {
            may_have(manifest)
                && folder.join(manifest).exists()
                && (manifest != plugin::AGENT_PLUGIN
                    || (has("skills".as_ref()) && !is_for_manifest(folder)))
        };
        if plugin::manifests().any(is_plugin) {
            self.add_plugin(&Plugin::trusted(folder), found);
        }
    }

    fn add_marketplace(&self, folder: &Path, found: &mut SearchResult) {
        for plugin in marketplace::local_plugins(folder, self.limits) {
            match plugin {
                Ok(plugin) => self.add_plugin(&plugin, found),
                Err(diagnostic) => found.diagnostics.push(diagnostic),
            }
        }
    }

    fn add_plugin(&self, plugin: &Plugin, found: &mut SearchResult) {
        match plugin::read(
            plugin,
            &real_path(&plugin.path),
            None,
            self.limits,
            &mut found.diagnostics,
        ) {
            Ok(roots) => found.roots.extend(roots),
            Err(diagnostic) => found.diagnostics.push(diagnostic),
        }
    }

    /// Adds what no agent's folder and no manifest stands for: a skill, a collection of skills, and
    /// the `commands` of a plugin that has no manifest.
    fn add_plain_roots(
        &self,
        folder: &Folder,
        is_skill: bool,
        entries: &[(OsString, bool)],
        found: &mut SearchResult,
    ) {
        let path = &folder.path;
        let holds_skills = |entries: &[(OsString, bool)]| {
            entries.iter().any(|(name, _)| !is_skipped(name) && has_skill_file(&path.join(name)))
        };
        let is_given = folder.depth == 0;
        if is_skill {
            found.roots.push(root(path.clone(), RootKind::Skills).named());
        }
        if path.ends_with("skills") && (is_given || holds_skills(entries)) {
            found.roots.push(root(path.clone(), RootKind::Skills));
        } else if !is_skill {
            // The search does not follow links, and a collection may be made of them.
            let links =
                entries.iter().filter(|(_, is_folder)| !is_folder).map(|(name, _)| path.join(name));
            let linked = links.filter(|link| is_given && has_skill_file(link));
            found.roots.extend(linked.map(|link| root(link, RootKind::Skills).named()));
        }
        let has_plugin = found
            .roots
            .iter()
            .any(|root| root.origin.plugin.as_ref().is_some_and(|it| it.root == *path));
        let is_like_plugin =
            is_given || path.parent().is_some_and(|parent| parent.ends_with("plugins"));
        if is_like_plugin && !has_plugin && self.vendor_at(path).is_none() {
            found.roots.push(root(path.join("commands"), RootKind::Commands(Dialect::Usual)));
        }
    }
}

fn root(path: PathBuf, kind: RootKind) -> Root {
    Root::new(path, SkillScope::Local, kind)
}

/// Whether this is `.claude-plugin` or the like.
fn is_for_manifest(folder: &Path) -> bool {
    plugin::manifests().filter_map(|it| it.split_once('/')).any(|(dot, _)| folder.ends_with(dot))
}

fn has_skill_file(folder: &Path) -> bool {
    [SKILL_FILE, "skill.md", "Skill.md"]
        .iter()
        .any(|name| folder.join(name).symlink_metadata().is_ok())
}
