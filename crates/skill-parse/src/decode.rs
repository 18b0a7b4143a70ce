//! From bytes to text.

use std::borrow::Cow;

/// Turns bytes into text as the parser does: any BOM is honoured, and every line ends in `\n`.
pub fn decode(bytes: &[u8]) -> Cow<'_, str> {
    unify_line_ends(encoding_rs::UTF_8.decode(bytes).0)
}

pub(crate) fn unify_line_ends(text: Cow<'_, str>) -> Cow<'_, str> {
    let mut returns = memchr::memchr_iter(b'\r', text.as_bytes()).peekable();
    if returns.peek().is_none() {
        return text;
    }
    let mut unified = String::with_capacity(text.len());
    let mut copied = 0;
    for at in returns {
        unified.push_str(&text[copied..at]);
        copied = at + 1;
        if !text[copied..].starts_with('\n') {
            unified.push('\n');
        }
    }
    unified.push_str(&text[copied..]);
    Cow::Owned(unified)
}
