//! Commands that only look at the project.

use super::Simple;

const PROGRAMS: &str = "pwd ls echo cat head tail wc basename dirname uname whoami true";
const GIT: &str = "status log diff show rev-parse ls-files describe shortlog blame merge-base";
/// With any other word, `git branch` and `git tag` write.
const LISTING: &str = "--show-current --list -a -r -v -vv --all";
/// Options that write a file, run a program or read outside the repository. git accepts any
/// unambiguous start of an option.
const GIT_OPTIONS: &str = "--output --ext-diff --textconv --no-index --contents --files0-from";

pub(super) fn is_read_only(command: &Simple) -> bool {
    let among = |list: &str, word: &str| list.split(' ').any(|known| known == word);
    let is_harmful = |word: &String| {
        let option = word.split('=').next().unwrap_or_default();
        let is_outside = word
            .split('=')
            .any(|part| part.starts_with(['/', '~']) || part.split('/').any(|dir| dir == ".."));
        let hides_path = word.starts_with('-') && !word.starts_with("--") && word.contains('/');
        is_outside
            || hides_path
            || (option.len() > 3 && GIT_OPTIONS.split(' ').any(|known| known.starts_with(option)))
    };
    let words: Vec<&str> = command.words.iter().map(|word| &**word).collect();
    let only_looks = match words[..] {
        ["git", "branch" | "tag" | "remote", ref options @ ..] => {
            options.iter().all(|word| among(LISTING, word))
        }
        ["git", action, ..] => among(GIT, action),
        ["date", ref format @ ..] => {
            format.iter().all(|word| word.starts_with('+') || *word == "-u")
        }
        [program, ..] => among(PROGRAMS, program),
        [] => false,
    };
    only_looks
        && command.assignments.is_empty()
        && !command.is_dynamic
        && !command.words.iter().any(is_harmful)
}
