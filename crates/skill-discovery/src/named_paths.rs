//! The files that a skill's powers name, and so may run.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use serde_json::Value;
use skill_types::{SkillInfo, ToolRule};

/// The places at which one path may end, of which no more than this many are tried.
const MAX_ENDS: usize = 16;
/// Words after a `cd` that are tried as paths.
const MAX_WORDS: usize = 64;
/// No system opens a longer path.
const MAX_PATH_BYTES: usize = 4096;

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
    let snippets = skill.dialect.snippets(body);
    let snippets = snippets.into_iter().map(|snippet| snippet.command);
    let variables =
        [("SKILL_DIR", Base::Skill), ("{baseDir", Base::Skill), ("_PLUGIN_ROOT", Base::Plugin)];
    let mut paths = BTreeSet::new();
    for text in rules.chain(snippets).chain(texts_in(&hooks)) {
        for (variable, base) in variables {
            let mut before = text.split(variable);
            for after in text.split(variable).skip(1) {
                let mut named = paths_at_start(after);
                if before.next().is_some_and(ends_in_cd) {
                    let folder = named.first().cloned().unwrap_or_default();
                    named.extend(relative_paths(after).map(|path| folder.join(path)));
                }
                paths.extend(named.into_iter().map(|path| (base, path)));
            }
        }
    }
    paths
}

/// Whether the variable that follows is the folder of a `cd`.
fn ends_in_cd(text: &str) -> bool {
    text.rsplit([' ', ';', '&', '(', '\n']).nth(1) == Some("cd")
}

/// The words after a `cd` that may name a file in its folder.
fn relative_paths(text: &str) -> impl Iterator<Item = &Path> {
    let words = text.split(|c: char| c.is_whitespace() || ";|&<>()`'\"".contains(c)).skip(1);
    let paths = words.filter(|word| !word.starts_with('}')).map(Path::new);
    paths.filter(|path| path.is_relative() && path.file_name().is_some()).take(MAX_WORDS)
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
    // The default in `${NAME:-.}` is never used, since the variable is set.
    let after_default = text.strip_prefix(":-").and_then(|rest| Some(rest.split_once('}')?.1));
    let text = after_default.unwrap_or(text).trim_start_matches(['}', '"', '\'']);
    if !text.starts_with('/') {
        return vec![PathBuf::new()];
    }
    let line = skill_support::text::truncate(text.trim_start_matches('/'), MAX_PATH_BYTES)
        .lines()
        .next()
        .unwrap_or_default();
    let (mut paths, mut path) = (Vec::new(), String::new());
    // Whether the last part of `path` is certainly within the word that it began.
    let mut is_plain = true;
    let mut chars = line.chars();
    while let Some(c) = chars.next().filter(|_| paths.len() < MAX_ENDS) {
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
    if !path.is_empty() || paths.is_empty() {
        paths.push(path.into());
    }
    paths
}
