//! Keeping text from outside as text: in envelopes, in attributes and on one line.

use std::borrow::Cow;

pub use crate::fence::{Fence, fences};

/// The tags that carry authority, with `-` for either `-` or `_`. `skill` is a common word, so it
/// counts only as a whole tag name.
const TAGS: [&str; 5] =
    ["system-reminder", "skill-content", "skill-information", "skill-resources", "user-query"];

/// Escapes the `<` of anything that reads as one of Skillgate's tags. All else stays as it is.
///
/// ```
/// use skill_types::text::inert;
///
/// assert_eq!(inert("a < b </System-Reminder>"), "a < b &lt;/System-Reminder>");
/// ```
pub fn inert(text: &str) -> Cow<'_, str> {
    if tag_starts(text).next().is_none() {
        return Cow::Borrowed(text);
    }
    let mut escaped = String::with_capacity(text.len() + 16);
    push_inert(&mut escaped, text);
    Cow::Owned(escaped)
}

/// Appends [`inert`] text.
pub fn push_inert(out: &mut String, text: &str) {
    let mut copied = 0;
    for at in tag_starts(text) {
        out.push_str(&text[copied..at]);
        out.push_str("&lt;");
        copied = at + 1;
    }
    out.push_str(&text[copied..]);
}

fn tag_starts(text: &str) -> impl Iterator<Item = usize> {
    memchr::memchr_iter(b'<', text.as_bytes()).filter(|at| names_our_tag(&text[at + 1..]))
}

fn names_our_tag(after_bracket: &str) -> bool {
    // A model reads through spacing, letter case and characters that draw nothing.
    let is_padding = |c: char| matches!(c, '/' | '\\') || c.is_whitespace() || is_invisible(c);
    let name = after_bracket.trim_start_matches(is_padding);
    if !name.starts_with(['s', 'S', 'u', 'U']) {
        return false;
    }
    let letters = name.chars().filter(|c| !is_invisible(*c));
    let letters = letters.map(|c| if c == '_' { '-' } else { c.to_ascii_lowercase() });
    let after = |tag: &str| {
        let mut letters = letters.clone();
        tag.chars().all(|c| letters.next() == Some(c)).then(|| letters.next())
    };
    let ends_name = |c: char| c == '>' || c == '/' || c.is_whitespace();
    TAGS.iter().any(|tag| after(tag).is_some())
        || after("skill").is_some_and(|next| next.is_none_or(ends_name))
}

/// Whether a character draws nothing or steers a terminal, and is not white space.
pub fn is_invisible(c: char) -> bool {
    (c.is_control() && !c.is_whitespace())
        || matches!(c, '\u{ad}' | '\u{200b}'..='\u{200f}' | '\u{202a}'..='\u{202e}'
            | '\u{2060}'..='\u{2069}' | '\u{fe00}'..='\u{fe0f}' | '\u{feff}'
            | '\u{e0000}'..='\u{e007f}')
}

/// Words for the first character that is hard to see and breaks YAML or TOML, if there is one.
pub fn unseen_character(text: &str) -> Option<String> {
    let unseen = text.chars().find(|c| {
        (c.is_control() && !c.is_whitespace()) || matches!(c, '\u{a0}' | '\u{200b}' | '\u{feff}')
    })?;
    let kind = if unseen.is_control() { "control character" } else { "special space" };
    Some(format!("the {kind} U+{:04X}", u32::from(unseen)))
}

/// Escapes text for use between the double quotes of an attribute.
pub fn attribute(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    for c in text.chars() {
        match c {
            '&' => escaped.push_str("&amp;"),
            '<' => escaped.push_str("&lt;"),
            '>' => escaped.push_str("&gt;"),
            '"' => escaped.push_str("&quot;"),
            '\n' => escaped.push_str("&#10;"),
            '\r' => escaped.push_str("&#13;"),
            _ => escaped.push(c),
        }
    }
    escaped
}

/// Turns each run of white space and control characters into one space, and trims the ends.
pub fn one_line(text: &str) -> Cow<'_, str> {
    let text = text.trim();
    // 0xC2 and 0xE2 lead the control characters and the line separators beyond ASCII.
    let may_break = |byte: &u8| *byte < b' ' || matches!(byte, 0x7f | 0xc2 | 0xe2);
    if !text.as_bytes().iter().fold(false, |any, byte| any | may_break(byte))
        && !text.contains("  ")
    {
        return Cow::Borrowed(text);
    }
    let is_gap = |c: char| c.is_control() || matches!(c, ' ' | '\u{2028}' | '\u{2029}');
    let mut line = String::with_capacity(text.len());
    for word in text.split(is_gap).filter(|word| !word.is_empty()) {
        line.push_str(word);
        line.push(' ');
    }
    line.pop();
    Cow::Owned(line)
}

/// The longest start of `text` that has at most `bytes` bytes and ends between characters.
pub fn cut(text: &str, bytes: usize) -> &str {
    &text[..text.floor_char_boundary(bytes)]
}
