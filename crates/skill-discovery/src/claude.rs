//! The two keys of Claude Code's settings that bear on skills.

use std::collections::BTreeMap;
use std::path::Path;

use serde::Deserialize;
use serde_json::{Map, Value};
use skill_types::{Code, Diagnostic, SkillName, Visibility};

use crate::Limits;
use crate::file::{read_file, read_json};

#[derive(Debug, Default)]
pub(crate) struct ClaudeSettings {
    pub(crate) overrides: BTreeMap<SkillName, Visibility>,
    pub(crate) enabled_plugins: BTreeMap<String, bool>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Written {
    skill_overrides: Map<String, Value>,
    enabled_plugins: Map<String, Value>,
}

impl ClaudeSettings {
    /// Lays one file over what was read so far, key by key.
    pub(crate) fn add(&mut self, path: &Path, limits: &Limits, problems: &mut Vec<Diagnostic>) {
        let written = read_json(path, Code::InvalidSettings, limits).unwrap_or_else(|problem| {
            problems.push(problem);
            read_file(path, limits).ok()?.map(|bytes| salvage(&skill_parse::decode(&bytes)))
        });
        let Written { skill_overrides, enabled_plugins } = written.unwrap_or_default();
        for (name, state) in skill_overrides {
            let state = Visibility::deserialize(state).unwrap_or_else(|error| {
                let message = format!("`skillOverrides.{name}`: {error}");
                problems.push(Diagnostic::new(Code::InvalidSettings, message).at(path));
                Visibility::ManualOnly
            });
            self.overrides.extend(name.parse().ok().map(|name| (name, state)));
        }
        let is_on = |(id, value): (String, Value)| (id, value == true || value.is_array());
        self.enabled_plugins.extend(enabled_plugins.into_iter().map(is_on));
    }
}

/// A stray comma must not show what the file hides: keeps the pairs that switch something off.
fn salvage(text: &str) -> Written {
    let mut written = Written::default();
    let pairs = text.split([',', '{', '}', '\n']).filter_map(|pair| pair.rsplit_once(':'));
    for (key, value) in pairs {
        let (key, value) =
            (key.trim().trim_matches('"').to_owned(), value.trim().trim_matches('"'));
        if key.contains('@') && value == "false" {
            written.enabled_plugins.insert(key, false.into());
        } else if Visibility::deserialize(Value::from(value))
            .is_ok_and(|state| state > Visibility::On)
        {
            written.skill_overrides.insert(key, value.into());
        }
    }
    written
}
