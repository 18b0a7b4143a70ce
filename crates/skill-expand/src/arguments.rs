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
    // Once no closing quote is left, none is looked for again.
    let mut may_close = [true; QUOTES.len()];
    let mut words = Vec::new();
    let mut rest = text.trim_start();
    while !rest.is_empty() {
        let (plain, after) = rest.split_at(rest.find(char::is_whitespace).unwrap_or(rest.len()));
        let starts = [Some(0), plain.find('=').map(|at| at + 1)];
        let quoted = starts.into_iter().flatten().find_map(|at| {
            let kind = QUOTES.iter().position(|(open, _)| plain[at..].starts_with(*open))?;
            let (open, close) = Some(QUOTES[kind]).filter(|_| may_close[kind])?;
            let inside = &rest[at + open.len_utf8()..];
            let mut splits = inside
                .match_indices(close)
                .map(|(end, mark)| (&inside[..end], &inside[end + mark.len()..]));
            let closed =
                splits.find(|(_, after)| after.chars().next().is_none_or(char::is_whitespace));
            may_close[kind] = closed.is_some();
            closed.map(|(phrase, after)| ([&plain[..at], phrase].concat(), after))
        });
        let (word, after) = quoted.unwrap_or_else(|| (plain.to_owned(), after));
        words.push(word);
        rest = after.trim_start();
    }
    words
}
