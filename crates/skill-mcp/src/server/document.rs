//! A skill's `SKILL.md` as the extension serves it.
//!
//! Hosts parse it strictly and compare it with its entry. A file that passes is served byte for
//! byte. Any other gets a frontmatter that says what Skillgate understood, above the same body.

use rmcp::model::SkillFrontmatter;
use serde_json::{Value, json};
use skill_discovery::{Limits, read_skill_file};
use skill_parse::Parsed;
use skill_support::text::truncate;
use skill_types::text::{hidden_characters, remove_hidden};
use skill_types::{Code, Diagnostic, SkillFields, SkillInfo, Visibility};

use super::served::{is_served, served_name};
use crate::frontmatter::{self, Fields};

const MAX_DESCRIPTION_BYTES: usize = 1024;

pub(super) struct Document {
    pub(super) frontmatter: SkillFrontmatter,
    pub(super) bytes: Vec<u8>,
}

impl Document {
    pub(super) fn read(skill: &SkillInfo, limits: &Limits) -> Result<Self, Diagnostic> {
        let raw = read_skill_file(skill, limits)?.bytes;
        let parsed = skill_parse::parse_within(&raw, &limits.file)
            .map_err(|error| skill.location.place(error))?;
        let own = &parsed.frontmatter.fields;
        let mut as_it_is_now = skill.clone();
        as_it_is_now.fields = own.clone();
        if !is_served(&as_it_is_now) {
            let message = "it has been hidden from the model since it was found";
            return Err(skill.location.place(Diagnostic::new(Code::Withheld, message)));
        }
        let mut frontmatter = SkillFrontmatter::new(
            served_name(&skill.name),
            description(skill, &parsed.description()),
        );
        let written = parsed.yaml(&limits.file).filter(|_| strict_parser_agrees(&parsed));
        let mut fields = written.clone().unwrap_or_else(|| canonical_fields(own));
        fields.insert("name".into(), frontmatter.name.clone().into());
        // A block scalar ends in a line break, which is no reason to rewrite the file.
        match fields.get("description").and_then(|text| text.as_str()) {
            Some(text) if text.trim() == frontmatter.description && fits(text) => {
                text.clone_into(&mut frontmatter.description);
            }
            _ => drop(fields.insert("description".into(), frontmatter.description.clone().into())),
        }
        let is_plain = [&b"---\n"[..], b"---\r\n"].iter().any(|fence| raw.starts_with(fence));
        let hides_text = hidden_characters(parsed.text()).next().is_some();
        fields = without_hidden(fields);
        let bytes = if is_plain && !hides_text && written.as_ref() == Some(&fields) {
            raw
        } else {
            (frontmatter::write(&fields) + &remove_hidden(parsed.body())).into_bytes()
        };
        fields.retain(|key, _| key != "name" && key != "description");
        frontmatter.extra = fields;
        Ok(Self { frontmatter, bytes })
    }
}

/// The extension wants one of 1 to 1,024 characters.
pub(super) fn description(skill: &SkillInfo, written: &str) -> String {
    let written = remove_hidden(written);
    let written = truncate(written.trim(), 8 * MAX_DESCRIPTION_BYTES);
    if written.is_empty() || skill.visibility == Visibility::NameOnly {
        skill.name.bare().chars().take(MAX_DESCRIPTION_BYTES).collect()
    } else if fits(written) {
        written.to_owned()
    } else {
        written.chars().take(MAX_DESCRIPTION_BYTES - 1).chain(['…']).collect()
    }
}

fn without_hidden(fields: Fields) -> Fields {
    fn visible(value: Value) -> Value {
        match value {
            Value::String(text) => remove_hidden(&text).into(),
            Value::Array(items) => items.into_iter().map(visible).collect(),
            Value::Object(fields) => without_hidden(fields).into(),
            other => other,
        }
    }
    fields.into_iter().map(|(key, value)| (remove_hidden(&key).into(), visible(value))).collect()
}

fn fits(description: &str) -> bool {
    description.chars().count() <= MAX_DESCRIPTION_BYTES
}

/// Whether a strict reader would find the same fields, restrictions included.
fn strict_parser_agrees(parsed: &Parsed<'_>) -> bool {
    parsed.diagnostics().iter().all(|diagnostic| diagnostic.code == Code::KeptAsText)
}

/// The fields under their usual keys. Repair never widens, so hooks and guessed grants stay behind.
fn canonical_fields(fields: &SkillFields) -> Fields {
    let grants = if fields.repaired.allowed_tools { &[] } else { &fields.allowed_tools[..] };
    let grants: Vec<_> = grants.iter().map(ToString::to_string).collect();
    let usual = SkillFields::default();
    macro_rules! unless_usual {
        ($($key:literal $field:ident,)*) => {
            [$(($key, json!(Some(&fields.$field).filter(|value| **value != usual.$field))),)*]
        };
    }
    let typed = unless_usual! {
        "when_to_use" when_to_use,
        "argument-hint" argument_hint,
        "arguments" arguments,
        "version" version,
        "disallowed-tools" disallowed_tools,
        "model" model,
        "effort" effort,
        "user-invocable" user_invocable,
        "context" context,
        "agent" agent,
        "background" background,
        "shell" shell,
        "paths" paths,
        "license" license,
        "compatibility" compatibility,
    };
    let metadata = Some(&fields.extras.get().metadata).filter(|metadata| !metadata.is_empty());
    let grants = (!grants.is_empty()).then(|| grants.join(" "));
    let more = [("allowed-tools", json!(grants)), ("metadata", json!(metadata))];
    let known = typed.into_iter().chain(more).filter(|(_, value)| !value.is_null());
    let unknown = fields.extras.get().unknown.clone();
    unknown.into_iter().chain(known.map(|(key, value)| (key.to_owned(), value))).collect()
}
