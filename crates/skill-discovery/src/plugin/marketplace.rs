//! A marketplace's manifest, and the plugins that lie in its own folder.

use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde_json::Value;
use skill_types::{Code, Diagnostic};

use super::{Manifest, Plugin, invalid};
use crate::Limits;
use crate::file::read_json;
use skill_support::fs::real_path;

pub(crate) const MARKETPLACE: &str = ".claude-plugin/marketplace.json";

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Marketplace {
    plugins: Vec<Value>,
    metadata: Value,
}

impl Marketplace {
    pub(super) fn entry(&self, name: &str) -> Option<Manifest> {
        Manifest::deserialize(self.plugins.iter().find(|entry| entry["name"] == name)?).ok()
    }

    /// The real folder of a plugin whose source is a path. `None` if that leaves the marketplace.
    pub(super) fn folder_of(&self, source: &str, folder: &Path) -> Option<PathBuf> {
        let within = self.metadata["pluginRoot"].as_str().filter(|_| !source.starts_with('.'));
        let path = real_path(&folder.join(within.unwrap_or_default()).join(source));
        path.starts_with(real_path(folder)).then_some(path)
    }
}

/// The plugins that lie in the marketplace at `folder`, and what is wrong with its manifest.
pub(crate) fn local_plugins(folder: &Path, limits: &Limits) -> Vec<Result<Plugin, Diagnostic>> {
    let file = folder.join(MARKETPLACE);
    let marketplace: Marketplace = match read_json(&file, Code::InvalidPlugin, limits) {
        Ok(marketplace) => marketplace.unwrap_or_default(),
        Err(diagnostic) => return vec![Err(diagnostic)],
    };
    let plugin = |(number, written): (usize, &Value)| {
        let Some(name) = written["name"].as_str() else {
            return Err(invalid(&file, "plugins", format!("plugin number {number} has no `name`")));
        };
        let entry = Manifest::deserialize(written)
            .map_err(|error| invalid(&file, name, format!("`{name}`: {error}")))?;
        let source = match &entry.source {
            Value::String(source) => source,
            Value::Object(_) => return Ok(None),
            _ => return Err(invalid(&file, name, format!("`{name}` has no `source`"))),
        };
        let wrong = |why| Err(invalid(&file, source, format!("the source `{source}` {why}")));
        match marketplace.folder_of(source, folder) {
            None => wrong("leaves the marketplace"),
            Some(path) if !path.is_dir() => wrong("is not a folder"),
            Some(path) => {
                let (name, entry_file) = (Some(name.to_owned()), Some(file.clone()));
                Ok(Some(Plugin { name, entry, entry_file, ..Plugin::trusted(path) }))
            }
        }
    };
    (1..).zip(&marketplace.plugins).map(plugin).filter_map(Result::transpose).collect()
}
