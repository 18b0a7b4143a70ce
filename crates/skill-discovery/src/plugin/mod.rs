//! Plugins: from a folder and its manifest to the roots that it supplies.

pub(crate) mod installed;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use skill_types::{Code, Diagnostic, PluginInfo, SkillName, SkillScope};

use crate::Limits;
use crate::disk::real_path;
use crate::file::read_json;
use crate::root::{Holds, Root};

pub(crate) const MANIFEST: &str = ".claude-plugin/plugin.json";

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
}

impl Plugin {
    /// An enabled plugin that is not yet trusted.
    pub fn new(path: impl Into<PathBuf>) -> Self {
        let entry = Manifest::default();
        Self { path: path.into(), enabled: true, trusted: false, name: None, data_dir: None, entry }
    }

    /// An enabled and trusted plugin.
    pub fn trusted(path: impl Into<PathBuf>) -> Self {
        Self { trusted: true, ..Self::new(path) }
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

/// The roots of the plugin whose real folder is `base`.
pub(crate) fn roots(
    plugin: &Plugin,
    base: &Path,
    app_dir: Option<&Path>,
    limits: &Limits,
    problems: &mut Vec<Diagnostic>,
) -> Result<Vec<Root>, Diagnostic> {
    let manifest_path = base.join(MANIFEST);
    let invalid =
        |message: String| Diagnostic::new(Code::InvalidPlugin, message).at(&manifest_path);
    let manifest: Option<Manifest> = read_json(&manifest_path, Code::InvalidPlugin, limits)?;
    if manifest.is_none() && !base.is_dir() {
        return Err(Diagnostic::new(Code::InvalidPlugin, "the plugin's folder is missing").at(base));
    }
    let (manifest, entry) = (manifest.unwrap_or_default(), &plugin.entry);
    let folder = || {
        plugin
            .path
            .file_name()
            .or(base.file_name())
            .unwrap_or_default()
            .to_string_lossy()
            .into_owned()
    };
    let title = manifest.name.clone().or(plugin.name.clone()).unwrap_or_else(folder);
    let name = SkillName::from_title(&title).map_err(|error| invalid(error.to_string()))?;
    let data =
        plugin.data_dir.clone().or_else(|| Some(app_dir?.join("plugin-data").join(name.as_str())));
    let info = PluginInfo { name, root: base.to_owned(), data };
    let root = |path: PathBuf, holds| {
        Root::new(path, SkillScope::Plugin, holds)
            .with_origin(|origin| origin.plugin = Some(info.clone()))
    };

    let mut roots = Vec::new();
    for (holds, listed) in [
        (Holds::Skills, [&manifest.skills, &entry.skills]),
        (Holds::Commands, [&manifest.commands, &entry.commands]),
    ] {
        for (written, given_name) in listed.into_iter().flatten().flat_map(Paths::each) {
            let path = written.map(|written| real_path(&base.join(written.replace('\\', "/"))));
            let written = written.or(given_name.map(|name| &**name)).unwrap_or_default();
            match path {
                None => problems.push(invalid(format!("`{written}` has no `source` file to load"))),
                Some(path) if !path.starts_with(base) => {
                    problems.push(invalid(format!("`{written}` leaves the plugin")));
                }
                Some(path) if !path.exists() => {
                    problems.push(invalid(format!("`{written}` does not exist")));
                }
                Some(path) => {
                    let title =
                        given_name.cloned().or_else(|| (path == base).then(|| title.clone()));
                    roots.push(Root { title, ..root(path, holds).named() });
                }
            }
        }
    }
    // Entries that share a marketplace's root would otherwise all get each other's skills.
    let shares_root =
        entry.source.as_str().is_some_and(|source| source.trim_matches(['.', '/']).is_empty());
    if !(shares_root && entry.skills.is_some()) {
        let has_skills = manifest.skills.is_some() || base.join("skills").exists();
        if !has_skills && base.join(crate::visit::SKILL_FILE).exists() {
            roots.push(Root { title: Some(title), ..root(base.to_owned(), Holds::Skills).named() });
        }
        roots.push(root(base.join("skills"), Holds::Skills));
    }
    if manifest.commands.is_none() {
        roots.push(root(base.join("commands"), Holds::Commands));
    }
    // The first root to reach a file names it, and `./` would make a group of `skills`.
    roots.sort_by_key(|root| root.path == base);
    Ok(roots)
}
