//! Reads a value as the text that its author typed, where YAML will not.

use serde_json::{Map, Value};

use crate::entry::{self, Entry, indent_of, is_blank_or_comment, key_of, lines};
use crate::{Limits, yaml};

/// Whether a line is free of tabs, control characters, line separators and non-characters.
fn is_ordinary(line: &str) -> bool {
    let may_lead = |byte: u8| {
        (byte < b' ') | (byte == 0x7f) | (byte == 0xc2) | (byte == 0xe2) | (byte == 0xef)
    };
    let is_special = |c: char| {
        c.is_control()
            || matches!(c, '\u{2028}' | '\u{2029}' | '\u{feff}' | '\u{fffe}' | '\u{ffff}')
    };
    let mut leads = line.bytes().enumerate().filter(|(_, byte)| may_lead(*byte));
    !line.bytes().fold(false, |any, byte| any | may_lead(byte))
        || !leads.any(|(at, _)| line[at..].starts_with(is_special))
}

/// A value on one line that YAML is certain to read as this very text.
pub(crate) fn one_liner(value: &str) -> Option<&str> {
    let bytes = value.as_bytes();
    if !is_ordinary(value) {
        return None;
    }
    match *bytes {
        [quote @ (b'"' | b'\''), ref inner @ .., last] if last == quote => {
            memchr::memchr2(quote, b'\\', inner).is_none().then(|| &value[1..value.len() - 1])
        }
        [first, ..] if !b"-?:,[]{}#&*!|>'\"%@`~".contains(&first) => {
            let is_syntax = |at: usize| match bytes[at] {
                b':' => matches!(bytes.get(at + 1), None | Some(b' ')),
                _ => bytes[at - 1] == b' ',
            };
            let has_syntax = memchr::memchr2_iter(b':', b'#', bytes).any(is_syntax);
            (!has_syntax && !matches!(value, "null" | "Null" | "NULL")).then_some(value)
        }
        _ => None,
    }
}

pub(crate) fn is_block_header(value: &str) -> bool {
    let header = value.strip_prefix(['|', '>']).map(without_comment);
    header.is_some_and(|rest| rest.len() <= 2 && rest.bytes().all(|b| b"+-123456789".contains(&b)))
}

/// All the lines of a value as one text, folded as YAML folds a plain value.
pub(crate) fn text(value: &str) -> String {
    let (first, further) = value.split_once('\n').unwrap_or((value, ""));
    let is_comment = |line: &&str| line.trim().is_empty() || line.starts_with('#');
    let mut lines: Vec<&str> = further.lines().collect();
    while lines.pop_if(|line| is_comment(&&**line)).is_some() {}
    let first = Some(first).filter(|first| !is_block_header(first.trim()));

    let mut folded = String::new();
    for line in first.into_iter().chain(lines).map(str::trim) {
        if !folded.is_empty() && (line.is_empty() || !folded.ends_with('\n')) {
            folded.push(if line.is_empty() { '\n' } else { ' ' });
        }
        folded.extend(line.chars().filter(|c| !c.is_control() || *c == '\t'));
    }
    unquoted(folded.trim()).to_owned()
}

/// Takes off quotes that wrap the whole text, or one that was never closed.
pub(crate) fn unquoted(text: &str) -> &str {
    let Some(quote) = text.chars().next().filter(|c| matches!(c, '"' | '\'')) else { return text };
    let rest = &text[1..];
    let Some((before, after)) = rest.split_once(quote) else { return rest };
    // In `"a" or "b"` the first quote closes early; in `"say "a" now"` and `'it's'` it does not.
    let closes_early =
        !before.ends_with([' ', '\\']) && after.starts_with([' ', ',', '.', ';', ':']);
    if closes_early { text } else { rest.strip_suffix(quote).unwrap_or(rest) }
}

pub(crate) fn without_comment(line: &str) -> &str {
    // A `#` inside quotes is text.
    let quote = line.chars().next().filter(|c| matches!(c, '"' | '\''));
    let from = quote.and_then(|quote| line.rfind(quote)).unwrap_or(0);
    line[from..].find(" #").map_or(line, |at| &line[..from + at]).trim_end()
}

/// The items of a list that YAML rejects: one a line, or between brackets.
pub(crate) fn items(value: &str) -> Vec<String> {
    let lines = lines(value).filter(|line| !is_blank_or_comment(line));
    let mut lines: Vec<&str> = lines.map(|line| without_comment(line.trim())).collect();
    lines.retain(|line| !is_block_header(line));
    // `[abc]*.rs` is a pattern, not a list.
    let is_bracketed = lines.first().is_some_and(|first| first.starts_with('['))
        && lines.last().is_some_and(|last| last.ends_with(']') || !last.contains(']'));
    let joined = lines.join(",");
    if is_bracketed {
        lines = vec![joined[1..].strip_suffix(']').unwrap_or(&joined[1..])];
    }
    let items = lines.into_iter().map(|line| line.strip_prefix("- ").unwrap_or(line));
    items.flat_map(split_commas).map(|item| unquoted(item).to_owned()).collect()
}

/// Splits at the commas that are not inside braces, brackets or parentheses.
pub(crate) fn split_commas(text: &str) -> impl Iterator<Item = &str> {
    let mut depth = 0_usize;
    let parts = text.split(move |c| {
        match c {
            '{' | '[' | '(' => depth += 1,
            '}' | ']' | ')' => depth = depth.saturating_sub(1),
            _ => {}
        }
        depth == 0 && matches!(c, ',' | '，' | '\n')
    });
    parts.map(str::trim).filter(|part| !part.is_empty())
}

/// `value` as JSON, with the closing braces that its end lacks.
pub(crate) fn closed_json(value: &str) -> Option<String> {
    let value = value.trim();
    // After anything but a `}`, more than braces may be missing.
    let max = if value.ends_with('}') { 4 } else { 0 };
    let mut closed = (0..=max).map(|missing| value.to_owned() + &"}".repeat(missing));
    closed.find(|json| serde_json::from_str::<serde::de::IgnoredAny>(json).is_ok())
}

/// A nested entry with tabs made spaces, and each value that YAML rejects in quotes.
pub(crate) fn with_values_quoted(entry: &str, limits: &Limits) -> String {
    let mut quoted = String::with_capacity(entry.len() + 16);
    let mut block_indent = None;
    for line in entry.lines() {
        let (indent, content) = line.split_at(indent_of(line));
        quoted.push_str(&indent.replace('\t', "  "));
        block_indent = block_indent.filter(|block| indent.len() > *block || content.is_empty());
        let item = content.strip_prefix("- ").unwrap_or(content);
        let keyed = key_of(item).filter(|key| key.is_regular);
        let value = Entry { key: keyed, line: 0, text: item }.value().trim_start();
        let is_value = block_indent.is_none() && value.len() < content.len();
        let opens_flow = value.ends_with(['{', '[', ',']);
        if is_value && !opens_flow && yaml::read_map(&format!("k: {value}"), limits).is_err() {
            quoted.push_str(&content[..content.len() - value.len()]);
            quoted.push_str(&Value::from(unquoted(value.trim_end())).to_string());
        } else {
            quoted.push_str(content);
        }
        if is_value && is_block_header(value) {
            block_indent = Some(indent.len() + content.len() - item.len());
        }
        quoted.push('\n');
    }
    quoted
}

/// The keys of a broken map, each read on its own.
pub(crate) fn salvaged_map(children: &str, limits: &Limits) -> Map<String, Value> {
    let mut map = Map::new();
    for child in entry::split(children, 0) {
        if let Ok(read) = yaml::read_map(child.text, limits) {
            map.extend(read);
        } else if let Some(key) = child.key {
            map.insert(key.written.to_owned(), text(child.value()).into());
        }
    }
    map
}
