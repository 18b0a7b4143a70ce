//! Reads a PowerShell line. With no parser for it, only programs with plain words are understood.

use super::parsed_line::{Command, ParsedLine, Redirection, Values, Word, is_among};

/// Common aliases, after the cmdlet that they stand for.
const ALIASES: [(&str, &str); 15] = [
    ("get-childitem", "gci ls dir"),
    ("get-content", "gc cat type"),
    ("get-item", "gi"),
    ("get-location", "gl pwd"),
    ("set-location", "sl cd chdir"),
    ("remove-item", "ri rm rmdir rd del erase"),
    ("copy-item", "cpi cp copy"),
    ("move-item", "mi mv move"),
    ("new-item", "ni"),
    ("select-string", "sls"),
    ("write-output", "echo write"),
    ("invoke-expression", "iex"),
    ("invoke-webrequest", "iwr"),
    ("invoke-restmethod", "irm"),
    ("start-process", "saps start"),
];

/// A command's name in lower case, with an alias replaced by its cmdlet.
pub(crate) fn canonical_name(name: &str) -> String {
    let name = name.to_lowercase();
    let cmdlet = ALIASES.iter().find(|(_, aliases)| is_among(aliases, &name));
    cmdlet.map_or(name, |(cmdlet, _)| (*cmdlet).to_owned())
}

pub(super) fn parse(line: &str, values: &Values) -> ParsedLine {
    let mut script = read_plain(line, values).unwrap_or_else(|| ParsedLine::guess(line));
    for target in line.split('>').skip(1).filter_map(|after| after.split_whitespace().next()) {
        let target = Word::literal(target.trim_matches(['"', '\'']));
        script.redirections.push(Redirection { target, writes: true });
    }
    for program in script.commands.iter_mut().filter_map(|command| command.words.first_mut()) {
        *program = Word::literal(&canonical_name(&program.text));
    }
    script
}

/// `None` if the line holds more than plain words, quotes, values and separators.
fn read_plain(mut rest: &str, values: &Values) -> Option<ParsedLine> {
    let mut script = ParsedLine::default();
    let (mut command, mut word, mut quote) = (Command::default(), Word::default(), None);
    loop {
        if let Some(reference) = rest.strip_prefix("${env:").filter(|_| quote == Some('"')) {
            let (name, after) = reference.split_once('}')?;
            word.push_value(values.get(name)?);
            rest = after;
            continue;
        }
        let separator = ["&&", "||", ";", "|", "\n"].into_iter().find(|it| rest.starts_with(it));
        if quote.is_none() && (rest.is_empty() || rest.starts_with(' ') || separator.is_some()) {
            if !word.written.is_empty() {
                command.words.push(std::mem::take(&mut word));
            }
            if !rest.starts_with(' ') && !command.words.is_empty() {
                script.commands.push(std::mem::take(&mut command));
            }
            if rest.is_empty() {
                return Some(script);
            }
            rest = &rest[separator.map_or(1, str::len)..];
            continue;
        }
        let c = rest.chars().next()?;
        match c {
            '"' | '\'' if quote.is_none() => quote = Some(c),
            _ if quote == Some(c) => quote = None,
            _ if c.is_alphanumeric() || " -_./\\:=,*".contains(c) => word.text.push(c),
            _ => return None,
        }
        word.written.push(c);
        rest = &rest[c.len_utf8()..];
    }
}
