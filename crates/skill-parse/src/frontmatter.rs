//! From the text of a frontmatter to typed fields, through `entry`, `read` and `convert`.

use std::ops::Range;

use skill_support::text::truncate;
use skill_types::Diagnostic;

use crate::block::{self, FileParts, line_at};
use crate::convert::{self, Frontmatter};
use crate::deferred::{DeferredEntries, can_defer};
use crate::entry::{self, Entry, indent_of};
use crate::field::Field;
use crate::read::EntryReader;
use crate::{Limits, requirements};

pub(crate) fn read_frontmatter(
    text: &str,
    range: &Range<usize>,
    layout: &FileParts,
    limits: &Limits,
) -> (Frontmatter, Vec<Diagnostic>) {
    let block = &text[range.clone()];
    let first_line = line_at(text, range.start);
    let mut reader = EntryReader::new(limits);
    let mut now = entry::split(block, first_line);
    let later = now.extract_if(.., |entry| can_defer(entry)).collect();
    let deferred = DeferredEntries::new(&reader.read(block, now, later), first_line);
    if let Some(damage) = layout.damage {
        reader.diagnostics.push(damage.diagnostic(text, range));
        let near = truncate(text, range.start.saturating_add(limits.frontmatter_bytes));
        for entry in restrictions_outside(near, range) {
            reader.read_stray(entry);
        }
    }

    let EntryReader { items, mut diagnostics, .. } = reader;
    let (mut frontmatter, ready) = convert::typed(items, &mut diagnostics);
    let fields = &mut frontmatter.fields;
    fields.repaired.allowed_tools |= layout.damage.is_some() && !fields.allowed_tools.is_empty();
    fields.repaired.hooks |= layout.damage.is_some() && !fields.hooks.is_empty();
    if !ready.is_empty() || !deferred.text.is_empty() {
        fields.extras = deferred.into_extras(ready, *limits);
        if requirements::may_be_in(block) {
            fields.requirements = requirements::read(fields.extras.get());
        }
    }
    (frontmatter, diagnostics)
}

/// When the fences are a guess, a restriction on either side of them still holds.
fn restrictions_outside<'a>(
    text: &'a str,
    frontmatter: &Range<usize>,
) -> impl Iterator<Item = Entry<'a>> {
    let mut place = (0, 1);
    block::outside_code(text).filter_map(move |(at, line)| {
        let key = entry::key_of(line).filter(|key| key.is_regular && indent_of(line) == 0)?;
        let is_prose = key.written.starts_with(char::is_uppercase);
        if frontmatter.contains(&at) || is_prose || !key.field.is_some_and(Field::restricts) {
            return None;
        }
        let further = entry::lines(&text[at + line.len()..]);
        let nested = further.take_while(|line| indent_of(line) > 0 || line.starts_with("- "));
        let end = at + line.len() + nested.map(str::len).sum::<usize>();
        place = (at, place.1 + line_at(&text[place.0..], at - place.0) - 1);
        Some(Entry { key: Some(key), line: place.1, text: &text[at..end] })
    })
}
