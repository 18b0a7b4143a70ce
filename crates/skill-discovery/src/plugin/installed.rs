//! The plugins that Claude Code has installed and enabled. Its cache is never scanned: only the
//! install records say which version is current.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde_json::Value;
use skill_types::{Code, Diagnostic};

use super::marketplace::{MARKETPLACE, Marketplace};
use super::{Manifest, Plugin};
use crate::file::read_json;
use crate::{Limits, NotLoaded, Project, Unloaded};
use skill_support::fs::real_path;

pub(crate) const RECORDS: &str = "installed_plugins.json";

#[derive(Default, Deserialize)]
struct Records {
    #[serde(default)]
    plugins: BTreeMap<String, Value>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Record {
    install_path: PathBuf,
    project_path: Option<PathBuf>,
}

pub(crate) struct Installed<'a> {
    /// Claude Code's `plugins` folder.
    pub(crate) folder: &'a Path,
    pub(crate) enabled: &'a BTreeMap<String, bool>,
    /// `None` while the project is not trusted.
    pub(crate) project: Option<&'a Project>,
    pub(crate) cwd: &'a Path,
    pub(crate) limits: &'a Limits,
    pub(crate) diagnostics: &'a mut Vec<Diagnostic>,
    /// Receives the plugins that are installed for other projects.
    pub(crate) unused: &'a mut Vec<Unloaded>,
}

impl Installed<'_> {
    /// Every installed plugin, the disabled ones included.
    pub(crate) fn plugins(mut self) -> Vec<Plugin> {
        let records: Records = self.read(&self.folder.join(RECORDS)).unwrap_or_default();
        let ids: BTreeSet<&String> = records.plugins.keys().chain(self.enabled.keys()).collect();
        let mut marketplaces = BTreeMap::new();
        let plugin = |id: &String| {
            let (name, market) = id.rsplit_once('@')?;
            let set = self.enabled.get(id).copied();
            let installed = records.plugins.get(id).map(|records| self.install_path(id, records));
            if let (Some(false), Some(path)) = (set, &installed) {
                return Some(Plugin {
                    enabled: false,
                    name: Some(id.clone()),
                    ..Plugin::trusted(path.clone()?)
                });
            }
            let (folder, marketplace) =
                marketplaces.entry(market.to_owned()).or_insert_with(|| self.marketplace(market));
            let mut entry_file = folder.join(MARKETPLACE);
            let entry = marketplace.entry(name).or_else(|| {
                entry_file = installed.clone()??.join(MARKETPLACE);
                self.read::<Marketplace>(&entry_file)?.entry(name)
            });
            // A plugin that lies in its marketplace needs no install record.
            let path = installed.unwrap_or_else(|| {
                marketplace.folder_of(entry.as_ref()?.source.as_str()?, folder)
            })?;
            let plugin = Plugin::trusted(path);
            let entry = entry.unwrap_or_default();
            let manifest = plugin.path.join(plugin.manifest_in(&plugin.path));
            let by_default = || self.read::<Manifest>(&manifest)?.default_enabled;
            let enabled = set.or(entry.default_enabled).or_else(by_default);
            let data = id.replace(|c: char| !c.is_ascii_alphanumeric() && c != '_', "-");
            Some(Plugin {
                enabled: enabled.unwrap_or(true),
                name: Some(name.to_owned()),
                data_dir: Some(self.folder.join("data").join(data)),
                entry,
                entry_file: Some(entry_file),
                ..plugin
            })
        };
        ids.into_iter().filter_map(plugin).collect()
    }

    /// This project's record if there is one, else the user's. Other projects' do not count.
    fn install_path(&mut self, id: &str, records: &Value) -> Option<PathBuf> {
        let listed = records.as_array().map_or(std::slice::from_ref(records), Vec::as_slice);
        let mut usable = Vec::new();
        for record in listed {
            match Record::deserialize(record) {
                Ok(record) => usable.push(record),
                Err(error) => {
                    let diagnostic =
                        Diagnostic::new(Code::InvalidPlugin, format!("`{id}`: {error}"));
                    self.diagnostics.push(diagnostic.at(self.folder.join(RECORDS)));
                }
            }
        }
        let is_here = |path: &Path| {
            self.project
                .is_some_and(|p| [&p.cwd, &p.root, &p.trust_key].contains(&&real_path(path)))
        };
        let (here, others): (Vec<_>, Vec<_>) = usable
            .into_iter()
            .partition(|record| record.project_path.as_deref().is_none_or(is_here));
        if let Some(best) = here.into_iter().min_by_key(|record| record.project_path.is_none()) {
            return Some(self.relocated(&best.install_path));
        }
        for Record { install_path, project_path } in others {
            let (plugin, project) = (id.to_owned(), project_path.unwrap_or_default());
            let reason = if self.project.is_none() && self.cwd.starts_with(real_path(&project)) {
                NotLoaded::Untrusted
            } else {
                NotLoaded::PluginOfOtherProject { plugin, project }
            };
            self.unused.push(Unloaded { path: real_path(&self.relocated(&install_path)), reason });
        }
        None
    }

    /// A recorded path or, if that is stale because the home folder is mounted elsewhere, the same
    /// path under this `plugins` folder.
    fn relocated(&self, recorded: &Path) -> PathBuf {
        let path = self.folder.join(recorded);
        if path.exists() {
            return path;
        }
        // It may have been written on Windows.
        let text = recorded.to_string_lossy().replace('\\', "/");
        let rests = text.match_indices("/plugins/").map(|(at, part)| &text[at + part.len()..]);
        let rests =
            rests.filter(|rest| skill_support::path::is_plain_path(rest.trim_end_matches('/')));
        rests.map(|rest| self.folder.join(rest)).find(|moved| moved.exists()).unwrap_or(path)
    }

    fn marketplace(&mut self, name: &str) -> (PathBuf, Marketplace) {
        let plugins = self.folder;
        let known: Value = self.read(&plugins.join("known_marketplaces.json")).unwrap_or_default();
        // A project's settings can name a marketplace, so the name must not act as a path.
        let usual = || {
            plugins
                .join("marketplaces")
                .join(name.replace(['/', '\\', ':'], "-").replace("..", "-"))
        };
        let folder = known[name]["installLocation"]
            .as_str()
            .map_or_else(usual, |it| self.relocated(it.as_ref()));
        let marketplace = self.read(&folder.join(MARKETPLACE)).unwrap_or_default();
        (folder, marketplace)
    }

    fn read<T: serde::de::DeserializeOwned>(&mut self, path: &Path) -> Option<T> {
        read_json(path, Code::InvalidPlugin, self.limits)
            .map_err(|diagnostic| self.diagnostics.push(diagnostic))
            .ok()?
    }
}
