//! Reads every skill beneath a folder as the loader would. This is for checking files.

mod roots;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use foldhash::HashSet;
use skill_types::{Code, Diagnostic, SkillInfo};

use self::roots::{RootFinder, SearchResult};
use crate::Config;
use crate::disk::unreadable;
use crate::forest::Forest;
use crate::root::Node;

/// Reads one file, or all that could be loaded from beneath a folder, without regard to trust, settings
/// or clashes. Of `config`, only the app, the vendors and the limits count.
///
/// That is the roots of every known agent at any depth, plugins and marketplaces by their manifests,
/// and any other `SKILL.md` that is not inside a skill. Other Markdown is left alone, even in a folder
/// called `commands`, unless that is the folder given or lies where a plugin's would. What git ignores is
/// not searched. A host loads skills with [`discover`](crate::discover).
pub fn scan_path(path: &Path, config: &Config) -> Vec<Result<Arc<SkillInfo>, Diagnostic>> {
    if let Err(error) = path.symlink_metadata() {
        return vec![Err(unreadable(&std::path::absolute(path).unwrap_or(path.into()), &error))];
    }
    let SearchResult { mut roots, mut diagnostics, by_settings, .. } =
        RootFinder::new(config).find(path);

    // The first root to reach a file names it.
    roots.sort_by_key(|root| (root.origin.plugin.is_none(), root.is_named));
    let mut seen = HashSet::default();
    roots.retain(|root| seen.insert((root.path.clone(), root.kind)));
    let of_plugins = roots.iter().filter(|root| root.origin.plugin.is_some());
    let root_paths = Vec::from_iter(of_plugins.map(|root| root.path.clone()).chain(by_settings));
    let mut forest = Forest::default();
    forest.reload(roots, &config.limits, &[]);
    let (mut files, mut reported) = (HashSet::default(), HashSet::default());
    let of_roots = forest.nodes().filter_map(|node| match node {
        Node::Skill(found) => files.insert(found.id).then(|| Ok(Arc::clone(&found.skill))),
        Node::Diagnostic(diagnostic) => Some(Err((**diagnostic).clone())),
        Node::Nothing => None,
    });
    let is_new = |result: &Result<_, Diagnostic>| match result {
        Ok(_) => true,
        Err(diagnostic) => reported.insert((diagnostic.path.clone(), diagnostic.message.clone())),
    };
    // A manifest or the settings may name a folder that is not read by default.
    diagnostics.retain(|diagnostic| {
        let is_read = |path: &PathBuf| root_paths.iter().any(|root| root.starts_with(path));
        diagnostic.code != Code::MisplacedFolder || !diagnostic.path.as_ref().is_some_and(is_read)
    });
    diagnostics.into_iter().map(Err).chain(of_roots).filter(is_new).collect()
}
