//! The files that a skill's powers name, and so may run.

use std::collections::BTreeSet;
use std::path::PathBuf;

use serde_json::Value;
use skill_types::{SkillInfo, ToolRule};

/// The places at which one path may end, of which no more than this many are tried.
const MOST_ENDS: usize = 16;
/// No system opens a longer path.
const LONGEST: usize = 4096;

/// The folder from which a path starts.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Base {
    Skill,
    Plugin,
}

/// The paths that the skill's rules, hooks and snippets may name after a variable for a folder.
pub(crate) fn named_paths(skill: &SkillInfo, body: &str) -> BTreeSet<(Base, PathBuf)> {
    let hooks = serde_json::json!(skill.fields.hooks);
    let rules = skill.fields.allowed_tools.iter().map(ToolRule::as_str);
    let snippets = skill_types::markdown::snippets(body).map(|snippet| snippet.command);
    let variables =
        [("SKILL_DIR", Base::Skill), ("{baseDir", Base::Skill), ("_PLUGIN_ROOT", Base::Plugin)];
    let mut paths = BTreeSet::new();
    for text in rules.chain(snippets).chain(texts_in(&hooks)) {
        for (variable, base) in variables {
            let named = text.split(variable).skip(1).flat_map(paths_at_start);
            paths.extend(named.map(|path| (base, path)));
        }
    }
    paths
}

fn texts_in(value: &Value) -> Vec<&str> {
    match value {
        Value::String(text) => vec![text],
        Value::Array(items) => items.iter().flat_map(texts_in).collect(),
        Value::Object(map) => map.values().flat_map(texts_in).collect(),
        _ => Vec::new(),
    }
}

/// The paths that may follow a variable's name. A space may end the path or be part of it, so each
/// reading counts: those that name no file add nothing to a digest.
fn paths_at_start(text: &str) -> Vec<PathBuf> {
    let text = text.trim_start_matches(['}', '"', '\'']);
    if !text.starts_with('/') {
        return vec![PathBuf::new()];
    }
    let line = skill_types::text::cut(text.trim_start_matches('/'), LONGEST)
        .lines()
        .next()
        .unwrap_or_default();
    let (mut paths, mut path) = (Vec::new(), String::new());
    // Whether the last part of `path` is certainly within the word that it began.
    let mut is_plain = true;
    let mut chars = line.chars();
    while let Some(c) = chars.next().filter(|_| paths.len() < MOST_ENDS) {
        match c {
            '\\' => path.extend(chars.next()),
            '"' | '\'' if chars.as_str().starts_with(char::is_alphanumeric) => {}
            '"' | '\'' => paths.push(path.clone().into()),
            // What a wildcard or a variable stands for is not known, so its whole folder counts.
            '*' | '?' | '[' | '{' | '$' if is_plain => {
                paths.push(path.rsplit_once('/').map_or("", |(folder, _)| folder).into());
                path.clear();
                break;
            }
            _ if c.is_whitespace() || ";|&<>(),:`".contains(c) => {
                paths.push(path.clone().into());
                path.push(c);
                is_plain = false;
            }
            _ => {
                path.push(c);
                is_plain |= c == '/';
            }
        }
    }
    paths.extend((!path.is_empty() || paths.is_empty()).then(|| path.into()));
    paths
}
