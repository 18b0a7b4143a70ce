//! What one call does, in the same terms for every agent's tools.

use std::cell::Cell;
use std::path::PathBuf;

use serde_json::Value;
use skill_types::Shell;

use super::known::Access;
use crate::path_context::{MAX_LISTED, PathContext};
use crate::shell::{CommandAnalysis, ShellCommand, UseKind, plain_uses};
use crate::verdict::NotCoveredReason;
use skill_support::path::normalize;

/// One use of a tool: its kind, and its paths, commands or names. A
/// [`ToolMap`](crate::ToolMap) makes one of a call.
#[derive(Clone, Debug)]
pub struct Action<'a> {
    pub(crate) tool: &'a str,
    pub(crate) input: &'a Value,
    pub(crate) access: Option<Access>,
    pub(crate) paths: Vec<&'a str>,
    /// Paths that may hold wildcards.
    pub(crate) globs: Vec<&'a str>,
    /// Patterns that narrow a search to some of the files below its path.
    pub(crate) filters: Vec<&'a str>,
    pub(crate) may_be_virtual: bool,
    /// It is a shell that the model uses in place of file tools.
    pub(crate) shell_touches: bool,
    pub(crate) lines: Vec<Line<'a>>,
    /// Addresses, types of subagents, or all the names of one skill.
    pub(crate) names: Vec<&'a str>,
}

#[derive(Clone, Debug)]
pub(crate) enum Line<'a> {
    Text(&'a str),
    Argv(Vec<&'a str>),
    Snippet(&'a ShellCommand),
    /// The field holds neither text nor a list of texts.
    Unreadable,
}

/// A file or folder that a call reads, lists or writes.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Touched {
    /// Absolute, with its links as they are.
    pub path: PathBuf,
    /// [`Access::Read`], [`Access::List`], or one of the kinds that write.
    pub access: Access,
    /// The model got all of the file, and no mere range of its lines.
    pub is_read_whole: bool,
}

impl<'a> Action<'a> {
    /// Whether it is a shell's call, or that of an unknown tool with a command.
    pub fn runs_code(&self) -> bool {
        matches!(self.access, Some(Access::Shell | Access::PowerShell)) || !self.lines.is_empty()
    }

    pub(super) fn new(tool: &'a str, input: &'a Value) -> Self {
        Self {
            tool,
            input,
            access: None,
            paths: Vec::new(),
            globs: Vec::new(),
            filters: Vec::new(),
            may_be_virtual: false,
            shell_touches: false,
            lines: Vec::new(),
            names: Vec::new(),
        }
    }

    fn of_kind(access: Access) -> Self {
        Self { access: Some(access), ..Self::new(access.rule_names()[0], &Value::Null) }
    }

    /// Running a snippet, or any other command line.
    pub fn run(command: &'a ShellCommand) -> Self {
        let access = if command.shell == Shell::Bash { Access::Shell } else { Access::PowerShell };
        Self { lines: vec![Line::Snippet(command)], ..Self::of_kind(access) }
    }

    /// Starting a program with these arguments, and no shell.
    pub fn start(argv: impl IntoIterator<Item = &'a str>) -> Self {
        Self { lines: vec![Line::Argv(argv.into_iter().collect())], ..Self::of_kind(Access::Shell) }
    }

    /// Reading one file.
    pub fn read(path: &'a str) -> Self {
        Self { paths: vec![path], ..Self::of_kind(Access::Read) }
    }

    /// Loading the skill that goes by all these names.
    pub fn load_skill(names: impl IntoIterator<Item = &'a str>) -> Self {
        Self { names: names.into_iter().collect(), ..Self::of_kind(Access::Skill) }
    }

    /// The kind of the tool. `None` if it is unknown.
    pub fn access(&self) -> Option<Access> {
        self.access
    }

    /// Whether it runs a command in which this text occurs.
    pub fn command_contains(&self, text: &str) -> bool {
        self.lines.iter().any(|line| match line {
            Line::Text(line) => line.contains(text),
            Line::Argv(words) => words.iter().any(|word| word.contains(text)),
            Line::Snippet(command) => command.display.contains(text),
            Line::Unreadable => false,
        })
    }

    /// The files and folders that it reads, lists or writes. Searches and unknown tools touch
    /// nothing. A shell touches the files of a patch that it hands to `apply_patch`, and, if it
    /// [stands in for file tools](crate::ToolMap::set_touches), the literal paths of plain commands.
    pub fn touched(&self, path_context: &PathContext<'_>) -> Vec<Touched> {
        match self.access {
            Some(Access::Shell | Access::PowerShell) => self.touched_by_line(path_context),
            Some(
                access @ (Access::Read
                | Access::List
                | Access::Edit
                | Access::Write
                | Access::Patch),
            ) => self.touched_directly(access, path_context),
            _ => Vec::new(),
        }
    }

    fn touched_directly(&self, access: Access, path_context: &PathContext<'_>) -> Vec<Touched> {
        let mut paths = Vec::new();
        for path in &self.paths {
            let as_virtual = if self.may_be_virtual { path_context.as_virtual(path) } else { None };
            paths.extend(as_virtual.or_else(|| path_context.join(path_context.cwd, path)));
        }
        let remaining = Cell::new(MAX_LISTED);
        for glob in self.globs.iter().filter_map(|glob| path_context.join(path_context.cwd, glob)) {
            paths.extend(path_context.expand(&glob, &remaining).unwrap_or_default());
            paths.push(glob);
        }
        let range_keys = ["offset", "limit", "start_line", "end_line", "view_range"];
        let has_key = |key: &&str| self.input.get(key).is_some_and(|value| !value.is_null());
        let is_read_whole = access == Access::Read && !range_keys.iter().any(has_key);
        paths.iter().map(|path| Touched { path: normalize(path), access, is_read_whole }).collect()
    }

    fn touched_by_line(&self, path_context: &PathContext<'_>) -> Vec<Touched> {
        if !self.shell_touches && !self.command_contains("apply_patch") {
            return Vec::new();
        }
        let line = self.analyse();
        // The folder at the start, and after each move. `None` once it is not known.
        let mut folders =
            vec![path_context.join(path_context.cwd, self.working_directory().unwrap_or_default())];
        for to in &line.folders {
            let from = folders.last().and_then(Option::as_ref);
            folders.push(from.zip(to.as_ref()).and_then(|(from, to)| path_context.join(from, to)));
        }
        let mut touched = Vec::new();
        let mut add = |path: &str, moves: usize, access, is_read_whole| {
            let folder = folders.get(moves).and_then(Option::as_deref);
            let folder = folder.or(path.starts_with(['/', '~']).then_some(path_context.cwd));
            if let Some(path) = folder.and_then(|folder| path_context.join(folder, path)) {
                touched.push(Touched { path: normalize(&path), access, is_read_whole });
            }
        };
        for path in &line.patched {
            add(path, line.folders.len(), Access::Patch, false);
        }
        // The words of a line that could not be parsed are guesses.
        if self.shell_touches && line.obstacle.is_none() {
            for plain in plain_uses(&line) {
                let access = match plain.kind {
                    UseKind::ShowsWhole | UseKind::Reads => Access::Read,
                    UseKind::Lists => Access::List,
                    UseKind::Writes => Access::Write,
                };
                add(&plain.path, plain.moves, access, plain.kind == UseKind::ShowsWhole);
            }
        }
        touched
    }

    /// The folder in which the call asks for its command to run.
    pub(crate) fn working_directory(&self) -> Option<&'a str> {
        let keys = ["workdir", "cwd", "dir_path", "directory", "working_directory"];
        keys.iter().find_map(|key| self.input.get(key)?.as_str())
    }

    pub(crate) fn analyse(&self) -> CommandAnalysis {
        let is_powershell = self.access == Some(Access::PowerShell);
        let mut analysis =
            CommandAnalysis::new(if is_powershell { Shell::PowerShell } else { Shell::Bash });
        for line in &self.lines {
            match line {
                Line::Text(text) => analysis.add_line(text, &Default::default()),
                Line::Argv(argv) => analysis.add_argv(argv),
                Line::Snippet(command) => analysis = CommandAnalysis::of(command),
                Line::Unreadable => analysis.obstacle = Some(NotCoveredReason::Unparsed),
            }
        }
        analysis
    }
}
