//! One line of gitignore, with `{a,b}`.

use std::sync::OnceLock;

use globset::{Glob, GlobBuilder, GlobSet};
use skill_types::{Code, Diagnostic, SkillInfo};

/// Bounds the time and memory that compiling one pattern can take.
const LONGEST: usize = 1024;

/// A finding for each pattern of the skill's `paths` that can never match.
pub fn check_patterns(skill: &SkillInfo) -> impl Iterator<Item = Diagnostic> {
    skill.fields.paths.iter().filter_map(|written| {
        let why = Pattern::new(split_negation(written).1).glob().err()?;
        let message =
            format!("the pattern `{}` matches nothing: {why}", skill_types::text::cut(written, 80));
        Some(skill.location.place(Diagnostic::new(Code::InvalidPattern, message)))
    })
}

pub(crate) fn split_negation(written: &str) -> (bool, &str) {
    written.strip_prefix('!').map_or((false, written), |rest| (true, rest))
}

#[derive(Debug)]
pub(crate) struct Pattern {
    glob: String,
    only_folders: bool,
    /// Each entry lists texts of which a matching path must hold at least one.
    pub(crate) needs: Vec<Vec<String>>,
    /// Compiled for the first path that has all that it needs, which for most patterns is never.
    matcher: OnceLock<Option<GlobSet>>,
}

impl Pattern {
    pub(crate) fn new(written: &str) -> Self {
        let from_root = written.strip_prefix('/').or_else(|| written.strip_prefix("./"));
        let text = from_root.unwrap_or(written);
        let folder = text.strip_suffix('/');
        let text = folder.unwrap_or(text);
        let at_any_depth = from_root.is_none() && !text.contains('/') && text != "**";
        let (before, after) =
            (if at_any_depth { "**/" } else { "" }, if text.ends_with("/**") { "/*" } else { "" });
        let needs = if text.len() > LONGEST { Vec::new() } else { needs(text) };
        Self {
            glob: [before, text, after].concat(),
            only_folders: folder.is_some(),
            needs,
            matcher: OnceLock::new(),
        }
    }

    fn glob(&self) -> Result<Glob, String> {
        if self.glob.len() > LONGEST {
            return Err(format!("it is over the limit of {LONGEST} bytes"));
        }
        let glob =
            GlobBuilder::new(&self.glob).literal_separator(true).backslash_escape(true).build();
        glob.map_err(|error| error.kind().to_string())
    }

    /// How many folders above `path` the nearest match is: zero if the path itself matches.
    pub(crate) fn nearest_match(&self, path: &str, is_folder: bool) -> Option<usize> {
        if !self.needs.iter().all(|any_of| any_of.iter().any(|text| path.contains(&**text))) {
            return None;
        }
        let matcher =
            self.matcher.get_or_init(|| GlobSet::new([self.glob().ok()?]).ok()).as_ref()?;
        let above = path.rmatch_indices('/').map(|(at, _)| (&path[..at], true));
        let mut levels = [(path, is_folder)].into_iter().chain(above);
        levels.position(|(path, is_folder)| {
            (is_folder || !self.only_folders) && matcher.is_match(path)
        })
    }
}

/// The pattern with a `?` for each class, up to any that is not closed.
fn without_classes(mut rest: &str) -> String {
    let mut plain = String::new();
    while let Some((before, class)) = rest.split_once('[') {
        plain.extend([before, "?"]);
        // A `]` that comes first is a member.
        let mut members = class.strip_prefix(['!', '^']).unwrap_or(class).chars();
        members.next();
        rest = members.as_str().split_once(']').map_or("", |(_, after)| after);
    }
    plain + rest
}

/// The literal runs of a pattern, and its groups of literal alternatives.
fn needs(pattern: &str) -> Vec<Vec<String>> {
    // An escape could hide a brace, so nothing after one is relied on.
    let plain = without_classes(pattern.split('\\').next().unwrap_or_default());
    let mut rest = &*plain;
    let mut needs = Vec::new();
    let literal =
        |text: &str| Some(text.trim_matches('/').to_owned()).filter(|text| !text.is_empty());
    loop {
        let (plain, group) = rest.split_once('{').unwrap_or((rest, ""));
        needs.extend(plain.split(['*', '?']).filter_map(literal).map(|text| vec![text]));
        let Some((choices, after)) =
            group.split_once('}').filter(|(choices, _)| !choices.contains('{'))
        else {
            return needs;
        };
        let choices = choices
            .split(',')
            .map(|choice| choice.split(['*', '?']).filter_map(literal).max_by_key(String::len));
        needs.extend(choices.collect::<Option<Vec<_>>>());
        rest = after;
    }
}
