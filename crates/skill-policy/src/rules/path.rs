//! Matching the specifier of a `Read` or `Edit` rule against a path.

use std::borrow::Cow;
use std::path::Path;

use skill_support::path::to_forward_slashes;
use skill_types::{Anchor, PathPattern};

use crate::path_context::{PathContext, is_within};

pub(super) struct PathRule {
    anchor: Anchor,
    /// How many `../` it begins with.
    levels_up: usize,
    /// What must match from there. `None` matches the folder itself and all that is in it.
    pattern: Option<PathPattern>,
    /// The folders and the name with which it begins, up to the first wildcard.
    literal_start: String,
    /// It ends in `/**`.
    is_whole_folder: bool,
    is_denial: bool,
    pub(super) is_negated: bool,
    pub(super) is_malformed: bool,
}

impl PathRule {
    pub(super) fn granting(specifier: &str) -> Self {
        Self::new(specifier, false)
    }

    /// A denial ignores letter case, as many file systems do, and finds one folder at any depth.
    pub(super) fn denying(specifier: &str) -> Self {
        Self::new(specifier, true)
    }

    fn new(specifier: &str, is_denial: bool) -> Self {
        let written = PathPattern::from(specifier);
        let (anchor, mut text) = written.split();
        let mut levels_up = 0;
        while let Some(rest) = text.strip_prefix("../") {
            (text, levels_up) = (rest, levels_up + 1);
        }
        // What matches a folder matches all that is in it, so `src/**` comes down to `src`.
        let folder = text.strip_suffix("/**");
        let text = folder.unwrap_or(text);
        let is_one_folder = folder.is_some() && specifier.matches('/').count() == 1;
        let at_any_depth =
            anchor == Anchor::Anywhere || (is_denial && is_one_folder && !written.is_negated());
        let glob = [if at_any_depth { "/**/" } else { "/" }, text].concat();
        let glob = if is_denial { glob.to_lowercase() } else { glob };
        let literal = text.split('/').take_while(|part| !part.contains(['*', '?', '[', '{', '\\']));
        Self {
            anchor,
            levels_up,
            pattern: (!matches!(text, "" | "." | "**")).then(|| glob.into()),
            literal_start: literal.collect::<Vec<_>>().join("/"),
            is_whole_folder: folder.is_some(),
            is_denial,
            is_negated: written.is_negated(),
            is_malformed: written.check().is_err(),
        }
    }

    /// How many folders above the absolute `path` the nearest match is. `root` is where the list's
    /// `/x` starts, if not at the project.
    pub(super) fn nearest_match(
        &self,
        path: &Path,
        root: Option<&Path>,
        path_context: &PathContext<'_>,
    ) -> Option<usize> {
        if !self.may_match(path) {
            return None;
        }
        let mut bases = self.bases(path, root, path_context);
        bases.dedup();
        bases.into_iter().find_map(|base| self.match_below(&self.relative(path, base)?))
    }

    /// A denial that is written through a link also holds where the link leads.
    pub(super) fn matches_behind_link(
        &self,
        path: &Path,
        root: Option<&Path>,
        path_context: &PathContext<'_>,
    ) -> bool {
        if self.literal_start.is_empty() {
            return false;
        }
        let Some(base) = self.bases(path, root, path_context).into_iter().next() else {
            return false;
        };
        let written = base.join(&self.literal_start);
        let Some(real) = path_context.resolve(&written).filter(|real| *real != written) else {
            return false;
        };
        let Some(rest) = self.relative(path, &real) else { return false };
        let seen_as = format!("{}/{rest}", self.literal_start.to_lowercase());
        self.match_below(seen_as.trim_end_matches('/')).is_some()
    }

    /// Whether the folders with which the pattern begins lie in `folder`.
    pub(super) fn starts_within(
        &self,
        folder: &Path,
        root: Option<&Path>,
        path_context: &PathContext<'_>,
    ) -> bool {
        let mut bases = self.bases(folder, root, path_context).into_iter();
        !self.is_negated && bases.any(|base| is_within(&base.join(&self.literal_start), folder))
    }

    /// As in gitignore, a `!` pattern cannot reach into a folder that is matched as a whole.
    pub(super) fn can_be_taken_back(&self, level: usize) -> bool {
        let is_relative = matches!(self.anchor, Anchor::Anywhere | Anchor::WorkingDirectory);
        is_relative && level == 0 && !self.is_whole_folder
    }

    /// A quick check that rules out most paths without compiling the pattern.
    fn may_match(&self, path: &Path) -> bool {
        let name = self.literal_start.rsplit('/').next().unwrap_or_default();
        let mut parts = path.as_os_str().as_encoded_bytes().split(|byte| b"/\\".contains(byte));
        self.pattern.is_none()
            || name.is_empty()
            || !name.is_ascii()
            || parts.any(|part| part.eq_ignore_ascii_case(name.as_bytes()))
    }

    /// The folders from which the pattern may start. A denial tries each that could be meant.
    fn bases<'a>(
        &self,
        path: &'a Path,
        root: Option<&'a Path>,
        path_context: &PathContext<'a>,
    ) -> Vec<&'a Path> {
        let top = path.ancestors().last();
        let (own, others) = match (self.anchor, root) {
            (Anchor::FileSystem, _) => (top, [None, None]),
            (Anchor::Home, _) => (path_context.home, [None, None]),
            (Anchor::Project, Some(root)) => (Some(root), [top, None]),
            (Anchor::Project, None) => (Some(path_context.project), [Some(path_context.cwd), top]),
            _ => (Some(path_context.cwd), [Some(path_context.project), None]),
        };
        let others = if self.is_denial && !self.is_negated { others } else { [None, None] };
        let bases = [own].into_iter().chain(others).flatten();
        bases.filter_map(|base| base.ancestors().nth(self.levels_up)).collect()
    }

    /// What lies below `base`, with `/` between its parts.
    fn relative<'a>(&self, path: &'a Path, base: &Path) -> Option<Cow<'a, str>> {
        let mut parts = path.components();
        let is_below = base.components().all(|wanted| {
            parts.next().is_some_and(|part| {
                part == wanted || (self.is_denial && part.as_os_str().eq_ignore_ascii_case(wanted))
            })
        });
        if !is_below {
            return None;
        }
        let inside = to_forward_slashes(parts.as_path());
        Some(if self.is_denial { inside.to_lowercase().into() } else { inside })
    }

    fn match_below(&self, inside: &str) -> Option<usize> {
        match &self.pattern {
            None => Some(1),
            Some(_) if inside.is_empty() || self.is_malformed => None,
            Some(pattern) => pattern.nearest_match(inside, true),
        }
    }
}
