//! The words that bash makes of `a{,.old}` or `src/{a,b}`.

use std::borrow::Cow;

use super::parsed_line::Word;

/// Words that one word may become. Past this it stays unknown.
const MAX_WORDS: usize = 64;

/// The arguments with their lists spelled out, where a word has no quotes or other expansions.
pub(super) fn expand_braces(arguments: &[Word]) -> Cow<'_, [Word]> {
    let is_plain_list = |word: &Word| {
        word.expanded_until.is_some()
            && word.text == word.written
            && !word.text.contains(['$', '`', '(', '…'])
            && !word.text.contains("..")
    };
    if !arguments.iter().any(is_plain_list) {
        return arguments.into();
    }
    let word_of =
        |text: &String| Word { unknown_from: text.find(['*', '?', '[']), ..Word::literal(text) };
    let mut expanded = Vec::new();
    for word in arguments {
        match is_plain_list(word).then(|| alternatives(&word.text)).flatten() {
            Some(texts) => expanded.extend(texts.iter().filter(|it| !it.is_empty()).map(word_of)),
            None => expanded.push(word.clone()),
        }
    }
    expanded.into()
}

/// `None` for too many, and for lists within lists.
fn alternatives(text: &str) -> Option<Vec<String>> {
    let mut parts = text.split('{');
    let mut texts = vec![parts.next()?.to_owned()];
    for part in parts {
        let (list, after) = part.split_once('}').filter(|(list, _)| list.contains(','))?;
        if texts.len() * list.split(',').count() > MAX_WORDS {
            return None;
        }
        let continued = |start: &String| {
            Vec::from_iter(list.split(',').map(|item| [start, item, after].concat()))
        };
        texts = texts.iter().flat_map(continued).collect();
    }
    Some(texts)
}
