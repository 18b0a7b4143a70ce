//! Searches the disk for skills that were not loaded, and works out why not.

use std::path::{Path, PathBuf};

use foldhash::{HashMap, HashSet};
use skill_types::{Code, Diagnostic, Severity, SkillInfo, SkillName};

use crate::file::SKILL_FILE;
use crate::file::{is_markdown, is_skipped, read_file};
use crate::root::RootKind;
use crate::vendor::table::{VENDORS, VendorSpec};
use crate::{Config, NotLoaded, Scan, Unloaded, Vendor};
use skill_support::fs::real_path;

/// An agent whose folders are not read, and hold something.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct UnreadVendor {
    /// What to add to `extra_vendors`.
    pub name: String,
    /// Its folders of skills or commands that are not empty.
    pub folders: Vec<String>,
}

impl Scan {
    /// The known agents that have skills or commands in this project or at home, and are neither read
    /// nor ignored. This asks the disk. `config` is the one that the scan was made with.
    pub fn unread_vendors(&self, config: &Config) -> Vec<UnreadVendor> {
        let ignored = Vendor::all_named(&self.settings().ignored_vendors);
        let is_mentioned = |vendor: &Vendor| {
            let mut mentioned = self.layout.vendors.iter().chain(&ignored);
            mentioned.any(|other| other.is_same_agent(vendor))
        };
        // A folder of links to skills that are loaded has nothing to add.
        let loaded: HashSet<PathBuf> =
            self.layout.roots.iter().map(|root| real_path(&root.path)).collect();
        let holds_more = |folder: &PathBuf| {
            let entries = std::fs::read_dir(folder).into_iter().flatten().flatten();
            let mut entries = entries.filter(|entry| !is_skipped(&entry.file_name()));
            entries.any(|entry| !real_path(&entry.path()).ancestors().any(|it| loaded.contains(it)))
        };
        let unread = VENDORS.iter().map(VendorSpec::vendor).filter(|vendor| !is_mentioned(vendor));
        let with_folders = |vendor: Vendor| {
            let folders = self.folders_of(&vendor, config).filter(holds_more);
            let folders: Vec<_> = folders.map(|folder| folder.display().to_string()).collect();
            (!folders.is_empty()).then(|| UnreadVendor { name: vendor.name(), folders })
        };
        unread.filter_map(with_folders).collect()
    }

    /// The skills of this name that are on the disk and not in the catalog, each with the reason. This
    /// searches the project, every known agent's folders and all installed plugins, so it is slow.
    /// Nothing of an untrusted project is opened, so its skills are known by their folders alone.
    pub fn find_unloaded(&self, name: &str, config: &Config) -> Vec<Unloaded> {
        let Some(name) = name.parse::<SkillName>().ok().filter(|_| self.has_disk()) else {
            return Vec::new();
        };
        let is_it =
            |title: &str| title.parse::<SkillName>().is_ok_and(|it| it.bare() == name.bare());
        let diagnostics: Vec<_> = self.load_diagnostics().collect();
        let clashed = self.catalog.clashes().iter().map(|clash| &clash.skill);
        let all = self.catalog.skills().iter().chain(clashed);
        let loaded: HashMap<&Path, &SkillInfo> =
            all.filter_map(|it| Some((it.location.file()?, &**it))).collect();

        let mut found = Vec::new();
        for file in
            self.skill_files(config).into_iter().filter(|file| !loaded.contains_key(&**file))
        {
            let may_open = self.is_trusted()
                || !file.starts_with(&self.project().root)
                || self.is_in_home_folders(&file);
            if is_it(&title_of(&file))
                || (may_open && name_in(&file, config).is_some_and(|it| is_it(&it)))
            {
                let reason = self.reason_for(&file, &loaded, &diagnostics, config);
                found.push(Unloaded { path: file, reason });
            }
        }
        // These are not skills' files as far as a search can tell: a dead link, say, or a loose file.
        for diagnostic in diagnostics {
            let is_misnamed =
                diagnostic.code == Code::LooseFile && diagnostic.severity == Severity::Warning;
            let is_new = |path: &&PathBuf| {
                let by_folder = is_misnamed && is_it(&title_of(&path.with_file_name(SKILL_FILE)));
                (by_folder || is_it(&title_of(path)))
                    && !found.iter().any(|it| it.path.starts_with(path))
            };
            if let Some(path) = diagnostic.path.as_ref().filter(is_new).cloned() {
                found.push(Unloaded { path, reason: NotLoaded::Diagnostic(diagnostic) });
            }
        }
        found
    }

    /// Whether the file is the user's own although the working directory is at or above home.
    fn is_in_home_folders(&self, file: &Path) -> bool {
        self.home().is_some_and(|home| {
            home.starts_with(&self.project().root) && self.owner_of(file) == Some(home)
        })
    }

    /// Where an agent's roots would be, whether or not it is read.
    fn folders_of(
        &self,
        vendor: &Vendor,
        config: &Config,
    ) -> impl Iterator<Item = PathBuf> + use<> {
        let project = self.project();
        let levels = project.cwd.ancestors().take_while(|folder| folder.starts_with(&project.root));
        let mut dots: Vec<_> = levels.map(|folder| folder.join(&vendor.in_project)).collect();
        dots.extend(self.home().map(|home| home.join(config.home_of(vendor))));
        dots.dedup();
        if !self.has_disk() {
            dots.clear();
        }
        let names = vendor.roots().iter().map(|(name, _)| *name).chain(vendor.spec().plugins);
        dots.into_iter().flat_map(move |dot| names.clone().map(move |name| dot.join(name)))
    }

    /// Every file that looks like a skill's or a command's, in all the places that might hold one.
    fn skill_files(&self, config: &Config) -> Vec<PathBuf> {
        let layout = &self.layout;
        let mut places: Vec<PathBuf> = layout.roots.iter().map(|root| root.path.clone()).collect();
        places.extend(layout.withheld.iter().chain(&layout.plugin_folders).cloned());
        places.extend(layout.unused_plugins.iter().map(|plugin| plugin.path.clone()));
        places.extend(VENDORS.iter().flat_map(|spec| self.folders_of(&spec.vendor(), config)));
        // A working directory at or above the home folder is no project, and far too large.
        let root = &self.project().root;
        if !self.home().is_some_and(|home| home.starts_with(root)) && root.parent().is_some() {
            places.push(root.clone());
        }
        let (mut files, mut seen) = (Vec::new(), HashSet::default());
        for place in places.into_iter().filter(|place| seen.insert(place.clone())) {
            let mut walk = ignore::WalkBuilder::new(&place);
            walk.standard_filters(false)
                .follow_links(place != *root)
                .max_depth(Some(4 * config.limits.depth));
            let is_project = place == *root;
            walk.filter_entry(move |it| {
                it.file_name() != ".git" && !(is_project && it.file_name() == "node_modules")
            });
            let entries = walk.build().flatten().take(config.limits.entries);
            files.extend(
                entries.map(ignore::DirEntry::into_path).filter(|path| looks_like_skill(path)),
            );
        }
        files.sort();
        files.dedup();
        files
    }

    fn reason_for(
        &self,
        file: &Path,
        loaded: &HashMap<&Path, &SkillInfo>,
        diagnostics: &[Diagnostic],
        config: &Config,
    ) -> NotLoaded {
        let layout = &self.layout;
        let real = real_path(file);
        let stamp = crate::disk::stamp_of(&real);
        let is_same = |(path, other): &(&&Path, &&SkillInfo)| {
            other.revision.map(|revision| revision.stamp) == stamp && real_path(path) == real
        };
        if let Some((_, same)) = loaded.iter().find(is_same) {
            return NotLoaded::LoadedAs { name: same.name.clone() };
        }
        if let Some(plugin) = layout.unused_plugins.iter().find(|it| real.starts_with(&it.path)) {
            return plugin.reason.clone();
        }
        let plugin = layout.plugin_folders.iter().find(|folder| real.starts_with(folder));
        let root = layout.roots.iter().find(|root| file.starts_with(&root.path));
        // A mistake in a manifest costs the whole plugin only if it left no root.
        let is_plugin_read = layout
            .roots
            .iter()
            .any(|root| root.origin.plugin.as_ref().is_some_and(|it| Some(&it.root) == plugin));
        let is_about_it = |diagnostic: &&Diagnostic| {
            diagnostic.path.as_ref().is_some_and(|path| {
                let is_manifest = diagnostic.code == Code::InvalidPlugin && !is_plugin_read;
                file.starts_with(path)
                    || (is_manifest && plugin.is_some_and(|it| path.starts_with(it)))
            })
        };
        match (diagnostics.iter().find(is_about_it), root) {
            (Some(diagnostic), _) if diagnostic.code == Code::Withheld => NotLoaded::Untrusted,
            (Some(diagnostic), _) => NotLoaded::Diagnostic(diagnostic.clone()),
            (None, Some(root)) => reason_in_root(file, &root.path, root.kind, loaded),
            (None, None) if plugin.is_some() => NotLoaded::NotInManifest,
            (None, None) => self.reason_outside_roots(file, config),
        }
    }

    fn reason_outside_roots(&self, file: &Path, config: &Config) -> NotLoaded {
        for vendor in
            self.layout.vendors.iter().cloned().chain(VENDORS.iter().map(VendorSpec::vendor))
        {
            let is_root = |folder: &&Path| {
                vendor
                    .roots()
                    .iter()
                    .any(|(name, _)| folder.ends_with(vendor.in_project.join(name)))
            };
            let nested = file.ancestors().find(is_root).and_then(|root| root.ancestors().nth(2));
            if nested.is_none() && !self.folders_of(&vendor, config).any(|it| file.starts_with(it))
            {
                continue;
            }
            let is_same = |other: &Vendor| other.is_same_agent(&vendor);
            if !self.layout.vendors.iter().any(is_same) {
                let is_ignored =
                    Vendor::all_named(&self.settings().ignored_vendors).iter().any(is_same);
                return NotLoaded::VendorNotRead { vendor: vendor.name(), is_ignored };
            }
            if let Some(folder) = nested.filter(|folder| self.is_nested(folder)) {
                return match crate::nested::why_withheld(folder, &self.layout, config) {
                    Some(_) if !self.is_trusted() => NotLoaded::Untrusted,
                    Some(withheld) => NotLoaded::Diagnostic(withheld),
                    None => NotLoaded::Nested { folder: folder.to_owned() },
                };
            }
        }
        NotLoaded::OutsideRoots
    }
}

fn reason_in_root(
    file: &Path,
    root: &Path,
    kind: RootKind,
    loaded: &HashMap<&Path, &SkillInfo>,
) -> NotLoaded {
    let folders: HashSet<&Path> =
        loaded.keys().filter(|it| is_skill_file(it)).filter_map(|it| it.parent()).collect();
    let mut above = file.ancestors().skip(1).take_while(|folder| folder.starts_with(root));
    if let Some(outer) = above.find(|folder| folders.contains(folder)) {
        return NotLoaded::InsideSkill { outer: outer.to_owned() };
    }
    match file.strip_prefix(root).into_iter().flatten().find(|name| is_skipped(name)) {
        Some(name) => NotLoaded::Skipped { name: name.display().to_string() },
        None if kind == RootKind::Skills => NotLoaded::NotInManifest,
        None => NotLoaded::OutsideRoots,
    }
}

fn is_skill_file(path: &Path) -> bool {
    path.file_name().is_some_and(|name| name.eq_ignore_ascii_case(SKILL_FILE))
}

fn looks_like_skill(path: &Path) -> bool {
    let holds_commands = |folder: &Path| {
        ["commands", "command", "prompts"].iter().any(|name| folder.ends_with(name))
            && folder.ancestors().take(7).any(|above| above.file_name().is_some_and(is_skipped))
    };
    let is_text = is_markdown(path) || path.extension().is_some_and(|it| it == "toml");
    is_skill_file(path) || (is_text && path.ancestors().any(holds_commands))
}

/// The name that its folder or file gives a skill.
fn title_of(path: &Path) -> String {
    let named = if is_skill_file(path) {
        path.parent().and_then(Path::file_name)
    } else {
        path.file_stem()
    };
    let title = named.unwrap_or_default().to_string_lossy();
    title.strip_suffix(".prompt").unwrap_or(&title).to_owned()
}

fn name_in(file: &Path, config: &Config) -> Option<String> {
    let bytes = read_file(file, &config.limits).ok()??;
    skill_parse::parse_within(&bytes, &config.limits.file).ok()?.frontmatter.name
}
