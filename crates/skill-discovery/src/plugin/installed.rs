//! The plugins that Claude Code has installed and enabled. Its cache is never scanned: only the
//! install records say which version is current.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde_json::Value;
use skill_types::{Code, Diagnostic};

use super::{MANIFEST, Manifest, Plugin};
use crate::disk::real_path;
use crate::file::read_json;
use crate::{Limits, Project};

pub(crate) const RECORDS: &str = "plugins/installed_plugins.json";
const MARKETPLACE: &str = ".claude-plugin/marketplace.json";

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

#[derive(Default, Deserialize)]
#[serde(default)]
struct Marketplace {
    plugins: Vec<Value>,
    metadata: Value,
}

pub(crate) struct Installed<'a> {
    pub(crate) claude_dir: &'a Path,
    pub(crate) enabled: &'a BTreeMap<String, bool>,
    /// `None` while the project is not trusted.
    pub(crate) project: Option<&'a Project>,
    pub(crate) limits: &'a Limits,
    pub(crate) problems: &'a mut Vec<Diagnostic>,
}

impl Installed<'_> {
    pub(crate) fn plugins(mut self) -> Vec<Plugin> {
        let records: Records = self.read(&self.claude_dir.join(RECORDS)).unwrap_or_default();
        let ids: BTreeSet<&String> = records.plugins.keys().chain(self.enabled.keys()).collect();
        let mut marketplaces = BTreeMap::new();
        let plugin = |id: &String| {
            let (name, market) =
                id.rsplit_once('@').filter(|_| self.enabled.get(id) != Some(&false))?;
            let (folder, marketplace) =
                marketplaces.entry(market.to_owned()).or_insert_with(|| self.marketplace(market));
            let installed = records.plugins.get(id).map(|records| self.install_path(id, records));
            let entry = entry_in(marketplace, name)
                .or_else(|| entry_in(&self.read(&installed.clone()??.join(MARKETPLACE))?, name));
            // A plugin that lies in its marketplace needs no install record.
            let path = installed.unwrap_or_else(|| {
                let source = entry.as_ref()?.source.as_str()?;
                let within = marketplace.metadata["pluginRoot"]
                    .as_str()
                    .filter(|_| !source.starts_with('.'));
                let path = real_path(&folder.join(within.unwrap_or_default()).join(source));
                path.starts_with(real_path(folder)).then_some(path)
            })?;
            let entry = entry.unwrap_or_default();
            let set = self.enabled.get(id).copied();
            let by_default = || self.read::<Manifest>(&path.join(MANIFEST))?.default_enabled;
            let enabled = set.or(entry.default_enabled).or_else(by_default);
            let data = id.replace(|c: char| !c.is_ascii_alphanumeric() && c != '_', "-");
            Some(Plugin {
                enabled: enabled.unwrap_or(true),
                name: Some(name.to_owned()),
                data_dir: Some(self.claude_dir.join("plugins/data").join(data)),
                entry,
                ..Plugin::trusted(path)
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
                    let problem = Diagnostic::new(Code::InvalidPlugin, format!("`{id}`: {error}"));
                    self.problems.push(problem.at(self.claude_dir.join(RECORDS)));
                }
            }
        }
        let is_here = |path: &Path| {
            self.project
                .is_some_and(|p| [&p.cwd, &p.root, &p.trust_key].contains(&&real_path(path)))
        };
        usable.retain(|record| record.project_path.as_deref().is_none_or(is_here));
        let best = usable.into_iter().min_by_key(|record| record.project_path.is_none())?;
        Some(self.claude_dir.join("plugins").join(best.install_path))
    }

    fn marketplace(&mut self, name: &str) -> (PathBuf, Marketplace) {
        let plugins = self.claude_dir.join("plugins");
        let known: Value = self.read(&plugins.join("known_marketplaces.json")).unwrap_or_default();
        // A project's settings can name a marketplace, so the name must not act as a path.
        let usual = || {
            plugins
                .join("marketplaces")
                .join(name.replace(['/', '\\', ':'], "-").replace("..", "-"))
        };
        let folder = known[name]["installLocation"].as_str().map_or_else(usual, PathBuf::from);
        let marketplace = self.read(&folder.join(MARKETPLACE)).unwrap_or_default();
        (folder, marketplace)
    }

    fn read<T: serde::de::DeserializeOwned>(&mut self, path: &Path) -> Option<T> {
        read_json(path, Code::InvalidPlugin, self.limits)
            .map_err(|problem| self.problems.push(problem))
            .ok()?
    }
}

fn entry_in(marketplace: &Marketplace, name: &str) -> Option<Manifest> {
    Manifest::deserialize(marketplace.plugins.iter().find(|entry| entry["name"] == name)?).ok()
}
