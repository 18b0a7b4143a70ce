//! The schema's types as a TypeScript module.

use super::{Definitions, Field, Shape, Type, is_options, pascal_case};

const HEAD: &str = "// The types of Skillgate's data. `cargo xtask schema` writes this file from the protocol's schema.\n";

pub(super) fn module(definitions: &Definitions) -> String {
    let mut text = HEAD.to_owned();
    for (name, definition) in definitions {
        text.push('\n');
        text.push_str(&comment(definition.about.as_deref(), ""));
        let fields = match &definition.shape {
            Shape::Alias(kind) => {
                text.push_str(&format!("export type {name} = {};\n", written(kind)));
                continue;
            }
            Shape::Object(fields) => fields,
        };
        text.push_str(&format!("export interface {name} {{\n"));
        for Field { key, about, kind, may_be_absent } in fields {
            let key = if is_options(name) { camel_case(key) } else { key.clone() };
            let mark = if *may_be_absent { "?" } else { "" };
            text.push_str(&comment(about.as_deref(), "  "));
            text.push_str(&format!("  {key}{mark}: {};\n", written(kind)));
        }
        text.push_str("}\n");
    }
    text
}

fn camel_case(key: &str) -> String {
    let (first, rest) = key.split_once('_').unwrap_or((key, ""));
    format!("{first}{}", pascal_case(rest))
}

fn comment(about: Option<&str>, indent: &str) -> String {
    about
        .map(|about| format!("{indent}/** {} */\n", about.replace("*/", "*\\/")))
        .unwrap_or_default()
}

fn written(kind: &Type) -> String {
    match kind {
        Type::Any => "unknown".into(),
        Type::Null => "null".into(),
        Type::Boolean => "boolean".into(),
        Type::Integer | Type::Number => "number".into(),
        Type::Text => "string".into(),
        Type::Literal(text) => format!("{text:?}"),
        Type::Named(name) => name.clone(),
        Type::List(item) => format!("Array<{}>", written(item)),
        Type::Map(value) => format!("Record<string, {}>", written(value)),
        Type::Union(members) => Vec::from_iter(members.iter().map(written)).join(" | "),
    }
}
