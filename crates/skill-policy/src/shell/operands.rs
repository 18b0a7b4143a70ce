//! The files that a command names, as far as its program is known.

use super::braces::expand_braces;
use super::named_file::{FileAccess, NamedFile, Reach, operands};
use super::parsed_line::{Command, Word, is_among};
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

/// A path at the end of a word, as in `--file=x`, `of=x`, `@x` or `HEAD:x`.
fn file_within(word: &Word, program: &str) -> Option<NamedFile> {
    if !word.is_literal() {
        return None;
    }
    let (before, path) = word.text.rsplit_once(['=', '@', ':'])?;
    let access = match (program, before) {
        ("dd", "of") => FileAccess::Write,
        ("dd", "if") => FileAccess::Read,
        _ if before.starts_with("--exclude") => return None,
        _ => FileAccess::Unknown,
    };
    Some(NamedFile { needs_grant: false, ..NamedFile::at(path, access) })
}
