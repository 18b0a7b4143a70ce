//! Where this machine's folders appear to a model whose files are elsewhere.

use std::path::{Path, PathBuf};
use std::sync::Arc;

/// Pairs of a folder on this disk and the folder in which the model finds the same files, as a
/// sandbox's mounts are. A path under no pair is left out, so the default leaves out every path.
///
/// ```
/// use std::path::Path;
/// use skill_types::PathMap;
///
/// let paths = PathMap::from_iter([("/srv/skills", "/mnt/skills")]);
/// assert_eq!(paths.to_model(Path::new("/srv/skills/pdf")), Some("/mnt/skills/pdf".into()));
/// assert_eq!(paths.to_host(Path::new("/mnt/skills/pdf")), Some("/srv/skills/pdf".into()));
/// assert_eq!(paths.to_model(Path::new("/srv/skills-old")), None);
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct PathMap(Arc<[(PathBuf, PathBuf)]>);

impl PathMap {
    /// Each folder on this disk, with the model's.
    pub fn pairs(&self) -> impl Iterator<Item = (&Path, &Path)> {
        self.0.iter().map(|(on_host, for_model)| (&**on_host, &**for_model))
    }

    /// Where the model finds a path of this disk. The deepest folder that holds it decides.
    pub fn to_model(&self, path: &Path) -> Option<PathBuf> {
        translate(path, self.pairs())
    }

    /// The path on this disk that one of the model's stands for.
    pub fn to_host(&self, path: &Path) -> Option<PathBuf> {
        translate(path, self.pairs().map(|(on_host, for_model)| (for_model, on_host)))
    }
}

impl<H: Into<PathBuf>, M: Into<PathBuf>> FromIterator<(H, M)> for PathMap {
    fn from_iter<I: IntoIterator<Item = (H, M)>>(pairs: I) -> Self {
        Self(pairs.into_iter().map(|(host, model)| (host.into(), model.into())).collect())
    }
}

fn translate<'a>(
    path: &Path,
    pairs: impl Iterator<Item = (&'a Path, &'a Path)>,
) -> Option<PathBuf> {
    let matches = pairs.filter_map(|(from, to)| Some((to, path.strip_prefix(from).ok()?)));
    let (to, rest) = matches.min_by_key(|(_, rest)| rest.as_os_str().len())?;
    Some(to.components().chain(rest.components()).collect())
}
