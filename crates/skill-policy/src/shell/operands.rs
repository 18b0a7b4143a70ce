//! The files that a command names, as far as its program is known.

use super::braces::expand_braces;
use super::script::{Command, Word, is_among};
use super::transfers::{files_of_transfer, is_transfer};

/// Programs that show or copy the content of their operands.
const READERS: &str = "cat tac nl head tail less more bat od xxd hexdump strings base64 base32 cut \
    sort uniq wc rev fold fmt paste join comm column diff cmp md5sum sha1sum sha256sum shasum cksum \
    zcat iconv source . get-content select-string";
/// Readers whose first operand is a pattern or a script, unless an option gives that.
const FILTERS: &str = "grep egrep fgrep rg ag sed awk gawk jq yq";
/// Programs that change or remove their operands.
const WRITERS: &str = "touch truncate rm rmdir unlink mkdir shred chmod chown set-content \
    add-content out-file new-item remove-item";
/// Writers that act on the whole of a folder, or may with an option.
const CHANGE_FOLDERS: &str = "rm chmod chown remove-item";
/// Programs whose operands are only text.
const PRINTERS: &str = "echo printf write-output basename dirname";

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
                let rest = word.text.strip_prefix(variable).filter(|_| end == variable.len())?;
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

pub(super) fn files_named_by(command: &Command) -> Vec<NamedFile> {
    let (program, arguments) = match (command.program(), command.arguments()) {
        (program, _) if is_among(PRINTERS, program) => return Vec::new(),
        ("git", [first, rest @ ..]) if is_among("mv rm", &first.text) => (&*first.text, rest),
        other => other,
    };
    let arguments = &*expand_braces(arguments);
    if is_transfer(program) {
        return files_of_transfer(program, arguments);
    }
    let has_option = |names: &str| {
        arguments.iter().any(|word| names.split(' ').any(|name| word.text.starts_with(name)))
    };
    let mut operands = operands(arguments);
    if is_among(FILTERS, program) && !has_option("-e -f --regexp --file --expression") {
        operands.drain(..operands.len().min(1));
    }
    let access = match program {
        "sed" | "perl" | "yq" if has_option("-i --in-place") => FileAccess::Write,
        "tee" => FileAccess::Write,
        _ if is_among(WRITERS, program) => FileAccess::Write,
        _ if is_among(READERS, program) || is_among(FILTERS, program) => FileAccess::Read,
        _ => FileAccess::Unknown,
    };
    let reach = if is_among(CHANGE_FOLDERS, program) { Reach::Whole } else { Reach::Itself };
    let mut files = Vec::new();
    for word in operands {
        let file = NamedFile::named_by(word, access);
        files.push(NamedFile { needs_grant: program == "tee", reach: reach.clone(), ..file });
    }
    files.extend(arguments.iter().filter_map(|word| file_within(word, program)));
    files.retain(|file| file.path.is_some() || file.access != FileAccess::Unknown);
    files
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

/// A path at the end of a word, as in `--file=x`, `of=x`, `@x` or `HEAD:x`.
fn file_within(word: &Word, program: &str) -> Option<NamedFile> {
    let (before, path) = word.text.rsplit_once(['=', '@', ':']).filter(|_| word.is_literal())?;
    let access = match (program, before) {
        ("dd", "of") => FileAccess::Write,
        ("dd", "if") => FileAccess::Read,
        _ if before.starts_with("--exclude") => return None,
        _ => FileAccess::Unknown,
    };
    Some(NamedFile { needs_grant: false, ..NamedFile::at(path, access) })
}
