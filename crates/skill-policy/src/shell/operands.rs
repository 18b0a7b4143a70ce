//! The files that a command names, as far as its program is known.

use super::script::{Command, Word, is_among};

/// Programs that show or copy the content of their operands.
const READERS: &str = "cat tac nl head tail less more bat od xxd hexdump strings base64 base32 cut \
    sort uniq wc rev fold fmt paste join comm column diff cmp md5sum sha1sum sha256sum shasum cksum \
    zcat iconv source . get-content select-string";
/// Readers whose first operand is a pattern or a script, unless an option gives that.
const FILTERS: &str = "grep egrep fgrep rg ag sed awk gawk jq yq";
/// Programs that change or remove their operands.
const WRITERS: &str = "touch truncate rm rmdir unlink mkdir shred chmod chown set-content \
    add-content out-file new-item remove-item";
/// Programs that read all their operands but the last, which they write.
const COPIERS: &str = "cp install copy-item";
/// Programs that move or link all their operands but the last to the last.
const MOVERS: &str = "mv ln move-item";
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
    /// It gets entries of these names. If it is no folder yet, it becomes one of them.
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
    let (program, arguments) = (command.program(), command.arguments());
    if is_among(PRINTERS, program) {
        return Vec::new();
    }
    if is_among(COPIERS, program) || is_among(MOVERS, program) {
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

/// The sources and the destination of `cp`, `mv` and their like.
fn files_of_transfer(program: &str, arguments: &[Word]) -> Vec<NamedFile> {
    /// With more sources than this, the destination counts as a whole.
    const MOST_ENTRIES: usize = 64;
    let mut sources = operands(arguments);
    let destination = match target_directory(arguments) {
        Some(folder) => {
            let place = sources.iter().position(|word| word.written == folder.written);
            place.map(|place| sources.remove(place));
            Some(folder)
        }
        None if program == "ln" && sources.len() == 1 => Some(Word::literal(".")),
        None => sources.pop().cloned(),
    };
    let name_of = |word: &&Word| {
        let name = word.text.trim_end_matches('/').rsplit('/').next()?;
        (word.is_literal() && !is_among(". .. ~", name)).then(|| name.to_owned())
    };
    let changes_layout = |word: &Word| {
        word.text.starts_with("--no-t")
            || word.text.starts_with("--pa")
            || short_options(word).contains('T')
    };
    let names: Option<Vec<_>> = sources.iter().map(name_of).collect();
    let reach = names
        .filter(|names| names.len() <= MOST_ENTRIES && !arguments.iter().any(changes_layout))
        .map_or(Reach::Whole, Reach::Entries);

    let file = |word, access, reach| NamedFile { reach, ..NamedFile::named_by(word, access) };
    let access = if is_among(MOVERS, program) { FileAccess::Write } else { FileAccess::Read };
    let mut files: Vec<_> = sources.iter().map(|word| file(word, access, Reach::Whole)).collect();
    files.extend(destination.as_ref().map(|word| file(word, FileAccess::Write, reach)));
    files
}

/// The folder of `-t DIR`, `-tDIR` or `--target-directory=DIR`.
fn target_directory(arguments: &[Word]) -> Option<Word> {
    let options = arguments.iter().enumerate().take_while(|(_, word)| word.text != "--");
    options.into_iter().find_map(|(index, word)| {
        let attached = match short_options(word).split_once('t') {
            Some((_, attached)) => attached,
            None => word.text.strip_prefix("--t")?.split_once('=').map_or("", |(_, path)| path),
        };
        match attached {
            "" => arguments.get(index + 1).cloned(),
            _ if word.is_literal() => Some(Word::literal(attached)),
            _ => Some(Word::unknown()),
        }
    })
}

/// The letters of a word such as `-rf`.
fn short_options(word: &Word) -> &str {
    word.text.strip_prefix('-').filter(|rest| !rest.starts_with('-')).unwrap_or_default()
}

/// The arguments that are neither options, streams nor patterns to leave out.
fn operands(arguments: &[Word]) -> Vec<&Word> {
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
