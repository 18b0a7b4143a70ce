//! A parsed line, in either shell: its commands, their words and its redirections.

use std::collections::BTreeMap;

/// The values of a snippet's placeholders, by the name of their variable.
pub(super) type Values = BTreeMap<String, String>;

#[derive(Debug, Default)]
pub(super) struct ParsedLine {
    pub(super) commands: Vec<Command>,
    pub(super) redirections: Vec<Redirection>,
    /// It uses syntax that can run more than `commands` shows, such as functions or arithmetic.
    pub(super) is_opaque: bool,
}

impl ParsedLine {
    /// A rough reading for a line that cannot be parsed: each run of words between shell operators
    /// is a command. Only denials use it, and no grant covers it.
    pub(super) fn guess(line: &str) -> Self {
        const KEYWORDS: [&str; 8] = ["if", "then", "elif", "else", "while", "until", "do", "!"];
        let command = |part: &str| {
            let words = part.split_whitespace().skip_while(|word| KEYWORDS.contains(word));
            let mut command = Command::default();
            for word in words {
                command.push(Word::literal(&word.replace(['"', '\'', '\\'], "")));
            }
            (!command.words.is_empty()).then_some(command)
        };
        let parts = line.split([';', '&', '|', '(', ')', '{', '}', '`', '\n']);
        Self { commands: parts.filter_map(command).collect(), is_opaque: true, ..Self::default() }
    }
}

/// A redirection from or to a file.
#[derive(Debug)]
pub(super) struct Redirection {
    pub(super) target: Word,
    pub(super) writes: bool,
}

/// One program with its arguments.
#[derive(Clone, Debug, Default)]
pub(crate) struct Command {
    /// Each `NAME=value` before the program.
    pub(crate) assignments: Vec<Word>,
    pub(crate) words: Vec<Word>,
    /// A here-document or a here-string.
    pub(super) input: Option<Word>,
    /// It stands in a `$(…)`.
    pub(super) is_substituted: bool,
}

impl Command {
    pub(super) fn of(words: &[Word]) -> Self {
        Self { words: words.to_vec(), ..Self::default() }
    }

    /// Adds a word, as an assignment if it is one.
    pub(super) fn push(&mut self, word: Word) {
        if self.words.is_empty() && word.assigned_name().is_some() {
            self.assignments.push(word);
        } else {
            self.words.push(word);
        }
    }

    /// The program's name, without its folder.
    pub(crate) fn program(&self) -> &str {
        self.words.first().map_or("", |word| word.text.rsplit('/').next().unwrap_or_default())
    }

    /// Whether it is `$(cat <<END …)`, the usual way to write a long message as one word.
    pub(crate) fn only_quotes_text(&self) -> bool {
        let is_bare_cat = matches!(&self.words[..], [word] if word.text == "cat");
        is_bare_cat && self.is_substituted && self.assignments.is_empty() && self.input.is_some()
    }

    pub(crate) fn arguments(&self) -> &[Word] {
        self.words.get(1..).unwrap_or_default()
    }
}

/// One word of a command.
#[derive(Clone, Debug, Default)]
pub(crate) struct Word {
    /// Without its quotes, and with a snippet's values filled in. Other expansions stay as written.
    pub(crate) text: String,
    /// With its quotes, and with the values filled in.
    pub(crate) written: String,
    /// Where in `text` the first expansion or wildcard is. What follows is not known in advance.
    pub(crate) unknown_from: Option<usize>,
    /// Where in `text` the last expansion ends. Wildcards do not count.
    pub(crate) expanded_until: Option<usize>,
    /// It may become several words, or none.
    pub(super) may_split: bool,
    /// Where in `text` the last value of a placeholder ends.
    pub(super) value_until: Option<usize>,
}

impl Word {
    pub(crate) fn literal(text: &str) -> Self {
        Self { text: text.to_owned(), written: text.to_owned(), ..Self::default() }
    }

    /// Words that only the running command will know, such as those that `xargs` adds.
    pub(super) fn unknown() -> Self {
        let mut word = Self { may_split: true, ..Self::default() };
        word.push_expansion("…");
        word
    }

    pub(super) fn push_expansion(&mut self, written: &str) {
        self.unknown_from.get_or_insert(self.text.len());
        self.text.push_str(written);
        self.written.push_str(written);
        self.expanded_until = Some(self.text.len());
    }

    pub(super) fn push_value(&mut self, value: &str) {
        self.text.push_str(value);
        self.written.push_str(value);
        self.value_until = Some(self.text.len());
    }

    pub(crate) fn is_literal(&self) -> bool {
        self.unknown_from.is_none()
    }

    /// The start of the word that no expansion can change.
    pub(crate) fn known_start(&self) -> &str {
        &self.text[..self.unknown_from.unwrap_or(self.text.len())]
    }

    /// Whether an expansion could make an option of it.
    pub(super) fn may_become_option(&self) -> bool {
        let splits_anywhere = self.may_split && self.expanded_until.is_some();
        let start = self.known_start();
        !self.is_literal() && (splits_anywhere || start.is_empty() || start.starts_with('-'))
    }

    /// The variable that the word would set, if it stood before a program.
    pub(crate) fn assigned_name(&self) -> Option<&str> {
        let name = self.written.split_once('=')?.0;
        let name = name.strip_suffix('+').unwrap_or(name);
        is_variable_name(name).then_some(name)
    }
}

pub(super) fn is_variable_name(text: &str) -> bool {
    text.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
        && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
}

/// Whether setting the variable can change what later commands mean, as `PATH` or `IFS` does.
pub(super) fn is_special_variable(name: &str) -> bool {
    // zsh ties `path` to `PATH`.
    name.contains(char::is_uppercase) || name == "path"
}

/// Whether a list of names, separated by spaces, holds this one.
pub(super) fn is_among(names: &str, name: &str) -> bool {
    names.split(' ').any(|known| known == name)
}
