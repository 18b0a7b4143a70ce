//! Holds a file to the Agent Skills specification, as its reference validator reads that. It is far
//! stricter than the parser.

use std::path::Path;

use serde_json::{Map, Value};
use skill_types::{Code, Diagnostic};
use unicode_normalization::UnicodeNormalization;

use crate::block::line_at;
use crate::entry::{self, Entry, indent_of, lines};
use crate::field::Field;
use crate::{Limits, Parsed, literal};

const KEYS: [&str; 6] =
    ["name", "description", "license", "compatibility", "metadata", "allowed-tools"];

/// What the specification forbids in the skill at `path`, whose file has these `bytes`.
pub fn check_spec(parsed: &Parsed<'_>, bytes: &[u8], path: &Path) -> Vec<Diagnostic> {
    let range = parsed.layout.frontmatter.clone().unwrap_or_default();
    let entries = entry::split(&parsed.text()[range.clone()], line_at(parsed.text(), range.start));
    let mut check = Check { entries: &entries, diagnostics: Vec::new() };
    if !path.file_name().is_some_and(|name| name == "SKILL.md" || name == "skill.md") {
        check.report(1, "the file must be called `SKILL.md`".into());
    }
    if !bytes.starts_with(b"---") {
        let has_mark = parsed.text().starts_with("---");
        let cause = if has_mark { ", in UTF-8 with no byte order mark before it" } else { "" };
        check.report(1, format!("the file must begin with `---`{cause}"));
    } else if str::from_utf8(bytes).is_err() {
        check.report(1, "the file must be UTF-8".into());
    }
    check.keys();
    check.plain_yaml();
    match parsed.yaml(&Limits::default()) {
        Some(values) => {
            let folder = path.parent().and_then(Path::file_name).unwrap_or_default();
            check.values(&values, parsed, &folder.to_string_lossy());
        }
        None if parsed.layout.frontmatter.is_none() && !check.diagnostics.is_empty() => {}
        None => {
            check.report(1, "the frontmatter must be valid YAML between two `---` lines".into());
        }
    }
    check.diagnostics
}

struct Check<'a> {
    entries: &'a [Entry<'a>],
    diagnostics: Vec<Diagnostic>,
}

impl Check<'_> {
    fn keys(&mut self) {
        for entry in self.entries {
            let Some(key) = entry.key.filter(|key| !KEYS.contains(&key.written)) else { continue };
            let advice = match key.field {
                Some(field) if KEYS.contains(&field.key()) => format!("write `{}`", field.key()),
                // Under `metadata` it would stop working, and a restriction would be lifted.
                Some(field) if field != Field::Version => "only some agents honour it".into(),
                _ if ["platforms", "subtask"].contains(&key.written) => {
                    "only some agents honour it".into()
                }
                _ if Field::ALL.iter().any(|field| field.is_near(key.written)) => {
                    "is it a slip?".into()
                }
                _ => "move it under `metadata`".into(),
            };
            self.report(
                entry.line,
                format!("`{}` is not in the specification; {advice}", key.written),
            );
        }
    }

    /// The reference validator's YAML has no flow style, anchors or tags.
    fn plain_yaml(&mut self) {
        for entry in self.entries {
            // The indentation beyond which lines only continue a text.
            let mut text_indent = None;
            for (number, line) in (entry.line..).zip(lines(entry.text)) {
                let indent = indent_of(line);
                if entry::is_blank_or_comment(line) || text_indent.is_some_and(|it| indent > it) {
                    continue;
                }
                let item = line.trim().trim_start_matches("- ");
                let is_text = item.starts_with(['"', '\'', '[', '{']);
                let value =
                    item.split_once(": ").filter(|_| !is_text).map_or(item, |(_, value)| value);
                let value = value.trim_start();
                if value.starts_with(['[', '{', '&', '*', '!']) {
                    let rule =
                        "must be written out on lines, without `[…]`, `{…}`, anchors or tags";
                    self.report(number, format!("for the reference validator, a value {rule}"));
                    break;
                }
                let opens_text = !literal::without_comment(item).ends_with(':');
                text_indent =
                    opens_text.then_some(line.len() - line.trim_start_matches([' ', '-']).len());
            }
        }
    }

    fn values(&mut self, values: &Map<String, Value>, parsed: &Parsed<'_>, folder: &str) {
        for (field, longest) in
            [(Field::Name, 64), (Field::Description, 1024), (Field::Compatibility, 500)]
        {
            let key = field.key();
            let text = match values.get(key) {
                Some(Value::Array(_) | Value::Object(_)) => {
                    self.report_on(field, format!("`{key}` must be text"));
                    continue;
                }
                Some(Value::String(text)) => text.clone(),
                Some(Value::Null) | None => String::new(),
                Some(scalar) => scalar.to_string(),
            };
            let length = text.chars().count();
            if text.trim().is_empty() && field != Field::Compatibility {
                self.report_on(field, format!("`{key}` must be given and not be empty"));
            } else if length > longest {
                self.report_on(
                    field,
                    format!("`{key}` has {length} characters; the most is {longest}"),
                );
            }
        }
        let Some(name) = &parsed.frontmatter.name else { return };
        let name: String = name.nfkc().collect();
        let is_word = |word: &str| !word.is_empty() && word.chars().all(char::is_alphanumeric);
        if !name.split('-').all(is_word) || name.to_lowercase() != name {
            let rule = "must be lower-case letters and digits, with single hyphens between them";
            self.report_on(Field::Name, format!("`name` {rule}"));
        }
        if !name.chars().eq(folder.nfkc()) {
            self.report_on(Field::Name, format!("`name` must equal the folder's name, `{folder}`"));
        }
    }

    fn report_on(&mut self, field: Field, message: String) {
        let entry = self.entries.iter().find(|entry| entry.field() == Some(field));
        self.report(entry.map_or(1, |entry| entry.line), message);
    }

    fn report(&mut self, line: usize, message: String) {
        self.diagnostics.push(Diagnostic::new(Code::SpecViolation, message).on_line(line));
    }
}
