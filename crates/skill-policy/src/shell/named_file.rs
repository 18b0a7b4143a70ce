//! A file that a call names, and which of a command's words can name one.

use super::parsed_line::{Word, is_among};

/// What a tool or a command does with a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum FileAccess {
    Read,
    Write,
    /// The program is not known, so the word may name a file that it reads, or no file at all.
    Unknown,
}

/// How much a call does with a path that is a folder.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Reach {
    /// Nothing that is known of what lies in it.
    Itself,
    /// Whatever lies in it is copied, moved, replaced or removed.
    Whole,
    /// It gets entries of these names, which may hold wildcards. If it is no folder yet, it becomes
    /// one of them.
    Entries(Vec<String>),
}

/// A file that a call names.
#[derive(Clone, Debug)]
pub(crate) struct NamedFile {
    /// As it was given, with `~` for the home folder. `None` if it is not known in advance.
    pub(crate) path: Option<String>,
    pub(crate) is_glob: bool,
    pub(crate) access: FileAccess,
    pub(crate) reach: Reach,
    /// A grant for the program is not enough: a `Read` or `Edit` rule must cover the file.
    pub(crate) needs_grant: bool,
    /// The shell opens it, so not even a grant for every command covers it.
    pub(crate) is_redirection: bool,
}

impl NamedFile {
    pub(crate) fn at(path: &str, access: FileAccess) -> Self {
        let (path, reach) = (Some(path.to_owned()), Reach::Itself);
        Self { path, is_glob: false, access, reach, needs_grant: true, is_redirection: false }
    }

    pub(super) fn named_by(word: &Word, access: FileAccess) -> Self {
        let variables = [("$HOME", "~"), ("${HOME}", "~"), ("$PWD", "."), ("${PWD}", ".")];
        let path = match word.expanded_until {
            // A tilde in quotes is the name of a file.
            None if word.text.starts_with('~') && !word.written.starts_with('~') => {
                Some(format!("./{}", word.text))
            }
            None => Some(word.text.clone()),
            Some(end) => variables.iter().find_map(|(variable, folder)| {
                if end != variable.len() {
                    return None;
                }
                let rest = word.text.strip_prefix(variable)?;
                Some([folder, rest].concat())
            }),
        };
        let is_glob = !word.is_literal() && word.text.contains(['*', '?', '[']);
        Self { path, is_glob, needs_grant: false, ..Self::at("", access) }
    }
}

/// Whether the path is a stream or a sink, and no file.
pub(super) fn is_stream(path: &str) -> bool {
    is_among("/dev/null /dev/stdin /dev/stdout /dev/stderr", path)
}

/// The arguments that are neither options, streams nor patterns to leave out.
pub(super) fn operands(arguments: &[Word]) -> Vec<&Word> {
    let mut operands = Vec::new();
    let (mut words, mut has_options) = (arguments.iter(), true);
    while let Some(word) = words.next() {
        if has_options && word.text.starts_with('-') {
            has_options = word.text != "--";
            if is_among("--exclude --exclude-dir", &word.text) {
                words.next();
            }
        } else if !is_stream(&word.text) && !word.written.starts_with(['<', '>']) {
            operands.push(word);
        }
    }
    operands
}
