//! The schema's types as a Python module.

use std::collections::BTreeSet;

use super::{Definition, Definitions, Field, Shape, Type, is_options};

const HEAD: &str = r#""""The types of Skillgate's data. `cargo xtask schema` writes this file from the protocol's schema.

What you give is a plain dictionary. What you get is a `Record`: tell the members of a union apart
by their tag, as in `effect.type == "invoked"`, and not with `isinstance`.
"""

from collections.abc import Mapping, Sequence
from os import PathLike
from typing import Any, Literal, NotRequired, TypeAlias, TypedDict

from ._record import Record

StrPath: TypeAlias = str | PathLike[str]
"#;

/// The options that are paths, which the schema cannot tell from other texts.
const PATHS: [&str; 4] = ["project", "cwd", "skills_dirs", "plugins"];
/// The keys that cannot be the names of attributes.
const KEYWORDS: [&str; 3] = ["async", "except", "if"];

pub(super) fn module(definitions: &Definitions) -> String {
    let mut text = HEAD.to_owned();
    let mut absent = BTreeSet::new();
    for (name, definition) in definitions {
        text.push_str("\n\n");
        match &definition.shape {
            Shape::Alias(kind) => {
                let kind = written(kind, definition.is_input);
                text.push_str(&format!("{name}: TypeAlias = \"{kind}\"\n"));
                text.push_str(&docstring(definition.about.as_deref(), ""));
            }
            Shape::Object(fields) => {
                text.push_str(&class(name, definition, fields));
                let may_be_absent =
                    fields.iter().filter(|it| it.may_be_absent && !definition.is_input);
                absent.extend(may_be_absent.map(|field| format!("{:?}", field.key)));
            }
        }
    }
    let absent = Vec::from_iter(absent).join(", ");
    text + &format!("\n\nRecord.optional_keys = frozenset({{{absent}}})\n")
}

fn class(name: &str, definition: &Definition, fields: &[Field]) -> String {
    let base = if definition.is_input { "TypedDict" } else { "Record" };
    let mut text = format!("class {name}({base}):\n");
    text.push_str(&docstring(definition.about.as_deref(), "    "));
    for Field { key, about, kind, may_be_absent } in fields {
        let mut kind = written(kind, definition.is_input);
        if is_options(name) && PATHS.contains(&key.as_str()) {
            kind = kind.replace("str", "StrPath");
        }
        let kind = match (may_be_absent, definition.is_input) {
            (true, true) => format!("NotRequired[\"{kind}\"]"),
            (true, false) if !kind.ends_with("None") => format!("\"{kind} | None\""),
            _ => format!("\"{kind}\""),
        };
        let underscore = if KEYWORDS.contains(&key.as_str()) { "_" } else { "" };
        text.push_str(&format!("    {key}{underscore}: {kind}\n"));
        text.push_str(&docstring(about.as_deref(), "    "));
    }
    text
}

fn docstring(about: Option<&str>, indent: &str) -> String {
    let escaped = about.map(|about| about.replace('\\', "\\\\").replace('"', "\\\""));
    escaped.map(|about| format!("{indent}\"\"\"{about}\"\"\"\n")).unwrap_or_default()
}

fn written(kind: &Type, is_input: bool) -> String {
    let (list, map) = if is_input { ("Sequence", "Mapping") } else { ("list", "dict") };
    match kind {
        Type::Any => "Any".into(),
        Type::Null => "None".into(),
        Type::Boolean => "bool".into(),
        Type::Integer => "int".into(),
        Type::Number => "float".into(),
        Type::Text => "str".into(),
        Type::Literal(text) => format!("Literal['{text}']"),
        Type::Named(name) => name.clone(),
        Type::List(item) => format!("{list}[{}]", written(item, is_input)),
        Type::Map(value) => format!("{map}[str, {}]", written(value, is_input)),
        Type::Union(members) => {
            let members = Vec::from_iter(members.iter().map(|it| written(it, is_input)));
            members.join(" | ").replace("'] | Literal['", "', '")
        }
    }
}
