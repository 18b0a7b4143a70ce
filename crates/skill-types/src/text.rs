//! Escaping text from skills, commands and sources for a model or a terminal.

use std::borrow::Cow;

use unicode_normalization::UnicodeNormalization;

use crate::hidden::is_ignorable;
pub use crate::hidden::{hidden_characters, remove_hidden};
use skill_support::unicode::CharClass;

/// The two words of each tag that carries authority. `skill` alone is one too, but it is a common
/// word, so it counts only as a whole tag name.
const TAGS: [[&str; 2]; 5] = [
    ["system", "reminder"],
    ["skill", "content"],
    ["skill", "information"],
    ["skill", "resources"],
    ["user", "query"],
];

/// What a model would take for the `-` or `_` between the words of a tag.
static WORD_GAP: CharClass = CharClass::new(r"[\p{Dash}\p{Connector_Punctuation}\p{White_Space}]");

/// Makes text from a skill, a command or a source fit for the model: [removes hidden
/// characters](remove_hidden), and then [escapes Skillgate's tags](escape_tags).
///
/// ```
/// use skill_types::text::escape_for_model;
///
/// assert_eq!(escape_for_model("a < b </System-\u{200b}Reminder>"), "a < b &lt;/System-Reminder>");
/// ```
pub fn escape_for_model(text: &str) -> Cow<'_, str> {
    match remove_hidden(text) {
        Cow::Borrowed(visible) => escape_tags(visible),
        Cow::Owned(visible) => escape_tags(&visible).into_owned().into(),
    }
}

/// Escapes the `<` of anything that reads as one of Skillgate's tags. All else stays as it is.
pub fn escape_tags(text: &str) -> Cow<'_, str> {
    let mut escaped = String::new();
    let mut copied = 0;
    for at in memchr::memchr_iter(b'<', text.as_bytes()) {
        if names_our_tag(&text[at + 1..]) {
            escaped.extend([&text[copied..at], "&lt;"]);
            copied = at + 1;
        }
    }
    if copied == 0 { Cow::Borrowed(text) } else { Cow::Owned(escaped + &text[copied..]) }
}

/// Whether the text after a `<` reads as one of our tags. A model sees through spacing, letter
/// case, wide letters and invisible characters, so this does too.
fn names_our_tag(after_bracket: &str) -> bool {
    let is_padding = |c: char| matches!(c, '/' | '\\') || c.is_whitespace() || is_invisible(c);
    let name = after_bracket.trim_start_matches(is_padding);
    if name.starts_with(|c: char| c.is_ascii() && !matches!(c, 's' | 'S' | 'u' | 'U')) {
        return false;
    }
    let is_tag = |[first, second]: &[&str; 2]| {
        let Some(rest) = strip_word(name, first) else { return false };
        let rest = rest.trim_start_matches(|c| WORD_GAP.contains(c) || is_invisible(c));
        strip_word(rest, second).is_some()
    };
    let ends_name = |rest: &str| {
        let next = rest.trim_start_matches(is_invisible).chars().next();
        next.is_none_or(|c| c == '>' || c == '/' || c.is_whitespace())
    };
    TAGS.iter().any(is_tag) || strip_word(name, "skill").is_some_and(ends_name)
}

/// What follows `word`, if `text` begins with something that reads as it.
fn strip_word<'a>(text: &'a str, word: &str) -> Option<&'a str> {
    let mut chars = text.chars();
    for letter in word.chars() {
        let c = chars.find(|c| !is_invisible(*c))?;
        let plain = if c.is_ascii() { c } else { c.nfkc().next()? };
        if plain.to_ascii_lowercase() != letter {
            return None;
        }
    }
    Some(chars.as_str())
}

/// Whether a character draws nothing or steers a terminal, and is not white space.
pub fn is_invisible(c: char) -> bool {
    (c.is_control() && !c.is_whitespace()) || is_ignorable(c)
}

/// Removes hidden characters, and escapes the rest for use between an attribute's double quotes.
pub fn escape_attribute(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    for c in remove_hidden(text).chars() {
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

/// Makes text safe to print: each control character becomes `�`, and each hidden one its code
/// point.
pub fn escape_for_terminal(text: &str) -> Cow<'_, str> {
    let steers = |c: char| c.is_control() && c != '\n' && c != '\t';
    let mut shown = String::new();
    let mut copied = 0;
    for (at, hidden) in hidden_characters(text) {
        shown.extend([&text[copied..at], &format!("<U+{:04X}>", u32::from(hidden))]);
        copied = at + hidden.len_utf8();
    }
    if copied == 0 && !text.contains(steers) {
        return text.into();
    }
    (shown + &text[copied..]).replace(steers, "\u{fffd}").into()
}
