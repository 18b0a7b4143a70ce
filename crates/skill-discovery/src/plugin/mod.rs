//! Plugins: from a folder and its manifest to the roots that it supplies.

pub(crate) mod folders;
pub(crate) mod installed;
pub(crate) mod marketplace;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use skill_types::{Code, Diagnostic, Dialect, PluginInfo, SkillName, SkillScope};

use crate::Limits;
use crate::file::{read_file, read_json};
use crate::root::{Root, RootKind};
use crate::vendor::table::{VENDORS, VendorSpec};
use skill_support::fs::real_path;

/// The manifest of Agent Plugins, which belongs to no one agent.
pub(crate) const AGENT_PLUGIN: &str = "plugin.json";

/// Where a plugin's manifest may be, in order of preference.
pub(crate) fn manifests() -> impl Iterator<Item = &'static str> {
    VENDORS.iter().filter_map(|spec| spec.manifest).chain([AGENT_PLUGIN])
}

/// A plugin's folder, with what the host knows of it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Plugin {
    /// The folder. One inside the project needs the project's trust too.
    pub path: PathBuf,
    /// A plugin that is not enabled supplies nothing.
    pub enabled: bool,
    /// A plugin that is not trusted is not read, and is reported as withheld.
    pub trusted: bool,
    /// Its name if the manifest gives none. Default: the folder's.
    pub name: Option<String>,
    /// Its folder for lasting data. Default: `plugin-data/<name>` in the host's dot-folder.
    pub data_dir: Option<PathBuf>,
    /// What its entry in a marketplace adds to the manifest.
    entry: Manifest,
    /// The file that holds that entry.
    entry_file: Option<PathBuf>,
    /// The manifest file of the agent that installed it, which is tried first.
    manifest: Option<&'static str>,
}

impl Plugin {
    /// An enabled plugin that is not yet trusted.
    pub fn new(path: impl Into<PathBuf>) -> Self {
        Self {
            path: path.into(),
            enabled: true,
            trusted: false,
            name: None,
            data_dir: None,
            entry: Manifest::default(),
            entry_file: None,
            manifest: None,
        }
    }

    /// An enabled and trusted plugin.
    pub fn trusted(path: impl Into<PathBuf>) -> Self {
        Self { trusted: true, ..Self::new(path) }
    }

    /// The first manifest that the plugin at `base` has, or else the likeliest.
    pub(crate) fn manifest_in(&self, base: &Path) -> &'static str {
        let mut all = self.manifest.into_iter().chain(manifests()).peekable();
        let likeliest = all.peek().copied().unwrap_or(AGENT_PLUGIN);
        all.find(|name| base.join(name).symlink_metadata().is_ok()).unwrap_or(likeliest)
    }
}

/// The parts of `plugin.json`, or of a marketplace's entry, that bear on skills.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Manifest {
    name: Option<String>,
    skills: Option<Paths>,
    commands: Option<Paths>,
    default_enabled: Option<bool>,
    source: serde_json::Value,
}

#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(untagged, expecting = "`skills` and `commands` must be a path or a list of paths")]
enum Paths {
    One(String),
    Many(Vec<String>),
    Named(BTreeMap<String, NamedCommand>),
}

#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
struct NamedCommand {
    source: Option<String>,
}

impl Paths {
    /// Each path, with the name that it is given. A command written inline has no path.
    fn each(&self) -> Vec<(Option<&str>, Option<&String>)> {
        match self {
            Self::One(path) => vec![(Some(path), None)],
            Self::Many(paths) => paths.iter().map(|path| (Some(&**path), None)).collect(),
            Self::Named(named) => {
                named.iter().map(|(name, c)| (c.source.as_deref(), Some(name))).collect()
            }
        }
    }
}

/// A diagnostic about a manifest, on the first line that holds `quoted` in quotes.
fn invalid(file: &Path, quoted: &str, message: String) -> Diagnostic {
    let bytes = read_file(file, &Limits::default()).ok().flatten().unwrap_or_default();
    let quoted = serde_json::Value::from(quoted).to_string();
    let mut diagnostic = Diagnostic::new(Code::InvalidPlugin, message).at(file);
    diagnostic.line =
        skill_parse::decode(&bytes).lines().position(|it| it.contains(&quoted)).map(|at| at + 1);
    diagnostic
}

/// The roots of the plugin whose real folder is `base`.
pub(crate) fn read(
    plugin: &Plugin,
    base: &Path,
    app_dir: Option<&Path>,
    limits: &Limits,
    diagnostics: &mut Vec<Diagnostic>,
) -> Result<Vec<Root>, Diagnostic> {
    let manifest_name = plugin.manifest_in(base);
    let file = base.join(manifest_name);
    let manifest: Option<Manifest> = read_json(&file, Code::InvalidPlugin, limits)?;
    if manifest.is_none() && !base.is_dir() {
        return Err(Diagnostic::new(Code::InvalidPlugin, "the plugin's folder is missing").at(base));
    }
    let (manifest, entry) = (manifest.unwrap_or_default(), &plugin.entry);
    let folder = plugin.path.file_name().or(base.file_name()).unwrap_or_default().to_string_lossy();
    let title = manifest.name.as_deref().or(plugin.name.as_deref()).unwrap_or(&folder);
    let name =
        SkillName::from_title(title).map_err(|error| invalid(&file, "name", error.to_string()))?;
    let data =
        plugin.data_dir.clone().or_else(|| Some(app_dir?.join("plugin-data").join(name.as_str())));
    let mut info = PluginInfo::new(name, base.to_owned());
    info.data = data;
    let root = |path: PathBuf, kind| {
        Root::new(path, SkillScope::Plugin, kind)
            .with_origin(|origin| origin.plugin = Some(info.clone()))
    };
    let vendor = VENDORS.iter().find(|spec| spec.manifest == Some(manifest_name));
    let commands = vendor.map_or(RootKind::Commands(Dialect::Usual), VendorSpec::commands);

    let mut roots = Vec::new();
    let entry_file = plugin.entry_file.as_ref().unwrap_or(&file);
    for (kind, listed, file) in [
        (RootKind::Skills, &manifest.skills, &file),
        (RootKind::Skills, &entry.skills, entry_file),
        (commands, &manifest.commands, &file),
        (commands, &entry.commands, entry_file),
    ] {
        for (written, given_name) in listed.iter().flat_map(Paths::each) {
            let path = written.map(|written| real_path(&base.join(written.replace('\\', "/"))));
            let written = written.or(given_name.map(|name| &**name)).unwrap_or_default();
            let mut report =
                |why| diagnostics.push(invalid(file, written, format!("`{written}` {why}")));
            match path {
                None => report("has no `source` file to load"),
                Some(path) if !path.starts_with(base) => report("leaves the plugin"),
                Some(path) if !path.exists() => report("does not exist"),
                Some(path) => {
                    let title =
                        given_name.cloned().or_else(|| (path == base).then(|| title.into()));
                    roots.push(Root { title, ..root(path, kind).named() });
                }
            }
        }
    }
    // Entries that share a marketplace's root would otherwise all get each other's skills.
    let shares_root =
        entry.source.as_str().is_some_and(|source| source.trim_matches(['.', '/']).is_empty());
    if !(shares_root && entry.skills.is_some()) {
        let has_skills = manifest.skills.is_some() || base.join("skills").exists();
        if !has_skills && base.join(crate::file::SKILL_FILE).exists() {
            let title = Some(title.into());
            roots.push(Root { title, ..root(base.to_owned(), RootKind::Skills).named() });
        }
        let is_flat = manifest_name == AGENT_PLUGIN;
        roots.push(Root { is_flat, ..root(base.join("skills"), RootKind::Skills) });
    }
    if manifest.commands.is_none() {
        roots.push(root(base.join("commands"), commands));
    }
    // The first root to reach a file names it, and `./` would make a group of `skills`.
    roots.sort_by_key(|root| root.path == base);
    Ok(roots)
}
