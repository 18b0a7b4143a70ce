//! Where a path in a tool call leads. The facts about the disk come from the caller.

use std::cell::Cell;
use std::ffi::OsString;
use std::fmt;
use std::path::{Component, Path, PathBuf};

use skill_types::PathPattern;

/// As many links as Linux follows in one path.
const MOST_LINKS: usize = 40;
/// No system opens a longer path.
const LONGEST_PATH: usize = 4096;
/// Entries that the wildcards of one call may look at.
pub(crate) const MOST_LISTED: usize = 10_000;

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

    /// At most `most` of the names in a folder.
    fn list(&self, _folder: &Path, _most: usize) -> Vec<OsString> {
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

/// The folders from which paths and patterns start. They are absolute, and hold no link.
#[derive(Clone, Copy)]
pub struct Places<'a> {
    /// For `x` and `./x`.
    pub cwd: &'a Path,
    /// For the pattern `/x`. An absolute pattern is written `//x`.
    pub project: &'a Path,
    /// For `~/x`.
    pub home: Option<&'a Path>,
    /// Says where links lead.
    pub files: &'a dyn FileSystem,
}

impl<'a> Places<'a> {
    /// A project that is also the working directory, with no home folder and [`NoFiles`].
    pub fn at(project: &'a (impl AsRef<Path> + ?Sized)) -> Self {
        Self { cwd: project.as_ref(), project: project.as_ref(), home: None, files: &NoFiles }
    }

    /// The path with `~` expanded, from the folder `base`. `None` if that home is not known.
    pub(crate) fn join(&self, base: &Path, path: &str) -> Option<PathBuf> {
        match path.strip_prefix('~') {
            None => Some(base.join(path)),
            Some(rest) if rest.is_empty() || rest.starts_with('/') => {
                Some(self.home?.join(rest.trim_start_matches('/')))
            }
            Some(_) => None,
        }
    }

    /// Whether there is certainly a folder at an absolute path.
    pub(crate) fn is_folder(&self, path: &Path) -> bool {
        self.cwd.starts_with(path) || self.files.exists(&path.join("."))
    }

    /// Where an absolute path leads, through dangling links and missing folders too. `None` if
    /// its links loop, or it is too long to be opened.
    pub(crate) fn resolve(&self, path: &Path) -> Option<PathBuf> {
        if path.as_os_str().len() > LONGEST_PATH {
            return None;
        }
        let known = [Some(self.cwd), Some(self.project), self.home].into_iter().flatten();
        let (start, rest) = known
            .filter_map(|start| Some((start, path.strip_prefix(start).ok()?)))
            .next()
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
                if *links > MOST_LINKS {
                    return None;
                }
                real.pop();
                self.follow(real, &target, links)?;
            }
        }
        Some(())
    }

    /// The paths that an absolute path with wildcards matches. `None` if that cannot be told.
    /// `room` counts down the entries that may still be listed.
    pub(crate) fn expand(&self, glob: &Path, room: &Cell<usize>) -> Option<Vec<PathBuf>> {
        let mut found = vec![PathBuf::new()];
        for part in glob.components() {
            let text = part.as_os_str().to_string_lossy();
            if !text.contains(['*', '?', '[', '{']) {
                found.iter_mut().for_each(|path| path.push(part));
                continue;
            }
            let pattern = pattern_for_names(&text)?;
            let mut folders = std::mem::take(&mut found);
            while let Some(folder) = folders.pop() {
                let names = self.files.list(&folder, room.get());
                room.set(room.get().saturating_sub(names.len() + 1));
                if room.get() == 0 {
                    return None;
                }
                for name in names.iter().map(|name| name.to_string_lossy()) {
                    if passes_over(&text, &name) {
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

    /// Some agents' tools take `/x` as `x` in the project. This is that reading of a path, if the
    /// disk has nothing that it could mean otherwise.
    pub(crate) fn as_virtual(&self, path: &str) -> Option<PathBuf> {
        let inside =
            path.strip_prefix('/').filter(|_| !Path::new(path).starts_with(self.project))?;
        let top = Path::new("/").join(inside.split('/').next()?);
        (!self.files.exists(&top)).then(|| self.project.join(inside))
    }
}

impl fmt::Debug for Places<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut places = f.debug_struct("Places");
        places.field("cwd", &self.cwd).field("project", &self.project);
        places.field("home", &self.home).finish_non_exhaustive()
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
    if !wildcard.contains(['*', '?', '[']) || passes_over(wildcard, name) {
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
fn passes_over(wildcard: &str, name: &str) -> bool {
    name.starts_with('.') && !wildcard.starts_with('.')
}

/// The path with `.` and `..` worked out by name alone.
pub(crate) fn normalize(path: &Path) -> PathBuf {
    let mut normal = PathBuf::with_capacity(path.as_os_str().len());
    path.components().for_each(|part| push_by_name(&mut normal, part));
    normal
}

fn push_by_name(path: &mut PathBuf, part: Component<'_>) {
    match part {
        Component::CurDir => {}
        Component::ParentDir => _ = path.pop(),
        _ => path.push(part),
    }
}
