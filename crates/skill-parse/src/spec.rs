//! Holds a file to the Agent Skills specification, which is far stricter than the parser.

use skill_types::{Code, Diagnostic};

use crate::block::line_at;
use crate::field::Field;
use crate::{Parsed, Recovery, entry};

const KEYS: [&str; 6] =
    ["name", "description", "license", "compatibility", "metadata", "allowed-tools"];

/// What the specification forbids in a skill that lies in a folder of this name.
pub fn check_spec(parsed: &Parsed<'_>, folder: &str) -> Vec<Diagnostic> {
    let range = parsed.layout.frontmatter.clone().unwrap_or_default();
    let entries = entry::split(&parsed.text()[range.clone()], line_at(parsed.text(), range.start));
    let line_of = |field| entries.iter().find(|e| e.field() == Some(field)).map_or(1, |e| e.line);
    let mut findings = Vec::new();
    let mut report = |line, message: String| {
        findings.push(Diagnostic::new(Code::SpecViolation, message).on_line(line));
    };

    if !parsed.text().starts_with("---") {
        report(1, "the file must begin with `---`".into());
    } else if parsed.recovery() != Recovery::Yaml {
        report(1, "the frontmatter must be valid YAML between two `---` lines".into());
    }
    for entry in &entries {
        if let Some(key) = entry.key.map(|key| key.written).filter(|key| !KEYS.contains(key)) {
            report(
                entry.line,
                format!("`{key}` is not in the specification; move it under `metadata`"),
            );
        }
    }
    let (frontmatter, fields) = (&parsed.frontmatter, &parsed.frontmatter.fields);
    for (field, text, longest) in [
        (Field::Name, &frontmatter.name, 64),
        (Field::Description, &frontmatter.description, 1024),
        (Field::Compatibility, &fields.compatibility, 500),
    ] {
        let key = field.key();
        let is_needed = field != Field::Compatibility || line_of(field) > 1;
        match text.as_ref().map(|text| text.chars().count()) {
            None if is_needed => {
                report(line_of(field), format!("`{key}` must be given and not be empty"));
            }
            Some(length) if length > longest => {
                report(
                    line_of(field),
                    format!("`{key}` has {length} characters; the most is {longest}"),
                );
            }
            _ => {}
        }
    }
    if let Some(name) = &frontmatter.name {
        let is_word = |word: &str| !word.is_empty() && word.chars().all(char::is_alphanumeric);
        if !name.split('-').all(is_word) || name.to_lowercase() != *name {
            let rule =
                "`name` must be lower-case letters and digits, with single hyphens between them";
            report(line_of(Field::Name), rule.into());
        }
        if name != folder {
            report(
                line_of(Field::Name),
                format!("`name` must equal the folder's name, `{folder}`"),
            );
        }
    }
    for (key, _) in fields.extras.metadata.iter().filter(|(_, v)| v.is_object() || v.is_array()) {
        report(line_of(Field::Metadata), format!("`metadata.{key}` must be text"));
    }
    findings
}
