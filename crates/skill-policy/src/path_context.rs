//! Where a path in a tool call leads. The facts about the disk come from the caller.

use std::cell::Cell;
use std::ffi::OsString;
use std::fmt;
use std::path::{Component, Path, PathBuf};

use skill_support::path::{join_or_expand_home, push_by_name};
use skill_types::{PathPattern, PathStyle};

/// As many links as Linux follows in one path.
const MAX_LINKS: usize = 40;
/// No system opens a longer path.
const MAX_PATH_BYTES: usize = 4096;
/// Entries that the wildcards of one call may look at.
pub(crate) const MAX_LISTED: usize = 10_000;

/// What the rules need to know of the files that tool calls name. By default nothing is known.
pub trait FileSystem: Sync {
    /// Where the link at this path points. `None` if there is no link.
    fn read_link(&self, _path: &Path) -> Option<PathBuf> {
        None
    }

    /// Whether anything is at this path. With `/.` at its end, only a folder counts.
    fn exists(&self, _path: &Path) -> bool {
        false
    }

    /// Up to `max` of the names in a folder.
    fn list(&self, _folder: &Path, _max: usize) -> Vec<OsString> {
        Vec::new()
    }

    /// The paths that the same file has outside a sandbox. Denials judge them too, and grants do not.
    fn outside_paths(&self, _path: &Path) -> Vec<PathBuf> {
        Vec::new()
    }
}

/// For files that cannot be looked at: paths are judged by their names alone.
#[derive(Clone, Copy, Debug)]
pub struct NoFiles;

impl FileSystem for NoFiles {}

/// What is needed to resolve the paths in rules and tool calls. The folders must be absolute, and
/// free of links.
#[derive(Clone, Copy)]
#[non_exhaustive]
pub struct PathContext<'a> {
    /// Where `x` and `./x` start.
    pub cwd: &'a Path,
    /// Where the pattern `/x` starts. An absolute pattern is written `//x`.
    pub project: &'a Path,
    /// Where `~/x` starts.
    pub home: Option<&'a Path>,
    /// Tells where links lead, and what wildcards match.
    pub files: &'a dyn FileSystem,
    /// How the paths in tool calls are spelled.
    pub style: PathStyle,
}

impl<'a> PathContext<'a> {
    /// A project that is also the working directory, with no home folder and [`NoFiles`].
    pub fn at(project: &'a (impl AsRef<Path> + ?Sized)) -> Self {
        let project = project.as_ref();
        Self { cwd: project, project, home: None, files: &NoFiles, style: PathStyle::NATIVE }
    }

    /// Sets the working directory.
    #[must_use]
    pub fn with_cwd(self, cwd: &'a Path) -> Self {
        Self { cwd, ..self }
    }

    /// Sets the home folder, if there is one.
    #[must_use]
    pub fn with_home(self, home: Option<&'a Path>) -> Self {
        Self { home, ..self }
    }

    /// Sets where links and wildcards are looked up.
    #[must_use]
    pub fn with_files(self, files: &'a dyn FileSystem) -> Self {
        Self { files, ..self }
    }

    /// The path with `~` expanded, from the folder `base`. `None` if that home is not known.
    pub(crate) fn join(&self, base: &Path, path: &str) -> Option<PathBuf> {
        let path = &*self.style.plain_spelling(path);
        // A shell takes `~name` for the home folder of another user.
        let is_of_other_user = path.starts_with('~') && path != "~" && !path.starts_with("~/");
        if is_of_other_user {
            return None;
        }
        join_or_expand_home(base, Path::new(path), self.home)
    }

    /// Whether there is certainly a folder at an absolute path.
    pub(crate) fn is_folder(&self, path: &Path) -> bool {
        self.cwd.starts_with(path) || self.files.exists(&path.join("."))
    }

    /// Where an absolute path leads, through dangling links and missing folders too. `None` if
    /// its links loop, or it is too long to be opened.
    pub(crate) fn resolve(&self, path: &Path) -> Option<PathBuf> {
        if path.as_os_str().len() > MAX_PATH_BYTES {
            return None;
        }
        let mut known = [Some(self.cwd), Some(self.project), self.home].into_iter().flatten();
        let (start, rest) = known
            .find_map(|start| Some((start, path.strip_prefix(start).ok()?)))
            .unwrap_or((Path::new(""), path));
        let (mut real, mut links) = (start.to_owned(), 0);
        self.follow(&mut real, rest, &mut links)?;
        Some(real)
    }

    fn follow(&self, real: &mut PathBuf, rest: &Path, links: &mut usize) -> Option<()> {
        for part in rest.components() {
            push_by_name(real, part);
            if let Component::Normal(_) = part
                && let Some(target) = self.files.read_link(real)
            {
                *links += 1;
                if *links > MAX_LINKS {
                    return None;
                }
                real.pop();
                self.follow(real, &target, links)?;
            }
        }
        Some(())
    }

    /// The paths that an absolute path with wildcards matches. `None` if that cannot be told.
    /// `remaining` counts down the entries that may still be listed.
    pub(crate) fn expand(&self, glob: &Path, remaining: &Cell<usize>) -> Option<Vec<PathBuf>> {
        let mut found = vec![PathBuf::new()];
        for part in glob.components() {
            let text = part.as_os_str().to_string_lossy();
            if !text.contains(['*', '?', '[', '{']) {
                for path in &mut found {
                    path.push(part);
                }
                continue;
            }
            let pattern = pattern_for_names(&text)?;
            let mut folders = std::mem::take(&mut found);
            while let Some(folder) = folders.pop() {
                let names = self.files.list(&folder, remaining.get());
                remaining.set(remaining.get().saturating_sub(names.len() + 1));
                if remaining.get() == 0 {
                    return None;
                }
                for name in names.iter().map(|name| name.to_string_lossy()) {
                    if skips_dot_file(&text, &name) {
                        continue;
                    }
                    if text == "**" {
                        folders.push(folder.join(&*name));
                    } else if pattern.nearest_match(&name, true).is_some() {
                        found.push(folder.join(&*name));
                    }
                }
                if text == "**" {
                    found.push(folder);
                }
            }
        }
        Some(found)
    }

    /// The path read as relative to the project, as some agents' tools read `/x`. `None` if its
    /// first folder exists on the disk, so that it probably means what it says.
    pub(crate) fn as_virtual(&self, path: &str) -> Option<PathBuf> {
        let inside =
            path.strip_prefix('/').filter(|_| !Path::new(path).starts_with(self.project))?;
        let top = Path::new("/").join(inside.split('/').next()?);
        if self.files.exists(&top) { None } else { self.join(self.project, &format!("./{inside}")) }
    }
}

impl fmt::Debug for PathContext<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut path_context = f.debug_struct("PathContext");
        path_context.field("cwd", &self.cwd).field("project", &self.project);
        path_context.field("home", &self.home).finish_non_exhaustive()
    }
}

/// Whether `path` is `folder` or lies in it, in any letter case. `folder` may hold wildcards.
pub(crate) fn is_within(path: &Path, folder: &Path) -> bool {
    let mut parts = path.iter();
    folder.iter().all(|wanted| {
        parts.next().is_some_and(|part| {
            part.eq_ignore_ascii_case(wanted)
                || may_expand_to(&wanted.to_string_lossy(), &part.to_string_lossy())
        })
    })
}

fn may_expand_to(wildcard: &str, name: &str) -> bool {
    if !wildcard.contains(['*', '?', '[']) || skips_dot_file(wildcard, name) {
        return false;
    }
    pattern_for_names(&wildcard.to_lowercase())
        .is_none_or(|pattern| pattern.nearest_match(&name.to_lowercase(), true).is_some())
}

/// One part of a shell's path as a pattern. `None` if what it matches cannot be told.
fn pattern_for_names(wildcard: &str) -> Option<PathPattern> {
    let pattern = PathPattern::from(format!("/{wildcard}"));
    // The shell's named classes, such as `[[:alpha:]]`, mean something else in a pattern.
    (pattern.check().is_ok() && !wildcard.contains("[:")).then_some(pattern)
}

/// A shell's wildcard matches a dot-file only if it spells the dot out.
fn skips_dot_file(wildcard: &str, name: &str) -> bool {
    name.starts_with('.') && !wildcard.starts_with('.')
}
