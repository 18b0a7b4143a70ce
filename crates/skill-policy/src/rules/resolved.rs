//! An action with its commands parsed and its paths resolved, ready to be matched against rules.

use std::cell::{Cell, OnceCell};
use std::path::{Path, PathBuf};

use crate::path_context::{MAX_LISTED, PathContext};
use crate::shell::{CommandAnalysis, FileAccess, NamedFile, Reach};
use crate::tool::{Access, Action};
use skill_support::path::normalize;

/// Working directories that one line may pass through. Each `cd` can double them.
const MAX_FOLDERS: usize = 16;
/// Pairs of a path and a filter that one search is judged by.
const MAX_FILTERED: usize = 256;

pub(crate) struct ResolvedAction<'a> {
    pub(crate) action: &'a Action<'a>,
    pub(crate) path_context: &'a PathContext<'a>,
    /// Set if the action has a command.
    pub(crate) shell: Option<CommandAnalysis>,
    pub(crate) files: Vec<File>,
    /// Where relative paths may start. `None` for a folder that is not known in advance.
    folders: Vec<Option<PathBuf>>,
    listing_allowance: Cell<usize>,
}

pub(crate) struct File {
    pub(crate) named: NamedFile,
    /// The tool itself names it, rather than a command that the tool runs.
    pub(crate) is_direct: bool,
    targets: OnceCell<Targets>,
}

/// The places that a named file may be.
#[derive(Default)]
pub(crate) struct Targets {
    /// As named, and with its links followed. A grant must cover all, and a denial any.
    pub(crate) likely: Vec<PathBuf>,
    /// Further readings, which only denials judge.
    pub(crate) possible: Vec<PathBuf>,
    /// The folders among them whose whole contents may be affected.
    pub(crate) whole: Vec<PathBuf>,
    /// The file may also be at a place that is not among these.
    pub(crate) is_incomplete: bool,
}

impl<'a> ResolvedAction<'a> {
    pub(crate) fn new(action: &'a Action<'a>, path_context: &'a PathContext<'a>) -> Self {
        let folders = vec![Some(path_context.cwd.to_owned())];
        let listing_allowance = Cell::new(MAX_LISTED);
        let mut resolved = Self {
            action,
            path_context,
            shell: None,
            files: Vec::new(),
            folders,
            listing_allowance,
        };
        resolved.add_direct_files();
        if !action.lines.is_empty() {
            resolved.add_command(action.analyse());
        }
        resolved
    }

    fn add_direct_files(&mut self) {
        let action = self.action;
        let access = match action.access {
            Some(Access::Read | Access::List | Access::Search | Access::Find) => FileAccess::Read,
            // An unknown tool may do anything with a path, and writing meets the most denials.
            _ => FileAccess::Write,
        };
        let mut paths = action.paths.clone();
        if paths.is_empty()
            && matches!(action.access, Some(Access::List | Access::Search | Access::Find))
        {
            paths.push(".");
        }
        for path in &paths {
            self.add(NamedFile::at(path, access), true);
        }
        // A filter can name a denied file, or reach out of the folder.
        let filters: Vec<_> = action.filters.iter().filter(|it| !it.starts_with('!')).collect();
        let pairs = paths.iter().flat_map(|path| filters.iter().map(move |filter| (path, filter)));
        for (path, filter) in pairs.take(MAX_FILTERED) {
            let file = NamedFile::at(&Path::new(path).join(filter).to_string_lossy(), access);
            let needs_grant = Path::new(filter).has_root() || filter.contains("..");
            self.add(NamedFile { needs_grant, ..file }, true);
        }
        if paths.len().saturating_mul(filters.len()) > MAX_FILTERED {
            self.add(NamedFile { path: None, ..NamedFile::at("", access) }, true);
        }
        for glob in &action.globs {
            self.add(NamedFile { is_glob: true, ..NamedFile::at(glob, access) }, true);
        }
    }

    fn add_command(&mut self, mut analysis: CommandAnalysis) {
        let path_context = self.path_context;
        if let Some(folder) = self.action.working_directory() {
            self.folders = vec![path_context.join(path_context.cwd, folder)];
        }
        // A `cd` may fail or be skipped, so the folders before it stay possible.
        for to in &analysis.folders {
            let moved = |from: &Option<PathBuf>| path_context.join(from.as_ref()?, to.as_ref()?);
            let moved: Vec<_> = self.folders.iter().map(moved).collect();
            self.folders.extend(moved);
            if self.folders.len() > MAX_FOLDERS {
                self.folders.truncate(MAX_FOLDERS);
                self.folders.push(None);
            }
        }
        for file in std::mem::take(&mut analysis.files) {
            self.add(file, false);
        }
        for path in &analysis.patched {
            self.add(NamedFile::at(path, FileAccess::Write), false);
        }
        self.shell = Some(analysis);
    }

    fn add(&mut self, named: NamedFile, is_direct: bool) {
        self.files.push(File { named, is_direct, targets: OnceCell::new() });
    }

    /// Where the file may be. This asks the disk, so it is called only once a rule concerns the
    /// file.
    pub(crate) fn targets<'f>(&self, file: &'f File) -> &'f Targets {
        file.targets.get_or_init(|| self.find_targets(&file.named))
    }

    fn find_targets(&self, named: &NamedFile) -> Targets {
        let Some(path) = &named.path else {
            return Targets { is_incomplete: true, ..Targets::default() };
        };
        let mut targets = Targets::default();
        let is_relative = !path.starts_with('~') && !Path::new(path).has_root();
        let cwd = [Some(self.path_context.cwd.to_owned())];
        for folder in if is_relative { &self.folders[..] } else { &cwd } {
            match folder.as_ref().and_then(|folder| self.path_context.join(folder, path)) {
                Some(joined) => self.add_targets(&mut targets, &joined, named),
                None => targets.is_incomplete = true,
            }
        }
        targets.likely.dedup();
        targets.possible = self.other_readings(path);
        self.add_contents(&mut targets, named);

        let outside = |path: &PathBuf| self.path_context.files.outside_paths(path);
        let all = targets.likely.iter().chain(&targets.possible);
        targets.possible.extend(Vec::from_iter(all.flat_map(outside)));
        targets.whole.extend(Vec::from_iter(targets.whole.iter().flat_map(outside)));
        targets
    }

    /// What some tools and shells take the path for instead.
    fn other_readings(&self, path: &str) -> Vec<PathBuf> {
        let path_context = self.path_context;
        let mut readings = Vec::new();
        // Not every tool expands `~`.
        if path.starts_with('~') {
            readings.push(path_context.cwd.join(path));
        }
        if self.action.may_be_virtual {
            readings.extend(path_context.as_virtual(path));
        }
        if let Some(on_drive) = path_context.style.in_git_bash(path) {
            readings.extend(path_context.join(path_context.cwd, &on_drive));
        }
        let with_real = |path: &PathBuf| [Some(normalize(path)), path_context.resolve(path)];
        readings.iter().flat_map(with_real).flatten().collect()
    }

    /// The places of each file that is written.
    pub(crate) fn written(&self) -> impl Iterator<Item = &Targets> {
        let files = self.files.iter().filter(|file| file.named.access == FileAccess::Write);
        files.map(|file| self.targets(file))
    }

    /// Adds what is affected inside the targets that are folders.
    fn add_contents(&self, targets: &mut Targets, named: &NamedFile) {
        for path in &targets.likely {
            match &named.reach {
                Reach::Itself => {}
                Reach::Entries(names) if !named.is_glob && self.path_context.is_folder(path) => {
                    for entry in names.iter().map(|name| path.join(name)) {
                        let readings = [self.path_context.resolve(&entry), Some(entry)];
                        targets.possible.extend(readings.iter().flatten().cloned());
                        targets.whole.extend(readings.into_iter().flatten());
                    }
                }
                Reach::Entries(_) | Reach::Whole => targets.whole.push(path.clone()),
            }
        }
    }

    fn add_targets(&self, targets: &mut Targets, path: &Path, named: &NamedFile) {
        // Most such words are no paths at all, and are not worth a look at the disk.
        if named.access == FileAccess::Unknown {
            return targets.likely.push(normalize(path));
        }
        let mut paths = vec![path.to_owned()];
        if named.is_glob {
            let matches = self.path_context.expand(path, &self.listing_allowance);
            targets.is_incomplete |= matches.is_none();
            paths.extend(matches.unwrap_or_default());
        }
        for path in paths {
            let by_name = normalize(&path);
            // The system follows a link before the `..` after it, and many tools do the reverse.
            let readings = if by_name == path { vec![&path] } else { vec![&path, &by_name] };
            let real: Vec<_> =
                readings.into_iter().map(|path| self.path_context.resolve(path)).collect();
            targets.is_incomplete |= real.contains(&None);
            targets.likely.push(by_name);
            targets.likely.extend(real.into_iter().flatten());
        }
    }

    /// Whether it is a line that only looks, at files that lie in the project wherever links lead.
    pub(crate) fn is_read_only(&self) -> bool {
        let stays_in_project = |file: &File| {
            let named = NamedFile { access: FileAccess::Read, ..file.named.clone() };
            let file = File { named, is_direct: false, targets: OnceCell::new() };
            let targets = self.targets(&file);
            !targets.is_incomplete
                && targets.likely.iter().all(|path| path.starts_with(self.path_context.project))
        };
        self.shell.as_ref().is_some_and(CommandAnalysis::is_read_only)
            && self.files.iter().all(|file| !file.named.is_redirection && stays_in_project(file))
    }
}
