//! Commands that only look.

use super::parsed_line::{Command, Word, is_among};

const PROGRAMS: &str = "pwd ls echo cat head tail wc basename dirname uname whoami true";
const GIT: &str = "status log diff show rev-parse ls-files describe shortlog blame merge-base";
/// With any other word, `git branch` and `git tag` write.
const LISTING: &str = "--show-current --list -a -r -v -vv --all";
/// Options that write a file, run a program or read outside the repository. git accepts any
/// unambiguous start of an option.
const GIT_OPTIONS: &str = "--output --ext-diff --textconv --no-index --contents --files0-from";

/// Whether the command changes nothing. Where its operands lead is for the caller to check.
pub(super) fn is_read_only(command: &Command) -> bool {
    let is_harmful = |word: &&str| {
        let option = word.split('=').next().unwrap_or_default();
        let hides_path = word.starts_with('-') && !word.starts_with("--") && word.contains('/');
        hides_path
            || (option.len() > 3 && GIT_OPTIONS.split(' ').any(|known| known.starts_with(option)))
    };
    let words: Vec<&str> = command.words.iter().map(|word| &*word.text).collect();
    let only_looks = match words[..] {
        ["git", "branch" | "tag" | "remote", ref options @ ..] => {
            options.iter().all(|word| is_among(LISTING, word))
        }
        ["git", action, ..] => is_among(GIT, action),
        ["date", ref format @ ..] => {
            format.iter().all(|word| word.starts_with('+') || *word == "-u")
        }
        [program, ..] => is_among(PROGRAMS, program),
        [] => false,
    };
    only_looks
        && command.assignments.is_empty()
        && command.words.iter().all(Word::is_literal)
        && !words.iter().any(is_harmful)
}
