//! Reads each entry to an untyped value: as YAML, or failing that as literal text, or else line by
//! line.

use std::borrow::Cow;

use serde_json::{Map, Value};
use skill_support::text::describe_unseen_character;
use skill_types::{Code, Diagnostic};

use crate::entry::{self, Entry, Key, indent_of, is_blank_or_comment, key_of, lines};
use crate::field::{Field, Shape};
use crate::yaml::{self, YamlError};
use crate::{Limits, literal};

/// A key with its untyped value.
#[derive(Debug)]
pub(crate) struct Item<'a> {
    pub(crate) key: Cow<'a, str>,
    pub(crate) field: Option<Field>,
    pub(crate) line: usize,
    /// `None` when nothing could be made of it.
    pub(crate) value: Option<Value>,
    pub(crate) repaired: bool,
}

#[derive(Debug)]
pub(crate) struct EntryReader<'a> {
    limits: Limits,
    pub(crate) items: Vec<Item<'a>>,
    pub(crate) diagnostics: Vec<Diagnostic>,
}

impl<'a> EntryReader<'a> {
    pub(crate) fn new(limits: &Limits) -> Self {
        Self { limits: *limits, items: Vec::with_capacity(10), diagnostics: Vec::new() }
    }

    /// Reads the entries of `block`. Those in `later` are handed back unread, unless the others
    /// turn out to be valid only together with them.
    pub(crate) fn read(
        &mut self,
        block: &'a str,
        now: Vec<Entry<'a>>,
        mut later: Vec<Entry<'a>>,
    ) -> Vec<Entry<'a>> {
        let base = entry::base_indent(block);
        let mut rejected = Vec::new();
        for entry in now {
            match self.as_yaml(entry) {
                Ok(()) if entry.key.is_some() && indent_of(entry.text) != base => {
                    self.report(Code::Salvaged, &entry, "is indented unlike the first key");
                }
                Ok(()) => {}
                Err(error) => rejected.push((entry, error)),
            }
        }
        if rejected.is_empty() {
            return later;
        }
        // An alias, or a quoted text that runs over a key-like line, is valid only as a whole.
        if let Ok(whole) = yaml::read_map(block, &self.limits) {
            let unread = rejected.into_iter().map(|(entry, _)| entry).chain(later.drain(..));
            self.take_whole(whole, &unread.collect::<Vec<_>>());
        } else {
            for (entry, error) in rejected {
                self.recover(entry, error);
            }
        }
        self.items.sort_by_key(|item| item.line);
        later
    }

    /// Reads an entry that lies outside a guessed frontmatter, or inside another's damage.
    pub(crate) fn read_stray(&mut self, entry: Entry<'a>) {
        let before = self.items.len();
        if self.as_yaml(entry).is_err() {
            self.repair(entry);
        }
        for item in &mut self.items[before..] {
            item.repaired = true;
        }
    }

    fn as_yaml(&mut self, entry: Entry<'a>) -> Result<(), YamlError> {
        if entry.key.is_some_and(|key| !key.is_regular && key.written.is_ascii()) {
            return Err(YamlError::Invalid);
        }
        let takes_text = entry.field().is_some_and(|field| field.shape() != Shape::Map);
        if takes_text
            && entry.key.is_some_and(|key| key.is_regular)
            && let Some(text) = simple_text(&entry)
        {
            self.push(&entry, Some(text.into()), false);
        } else if entry.key.is_some() || !lines(entry.text).all(is_blank_or_comment) {
            let mut map = yaml::read_map(entry.text, &self.limits)?;
            if let Some(key) = entry.key {
                let value = map.remove(key.written).ok_or(YamlError::Invalid)?;
                let value = self.authors_text(&entry, value);
                self.push(&entry, Some(value), false);
            }
            self.push_all(map, entry.line);
        }
        Ok(())
    }

    /// Undoes what YAML does to text: `1.10` is no number, `[file]` no list, `#12` no comment.
    fn authors_text(&mut self, entry: &Entry<'a>, value: Value) -> Value {
        let is_typed = |value: &Value| value.is_number() || value.is_boolean();
        let (first, further) = entry.value_lines();
        let own = || {
            let is_own = |line: &&str| line.starts_with([' ', '\t', '\n', '-', ']', '}']);
            let others: usize = lines(further).skip_while(is_own).map(str::len).sum();
            &entry.value()[..entry.value().len() - others]
        };
        let is_plain = || !own().trim_start().starts_with(['"', '\'', '|', '>', '&', '*', '!']);
        let has_hash =
            || lines(own()).any(|line| !line.trim_start().starts_with('#') && line.contains(" #"));
        let kept = match (entry.field().map(Field::shape), &value) {
            (None | Some(Shape::Map), _) => return value,
            (Some(Shape::List), Value::Array(items)) if items.iter().any(is_typed) => {
                return yaml::as_written::<Vec<String>>(entry.text).unwrap_or(value);
            }
            (Some(Shape::Prose), Value::Null) if first.starts_with('#') => first.to_owned(),
            (Some(Shape::Prose), _) if !first.starts_with('#') && is_plain() && has_hash() => {
                literal::text(own())
            }
            _ if is_typed(&value) => {
                return yaml::as_written::<String>(entry.text).unwrap_or(value);
            }
            // `{src,lib}` is a pattern.
            (Some(Shape::List), Value::Object(_))
                if first.starts_with('{') && !first.contains(':') =>
            {
                literal::without_comment(first).to_owned()
            }
            (Some(Shape::List), _) | (_, Value::Null | Value::String(_)) => return value,
            (_, Value::Array(_)) if first.is_empty() => literal::items(own()).join(", "),
            _ if further.trim().is_empty() => literal::without_comment(first).to_owned(),
            _ => literal::text(own()),
        };
        self.report(Code::KeptAsText, entry, "was kept as written; quote it for other agents");
        kept.into()
    }

    fn take_whole(&mut self, mut whole: Map<String, Value>, unread: &[Entry<'a>]) {
        // What YAML reads as part of another value is no key, unless it restricts.
        for item in std::mem::take(&mut self.items) {
            let is_key = whole.remove(&*item.key).is_some();
            if is_key || item.field.is_some_and(Field::restricts) {
                self.items.push(item);
            }
        }
        for entry in unread {
            match entry.key.and_then(|key| whole.remove(key.written)) {
                Some(value) => self.push(entry, Some(value), false),
                None if entry.field().is_some_and(Field::restricts) => self.repair(*entry),
                None => {}
            }
        }
        self.push_all(whole, unread.first().map_or(1, |entry| entry.line));
    }

    fn recover(&mut self, entry: Entry<'a>, error: YamlError) {
        let (first, _) = entry.value_lines();
        let holds_keys = entry.key.is_some()
            && (first.is_empty()
                || first.starts_with(['{', '['])
                || literal::is_block_header(first));
        let is_stray = |key: &Key<'_>| match key.field {
            Some(field) if holds_keys => field.restricts(),
            Some(field) => field.restricts() || (key.is_regular && field.key() == key.written),
            None => false,
        };
        let mut is_own = entry.key.is_some();
        let mut parts = entry::split_where(entry.text, entry.line, |line| {
            key_of(line).filter(|key| std::mem::take(&mut is_own) || is_stray(key))
        })
        .into_iter();
        let Some(own) = parts.next().map(|own| if holds_keys { entry } else { own }) else {
            return;
        };
        match error {
            YamlError::TooLarge(limit) => {
                self.report(Code::LimitExceeded, &entry, &format!("is over {limit}"));
                self.push(&entry, None, true);
            }
            YamlError::Invalid if own.text.len() < entry.text.len() => self.read_stray(own),
            YamlError::Invalid => self.repair(own),
        }
        for stray in parts {
            self.report(Code::Salvaged, &stray, "is indented under another key");
            self.read_stray(stray);
        }
    }

    fn repair(&mut self, entry: Entry<'a>) {
        let Some(key) = entry.key else {
            let says_something = |(_, line): &(usize, &str)| !is_blank_or_comment(line);
            let line = (entry.line..).zip(lines(entry.text)).find(says_something);
            let diagnostic =
                Diagnostic::new(Code::Salvaged, "this line is not `key: value`, and was skipped");
            self.diagnostics
                .push(diagnostic.on_line(line.map_or(entry.line, |(number, _)| number)));
            return;
        };
        let (first, further) = entry.value_lines();
        let is_nested = |line: &&str| {
            let is_item = line.starts_with("- ") && first.is_empty();
            indent_of(line) > indent_of(entry.text) || is_item || line.starts_with([']', '}'])
        };
        let nested: String = lines(further).filter(is_nested).collect();
        let own = format!("{first}\n{nested}");
        let value = match key.field.map_or(Shape::Map, Field::shape) {
            Shape::Prose if key.is_regular => Some(literal::text(entry.value()).into()),
            Shape::Prose => Some(literal::text(entry.value()).replace("**", "").into()),
            Shape::Text if first.is_empty() || literal::is_block_header(first) => {
                Some(literal::text(&own).into())
            }
            Shape::Text => {
                let first = if key.is_regular { first } else { first.trim_end_matches('*') };
                Some(literal::text(literal::without_comment(first)).into())
            }
            Shape::List => self
                .nested_value(&own)
                .filter(holds_maps)
                .or_else(|| Some(literal::items(&own).into())),
            Shape::Map => self.nested_value(&own).or_else(|| {
                let is_text = key.field.is_none() && !first.is_empty();
                Some(if is_text {
                    literal::text(&own).into()
                } else {
                    literal::salvaged_map(&nested, &self.limits).into()
                })
            }),
        };
        self.push(&entry, value, true);
        let has_loose_lines =
            lines(further).any(|line| !is_nested(&line) && !is_blank_or_comment(line));
        if !key.is_regular {
            self.report(Code::Salvaged, &entry, "must be followed by `: `, with nothing around it");
        } else if has_loose_lines {
            self.report(Code::Salvaged, &entry, "is followed by lines that are not indented");
        } else {
            self.report(
                Code::InvalidYaml,
                &entry,
                "has a value that strict YAML rejects; it was read as text",
            );
        }
    }

    /// A nested value that is JSON, or is YAML once its bad scalars are quoted.
    fn nested_value(&self, value: &str) -> Option<Value> {
        let json = literal::closed_json(value).and_then(|json| serde_json::from_str(&json).ok());
        json.or_else(|| {
            let quoted = literal::with_values_quoted(&format!("k: {value}"), &self.limits);
            yaml::read_map(&quoted, &self.limits).ok()?.remove("k")
        })
    }

    fn push(&mut self, entry: &Entry<'a>, value: Option<Value>, repaired: bool) {
        if let Some(Key { written, field, .. }) = entry.key {
            self.items.push(Item { key: written.into(), field, line: entry.line, value, repaired });
        }
    }

    fn push_all(&mut self, map: Map<String, Value>, line: usize) {
        self.items.extend(map.into_iter().map(|(key, value)| {
            let field = Field::from_key(&key);
            Item { key: key.into(), field, line, value: Some(value), repaired: false }
        }));
    }

    fn report(&mut self, code: Code, entry: &Entry<'_>, what_is_wrong: &str) {
        let key = entry.key.map_or("the frontmatter", |key| key.written);
        let unseen = describe_unseen_character(entry.text).filter(|_| code != Code::KeptAsText);
        let cause = unseen.map(|unseen| format!(" (it holds {unseen})")).unwrap_or_default();
        self.diagnostics.push(
            Diagnostic::new(code, format!("`{key}` {what_is_wrong}{cause}")).on_line(entry.line),
        );
    }
}

/// The value of an entry that is one line of plain text. Most entries are, and reading them here
/// spares a call to the YAML library that costs more than reading the file.
fn simple_text(entry: &Entry<'_>) -> Option<String> {
    let (first, further) = entry.value_lines();
    if !further.bytes().all(|byte| byte == b'\n') {
        return None;
    }
    literal::one_liner(first).map(Into::into)
}

fn holds_maps(value: &Value) -> bool {
    value.as_array().is_some_and(|items| items.iter().any(Value::is_object))
}
