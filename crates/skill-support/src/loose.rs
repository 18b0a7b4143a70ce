//! Reading what is left of a damaged JSON or TOML file.

use crate::text::truncate;

/// Each key of a settings text, paired with each of its values or list items. It works on damaged
/// JSON and TOML, where a stray comma must not lift what the file restricts.
pub fn loose_pairs(text: &str) -> Vec<(String, String)> {
    let (mut pairs, mut key, mut rest) = (Vec::new(), String::new(), text);
    while let Some(start) = rest.find(|c: char| c.is_alphanumeric() || "\"'“#/".contains(c)) {
        let (word, after) = loose_word(&rest[start..]);
        rest = after;
        match word {
            Some(word) if after.trim_start().starts_with([':', '=']) => key = word,
            Some(word) => pairs.push((key.clone(), word)),
            None => {}
        }
    }
    pairs
}

/// The quoted or bare word with which `text` begins, or `None` for a comment, and what follows.
fn loose_word(text: &str) -> (Option<String>, &str) {
    /// Keeps a file that is one long line from being read again for each word.
    const MAX_WORD_BYTES: usize = 4096;
    let line = truncate(text, MAX_WORD_BYTES).split('\n').next().unwrap_or_default();
    let mut json = serde_json::Deserializer::from_str(line).into_iter::<String>();
    if text.starts_with('"')
        && let Some(Ok(word)) = json.next()
    {
        return (Some(word), &text[json.byte_offset()..]);
    }
    for (open, close) in [('"', '"'), ('\'', '\''), ('“', '”')] {
        if let Some(inside) = line.strip_prefix(open) {
            let word = inside.split(close).next().unwrap_or_default();
            let after = &text[open.len_utf8() + word.len()..];
            return (Some(word.to_owned()), after.strip_prefix(close).unwrap_or(after));
        }
    }
    match line.find(|c: char| !c.is_alphanumeric() && c != '_').unwrap_or(line.len()) {
        0 => (None, &text[line.len()..]),
        len => (Some(line[..len].to_owned()), &text[len..]),
    }
}
