//! Which folders git ignores.

use std::borrow::Borrow;
use std::path::Path;

use ignore::gitignore::{Gitignore, GitignoreBuilder};

use crate::file::read_file;
use crate::{Limits, project};

/// Asks as git does: each folder on the way down is judged by the nearest rule above it.
pub(crate) fn is_ignored(folder: &Path, root: &Path, home: Option<&Path>, limits: &Limits) -> bool {
    let rules_in = |base: &Path, file: &Path| ignore_rules(base, file, limits);
    let git_dir = project::shared_git_dir(root).unwrap_or_else(|| root.join(".git"));
    let outer = home
        .map(|home| home.join(".config/git/ignore"))
        .into_iter()
        .chain([git_dir.join("info/exclude")]);
    let mut rules: Vec<_> = outer.filter_map(|file| rules_in(root, &file)).collect();
    let mut dir = root.to_owned();
    for part in folder.strip_prefix(root).into_iter().flatten() {
        rules.extend(rules_in(&dir, &dir.join(".gitignore")));
        dir.push(part);
        if part == "node_modules" || part == ".git" || ignores_folder(&rules, &dir) {
            return true;
        }
    }
    false
}

/// The rules in a file of git's, whose patterns start at `base`.
pub(crate) fn ignore_rules(base: &Path, file: &Path, limits: &Limits) -> Option<Gitignore> {
    let bytes = read_file(file, limits).ok()??;
    let mut rules = GitignoreBuilder::new(base);
    // git passes over a malformed line too.
    for line in skill_parse::decode(&bytes).lines() {
        _ = rules.add_line(None, line);
    }
    rules.build().ok()
}

/// Whether the nearest of these files that has a rule for the folder ignores it. The nearest is last.
pub(crate) fn ignores_folder(files: &[impl Borrow<Gitignore>], folder: &Path) -> bool {
    let mut verdicts = files.iter().rev().map(|rules| rules.borrow().matched(folder, true));
    verdicts.find(|verdict| !verdict.is_none()).is_some_and(|verdict| verdict.is_ignore())
}
