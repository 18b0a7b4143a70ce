//! Finds every root beneath a folder, and walks them as the loader does. This is for checking files.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use foldhash::HashSet;
use ignore::gitignore::Gitignore;
use skill_support::parallel;
use skill_types::{Code, Diagnostic, Dialect, SkillInfo, SkillScope};

use crate::disk::unreadable;
use crate::file::is_skipped;
use crate::forest::Forest;
use crate::plugin::marketplace::{self, MARKETPLACE};
use crate::root::{Node, Root, RootKind};
use crate::settings_file::{self, Author};
use crate::vendor::table::{VENDORS, VendorSpec};
use crate::visit::SKILL_FILE;
use crate::{Config, Limits, Plugin, Vendor, plugin};
use skill_support::fs::real_path;

/// Reads one file, or all that could be loaded from beneath a folder, without regard to trust, settings
/// or clashes. Of `config`, only the app, the vendors and the limits count.
///
/// That is the roots of every known agent at any depth, plugins and marketplaces by their manifests,
/// and any other `SKILL.md` that is not inside a skill. Other Markdown is left alone, even in a folder
/// called `commands`, unless that is the folder given or lies where a plugin's would. What git ignores is
/// not searched. A host loads skills with [`discover`](crate::discover).
pub fn scan_path(path: &Path, config: &Config) -> Vec<Result<Arc<SkillInfo>, Diagnostic>> {
    if let Err(error) = path.symlink_metadata() {
        return vec![Err(unreadable(&std::path::absolute(path).unwrap_or(path.into()), &error))];
    }
    let mut vendors: Vec<_> = VENDORS.iter().map(VendorSpec::vendor).collect();
    vendors.extend(config.vendors.iter().chain(&config.settings.extra_vendors).cloned());
    vendors.push(config.own_vendor());
    let finder =
        Finder { vendors, own_folder: config.own_vendor().in_project, limits: &config.limits };
    let SearchResult { mut roots, mut diagnostics, by_settings, .. } = finder.find(path);

    // The first root to reach a file names it.
    roots.sort_by_key(|root| (root.origin.plugin.is_none(), root.is_named));
    let mut seen = HashSet::default();
    roots.retain(|root| seen.insert((root.path.clone(), root.holds)));
    let of_plugins = roots.iter().filter(|root| root.origin.plugin.is_some());
    let root_paths = Vec::from_iter(of_plugins.map(|root| root.path.clone()).chain(by_settings));
    let mut forest = Forest::default();
    forest.reload(roots, &config.limits, &[]);
    let (mut files, mut reported) = (HashSet::default(), HashSet::default());
    let of_roots = forest.nodes().filter_map(|node| match node {
        Node::Skill(found) => files.insert(found.id).then(|| Ok(Arc::clone(&found.skill))),
        Node::Diagnostic(diagnostic) => Some(Err((**diagnostic).clone())),
        Node::Nothing => None,
    });
    let is_new = |result: &Result<_, Diagnostic>| match result {
        Ok(_) => true,
        Err(diagnostic) => reported.insert((diagnostic.path.clone(), diagnostic.message.clone())),
    };
    // A manifest or the settings may name a folder that is not read by default.
    diagnostics.retain(|diagnostic| {
        let is_read = |path: &PathBuf| root_paths.iter().any(|root| root.starts_with(path));
        diagnostic.code != Code::MisplacedFolder || !diagnostic.path.as_ref().is_some_and(is_read)
    });
    diagnostics.into_iter().map(Err).chain(of_roots).filter(is_new).collect()
}

struct Finder<'a> {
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
struct SearchResult {
    roots: Vec<Root>,
    diagnostics: Vec<Diagnostic>,
    /// The paths that a project's settings name.
    by_settings: Vec<PathBuf>,
    subfolders: Vec<Folder>,
}

impl Finder<'_> {
    fn find(&self, given: &Path) -> SearchResult {
        let mut all = SearchResult::default();
        if !given.is_dir() {
            self.take_file(&std::path::absolute(given).unwrap_or(given.into()), &mut all);
            return all;
        }
        // A root may be a link into a folder that does not look like one.
        let as_given: PathBuf =
            std::path::absolute(given).unwrap_or(given.into()).components().collect();
        let top = real_path(given);
        if let Some(holds) = self.holds_at(&as_given).or_else(|| self.holds_at(&top)) {
            // A `SKILL.md` at the top of a root does not make a skill of it.
            let is_root = self.vendor_at(as_given.parent().unwrap_or(&as_given)).is_some();
            all.roots.push(Root { is_named: !is_root, ..root(top, holds) });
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
    fn take_file(&self, file: &Path, found: &mut SearchResult) {
        let mut manifests = plugin::manifests().chain([MARKETPLACE]);
        let manifest = manifests.find(|manifest| file.ends_with(manifest));
        match manifest.and_then(|it| file.ancestors().nth(Path::new(it).iter().count())) {
            Some(folder) if manifest == Some(MARKETPLACE) => self.take_marketplace(folder, found),
            Some(folder) => self.take_plugin(&Plugin::trusted(folder), found),
            None => {
                let by_name = RootKind::Commands(crate::visit::dialect_by_name(file));
                let holds = self.holds_at(file).filter(|holds| *holds != RootKind::Skills);
                found
                    .roots
                    .push(root(file.components().collect(), holds.unwrap_or(by_name)).named());
            }
        }
    }

    /// What a path holds, if it is one of an agent's roots or lies in one.
    fn holds_at(&self, path: &Path) -> Option<RootKind> {
        let as_root = |folder: &Path| {
            let vendor = self.vendor_at(folder.parent()?)?;
            vendor.roots().iter().find(|(name, _)| folder.ends_with(name)).map(|(_, holds)| *holds)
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

        let vendors_roots = self.take_vendors(folder, &entries, top, &mut found);
        self.take_manifests(&folder.path, &has, &mut found);
        self.find_misplaced(&folder.path, &entries, &vendors_roots, &mut found);
        let is_skill = entries.iter().any(|(name, _)| self.is_skill_file(folder, name));
        if !folder.is_covered {
            self.take_plain(folder, is_skill, &entries, &mut found);
        }

        let mut ignore_rules = folder.ignore_rules.clone();
        if has(".gitignore".as_ref()) {
            let rules = crate::nested::ignore_rules(
                &folder.path,
                &folder.path.join(".gitignore"),
                self.limits,
            );
            ignore_rules.extend(rules.map(Arc::new));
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
            let verdict = ignore_rules
                .iter()
                .rev()
                .map(|it| it.matched(&path, true))
                .find(|it| !it.is_none());
            if vendors_roots.contains(&path)
                || (verdict.is_some_and(|it| it.is_ignore()) && self.vendor_at(&path).is_none())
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
                ignore_rules: ignore_rules.clone(),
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
    fn take_vendors(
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
            for (name, holds) in vendor.roots() {
                paths.push(dot.join(name));
                found.roots.push(
                    root(dot.join(name), *holds).with_origin(|it| it.owner.clone_from(&owner)),
                );
            }
            if let Some(owner) = owner.filter(|_| dot.ends_with(&self.own_folder)) {
                self.take_settings(&dot.join("settings.toml"), &owner, top, found);
            }
        }
        paths
    }

    /// A project's settings may name more roots and more vendors.
    fn take_settings(&self, file: &Path, project: &Path, top: &Path, found: &mut SearchResult) {
        let settings = settings_file::read(file, Author::User, self.limits, &mut found.diagnostics);
        found.by_settings.extend(settings.extra_paths.iter().map(|path| project.join(path)));
        let extra = settings
            .extra_paths
            .iter()
            .map(|path| root(project.join(path).components().collect(), RootKind::Skills).named());
        let of_vendors = settings.extra_vendors.iter().flat_map(|vendor| {
            vendor
                .roots()
                .iter()
                .map(|(name, holds)| root(project.join(&vendor.in_project).join(name), *holds))
        });
        found
            .roots
            .extend(extra.chain(of_vendors).filter(|root| real_path(&root.path).starts_with(top)));
    }

    fn take_manifests(
        &self,
        folder: &Path,
        has: &dyn Fn(&OsStr) -> bool,
        found: &mut SearchResult,
    ) {
        let may_have = |manifest: &str| Path::new(manifest).iter().next().is_some_and(has);
        if may_have(MARKETPLACE) {
            self.take_marketplace(folder, found);
        }
        // Many things that are no agent's have a `plugin.json` at the top.
        let is_plugin = |manifest: &str| {
            may_have(manifest)
                && folder.join(manifest).exists()
                && (manifest != plugin::AGENT_PLUGIN
                    || (has("skills".as_ref()) && !is_for_manifest(folder)))
        };
        if plugin::manifests().any(is_plugin) {
            self.take_plugin(&Plugin::trusted(folder), found);
        }
    }

    fn take_marketplace(&self, folder: &Path, found: &mut SearchResult) {
        for plugin in marketplace::local_plugins(folder, self.limits) {
            match plugin {
                Ok(plugin) => self.take_plugin(&plugin, found),
                Err(diagnostic) => found.diagnostics.push(diagnostic),
            }
        }
    }

    fn take_plugin(&self, plugin: &Plugin, found: &mut SearchResult) {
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
    fn take_plain(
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

fn root(path: PathBuf, holds: RootKind) -> Root {
    Root::new(path, SkillScope::Local, holds)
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
