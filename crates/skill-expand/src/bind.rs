//! Writes a reference to an environment variable where a placeholder stood.
//!
//! The quoting state decides only how the reference is spelled. Were it misjudged, a value might
//! be split into words, but it could not become syntax: it is never in the script.

use std::borrow::Cow;

use skill_policy::ShellCommand;
use skill_types::Shell;

#[derive(Clone, Copy)]
pub(crate) enum Value<'a> {
    /// All the arguments: the text as typed, and its words.
    Arguments(&'a str, &'a [String]),
    /// One argument.
    Argument(&'a str),
    /// A value of the host's, such as a folder.
    Variable(&'a str),
}

/// A construct of the shell that is open at some point of a command.
#[derive(Clone, Debug, PartialEq, Eq)]
enum Quoting {
    Parentheses,
    Single,
    Double,
    Comment,
    /// The word that ends it, and whether the author quoted that word.
    HereDocument(String, bool),
}

/// Builds a [`ShellCommand`] from the author's text and the values between it.
pub(crate) struct Binder {
    command: ShellCommand,
    /// Quotes that keep out variables are rewritten only if there are values to let in.
    has_values: bool,
    /// The constructs that are open, innermost last.
    open: Vec<Quoting>,
    /// A here-document that begins on the next line.
    next_here_document: Option<Quoting>,
}

impl Binder {
    pub(crate) fn new(shell: Shell, has_values: bool) -> Self {
        Self {
            command: ShellCommand::new(shell, ""),
            has_values,
            open: Vec::new(),
            next_here_document: None,
        }
    }

    pub(crate) fn finish(self) -> ShellCommand {
        self.command
    }

    /// Appends the author's text, and follows its quoting.
    pub(crate) fn text(&mut self, mut text: &str) {
        self.command.display.push_str(text);
        if !self.has_values {
            return self.command.script.push_str(text);
        }
        while let Some(c) = text.chars().next() {
            let len = match self.command.shell {
                Shell::Bash => self.bash(c, text),
                Shell::PowerShell => self.powershell(c, text),
            };
            text = &text[len..];
        }
    }

    /// Copies the start of `text`, and returns how much of it.
    fn bash(&mut self, c: char, text: &str) -> usize {
        let script = &mut self.command.script;
        let mut len = c.len_utf8();
        match (self.open.last(), c) {
            (Some(Quoting::HereDocument(end, _)), _)
                if script.ends_with('\n') && is_line(text, end) =>
            {
                len = text.find('\n').unwrap_or(text.len());
                self.open.pop();
            }
            (Some(Quoting::HereDocument(_, true)), '\\' | '$' | '`') => script.push('\\'),
            (Some(Quoting::Single), '\'')
            | (Some(Quoting::Double), '"')
            | (Some(Quoting::Parentheses), ')') => _ = self.open.pop(),
            (Some(Quoting::Comment), '\n') => {
                self.open.pop();
                self.open.extend(self.next_here_document.take());
            }
            (Some(Quoting::Single | Quoting::Comment | Quoting::HereDocument(..)), _) => {}
            (_, '\\') => len += text[1..].chars().next().map_or(0, char::len_utf8),
            (Some(Quoting::Double), '(') if script.ends_with('$') => {
                self.open.push(Quoting::Parentheses);
            }
            (Some(Quoting::Double), _) => {}
            (_, '(') => self.open.push(Quoting::Parentheses),
            (_, '\'') => self.open.push(Quoting::Single),
            (_, '"') => self.open.push(Quoting::Double),
            (_, '#') if script.is_empty() || script.ends_with(char::is_whitespace) => {
                self.open.push(Quoting::Comment);
            }
            (_, '\n') => self.open.extend(self.next_here_document.take()),
            (_, '<') if text.starts_with("<<<") => len = 3,
            (_, '<') if text.starts_with("<<") => {
                let after = text[2..].trim_start_matches(['-', ' ']);
                let written = after
                    .split(|c: char| c.is_whitespace() || ";|&<>)".contains(c))
                    .next()
                    .unwrap_or_default();
                let end = written.trim_matches(['\'', '"', '\\']);
                let start = text.len() - after.len();
                if !end.is_empty() && end.chars().all(|c| c.is_alphanumeric() || c == '_') {
                    self.next_here_document =
                        Some(Quoting::HereDocument(end.to_owned(), end != written));
                    script.extend([&text[..start], end]);
                    return start + written.len();
                }
                len = start;
            }
            _ => {}
        }
        script.push_str(&text[..len]);
        len
    }

    /// PowerShell cannot join strings in a command's arguments, so `'…'` is written as `"…"`.
    fn powershell(&mut self, c: char, text: &str) -> usize {
        let script = &mut self.command.script;
        let mut len = c.len_utf8();
        match (self.open.last(), c) {
            (Some(Quoting::Single), '\'') if text.starts_with("''") => {
                script.push('\'');
                return 2;
            }
            (Some(Quoting::Single), '\'') | (Some(Quoting::Double), '"') | (None, '\'' | '"') => {
                if self.open.pop().is_none() {
                    self.open.push(if c == '"' { Quoting::Double } else { Quoting::Single });
                }
                script.push('"');
                return 1;
            }
            (Some(Quoting::Single), '"' | '$' | '`' | '“' | '”' | '„') => script.push('`'),
            (_, '`') => len += text[1..].chars().next().map_or(0, char::len_utf8),
            _ => {}
        }
        script.push_str(&text[..len]);
        len
    }

    /// Appends a reference to a value, and puts the value in the command's environment.
    pub(crate) fn value(&mut self, value: Value<'_>) {
        let is_bare = matches!(self.open.last(), None | Some(Quoting::Parentheses));
        self.command.has_arguments |= !matches!(value, Value::Variable(_));
        match value {
            Value::Arguments(_, words) if is_bare => {
                for (index, word) in words.iter().enumerate() {
                    self.text(if index > 0 { " " } else { "" });
                    self.reference(word, is_bare);
                }
            }
            Value::Argument("") if is_bare => {}
            Value::Arguments(text, _) | Value::Argument(text) | Value::Variable(text) => {
                self.reference(text, is_bare);
            }
        }
    }

    /// Writes a value itself, quoted for where it stands. This is for the host's own values, such as
    /// folders: were the quoting state misjudged, the value could become syntax.
    pub(crate) fn literal(&mut self, value: &str) {
        let escaped = |special: &[char], mark: char| -> String {
            value
                .chars()
                .flat_map(|c| special.contains(&c).then_some(mark).into_iter().chain([c]))
                .collect()
        };
        let text = match (self.command.shell, self.open.last()) {
            (Shell::PowerShell, None) if quoted(value) == value => value.to_owned(),
            (Shell::PowerShell, None) => {
                format!("\"{}\"", escaped(&['"', '$', '`', '“', '”', '„'], '`'))
            }
            (Shell::PowerShell, _) => escaped(&['"', '$', '`', '“', '”', '„'], '`'),
            (Shell::Bash, Some(Quoting::Single)) => value.replace('\'', r"'\''"),
            (Shell::Bash, Some(Quoting::Double)) => escaped(&['"', '$', '`', '\\'], '\\'),
            (Shell::Bash, Some(Quoting::HereDocument(..))) => escaped(&['$', '`', '\\'], '\\'),
            (Shell::Bash, Some(Quoting::Comment)) => String::new(),
            (Shell::Bash, None | Some(Quoting::Parentheses)) => quoted(value).into_owned(),
        };
        self.command.script.push_str(&text);
    }

    fn reference(&mut self, value: &str, is_bare: bool) {
        let ShellCommand { shell, script, env, display, .. } = &mut self.command;
        let name = variable_for(env.len());
        let (before, after) = match (shell, self.open.last()) {
            (Shell::PowerShell, None) => ("\"${env:", "}\""),
            (Shell::PowerShell, _) => ("${env:", "}"),
            (Shell::Bash, Some(Quoting::Single)) => ("'\"${", "}\"'"),
            (Shell::Bash, Some(Quoting::Double | Quoting::HereDocument(..))) => ("${", "}"),
            (Shell::Bash, _) => ("\"${", "}\""),
        };
        script.extend([before, &name, after]);
        display.push_str(&if is_bare { quoted(value) } else { value.into() });
        env.insert(name, value.to_owned());
    }
}

/// The variable that holds a command's value of this number.
pub(crate) fn variable_for(number: usize) -> String {
    format!("SKILLGATE_VALUE_{number}")
}

/// Text as one word of bash, in quotes if it needs them.
pub(crate) fn quoted(text: &str) -> Cow<'_, str> {
    let is_plain = |c: char| c.is_alphanumeric() || "-_./:=,@+".contains(c);
    if !text.is_empty() && text.chars().all(is_plain) {
        return text.into();
    }
    format!("'{}'", text.replace('\'', r"'\''")).into()
}

fn is_line(text: &str, line: &str) -> bool {
    text.trim_start_matches('\t')
        .strip_prefix(line)
        .is_some_and(|rest| rest.is_empty() || rest.starts_with('\n'))
}
