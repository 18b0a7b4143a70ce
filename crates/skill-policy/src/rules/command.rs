//! Matching the specifier of a `Bash` or `PowerShell` rule against one command.

use std::borrow::Cow;

use skill_support::path::{is_absolute_anywhere, is_resource};
use skill_types::Shell;

use super::text::CommandPattern;
use crate::shell::{
    Command, Word, needs_exact_rule, option_that_runs_code, within_timing_wrappers,
};

/// Variables that change how a program reports, and never which code it runs.
const SAFE_VARIABLES: [&str; 11] = [
    "NODE_ENV",
    "LANG",
    "LC_ALL",
    "TZ",
    "CI",
    "NO_COLOR",
    "FORCE_COLOR",
    "RUST_LOG",
    "RUST_BACKTRACE",
    "PYTHONUNBUFFERED",
    "PYTHONDONTWRITEBYTECODE",
];

/// Stands for text that only a wildcard may match.
const MASK: &str = "\u{1f}";

fn join<'a>(words: impl IntoIterator<Item = Cow<'a, str>>, shell: Shell) -> String {
    let line = words.into_iter().collect::<Vec<_>>().join(" ");
    if shell == Shell::PowerShell { line.to_lowercase() } else { line }
}

/// The command as a person would read it.
pub(super) fn describe(command: &Command) -> String {
    let words = command.assignments.iter().chain(&command.words);
    join(words.map(|word| word.text.as_str().into()), Shell::Bash)
}

/// Whether one of the grants covers the command.
pub(super) fn is_covered(command: &Command, grants: &[&CommandPattern], shell: Shell) -> bool {
    let inner = within_timing_wrappers(command);
    let runs = inner.last().unwrap_or(command);
    let (needs_exact, option) = (needs_exact_rule(runs), option_that_runs_code(runs));
    [command].into_iter().chain(&inner).enumerate().any(|(index, layer)| {
        let is_wrapper = index < inner.len();
        grants.iter().any(|grant| {
            // `Bash(timeout *)` must not cover whatever follows.
            let is_too_wide = needs_exact
                || (is_wrapper && !grant.literal_start().trim_end().contains(' '))
                || option.is_some_and(|option| !grant.as_str().contains(option));
            (grant.is_exact() || !is_too_wide) && grant_matches(grant, layer, shell)
        })
    })
}

fn grant_matches(grant: &CommandPattern, command: &Command, shell: Shell) -> bool {
    let start = grant.literal_start();
    // `Bash(git*)` is for neither `gitx=1 rm` nor `git/x`.
    let names_assignment = start.contains('=') || start.is_empty();
    let is_safe = |word: &Word| {
        word.is_literal() && word.assigned_name().is_some_and(|name| SAFE_VARIABLES.contains(&name))
    };
    if !names_assignment && !command.assignments.iter().all(is_safe) {
        return false;
    }
    let program = command.words.first().map_or("", |word| &word.text);
    if program.contains('/') && !names_assignment && !start.contains(['/', ' ']) {
        return false;
    }
    let assignments = if names_assignment { &command.assignments[..] } else { &[] };
    let words = || assignments.iter().chain(&command.words);
    // Most rules are for another program, which their first letter shows.
    let first =
        words().next().map_or(["", ""], |word| [&word.text, &word.written].map(String::as_str));
    if shell == Shell::Bash
        && start.chars().next().is_some_and(|c| !first.iter().any(|text| text.starts_with(c)))
    {
        return false;
    }
    let rule = grant.as_str();
    let unquoted =
        words().map(|word| masked_path(word, rule).unwrap_or_else(|| unquoted(word, rule)));
    let written =
        words().map(|word| masked_path(word, rule).unwrap_or(Cow::Borrowed(&word.written)));
    grant.matches(&join(unquoted, shell)) || grant.matches(&join(written, shell))
}

/// A word without its quotes, as far as they make no difference to what runs.
fn unquoted<'a>(word: &'a Word, rule: &str) -> Cow<'a, str> {
    let text = &word.text;
    let is_quoted_tilde = text.starts_with('~') && !word.written.starts_with('~');
    let is_quoted_dollar = word.known_start().contains(['$', '`']);
    if is_quoted_tilde || is_quoted_dollar {
        return text.replace(['~', '$', '`', ' '], MASK).into();
    }
    // One word must not pass for two, but a rule may name a path that has spaces in it.
    let Some(last_space) = text.rfind(' ') else { return text.into() };
    let through_next = &text[..text.ceil_char_boundary(last_space + 2)];
    let is_named_path = text[..last_space].contains('/') && rule.contains(through_next);
    if is_named_path && !through_next.ends_with([' ', '*']) {
        text.into()
    } else {
        text.replace(' ', MASK).into()
    }
}

/// `scripts/*` must not cover `scripts/../x` or `scripts/$X`. Nor may `${SKILL_DIR}/*` cover a file
/// that is no part of the skill's version. So the start of such a path is masked, unless the rule
/// itself has it.
fn masked_path<'a>(word: &'a Word, rule: &str) -> Option<Cow<'a, str>> {
    let text = &word.text;
    let first_slash = text.find(['/', '\\'])?;
    let mut end = word.expanded_until.filter(|end| *end > first_slash);
    let mut part_end = 0;
    for part in text.split(['/', '\\']) {
        part_end += part.len();
        let may_be_parent =
            part.starts_with('.') && !word.is_literal() && part.contains(['*', '?', '[']);
        let is_unversioned =
            is_absolute_anywhere(text) && part != "." && !is_resource(part.as_ref());
        if part == ".." || may_be_parent || is_unversioned {
            end = end.max(Some(part_end));
        }
        part_end += 1;
    }
    let (start, rest) = text.split_at(end?);
    (!rule.contains(start)).then(|| [MASK, &rest.replace(' ', MASK)].concat().into())
}

/// The ways in which a denial may spell one command.
pub(super) struct Spellings {
    whole: Vec<String>,
    /// The start that is certain, if an expansion makes the rest unknown.
    known_starts: Vec<String>,
}

impl Spellings {
    pub(super) fn of(command: &Command, shell: Shell) -> Self {
        let mut spellings = Self { whole: Vec::new(), known_starts: Vec::new() };
        let all = || command.assignments.iter().chain(&command.words);
        spellings.whole.push(join(all().map(|word| word.written.as_str().into()), shell));
        let Some(program) = command.words.first() else { return spellings };
        let arguments = command.arguments();
        spellings.add(&program.text, arguments, shell);
        spellings.add(command.program(), arguments, shell);
        // `git -C dir push` is still `git push`. Any option may or may not take a value.
        let is_option = |at: usize| arguments[at].text.starts_with('-');
        let options =
            (0..arguments.len()).take_while(|&at| is_option(at) || (at > 0 && is_option(at - 1)));
        for last in options.take(16) {
            spellings.add(command.program(), &arguments[last + 1..], shell);
        }
        spellings.whole.dedup();
        spellings
    }

    fn add(&mut self, program: &str, arguments: &[Word], shell: Shell) {
        let texts = |words: &[Word], last: Option<&str>| {
            let texts = words.iter().map(|word| word.text.as_str());
            join([program].into_iter().chain(texts).chain(last).map(Cow::from), shell)
        };
        self.whole.push(texts(arguments, None));
        if let Some(at) = arguments.iter().position(|word| !word.is_literal()) {
            self.known_starts.push(texts(&arguments[..at], Some(arguments[at].known_start())));
        }
    }

    pub(super) fn match_denial(&self, denial: &CommandPattern) -> bool {
        self.whole.iter().any(|spelling| denial.matches(spelling))
    }

    /// Whether an expansion could make the denial match.
    pub(super) fn may_match_denial(&self, denial: &CommandPattern) -> bool {
        let start = denial.literal_start();
        self.known_starts.iter().any(|known| {
            // The unknown word may also vanish.
            start.starts_with(known.trim_end()) || (!denial.is_exact() && known.starts_with(start))
        })
    }
}
