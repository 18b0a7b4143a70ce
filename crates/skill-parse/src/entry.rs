//! Cuts frontmatter into entries, one for each key, so that damage stays where it is.

use crate::field::Field;

/// A key's line, and the lines that follow it up to the next key.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Entry<'a> {
    /// `None` for what stands before the first key, or after a conflict marker.
    pub(crate) key: Option<Key<'a>>,
    pub(crate) line: usize,
    pub(crate) text: &'a str,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Key<'a> {
    pub(crate) written: &'a str,
    pub(crate) field: Option<Field>,
    /// Whether YAML would see a key here too.
    pub(crate) is_regular: bool,
    /// Where the value starts in the line.
    value_at: usize,
}

impl<'a> Entry<'a> {
    pub(crate) fn field(&self) -> Option<Field> {
        self.key?.field
    }

    /// All that follows the key, further lines included.
    pub(crate) fn value(&self) -> &'a str {
        &self.text[self.key.map_or(0, |key| key.value_at)..]
    }

    /// The value's first line, trimmed, and its further lines.
    pub(crate) fn value_lines(&self) -> (&'a str, &'a str) {
        let first = lines(self.value()).next().unwrap_or_default();
        (
            first[indent_of(first)..].trim_end_matches([' ', '\t', '\n']),
            &self.value()[first.len()..],
        )
    }
}

/// Lines with their line ends.
pub(crate) fn lines(mut text: &str) -> impl Iterator<Item = &str> + Clone {
    std::iter::from_fn(move || {
        let end = memchr::memchr(b'\n', text.as_bytes()).map_or(text.len(), |at| at + 1);
        let (line, rest) = text.split_at(end);
        text = rest;
        (end > 0).then_some(line)
    })
}

pub(crate) fn indent_of(line: &str) -> usize {
    line.bytes().take_while(|byte| matches!(byte, b' ' | b'\t')).count()
}

pub(crate) fn is_blank_or_comment(line: &str) -> bool {
    matches!(line.as_bytes().get(indent_of(line)), None | Some(b'\n' | b'#'))
}

pub(crate) fn is_conflict_marker(line: &str) -> bool {
    matches!(line.as_bytes().first_chunk(), Some(b"<<<<<<<" | b"=======" | b">>>>>>>" | b"|||||||"))
}

/// The indentation of the first line that says anything, at which keys are expected.
pub(crate) fn base_indent(text: &str) -> usize {
    lines(text).find(|line| !is_blank_or_comment(line)).map_or(0, indent_of)
}

/// Splits at each key that is indented no deeper than the first line.
pub(crate) fn split(text: &str, first_line: usize) -> Vec<Entry<'_>> {
    let mut base = base_indent(text);
    split_where(text, first_line, |line| {
        let indent = indent_of(line);
        let key = (indent <= base).then(|| key_of(line))??;
        base = indent;
        Some(key)
    })
}

/// Splits at each key that `key_in` finds at the start of a line.
pub(crate) fn split_where<'a>(
    text: &'a str,
    first_line: usize,
    mut key_in: impl FnMut(&'a str) -> Option<Key<'a>>,
) -> Vec<Entry<'a>> {
    let mut entries = Vec::with_capacity(12);
    let mut open = Entry { key: None, line: first_line, text: "" };
    let (mut start, mut end) = (0, 0);
    let mut has_description = false;
    for (number, line) in (first_line..).zip(lines(text)) {
        let key = key_in(line).filter(|key| {
            // A sentence of a description may well begin with that word.
            let is_prose =
                has_description && !key.is_regular && key.field == Some(Field::Description);
            !is_prose
        });
        if key.is_some() || is_conflict_marker(line) {
            if end > start {
                entries.push(Entry { text: &text[start..end], ..open });
            }
            open = Entry { key, line: number, text: "" };
            has_description |= open.field() == Some(Field::Description);
            start = end;
        }
        end += line.len();
    }
    if end > start {
        entries.push(Entry { text: &text[start..], ..open });
    }
    entries
}

/// The key with which a line begins.
pub(crate) fn key_of(line: &str) -> Option<Key<'_>> {
    let indent = indent_of(line);
    let rest = &line[indent..];
    let quote = rest.bytes().next().filter(|byte| matches!(byte, b'"' | b'\''));
    let inner = &rest[usize::from(quote.is_some())..];
    let is_word = |byte: &u8| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-' | b'.');
    let (written, after) = inner.split_at(inner.bytes().take_while(is_word).count());
    let after = quote.map_or(Some(after), |quote| after.strip_prefix(char::from(quote)));
    let value = after.and_then(|after| after.trim_start_matches(' ').strip_prefix(':'));
    match value {
        Some(value)
            if written.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
                && matches!(value.bytes().next(), None | Some(b' ' | b'\t' | b'\n')) =>
        {
            // Deeper in a map, `path` is some other key's.
            let field = if indent == 0 {
                Field::from_key_and_value(written, value)
            } else {
                Field::from_key(written)
            };
            let value_at = line.len() - value.len();
            Some(Key { written, field, is_regular: true, value_at })
        }
        _ => irregular_key(line, rest),
    }
}

/// A known key that YAML would not see: `描述：x`, `**name:** x`, `name=x`, `name:x`, `name x`.
fn irregular_key<'a>(line: &'a str, rest: &'a str) -> Option<Key<'a>> {
    if rest.starts_with('-') {
        return None;
    }
    let start =
        rest.trim_start_matches(['#', '*', ' ', '\u{a0}', '\u{feff}', '\u{200b}', '\u{3000}']);
    let key_at = |written: &'a str, value: &'a str| {
        if written.starts_with('-') {
            return None;
        }
        let field = Field::from_key(written)?;
        // `# name: x` is a comment, and `* paths: x` is an item of some list.
        let is_aside = rest.starts_with('#') || rest.starts_with("* ");
        let value_at = line.len() - value.strip_prefix("**").unwrap_or(value).len();
        let key = Key { written, field: Some(field), is_regular: false, value_at };
        (!is_aside || !written.is_ascii()).then_some(key)
    };
    let head = skill_support::text::truncate(start, 40);
    if let Some((at, separator)) = head.match_indices([':', '：', '=']).next()
        && let Some(key) =
            key_at(head[..at].trim_end_matches(['*', ' ']), &start[at + separator.len()..])
    {
        return Some(key);
    }
    let space = head.find(' ')?;
    let (written, value) = start.split_at(space);
    key_at(written, value).filter(|key| match key.field {
        _ if start.len() != rest.len() || key.field.is_none_or(|f| f.key() != written) => false,
        Some(Field::Description) => true,
        Some(Field::Name) => !value.trim().contains(' '),
        Some(Field::Paths) => value.contains('*'),
        _ => written.contains('-'),
    })
}
