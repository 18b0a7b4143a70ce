//! The entries that are parsed only when the host asks for them. See [`Extras`].

use skill_types::Extras;

use crate::block::line_at;
use crate::entry::{self, Entry, indent_of, key_of, lines};
use crate::field::Field;
use crate::read::{EntryReader, Item};
use crate::{Limits, convert, literal};

/// The text of the deferred entries, padded so that each is on the same line as in the file.
pub(crate) struct DeferredEntries {
    pub(crate) text: String,
    first_line: usize,
}

impl DeferredEntries {
    pub(crate) fn new(entries: &[Entry<'_>], first_line: usize) -> Self {
        let padding = entries.last().map_or(0, |last| 2 * (last.line - first_line));
        let mut text = String::with_capacity(
            padding + entries.iter().map(|entry| entry.text.len()).sum::<usize>(),
        );
        let mut next_line = first_line;
        for entry in entries {
            // Comment lines keep the numbering, and unlike blank ones cannot join a block of text.
            text.extend(std::iter::repeat_n("#\n", entry.line - next_line));
            text.push_str(entry.text);
            next_line = entry.line + line_at(entry.text, entry.text.len()) - 1;
        }
        Self { text, first_line }
    }

    pub(crate) fn into_extras(self, ready: Vec<Item<'_>>, limits: Limits) -> Extras {
        let owned = |item: Item<'_>| Item { key: item.key.into_owned().into(), ..item };
        let ready: Vec<Item<'static>> = ready.into_iter().map(owned).collect();
        Extras::lazy(move || {
            let mut reader = EntryReader::new(&limits);
            reader.read(&self.text, entry::split(&self.text, self.first_line), Vec::new());
            reader.items.extend(ready);
            reader.items.sort_by_key(|item| item.line);
            convert::extras(reader.items, reader.diagnostics)
        })
    }
}

/// Whether an entry can be parsed later. It must be `metadata` or an unknown key, and must not
/// affect how any other entry reads: it leaves no quote or bracket open, uses no alias and hides no
/// key.
pub(crate) fn can_defer(entry: &Entry<'_>) -> bool {
    if entry.key.is_none() || !matches!(entry.field(), None | Some(Field::Metadata)) {
        return false;
    }
    let (first, further) = entry.value_lines();
    if further.is_empty() {
        return is_closed(first);
    }
    let is_nest = first.is_empty() || literal::is_block_header(first);
    let is_inside = |line: &str| {
        let is_nested = indent_of(line) > indent_of(entry.text) || line.starts_with("- ");
        let hides_key = || {
            Field::may_restrict(line)
                && key_of(line).and_then(|key| key.field).is_some_and(Field::restricts)
        };
        line == "\n" || (is_nest && is_nested && !hides_key())
    };
    is_closed(first) && lines(further).all(|line| is_inside(line) && is_closed(line))
}

/// Whether a line is sure to leave no quote or bracket open, and to hold no alias.
fn is_closed(line: &str) -> bool {
    let is_mark = |byte: u8| b"\"'\\*[{".iter().fold(false, |any, mark| any | (byte == *mark));
    if !line.bytes().fold(false, |any, byte| any | is_mark(byte)) {
        return true;
    }
    let mut quote = None;
    let mut depth = 0_i32;
    let mut previous = b' ';
    for byte in line.bytes() {
        let starts_value = matches!(previous, b' ' | b'\t' | b'[' | b'{' | b',' | b':');
        match (quote, byte) {
            (_, b'\\') => return false,
            (Some(open), _) if open == byte => quote = None,
            (Some(_), _) => {}
            (None, b'"' | b'\'') if starts_value || previous == b'\'' => quote = Some(byte),
            (None, b'*' | b'#') if starts_value => return false,
            (None, b'[' | b'{') => depth += 1,
            (None, b']' | b'}') => depth = (depth - 1).max(0),
            _ => {}
        }
        previous = byte;
    }
    quote.is_none() && depth == 0
}
