//! The files that a line plainly reads, lists or writes, for a model that has no file tools.

use super::analysis::CommandAnalysis;
use super::named_file::{FileAccess, NamedFile, operands};
use super::operands::files_named_by;
use super::parsed_line::{Command, is_among};

/// Programs that list the folders among their operands.
const LISTERS: &str = "ls tree find get-childitem";

/// One literal path of a line.
pub(crate) struct PlainUse {
    pub(crate) path: String,
    pub(crate) kind: UseKind,
    /// How many of the line's [moves](CommandAnalysis::folders) come before it.
    pub(crate) moves: usize,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum UseKind {
    /// All of the file goes to the model.
    ShowsWhole,
    Reads,
    Lists,
    Writes,
}

pub(crate) fn plain_uses(line: &CommandAnalysis) -> Vec<PlainUse> {
    let redirections = || line.files.iter().filter(|file| file.is_redirection);
    let is_alone = redirections().next().is_none()
        && line.commands.iter().filter(|command| !moves_away(command)).count() == 1;
    let mut uses = Vec::new();
    let mut moves = 0;
    for command in &line.commands {
        if moves_away(command) {
            moves += 1;
        } else if is_among(LISTERS, command.program()) {
            let folders = listed_by(command).into_iter().filter_map(literal_path);
            uses.extend(folders.map(|path| PlainUse { path, kind: UseKind::Lists, moves }));
        } else {
            let shows_whole = is_alone && is_among("cat nl get-content", command.program());
            let files = files_named_by(command).into_iter();
            uses.extend(files.filter_map(|file| plain_use(file, shows_whole, moves)));
        }
    }
    // The analysis does not say which command a redirection is part of. It is usually the last.
    uses.extend(redirections().filter_map(|file| plain_use(file.clone(), false, moves)));
    uses
}

fn moves_away(command: &Command) -> bool {
    is_among("cd pushd set-location", command.program())
}

fn listed_by(command: &Command) -> Vec<NamedFile> {
    let mut arguments = command.arguments();
    if command.program() == "find" {
        let starts_test = |text: &str| text.starts_with(['-', '(', '!']);
        let folders = arguments.iter().take_while(|word| !starts_test(&word.text)).count();
        arguments = &arguments[..folders];
    }
    let mut folders: Vec<_> = operands(arguments)
        .iter()
        .map(|word| NamedFile::named_by(word, FileAccess::Read))
        .collect();
    if folders.is_empty() {
        folders.push(NamedFile::at(".", FileAccess::Read));
    }
    folders
}

fn plain_use(file: NamedFile, shows_whole: bool, moves: usize) -> Option<PlainUse> {
    let kind = match file.access {
        FileAccess::Read if shows_whole => UseKind::ShowsWhole,
        FileAccess::Read => UseKind::Reads,
        FileAccess::Write => UseKind::Writes,
        FileAccess::Unknown => return None,
    };
    Some(PlainUse { path: literal_path(file)?, kind, moves })
}

fn literal_path(file: NamedFile) -> Option<String> {
    // A bare number is the value of an option, as in `head -n 20`.
    let is_number = |path: &String| path.bytes().all(|byte| byte.is_ascii_digit() || byte == b'+');
    file.path.filter(|path| !file.is_glob && !is_number(path))
}
