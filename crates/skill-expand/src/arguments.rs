//! Splitting what the user typed into words.

const QUOTES: [(char, char); 3] = [('"', '"'), ('\'', '\''), ('“', '”')];

/// Splits at white space, keeping a quoted phrase together. It never fails and drops no text: a
/// quote counts only at the start of a word or after `=`, and only if one closes it at the end of
/// a word.
///
/// ```
/// let words = skill_expand::split_arguments(r#"don't #12 C:\dir "a b" --title='c d'"#);
/// assert_eq!(words, ["don't", "#12", r"C:\dir", "a b", "--title=c d"]);
/// ```
pub fn split_arguments(text: &str) -> Vec<String> {
    let mut may_close = [true; QUOTES.len()];
    let mut words = Vec::new();
    let mut rest = text.trim_start();
    while !rest.is_empty() {
        let (plain, after) = rest.split_at(rest.find(char::is_whitespace).unwrap_or(rest.len()));
        let quoted = quoted_word(rest, 0, &mut may_close)
            .or_else(|| quoted_word(rest, plain.find('=')? + 1, &mut may_close));
        let (word, after) = quoted.unwrap_or_else(|| (plain.to_owned(), after));
        words.push(word);
        rest = after.trim_start();
    }
    words
}

/// The first word of `text` and what follows it, if a quote opens at `at` and is closed later.
///
/// `may_close` remembers the kinds of quote that have no closing mark left, so that many stray quotes
/// do not each cost a search to the end.
fn quoted_word<'t>(
    text: &'t str,
    at: usize,
    may_close: &mut [bool; QUOTES.len()],
) -> Option<(String, &'t str)> {
    let kind = QUOTES.iter().position(|(open, _)| text[at..].starts_with(*open))?;
    if !may_close[kind] {
        return None;
    }
    let (open, close) = QUOTES[kind];
    let inside = &text[at + open.len_utf8()..];
    for (end, mark) in inside.match_indices(close) {
        let after = &inside[end + mark.len()..];
        if after.is_empty() || after.starts_with(char::is_whitespace) {
            return Some(([&text[..at], &inside[..end]].concat(), after));
        }
    }
    may_close[kind] = false;
    None
}
