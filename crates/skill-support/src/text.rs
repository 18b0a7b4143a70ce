//! Small operations on text.

use std::borrow::Cow;

use crate::unicode::CharClass;

/// The longest start of `text` that has at most `bytes` bytes and ends between characters.
pub fn truncate(text: &str, bytes: usize) -> &str {
    &text[..text.floor_char_boundary(bytes)]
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

/// Whether the whole of `text` fits a pattern in which `*` spans anything.
pub fn matches_wildcard(pattern: &str, text: &str) -> bool {
    let Some((first, rest)) = pattern.split_once('*') else { return pattern == text };
    let (middle, last) = rest.rsplit_once('*').unwrap_or(("", rest));
    let Some(mut between) = text.strip_prefix(first).and_then(|text| text.strip_suffix(last))
    else {
        return false;
    };
    for part in middle.split('*') {
        let Some((_, after)) = between.split_once(part) else { return false };
        between = after;
    }
    true
}

/// Whether the character is of a script that puts no space between words, or before a Latin one.
pub fn is_unspaced(c: char) -> bool {
    static UNSPACED: CharClass = CharClass::new(
        r"[\p{scx=Han}\p{scx=Hiragana}\p{scx=Katakana}\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]",
    );
    !c.is_ascii() && UNSPACED.contains(c)
}

/// Describes the first character that is hard to see and breaks YAML or TOML, if there is one.
pub fn describe_unseen_character(text: &str) -> Option<String> {
    let unseen = text.chars().find(|c| {
        (c.is_control() && !c.is_whitespace()) || matches!(c, '\u{a0}' | '\u{200b}' | '\u{feff}')
    })?;
    let kind = if unseen.is_control() { "control character" } else { "special space" };
    Some(format!("the {kind} U+{:04X}", u32::from(unseen)))
}

/// Whether some version of YAML reads this word, unquoted, as a boolean or as null.
pub fn is_yaml_keyword(word: &str) -> bool {
    const KEYWORDS: [&str; 9] = ["true", "false", "null", "yes", "no", "on", "off", "y", "n"];
    KEYWORDS.iter().any(|keyword| word.eq_ignore_ascii_case(keyword))
}
