//! The ways to write one damaged entry as valid YAML, from the smallest edit to the largest.

use std::borrow::Cow;

use serde_json::Value;
use skill_types::{Code, Repaired};

use crate::entry::{self, Entry, Key, indent_of, is_blank_or_comment, key_of, lines};
use crate::field::{Field, Shape};
use crate::read::{EntryReader, Item};
use crate::{Frontmatter, Limits, Parsed, literal, yaml};

/// An entry of `block` as valid YAML at the margin, if some such text reads the same.
pub(crate) fn entry(text: &str, block: &str) -> Option<String> {
    // A key written as a heading would, on its own, be a valid comment.
    let is_heading = text.starts_with('#') && lines(text).next().and_then(key_of).is_some();
    let text = dedented(if is_heading { text.trim_start_matches(['#', ' ']) } else { text });
    let before = alone(&text)?;
    let items = items_of(&text);
    let candidates = match (&entry::split(&text, 1)[..], &items[..]) {
        ([Entry { key: None, .. }], []) => vec![commented(&text)],
        ([entry], [item]) if entry.key.is_some() => {
            if is_uncertain(entry, &before, block) {
                return None;
            }
            candidates(entry, entry.key?, item.value.as_ref()?, &before)
        }
        // Keys that were indented under this one.
        (_, [_, ..]) if before.frontmatter.fields.repaired == Default::default() => {
            let second = items.iter().map(|item| item.line).find(|line| *line > 1)?;
            let (own, rest) = text.split_at(lines(&text).take(second - 1).map(str::len).sum());
            vec![self::entry(own, block)? + &dedented(rest)]
        }
        _ => return None,
    };
    let is_last_step = items.len() < 2;
    candidates.into_iter().find(|new| {
        alone(new).is_some_and(|after| {
            let is_valid =
                || yaml::read_map(new, &Limits::default()).is_ok() && !is_damaged(&after);
            same_fields(&after.frontmatter, &before.frontmatter) && (!is_last_step || is_valid())
        })
    })
}

/// Parses an entry as if it were the whole frontmatter.
fn alone(entry: &str) -> Option<Parsed<'static>> {
    parse(["---\n", entry, "\nend-of-entry: 0\n---\n"].concat())
}

fn items_of(text: &str) -> Vec<Item<'_>> {
    let mut reader = EntryReader::new(&Limits::default());
    reader.read(text, entry::split(text, 1), Vec::new());
    reader.items
}

fn has(parsed: &Parsed<'_>, codes: &[Code]) -> bool {
    parsed.diagnostics().iter().any(|diagnostic| codes.contains(&diagnostic.code))
}

fn is_damaged(parsed: &Parsed<'_>) -> bool {
    has(parsed, &[Code::InvalidYaml, Code::Salvaged, Code::KeptAsText])
}

/// Whether the recovered value is a fallback or a guess, which must not be written down as fact.
fn is_uncertain(entry: &Entry<'_>, read: &Parsed<'_>, block: &str) -> bool {
    let value = entry.value().trim();
    let count = |c| value.matches(c).count();
    let is_open = count('[') != count(']') || count('"') % 2 == 1 || count('\'') % 2 == 1;
    let is_alias = value
        .strip_prefix('*')
        .is_some_and(|name| !name.is_empty() && block.contains(&format!("&{name}")));
    let is_salvaged = has(read, &[Code::Salvaged]);
    is_alias
        || has(read, &[Code::InvalidField, Code::InvalidToolRule])
        || match entry.field() {
            Some(Field::Hooks) => is_damaged(read),
            Some(Field::AllowedTools) => is_salvaged || is_open,
            _ => false,
        }
}

fn candidates(entry: &Entry<'_>, key: Key<'_>, value: &Value, read: &Parsed<'_>) -> Vec<String> {
    let name = match key.field {
        Some(field) if !key.is_regular || matches!(field, Field::Name | Field::Description) => {
            field.key()
        }
        _ => key.written,
    };
    let is_renamed = !key.is_regular || name != key.written;
    let label = if is_renamed {
        format!("{name}:")
    } else {
        entry.text[..entry.text.len() - entry.value().len()].to_owned()
    };
    let (first, further) = entry.value_lines();
    // Blank lines and comments at the end belong to no value.
    let is_aside = |line: &&str| line.trim().is_empty() || line.starts_with('#');
    let asides: usize =
        further.split_inclusive('\n').rev().take_while(is_aside).map(str::len).sum();
    let (further, tail) = further.split_at(further.len() - asides);
    let shape = key.field.map_or(Shape::Map, Field::shape);

    let mut values = Vec::new();
    let as_written = &entry.value()[..entry.value().len() - tail.len()];
    if key.is_regular {
        values.push(as_written.to_owned());
        values.push(as_written.replace(|c: char| c.is_control() && !c.is_whitespace(), ""));
    }
    let comment = first.strip_prefix(literal::without_comment(first)).unwrap_or_default();
    let is_one_value =
        shape == Shape::Text && !first.is_empty() && !literal::is_block_header(first);
    match value {
        Value::String(text) if is_one_value => {
            let text =
                flag(key.field, read).map_or_else(|| scalar(text, key), |flag| flag.to_string());
            values.push(format!(" {text}{comment}\n{}", commented(further)));
        }
        Value::String(text) if further.is_empty() => {
            let comment = if text.contains(comment.trim()) { "" } else { comment };
            values.push(format!(" {}{comment}\n", scalar(text, key)));
        }
        Value::String(text) => {
            let own_lines: String =
                lines(further).map(|line| line.trim_start_matches([' ', '\t'])).collect();
            let own_lines = indented(&own_lines, "  ");
            values.push(format!(" {first}\n{own_lines}"));
            values.push(format!(" >-\n  {first}\n{own_lines}"));
            // Folding keeps the spaces at the end of a line, and the parser dropped them.
            let trimmed: String =
                lines(&own_lines).flat_map(|line| [line.trim_end(), "\n"]).collect();
            values.push(format!(" >-\n  {first}\n{trimmed}"));
            values.push(format!(" >-\n{trimmed}"));
            values.push(format!(" {}\n", quoted(text)));
        }
        nested => {
            let requoted = literal::with_values_quoted(
                &format!("k: {}", as_written.trim_start_matches(' ')),
                &Limits::default(),
            );
            values.extend(
                requoted
                    .strip_prefix("k:")
                    .map(|rest| rest.replacen(" \n", "\n", usize::from(first.is_empty()))),
            );
            if further.is_empty() {
                values.extend(
                    literal::closed_json(first)
                        .map(|json| format!(" {}\n", without_surrogates(&json))),
                );
            }
            if shape == Shape::List {
                values.push(format!(" {nested}{comment}\n"));
            }
        }
    }
    let spelled = values.into_iter().map(|value| [&label, &value, tail].concat());
    spelled.filter(|new| is_one_value || keeps_words(entry.value(), new)).collect()
}

fn flag(field: Option<Field>, read: &Parsed<'_>) -> Option<bool> {
    let fields = &read.frontmatter.fields;
    match field? {
        Field::DisableModelInvocation => Some(fields.disable_model_invocation),
        Field::UserInvocable => Some(fields.user_invocable),
        Field::Background => Some(fields.background),
        _ => None,
    }
}

/// Text needs no quotes where only its key was damaged, unless some YAML reads it as another type.
fn scalar(text: &str, key: Key<'_>) -> String {
    let line = format!("k: {text}\n");
    let is_plain = !key.is_regular
        && text.starts_with(char::is_alphabetic)
        && !["y", "n", "yes", "no", "on", "off", "true", "false"].contains(&&*text.to_lowercase())
        && entry::split(&line, 1)
            .first()
            .and_then(|entry| literal::one_liner(entry.value_lines().0))
            == Some(text);
    if is_plain { text.to_owned() } else { quoted(text) }
}

/// In whichever quotes need no escape, else as JSON, which is YAML too.
fn quoted(text: &str) -> String {
    let fits_single = !text.contains(|c: char| c == '\'' || c.is_control());
    if text.contains(['"', '\\']) && fits_single {
        format!("'{text}'")
    } else {
        Value::from(text).to_string()
    }
}

/// JSON writes a character past U+FFFF as two escapes, which YAML does not join.
fn without_surrogates(json: &str) -> String {
    let mut joined = String::with_capacity(json.len());
    let mut rest = json;
    while let Some(at) = rest.find("\\u") {
        let pair = rest
            .get(at..at + 12)
            .and_then(|pair| serde_json::from_str::<char>(&format!("\"{pair}\"")).ok());
        joined.push_str(&rest[..at]);
        match pair {
            Some(c) => joined.push(c),
            None => joined.push_str("\\u"),
        }
        rest = &rest[at + if pair.is_some() { 12 } else { 2 }..];
    }
    joined + rest
}

/// Whether every letter and digit of `old`, comments included, is still there and in order.
fn keeps_words(old: &str, new: &str) -> bool {
    let mut left = new.chars();
    let old = without_surrogates(old);
    old.chars().filter(|c| c.is_alphanumeric()).all(|c| left.any(|other| other == c))
}

fn commented(text: &str) -> String {
    lines(text).flat_map(|line| [if is_blank_or_comment(line) { "" } else { "# " }, line]).collect()
}

pub(crate) fn indented(text: &str, indent: &str) -> String {
    lines(text).flat_map(|line| [if line == "\n" { "" } else { indent }, line]).collect()
}

/// Takes the first line's indentation off every line, and ends the last one.
fn dedented(text: &str) -> String {
    let depth = indent_of(text);
    let lines = lines(text).map(|line| line[indent_of(line).min(depth)..].trim_end_matches('\n'));
    lines.flat_map(|line| [line, "\n"]).collect()
}

/// Parses a whole file that a fix has made.
pub(crate) fn parse(text: String) -> Option<Parsed<'static>> {
    Parsed::new(Cow::Owned(text), &Limits::default()).ok()
}

/// Whether both say the same, whatever had to be repaired to read them.
pub(crate) fn same_fields(a: &Frontmatter, b: &Frontmatter) -> bool {
    let unmarked = |frontmatter: &Frontmatter| {
        let mut frontmatter = frontmatter.clone();
        frontmatter.fields.repaired = Repaired::default();
        frontmatter
    };
    unmarked(a) == unmarked(b)
}
