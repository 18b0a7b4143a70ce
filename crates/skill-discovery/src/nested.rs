//! Which folders inside a project may supply roots of their own.

use std::path::Path;

use ignore::gitignore::GitignoreBuilder;
use skill_types::{Code, Diagnostic, Severity};

use crate::file::read_file;
use crate::layout::Layout;
use crate::project::{self, is_repository};
use crate::{Config, Limits, Project};

/// Why the dot-folders in `folder`, which lies below the project's root, must not be read.
pub(crate) fn refusal(folder: &Path, layout: &Layout, config: &Config) -> Option<Diagnostic> {
    let withheld = |why: &str| {
        Diagnostic::new(Code::Withheld, format!("its skills are not read: {why}")).at(folder)
    };
    if !layout.is_trusted {
        return Some(withheld("the project is not trusted"));
    }
    let root = &layout.project.root;
    let below_root = folder.ancestors().take_while(|dir| dir != root);
    let is_trusted = |dir: &Path| {
        let own = Project::around(dir.to_owned(), None);
        // A worktree of this very repository would only bring a second copy of its skills.
        own.trust_key != layout.project.trust_key
            && config
                .trust_file()
                .is_some_and(|file| file.load().is_ok_and(|mut all| all.approvals(&own).is_some()))
    };
    if below_root.filter(|dir| is_repository(dir)).any(|dir| !is_trusted(dir)) {
        return Some(withheld("it is a repository of its own, and not trusted as such"));
    }
    is_ignored(folder, root, layout.home.as_deref(), &config.limits).then(|| {
        let mut note = withheld("git ignores the folder");
        note.severity = Severity::Note;
        note
    })
}

/// Asks as git does: each folder on the way down is judged by the nearest rule above it.
fn is_ignored(folder: &Path, root: &Path, home: Option<&Path>, limits: &Limits) -> bool {
    let rules_in = |base: &Path, file: &Path| {
        let bytes = read_file(file, limits).ok()??;
        let mut rules = GitignoreBuilder::new(base);
        // git passes over a malformed line too.
        skill_parse::decode(&bytes).lines().for_each(|line| drop(rules.add_line(None, line)));
        rules.build().ok()
    };
    let git_dir = project::shared_git_dir(root).unwrap_or_else(|| root.join(".git"));
    let outer = home
        .map(|home| home.join(".config/git/ignore"))
        .into_iter()
        .chain([git_dir.join("info/exclude")]);
    let mut rules: Vec<_> = outer.filter_map(|file| rules_in(root, &file)).collect();
    let mut dir = root.to_owned();
    folder.strip_prefix(root).into_iter().flatten().any(|part| {
        rules.extend(rules_in(&dir, &dir.join(".gitignore")));
        dir.push(part);
        let verdict =
            rules.iter().rev().map(|rules| rules.matched(&dir, true)).find(|m| !m.is_none());
        part == "node_modules" || part == ".git" || verdict.is_some_and(|m| m.is_ignore())
    })
}
